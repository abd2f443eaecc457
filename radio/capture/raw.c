/* Interleaved samples in a stream, as plain files and SigMF hold them. */
#include <stdarg.h>
#include <stdint.h>
#include <string.h>

#include "formats/layout.h"
#include "radio/capture/readers.h"

static const br_sample_type types[] = {
    {"cf32", BR_F32, 0, 1},
    {"cf64", BR_F64, 0, 1},
    {"ci8", BR_I8, 0, 0x1p7},
    {"ci16", BR_I16, 0, 0x1p15},
    {"ci32", BR_I32, 0, 0x1p31},
    {"cu8", BR_U8, 127.5, 0x1p7},
    {"cu16", BR_U16, 32767.5, 0x1p15},
    {"cu32", BR_U32, 0x1p31 - 0.5, 0x1p31},
};

/* What UHD, GNU Radio and SoapySDR call them. */
static const char *const aliases[][2] = {
    {"fc32", "cf32"}, {"cfile", "cf32"}, {"fc64", "cf64"}, {"sc16", "ci16"},
    {"cs16", "ci16"}, {"sc8", "ci8"},    {"cs8", "ci8"},
};

void br_capture_note(br_capture *self, const char *format, ...)
{
    char line[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    const char *before = self->info.notes ? self->info.notes : "";
    self->info.notes = br_arena_printf(&self->arena, "%s%s: %s\n", before, self->path, line);
}

br_status br_capture_set_type(br_capture *self, const char *text, br_error *err)
{
    char name[sizeof self->info.type];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(text, "_"), text);
    const char *order = text + strlen(name), *wanted = name;
    for (size_t i = 0; i < BR_COUNT(aliases); i++)
        wanted = strcasecmp(name, aliases[i][0]) ? wanted : aliases[i][1];
    self->big_endian = !strcasecmp(order, "_be");
    for (size_t i = 0; i < BR_COUNT(types); i++) {
        if (*name == 'r' && !strcmp(name + 1, types[i].name + 1))
            return br_fail(err, BR_INPUT, "'%s' means real samples, which are not IQ", text);
        if (!strcasecmp(wanted, types[i].name) &&
            (!*order || self->big_endian || !strcasecmp(order, "_le"))) {
            self->type = types[i];
            snprintf(self->info.type, sizeof self->info.type, "%s%s", types[i].name,
                     br_dtype_size(types[i].dtype) == 1 ? ""
                     : self->big_endian                 ? "_be"
                                                        : "_le");
            return BR_OK;
        }
    }
    return br_fail(
        err, BR_INPUT,
        "'%s' is none of the sample types cf32, cf64, ci8, ci16, ci32, cu8, cu16 and cu32", text);
}

br_status br_capture_set_parts(br_capture *self, br_dtype part, br_error *err)
{
    for (size_t i = 0; i < BR_COUNT(types); i++)
        if (types[i].dtype == part)
            return br_capture_set_type(self, types[i].name, err);
    return br_fail(err, BR_INPUT,
                   "64-bit whole numbers have no full scale; save them in the radio's own type");
}

static void convert(const br_capture *self, size_t channel, size_t count, float *out)
{
    const br_sample_type type = self->type;
    const size_t step = 2 * self->info.channels;
    const br_tensor block = {type.dtype, 1, {count * step}, self->block};
    if (self->big_endian)
        br_swap_bytes(block.data, br_tensor_bytes(&block), br_dtype_size(type.dtype));
    for (size_t at = 2 * channel; at < count * step; at += step)
        for (size_t part = 0; part < 2; part++)
            *out++ =
                (float)((creal(br_tensor_at(&block, at + part)) - type.middle) / type.full_scale);
}

static size_t frame_bytes(const br_capture *self)
{
    return 2 * br_dtype_size(self->type.dtype) * self->info.channels;
}

static br_status read_stream(br_capture *self, size_t channel, size_t first, size_t count,
                             br_cf *samples, br_error *err)
{
    const bool direct = self->type.dtype == BR_F32 && !self->big_endian && self->info.channels == 1;
    const br_capture_segment *segment = self->segments, *last = segment + self->segment_count - 1;
    for (size_t at = first, end = first + count, part; at < end; at += part) {
        while (segment < last && segment[1].first <= at)
            segment++;
        part = (segment < last ? br_min_size(end, segment[1].first) : end) - at;
        part = direct ? part : br_min_size(part, BR_CAPTURE_BLOCK / self->info.channels);
        const size_t offset =
            self->start + segment->offset + (at - segment->first) * frame_bytes(self);
        br_cf *out = samples + (at - first);
        if (fseeko(self->stream, (off_t)offset, SEEK_SET) ||
            fread(direct ? out : self->block, frame_bytes(self), part, self->stream) != part)
            return br_fail(err, BR_IO, "cannot read %s", self->path);
        if (!direct)
            convert(self, channel, part, (float *)out);
    }
    return BR_OK;
}

br_status br_capture_begin_stream(br_capture *self, size_t trailer, br_error *err)
{
    if (!self->segment_count) {
        self->segments = BR_NEW(&self->arena, br_capture_segment, 1);
        self->segment_count = 1;
    }
    if (br_arena_check(&self->arena, err))
        return err->status;
    const size_t size = self->size - br_min_size(trailer, self->size);
    size_t limit = SIZE_MAX; /* of a file that ends within a header */
    while (self->segment_count > 1 && self->segments[self->segment_count - 1].offset > size)
        limit = self->segments[--self->segment_count].first;
    const br_capture_segment *last = &self->segments[self->segment_count - 1];
    const size_t bytes = size - br_min_size(last->offset, size);
    self->info.samples = br_min_size(last->first + bytes / frame_bytes(self), limit);
    self->read = read_stream;
    if (limit == SIZE_MAX && bytes % frame_bytes(self)) {
        self->info.cut = true;
        br_capture_note(self, "it ends within a sample, so it is cut short or not %s",
                        self->info.type);
    }
    return BR_OK;
}
