#include "experiments/study/beams.h"

#include <string.h>

#include "base/rng_core.h"
#include "experiments/learning/parts.h"
#include "formats/json.h"
#include "methods/train/source_labels.h"
#include "methods/train/split.h"

#define S br_beam_study_settings
#define MOST_SOURCES 16 /* of each role, so that a plot has room for them */

static const br_field fields[] = {
    {"test_users", BR_SIZE(S, test_users), "1000",
     "beam studies: the most users to score on, of each source", .low = 1, .high = 1e9},
    {"mixes", BR_SIZE(S, mixes), "11", "hybrid-mix: mixes from 0 to 1, an odd number", .low = 3,
     .high = 101},
    {"snr", BR_NUMBERS(S, snr_db), "[-20, -15, -10, -5, 0, 5, 10, 15, 20]",
     "hybrid-transfer: SNRs of the curves", .unit = "dB", .low = -60, .high = 100},
    {"pnr", BR_NUMBERS(S, pnr_db), "[-20, -10, 0, 10, 20]", "rate-pnr: the PNRs", .unit = "dB",
     .low = -40, .high = 200},
    {"probes", BR_SIZES(S, probes), "[4, 8, 16, 32, 64]", "rate-probes: the numbers of probes",
     .low = 1, .high = BR_MAX_PROBES},
};
const br_section br_beam_study_section = BR_SECTION(S, fields);

static br_status read_settings(br_beam_study *self, br_error *err)
{
    br_job *job = self->study->job;
    br_train_settings train = {0};
    if (br_job_read(job, "study", &br_beam_study_section, &self->settings, err) ||
        br_train_settings_read(job, &train, err) || br_job_require(job, "data", err))
        return err->status;
    if (train.mix.count || train.start || train.recipe.group > 1)
        return br_fail(err, BR_INPUT, "a study takes no train.mix, train.from or train.group");
    if (br_max_size(job->common.data.count, self->study->settings.test.count) > MOST_SOURCES)
        return br_fail(err, BR_INPUT,
                       "a study takes up to %d sources to train on, and as many to score on",
                       MOST_SOURCES);
    self->users = train.users;
    self->recipe = train.recipe;
    self->recipe.kind = "hybrid";
    return BR_OK;
}

/* Each source's part of `unseen`. */
static br_status draw_tests(br_beam_study *self, const br_channel_set *unseen, br_error *err)
{
    br_job *job = self->study->job;
    self->tests = BR_NEW(&job->arena, br_channel_set *, unseen->source_count);
    if (br_arena_check(&job->arena, err))
        return err->status;
    for (size_t s = 0; s < unseen->source_count; s++, self->test_count++) {
        double only[MOST_SOURCES] = {0};
        only[s] = 1;
        const size_t users =
            br_min_size(br_channel_set_users_of(unseen, s), self->settings.test_users);
        if (!users)
            return br_fail(err, BR_INPUT,
                           "%s has no users apart from those to train on; name others with --test",
                           unseen->sources[s]);
        if (br_channel_set_draw(unseen, users, only, job->common.seed, &self->tests[s], err))
            return err->status;
    }
    return BR_OK;
}

static br_status hold_out(br_beam_study *self, br_channel_set **candidates, br_error *err)
{
    br_job *job = self->study->job;
    br_rng rng = br_rng_stream(job->common.seed, "held-out places");
    br_channel_set *all = NULL;
    br_split split;
    br_geometry array;
    const bool failed = br_job_geometry(job, NULL, &array, err) ||
                        br_split_quarter(job->common.data.items, job->common.data.count, array,
                                         &rng, job->pool, &job->arena, &all, &split, err) ||
                        br_channel_set_marked(all, split.test, false, &self->pool, err) ||
                        br_split_test_channels(&split, all, candidates, err);
    br_channel_set_destroy(all);
    return failed ? err->status : BR_OK;
}

/* The same user may come from two sources. */
static br_status leave_out_pool(const br_beam_study *self, const br_channel_set *candidates,
                                br_channel_set **unseen, br_error *err)
{
    br_split split = br_split_users(candidates, self->study->arena);
    br_split_exclude(&split, self->pool->users, self->pool->count);
    return br_split_test_channels(&split, candidates, unseen, err);
}

static br_status load(br_beam_study *self, br_error *err)
{
    br_job *job = self->study->job;
    const br_texts test = self->study->settings.test;
    br_channel_set *held = NULL, *unseen = NULL;
    const bool failed =
        (test.count ? br_job_channel_set(job, NULL, &self->pool, err) ||
                          br_channel_set_load(test.items, test.count, self->pool->geometry,
                                              job->pool, &self->target, err)
                    : hold_out(self, &held, err)) ||
        leave_out_pool(self, held ? held : self->target, &unseen, err) ||
        draw_tests(self, unseen, err);
    br_channel_set_destroy(held);
    br_channel_set_destroy(unseen);
    if (failed)
        return err->status;
    const br_channel_set *const sets[] = {self->pool, self->target};
    self->labels = br_source_labels(sets, self->target ? 2 : 1, &job->arena);
    self->test_labels =
        self->labels + (self->labels && self->target ? self->pool->source_count : 0);
    for (size_t s = 0; s <= self->test_count; s++) {
        const br_channel_set *set = s < self->test_count ? self->tests[s] : self->pool;
        for (size_t row = 0; row < set->count; row++)
            self->fingerprint =
                br_rng_bits_at(self->fingerprint, (uint64_t)set->users[row].fingerprint);
    }
    return br_arena_check(&job->arena, err);
}

static void list_source(br_study *study, const char *role, const char *label,
                        const br_channel_set *set, size_t source)
{
    const size_t users = br_channel_set_users_of(set, source);
    br_page_row(study->report.page, "%s\t%s\t%zu\t%s\t%s", role, label, users, set->kinds[source],
                set->sources[source]);
    json_array_append_new(json_object_get(study->report.json, "sources"),
                          json_pack("{ss so so ss sI}", "role", role, "label", br_json_text(label),
                                    "name", br_json_text(set->sources[source]), "kind",
                                    set->kinds[source], "users", (json_int_t)users));
}

static void describe(const br_beam_study *self)
{
    br_study *study = self->study;
    json_object_update_new(study->report.json,
                           json_pack("{ss s[]}", "origin", "simulation", "sources"));
    br_page_heading(study->report.page, "Data");
    br_page_header(study->report.page, "role\tlabel\tusers\tkind\tsource");
    for (size_t s = 0; s < self->pool->source_count; s++)
        list_source(study, "train", self->labels[s], self->pool, s);
    for (size_t s = 0; s < self->test_count; s++)
        list_source(study, "test", self->test_labels[s], self->tests[s], s);
    br_report_note(
        &study->report,
        "Simulated, narrowband, with a %zux%zu array and ideal phase shifters. The study "
        "trained on no scored user%s.",
        self->pool->geometry.columns, self->pool->geometry.rows,
        self->target ? "" : ": they come from a quarter of each source that was held out");
}

br_status br_beam_study_run(br_study *study, br_beam_study_body *body, br_error *err)
{
    br_beam_study self = {.study = study};
    br_page_notice(study->report.page, false, "Simulated, with no radio.");
    const bool failed = read_settings(&self, err) || load(&self, err) || body(&self, err);
    if (!failed)
        describe(&self);
    for (size_t s = 0; s < self.test_count; s++)
        br_channel_set_destroy(self.tests[s]);
    br_channel_set_destroy(self.pool);
    br_channel_set_destroy(self.target);
    return failed ? err->status : BR_OK;
}

br_trace br_beam_study_trace(br_study *study, const double *x, size_t value, const char *label,
                             int color)
{
    double *y = BR_NEW(study->arena, double, 2 * study->points);
    if (!y)
        return (br_trace){.label = label};
    double *error = y + study->points;
    for (size_t point = 0; point < study->points; point++) {
        const br_tally tally = br_study_tally(study, point, value);
        y[point] = br_tally_mean(&tally);
        error[point] = br_tally_interval(&tally);
    }
    return (br_trace){BR_LINE_POINTS, label, study->points, x, y, error, .color = color};
}
