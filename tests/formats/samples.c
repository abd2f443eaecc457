#include "tests/formats/samples.h"

#include <stdio.h>

const char *fixture(const char *name)
{
    char path[256];
    snprintf(path, sizeof path, "tests/formats/fixtures/%s", name);
    return test_source(path);
}

void assert_sample(br_tensor *tensor, bool is_complex)
{
    assert_int_equal(tensor->rank, 3);
    assert_memory_equal(tensor->shape, ((size_t[]){2, 3, 4}), 3 * sizeof(size_t));
    for (size_t i = 0; i < 24; i++) {
        assert_near(creal(br_tensor_at(tensor, i)), (double)i - 4, 0);
        assert_near(cimag(br_tensor_at(tensor, i)), is_complex ? -(double)i : 0, 0);
    }
    br_tensor_free(tensor);
}
