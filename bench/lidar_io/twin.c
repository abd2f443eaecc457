/* The CPU time of one of the twin's scans, from the scene through the sockets to the grid. */
#include <time.h>

#include "channel/source.h"
#include "experiments/lidar/sensing.h"

enum { SCANS = 2000 };

static br_status observe_all(br_job *job, const br_scene *scene, br_error *err)
{
    br_sensing *sensing;
    const br_view *view;
    if (br_sensing_create(job, scene, &sensing, err))
        return err->status;
    br_status status = BR_OK;
    const clock_t start = clock();
    for (size_t index = 0; index < SCANS && !status; index++)
        status = br_sensing_observe(sensing, index, &view, err);
    json_object_set_new(job->json, "cpu_ms_a_scan",
                        json_real((double)(clock() - start) * 1e3 / CLOCKS_PER_SEC / SCANS));
    json_object_update_new(job->json, br_sensing_summary(sensing));
    br_sensing_destroy(sensing);
    return status;
}

static br_status measure(br_job *job, br_error *err)
{
    br_source *source;
    if (br_source_open("scene:street,users=1", NULL, &source, err))
        return err->status;
    const br_status status = observe_all(job, br_source_describe(source)->scene, err);
    br_source_destroy(source);
    return status;
}

int main(int argc, char **argv)
{
    br_error err;
    br_settings *settings = NULL;
    br_result *result = NULL;
    const bool failed =
        br_settings_create(&settings, &err) ||
        br_settings_set(settings, "twin.lidar.model", argc > 1 ? argv[1] : NULL, NULL, &err) ||
        br_job_execute("run", measure, settings, NULL, &result, &err);
    puts(failed ? err.message : br_result_json(result));
    br_result_destroy(result);
    br_settings_destroy(settings);
    return failed;
}
