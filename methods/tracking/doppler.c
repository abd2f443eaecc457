#include "methods/tracking/doppler.h"

#include <string.h>

#include "base/fast_math.h"

#define PHASE_WALK 4.3     /* rad squared a second */
#define SHIFT_WALK 1300.0  /* Hz squared a second, of a user who walks a curve */
#define MOST_SPREADS 16.0  /* passes over the bins for that walk */
#define JUMP_CHANCE 0.002  /* that nothing known still holds, at each measurement */
#define TRUST_TIME 0.39    /* s in which failed forecasts are forgotten */
#define TRUST_AT_FIRST 2.0 /* forecasts that are taken to have come true */

enum { BINS = BR_DOPPLER_BINS };

void br_doppler_reset(br_doppler *self, double time_s, double span_hz)
{
    *self = (br_doppler){.time_s = time_s, .bin_hz = (float)(span_hz / BINS)};
    for (size_t i = 0; i < BINS; i++)
        self->chance[i] = 1.f / BINS;
}

/* The phasor of a bin's shift after a time. No bin has the shift 0. */
BR_PORTABLE void turn(const br_doppler *self, int bin, float seconds, float *cosine, float *sine)
{
    const float turns = ((float)bin - (BINS - 1) / 2.f) * self->bin_hz * seconds;
    br_fast_sincos(turns - nearbyintf(turns), cosine, sine);
}

/* The size of its mean over a time, with its sign. */
BR_PORTABLE float held(const br_doppler *self, int bin, float seconds)
{
    float cosine, sine;
    turn(self, bin, seconds / 2, &cosine, &sine);
    return sine / ((float)BR_PI * ((float)bin - (BINS - 1) / 2.f) * self->bin_hz * seconds);
}

/* The share of a phasor that the walks leave. */
static float kept(double seconds)
{
    const double turning = 4 * BR_PI * BR_PI * SHIFT_WALK * seconds * seconds / 3;
    return (float)exp(-(PHASE_WALK + turning) * fabs(seconds) / 2);
}

BR_VECTORIZED br_cf br_doppler_forecast(const br_doppler *self, double from_s, double until_s)
{
    const float ahead = (float)((from_s + until_s) / 2 - self->time_s);
    const float hold = (float)fmax(until_s - from_s, 1e-3 / (BINS * self->bin_hz));
    float re = 0, im = 0;
#pragma omp simd reduction(+ : re, im)
    for (int i = 0; i < BINS; i++) {
        float cosine, sine;
        turn(self, i, ahead, &cosine, &sine);
        const float size = held(self, i, hold);
        re += size * (self->re[i] * cosine - self->im[i] * sine);
        im += size * (self->re[i] * sine + self->im[i] * cosine);
    }
    return kept(ahead) * br_complex(re, im);
}

BR_VECTORIZED double br_doppler_coherence(const br_doppler *self, double hold_s)
{
    float sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int i = 0; i < BINS; i++) {
        const float size = held(self, i, (float)hold_s);
        sum += self->chance[i] * size * size;
    }
    return sum;
}

double br_doppler_trust(const br_doppler *self, double time_s)
{
    const double left = exp((self->time_s - time_s) / TRUST_TIME);
    return br_clamp((left * self->met + TRUST_AT_FIRST) / (left * self->claimed + TRUST_AT_FIRST),
                    0, 1);
}

/* Gives a share of each bin to each of its neighbours. */
static void spread(float *bins, float share)
{
    float was[BINS + 2] = {bins[0], [BINS + 1] = bins[BINS - 1]};
    memcpy(was + 1, bins, BINS * sizeof *bins);
    for (size_t i = 0; i < BINS; i++)
        bins[i] += share * (was[i] + was[i + 2] - 2 * bins[i]);
}

BR_VECTORIZED static void advance(br_doppler *self, double time_s)
{
    const float gap = (float)(time_s - self->time_s), left = kept(gap) * (float)(1 - JUMP_CHANCE);
#pragma omp simd
    for (int i = 0; i < BINS; i++) {
        float cosine, sine;
        turn(self, i, gap, &cosine, &sine);
        const float re = self->re[i], im = self->im[i];
        self->re[i] = left * (re * cosine - im * sine);
        self->im[i] = left * (re * sine + im * cosine);
        self->chance[i] += (float)JUMP_CHANCE * (1.f / BINS - self->chance[i]);
    }
    const double variance = SHIFT_WALK * gap / (self->bin_hz * self->bin_hz);
    const double passes = fmin(ceil(2 * variance), MOST_SPREADS);
    for (int pass = 0; pass < (int)passes; pass++) {
        const float share = (float)fmin(variance / passes / 2, 0.25);
        spread(self->chance, share);
        spread(self->re, share);
        spread(self->im, share);
    }
    self->time_s = time_s;
}

/* Each bin's phase has a von Mises distribution. With s = sqrt(k^2 + 9/4) for a concentration k,
 * its mean phasor is near k / (s + 1/2), and ln I0(k) near s - ln(s + 1/2) / 2. */
BR_VECTORIZED static void correct(br_doppler *self, br_cf evidence)
{
    float logs[BINS], top = -INFINITY, total = 0;
#pragma omp simd reduction(max : top)
    for (int i = 0; i < BINS; i++) {
        const float re = self->re[i] / self->chance[i], im = self->im[i] / self->chance[i];
        const float rest = 1 - re * re - im * im, doubt = rest > 1e-3f ? rest : 1e-3f;
        const float scale = (1 + sqrtf(1 + 8 * doubt)) / (2 * doubt);
        const float x = scale * re + crealf(evidence), y = scale * im + cimagf(evidence);
        const float before = sqrtf(scale * scale * (re * re + im * im) + 2.25f),
                    after = sqrtf(x * x + y * y + 2.25f);
        logs[i] = after - before + br_fast_log((before + 0.5f) / (after + 0.5f)) / 2;
        top = logs[i] > top ? logs[i] : top;
        self->re[i] = x / (after + 0.5f);
        self->im[i] = y / (after + 0.5f);
    }
    for (int i = 0; i < BINS; i++)
        total += self->chance[i] *= logs[i] > top - 20 ? expf(logs[i] - top) : 0;
    for (int i = 0; i < BINS; i++) {
        self->chance[i] /= total;
        self->re[i] *= self->chance[i];
        self->im[i] *= self->chance[i];
    }
}

void br_doppler_observe(br_doppler *self, double time_s, br_cf phasor, double variance)
{
    const br_cf expected = br_doppler_forecast(self, time_s, time_s);
    const double left = exp((self->time_s - time_s) / TRUST_TIME);
    self->claimed = left * self->claimed + br_power(expected) * exp(-variance / 2);
    self->met = left * self->met + crealf(phasor * conjf(expected));
    advance(self, time_s);
    correct(self, phasor / (float)variance);
}
