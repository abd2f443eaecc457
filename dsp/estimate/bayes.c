#include "dsp/estimate/bayes.h"

#include <string.h>

#include "base/fast_math.h"
#include "base/vector.h"

#define OTHER_RAYS 0.05  /* typical power of the rays that the model leaves out */
#define CONFIDENCE 1.0f  /* weight of that prior, as a number of probes */
#define CANDIDATES 48    /* directions that a beam may serve */
#define NEGLIGIBLE 2e-3f /* of the likeliest direction's probability */
#define ROUNDS 8
#define GAIN_FLOOR 0.01f /* of the full gain; about what other rays give a beam that misses */
#define NEAR_ODDS 0.1f   /* prior, of all nearer rings against a plane wave */

typedef struct {
    float *bias, *posterior; /* [directions] */
    float peak;              /* of that posterior */
} belief;

/* A point of one end's grid in one ring. */
typedef struct {
    size_t ring, point;
} ring_point;

struct br_bayes {
    br_arena arena;
    br_rings rings;
    belief beliefs[BR_MOST_RINGS];
    size_t rings_used;  /* by the last values */
    float disturbance;  /* variance of noise and other rays together */
    float *marginal;    /* [points] of one ring */
    float *weights;     /* [rings * points] the probabilities that are not negligible */
    ring_point *places; /* [rings * points] theirs */
    br_cf *beams;       /* [CANDIDATES][elements] */
};

static void set_prior(br_bayes *self, size_t ring)
{
    const br_dictionary *dictionary = &self->rings.at[ring];
    belief *b = &self->beliefs[ring];
    const float odds = ring ? NEAR_ODDS / (float)(self->rings.count - 1) : 1;
    const float prior = odds * (float)self->rings.at->directions / (float)dictionary->directions;
    b->posterior = BR_NEW(&self->arena, float, dictionary->directions);
    b->bias = BR_NEW(&self->arena, float, dictionary->directions);
    for (size_t d = 0; b->bias && d < dictionary->directions; d++)
        b->bias[d] = logf(prior * dictionary->inverse_energy[d]);
}

br_status br_bayes_create(const br_probe_pairs *probes, double noise, bool near_field,
                          br_bayes **out, br_error *err)
{
    br_bayes *self = br_arena_object(sizeof *self, err);
    if (!self)
        return err->status;
    br_arena *arena = &self->arena;
    self->disturbance = (float)(noise + OTHER_RAYS);
    if (br_rings_init(&self->rings, probes, self->disturbance, near_field, arena, err))
        goto fail;
    for (size_t ring = 0; ring < self->rings.count; ring++)
        set_prior(self, ring);
    const size_t points = self->rings.at->ends[self->rings.at->inner].points;
    self->marginal = BR_NEW(arena, float, points);
    self->weights = BR_NEW(arena, float, self->rings.count *points);
    self->places = BR_NEW(arena, ring_point, self->rings.count * points);
    const size_t elements =
        br_max_size(br_elements(probes->geometry[BR_TX]), br_elements(probes->geometry[BR_RX]));
    self->beams = BR_NEW(arena, br_cf, CANDIDATES * elements);
    if (br_arena_check(arena, err))
        goto fail;
    *out = self;
    return BR_OK;
fail:
    br_bayes_destroy(self);
    return err->status;
}

void br_bayes_destroy(br_bayes *bayes)
{
    if (bayes)
        br_arena_free(&bayes->arena);
}

/* The ray's gain is Gaussian with unit variance. The disturbance's variance is itself uncertain, so
 * the likelihood is Student's. This sets the log posterior, apart from a constant, and gives the
 * most energy that one ray explains. */
BR_VECTORIZED static float log_posterior(br_bayes *self, size_t ring, const br_cf *values,
                                         float total)
{
    br_dictionary *dictionary = &self->rings.at[ring];
    belief *b = &self->beliefs[ring];
    const float prior = CONFIDENCE * self->disturbance;
    const float degrees = (float)dictionary->probes + CONFIDENCE;
    float most = 0;
    br_dictionary_match(dictionary, values, b->posterior);
#pragma omp simd reduction(max : most)
    for (size_t d = 0; d < dictionary->directions; d++) {
        const float explained = b->posterior[d] * dictionary->inverse_energy[d];
        most = explained > most ? explained : most;
        b->posterior[d] = b->bias[d] - degrees * br_fast_log(prior + fabsf(total - explained));
    }
    b->peak = b->posterior[br_argmax(b->posterior, dictionary->directions)];
    return most;
}

/* Lists the places of one end that may hold the ray, and gives their count. */
static size_t marginalise(br_bayes *self, br_end end)
{
    float peak = self->beliefs->peak;
    for (size_t ring = 1; ring < self->rings_used; ring++)
        peak = fmaxf(peak, self->beliefs[ring].peak);
    const float least = peak + logf(NEGLIGIBLE);
    size_t count = 0;
    for (size_t ring = 0; ring < self->rings_used; ring++) {
        const br_dictionary *dictionary = &self->rings.at[ring];
        const belief *b = &self->beliefs[ring];
        if (!(b->peak > least))
            continue;
        for (size_t d = 0; d < dictionary->directions; d++) {
            if (!(b->posterior[d] > least))
                continue;
            const size_t point = br_dictionary_point(dictionary, d, end);
            if (self->marginal[point] == 0)
                self->places[count++] = (ring_point){ring, point};
            self->marginal[point] += expf(b->posterior[d] - peak);
        }
        for (size_t i = count; i > 0 && self->places[i - 1].ring == ring; i--) {
            self->weights[i - 1] = self->marginal[self->places[i - 1].point];
            self->marginal[self->places[i - 1].point] = 0;
        }
    }
    return count;
}

static void aim(const br_bayes *self, br_end end, ring_point at, br_cf *beam)
{
    const br_dictionary *dictionary = &self->rings.at[at.ring];
    const br_dictionary_end *side = &dictionary->ends[end];
    br_bent_beam(side->geometry, br_dictionary_steps(dictionary, at.point, end), side->bend, beam);
}

/* Raises the mean of log(floor + gain) over the likeliest places, by fixed-point rounds. */
static void maximise_expected_gain(br_bayes *self, br_end end, size_t places, br_cf *weights)
{
    const size_t n = br_elements(self->rings.at->ends[end].geometry);
    const size_t count = br_min_size(places, CANDIDATES);
    float probability[CANDIDATES];
    br_cf pull[CANDIDATES];
    if (!count) { /* values that are not numbers */
        aim(self, end, (ring_point){0, 0}, weights);
        return;
    }
    for (size_t k = 0; k < count; k++) {
        const size_t likeliest = br_argmax(self->weights, places);
        probability[k] = self->weights[likeliest];
        self->weights[likeliest] = 0;
        aim(self, end, self->places[likeliest], self->beams + k * n);
    }

    memcpy(weights, self->beams, n * sizeof *weights);
    for (int round = 0; round < ROUNDS; round++) {
        for (size_t k = 0; k < count; k++) {
            const br_cf value = br_dot_conj(weights, self->beams + k * n, n);
            pull[k] = probability[k] * value / (GAIN_FLOOR + br_power(value));
        }
        for (size_t k = 0; k < count; k++)
            br_add_scaled(weights, self->beams + k * n, pull[k], n);
        br_phase_only(weights, weights, n);
    }
}

void br_bayes_choose(br_bayes *self, const br_cf *values, br_cf *const weights[BR_ENDS])
{
    const br_dictionary *plane = self->rings.at;
    const float total = br_energy(values, plane->probes);
    const bool enough = log_posterior(self, 0, values, total) > BR_PLANE_ENOUGH * total;
    self->rings_used = enough ? 1 : self->rings.count;
    for (size_t ring = 1; ring < self->rings_used; ring++)
        log_posterior(self, ring, values, total);
    for (br_end end = 0; end < BR_ENDS; end++)
        if (plane->ends[end].points == 1)
            weights[end][0] = 1;
        else
            maximise_expected_gain(self, end, marginalise(self, end), weights[end]);
}
