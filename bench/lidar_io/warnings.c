/* bench_lidar_warnings [KEY VALUE]... counts the crossings that the twin's LIDAR warns of. */
#include <stdio.h>

#include "tests/experiments/crossings.h"

int main(int argc, char **argv)
{
    (void)argc;
    br_error err;
    br_result *result = NULL;
    const bool failed = test_score_warnings((const char *const *)argv + 1, &result, &err);
    puts(failed ? err.message : br_result_json(result));
    br_result_destroy(result);
    return failed;
}
