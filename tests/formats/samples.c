#include "tests/formats/samples.h"

#include <stdio.h>

#include "base/rng.h"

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

void read_damaged_copies(const char *path, const char *name,
                         br_status (*read)(const char *path, br_error *err))
{
    size_t size, refused = 0;
    char *bytes = test_read(path, &size);
    br_rng rng = br_rng_stream(1, name);
    for (size_t trial = 0; trial < 200; trial++) {
        const size_t at = br_rng_below(&rng, size);
        const char kept = bytes[at];
        bytes[at] = (char)br_rng_bits(&rng);
        const br_status status =
            read(test_write(name, bytes, trial % 4 ? size : at), &(br_error){0});
        assert_true(status == BR_OK || status == BR_INPUT);
        refused += status != BR_OK;
        bytes[at] = kept;
    }
    assert_true(refused > 0);
}
