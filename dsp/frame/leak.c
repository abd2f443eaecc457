#include "dsp/frame/leak.h"

#include <string.h>

#include "base/vector.h"
#include "dsp/frame/correction.h"

#define BLOCK 256 /* samples with one delay */
#define WING BR_DELAY_WING
#define CLEAR_PEAK 20.0 /* over the mean of all delays; chance passes it once in a million */
#define FIT_ROUNDS 6
#define SETTLED 0.003   /* samples */
#define SLOPE_STEP 0.02 /* samples */
#define MEAN_TAPER (52.0 / 105)
#define MEAN_SQUARE_W 2.2 /* of the subcarriers' frequencies, in rad a sample */

/* [BLOCK] one rail of the burst as it arrives from sample `at` of the capture on. */
BR_VECTORIZED static void delay_rail(const br_leak_burst *burst, size_t rail, double delay,
                                     size_t at, float *out)
{
    const double middle = (double)at + BLOCK / 2.0 - burst->shift - delay;
    const double total = delay + burst->shift + burst->drift * middle, whole = round(total);
    const long first = (long)at - (long)whole - WING;
    const float *parts = (const float *)burst->sent + rail;
    float taps[2 * WING + 1], in[BLOCK + 2 * WING] = {0};
    br_advance_taps(whole - total, taps);
    const long end = (long)fmin(BLOCK + 2 * WING, (double)burst->count - (double)first);
    for (long i = first < 0 ? -first : 0; i < end; i++)
        in[i] = parts[2 * (first + i)];
#pragma omp simd
    for (size_t i = 0; i < BLOCK; i++) {
        float sum = 0;
#pragma GCC unroll 32
        for (size_t tap = 0; tap < BR_COUNT(taps); tap++)
            sum += taps[tap] * in[tap + i];
        out[i] = sum;
    }
}

/* The samples of the capture that a leak of this delay fills. */
static void filled(const br_leak_burst *burst, double delay, size_t *first, size_t *end)
{
    const double start = round(delay + burst->shift), captured = (double)burst->captured;
    *first = (size_t)br_clamp(start, 0, captured);
    *end = (size_t)br_clamp(start + (double)burst->count, 0, captured);
}

BR_VECTORIZED void br_leak_predict(const br_leak *leak, const br_leak_burst *burst, br_cf *out)
{
    const br_cf of_i = burst->gain * leak->gain[0], of_q = burst->gain * leak->gain[1];
    for (size_t at = 0; at < burst->captured; at += BLOCK) {
        float i[BLOCK], q[BLOCK];
        delay_rail(burst, 0, leak->delay[0], at, i);
        delay_rail(burst, 1, leak->delay[1], at, q);
        const size_t count = br_min_size(BLOCK, burst->captured - at);
        for (size_t n = 0; n < count; n++)
            out[at + n] = of_i * i[n] + of_q * q[n];
    }
    size_t first, end;
    filled(burst, leak->delay[0], &first, &end);
    const br_cf dc = burst->gain * leak->dc;
    for (size_t n = first; n < end; n++)
        out[n] += dc;
}

/* Hann's window, near enough. It keeps a signal with a carrier offset out of the sums. */
static float taper(size_t n, size_t count)
{
    const float x = 2 * (float)n / (float)count - 1, bell = 1 - x * x;
    return bell * bell * (1 - 0.5f * x * x);
}

bool br_leak_search(const br_leak_burst *burst, const br_cf *capture, long first, long last,
                    br_cf *work, br_leak *leak)
{
    for (size_t n = 0; n < burst->count; n++)
        work[n] = burst->sent[n] * taper(n, burst->count);
    const double shift = round(burst->shift + burst->drift * (double)burst->count / 2);
    const float scale = burst->gain * crealf(br_dot_conj(burst->sent, work, burst->count));
    first = (long)fmax((double)first, -shift);
    last = (long)fmin((double)last, (double)(burst->captured - burst->count) - shift);
    double total = 0;
    *leak = (br_leak){0};
    for (long delay = first; delay <= last; delay++) {
        const br_cf gain = br_dot_conj(capture + (long)shift + delay, work, burst->count) / scale;
        total += br_power(gain);
        if (br_power(gain) > br_power(leak->gain[0]))
            *leak = (br_leak){{gain, gain * br_complex(0, 1)}, {(double)delay, (double)delay}, 0};
    }
    return br_leak_power(leak) > CLEAR_PEAK * total / (double)(last - first + 1);
}

/* Leaves in `work` what the leak does not explain, tapered. Gives its mean power before that. */
static double subtract(const br_leak_burst *burst, const br_cf *capture, const br_leak *leak,
                       br_cf *work)
{
    size_t first, end;
    filled(burst, leak->delay[0], &first, &end);
    br_leak_predict(leak, burst, work);
    br_scale(work, work, -1, burst->captured);
    br_add_scaled(work, capture, 1, burst->captured);
    const double power = br_energy(work, burst->captured) / (double)burst->count;
    for (size_t n = 0; n < burst->captured; n++)
        work[n] *= n >= first && n < end ? taper(n - first, end - first) : 0;
    return power;
}

/* One Gauss-Newton step for a rail. Gives the samples by which its delay moved. */
BR_VECTORIZED static double improve(const br_leak_burst *burst, const br_cf *left, size_t rail,
                                    br_leak *leak)
{
    br_cd along = 0, across = 0;
    double energy = 0, slope_energy = 0;
    for (size_t at = 0; at < burst->captured; at += BLOCK) {
        float x[BLOCK], later[BLOCK], re = 0, im = 0, slope_re = 0, slope_im = 0, xx = 0, ss = 0;
        delay_rail(burst, rail, leak->delay[rail], at, x);
        delay_rail(burst, rail, leak->delay[rail] + SLOPE_STEP, at, later);
        const float *parts = (const float *)(left + at);
        const size_t count = br_min_size(BLOCK, burst->captured - at);
#pragma omp simd reduction(+ : re, im, slope_re, slope_im, xx, ss)
        for (size_t n = 0; n < count; n++) {
            const float slope = (later[n] - x[n]) * (float)(1 / SLOPE_STEP);
            re += parts[2 * n] * x[n];
            im += parts[2 * n + 1] * x[n];
            slope_re += parts[2 * n] * slope;
            slope_im += parts[2 * n + 1] * slope;
            xx += x[n] * x[n];
            ss += slope * slope;
        }
        along += br_complex(re, im);
        across += br_complex(slope_re, slope_im);
        energy += xx;
        slope_energy += ss;
    }
    const double scale = burst->gain * MEAN_TAPER;
    leak->gain[rail] += (br_cf)(along / (scale * energy));
    const double step = creal(across / (scale * slope_energy * leak->gain[rail]));
    leak->delay[rail] += br_clamp(step, -0.5, 0.5);
    return fabs(step);
}

double br_leak_fit(const br_leak_burst *burst, const br_cf *capture, br_cf *work, br_leak *leak)
{
    double power = 0, moved = INFINITY;
    for (int round = 0; round < FIT_ROUNDS && moved > SETTLED; round++) {
        power = subtract(burst, capture, leak, work);
        moved = improve(burst, work, 0, leak);
        moved = fmax(moved, improve(burst, work, 1, leak));
    }
    return power;
}

void br_leak_fit_dc(const br_leak_burst *burst, const br_cf *capture, br_cf receiver_dc,
                    br_cf *work, br_leak *leak)
{
    subtract(burst, capture, leak, work);
    const br_cf mean = br_mean(work, burst->captured) *
                       (float)((double)burst->captured / (MEAN_TAPER * (double)burst->count));
    leak->dc += (mean - receiver_dc) / burst->gain;
}

double br_leak_difference(const br_leak *a, const br_leak *b)
{
    double sum = 0;
    for (size_t rail = 0; rail < 2; rail++)
        sum += br_power(a->gain[rail] - b->gain[rail]) +
               br_power(a->gain[rail]) * MEAN_SQUARE_W * pow(a->delay[rail] - b->delay[rail], 2);
    return sum / 2;
}
