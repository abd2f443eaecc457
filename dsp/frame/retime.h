/* Undoes the drift between two sampling clocks, symbol by symbol. */
#ifndef BR_DSP_FRAME_RETIME_H
#define BR_DSP_FRAME_RETIME_H

#include "dsp/frame/ofdm.h"

/* Gives every symbol, in place, the delay of the first sample. `skew` is the delay gained in a
 * sample; over all the symbols it must stay within the guard. */
void br_retime(br_ofdm *ofdm, double skew, br_cf *samples, size_t count);

#endif
