/* The arrays that make_fixtures.py writes in each format. */
#ifndef BR_TESTS_FORMATS_SAMPLES_H
#define BR_TESTS_FORMATS_SAMPLES_H

#include "base/tensor.h"
#include "tests/support/support.h"

const char *fixture(const char *name);

/* Frees the tensor. */
void assert_sample(br_tensor *tensor, bool is_complex);

/* Calls `read` on copies of a file, cut short or with bytes changed. It may fail, but must not
 * crash or leak, and must refuse at least one. */
void read_damaged_copies(const char *path, const char *name,
                         br_status (*read)(const char *path, br_error *err));

#endif
