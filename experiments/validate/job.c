/* The `validate` job: a model's conventions, and then where its rate goes from simulation to rig.
 */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "config/settings.h"
#include "experiments/compute.h"
#include "experiments/learning/sweeps.h"
#include "experiments/rig/hardware_settings.h"
#include "experiments/run/replay.h"
#include "experiments/validate/conventions.h"
#include "experiments/validate/sweeps.h"
#include "formats/file.h"
#include "formats/json.h"
#include "hil/score.h"
#include "methods/lidar/models.h"
#include "results/output_dir.h"
#include "results/report/summary.h"

#define NO_NOISE_PNR_DB 100.0

typedef struct {
    const char *recording;
    br_texts tune;
} validate_settings;

static const br_field fields[] = {
    {"recording", BR_PATH(validate_settings, recording), NULL,
     "a recorded run to score the model on, in place of a rig"},
    {"tune", BR_SOURCES(validate_settings, tune), NULL,
     "sweeps to tune a gmm model on; unset, the first group of the data"},
};

const br_section br_validate_section = BR_SECTION(validate_settings, fields);

typedef struct {
    br_job *job;
    const br_beam_model *model;
    const char *recording; /* or NULL */
    bool hardware;         /* the settings describe real devices */
    const char *folder;    /* that gets a run folder for each stage */
    double pnr_db, snr_db;
    json_t *stages; /* by name */
} validation;

static const char *const stage_names[] = {"simulation", "twin", "rig", "recording"};

static br_status load_model(br_job *job, br_beam_model **model, br_error *err)
{
    const br_texts methods = job->common.methods;
    const char *name = "";
    if (methods.count == 1 &&
        br_method_parse(job->settings, methods.items[0], &job->arena, &name, model, err))
        return err->status;
    if (!*model)
        return br_fail(err, BR_INPUT, "give one method with its model, such as onnx=net.onnx");
    if (br_is_selector(*model))
        return br_fail(err, BR_INPUT,
                       "%s reads no channel estimate; score it with `eval` and `run`",
                       (*model)->name);
    if (br_states_stored_beams(*model))
        return br_fail(err, BR_INPUT,
                       "the weights of stored beams are unknown, so %s cannot be simulated; state "
                       "them as codebook=FILE.npy, or score it with `eval` and `run`",
                       (*model)->name);
    return BR_OK;
}

/* Fails only for a statement that is wrong. */
static br_status check_conventions(br_job *job, br_beam_model *model, bool *confirmed,
                                   br_error *err)
{
    static const char *const verdicts[] = {"hold", "wrong", "unconfirmed"};
    br_conventions_check check;
    if (br_check_conventions(model, job->monitor, &check, err))
        return err->status;
    json_t *json = json_pack("{ss sf}", "verdict", verdicts[check.verdict], "gain", check.gain);
    json_object_set_new(job->json, "conventions", json);
    br_job_print(job,
                 "Conventions: %s. On %d known rays off boresight the beams have %.0f%% of the "
                 "array's gain; a random beam gives %.0f%%.\n",
                 verdicts[check.verdict], BR_KNOWN_RAYS, 100 * check.gain, 100 * check.chance);
    job->keep_result = true;
    *confirmed = check.verdict == BR_CONVENTIONS_HOLD;
    if (check.verdict != BR_CONVENTIONS_WRONG)
        return BR_OK;
    char better[128];
    br_statement_text(&check.best, better, sizeof better);
    json_object_update_new(json,
                           json_pack("{ss sf}", "better", better, "better_gain", check.best_gain));
    return br_refuse_conventions(model, &check, err);
}

static br_status simulate(validation *self, br_error *err)
{
    br_job *job = self->job;
    const br_texts street = {1, (const char *[]){"scene:street"}};
    const br_texts data = job->common.data.count ? job->common.data : street;
    br_compute compute;
    br_channel_set *set;
    if (br_stated_sides(self->model) > 1) /* a set holds the channels of one array */
        return BR_OK;
    if (br_job_inference(job, &compute, err) ||
        br_channel_set_load(data.items, data.count, self->model->geometry, job->pool, &set, err))
        return err->status;
    br_scoring noisy = {{self->model->kind, .probes = job->common.probes, self->pnr_db,
                         job->common.seed, self->model, compute.backend, .independent = true},
                        .snr_db = self->snr_db};
    br_scoring clean = noisy;
    clean.method.pnr_db = NO_NOISE_PNR_DB;
    br_score alone, score;
    const bool failed = br_score_method(&clean, set, job->pool, job->monitor, &alone, err) ||
                        br_score_method(&noisy, set, job->pool, job->monitor, &score, err);
    br_channel_set_destroy(set);
    if (failed)
        return err->status;
    json_object_set_new(self->stages, "simulation",
                        json_pack("{ss sI sf s{sf sf} sf sf}", "note",
                                  "Simulated: narrowband, with ideal phase shifters and no IQ.",
                                  "samples", (json_int_t)score.users, "bound_rate", score.bound,
                                  "loss", "estimation", score.bound - score.rate, "model",
                                  score.bound - alone.rate, "rate", score.rate, "share",
                                  score.share));
    return BR_OK;
}

/* Takes the user's only method from a run's summary. */
static void add_run(validation *self, const char *stage, json_t *summary)
{
    json_t *methods = json_object_get(summary, "methods");
    json_t *method = json_object_iter_value(json_object_iter(methods));
    json_object_set_new(
        self->stages, stage,
        json_pack("{ss sO* sO* sO* sO* sO* sO* sO* sO* sO*}", "note", br_summary_origin(summary),
                  "samples", json_object_get(summary, "frames"), "faulty_frames",
                  json_object_get(summary, "faulty_frames"), "bound_rate",
                  json_object_get(summary, "bound_rate"), "loss", json_object_get(method, "loss"),
                  "rate", json_object_get(method, "measured_rate"), "rate_ci",
                  json_object_get(method, "measured_rate_ci"), "rate_kind",
                  json_object_get(method, "rate_kind"), "share", json_object_get(method, "share"),
                  "notes", json_object_get(summary, "notes")));
    self->pnr_db = br_json_number(summary, "pnr_db", self->pnr_db);
    self->snr_db = br_json_number(summary, "snr_db", self->snr_db);
}

static br_status set_number(br_settings *settings, const char *key, double value, br_error *err)
{
    char text[32];
    snprintf(text, sizeof text, "%.12g", value);
    return br_settings_set(settings, key, text, NULL, err);
}

typedef br_status adjustment(const validation *self, br_settings *settings, br_error *err);

static br_status run_stage(validation *self, const char *stage, br_job_function *function,
                           adjustment *adjust, br_error *err)
{
    br_job *job = self->job;
    const char *folder = br_arena_printf(&job->arena, "%s/%s", self->folder, stage);
    br_settings *settings = NULL;
    br_result *result = NULL;
    const bool failed = br_arena_check(&job->arena, err) ||
                        br_output_dir_check_subfolder(self->folder, stage, err) ||
                        br_settings_copy(job->settings, &settings, err) ||
                        br_settings_set(settings, "output", folder, NULL, err) ||
                        adjust(self, settings, err) ||
                        function(settings, job->monitor, &result, err);
    if (!failed)
        add_run(self, stage, br_result_object(result));
    br_result_destroy(result);
    br_settings_destroy(settings);
    return failed ? br_error_prefix(err, "on the %s", stage) : BR_OK;
}

static br_status set_levels(const validation *self, br_settings *settings, br_error *err)
{
    if (set_number(settings, "pnr", self->pnr_db, err))
        return err->status;
    return set_number(settings, "snr", self->snr_db, err);
}

static br_status set_both_arrays(const validation *self, br_settings *settings, br_error *err)
{
    static const char *const keys[] = {"tx_array.shape", "rx_array.shape"};
    for (size_t side = 0; side < BR_COUNT(keys); side++) {
        const br_geometry array = br_stated_array(self->model, side);
        char shape[48];
        snprintf(shape, sizeof shape, "%zux%zu", array.columns, array.rows);
        if (!br_job_is_set(self->job, keys[side]) &&
            br_settings_set(settings, keys[side], shape, NULL, err))
            return err->status;
    }
    return BR_OK;
}

/* With real devices in the settings, their drivers run on the twin. */
static br_status adjust_twin(const validation *self, br_settings *settings, br_error *err)
{
    const br_job *job = self->job;
    const br_geometry array = self->model->geometry;
    const bool emulates = br_job_is_set(job, "run.emulate");
    char shape[48];
    snprintf(shape, sizeof shape, "%zux%zu", array.columns, array.rows);
    if (set_levels(self, settings, err) ||
        (!br_job_is_set(job, "spacing") && set_number(settings, "spacing", array.spacing, err)))
        return err->status;
    if (!self->hardware && br_stated_sides(self->model) > 1)
        return set_both_arrays(self, settings, err);
    if (!self->hardware)
        return br_job_is_set(job, "array") ? BR_OK
                                           : br_settings_set(settings, "array", shape, NULL, err);
    /* The twin has errors of its own to calibrate, and takes the data as the rig will. */
    if (br_settings_set(settings, "radio.rehearse", "true", NULL, err) ||
        br_settings_set(settings, "calibration", NULL, NULL, err))
        return err->status;
    return job->common.data.count && !emulates
               ? br_settings_set(settings, "run.emulate", shape, NULL, err)
               : BR_OK;
}

/* A recording brings its own rig and channels. */
static br_status adjust_replay(const validation *self, br_settings *settings, br_error *err)
{
    for (size_t i = 0; i < settings->count; i++)
        if (br_replay_fixes(settings->all[i].key))
            settings->all[i].node = NULL;
    return br_settings_set(settings, "input", self->recording, "--recording", err);
}

static void print_stages(br_job *job, const validation *self)
{
    static const struct {
        const char *label, *path, *format;
        double scale;
    } rows[] = {
        {"bound", "bound_rate", "\t%.2f", 1},
        {"lost to the model and probe noise", "loss.estimation", "\t%.2f", 1},
        {"  of that, with no noise", "loss.model", "\t%.2f", 1},
        {"lost to quantisation", "loss.quantisation", "\t%.2f", 1},
        {"lost to ageing", "loss.ageing", "\t%.2f", 1},
        {"lost to array error", "loss.array", "\t%.2f", 1},
        {"lost to RF error", "loss.rf", "\t%.2f", 1},
        {"rate", "rate", "\t%.2f", 1},
        {"  95% interval", "rate_ci", "\t± %.2f", 1},
        {"share %", "share", "\t%.1f", 100},
        {"users or frames", "samples", "\t%.0f", 1},
        {"  with a fault", "faulty_frames", "\t%.0f", 1},
    };
    const char *name;
    json_t *stage, *note;
    size_t i;
    br_job_print(job, "\nbit/s/Hz at PNR %g dB, SNR %g dB", self->pnr_db, self->snr_db);
    json_object_foreach (self->stages, name, stage)
        br_job_print(job, "\t%s", name);
    for (size_t row = 0; row < BR_COUNT(rows); row++) {
        br_job_print(job, "\n%s", rows[row].label);
        json_object_foreach (self->stages, name, stage) {
            const json_t *value = br_json_at(stage, rows[row].path);
            br_job_print(job, json_is_number(value) ? rows[row].format : "\t-",
                         rows[row].scale * json_number_value(value));
        }
    }
    br_job_print(job, "\n\n");
    json_object_foreach (self->stages, name, stage) {
        br_job_print(job, "%s: %s\n", name, br_json_string(stage, "note", ""));
        json_array_foreach (json_object_get(stage, "notes"), i, note)
            br_job_print(job, "  %s\n", json_string_value(note));
    }
}

/* The recording goes first, since it sets the levels. The stages that ended are shown anyway. */
static br_status run_stages(validation *self, br_error *err)
{
    self->stages = json_object();
    const bool failed =
        (self->recording && run_stage(self, "recording", br_job_replay, adjust_replay, err)) ||
        simulate(self, err) || run_stage(self, "twin", br_job_run, adjust_twin, err) ||
        (self->hardware && !self->recording && run_stage(self, "rig", br_job_run, set_levels, err));
    json_t *ordered = json_object();
    for (size_t i = 0; i < BR_COUNT(stage_names); i++)
        json_object_set(ordered, stage_names[i], json_object_get(self->stages, stage_names[i]));
    json_decref(self->stages);
    self->stages = ordered;
    json_object_update_new(self->job->json, json_pack("{sf sf so}", "pnr_db", self->pnr_db,
                                                      "snr_db", self->snr_db, "stages", ordered));
    if (json_object_size(ordered))
        print_stages(self->job, self);
    return failed ? err->status : BR_OK;
}

static br_status run_in_scratch(validation *self, br_error *err)
{
    const char *parent = getenv("TMPDIR");
    char *folder =
        br_arena_printf(&self->job->arena, "%s/beamrig-XXXXXX", parent ? parent : "/tmp");
    if (!folder || !mkdtemp(folder))
        return br_fail(err, BR_IO, "cannot make a temporary folder; name one with -o");
    self->folder = folder;
    const br_status status = run_stages(self, err);
    for (size_t i = 0; i < BR_COUNT(stage_names); i++) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s/%s", folder, stage_names[i]);
        br_output_dir_remove(&(br_output_dir){path, .files = br_run_files});
    }
    rmdir(folder);
    return status;
}

static br_status validate_model(br_job *job, br_beam_model *model, br_error *err)
{
    validate_settings settings = {0};
    br_radio_config radio;
    bool confirmed = false;
    if (br_job_read(job, "validate", &br_validate_section, &settings, err))
        return err->status;
    if (settings.tune.count || br_job_has_sweeps(job))
        return br_job_require(job, "data", err)
                   ? err->status
                   : br_validate_on_sweeps(job, model, settings.tune, err);
    if (br_radio_settings_read(job, &radio, err) || check_conventions(job, model, &confirmed, err))
        return err->status;
    validation self = {job,
                       model,
                       settings.recording,
                       radio.driver && !radio.rehearse,
                       job->common.output,
                       job->common.pnr_db,
                       job->common.snr_db,
                       NULL};
    if (self.folder ? run_stages(&self, err) : run_in_scratch(&self, err))
        return err->status;
    return confirmed
               ? BR_OK
               : br_fail(err, BR_INPUT,
                         "no statement makes %s point at the known rays. It may be untrained, "
                         "take another input, or know only a few directions",
                         model->name);
}

static br_status validate(br_job *job, br_error *err)
{
    br_beam_model *model = NULL;
    const br_status status = load_model(job, &model, err) ? br_job_blame(job, "methods", err)
                                                          : validate_model(job, model, err);
    br_beam_model_destroy(model);
    return status;
}

BR_DEFINE_JOB(br_job_validate, "validate", validate)
