#include "results/track/results.h"

#include <errno.h>
#include <string.h>

#include "formats/file.h"
#include "formats/json.h"
#include "results/notes.h"
#include "results/report/publish.h"

const char *const br_track_files[] = {
    "updates.csv",      "summary.json",     "config.yaml",     BR_REPORT_FILES,
    "beams-*.npz",      "figure-*",         "table-*.csv",     "copied-*.safetensors",
    "iq.sigmf-*",       "iq-journal.jsonl", "iq-codes.npy",    "iq-weights.npy",
    "calibration.json", "codebook-?x.npy",  "codebook-?x.csv", NULL,
};

br_status br_track_results_open(br_track_results *self, br_output_dir dir,
                                const char *configuration, br_error *err)
{
    self->dir = dir;
    self->histories = BR_NEW(&self->arena, br_track_history, self->methods.count);
    const char *updates = br_output_dir_file(&dir, &self->arena, "updates.csv");
    const char *settings = br_output_dir_file(&dir, &self->arena, "config.yaml");
    if (br_arena_check(&self->arena, err) || br_output_dir_open(&self->dir, err))
        return err->status;
    self->updates = fopen(updates, "we");
    if (!self->updates)
        return br_fail(err, BR_IO, "cannot write %s: %s", updates, strerror(errno));
    br_updates_write_header(self->updates, &self->methods);
    if (br_track_results_flush(self, err) ||
        br_output_dir_lock(&self->dir, "another track is writing", err))
        return err->status;
    return br_file_write(settings, configuration, strlen(configuration), err);
}

void br_track_results_close(br_track_results *self)
{
    if (self->updates)
        fclose(self->updates);
    br_output_dir_unlock(&self->dir);
    br_arena_free(&self->arena);
}

br_status br_track_results_flush(br_track_results *self, br_error *err)
{
    if (self->updates && (fflush(self->updates) || ferror(self->updates)))
        return br_fail(err, BR_IO, "cannot write %s/updates.csv: %s", self->dir.path,
                       strerror(errno));
    return BR_OK;
}

static json_t *total_json(const br_track_total *total)
{
    const br_track_sums *sums = &total->sums;
    const double time = sums->time, bounded = isnan(sums->bound_rate) ? NAN : time;
    const struct {
        const char *key;
        double value;
    } figures[] = {
        {"share", sums->rate / sums->bound_rate},
        {"share_ci", br_tally_interval(&total->shares)},
        {"outage", sums->outage / time},
        {"outage_ci", br_tally_interval(&total->outages)},
        {"lost", sums->lost / bounded},
        {"recovery_s", sums->lost / (double)sums->losses},
        {"longest_outage_s", sums->longest_outage},
        {"rate", sums->rate / time},
        {"bound_rate", sums->bound_rate / time},
        {"bound_outage", sums->bound_outage / bounded},
        {"snr_db", br_db(sums->snr / time)},
        {"probing", sums->probing / time},
        {"probes_per_update", (double)sums->probes / (double)sums->updates},
        {"updates_per_s", (double)sums->updates / (time + sums->faulty)},
        {"scored_s", time},
        {"faulty_s", sums->faulty},
    };
    json_t *json = json_object();
    for (size_t i = 0; i < BR_COUNT(figures); i++)
        json_object_set_new(json, figures[i].key, br_json_real(figures[i].value));
    json_object_update_new(json, json_pack("{sI sI sI so}", "updates", (json_int_t)sums->updates,
                                           "outages", (json_int_t)sums->outages, "losses",
                                           (json_int_t)sums->losses, "faults",
                                           br_faults_json(total->faults)));
    return json;
}

json_t *br_track_results_json(const br_track_results *self)
{
    json_t *methods = json_object();
    for (size_t i = 0; i < self->methods.count; i++)
        json_object_set_new(methods, self->methods.names[i], total_json(&self->totals[i]));
    return methods;
}

static void on_beam(void *pass, double time_s, const br_beams *beam)
{
    br_beam_log_beam(&((br_track_pass *)pass)->beams, time_s, beam);
}

static void on_probes(void *pass, double start_s, double end_s)
{
    br_beam_log_probes(&((br_track_pass *)pass)->beams, start_s, end_s);
}

static void on_state(void *pass, const br_track_state *state, double seconds)
{
    br_track_spread_add(&((br_track_pass *)pass)->spread, state, seconds);
}

static void on_recovery(void *pass, double seconds)
{
    br_histogram_add(&((br_track_pass *)pass)->spread.recoveries, seconds);
}

br_status br_track_pass_begin(br_track_pass *self, br_track_results *results, size_t method,
                              size_t episode, const br_episode *scenario, br_track_tally *tally,
                              br_error *err)
{
    *self = (br_track_pass){results,          method,
                            episode,          scenario,
                            results->updates, .history.duration_s = br_seconds_of(tally->end)};
    for (br_end end = 0; end < BR_ENDS; end++)
        self->history.numbered[end] = results->arrays.stored_beams[end];
    if (results->updates || results->viewer.show)
        tally->listener = (br_track_listener){on_beam, on_probes, on_state, on_recovery, self};
    if (!results->updates || episode > 0 || !br_beam_log_open(&self->beams, &results->arrays, err))
        return BR_OK;
    br_beam_log_close(&self->beams);
    self->results = NULL;
    return err->status;
}

void br_track_pass_add(br_track_pass *self, const br_frame *frame, const br_turn *turn,
                       const br_track_tally *tally)
{
    const br_track_viewer viewer = self->results->viewer;
    if (frame->faults)
        br_count_faults(frame->faults, self->faults);
    if (!self->rows && !viewer.show)
        return;
    const br_update_row row = br_update_row_of(&tally->update);
    br_track_history_add(&self->history, &row);
    if (self->rows)
        br_updates_write_row(self->rows, &self->results->methods, self->method, frame, turn, &row);
    if (viewer.show)
        viewer.show(viewer.user, self, tally, false);
}

void br_track_pass_total(const br_track_pass *self, const br_track_tally *tally,
                         br_track_total *total)
{
    const br_track_sums *sums = &tally->sums;
    br_track_sums_add(&total->sums, sums);
    br_track_spread_merge(&total->spread, &self->spread);
    for (size_t kind = 0; kind < BR_FAULT_KINDS; kind++)
        total->faults[kind] += self->faults[kind];
    if (sums->bound_rate > 0)
        br_tally_add(&total->shares, sums->rate / sums->bound_rate);
    if (sums->time > 0)
        br_tally_add(&total->outages, sums->outage / sums->time);
}

br_status br_track_pass_end(br_track_pass *self, const br_track_tally *tally, br_error *err)
{
    br_track_results *results = self->results;
    if (!results)
        return BR_OK;
    if (results->viewer.show)
        results->viewer.show(results->viewer.user, self, tally, true);
    br_track_pass_total(self, tally, &results->totals[self->method]);
    self->results = NULL;
    if (!results->updates || self->episode > 0)
        return BR_OK;
    results->histories[self->method] = self->history;
    const char *path = br_output_dir_file(&results->dir, &results->arena, "beams-%s.npz",
                                          results->methods.names[self->method]);
    return br_beam_log_save(&self->beams, path, err);
}
