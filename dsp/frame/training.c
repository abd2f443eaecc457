#include "dsp/frame/training.h"

#include <string.h>

#include "base/rng.h"
#include "base/vector.h"
#include "dsp/frame/ofdm.h"

/* Neighbouring subcarriers share one estimate of noise and distortion: enough for it to be precise,
 * few enough to follow distortion that fades with the channel. It divides every count of
 * subcarriers. */
#define GROUP 13

struct br_known_symbols {
    br_arena arena;
    br_ofdm ofdm;
    size_t symbols;
    br_cf *conjugates;  /* [symbols][subcarriers] of the known symbols */
    br_cf *samples;     /* [symbols][length] */
    br_cf *seen;        /* [symbols][subcarriers] received over sent, at one common phase */
    br_cf *channel;     /* [subcarriers] their mean */
    float *disturbance; /* [subcarriers / GROUP] their variance */
};

static void make_symbols(br_known_symbols *self)
{
    const size_t subcarriers = self->ofdm.subcarriers;
    br_rng rng = br_rng_stream(0, "training symbols");
    for (size_t symbol = 0; symbol < self->symbols; symbol++) {
        for (size_t k = 0; k < subcarriers; k++) {
            self->channel[k] = br_phasor(BR_PI / 2 * ((double)br_rng_below(&rng, 4) + 0.5));
            self->conjugates[symbol * subcarriers + k] = conjf(self->channel[k]);
        }
        br_ofdm_modulate(&self->ofdm, self->channel, self->samples + symbol * self->ofdm.length);
    }
}

br_status br_known_symbols_create(br_numerology shape, size_t symbols, br_known_symbols **out,
                                  br_error *err)
{
    if (symbols < 2)
        return br_fail(err, BR_INPUT, "measuring an SINR takes at least 2 training symbols");
    br_known_symbols *self = br_arena_object(sizeof *self, err);
    if (!self)
        return err->status;
    const size_t subcarriers = br_subcarriers(shape);
    self->symbols = symbols;
    self->conjugates = BR_NEW(&self->arena, br_cf, symbols * subcarriers);
    self->samples = BR_NEW(&self->arena, br_cf, symbols * br_symbol_length(shape));
    self->seen = BR_NEW(&self->arena, br_cf, symbols * subcarriers);
    self->channel = BR_NEW(&self->arena, br_cf, subcarriers);
    self->disturbance = BR_NEW(&self->arena, float, subcarriers / GROUP);
    if (br_ofdm_init(&self->ofdm, shape, &self->arena, err)) {
        br_known_symbols_destroy(self);
        return err->status;
    }
    make_symbols(self);
    *out = self;
    return BR_OK;
}

void br_known_symbols_destroy(br_known_symbols *training)
{
    if (!training)
        return;
    br_ofdm_release(&training->ofdm);
    br_arena_free(&training->arena);
}

const br_cf *br_known_symbols_samples(const br_known_symbols *training, size_t *count)
{
    *count = training->symbols * training->ofdm.length;
    return training->samples;
}

static void measure_disturbance(br_known_symbols *self)
{
    const size_t subcarriers = self->ofdm.subcarriers;
    /* Fitting the mean and the common phases uses up degrees of freedom. The last term of one half
     * keeps the logarithm of this estimate, which is what rates use, unbiased. */
    const float freedom =
        (float)(GROUP * (self->symbols - 1)) * (1 - 0.5f / (float)subcarriers) - 0.5f;
    for (size_t group = 0; group < subcarriers / GROUP; group++) {
        float energy = 0;
        for (size_t symbol = 0; symbol < self->symbols; symbol++)
            for (size_t k = group * GROUP; k < (group + 1) * GROUP; k++)
                energy += br_power(self->seen[symbol * subcarriers + k] - self->channel[k]);
        self->disturbance[group] = energy / freedom;
    }
}

const br_cf *br_known_symbols_read(br_known_symbols *training, const br_cf *samples)
{
    const size_t subcarriers = training->ofdm.subcarriers;
    br_cf *sum = memset(training->channel, 0, subcarriers * sizeof(br_cf));
    for (size_t symbol = 0; symbol < training->symbols; symbol++) {
        br_cf *seen = training->seen + symbol * subcarriers;
        br_ofdm_demodulate(&training->ofdm, samples + symbol * training->ofdm.length, seen);
        br_multiply(seen, seen, training->conjugates + symbol * subcarriers, subcarriers);
        /* Any OFDM receiver removes each symbol's common phase, so that is no disturbance. */
        br_scale(seen, seen, br_phasor(cargf(br_dot_conj(sum, seen, subcarriers))), subcarriers);
        br_add_scaled(sum, seen, 1, subcarriers);
    }
    br_scale(training->channel, sum, 1 / (float)training->symbols, subcarriers);
    measure_disturbance(training);
    return training->channel;
}

/* With `noise` 0, the measured disturbance takes its place. */
static double mean_rate(const br_known_symbols *self, double noise)
{
    double sum = 0;
    for (size_t k = 0; k < self->ofdm.subcarriers; k++) {
        const double disturbance = fmax(self->disturbance[k / GROUP], 1e-30);
        /* A mean of noisy symbols keeps some of the noise's power. */
        const double signal = br_power(self->channel[k]) - disturbance / (double)self->symbols;
        sum += log2f((float)fmax(1 + signal / (noise > 0 ? noise : disturbance), 0.5));
    }
    return fmax(sum / (double)self->ofdm.subcarriers, 0);
}

double br_known_symbols_rate(const br_known_symbols *training)
{
    return mean_rate(training, 0);
}

double br_known_symbols_clean_rate(const br_known_symbols *training, double noise)
{
    return mean_rate(training, noise);
}

void br_known_symbols_equalised(const br_known_symbols *training, br_cf *symbols, size_t count)
{
    const size_t subcarriers = training->ofdm.subcarriers, total = training->symbols * subcarriers;
    for (size_t i = 0; i < count; i++) {
        const size_t at = i * total / count;
        const br_cf channel = training->channel[at % subcarriers];
        symbols[i] = training->seen[at] * conjf(training->conjugates[at] * channel) /
                     fmaxf(br_power(channel), 1e-30f);
    }
}

void br_known_symbols_image(const br_known_symbols *training, br_image_evidence *evidence)
{
    /* The image puts the conjugate of the mirrored subcarrier on each one, ahead of the channel. */
    const size_t subcarriers = training->ofdm.subcarriers;
    const double kept = 1 - 1 / (double)training->symbols; /* the mean absorbs the rest */
    const double bin = 2 * BR_PI / (double)training->ofdm.shape.fft;
    for (size_t symbol = 0; symbol < training->symbols; symbol++) {
        const br_cf *seen = training->seen + symbol * subcarriers;
        const br_cf *conjugates = training->conjugates + symbol * subcarriers;
        for (size_t k = 0; k < subcarriers; k++) {
            const br_cf channel = training->channel[k];
            const br_cf pattern = channel * conjugates[k] * conjugates[subcarriers - 1 - k];
            const double weight = 1 / fmax(training->disturbance[k / GROUP], 1e-30);
            const br_cd term = weight * (seen[k] - channel) * conjf(pattern);
            const double trust = weight * kept * br_power(channel);
            const double frequency = bin * (double)br_subcarrier_bin(training->ofdm.shape, k);
            evidence->sum += term;
            evidence->weight += trust;
            evidence->sum_by_frequency += term * frequency;
            evidence->weight_by_frequency += trust * frequency;
            evidence->weight_by_square += trust * frequency * frequency;
        }
    }
}
