#include "twin/rf/chain.h"

#include "base/fast_math.h"
#include "base/vector.h"

#define TRACKING_BLOCK 256 /* samples */
#define SKEW_BLOCK 512
#define SETTLED 18 /* time constants, after which a float shows no error */

BR_VECTORIZED void br_chain_convert(br_cf *x, size_t count, size_t bits)
{
    if (bits == 0)
        return;
    float *parts = (float *)x;
    const float levels = (float)((size_t)1 << (bits - 1)), step = 1 / levels;
#pragma omp simd
    for (size_t i = 0; i < 2 * count; i++) {
        float code = rintf(parts[i] * levels);
        code = code > levels - 1 ? levels - 1 : code;
        parts[i] = step * (code < -levels ? -levels : code);
    }
}

double br_chain_conversion_noise(size_t bits)
{
    return bits ? pow(4, 1 - (double)bits) / 6 : 0;
}

br_mixer br_mixer_of(const br_lab_chain_config *config, br_rng *rng)
{
    const br_cf q = (float)br_db_to_amplitude(config->iq_gain_db) * br_phasor(config->iq_phase);
    const float dc = (float)br_db_to_amplitude(BR_LAB_CARRIER_DBFS + config->dc_dbc);
    return (br_mixer){1, (1 - q) / (1 + q), dc * br_phasor(2 * BR_PI * br_rng_uniform(rng))};
}

/* Crossing the cables turns x into j conj(x). */
br_mixer br_mixer_swapped(br_mixer m, br_end end)
{
    const br_cf j = br_complex(0, 1);
    if (end == BR_TX)
        return (br_mixer){-j * m.image, j * m.direct, m.dc};
    return (br_mixer){j * conjf(m.image), j * conjf(m.direct), j * conjf(m.dc)};
}

BR_VECTORIZED void br_chain_mix(br_cf *x, size_t count, br_mixer mixer)
{
    float *parts = (float *)x;
    const br_cf of_i = mixer.direct + mixer.image;
    const br_cf of_q = br_complex(0, 1) * (mixer.direct - mixer.image);
#pragma omp simd
    for (size_t n = 0; n < count; n++) {
        const float i = parts[2 * n], q = parts[2 * n + 1];
        parts[2 * n] = crealf(of_i) * i + crealf(of_q) * q + crealf(mixer.dc);
        parts[2 * n + 1] = cimagf(of_i) * i + cimagf(of_q) * q + cimagf(mixer.dc);
    }
}

void br_chain_skew(br_cf *x, size_t count, const br_cf *burst, size_t first, size_t length,
                   const br_delay_filter *delay)
{
    for (size_t done = 0; done < count; done += SKEW_BLOCK) {
        float q[SKEW_BLOCK + BR_DELAY_TAPS], late[SKEW_BLOCK];
        const size_t size = br_min_size(SKEW_BLOCK, count - done);
        const int64_t start = (int64_t)(first + done) - br_delay_filter_last(delay);
        for (int64_t n = 0; n < (int64_t)(size + delay->count - 1); n++)
            q[n] = start + n >= 0 && start + n < (int64_t)length ? cimagf(burst[start + n]) : 0;
        br_delay_filter_apply(delay, q, 1, late, size);
        for (size_t n = 0; n < size; n++)
            x[done + n] = br_complex(crealf(x[done + n]), late[n]);
    }
}

void br_chain_turn_on(br_cf *x, size_t count, double elapsed, double rise)
{
    if (elapsed >= SETTLED * rise)
        return;
    const double decay = exp(-1 / rise);
    double missing = exp(-elapsed / rise);
    for (size_t n = 0; n < count && elapsed + (double)n < SETTLED * rise; n++) {
        x[n] *= (float)(1 - missing);
        missing *= decay;
    }
}

void br_chain_track_image(br_cf *x, size_t count, br_cf *image, double memory)
{
    for (size_t done = 0; done < count; done += TRACKING_BLOCK) {
        br_cf *block = x + done, sum = 0;
        const size_t size = br_min_size(TRACKING_BLOCK, count - done);
        br_chain_mix(block, size, (br_mixer){1, -*image, 0});
        for (size_t n = 0; n < size; n++)
            sum += block[n];
        /* The chip takes the DC out first. */
        const float power = br_energy(block, size) - br_power(sum) / (float)size;
        const br_cf square = br_dot(block, block, size) - sum * sum / (float)size;
        if (power > 0)
            *image += square / (2 * power) * (float)((double)size / memory);
    }
}

BR_VECTORIZED void br_chain_amplify(br_cf *x, size_t count, float gain, float saturation)
{
    float *parts = (float *)x;
    const float drive = gain * gain / (saturation * saturation);
#pragma omp simd
    for (size_t n = 0; n < count; n++) {
        const float i = parts[2 * n], q = parts[2 * n + 1];
        const float load = drive * (i * i + q * q);
        const float scale = gain / sqrtf(sqrtf(1 + load * load));
        parts[2 * n] = scale * i;
        parts[2 * n + 1] = scale * q;
    }
}

BR_VECTORIZED static void turn(br_cf *x, int count, float gain, float start, float offset,
                               const float *walked)
{
    float *parts = (float *)x;
#pragma omp simd
    for (int n = 0; n < count; n++) {
        const float turns = start + offset * (float)n + walked[n];
        float cosine, sine;
        br_fast_sincos(turns - rintf(turns), &cosine, &sine);
        const float i = gain * parts[2 * n], q = gain * parts[2 * n + 1];
        parts[2 * n] = cosine * i - sine * q;
        parts[2 * n + 1] = sine * i + cosine * q;
    }
}

/* Fills `walked` with the walk up to each sample, and returns the walk past the last. */
static float walk_on(br_rng *rng, float deviation, float *walked, size_t count)
{
    float sum = 0;
    if (deviation == 0) {
        memset(walked, 0, count * sizeof *walked);
        return sum;
    }
    br_rng_normals(rng, walked, count);
    for (size_t n = 0; n < count; n++) {
        const float step = walked[n];
        walked[n] = deviation * sum;
        sum += step;
    }
    return deviation * sum;
}

void br_chain_rotate(br_cf *x, size_t count, int64_t at, float gain, br_carrier *carrier,
                     double offset, double walk, float *scratch)
{
    const double gap = (double)(at - carrier->time);
    const double jump = walk * sqrt(fabs(gap)) * br_rng_normal(&carrier->rng);
    const double start = remainder(carrier->turns + offset * gap + jump, 1);
    const double walked = walk_on(&carrier->rng, (float)walk, scratch, count);
    turn(x, (int)count, gain, (float)start, (float)offset, scratch);
    carrier->time = at + (int64_t)count;
    carrier->turns = start + offset * (double)count + walked;
}

BR_VECTORIZED void br_chain_chirp(float *turns, size_t count, double elapsed, double slope)
{
#pragma omp simd
    for (int n = 0; n < (int)count; n++) {
        const double time = elapsed + n, phase = slope * time * time / 2;
        turns[n] = (float)(phase - rint(phase));
    }
}

void br_chain_turn(br_cf *x, size_t count, const float *turns)
{
    turn(x, (int)count, 1, 0, 0, turns);
}
