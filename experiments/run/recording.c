#include "experiments/run/recording.h"

#include <inttypes.h>
#include <libgen.h>
#include <sys/statvfs.h>

#include "experiments/run/codebooks.h"
#include "hil/sounders/live.h"
#include "methods/lidar/models.h"
#include "results/notes.h"

/* Surveys are retried and repeated, and poor payloads are sent again. */
#define HEADROOM 5
#define SPARE_STEPS 64
#define TEXT_BYTES 400 /* of a burst in the journal and the SigMF description */

#define OPEN_ROUNDS 64 /* a budget with so many says little of what a method sends */

/* What a turn is expected to send. The recorder's buffers grow for one that sends far more. */
static br_probe_budget expected_turn(const br_method_set *methods, size_t index, size_t entries)
{
    const br_method_spec *spec = &methods->specs[index];
    if (!methods->count)
        return (br_probe_budget){entries, 1};
    if (br_is_selector(spec->model)) /* its longest round, a full sweep */
        return (br_probe_budget){methods->beams[BR_TX] * methods->beams[BR_RX], 1};
    const br_probe_budget budget = br_method_budget(spec->on_air);
    return budget.rounds < OPEN_ROUNDS ? budget
                                       : (br_probe_budget){br_min_size(budget.probes, entries), 1};
}

static br_recording_size frame_size(const br_setup *setup, const br_method_set *methods)
{
    const size_t count = br_max_size(methods->count, 1);
    br_probe_budget turns[BR_MAX_METHODS];
    for (size_t i = 0; i < count; i++)
        turns[i] = expected_turn(methods, i, setup->sounder->model->survey->entries);
    return br_live_frame_size(setup->sounder, setup->rig.link, turns, count);
}

static br_status check_bytes(const br_setup *setup, br_recording_size size, size_t more,
                             size_t frames, br_error *err)
{
    br_job *job = setup->job;
    const size_t samples = size.samples * setup->rig.devices.radio->info.chains[BR_RX];
    char *folder = br_arena_printf(&job->arena, "%s", job->common.output);
    if (br_arena_check(&job->arena, err))
        return err->status;
    struct statvfs disk = {0};
    while (statvfs(folder, &disk) && folder[1]) /* the folder itself may not exist yet */
        folder = dirname(folder);
    const double frame = (double)(samples * sizeof(br_cf) + size.bursts * TEXT_BYTES + more);
    const double need = frame * (double)frames;
    const double available = (double)disk.f_bavail * (double)disk.f_frsize;
    if (need > available)
        return br_fail(
            err, BR_INPUT,
            "recording %zu frames needs about %.0f MB, and %s has %.0f MB free; record fewer "
            "frames or methods",
            frames, need / 1e6, folder, available / 1e6);
    br_note(job->monitor, "The recording needs about %.1f MB of disk: %.2f MB a frame.", need / 1e6,
            frame / 1e6);
    return BR_OK;
}

br_status br_recording_check_disk(const br_setup *setup, const br_method_set *methods,
                                  br_error *err)
{
    return check_bytes(setup, frame_size(setup, methods),
                       setup->lidar ? br_lidar_source_frame_bytes(setup->lidar) : 0,
                       setup->settings.frames, err);
}

br_status br_recording_check_room(const br_setup *setup, br_recording_size usual, size_t frames,
                                  br_error *err)
{
    return check_bytes(setup, usual, 0, frames, err);
}

static void weigh(const void *steering, br_end end, const br_code *codes, br_cf *weights)
{
    const br_shifter *shifter = ((const br_steering *)steering)->ends[end].shifter;
    if (shifter)
        br_shifter_weights(shifter, codes, weights);
}

br_status br_recording_start(br_setup *setup, const br_method_set *methods, br_error *err)
{
    if (setup->lidar && br_lidar_source_start_log(setup->lidar, setup->job, BR_SCANS_STEM, err))
        return err->status;
    return br_recording_start_with(setup, methods, frame_size(setup, methods), NULL, err);
}

br_status br_recording_start_with(br_setup *setup, const br_method_set *methods,
                                  br_recording_size usual, json_t *more, br_error *err)
{
    const br_job *job = setup->job;
    const br_devices *devices = &setup->rig.devices;
    if (br_codebooks_save(setup->job, &setup->arrays, err)) {
        json_decref(more);
        return err->status;
    }
    br_recording_config config = {
        .folder = job->common.output,
        .rig = {.radio = devices->radio->info,
                .room = {HEADROOM * usual.samples, HEADROOM * usual.bursts,
                         HEADROOM * usual.steps + SPARE_STEPS, HEADROOM * usual.beams}},
        .weigh = weigh,
        .context = setup->sounder->model->steering,
    };
    for (br_end end = 0; end < BR_ENDS; end++)
        if (devices->arrays[end])
            config.rig.arrays[end] = devices->arrays[end]->info;
    json_t *header =
        json_pack("{ss ss so sf so}", "beamrig_version", br_version(), "origin",
                  br_rig_origin(&setup->rig), "seed", json_sprintf("%" PRIu64, job->common.seed),
                  "pnr_db", job->common.pnr_db, "methods", br_method_set_describe(methods));
    const size_t *beams = methods->beams;
    json_object_set_new(
        header, "codebook",
        json_pack("{sI sI}", "tx", (json_int_t)beams[BR_TX], "rx", (json_int_t)beams[BR_RX]));
    json_object_set_new(header, "unbiased_rates", json_true());
    json_object_update_new(header, more);
    config.header = header;
    const br_status status = br_recorder_start(setup->recorder, &config, err);
    json_decref(header);
    return status;
}

br_status br_recording_finish(br_setup *setup, br_error *err)
{
    br_recorded recorded;
    const br_status status = br_recorder_finish(setup->recorder, &recorded, err);
    const size_t bytes = recorded.samples * sizeof(br_cf);
    json_object_set_new(setup->summary, "recording",
                        json_pack("{ss sI sI sI}", "file", BR_RECORDING_META, "frames",
                                  (json_int_t)recorded.frames, "dropped_frames",
                                  (json_int_t)recorded.dropped, "bytes", (json_int_t)bytes));
    if (recorded.dropped)
        br_summary_note(
            setup->summary,
            "%zu frames are not in the recording: the disk was too slow or full, or they "
            "outgrew its buffers. The figures here include them.",
            recorded.dropped);
    return status;
}
