#include "experiments/run/replay.h"

#include <math.h>
#include <string.h>

#include "base/spelling.h"
#include "config/settings.h"
#include "experiments/run/codebooks.h"
#include "formats/file.h"
#include "formats/json.h"
#include "results/notes.h"

#define NOT_BUILT_IN "The recorded method %s is not built in"
#define HOW_TO_ADD                                                                                 \
    "Add it with `--method auto --method FILE.py:NAME`, with `--set plugins=FILE` for a plug-in, " \
    "or in Python with methods=[\"auto\", NAME]"

bool br_replay_fixes(const char *key)
{
    static const char *const prefixes[] = {
        "link.", "radio.",  "tx_array.",  "rx_array.",   "twin.",  "calibration", "data",
        "array", "spacing", "run.record", "run.emulate", "lidar.", "position."};
    for (size_t i = 0; i < BR_COUNT(prefixes); i++)
        if (!strncmp(key, prefixes[i], strlen(prefixes[i])))
            return true;
    return false;
}

static const char *in_folder(br_job *job, const char *name)
{
    const char *path = br_arena_printf(&job->arena, "%s/%s", job->common.input, name);
    return path ? path : "";
}

static br_status add_recorded(br_job *job, const json_t *method, br_settings *merged, br_error *err)
{
    const char *kind = br_json_string(method, "kind", ""),
               *file = br_json_string(method, "model", NULL);
    const char *text =
        file ? br_arena_printf(&job->arena, "%s=%s", kind, in_folder(job, file)) : kind;
    return br_arena_check(&job->arena, err)
               ? err->status
               : br_settings_append(merged, "methods", text, BR_RECORDING_JOURNAL, err);
}

/* A Python method or a plug-in is known only if the caller has brought it along. */
static br_status add_all_recorded(br_setup *setup, json_t *recorded, br_error *err)
{
    const char *name, *missing = NULL;
    json_t *method;
    size_t added = 0;
    json_object_foreach (recorded, name, method) {
        if (!br_method_find(setup->replayed, br_json_string(method, "kind", ""))) {
            missing = name;
            br_summary_note(setup->summary, NOT_BUILT_IN ", so it is left out. " HOW_TO_ADD ".",
                            name);
            continue;
        }
        if (add_recorded(setup->job, method, setup->replayed, err))
            return err->status;
        added++;
    }
    if (missing && !added && setup->job->common.methods.count == 1)
        return br_fail(err, BR_INPUT, NOT_BUILT_IN ", and there is no other. " HOW_TO_ADD, missing);
    return BR_OK;
}

static bool asks_for_all(br_texts asked)
{
    for (size_t i = 0; i < asked.count; i++)
        if (br_same_name(asked.items[i], "auto"))
            return true;
    return false;
}

/* `auto` is every recorded method, and a recorded method's bare name brings its model along. */
static br_status choose_methods(br_setup *setup, json_t *recorded, br_error *err)
{
    const br_texts asked = setup->job->common.methods;
    br_settings *merged = setup->replayed;
    if (br_settings_set(merged, "methods", NULL, NULL, err))
        return err->status;
    br_status status = BR_OK;
    for (size_t i = 0; i < asked.count && !status; i++) {
        const char *name = asked.items[i];
        const json_t *method = json_object_get(recorded, br_method_spelling(name));
        if (br_same_name(name, "auto") && json_object_size(recorded))
            status = add_all_recorded(setup, recorded, err);
        else if (!method)
            status = br_settings_append(merged, "methods", name, "--method", err);
        else if (!asks_for_all(asked) || br_method_find(NULL, br_json_string(method, "kind", "")) ||
                 !br_method_find(merged, name))
            status = add_recorded(setup->job, method, merged, err);
    }
    return status;
}

/* A run saves its methods' options. One that it lacks is newer than the recording, so the method
 * decided without it. */
static br_status keep_older_decisions(json_t *recorded, br_settings *merged, br_error *err)
{
    static const char *const switches[][2] = {{"omp", "omp.near_field"},
                                              {"bayes", "bayes.near_field"}};
    const char *name;
    json_t *method;
    json_object_foreach (recorded, name, method)
        for (size_t i = 0; i < BR_COUNT(switches); i++)
            if (!strcmp(br_json_string(method, "kind", ""), switches[i][0]) &&
                !br_settings_find(merged, switches[i][1])->node &&
                br_settings_set(merged, switches[i][1], "false", BR_RECORDING_JOURNAL, err))
                return err->status;
    return BR_OK;
}

static br_status merge_settings(br_job *job, br_player *player, br_settings *merged, br_error *err)
{
    const json_t *header = br_player_header(player);
    const char *calibration = in_folder(job, "calibration.json");
    for (size_t i = 0; i < merged->count; i++)
        merged->all[i].node = NULL;
    merged->expects_methods = true; /* the keys of a method that is left out are never read */
    if (br_settings_load(merged, in_folder(job, "config.yaml"), err) ||
        br_settings_set(merged, "run.baselines", NULL, NULL, err) || /* they may be elsewhere now */
        br_settings_set(merged, "run.spectra", NULL, NULL, err) ||   /* other methods have none */
        /* A testbed's frames were not limited by this key. */
        (!json_object_size(json_object_get(header, "methods")) &&
         br_settings_set(merged, "run.frames", "1000000000", NULL, err)) ||
        br_codebooks_replay(job, player, merged, err) ||
        keep_older_decisions(json_object_get(header, "methods"), merged, err) ||
        br_settings_set(merged, "calibration", br_is_file(calibration) ? calibration : NULL, NULL,
                        err))
        return err->status;
    for (size_t i = 0; i < merged->count; i++) {
        if (merged->all[i].field->transient) /* no run saves these, so someone has added them */
            merged->all[i].node = NULL;
        const br_setting *given = &job->settings->all[i];
        if (given->node && br_replay_fixes(given->key)) {
            br_error_set(err, BR_INPUT,
                         "a replay cannot change this: it is part of what was recorded");
            return br_job_blame(job, given->key, err);
        }
        merged->all[i].node = given->node ? given->node : merged->all[i].node;
    }
    return BR_OK;
}

/* Only the summary of a run that has ended says how many frames it recorded. */
static void find_cut(br_setup *setup)
{
    json_t *summary = NULL;
    br_json_read(in_folder(setup->job, "summary.json"), &summary, &(br_error){0});
    const double recorded = br_json_number(json_object_get(summary, "recording"), "frames", NAN);
    json_decref(summary);
    const size_t held = br_player_frames(setup->player);
    if ((double)held < recorded)
        br_summary_note(setup->summary,
                        "The recording is cut: " BR_RECORDING_JOURNAL
                        " holds %zu of its %.0f frames.",
                        held, recorded);
    else if (isnan(recorded) && held < setup->settings.frames)
        br_summary_note(setup->summary,
                        "The recording may be cut: it holds %zu frames, and no summary shows that "
                        "its run ended.",
                        held);
    else
        return;
    setup->cut = held < setup->settings.frames;
    br_note(setup->job->monitor, "The recording ends early, after %zu frames.", held);
}

bool br_replay_is_track(const br_setup *setup)
{
    return !strcmp(br_json_string(br_player_header(setup->player), "command", ""), "track");
}

br_status br_replay_open(br_job *job, bool methods, br_setup *setup, br_error *err)
{
    const br_common_settings *common = &job->common;
    *setup = (br_setup){.job = job, .given = job->settings, .summary = json_object()};
    if (common->output && br_same_file(common->input, common->output))
        return br_fail(err, BR_INPUT, "a replay cannot be written over its own recording");
    if (br_player_open(common->input, &setup->player, err) ||
        br_settings_copy(job->settings, &setup->replayed, err))
        return err->status;
    if (!methods && br_replay_is_track(setup))
        return br_fail(err, BR_INPUT, "%s is a track's recording, which only `replay` plays",
                       common->input);
    const json_t *header = br_player_header(setup->player);
    const char *origin = br_json_string(header, "origin", "");
    json_object_set_new(setup->summary, "recorded_on", json_string(origin));
    json_object_set_new(setup->summary, "recording", br_json_text(common->input));
    br_summary_note(setup->summary, "The recording was made on %s.",
                    strcmp(origin, "hardware") ? "the twin, and not on hardware" : "hardware");
    if (merge_settings(job, setup->player, setup->replayed, err) ||
        (methods && choose_methods(setup, json_object_get(header, "methods"), err)))
        return err->status;
    job->settings = setup->replayed;
    if (br_job_read(job, "", &br_common_section, &job->common, err) ||
        br_setup_open(job, setup, err))
        return err->status;
    find_cut(setup);
    return BR_OK;
}
