/* Touchstone files of two-ports (.s2p), versions 1 and 2, as network analysers save them. */
#ifndef BR_FORMATS_TOUCHSTONE_H
#define BR_FORMATS_TOUCHSTONE_H

#include "base/error.h"
#include "base/numeric.h"

/* S21 at each of `count` frequencies in Hz, interpolated in magnitude and phase. A frequency
 * outside the sweep is refused. At most 64 MiB. */
br_status br_touchstone_s21(const char *path, const double *frequencies, size_t count, br_cf *s21,
                            br_error *err);

#endif
