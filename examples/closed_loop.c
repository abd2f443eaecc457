/* Closes the loop on the twin: cc closed_loop.c $(pkg-config --cflags --libs beamrig) */
#include <beamrig.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    br_error err;
    br_settings *settings = NULL;
    br_result *result = NULL;
    const int failed =
        br_settings_create(&settings, &err) ||
        br_settings_set(settings, "methods", "[ls, omp]", NULL, &err) ||
        br_settings_set(settings, "output", argc > 1 ? argv[1] : "run", NULL, &err) ||
        br_job_run(settings, NULL, &result, &err);
    puts(failed ? err.message : br_result_table(result));
    br_result_destroy(result);
    br_settings_destroy(settings);
    return failed;
}
