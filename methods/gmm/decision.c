#include "methods/gmm/decision.h"

#include <string.h>

#include "base/vector.h"

#define BARRED (-1e6f)

void br_decision_init(br_decision *self, const br_posterior *posterior, const br_sweep_book *book,
                      br_arena *arena)
{
    const size_t stride = posterior->stride;
    *self = (br_decision){posterior,
                          BR_NEW(arena, float, stride),
                          BR_NEW(arena, float, stride),
                          .mean = BR_NEW(arena, float, BR_HYPOTHESES * posterior->span),
                          .variance = BR_NEW(arena, float, BR_HYPOTHESES * posterior->span),
                          .root = BR_NEW(arena, float, BR_HYPOTHESES *stride),
                          .power = BR_NEW(arena, float, BR_HYPOTHESES *stride),
                          .worth = BR_NEW(arena, float, BR_HYPOTHESES *stride),
                          .scores = BR_NEW(arena, float, stride),
                          .confusion = BR_NEW(arena, float, stride)};
    for (size_t beam = 0; self->barred && beam < stride; beam++)
        self->barred[beam] = beam < book->count && book->candidate[beam] ? 0 : BARRED;
}

void br_decision_reset(br_decision *self)
{
    for (size_t beam = 0; beam < self->posterior->stride; beam++)
        self->readings[beam] = NAN;
}

static inline size_t highest(const float *values, size_t count)
{
    float most = -INFINITY;
#pragma omp simd reduction(max : most)
    for (size_t i = 0; i < count; i++)
        most = values[i] > most ? values[i] : most;
    int place = (int)count - 1;
#pragma omp simd reduction(min : place)
    for (int i = 0; i < (int)count; i++) {
        const int found = values[i] == most ? i : (int)count;
        place = found < place ? found : place;
    }
    return (size_t)place;
}

/* A beam that was probed has the power that it read, and no power is below the floor. */
BR_VECTORIZED static void predict(br_decision *self, size_t most)
{
    const br_posterior *posterior = self->posterior;
    const size_t stride = posterior->stride, span = posterior->span;
    const float lowest = posterior->floor_db - 1;
    self->count = br_posterior_select(posterior, most, self->components, self->weights);
    self->peak_db = 0;
    for (size_t i = 0; i < self->count; i++) {
        float *mean = self->mean + i * span, *variance = self->variance + i * span;
        float *power = self->power + i * stride, *root = self->root + i * stride;
        br_posterior_predict(posterior, self->components[i], mean, variance);
#pragma omp simd
        for (size_t b = 0; b < stride; b++) {
            const float reading = self->readings[b];
            const float value = reading == reading ? reading : mean[b];
            mean[b] = value > lowest ? value : lowest;
            variance[b] = reading == reading ? 1e-4f : variance[b];
            root[b] = br_rough_rsqrt(br_rough_rsqrt(2 * variance[b]));
        }
#pragma omp simd
        for (size_t b = 0; b < stride; b++)
            power[b] = mean[span - stride + b] + self->barred[b];
        self->best[i] = highest(power, stride);
        self->peak_db += self->weights[i] * power[self->best[i]];
    }
}

/* Each candidate's chance of being within `margin` dB of its strongest rival, less `slope` for each
 * dB that it is expected to lose. */
BR_VECTORIZED static void rate_candidates(br_decision *self, float margin, float slope)
{
    const size_t stride = self->posterior->stride, span = self->posterior->span;
    float *restrict scores = self->scores;
    const float sharp = 1;
    memset(scores, 0, stride * sizeof *scores);
    for (size_t i = 0; i < self->count; i++) {
        const float *variance = self->variance + (i + 1) * span - stride;
        float *power = self->power + i * stride, *worth = self->worth + i * stride;
        const size_t best = self->best[i];
        const float peak = power[best], weight = self->weights[i], peak_variance = variance[best];
        power[best] = BARRED;
        const size_t second = highest(power, stride);
        power[best] = peak;
#pragma omp simd
        for (size_t b = 0; b < stride; b++) {
            const float gap = power[b] - peak;
            worth[b] = br_student_cdf(sharp * (gap + margin) *
                                      br_rough_rsqrt(variance[b] + peak_variance)) +
                       slope * gap;
        }
        worth[best] = br_student_cdf(sharp * (peak - power[second] + margin) /
                                     sqrtf(peak_variance + variance[second]));
#pragma omp simd
        for (size_t b = 0; b < stride; b++)
            scores[b] += weight * worth[b];
    }
}

/* Adds, for each beam, how alike two hypotheses would read: about Bhattacharyya's coefficient. */
static inline void add_overlap(br_decision *self, size_t i, size_t j, float weight)
{
    const size_t stride = self->posterior->stride, span = self->posterior->span;
    const float *mean[] = {self->mean + i * span, self->mean + j * span};
    const float *variance[] = {self->variance + i * span, self->variance + j * span};
    const float *root[] = {self->root + i * stride, self->root + j * stride};
    float *restrict confusion = self->confusion;
    const float wide = 0.25f / 4;
#pragma omp simd
    for (size_t b = 0; b < stride; b++) {
        const float precision = br_rough_rsqrt(variance[0][b] + variance[1][b]);
        const float t = (mean[0][b] - mean[1][b]) * precision;
        float alike = 1 - wide * t * t;
        alike = alike > 0 ? alike * alike : 0;
        confusion[b] += weight * root[0][b] * root[1][b] * precision * alike * alike;
    }
}

/* Pairs of hypotheses count by what it costs to mistake one for the other. Sets the cost that
 * each probe would leave, and returns the cost now. */
BR_VECTORIZED static float weigh_confusion(br_decision *self)
{
    const size_t stride = self->posterior->stride;
    const float least = 1e-4f;
    float total = 0;
    memset(self->confusion, 0, stride * sizeof(float));
    for (size_t i = 0; i < self->count; i++)
        for (size_t j = 0; j < i; j++) {
            const float *a = self->power + i * stride, *b = self->power + j * stride;
            const size_t x = self->best[i], y = self->best[j];
            const float weight = 2 * self->weights[i] * self->weights[j] *
                                 br_loss_cost(0.5f * (a[x] - a[y] + b[y] - b[x]));
            if (weight < least)
                continue;
            add_overlap(self, i, j, weight);
            total += weight;
        }
    return total;
}

size_t br_decision_next_probe(br_decision *self, size_t left)
{
    predict(self, 32);
    rate_candidates(self, 0, 0);
    const float total = weigh_confusion(self);
    const float confirm = left == 1 ? 1 : left == 2 ? 0.5f : left == 3 ? 0.2f : 0.1f;
    for (size_t b = 0; b < self->posterior->stride; b++) {
        const bool open = b < self->posterior->layout.beams && isnan(self->readings[b]);
        self->scores[b] = open ? total - self->confusion[b] + confirm * self->scores[b] : -INFINITY;
    }
    return br_argmax(self->scores, self->posterior->layout.beams);
}

const float *br_decision_scores(br_decision *self)
{
    predict(self, 48);
    rate_candidates(self, 1, 0.03f);
    return self->scores;
}
