/* The arrays that make_fixtures.py writes in each format. */
#ifndef BR_TESTS_FORMATS_SAMPLES_H
#define BR_TESTS_FORMATS_SAMPLES_H

#include "base/tensor.h"
#include "tests/support/damage.h"

const char *fixture(const char *name);

/* Frees the tensor. */
void assert_sample(br_tensor *tensor, bool is_complex);

#endif
