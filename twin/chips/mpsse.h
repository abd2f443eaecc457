/* An FTDI adapter before SPI chips. One write over USB may hold the commands of many frames (FTDI's
 * AN_108), and the host need not wait for it. The chips get them only when that write has ended. */
#ifndef BR_TWIN_CHIPS_MPSSE_H
#define BR_TWIN_CHIPS_MPSSE_H

#include "twin/chips/chips.h"

typedef struct br_mpsse br_mpsse;

/* From the chips' arena, which the caller checks. */
br_mpsse *br_mpsse_new(br_chips *chips);

/* As the calls of the same names in br_spi_ops. */
void br_mpsse_gather(br_mpsse *self, unsigned select, const uint8_t *out, size_t count);
void br_mpsse_flush(br_mpsse *self, bool wait);

/* Gives the chips a write that has ended by this time, on the clock at their end. */
void br_mpsse_deliver(br_mpsse *self, double time);

#endif
