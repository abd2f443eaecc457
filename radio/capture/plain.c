/* Plain files of samples. Nothing in them states their type, so the first numbers are held against
 * the type that the user or the file's name gives. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "formats/file.h"
#include "formats/layout.h"
#include "radio/capture/readers.h"

#define FEWEST_TO_JUDGE 256 /* numbers */

/* Counts among every other 32-bit word, without those that are 0. */
typedef struct {
    size_t used;
    size_t singles, doubles; /* with the exponent of a usual float, or double */
    size_t absurd;           /* subnormal or NaN as a float */
    size_t loud, quiet;      /* in the lower 16 bits */
    size_t coarse;           /* with a last byte of 0 */
    uint64_t exponents;      /* a bit for each that is met, as a float's */
} word_counts;

static word_counts count_words(const uint32_t *words, size_t first, size_t count)
{
    word_counts n = {0};
    for (size_t i = first; i < count; i += 2) {
        const uint32_t single = words[i] >> 23 & 0xFF, wide = words[i] >> 20 & 0x7FF;
        const uint32_t low = words[i] & 0xFFFF;
        if (!(words[i] << 1))
            continue;
        n.used++;
        n.singles += single > 127 - 40 && single < 127 + 16;
        n.doubles += wide > 1023 - 40 && wide < 1023 + 16;
        n.absurd += single == 0 || single == 0xFF;
        n.loud += low >= 0x6000 && low < 0xA000;
        n.quiet += low < 0x2000 || low >= 0xE000;
        n.coarse += !(low & 0xFF);
        n.exponents |= UINT64_C(1) << single % 64;
    }
    return n;
}

/* Floats keep to a few exponents. Their lower bits are spread evenly, or are 0 if they were made
 * from a converter's counts. */
static bool are_floats(word_counts n, size_t usual)
{
    const bool spread = n.loud > n.used / 8 && n.quiet > n.used / 8;
    const bool from_counts = n.coarse == n.used && __builtin_popcountll(n.exponents) >= 5;
    return n.used >= FEWEST_TO_JUDGE / 2 && usual >= n.used - n.used / 100 &&
           (spread || from_counts);
}

/* What the words look like if floats and whole numbers, or two sizes of float, are confused. */
static const char *other_kind(const br_capture *self, const uint32_t *words, size_t count)
{
    const word_counts low = count_words(words, self->big_endian, count);
    const word_counts high = count_words(words, !self->big_endian, count);
    const br_dtype stated = self->type.dtype;
    if (are_floats(low, low.singles) && are_floats(high, high.singles))
        return stated == BR_F32 ? NULL : "cf32";
    if (are_floats(high, high.doubles) && low.used > high.used / 2 && low.singles < low.used / 2)
        return stated == BR_F64 ? NULL : "cf64";
    const size_t absurd = stated == BR_F32 ? low.absurd + high.absurd : 0;
    return absurd > (low.used + high.used) / 4 ? "whole numbers, as in ci16" : NULL;
}

/* With the wrong signedness, a signal about 0 lies about both ends of the scale, and never between
 * them. One that is clipped hard lies only at the very ends. */
static bool has_other_sign(const br_capture *self, const br_tensor *numbers)
{
    const size_t count = br_tensor_count(numbers);
    const double scale = self->type.full_scale;
    size_t middle = 0, near_end = 0, at_end = 0;
    for (size_t i = 0; i < count; i++) {
        const double size = fabs(creal(br_tensor_at(numbers, i)) - self->type.middle);
        middle += size < 0.25 * scale;
        near_end += size > 0.97 * scale;
        at_end += size >= scale - 1;
    }
    return middle <= count / 200 && near_end > count / 10 && at_end < count - count / 10;
}

/* In the wrong byte order, a weak signal fills the scale. Eight bits that were shifted up do too,
 * but their low byte is 0. */
static bool has_other_order(const int16_t *numbers, size_t count)
{
    size_t stated = 0, swapped = 0, low_bytes = 0;
    for (size_t i = 0; i < count; i++) {
        stated += (size_t)abs(numbers[i]);
        swapped += (size_t)abs((int16_t)__builtin_bswap16((uint16_t)numbers[i]));
        low_bytes += (numbers[i] & 0xFF) == 0xFF;
    }
    const double mean = (double)stated / (double)count / 0x1p15;
    return mean > 0.4 && mean < 0.6 && swapped < stated / 4 && low_bytes &&
           low_bytes < count / 4 * 3;
}

/* Fills the block with the first bytes, each `width` of them in the host's order. */
static size_t read_start(br_capture *self, size_t width)
{
    rewind(self->stream);
    const size_t count = fread(self->block, width, 4 * BR_CAPTURE_BLOCK / width, self->stream);
    if (self->big_endian)
        br_swap_bytes(self->block, count * width, width);
    return count;
}

/* What the numbers look like, or NULL if they fit their type. */
static const char *other_type(br_capture *self)
{
    const br_dtype stated = self->type.dtype;
    const char *kind = other_kind(self, self->block, read_start(self, sizeof(uint32_t)));
    const br_tensor numbers = {stated, 1, {read_start(self, br_dtype_size(stated))}, self->block};
    if (kind || self->type.full_scale == 1 || numbers.shape[0] < FEWEST_TO_JUDGE)
        return kind;
    if (has_other_sign(self, &numbers))
        return br_arena_printf(&self->arena, "c%c%s", self->type.middle > 0 ? 'i' : 'u',
                               self->info.type + 2);
    if (stated == BR_I16 && has_other_order(self->block, numbers.shape[0]))
        return self->big_endian ? "ci16_le" : "ci16_be";
    return NULL;
}

static br_status choose_type(br_capture *self, br_error *err)
{
    const char *suffix = strrchr(self->path, '.'), *type = self->options.type;
    const bool named = suffix && !br_capture_set_type(self, suffix + 1, &(br_error){0});
    const br_dtype by_name = self->type.dtype;
    if (!type && !named)
        return br_fail(err, BR_INPUT,
                       "%s: its name does not tell its sample type; give one with --type, such as "
                       "cf32 or ci16",
                       self->path);
    if (type && br_capture_set_type(self, type, err))
        return err->status;
    if (named && by_name != self->type.dtype)
        br_capture_note(self, "it is read as %s, as --type says, although its name says %s",
                        self->info.type, suffix + 1);
    return BR_OK;
}

br_status br_capture_open_plain(br_capture *self, br_error *err)
{
    self->info.read_as = "plain samples";
    if (br_has_suffix(self->path, ".sdriq"))
        return br_fail(err, BR_INPUT,
                       "%s is SDRangel's own format, not plain samples; record as SigMF or WAV",
                       self->path);
    if (choose_type(self, err) || br_file_open(self->path, &self->stream, &self->size, err))
        return err->status;
    const char *other = other_type(self);
    if (other)
        return br_fail(err, BR_INPUT,
                       "%s: its numbers do not fit %s, and look like %s; give that sample type "
                       "with --type. If %s is right, state it in a SigMF file",
                       self->path, self->info.type, other, self->info.type);
    return br_capture_begin_stream(self, 0, err);
}
