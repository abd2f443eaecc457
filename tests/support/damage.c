#include "tests/support/damage.h"

#include <stdio.h>

#include "base/rng.h"

void read_damaged_copies(const char *path, const char *name,
                         br_status (*read)(const char *path, br_error *err))
{
    static const char telling[] = "0199-.e,\" \n\xFF";
    size_t size, refused = 0;
    char *bytes = test_read(path, &size);
    br_rng rng = br_rng_stream(1, name);
    for (size_t trial = 0; trial < 200; trial++) {
        const size_t at = br_rng_below(&rng, size);
        const char kept = bytes[at];
        bytes[at] =
            trial % 2 ? (char)br_rng_bits(&rng) : telling[br_rng_below(&rng, sizeof telling)];
        br_error err = {0};
        remove(test_scratch(name)); /* overwriting would wait for the disk */
        const br_status status = read(test_write(name, bytes, trial % 4 ? size : at), &err);
        if (status != BR_OK && (status != BR_INPUT || !*err.message))
            test_fail(__FILE__, __LINE__, "%s, trial %zu: %s", name, trial, err.message);
        refused += status != BR_OK;
        bytes[at] = kept;
    }
    test_write(name, bytes, size);
    assert_true(refused > 0);
}
