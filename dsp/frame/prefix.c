#include "dsp/frame/prefix.h"

#include <string.h>

#include "base/arena.h"
#include "base/vector.h"

#define EDGE_RATIO 4.0 /* of powers, which tells a used subcarrier from an empty one */

/* The last used subcarrier at each edge of the band, and the empty one beside it. */
enum { BELOW, LOWEST, HIGHEST, ABOVE, EDGES };

typedef struct {
    br_cd product;       /* of each prefix sample's copy with its conjugate */
    double energy;       /* of those samples */
    double pairs;        /* of samples */
    double edges[EDGES]; /* energies, on the scale of a sample's */
    double windows;      /* that they come from */
} prefix_sums;

struct br_prefixes {
    br_arena arena;
    br_numerology shape;
    br_cf *tones;  /* [EDGES][fft] */
    br_cf *folded; /* [length] products, summed over the symbols */
    prefix_sums sums;
};

br_status br_prefixes_create(br_numerology shape, br_prefixes **out, br_error *err)
{
    br_prefixes *self = br_arena_object(sizeof *self, err);
    if (!self)
        return err->status;
    self->shape = shape;
    self->tones = BR_NEW(&self->arena, br_cf, EDGES * shape.fft);
    self->folded = BR_NEW(&self->arena, br_cf, br_symbol_length(shape));
    if (br_arena_check(&self->arena, err)) {
        br_prefixes_destroy(self);
        return err->status;
    }
    const double last = (double)br_subcarriers(shape) / 2;
    const double bins[EDGES] = {-last - 1, -last, last, last + 1};
    for (size_t edge = 0; edge < EDGES; edge++)
        for (size_t n = 0; n < shape.fft; n++)
            self->tones[edge * shape.fft + n] =
                br_phasor(2 * BR_PI * bins[edge] * (double)n / (double)shape.fft);
    *out = self;
    return BR_OK;
}

void br_prefixes_destroy(br_prefixes *prefixes)
{
    if (prefixes)
        br_arena_free(&prefixes->arena);
}

void br_prefixes_reset(br_prefixes *prefixes)
{
    prefixes->sums = (prefix_sums){0};
}

BR_VECTORIZED static void fold(br_prefixes *self, const br_cf *samples, size_t count)
{
    const size_t length = br_symbol_length(self->shape), fft = self->shape.fft;
    br_cf *folded = memset(self->folded, 0, length * sizeof(br_cf));
    for (size_t at = 0; at + fft < count; at += length) {
        const size_t pairs = br_min_size(length, count - fft - at);
        for (size_t n = 0; n < pairs; n++)
            folded[n] += samples[at + n + fft] * conjf(samples[at + n]);
    }
}

/* Where in a symbol `width` samples come again most faithfully. */
static size_t find_prefix(const br_prefixes *self, size_t width)
{
    const size_t length = br_symbol_length(self->shape);
    br_cf sum = 0;
    for (size_t n = 0; n < width; n++)
        sum += self->folded[n];
    size_t best = 0;
    float most = 0;
    for (size_t n = 0; n < length; n++) {
        if (br_power(sum) > most)
            most = br_power(sum), best = n;
        sum += self->folded[(n + width) % length] - self->folded[n];
    }
    return best;
}

void br_prefixes_add(br_prefixes *prefixes, const br_cf *samples, size_t count)
{
    const size_t fft = prefixes->shape.fft, width = prefixes->shape.guard / 2;
    const size_t length = br_symbol_length(prefixes->shape);
    prefix_sums *sums = &prefixes->sums;
    fold(prefixes, samples, count);
    for (size_t at = find_prefix(prefixes, width); at + width + fft <= count; at += length) {
        const br_cf *prefix = samples + at;
        sums->product += br_dot_conj(prefix + fft, prefix, width);
        sums->energy += (br_energy(prefix, width) + br_energy(prefix + fft, width)) / 2;
        sums->pairs += (double)width;
        for (size_t edge = 0; edge < EDGES; edge++)
            sums->edges[edge] +=
                br_power(br_dot_conj(prefix + width / 2, prefixes->tones + edge * fft, fft)) /
                (double)fft;
        sums->windows++;
    }
}

/* True if a subcarrier that should be empty is in use, and the one at the far edge is not. */
static bool has_moved(const prefix_sums *sums, double empty, double beside, double far)
{
    const double noise = (sums->energy - cabs(sums->product)) / sums->pairs;
    return empty > EDGE_RATIO * far && EDGE_RATIO * empty > beside &&
           empty > noise * (sums->windows + 6 * sqrt(sums->windows) + 6);
}

br_prefix_offset br_prefixes_offset(const br_prefixes *prefixes)
{
    const prefix_sums *sums = &prefixes->sums;
    const double *edges = sums->edges, per_radian = 1 / (2 * BR_PI * (double)prefixes->shape.fft);
    const double coherence = cabs(sums->product) / sums->energy;
    if (!(coherence * sqrt(sums->pairs) > 4)) /* the best place in noise alone gives 2 */
        return (br_prefix_offset){.deviation = INFINITY};
    return (br_prefix_offset){
        .offset = carg(sums->product) * per_radian,
        .deviation =
            sqrt(fmax(1 / (coherence * coherence) - 1, 0) / (2 * sums->pairs)) * per_radian,
        .aliased = has_moved(sums, edges[ABOVE], edges[HIGHEST], edges[LOWEST]) ||
                   has_moved(sums, edges[BELOW], edges[LOWEST], edges[HIGHEST]),
    };
}
