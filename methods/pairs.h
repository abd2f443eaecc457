/* A codebook of beam pairs: at each end the user's codebook, or evenly spread stored beams, or else
 * DFT beams. A pair has the number tx * beams[BR_RX] + rx. */
#ifndef BR_METHODS_PAIRS_H
#define BR_METHODS_PAIRS_H

#include "channel/labelled/coverage.h"
#include "methods/instance.h"

typedef struct {
    br_beam_buffer all;
    size_t grid[BR_ENDS][2]; /* columns and rows of each end's beams */
    br_cf *values;           /* [pairs] of the last sweep */
} br_pairs;

/* Sets the beams and arrays of a coverage. An end for which 0 beams are `asked` gets one for each
 * element or stored beam. */
void br_pairs_describe(const br_array_setup *array_setup, const size_t asked[BR_ENDS],
                       br_coverage *coverage);

/* With this many `beams` at each end, where 0 is one for each element or stored beam. */
br_status br_pairs_init(br_method *method, const size_t beams[BR_ENDS], br_pairs *pairs,
                        br_error *err);

/* With at most `budget` pairs; a small codebook has wide beams. */
br_status br_pairs_init_within(br_method *method, size_t budget, br_pairs *pairs, br_error *err);

void br_pairs_copy(const br_method *method, const br_pairs *pairs, size_t pair, br_beam_buffer *to,
                   size_t row);

/* Sounds every pair, and makes the strongest the method's beam. */
br_status br_pairs_sweep(br_pairs *pairs, br_port *port, br_error *err);

#endif
