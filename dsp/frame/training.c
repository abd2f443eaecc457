#include "dsp/frame/training.h"

#include <string.h>

#include "base/rng.h"
#include "base/vector.h"
#include "dsp/frame/ofdm.h"

/* Neighbouring subcarriers share one estimate of noise and distortion: enough for it to be precise,
 * few enough to follow distortion that fades with the channel. It divides every count of
 * subcarriers. */
#define GROUP 13

/* Under this SINR a symbol shows its common phase so poorly that removing it would line up noise,
 * which then passes for signal. */
#define LEAST_ALIGNED_SINR 0.25

struct br_known_symbols {
    br_arena arena;
    br_ofdm ofdm;
    size_t symbols;
    bool aligned;       /* each symbol's common phase was removed */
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

/* Of a group's disturbance: fitting the mean and the common phases uses some up. */
static double freedom(const br_known_symbols *self)
{
    const double phases = self->aligned ? 0.5 / (double)self->ofdm.subcarriers : 0;
    return (double)(GROUP * (self->symbols - 1)) * (1 - phases);
}

static void measure_disturbance(br_known_symbols *self)
{
    const size_t subcarriers = self->ofdm.subcarriers;
    /* Taking off one half keeps the estimate's logarithm unbiased, and one its inverse. Those are
     * what the rates of a strong and of a weak signal use. */
    const float divisor = (float)(freedom(self) - (self->aligned ? 0.5 : 1));
    for (size_t group = 0; group < subcarriers / GROUP; group++) {
        float energy = 0;
        for (size_t symbol = 0; symbol < self->symbols; symbol++)
            for (size_t k = group * GROUP; k < (group + 1) * GROUP; k++)
                energy += br_power(self->seen[symbol * subcarriers + k] - self->channel[k]);
        self->disturbance[group] = energy / divisor;
    }
}

static void read_symbols(br_known_symbols *self, const br_cf *samples, bool align)
{
    const size_t subcarriers = self->ofdm.subcarriers;
    br_cf *sum = memset(self->channel, 0, subcarriers * sizeof(br_cf));
    for (size_t symbol = 0; symbol < self->symbols; symbol++) {
        br_cf *seen = self->seen + symbol * subcarriers;
        br_ofdm_demodulate(&self->ofdm, samples + symbol * self->ofdm.length, seen);
        br_multiply(seen, seen, self->conjugates + symbol * subcarriers, subcarriers);
        /* Any OFDM receiver removes each symbol's common phase, so that is no disturbance. */
        if (align)
            br_scale(seen, seen, br_phasor(cargf(br_dot_conj(sum, seen, subcarriers))),
                     subcarriers);
        br_add_scaled(sum, seen, 1, subcarriers);
    }
    br_scale(self->channel, sum, 1 / (float)self->symbols, subcarriers);
    self->aligned = align;
    measure_disturbance(self);
}

static double disturbance_at(const br_known_symbols *self, size_t subcarrier)
{
    return fmax(self->disturbance[subcarrier / GROUP], 1e-30);
}

/* The signal's power over `count` subcarriers of one group. A mean of noisy symbols keeps some of
 * the noise's power, so this may be below 0. */
static double signal_at(const br_known_symbols *self, size_t first, size_t count)
{
    return br_energy(self->channel + first, count) / (double)count -
           disturbance_at(self, first) / (double)self->symbols;
}

const br_cf *br_known_symbols_read(br_known_symbols *training, const br_cf *samples)
{
    read_symbols(training, samples, true);
    return training->channel;
}

void br_known_symbols_reread_if_faint(br_known_symbols *training, const br_cf *samples)
{
    const size_t subcarriers = training->ofdm.subcarriers;
    double sinr = 0;
    for (size_t k = 0; k < subcarriers; k += GROUP)
        sinr += signal_at(training, k, GROUP) / disturbance_at(training, k);
    if (sinr * GROUP < LEAST_ALIGNED_SINR * (double)subcarriers)
        read_symbols(training, samples, false);
}

/* The logarithm of a noisy estimate is too low on average. This is the series that undoes that, for
 * x = |h + n|^2 where n has variance v: its mean is ln(1 + |h|^2), to the second order in v. */
static double unbiased_log(double x, double v)
{
    const double square = (1 + x) * (1 + x);
    return log1p(x) - v / square + v * v * (2 * x - 1) / (square * square);
}

/* In these two, the measured disturbance takes the place of a `noise` of 0. */
static double strong_rate(const br_known_symbols *self, double noise)
{
    double sum = 0;
    for (size_t k = 0; k < self->ofdm.subcarriers; k++) {
        const double disturbance = disturbance_at(self, k), under = noise > 0 ? noise : disturbance;
        const double v = disturbance / under / (double)self->symbols;
        /* Where distortion dwarfs the noise, the series does not hold. */
        sum += v < 1 ? unbiased_log(br_power(self->channel[k]) / under, v)
                     : log1p(fmax(signal_at(self, k, 1) / under, 0));
    }
    return sum / log(2) / (double)self->ofdm.subcarriers;
}

/* The rate is nearly linear in a weak signal's power, so a group shares one estimate. */
static double weak_rate(const br_known_symbols *self, double noise)
{
    double sum = 0;
    for (size_t k = 0; k < self->ofdm.subcarriers; k += GROUP) {
        const double disturbance = disturbance_at(self, k), under = noise > 0 ? noise : disturbance;
        /* Only the inverse of the disturbance is unbiased. */
        const double v = fmin(disturbance / under, 2) / (double)self->symbols;
        const double excess = noise > 0 ? v / freedom(self) : 0;
        const double sinr = fmax(signal_at(self, k, GROUP) / under + excess, -0.5);
        const double variance = (2 * sinr + v) * v / GROUP + v * v / freedom(self);
        sum += log1p(sinr) + variance / (2 * (1 + sinr) * (1 + sinr));
    }
    return sum * GROUP / log(2) / (double)self->ofdm.subcarriers;
}

double br_known_symbols_rate(const br_known_symbols *training)
{
    return br_known_symbols_clean_rate(training, 0);
}

double br_known_symbols_clean_rate(const br_known_symbols *training, double noise)
{
    return training->aligned ? strong_rate(training, noise) : weak_rate(training, noise);
}

double br_known_symbols_rough_rate(const br_known_symbols *training, double noise)
{
    double sum = 0;
    for (size_t k = 0; k < training->ofdm.subcarriers; k++) {
        const double under = noise > 0 ? noise : disturbance_at(training, k);
        sum += log2f((float)fmax(1 + signal_at(training, k, 1) / under, 0.5));
    }
    return fmax(sum / (double)training->ofdm.subcarriers, 0);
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
