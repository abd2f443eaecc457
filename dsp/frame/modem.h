/* Coded data over OFDM: one packet a symbol, through liquid-dsp's modems, block codes and CRC. */
#ifndef BR_DSP_FRAME_MODEM_H
#define BR_DSP_FRAME_MODEM_H

#include "base/error.h"
#include "base/numeric.h"
#include "dsp/numerology.h"

#define BR_MODEM_TRAINING 4 /* known symbols ahead of the packets */

typedef struct br_modem br_modem;

br_status br_modem_create(br_numerology shape, size_t packets, br_modem **out, br_error *err);
void br_modem_destroy(br_modem *modem);

/* The fastest modulation and code that a link with this measured rate, in bit/s/Hz, carries. */
size_t br_modem_scheme(double rate);
const char *br_modem_scheme_name(size_t scheme);

/* A burst of pseudo-random packets at unit power, and how many bits of data they hold. */
const br_cf *br_modem_samples(const br_modem *modem, size_t scheme, size_t *count, size_t *bits);

/* Decodes that burst as received and corrected. Returns the bits of the packets that pass CRC. */
size_t br_modem_read(br_modem *modem, size_t scheme, const br_cf *samples);

#endif
