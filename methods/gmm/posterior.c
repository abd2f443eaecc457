/* Each component is a Kalman filter over its factors, in Potter's square-root form: a reading
 * shrinks the factors along one direction. Only those directions are kept, so a reading costs
 * nothing for the beams that are never asked about. */
#include "methods/gmm/posterior.h"

#include <cblas.h>
#include <string.h>

#define RANK BR_MIXTURE_RANK
#define OUTLIER_DENSITY 2e-4f /* a dB, of a reading that says nothing of the channel */
#define MISSED_CHANCE 0.02f   /* that a probe is missed however strong it is */
#define NEGLIGIBLE 1e-4f      /* against the heaviest component */
#define FAR_DB 5.0f           /* outside all the means */
#define SCALE_PRIOR 4         /* readings that the fitted variances count as */

#define EACH_LANE _Pragma("omp simd") for (size_t l = 0; l < BR_LANES; l++)

typedef float lane_values[BR_LANES];

struct br_entry_block {
    lane_values mean, noise, factors[RANK];
};

struct br_update_block {
    lane_values direction[BR_LATENTS], shrink, shift;
};

static size_t best_beam(const br_mixture *mixture, const br_sweep_book *book, size_t component)
{
    const float *mean = mixture->mean + component * br_layout_size(mixture->layout) +
                        br_layout_target(mixture->layout);
    size_t best = SIZE_MAX;
    for (size_t beam = 0; beam < book->count; beam++)
        if (book->candidate[beam] && (best == SIZE_MAX || mean[beam] > mean[best]))
            best = beam;
    return best;
}

static void place_component(br_mixture_posterior *self, const br_mixture *mixture, size_t from,
                            size_t to)
{
    const size_t size = br_layout_size(self->layout), beams = self->layout.beams;
    self->prior[to] = mixture->share[from];
    self->level[to] = mixture->level[from];
    for (size_t row = 0; row < RANK + 2; row++) {
        const float *values = row == 0   ? mixture->mean + from * size
                              : row == 1 ? mixture->noise + from * size
                                         : mixture->factors + (from * RANK + row - 2) * size;
        for (size_t i = 0; i < size; i++)
            ((lane_values *)&self->entries[i * self->blocks + to / BR_LANES])[row][to % BR_LANES] =
                values[i];
        for (size_t part = 0; part < self->span / self->stride; part++)
            memcpy(self->sweeps + (to * (RANK + 2) + row) * self->span + part * self->stride,
                   values + part * beams, beams * sizeof(float));
    }
    for (size_t i = 0; i < size; i++) {
        const float mean = mixture->mean[from * size + i];
        self->range[2 * i] = to && self->range[2 * i] < mean ? self->range[2 * i] : mean;
        self->range[2 * i + 1] =
            to && self->range[2 * i + 1] > mean ? self->range[2 * i + 1] : mean;
    }
}

void br_posterior_init(br_mixture_posterior *self, const br_mixture *mixture,
                       const br_sweep_book *book, size_t capacity, br_arena *arena)
{
    const size_t blocks = (mixture->count + BR_LANES - 1) / BR_LANES, room = blocks * BR_LANES;
    const size_t stride = (book->count + BR_LANES - 1) / BR_LANES * BR_LANES;
    const size_t size = br_layout_size(mixture->layout),
                 span = stride * (mixture->layout.ahead ? 2 : 1);
    *self =
        (br_mixture_posterior){mixture->layout,
                               mixture->floor_db,
                               blocks,
                               stride,
                               span,
                               BR_NEW(arena, struct br_entry_block, size * blocks),
                               BR_NEW(arena, float, room *(RANK + 2) * span),
                               BR_NEW(arena, float, room),
                               BR_NEW(arena, float, room),
                               BR_NEW(arena, float, 2 * size),
                               capacity,
                               .weight = BR_NEW(arena, float, room),
                               .misfit = BR_NEW(arena, float, room),
                               .updates = BR_NEW(arena, struct br_update_block, blocks * capacity),
                               .alive = BR_NEW(arena, size_t, blocks)};
    size_t *best = BR_NEW(arena, size_t, mixture->count), placed = 0;
    if (arena->failed)
        return;
    for (size_t k = 0; k < mixture->count; k++)
        best[k] = best_beam(mixture, book, k);
    for (size_t beam = 0; beam < book->count; beam++)
        for (size_t k = 0; k < mixture->count; k++)
            if (best[k] == beam)
                place_component(self, mixture, k, placed++);
    for (; placed < room; placed++) {
        place_component(self, mixture, 0, placed);
        self->prior[placed] = 0;
    }
    const float total = cblas_sasum((int)room, self->prior, 1);
    cblas_sscal((int)room, 1 / total, self->prior, 1);
    br_posterior_reset(self);
}

void br_posterior_reset(br_mixture_posterior *self)
{
    self->readings = 0;
    self->total = 1;
    self->extra_level = 0;
    self->has_level = false;
    self->alive_count = self->blocks;
    for (size_t block = 0; block < self->blocks; block++)
        self->alive[block] = block;
    memcpy(self->weight, self->prior, self->blocks * sizeof(lane_values));
    memset(self->misfit, 0, self->blocks * sizeof(lane_values));
}

/* What earlier readings leave of an entry's factors, and the mean that they give it. */
static inline void condition(const struct br_update_block *updates, size_t count,
                             lane_values factors[restrict BR_LATENTS], float *restrict mean)
{
    for (const struct br_update_block *u = updates; u < updates + count; u++)
        EACH_LANE
        {
            float along = 0;
#pragma GCC unroll 16
            for (size_t r = 0; r < BR_LATENTS; r++)
                along += u->direction[r][l] * factors[r][l];
            mean[l] += along * u->shift[l];
            along *= u->shrink[l];
#pragma GCC unroll 16
            for (size_t r = 0; r < BR_LATENTS; r++)
                factors[r][l] -= along * u->direction[r][l];
        }
}

/* The likelihood is Student's t with five degrees of freedom, or its tail below the floor, beside a
 * flat density for outliers. A component learns from a reading as far as it explains it. Returns
 * the block's heaviest weight. */
BR_VECTORIZED static float update_block(br_mixture_posterior *self, size_t block, size_t entry,
                                        float value, bool power)
{
    const struct br_entry_block *at = &self->entries[entry * self->blocks + block];
    struct br_update_block *updates = self->updates + block * self->capacity;
    struct br_update_block *restrict next = updates + self->readings;
    float *restrict weight = self->weight + block * BR_LANES;
    float *restrict misfit = self->misfit + block * BR_LANES;
    lane_values factors[BR_LATENTS], mean, known = {0};
    memcpy(mean, at->mean, sizeof mean);
    memcpy(factors, at->factors, sizeof at->factors);
    EACH_LANE factors[RANK][l] = power ? self->level[block * BR_LANES + l] + self->extra_level : 0;
    condition(updates, self->readings, factors, mean);
    memcpy(next->direction, factors, sizeof factors);
    for (size_t r = 0; r < BR_LATENTS; r++)
        EACH_LANE known[l] += factors[r][l] * factors[r][l];

    /* 1 or 0. GCC does not vectorise a loop that chooses by a flag which is the same in all lanes.
     */
    const float censored = power && value < self->floor_db, heard = 1 - censored;
    const float reading = censored > 0 ? self->floor_db : value, nu = SCALE_PRIOR;
    const float per_reading = 1 / (nu + (float)self->readings);
    float heaviest = 0;
#pragma omp simd reduction(max : heaviest)
    for (size_t l = 0; l < BR_LANES; l++) {
        const float variance = known[l] + at->noise[l], inverse = 1 / variance;
        const float scaled = variance * (nu + misfit[l]) * per_reading;
        const float precision = 1 / sqrtf(scaled), t = (reading - mean[l]) * precision;
        const float tail = 1 / (1 + 0.2f * t * t), below = br_student_cdf(t);
        const float density = censored * below + heard * 0.38f * precision * tail * tail * tail;
        const float likelihood = density + censored * MISSED_CHANCE + heard * OUTLIER_DENSITY;
        const float trust = density / likelihood;
        const float truncated = 0.5f * (t - sqrtf(t * t + 2.5f)); /* about the mean below t */
        const float error = (censored * truncated + heard * t) * scaled * precision;
        const float gain = trust * inverse * (1 - censored * 0.9f * below);
        const float left = 1 - gain * known[l];
        next->shrink[l] = gain / (1 + sqrtf(left > 0 ? left : 0));
        next->shift[l] = trust * inverse * error;
        misfit[l] += trust * inverse * error * error + 1 - trust;
        weight[l] *= likelihood;
        heaviest = weight[l] > heaviest ? weight[l] : heaviest;
    }
    return heaviest;
}

/* Rescales the weights, and drops the blocks that have next to none. */
BR_VECTORIZED static void prune(br_mixture_posterior *self, float heaviest)
{
    size_t kept = 0;
    self->total = 0;
    for (size_t i = 0; i < self->alive_count; i++) {
        float *weight = self->weight + self->alive[i] * BR_LANES, sum = 0;
#pragma omp simd reduction(+ : sum)
        for (size_t l = 0; l < BR_LANES; l++) {
            const float scaled = weight[l] / heaviest;
            weight[l] = scaled > 1e-20f ? scaled : 0;
            sum += weight[l];
        }
        if (sum >= NEGLIGIBLE) {
            self->alive[kept++] = self->alive[i];
            self->total += sum;
        }
    }
    self->alive_count = kept ? kept : 1;
}

float br_posterior_observe(br_mixture_posterior *self, size_t entry, float value)
{
    const bool power = entry < br_layout_powers(self->layout);
    if (self->readings == self->capacity || (!power && !(fabsf(value) < 1e4f)))
        return 0;
    const float *range = self->range + 2 * entry, before = self->total;
    if (power && !self->has_level && value >= self->floor_db)
        self->extra_level = fmaxf(0, fmaxf(value - range[1], range[0] - value) - FAR_DB);
    self->has_level |= power;
    float heaviest = 0;
    for (size_t i = 0; i < self->alive_count; i++)
        heaviest = fmaxf(heaviest, update_block(self, self->alive[i], entry, value, power));
    self->readings++;
    prune(self, heaviest);
    return logf(heaviest * self->total / before);
}

/* Systematic resampling: evenly spaced draws, of which those of one component are merged. */
size_t br_posterior_select(const br_mixture_posterior *self, size_t most, size_t *components,
                           float *weights)
{
    const float spacing = self->total / (float)most;
    float until = spacing / 2, kept = 0;
    size_t count = 0;
    for (size_t i = 0; i < self->alive_count; i++) {
        const size_t first = self->alive[i] * BR_LANES;
        for (size_t k = first; k < first + BR_LANES && count < most; k++) {
            until -= self->weight[k];
            if (until >= 0)
                continue;
            until += spacing * ceilf(-until / spacing);
            components[count] = k;
            kept += weights[count++] = fmaxf(self->weight[k], spacing);
        }
    }
    for (size_t i = 0; i < count; i++)
        weights[i] /= kept;
    return count;
}

BR_VECTORIZED void br_posterior_predict(const br_mixture_posterior *self, size_t component,
                                        float *restrict mean, float *restrict variance)
{
    const size_t span = self->span, lane = component % BR_LANES;
    const float *sweep = self->sweeps + component * (RANK + 2) * span;
    const struct br_update_block *updates = self->updates + component / BR_LANES * self->capacity;
    const float level = self->level[component] + self->extra_level;
    const float scale =
        (SCALE_PRIOR + self->misfit[component]) / (SCALE_PRIOR + (float)self->readings);
    for (size_t first = 0; first < span; first += BR_LANES) {
        lane_values factors[BR_LATENTS], sum;
        for (size_t r = 0; r < RANK; r++)
            memcpy(factors[r], sweep + (2 + r) * span + first, sizeof(lane_values));
        EACH_LANE factors[RANK][l] = level, sum[l] = sweep[first + l];
        for (const struct br_update_block *u = updates; u < updates + self->readings; u++)
            EACH_LANE
            {
                float along = 0;
#pragma GCC unroll 16
                for (size_t r = 0; r < BR_LATENTS; r++)
                    along += u->direction[r][lane] * factors[r][l];
                sum[l] += along * u->shift[lane];
                along *= u->shrink[lane];
#pragma GCC unroll 16
                for (size_t r = 0; r < BR_LATENTS; r++)
                    factors[r][l] -= along * u->direction[r][lane];
            }
        EACH_LANE
        {
            float total = sweep[span + first + l] + 1e-6f;
#pragma GCC unroll 16
            for (size_t r = 0; r < BR_LATENTS; r++)
                total += factors[r][l] * factors[r][l];
            mean[first + l] = sum[l];
            variance[first + l] = scale * total;
        }
    }
}
