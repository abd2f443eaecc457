/* The carrier offset of any OFDM symbols, from their cyclic prefixes. It needs neither their
 * timing nor their contents, and echoes within the guard do not bias it. */
#ifndef BR_DSP_FRAME_PREFIX_H
#define BR_DSP_FRAME_PREFIX_H

#include <stdbool.h>

#include "base/error.h"
#include "base/numeric.h"
#include "dsp/numerology.h"

typedef struct {
    double offset;    /* cycles a sample, within half a subcarrier */
    double deviation; /* of that, from the noise; infinite if nothing was heard */
    bool aliased;     /* the band has also moved by one subcarrier or more */
} br_prefix_offset;

typedef struct br_prefixes br_prefixes;

br_status br_prefixes_create(br_numerology shape, br_prefixes **out, br_error *err);
void br_prefixes_destroy(br_prefixes *prefixes);

void br_prefixes_reset(br_prefixes *prefixes);

/* Adds samples that hold symbols in a row, which may begin anywhere. */
void br_prefixes_add(br_prefixes *prefixes, const br_cf *samples, size_t count);

br_prefix_offset br_prefixes_offset(const br_prefixes *prefixes);

#endif
