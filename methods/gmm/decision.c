#include "methods/gmm/decision.h"

#include <string.h>

#include "base/vector.h"

#define BARRED (-1e6f)
#define PROBING_HYPOTHESES 36
#define CHOOSING_HYPOTHESES 48
#define LEAST_PAIR_COST 1e-4f

void br_decision_init(br_decision *self, const br_mixture_posterior *posterior,
                      const br_sweep_book *book, br_arena *arena)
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
    const br_mixture_posterior *posterior = self->posterior;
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

/* What a choice gives up by lying `gap` dB under the peak, beyond its chance of being near it. The
 * first few dB count most. */
static inline float gap_penalty(float gap)
{
    return -0.03f * gap - 0.15f * gap / (1 - 0.25f * gap);
}

/* Each candidate's chance of being within `margin` dB of its strongest rival, less `penalty` times
 * that of its gap. */
BR_VECTORIZED static void rate_candidates(br_decision *self, float margin, float penalty)
{
    const size_t stride = self->posterior->stride, span = self->posterior->span;
    float *restrict scores = self->scores;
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
            worth[b] =
                br_student_cdf((gap + margin) * br_rough_rsqrt(variance[b] + peak_variance)) -
                penalty * gap_penalty(gap);
        }
        worth[best] = br_student_cdf((peak - power[second] + margin) /
                                     sqrtf(peak_variance + variance[second]));
#pragma omp simd
        for (size_t b = 0; b < stride; b++)
            scores[b] += weight * worth[b];
    }
}

/* Adds, for each beam, how alike two hypotheses would read: about Bhattacharyya's coefficient.
 * Unequal variances count only half, since they are known less well than the means. */
static inline void add_overlap(br_decision *self, size_t i, size_t j, float weight)
{
    const size_t stride = self->posterior->stride, span = self->posterior->span;
    const float *mean[] = {self->mean + i * span, self->mean + j * span};
    const float *variance[] = {self->variance + i * span, self->variance + j * span};
    const float *root[] = {self->root + i * stride, self->root + j * stride};
    float *restrict confusion = self->confusion;
    const float wide = 0.3f / 4;
#pragma omp simd
    for (size_t b = 0; b < stride; b++) {
        const float precision = br_rough_rsqrt(variance[0][b] + variance[1][b]);
        const float t = (mean[0][b] - mean[1][b]) * precision;
        float alike = 1 - wide * t * t;
        alike = alike > 0 ? alike * alike : 0;
        confusion[b] +=
            weight * (0.5f + 0.5f * root[0][b] * root[1][b] * precision) * alike * alike;
    }
}

/* Pairs of hypotheses count by what it costs to mistake one for the other. Sets the cost that
 * each probe would leave, and returns the cost now. */
BR_VECTORIZED static float weigh_confusion(br_decision *self)
{
    const size_t stride = self->posterior->stride;
    float total = 0;
    memset(self->confusion, 0, stride * sizeof(float));
    for (size_t i = 0; i < self->count; i++)
        for (size_t j = 0; j < i; j++) {
            const float *a = self->power + i * stride, *b = self->power + j * stride;
            const size_t x = self->best[i], y = self->best[j];
            const float weight = 2 * self->weights[i] * self->weights[j] *
                                 br_loss_cost(0.5f * (a[x] - a[y] + b[y] - b[x]));
            if (weight < LEAST_PAIR_COST)
                continue;
            add_overlap(self, i, j, weight);
            total += weight;
        }
    return total;
}

/* The last probes lean towards the likely winners, whose reading confirms the choice. A present
 * reading cannot confirm a later sweep. */
static float confirming_weight(const br_decision *self, size_t left)
{
    static const float weights[] = {0.7f, 0.5f, 0.25f, 0.06f};
    return self->posterior->layout.ahead ? 0 : weights[br_min_size(left, BR_COUNT(weights)) - 1];
}

size_t br_decision_next_probe(br_decision *self, size_t left)
{
    predict(self, PROBING_HYPOTHESES);
    rate_candidates(self, 0.5f, 0);
    const float total = weigh_confusion(self);
    const float confirm = confirming_weight(self, left);
    for (size_t b = 0; b < self->posterior->stride; b++) {
        const bool open = b < self->posterior->layout.beams && isnan(self->readings[b]);
        self->scores[b] = open ? total - self->confusion[b] + confirm * self->scores[b] : -INFINITY;
    }
    return br_argmax(self->scores, self->posterior->layout.beams);
}

const float *br_decision_scores(br_decision *self)
{
    predict(self, CHOOSING_HYPOTHESES);
    rate_candidates(self, 1, 1);
    return self->scores;
}
