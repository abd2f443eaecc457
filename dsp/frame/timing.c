#include "dsp/frame/timing.h"

#include <string.h>

#include "base/vector.h"
#include "dsp/frame/correlator.h"
#include "dsp/frame/ofdm.h"

#define LAGS (2 * BR_TIMING_REACH + 1)
#define WING 8  /* lags on each side that interpolation uses */
#define STEPS 8 /* trial delays in one sample */
#define TAPS (2 * WING + 1)
#define TRIALS (2 * STEPS + 1)

struct br_timing {
    br_arena arena;
    br_correlator correlator;
    size_t length;        /* of a slot, samples */
    size_t ahead, behind; /* samples from the strongest path that a guard's paths can show at */
    size_t count;         /* slots added */
    br_cf *filters;       /* [BR_PILOTS][correlator size] */
    br_cf *correlations;  /* [BR_TIMING_SLOTS][LAGS] */
    float power[LAGS];    /* summed over the slots */
    br_cf interpolators[TRIALS][TAPS];
};

static double trial_lag(double trial)
{
    return (trial - STEPS) / STEPS;
}

static void make_interpolators(br_timing *self)
{
    for (int trial = 0; trial < TRIALS; trial++)
        for (int tap = 0; tap < TAPS; tap++) {
            const double x = BR_PI * (tap - WING - trial_lag(trial));
            const double window = 0.54 + 0.46 * cos(x / (WING + 1));
            self->interpolators[trial][tap] = (float)(x == 0 ? 1 : window * sin(x) / x);
        }
}

br_status br_timing_create(const br_slots *slots, br_numerology shape, br_timing **out,
                           br_error *err)
{
    br_timing *self = br_arena_object(sizeof *self, err);
    if (!self)
        return err->status;
    self->length = br_symbol_length(shape);
    /* A slot also matches itself at the distance of its prefix's repeats. */
    const size_t repeat = br_max_size(shape.fft, shape.guard);
    self->ahead = br_ofdm_early(shape) + repeat;
    self->behind = shape.guard - br_ofdm_early(shape) + repeat;
    size_t size = 1024;
    while (size < LAGS + self->length)
        size *= 2;
    self->filters = BR_NEW(&self->arena, br_cf, BR_PILOTS * size);
    self->correlations = BR_NEW(&self->arena, br_cf, BR_TIMING_SLOTS * LAGS);
    if (br_correlator_init(&self->correlator, size, &self->arena, err)) {
        br_timing_destroy(self);
        return err->status;
    }
    for (size_t pilot = 0; pilot < BR_PILOTS; pilot++)
        br_correlator_filter(&self->correlator, br_slots_pilot(slots, pilot), self->length,
                             self->filters + pilot * size);
    make_interpolators(self);
    *out = self;
    return BR_OK;
}

void br_timing_destroy(br_timing *timing)
{
    if (!timing)
        return;
    br_correlator_release(&timing->correlator);
    br_arena_free(&timing->arena);
}

void br_timing_reset(br_timing *timing)
{
    timing->count = 0;
    memset(timing->power, 0, sizeof timing->power);
}

void br_timing_add(br_timing *timing, const br_cf *frame, size_t slot)
{
    br_correlator *correlator = &timing->correlator;
    br_correlator_load(correlator, frame + slot * timing->length - BR_TIMING_REACH,
                       LAGS - 1 + timing->length);
    const br_cf *correlation =
        br_correlator_run(correlator, timing->filters + slot % BR_PILOTS * correlator->fft.size, 0);
    memcpy(timing->correlations + timing->count++ * LAGS, correlation, LAGS * sizeof(br_cf));
    for (size_t lag = 0; lag < LAGS; lag++)
        timing->power[lag] += br_power(correlation[lag]);
}

static float slot_power(const br_timing *self, size_t slot, size_t lag, size_t trial)
{
    const br_cf *around = self->correlations + slot * LAGS + lag - WING;
    return br_power(br_dot(around, self->interpolators[trial], TAPS));
}

static void refine(const br_timing *self, size_t lag, br_timing_result *result)
{
    double power[TRIALS] = {0};
    size_t best = STEPS;
    for (size_t trial = 0; trial < TRIALS; trial++)
        for (size_t slot = 0; slot < self->count; slot++)
            power[trial] += slot_power(self, slot, lag, trial);
    for (size_t trial = 1; trial + 1 < TRIALS; trial++)
        best = power[trial] > power[best] ? trial : best;
    const double slope = power[best + 1] - power[best - 1];
    const double bend = 2 * power[best] - power[best + 1] - power[best - 1];
    const double vertex = bend > 0 ? br_clamp(slope / (2 * bend), -1, 1) : 0;

    result->lag = (double)lag - BR_TIMING_REACH + trial_lag((double)best + vertex);
    result->power = power[best] / (double)(self->count * self->length);
    result->strongest = 0;
    for (size_t slot = 1; slot < self->count; slot++)
        if (slot_power(self, slot, lag, best) > slot_power(self, result->strongest, lag, best))
            result->strongest = slot;
}

static double far_share(const br_timing *self, size_t peak, double noise)
{
    double most = noise;
    for (size_t lag = 0; lag < LAGS; lag++)
        if (lag > peak + self->behind || lag + self->ahead < peak)
            most = fmax(most, self->power[lag]);
    return (most - noise) / self->power[peak];
}

bool br_timing_find(const br_timing *timing, br_timing_result *result)
{
    size_t peak = WING;
    double total = 0;
    for (size_t lag = WING; lag < LAGS - WING; lag++) {
        total += timing->power[lag];
        peak = timing->power[lag] > timing->power[peak] ? lag : peak;
    }
    /* Noise alone passes this about once in 10,000 searches. */
    const double slots = (double)timing->count;
    const double threshold = 1 + 5.2 / sqrt(slots) + 10 / slots;
    if (!(timing->power[peak] > threshold * total / (LAGS - 2 * WING)))
        return false;
    refine(timing, peak, result);
    result->far_share = far_share(timing, peak, total / (LAGS - 2 * WING));
    return true;
}
