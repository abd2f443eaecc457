/* The `track` job: methods follow a moving user at fixed gains, in simulation or through a link. */
#include "experiments/hosts/settings.h"
#include "experiments/hosts/transmitter.h"
#include "experiments/output.h"
#include "experiments/rig/hardware_settings.h"
#include "experiments/rig/rig.h"
#include "experiments/track/track.h"
#include "formats/json.h"
#include "results/notes.h"
#include "results/track/report.h"

#define USUAL_ARRAY "16x1"
#define MOST_SIMULATED_ENTRIES 1048576

#define S br_track_settings

static const br_field fields[] = {
    {"simulate", BR_BOOL(S, simulate), "false", "compute probes and rates, with no rig and no IQ"},
    {"episodes", BR_SIZE(S, episodes), "1", "episodes to run; the methods start afresh in each",
     .low = 1, .high = 1e6},
    {"duration", BR_NUMBER(S, duration), NULL,
     "length of an episode; unset, the data's own, or 10 s on hardware", .unit = "s", .low = 1e-3,
     .high = 1e7},
    {"interval", BR_NUMBER(S, interval), "5 ms", "updates start on multiples of this", .unit = "s",
     .low = 1e-5, .high = 100},
    {"probe_time", BR_NUMBER(S, probe_time), "20 us",
     "time that a simulated probe takes from the data", .unit = "s", .high = 1},
    {"latency", BR_NUMBER(S, latency), "1 ms",
     "time from a simulated sounding's last probe to its values", .unit = "s", .high = 10},
    {"phases", BR_BOOL(S, phases), "true", "false gives the methods only the probes' magnitudes"},
    {"feedback", BR_BOOL(S, feedback), "false", "tell the methods the rate that their data gets"},
    {"unscored", BR_NUMBER(S, unscored), "100 ms",
     "the start of an episode, in which the methods find the user", .unit = "s", .high = 1e7},
    {"payload_period", BR_NUMBER(S, payload_period), "1 ms",
     "time between the payloads that measure the beam in use; each update has one or more",
     .unit = "s", .low = 1e-5, .high = 0.5},
    {"survey_period", BR_NUMBER(S, survey_period), NULL,
     "time between the surveys that give the bound on hardware; unset, only one at the start",
     .unit = "s", .low = 1e-3, .high = 1e7},
    {"record", BR_BOOL(S, record), "false", "keep the IQ as SigMF, for `beamrig replay`"},
    {"live", BR_BOOL(S, live), "false", "serve a page on loopback that follows the track",
     .transient = true},
    {"live_port", BR_SIZE(S, live_port), "0", "port of that page; 0 takes a free one",
     .high = 65535, .transient = true},
};

const br_section br_track_section = BR_SECTION(S, fields);

/* Where nothing names an array, there is one at each end. */
static br_status choose_arrays(br_job *job, br_error *err)
{
    static const char *const keys[] = {"array", "tx_array.shape", "rx_array.shape", "radio.driver"};
    for (size_t i = 0; i < BR_COUNT(keys); i++)
        if (br_job_is_set(job, keys[i]))
            return BR_OK;
    if (br_job_set(job, "tx_array.shape", USUAL_ARRAY, err))
        return err->status;
    return br_job_set(job, "rx_array.shape", USUAL_ARRAY, err);
}

/* Flawless arrays of the shapes that the rig's would have. */
static br_status read_arrays(br_job *job, br_array_setup *arrays, br_error *err)
{
    br_hardware hardware = {0};
    for (br_end end = 0; end < BR_ENDS; end++) {
        br_array_config *array = &hardware.arrays[end];
        if (br_array_settings_read(job, end, array, err))
            return err->status;
        if (array->driver)
            array->geometry = br_array_geometry(array);
    }
    const bool driven = hardware.arrays[BR_TX].driver || hardware.arrays[BR_RX].driver;
    for (br_end end = 0; end < BR_ENDS; end++)
        arrays->geometry[end] = driven && !hardware.arrays[end].driver
                                    ? (br_geometry){1, 1, 0.5}
                                    : br_rig_twin_array(job, &hardware, end);
    const size_t entries =
        br_elements(arrays->geometry[BR_TX]) * br_elements(arrays->geometry[BR_RX]);
    if (entries < 2)
        return br_fail(err, BR_INPUT, "the rig has no array of two elements or more");
    if (entries > MOST_SIMULATED_ENTRIES)
        return br_fail(err, BR_INPUT, "%zu pairs of elements are past the limit of %d", entries,
                       MOST_SIMULATED_ENTRIES);
    return BR_OK;
}

static br_status simulate(br_track_job *self, br_error *err)
{
    br_array_setup arrays = {0};
    br_track_rules rules[BR_MAX_METHODS];
    if (self->settings.record) {
        br_error_set(err, BR_INPUT, "a simulation makes no IQ to record");
        return br_job_blame(self->job, "track.record", err);
    }
    for (size_t i = 0; i < BR_MAX_METHODS; i++)
        rules[i] = br_track_rules_of(self);
    json_object_update_new(
        self->summary,
        json_pack("{ss ss}", "origin", "simulation", "bound",
                  "The bound is the rate of the best phase-only weights on the true channel."));
    if (read_arrays(self->job, &arrays, err) || br_track_open_source(self, arrays.geometry, err) ||
        br_track_open_methods(self, &arrays, err) || br_track_open_outputs(self, err))
        return err->status;
    return br_track_simulate(self, rules, &self->results, err);
}

static bool has_scores(const br_track_results *results)
{
    for (size_t i = 0; i < results->methods.count; i++)
        if (results->totals[i].sums.time + results->totals[i].sums.faulty > 0)
            return true;
    return false;
}

static br_status require_good_time(const br_track_results *results, br_error *err)
{
    for (size_t i = 0; i < results->methods.count; i++)
        if (results->totals[i].sums.time > 0)
            return BR_OK;
    return br_fail(err, BR_DEVICE, "no update was free of faults, so nothing was measured");
}

static void describe(br_track_job *self, br_status status, const br_error *err)
{
    const br_common_settings *common = &self->job->common;
    const br_track_tally tally = br_track_new_tally(self, self->source ? &self->first : NULL);
    json_t *methods = br_track_results_json(&self->results);
    json_object_update_recursive(methods, json_object_get(self->summary, "methods"));
    json_object_update_new(self->summary,
                           json_pack("{ss ss sb so sI sf sf sf sf so}", "command", "track",
                                     "version", br_version(), "complete", !status, "seed",
                                     json_sprintf("%llu", (unsigned long long)common->seed),
                                     "episodes", (json_int_t)self->settings.episodes, "duration_s",
                                     br_seconds_of(tally.end), "interval_s",
                                     self->settings.interval, "snr_db", common->snr_db, "pnr_db",
                                     common->pnr_db, "methods", methods));
    size_t faults[BR_FAULT_KINDS] = {0};
    for (size_t i = 0; i < self->results.methods.count; i++)
        for (size_t kind = 0; kind < BR_FAULT_KINDS; kind++)
            faults[kind] += self->results.totals[i].faults[kind];
    br_summary_advise(self->summary, faults);
    if (status)
        br_summary_note(self->summary, "The track did not finish: %s.", err->message);
}

/* What was scored before a failure is kept. */
static br_status conclude(br_track_job *self, br_status status, br_error *err)
{
    br_job *job = self->job;
    br_track_results *results = &self->results;
    br_error later;
    br_rig_close(&self->setup.rig);
    br_recorder_destroy(self->setup.recorder); /* its thread writes into the folder */
    self->setup.recorder = NULL;
    if (status && !has_scores(results)) {
        br_output_dir_roll_back(&results->dir);
        return status;
    }
    bool failed = status;
    failed |= br_track_results_flush(results, failed ? &later : err) != BR_OK;
    describe(self, failed ? err->status : BR_OK, err);
    failed |= br_track_report(results, self->summary, self->source ? &self->first : NULL,
                              job->table, failed ? &later : err) != BR_OK;
    json_object_del(self->summary, "configuration");
    json_object_update(job->json, self->summary);
    job->keep_result = true;
    status = failed ? err->status : require_good_time(results, err);
    return results->updates ? br_output_dir_finish(&results->dir, status, err) : status;
}

static br_status start(br_track_job *self, br_error *err)
{
    br_job *job = self->job;
    if (br_job_read(job, "track", &br_track_section, &self->settings, err) ||
        (job->common.output && br_job_check_output(job, br_track_files, err)))
        return err->status;
    if (self->setup.player)
        return br_track_from_recording(self, err);
    if (choose_arrays(job, err))
        return err->status;
    return self->settings.simulate ? simulate(self, err) : br_track_on_rig(self, err);
}

/* Takes over the setup. */
static br_status run_and_close(br_setup *setup, br_error *err)
{
    br_job *job = setup->job;
    br_track_job *self = BR_NEW(&job->arena, br_track_job, 1);
    if (br_arena_check(&job->arena, err)) {
        br_setup_close(setup);
        return err->status;
    }
    self->job = job;
    self->setup = *setup;
    self->summary = setup->summary;
    const br_status status = conclude(self, start(self, err), err);
    br_track_page_destroy(self->page);
    br_track_results_close(&self->results);
    br_method_set_close(&self->methods);
    br_source_destroy(self->source);
    br_setup_close(&self->setup);
    return status;
}

br_status br_track_replay(br_setup *setup, br_error *err)
{
    return run_and_close(setup, err);
}

static br_status track(br_job *job, br_error *err)
{
    br_hosts_settings hosts = {0};
    if (br_job_read(job, "hosts", &br_hosts_section, &hosts, err))
        return err->status;
    if (hosts.role == BR_TX)
        return br_run_transmitter(job, err);
    return run_and_close(&(br_setup){.job = job, .summary = json_pack("{s[]}", "notes")}, err);
}

BR_DEFINE_JOB(br_job_track, "track", track)
