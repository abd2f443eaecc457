/* Prints the least CPU time, in seconds, from a SOURCE's files to all its channels in memory.
 * compare.py sets it beside the official generator's. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "channel/source.h"

#define REPEATS 7

static br_status generate(const char *name, const br_channel_form *form, br_error *err)
{
    br_source *source;
    br_tensor channels = {0};
    if (br_source_open(name, &(br_source_options){.keep_blocked = true}, &source, err))
        return err->status;
    const br_status status = br_source_channels(source, form, NULL, &channels, err);
    br_tensor_free(&channels);
    br_source_destroy(source);
    return status;
}

int main(int argc, char **argv)
{
    if (argc != 4) {
        fprintf(stderr, "usage: %s SOURCE COLUMNSxROWS SUBCARRIERS\n", argv[0]);
        return 2;
    }
    br_error err;
    br_channel_form form = {.subcarriers = strtoul(argv[3], NULL, 10)};
    double least = INFINITY;
    for (int i = 0; i < REPEATS; i++) {
        const clock_t start = clock();
        if (br_geometry_parse(argv[2], &form.array, &err) || generate(argv[1], &form, &err)) {
            fprintf(stderr, "%s\n", err.message);
            return 1;
        }
        least = fmin(least, (double)(clock() - start) / CLOCKS_PER_SEC);
    }
    printf("%.6f\n", least);
    return 0;
}
