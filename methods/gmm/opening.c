/* Designs the first round. Two components whose best beams differ are confused with a chance that
 * falls with the Bhattacharyya distance of their readings, once a common level is taken off. Beams
 * are added and then exchanged to make the costly confusions least likely. */
#include <string.h>

#include "base/vector.h"
#include "methods/gmm/mixture.h"

#define PAIRS 4096
#define STARTS 8

typedef struct {
    const br_mixture *mixture;
    size_t beams;
    float *apart, *precision, *alike; /* [beams][PAIRS] of one reading */
    float *cost, *level;              /* [PAIRS]; the level's precision */
    float *sums[4];                   /* [PAIRS] over the beams chosen */
} designer;

static size_t draw_component(const float *cumulative, size_t count, br_rng *rng)
{
    const double drawn = br_rng_uniform(rng) * cumulative[count - 1];
    size_t k = 0;
    for (size_t step = count; step > 1; step -= step / 2)
        k += cumulative[k + step / 2 - 1] <= drawn ? step / 2 : 0;
    return k;
}

/* Each entry's variance apart from what all share, and the variance of that level. */
static float split_variance(const br_mixture *mixture, size_t k, float *variance)
{
    const size_t size = br_layout_size(mixture->layout), beams = mixture->layout.beams;
    float level = mixture->level[k] * mixture->level[k];
    memcpy(variance, mixture->noise + k * size, beams * sizeof(float));
    for (size_t r = 0; r < BR_MIXTURE_RANK; r++) {
        const float *factor = mixture->factors + (k * BR_MIXTURE_RANK + r) * size;
        float common = 0;
        for (size_t b = 0; b < beams; b++)
            common += factor[b] / (float)beams;
        for (size_t b = 0; b < beams; b++)
            variance[b] += (factor[b] - common) * (factor[b] - common);
        level += common * common;
    }
    return level;
}

static void draw_pairs(designer *self, const br_sweep_book *book, br_arena *arena)
{
    const br_mixture *mixture = self->mixture;
    const size_t count = mixture->count, beams = self->beams,
                 size = br_layout_size(mixture->layout);
    float *cumulative = BR_NEW(arena, float, count), *level = BR_NEW(arena, float, count);
    float *variance = BR_NEW(arena, float, count *beams), *power = BR_NEW(arena, float, beams);
    size_t *best = BR_NEW(arena, size_t, count);
    if (arena->failed)
        return;
    const float *target = mixture->mean + br_layout_target(mixture->layout),
                lowest = mixture->floor_db - 1;
    for (size_t k = 0; k < count; k++) {
        cumulative[k] = (k ? cumulative[k - 1] : 0) + mixture->share[k];
        level[k] = split_variance(mixture, k, variance + k * beams);
        for (size_t b = 0; b < beams; b++)
            power[b] = book->candidate[b] ? target[k * size + b] : -INFINITY;
        best[k] = br_argmax(power, beams);
    }
    br_rng rng = br_rng_stream(0, "opening");
    for (size_t p = 0; p < PAIRS; p++) {
        const size_t i = draw_component(cumulative, count, &rng),
                     j = draw_component(cumulative, count, &rng);
        const float *x = target + i * size, *y = target + j * size;
        self->cost[p] = br_loss_cost(0.5f * (x[best[i]] - x[best[j]] + y[best[j]] - y[best[i]]));
        self->level[p] = 1 / (level[i] + level[j] + 1e-6f);
        for (size_t b = 0; b < beams; b++) {
            const float u = variance[i * beams + b], v = variance[j * beams + b];
            const float first = mixture->mean[i * size + b], second = mixture->mean[j * size + b];
            self->apart[b * PAIRS + p] =
                (first > lowest ? first : lowest) - (second > lowest ? second : lowest);
            self->precision[b * PAIRS + p] = 1 / (u + v);
            self->alike[b * PAIRS + p] = sqrtf(2 * sqrtf(u * v) / (u + v));
        }
    }
}

BR_VECTORIZED static void sum_beams(designer *self, const br_code *beams, size_t count,
                                    size_t without)
{
    float *restrict squares = self->sums[0], *restrict offset = self->sums[1];
    float *restrict precision = self->sums[2], *restrict cost = self->sums[3];
    const size_t pairs = PAIRS;
    memset(squares, 0, pairs * sizeof(float));
    memset(offset, 0, pairs * sizeof(float));
    memcpy(precision, self->level, pairs * sizeof(float));
    memcpy(cost, self->cost, pairs * sizeof(float));
    for (size_t i = 0; i < count; i++)
        for (size_t p = 0, at = beams[i] * pairs; i != without && p < pairs; p++, at++) {
            squares[p] += self->apart[at] * self->apart[at] * self->precision[at];
            offset[p] += self->apart[at] * self->precision[at];
            precision[p] += self->precision[at];
            cost[p] *= self->alike[at];
        }
}

/* The expected cost with one more beam. It falls as a power, since the readings have heavy tails.
 */
BR_VECTORIZED static float cost_with(const designer *self, size_t beam)
{
    const size_t pairs = PAIRS;
    const float *apart = self->apart + beam * pairs, *own = self->precision + beam * pairs;
    const float *alike = self->alike + beam * pairs, wide = 0.4f / 4;
    float total = 0;
#pragma omp simd reduction(+ : total)
    for (size_t p = 0; p < pairs; p++) {
        const float offset = self->sums[1][p] + apart[p] * own[p],
                    precision = self->sums[2][p] + own[p];
        const float squares = self->sums[0][p] + apart[p] * apart[p] * own[p];
        const float distance = squares * precision - offset * offset;
        const float near = precision / (precision + wide * (distance > 0 ? distance : 0));
        total += self->sums[3][p] * alike[p] * near * near * near * near;
    }
    return total;
}

/* Puts the best beam that is not yet among the first `count` into one place. Returns the cost. */
static float fill_place(designer *self, br_code *beams, size_t count, size_t place)
{
    float least = INFINITY;
    size_t best = 0;
    sum_beams(self, beams, count, place);
    for (size_t beam = 0; beam < self->beams; beam++) {
        bool taken = false;
        for (size_t i = 0; i < count; i++)
            taken |= i != place && beams[i] == beam;
        const float cost = taken ? INFINITY : cost_with(self, beam);
        best = cost < least ? beam : best;
        least = fminf(least, cost);
    }
    beams[place] = (br_code)best;
    return least;
}

static void design(designer *self, size_t count, br_code *trial, br_code *beams)
{
    float least = INFINITY;
    for (size_t start = 0; start < (count > 8 ? 1 : STARTS); start++) {
        float cost = 0;
        trial[0] = (br_code)((2 * start + 1) * self->beams / (2 * STARTS));
        for (size_t place = 1; place < count; place++)
            fill_place(self, trial, place, place);
        for (int pass = 0; pass < 2; pass++)
            for (size_t place = 0; place < count; place++)
                cost = fill_place(self, trial, count, place);
        if (!start || cost < least)
            memcpy(beams, trial, count * sizeof *beams);
        least = fminf(least, cost);
    }
}

br_status br_mixture_opening(const br_mixture *mixture, const br_sweep_book *book, size_t count,
                             br_code *beams, br_error *err)
{
    br_arena arena = {0};
    const size_t cells = book->count * PAIRS;
    designer self = {mixture,
                     book->count,
                     BR_NEW(&arena, float, cells),
                     BR_NEW(&arena, float, cells),
                     BR_NEW(&arena, float, cells),
                     BR_NEW(&arena, float, PAIRS),
                     BR_NEW(&arena, float, PAIRS),
                     {0}};
    for (size_t i = 0; i < BR_COUNT(self.sums); i++)
        self.sums[i] = BR_NEW(&arena, float, PAIRS);
    br_code *trial = BR_NEW(&arena, br_code, count);
    draw_pairs(&self, book, &arena);
    const br_status status = br_arena_check(&arena, err);
    if (!status)
        design(&self, count, trial, beams);
    br_arena_free(&arena);
    return status;
}
