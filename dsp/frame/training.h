/* Known QPSK symbols, and what they show of a link: channel, SINR and the transmitter's image. */
#ifndef BR_DSP_FRAME_TRAINING_H
#define BR_DSP_FRAME_TRAINING_H

#include "base/error.h"
#include "dsp/frame/correction.h"
#include "dsp/numerology.h"

typedef struct br_training br_training;

br_status br_training_create(br_numerology shape, size_t symbols, br_training **out, br_error *err);
void br_training_destroy(br_training *training);

/* Their samples, at unit power. */
const br_cf *br_training_samples(const br_training *training, size_t *count);

/* Takes in the symbols as received and corrected, and returns the channel, [subcarriers]. The calls
 * below speak of the last symbols read. */
const br_cf *br_training_read(br_training *training, const br_cf *samples);

/* The mean over subcarriers of log2(1 + SINR), where all that is not the known symbols disturbs. */
double br_training_rate(const br_training *training);

/* The same if only `noise`, the variance of a subcarrier, disturbed. */
double br_training_clean_rate(const br_training *training, double noise);

/* Equalised symbols from across the band, for a constellation plot. */
void br_training_equalised(const br_training *training, br_cf *symbols, size_t count);

/* Adds what the symbols show of the transmitter's IQ imbalance. */
void br_training_image(const br_training *training, br_image_evidence *evidence);

#endif
