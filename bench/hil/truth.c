#include "bench/hil/truth.h"

#include <string.h>

#include "base/vector.h"
#include "twin/state.h"

#define LEAST_OFFSET_HZ 7e3

enum { TONES = 52, LONGEST_FFT = 1024, EDGE = 4 /* samples that a filter may have smeared */ };

/* After the transmitter's mixer, which undoes any predistortion. */
static double symbol_power(const br_lab *lab, const br_cf *end, size_t fft)
{
    br_cf symbol[LONGEST_FFT];
    br_mixer mixer = lab->tx_mixer;
    mixer.dc = 0;
    memcpy(symbol, end - fft - EDGE, fft * sizeof *symbol);
    br_chain_mix(symbol, fft, mixer);
    return br_energy(symbol, fft) / (double)fft;
}

double true_burst_snr(const br_lab *lab, const br_cf *samples, size_t count, size_t fft,
                      size_t stride)
{
    const double silence = 1e-3 * br_energy(samples, count) / (double)count;
    while (count && br_power(samples[count - 1]) <= silence)
        count--;
    if (count < fft + EDGE)
        return NAN;
    double power = symbol_power(lab, samples + count, fft);
    if (stride && count >= stride + fft + EDGE) {
        const double before = symbol_power(lab, samples + count - stride, fft);
        power = before > silence && before < power / 2 ? before : power;
    }
    return br_db_to_power(br_lab_true_snr_db(lab, power));
}

bool true_leak_hides(const br_lab *lab)
{
    const br_lab_config *config = &lab->config;
    const double ppm = config->carrier_ppm + config->offset_drift * br_lab_seconds(lab);
    const double offset = 1e-6 * ppm * config->carrier + br_faults_carrier_jump(&lab->faults);
    return config->leak_db > -100 && fabs(offset) < LEAST_OFFSET_HZ;
}

/* [beams][elements]; a plain antenna has one beam. */
static br_cf *stored_weights(const br_lab *lab, const br_steering *steering, br_end end,
                             br_arena *arena)
{
    const br_steering_end *at = &steering->ends[end];
    const size_t elements = br_lab_elements(lab, end);
    br_cf *weights = BR_NEW(arena, br_cf, steering->size[end] * elements);
    for (size_t beam = 0; weights && beam < steering->size[end]; beam++)
        if (at->book)
            br_lab_array_weights(lab->arrays[end], at->book + beam * at->width,
                                 weights + beam * elements);
        else
            weights[0] = 1;
    return weights;
}

static br_status try_stored_beams(const br_lab *lab, const br_steering *steering, double snr,
                                  br_arena *arena, true_channel *out, br_error *err)
{
    const size_t senders = br_lab_elements(lab, BR_TX), receivers = br_lab_elements(lab, BR_RX);
    const size_t *beams = steering->size, pairs = beams[BR_TX] * beams[BR_RX];
    const br_cf *tx = stored_weights(lab, steering, BR_TX, arena);
    const br_cf *rx = stored_weights(lab, steering, BR_RX, arena);
    br_cf *channel = BR_NEW(arena, br_cf, senders * receivers);
    br_cf *heard = BR_NEW(arena, br_cf, receivers);
    double *rates = BR_NEW(arena, double, pairs);
    if (br_arena_check(arena, err))
        return err->status;
    for (int bin = -TONES / 2; bin <= TONES / 2; bin += bin == -1 ? 2 : 1) {
        br_lab_true_channel(lab, bin / 64.0 * lab->config.radio.sample_rate, channel);
        for (size_t t = 0, pair = 0; t < beams[BR_TX]; t++) {
            for (size_t i = 0; i < receivers; i++)
                heard[i] = br_dot(channel + i * senders, tx + t * senders, senders);
            for (size_t r = 0; r < beams[BR_RX]; r++, pair++) {
                const double power = br_power(br_dot(heard, rx + r * receivers, receivers) +
                                              br_lab_true_direct(lab));
                out->power += power / (double)(pairs * TONES);
                rates[pair] += snr > 0 ? log2(1 + snr * power) / TONES : 0;
            }
        }
    }
    for (size_t pair = 0; pair < pairs; pair++)
        out->bound = fmax(out->bound, rates[pair]);
    return BR_OK;
}

br_status true_channel_of(br_lab *lab, const br_steering *steering, double snr, true_channel *out,
                          br_error *err)
{
    *out = (true_channel){0};
    if (!steering->ends[BR_TX].book && !steering->ends[BR_RX].book) {
        out->power = br_lab_true_power(lab);
        return snr > 0 ? br_lab_true_bound(lab, br_db(snr), &out->bound, err) : BR_OK;
    }
    br_arena arena = {0};
    const br_status status = try_stored_beams(lab, steering, snr, &arena, out, err);
    br_arena_free(&arena);
    return status;
}
