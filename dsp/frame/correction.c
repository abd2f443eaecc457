#include "dsp/frame/correction.h"

#include <stdint.h>
#include <string.h>

#include "base/vector.h"

#define BLOCK 64
#define WING BR_DELAY_WING
#define SIGNIFICANT 4 /* standard deviations */

BR_VECTORIZED static void correct_block(const br_front_end *front_end, const float *ramp,
                                        br_cf start, float *x, size_t count)
{
    const float dc_re = crealf(front_end->dc), dc_im = cimagf(front_end->dc);
    const float b_re = crealf(front_end->image), b_im = cimagf(front_end->image);
    const float start_re = crealf(start), start_im = cimagf(start);
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        const float raw_re = x[2 * i] - dc_re, raw_im = x[2 * i + 1] - dc_im;
        const float re = raw_re - b_re * raw_re - b_im * raw_im;
        const float im = raw_im - b_im * raw_re + b_re * raw_im;
        const float turn_re = start_re * ramp[2 * i] - start_im * ramp[2 * i + 1];
        const float turn_im = start_re * ramp[2 * i + 1] + start_im * ramp[2 * i];
        x[2 * i] = re * turn_re - im * turn_im;
        x[2 * i + 1] = re * turn_im + im * turn_re;
    }
}

void br_correct(const br_front_end *front_end, br_cf *samples, size_t count)
{
    const br_cd step = cexp(-2 * BR_PI * I * front_end->offset);
    br_cf ramp[BLOCK];
    br_cd block_step = 1, start = 1;
    for (size_t i = 0; i < BLOCK; i++, block_step *= step)
        ramp[i] = (br_cf)block_step;
    for (size_t at = 0; at < count; at += BLOCK, start *= block_step)
        correct_block(front_end, (const float *)ramp, (br_cf)start, (float *)(samples + at),
                      br_min_size(BLOCK, count - at));
}

void br_advance_taps(double lead, float taps[2 * WING + 1])
{
    for (int tap = -WING; tap <= WING; tap++) {
        const double x = BR_PI * (tap - lead);
        const double window = 0.54 + 0.46 * cos(x / (WING + 1));
        taps[tap + WING] = (float)(x == 0 ? 1 : window * sin(x) / x);
    }
}

BR_VECTORIZED void br_advance_q(double lead, br_cf *samples, size_t count)
{
    float taps[2 * WING + 1], q[BLOCK + 2 * WING] = {0};
    br_advance_taps(lead, taps);
    float *parts = (float *)samples;
    for (size_t at = 0; at < count; at += BLOCK) {
        float moved[BLOCK] = {0};
        memcpy(q, q + BLOCK, WING * sizeof *q);
        for (size_t i = 0; i < BLOCK + WING; i++)
            q[WING + i] = at + i < count ? parts[2 * (at + i) + 1] : 0;
        for (size_t tap = 0; tap < BR_COUNT(taps); tap++)
#pragma omp simd
            for (size_t i = 0; i < BLOCK; i++)
                moved[i] += taps[tap] * q[tap + i];
        for (size_t i = 0; i < br_min_size(BLOCK, count - at); i++)
            parts[2 * (at + i) + 1] = moved[i];
    }
}

BR_VECTORIZED br_cf br_mean(const br_cf *samples, size_t count)
{
    const float *parts = (const float *)samples;
    double re = 0, im = 0;
#pragma omp simd reduction(+ : re, im)
    for (size_t i = 0; i < count; i++) {
        re += parts[2 * i];
        im += parts[2 * i + 1];
    }
    return br_complex((float)(re / (double)count), (float)(im / (double)count));
}

void br_image_from_noise(br_image_evidence *evidence, const br_cf *noise, size_t count)
{
    const float energy = br_energy(noise, count);
    if (!(energy > 0))
        return;
    const double weight = 2 * (double)count;
    evidence->sum += weight * br_dot(noise, noise, count) / (2 * energy);
    evidence->weight += weight;
}

br_cf br_image_estimate(const br_image_evidence *evidence)
{
    const double deviations = cabs(evidence->sum) / sqrt(evidence->weight);
    return deviations > SIGNIFICANT ? (br_cf)(evidence->sum / evidence->weight) : 0;
}

/* A skew of s samples adds j w s / 2 to the image at the frequency w. */
double br_iq_skew_estimate(const br_image_evidence *evidence)
{
    if (!(evidence->weight > 0))
        return 0;
    const double centre = evidence->weight_by_frequency / evidence->weight;
    const double spread = evidence->weight_by_square - centre * evidence->weight_by_frequency;
    const double tilt = cimag(evidence->sum_by_frequency - centre * evidence->sum);
    return spread > 0 && fabs(tilt) > SIGNIFICANT * sqrt(spread) ? 2 * tilt / spread : 0;
}
