/* bench_job JOB SETTINGS.yaml REPEATS prints the least seconds that a job takes when a C program
 * calls it. features.py runs it. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "beamrig.h"

static br_job_function *job_named(const char *name)
{
    static const struct {
        const char *name;
        br_job_function *job;
    } jobs[] = {{"run", br_job_run},          {"track", br_job_track}, {"sound", br_job_sound},
                {"pattern", br_job_pattern},  {"train", br_job_train}, {"tune", br_job_tune},
                {"eval", br_job_eval},        {"infer", br_job_infer}, {"iq", br_job_iq},
                {"channels", br_job_channels}};
    for (size_t i = 0; i < sizeof jobs / sizeof *jobs; i++)
        if (!strcmp(jobs[i].name, name))
            return jobs[i].job;
    return NULL;
}

static bool call(br_job_function *job, const char *path, br_error *err)
{
    br_settings *settings = NULL;
    br_result *result = NULL;
    const bool failed = br_settings_create(&settings, err) ||
                        br_settings_load(settings, path, err) || job(settings, NULL, &result, err);
    br_result_destroy(result);
    br_settings_destroy(settings);
    return !failed;
}

int main(int argc, char **argv)
{
    br_job_function *job = argc == 4 ? job_named(argv[1]) : NULL;
    if (!job) {
        fputs("usage: bench_job JOB SETTINGS.yaml REPEATS\n", stderr);
        return 2;
    }
    double best = INFINITY;
    for (long left = strtol(argv[3], NULL, 10); left > 0; left--) {
        br_error err;
        const int64_t start = br_clock_ns();
        if (!call(job, argv[2], &err)) {
            fprintf(stderr, "bench_job: %s\n", err.message);
            return 1;
        }
        best = fmin(best, br_seconds_since(start));
    }
    printf("%g\n", best);
    return 0;
}
