/* A made-up site that is unlike Raymobtime's: another place, grid and codebook. */
#ifndef BR_TESTS_CLI_YARD_H
#define BR_TESTS_CLI_YARD_H

#include "channel/labelled/set.h"

/* 48 x 4 beams. A wall blocks the direct path in half the samples, at random, and the best pair is
 * then always the same. So only the LIDAR tells which it is. */
br_labelled_set *yard_samples(size_t count, uint64_t seed);

/* The path of a scratch file of such samples. */
const char *yard_file(const char *name, size_t count, uint64_t seed);

#endif
