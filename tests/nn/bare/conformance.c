/* The conformance checks as a plain program, for a host without cmocka. */
#include "tests/nn/conformance.h"

#include <stdio.h>

#include "nn/backend.h"

int main(void)
{
    const br_backend *backends[] = {&br_cpu_backend};
    int failures = 0;
    for (size_t i = 0; i < sizeof backends / sizeof(const br_backend *); i++) {
        const br_compute compute = {backends[i], NULL};
        br_error err;
        const bool failed = conform_layers(compute, &err) || conform_training(compute, &err);
        printf("%s: %s\n", backends[i]->name, failed ? err.message : "conforms");
        failures += failed;
    }
    return failures;
}
