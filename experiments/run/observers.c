#include "experiments/run/observers.h"

#include "experiments/output.h"
#include "experiments/run/recording.h"
#include "formats/json.h"
#include "results/notes.h"
#include "results/report/run.h"

br_status br_observers_check(const br_job *job, br_error *err)
{
    return br_job_require(job, "output", err) ? err->status
                                              : br_job_check_output(job, br_run_files, err);
}

static br_run_folder_config describe_run(br_observers *self, const br_method_set *methods)
{
    const br_setup *setup = self->setup;
    const br_common_settings *common = &setup->job->common;
    const br_array_setup *arrays = &setup->arrays;
    br_run_folder_config config = {
        .folder = common->output,
        .overwrite = common->overwrite,
        .version = br_version(),
        .origin = br_rig_origin(&setup->rig),
        .seed = common->seed,
        .pnr_db = common->pnr_db,
        .snr_db = common->snr_db,
        .methods = br_max_size(methods->count, 1),
        .names = self->names,
        .amended = br_method_set_has(methods, BR_HIDDEN_STATE),
        .curve_points = setup->settings.curve.count,
        .curve_snr_db = setup->settings.curve.items,
        .geometry = {arrays->geometry[BR_TX], arrays->geometry[BR_RX]},
        .stored_beams = {arrays->stored_beams[BR_TX], arrays->stored_beams[BR_RX]},
        .tick_rate = setup->rig.devices.radio->info.sample_rate,
    };
    self->names[0] = BR_MANUAL_METHOD;
    self->stateful = !methods->count;
    for (size_t i = 0; i < methods->count; i++) {
        const br_method_spec *spec = &methods->specs[i];
        self->names[i] = spec->label;
        self->stateful |= !(spec->method_class->flags & BR_STATELESS);
        config.metrics[i] = spec->method_class->metrics;
    }
    return config;
}

static br_status open_page(br_observers *self, const br_run_folder_config *run, br_error *err)
{
    const br_setup *setup = self->setup;
    const br_live_page_config config = {
        .run = *run,
        .emulated = setup->emulated,
        .view = setup->lidar ? &br_lidar_source_frame(setup->lidar)->view : NULL,
        .site = setup->lidar ? br_lidar_source_site(setup->lidar) : NULL,
    };
    if (br_live_page_create(&config, setup->settings.live_port, &self->page, err))
        return br_job_blame(setup->job, "run.live_port", err);
    br_note(setup->job->monitor, "The live page is at http://127.0.0.1:%zu/",
            br_live_page_port(self->page));
    return BR_OK;
}

br_status br_observers_open(br_observers *observers, br_setup *setup, br_method_set *methods,
                            br_error *err)
{
    br_job *job = setup->job;
    observers->setup = setup;
    br_run_folder_config config = describe_run(observers, methods);
    if (setup->settings.live && open_page(observers, &config, err))
        return err->status;
    if (!config.folder)
        return BR_OK;
    br_setup_describe(setup);
    const size_t visits = br_min_size(setup->users.played, setup->settings.frames);
    if (br_method_set_note_seen(methods, job, &setup->users, visits, setup->summary, err) ||
        br_job_configuration(job, &config.configuration, err) ||
        br_run_folder_create(&config, &observers->folder, err) ||
        br_method_set_record(methods, job, setup->recorder, setup->summary, err) ||
        br_applied_record(job, &setup->calibration, setup->summary, err) ||
        br_run_folder_begin(observers->folder, setup->summary, err))
        return err->status;
    if (setup->settings.spectra &&
        br_spectra_log_open(&observers->spectra, config.folder, setup->sounder, &job->arena, err))
        return br_job_blame(job, "run.spectra", err);
    return setup->recorder ? br_recording_start(setup, methods, err) : BR_OK;
}

void br_observers_close(br_observers *observers)
{
    br_setup *setup = observers->setup;
    if (!setup)
        return;
    br_rig_close(&setup->rig);
    br_live_page_destroy(observers->page);
    br_recorder_destroy(setup->recorder); /* its thread writes into the folder */
    setup->recorder = NULL;
    br_spectra_log_close(&observers->spectra);
    br_run_folder_destroy(observers->folder);
}

static br_status close_recorded_frame(const br_observers *self, const br_frame *frame,
                                      br_error *err)
{
    /* Without a scan the IQ is good all the same, and serves a replay without the LIDAR. */
    const br_recording_frame facts = {.number = frame->number,
                                      .position = frame->position,
                                      .time_s = frame->time_s,
                                      .episode = frame->episode,
                                      .restarts = self->stateful ? frame->restarts : 0,
                                      .faults = frame->faults & ~(unsigned)BR_FAULT_NO_SCAN};
    return br_recorder_close_frame(self->setup->recorder, &facts, err);
}

br_status br_observers_on_frame(void *observers, const br_frame *frame, br_error *err)
{
    br_observers *self = observers;
    if ((self->setup->recorder && close_recorded_frame(self, frame, err)) ||
        (self->folder && br_run_folder_on_frame(self->folder, frame, err)) ||
        (self->page && br_live_page_on_frame(self->page, frame, err)))
        return err->status;
    self->missing += frame->number - self->next;
    self->next = frame->number + 1;
    self->good += !frame->faults;
    return BR_OK;
}

br_status br_observers_stop(br_observers *observers, br_status status, br_error *err)
{
    br_setup *setup = observers->setup;
    br_error later;
    bool failed = status;
    if (setup->player && observers->stateful && observers->missing)
        br_summary_note(setup->summary,
                        "The recording lacks %zu frames. A method that keeps state misses those "
                        "steps, so until its next reset it may not repeat its decisions.",
                        observers->missing);
    if (setup->rig.hosts)
        br_receiver_describe(setup->rig.hosts, setup->summary);
    br_rig_close(&setup->rig);
    if (setup->recorder)
        failed |= br_recording_finish(setup, failed ? &later : err) != BR_OK;
    if (setup->lidar)
        failed |=
            br_lidar_source_finish(setup->lidar, setup->summary, failed ? &later : err) != BR_OK;
    return failed ? err->status : BR_OK;
}

/* The figures reach the caller even if the disk has no room for them. */
br_status br_observers_conclude(br_observers *observers, br_status status, br_error *err)
{
    br_job *job = observers->setup->job;
    json_t *summary = observers->setup->summary;
    br_error later;
    bool failed = status;
    if (failed)
        json_object_set_new(summary, "ended_by", br_json_text(err->message));
    const bool saved = !br_run_folder_finish(observers->folder, !failed && !observers->setup->cut,
                                             summary, failed ? &later : err);
    failed |= !saved;
    failed |= br_run_report(summary, saved ? job->common.output : NULL, job->table, job->json,
                            failed ? &later : err) != BR_OK;
    job->keep_result = true;
    if (!failed && !observers->good)
        br_error_set(err, BR_DEVICE, "no frame was free of faults, so nothing was measured");
    const br_output_dir dir = br_job_output_dir(job, br_run_files);
    return br_output_dir_finish(&dir, failed || !observers->good ? err->status : BR_OK, err);
}
