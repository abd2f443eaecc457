/* Known QPSK symbols, and the estimates from them: channel, SINR and the transmitter's IQ image. */
#ifndef BR_DSP_FRAME_TRAINING_H
#define BR_DSP_FRAME_TRAINING_H

#include "base/error.h"
#include "dsp/frame/correction.h"
#include "dsp/numerology.h"

typedef struct br_known_symbols br_known_symbols;

br_status br_known_symbols_create(br_numerology shape, size_t symbols, br_known_symbols **out,
                                  br_error *err);
void br_known_symbols_destroy(br_known_symbols *training);

/* Their samples, at unit power. */
const br_cf *br_known_symbols_samples(const br_known_symbols *training, size_t *count);

/* Reads the symbols as received and corrected, and returns the channel, [subcarriers]. The calls
 * below refer to the last symbols read. */
const br_cf *br_known_symbols_read(br_known_symbols *training, const br_cf *samples);

/* Reading removes each symbol's common phase. Where the signal is faint that lines up noise, which
 * passes for signal; call this with the same samples before asking for a rate. */
void br_known_symbols_reread_if_faint(br_known_symbols *training, const br_cf *samples);

/* The mean over subcarriers of log2(1 + SINR), where everything but the known symbols counts as
 * noise. It is unbiased, so for a very weak signal it may be below 0. */
double br_known_symbols_rate(const br_known_symbols *training);

/* The same with thermal noise alone, of variance `noise` on a subcarrier. */
double br_known_symbols_clean_rate(const br_known_symbols *training, double noise);

/* Either rate, the first with a `noise` of 0, for making decisions. It is never below 0, and may be
 * off by a few hundredths. */
double br_known_symbols_rough_rate(const br_known_symbols *training, double noise);

/* Equalised symbols from across the band, for a constellation plot. */
void br_known_symbols_equalised(const br_known_symbols *training, br_cf *symbols, size_t count);

/* Adds an estimate of the transmitter's IQ imbalance. */
void br_known_symbols_image(const br_known_symbols *training, br_image_evidence *evidence);

#endif
