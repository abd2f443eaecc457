/* `eval` on measured sweeps. */
#include <string.h>

#include "experiments/learning/sweeps.h"
#include "formats/json.h"
#include "formats/npy.h"

static const double cdf_losses_db[] = {0, 0.5, 1, 2, 3, 6, 10, 20};

bool br_job_has_sweeps(const br_job *job)
{
    return job->common.data.count && br_names_sweeps(job->common.data.items[0]);
}

br_sweep_scoring br_job_sweep_scoring(const br_job *job, const char *name,
                                      const br_beam_model *model)
{
    return (br_sweep_scoring){.method = {.name = name,
                                         .probes = job->common.probes,
                                         .pnr_db = job->common.pnr_db,
                                         .seed = job->common.seed,
                                         .model = model,
                                         .settings = job->settings}};
}

static double overhead_reduction(const br_sweep_score *score, const br_sweeps *set)
{
    return 1 - score->probes / (double)br_sweep_candidates(&set->book);
}

json_t *br_sweep_score_json(const br_sweep_score *score, const br_sweeps *set)
{
    double shares[BR_COUNT(cdf_losses_db)];
    for (size_t i = 0; i < BR_COUNT(shares); i++)
        shares[i] = br_sweep_share_within(score, cdf_losses_db[i]);
    return json_pack("{sf sf sf sf sf sf s{so so} sf sf sf sf}", "top1", score->top[0], "top3",
                     score->top[2], "top5", score->top[4], "within_1db", score->within_1db,
                     "loss_db", score->loss_db, "loss_p90_db", br_sweep_loss_at(score, 0.9),
                     "loss_cdf", "loss_db", br_json_reals(cdf_losses_db, BR_COUNT(shares)), "share",
                     br_json_reals(shares, BR_COUNT(shares)), "probes", score->probes, "rounds",
                     score->rounds, "overhead_reduction", overhead_reduction(score, set),
                     "seconds_a_probe", score->seconds_a_probe);
}

br_report_table br_sweep_score_table(br_arena *arena, const char *first_column)
{
    const br_report_column columns[] = {
        {first_column, .heading = first_column},
        {"probes", "probes", .decimals = 1},
        {"rounds", "rounds", .decimals = 1},
        {"top1", "top-1 %", .decimals = 1, .scale = 100},
        {"top3", "top-3 %", .decimals = 1, .scale = 100},
        {"top5", "top-5 %", .decimals = 1, .scale = 100},
        {"within_1db", "within 1 dB %", .decimals = 1, .scale = 100},
        {"loss_db", "loss dB", .decimals = 2},
        {"loss_p90_db", "90th pct", .decimals = 2},
        {"overhead_reduction", "saved %", .decimals = 1, .scale = 100},
    };
    br_report_column *copy = BR_NEW(arena, br_report_column, BR_COUNT(columns));
    if (copy)
        memcpy(copy, columns, sizeof columns);
    return (br_report_table){arena, copy, .column_count = BR_COUNT(columns)};
}

void br_sweep_score_row(br_report_table *table, const char *label, const br_sweep_score *score,
                        const br_sweeps *set)
{
    BR_ADD_CELLS(table, br_text_cell(label), br_number_cell(score->probes),
                 br_number_cell(score->rounds), br_number_cell(score->top[0]),
                 br_number_cell(score->top[2]), br_number_cell(score->top[4]),
                 br_number_cell(score->within_1db), br_number_cell(score->loss_db),
                 br_number_cell(br_sweep_loss_at(score, 0.9)),
                 br_number_cell(overhead_reduction(score, set)));
}

static br_status leave_out_trained(br_job *job, br_sweeps *set, const br_method_spec *specs,
                                   size_t count, br_error *err)
{
    bool *unseen = BR_NEW(&job->arena, bool, set->count);
    if (br_arena_check(&job->arena, err))
        return err->status;
    for (size_t row = 0; row < set->count; row++) {
        unseen[row] = true;
        for (size_t i = 0; i < count; i++)
            unseen[row] &= !specs[i].model || !br_sweep_model_saw(specs[i].model, set, row);
    }
    br_sweeps_keep(set, unseen);
    return set->count ? BR_OK
                      : br_fail(err, BR_INPUT, "every group was trained on, so none is left");
}

/* The share of the sweeps whose strongest beam is implausibly weak or strong for their floor. */
static double share_off_scale(const br_sweeps *set)
{
    size_t count = 0;
    for (size_t row = 0; row < set->count; row++) {
        float peak = -INFINITY;
        for (size_t beam = 0; beam < set->book.count; beam++)
            peak = fmaxf(peak, set->power[row * set->book.count + beam]);
        count += peak < 6 || peak > 60;
    }
    return (double)count / (double)set->count;
}

static size_t count_trained(const br_beam_model *model, const br_sweeps *set)
{
    size_t seen = 0;
    for (size_t row = 0; row < set->count; row++)
        seen += br_sweep_model_saw(model, set, row);
    return seen;
}

void br_sweep_model_cautions(br_job *job, const char *label, const br_beam_model *model,
                             const br_sweeps *set, const char *cautions[2])
{
    const size_t seen = count_trained(model, set);
    cautions[0] = cautions[1] = NULL;
    if (seen)
        cautions[0] = br_arena_printf(&job->arena,
                                      "%s was trained on the groups of %zu of these %zu sweeps; "
                                      "`eval --unseen` leaves them out.",
                                      label, seen, set->count);
    if (br_json_number(model->training, "measured_sweeps", 1) == 0 && share_off_scale(set) > 0.5)
        cautions[1] = br_arena_printf(
            &job->arena,
            "%s knows only simulated levels, and most sweeps peak under 6 dB or over 60 dB above "
            "their noise floor; state it with floor=DB after the source.",
            label);
}

static void caution(br_job *job, const br_method_spec *spec, const br_sweeps *set, json_t *json)
{
    json_object_update_new(json, json_pack("{so sI}", "model", br_json_text(spec->model->name),
                                           "trained_samples",
                                           (json_int_t)count_trained(spec->model, set)));
    const char *cautions[2];
    br_sweep_model_cautions(job, spec->label, spec->model, set, cautions);
    for (size_t i = 0; i < BR_COUNT(cautions); i++)
        if (cautions[i])
            br_job_print(job, "%s\n", cautions[i]);
}

/* Models that look back or ahead decide how all the methods are scored, unless the user does. */
static void follow_models(const br_job *job, const br_method_spec *specs, size_t count,
                          br_eval_settings *settings)
{
    for (const br_method_spec *spec = specs; spec < specs + count; spec++) {
        if (!spec->model)
            continue;
        settings->in_order |= br_sweep_model_remembers(spec->model);
        if (!br_job_is_set(job, "eval.ahead"))
            settings->ahead =
                br_max_size(settings->ahead, br_sweep_model_count(spec->model, "ahead"));
    }
}

static void describe(br_job *job, const br_eval_settings *settings, const br_sweeps *set,
                     size_t samples)
{
    const size_t candidates = br_sweep_candidates(&set->book);
    json_object_update_new(
        job->json, json_pack("{so sI sI sI sb sI}", "origin", br_json_text(set->origin), "samples",
                             (json_int_t)samples, "beams", (json_int_t)set->book.count,
                             "candidates", (json_int_t)candidates, "in_order", settings->in_order,
                             "ahead", (json_int_t)settings->ahead));
    br_job_print(job, "\n%zu recorded sweeps (%s) of %zu beams, with %zu candidates in Set A. %s\n",
                 samples, set->origin, set->book.count, candidates,
                 settings->in_order ? "Each group was played in order."
                                    : "Nothing was remembered between sweeps.");
    if (settings->ahead)
        br_job_print(job, "Each choice is judged %zu samples later\n", settings->ahead);
}

static br_status score_all(br_job *job, br_eval_settings settings, const br_method_spec *specs,
                           size_t count, const br_sweeps *set, br_error *err)
{
    follow_models(job, specs, count, &settings);
    json_t *methods = json_object();
    json_object_set_new(job->json, "methods", methods);
    br_report_table table = br_sweep_score_table(&job->arena, "method");
    br_sweep_score score = {0};
    for (const br_method_spec *spec = specs; spec < specs + count; spec++) {
        br_sweep_scoring scoring = br_job_sweep_scoring(job, spec->name, spec->model);
        scoring.in_order = settings.in_order;
        scoring.watches = settings.in_order && br_job_is_set(job, "gmm.least_hit_rate");
        scoring.ahead = settings.ahead;
        scoring.keep_choices = settings.choices_out != NULL;
        if (br_score_on_sweeps(&scoring, set, job->monitor, &job->arena, &score, err))
            return err->status;
        json_object_set_new(methods, spec->label, br_sweep_score_json(&score, set));
        br_sweep_score_row(&table, spec->label, &score, set);
    }
    if (br_arena_check(&job->arena, err))
        return err->status;
    br_report_table_print(&table, job->table);
    describe(job, &settings, set, score.samples);
    for (const br_method_spec *spec = specs; spec < specs + count; spec++)
        if (spec->model)
            caution(job, spec, set, json_object_get(methods, spec->label));
    const br_tensor choices = {BR_I64, 2, {set->count, score.most_probes + 1}, score.choices};
    return settings.choices_out ? br_npy_write(settings.choices_out, &choices, err) : BR_OK;
}

br_status br_eval_sweeps(br_job *job, const br_eval_settings *settings, const br_method_spec *specs,
                         size_t count, br_error *err)
{
    if (!br_job_is_set(job, "methods"))
        count = 1; /* the other usual methods need phases */
    if (settings->weights_out)
        return br_fail(err, BR_INPUT,
                       "on sweeps methods choose beams; save them with --choices-out");
    if (settings->choices_out && count > 1) {
        br_error_set(err, BR_INPUT, "it holds one method's choices; give one --method");
        return br_job_blame(job, "eval.choices_out", err);
    }
    br_sweeps *set = NULL;
    const bool failed =
        br_job_require(job, "data", err) ||
        br_sweeps_load(job->common.data, job->common.pnr_db, job->monitor, &set, err) ||
        (settings->unseen && leave_out_trained(job, set, specs, count, err)) ||
        score_all(job, *settings, specs, count, set, err);
    br_sweeps_destroy(set);
    return failed ? err->status : BR_OK;
}
