/* Estimates and corrects a radio front end's CFO, IQ imbalance and DC offset. */
#ifndef BR_DSP_FRAME_CORRECTION_H
#define BR_DSP_FRAME_CORRECTION_H

#include "base/numeric.h"

/* x arrives as r + image * conj(r) + dc, where r[n] = x[n] e^(j 2 pi offset n). */
typedef struct {
    br_cf dc, image;
    double offset; /* the CFO, in cycles a sample */
} br_front_end;

/* Corrects the samples in place, with n = 0 at the first sample. */
void br_correct(const br_front_end *front_end, br_cf *samples, size_t count);

#define BR_DELAY_WING 10 /* taps on each side; they err by about -50 dB in the band */

/* The weights of samples n - BR_DELAY_WING on that give the signal at n + lead. */
void br_advance_taps(double lead, float taps[2 * BR_DELAY_WING + 1]);

/* Moves Q ahead of I by a part of a sample, in place. Zeros are taken to lie on both sides. */
void br_advance_q(double lead, br_cf *samples, size_t count);

br_cf br_mean(const br_cf *samples, size_t count);

/* A running estimate of the IQ image over several captures. All zeros is empty. */
typedef struct {
    br_cd sum;     /* of estimates times their weights */
    double weight; /* the inverse of the variance of sum / weight */
    /* The same sums with each term times its frequency in rad a sample, and times the square. */
    br_cd sum_by_frequency;
    double weight_by_frequency, weight_by_square;
} br_image_evidence;

/* Adds an estimate from DC-free noise, whose I and Q are uncorrelated and of equal power unless
 * there is an imbalance. */
void br_image_from_noise(br_image_evidence *evidence, const br_cf *noise, size_t count);

/* The image, or 0 if it is not statistically significant: correcting a spurious one would add an
 * image. */
br_cf br_image_estimate(const br_image_evidence *evidence);

/* The samples by which Q is behind I, which make the image grow with frequency; likewise 0 if that
 * is not significant. */
double br_iq_skew_estimate(const br_image_evidence *evidence);

#endif
