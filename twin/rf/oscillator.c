#include "twin/rf/oscillator.h"

#include "base/fast_math.h"
#include "base/vector.h"

#define LOWEST 0.1        /* Hz */
#define SET_B_FROM 45e9   /* Hz */
#define FAST_FROM 0x1p-12 /* of the sample rate */

/* Most tones lie where they move within a symbol. */
enum { TONES = BR_OSCILLATOR_TONES, SLOW_TONES = TONES / 4, CORNERS = 3 };
enum { STORE = BR_OSCILLATOR_STORE, HOP = BR_OSCILLATOR_HOP };

/* Samples over which the slow tones follow a straight line, to half a percent. */
enum { STRAIGHT = 128 };

typedef struct {
    double frequency, order;
} corner;

typedef struct {
    double carrier, level_db;
    corner zeros[CORNERS], poles[CORNERS];
} pole_zero;

/* 3GPP TR 38.803 and R1-163984, as MathWorks states them. */
static const pole_zero tr_38_803 = {
    29.55e9, 32, {{3e3, 2.37}, {550e3, 2.7}, {280e6, 2.53}}, {{1, 3.3}, {1.6e6, 3.3}, {30e6, 1}}};
static const pole_zero set_b = {
    60e9, -70, {{20e3, 2}, {6e6, 2}, {10e6, 2}}, {{5e3, 2}, {400e3, 2}, {600e3, 2}}};

/* L(f) of one oscillator, in rad^2/Hz on each side of the carrier. */
static double density(double carrier, double f)
{
    const pole_zero *model = carrier < SET_B_FROM ? &tr_38_803 : &set_b;
    double level = br_db_to_power(model->level_db) * pow(carrier / model->carrier, 2);
    for (size_t i = 0; i < CORNERS; i++)
        level *= (1 + pow(f / model->zeros[i].frequency, model->zeros[i].order)) /
                 (1 + pow(f / model->poles[i].frequency, model->poles[i].order));
    return level;
}

/* The lower edge of a tone's band, in Hz. */
static double edge(size_t tone, double rate)
{
    const double knee = FAST_FROM * rate;
    if (tone < SLOW_TONES)
        return LOWEST * pow(knee / LOWEST, (double)tone / SLOW_TONES);
    return knee * pow(rate / 2 / knee, (double)(tone - SLOW_TONES) / (TONES - SLOW_TONES));
}

/* Each tone follows s[n + 1] = 2 cos(w) s[n] - s[n - 1]. */
BR_VECTORIZED static void store_fast_tones(br_oscillators *self)
{
    double twice_cosine[TONES], now[TONES], before[TONES];
    for (size_t k = SLOW_TONES; k < TONES; k++) {
        twice_cosine[k] = 2 * cos(2 * BR_PI * self->frequency[k]);
        now[k] = self->amplitude[k] * sin(2 * BR_PI * self->phase[k]);
        before[k] = self->amplitude[k] * sin(2 * BR_PI * (self->phase[k] - self->frequency[k]));
    }
    for (size_t n = 0; n < STORE; n++) {
        double sum = 0;
#pragma omp simd reduction(+ : sum)
        for (size_t k = SLOW_TONES; k < TONES; k++) {
            const double next = twice_cosine[k] * now[k] - before[k];
            sum += now[k];
            before[k] = now[k];
            now[k] = next;
        }
        self->fast[n] = (float)sum;
    }
}

void br_oscillators_init(br_oscillators *self, const br_lab_config *config)
{
    const double rate = config->radio.sample_rate;
    br_rng rng = br_rng_stream(config->seed, "phase noise");
    self->sample_rate = rate;
    for (size_t k = 0; k < TONES; k++) {
        const double low = edge(k, rate), width = edge(k + 1, rate) - low;
        const double f = low + width * br_rng_uniform(&rng);
        /* Two sidebands, and two independent oscillators whose powers add. */
        const double variance = 2 * BR_ENDS * density(config->carrier, f) * width;
        self->amplitude[k] = sqrt(2 * variance) / (2 * BR_PI);
        self->frequency[k] = f / rate;
        self->phase[k] = br_rng_uniform(&rng);
    }
    store_fast_tones(self);
    self->pieces = br_rng_stream(config->seed, "phase noise pieces");
    for (size_t n = 0; n < 2 * HOP; n++)
        self->window[n] = sinf((float)(BR_PI / (2 * HOP)) * (float)n);
}

BR_VECTORIZED static float slow_tones(const br_oscillators *self, int64_t at)
{
    float sum = 0;
#pragma omp simd reduction(+ : sum)
    for (size_t k = 0; k < SLOW_TONES; k++) {
        const double phase = self->phase[k] + self->frequency[k] * (double)at;
        float cosine, sine;
        br_fast_sincos((float)(phase - rint(phase)), &cosine, &sine);
        sum += (float)self->amplitude[k] * sine;
    }
    return sum;
}

static const float *piece(const br_oscillators *self, uint64_t number)
{
    br_rng rng = br_rng_fork(self->pieces, number);
    return self->fast + (size_t)(br_rng_uniform(&rng) * (STORE - 2 * HOP));
}

BR_VECTORIZED void br_oscillators_add(const br_oscillators *self, int64_t at, float *turns,
                                      size_t count)
{
    const float *rising = NULL, *falling = NULL;
    float to = slow_tones(self, at - (int64_t)((uint64_t)at % STRAIGHT));
    for (size_t done = 0; done < count;) {
        const uint64_t time = (uint64_t)at + done;
        const int into = (int)(time % STRAIGHT), place = (int)(time % HOP);
        const int size = (int)br_min_size(count - done, (size_t)(STRAIGHT - into));
        if (done == 0 || place == 0) {
            rising = piece(self, time / HOP);
            falling = piece(self, (time - HOP) / HOP) + HOP;
        }
        const float from = to;
        to = slow_tones(self, (int64_t)time - into + STRAIGHT);
        const float slope = (to - from) / STRAIGHT, *window = self->window + place;
        const float *up = rising + place, *down = falling + place;
        float *out = turns + done;
#pragma omp simd
        for (int n = 0; n < size; n++)
            out[n] +=
                from + slope * (float)(into + n) + window[n] * up[n] + window[HOP + n] * down[n];
        done += (size_t)size;
    }
}
