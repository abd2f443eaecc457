/* summary.json from a run's tallies. docs/reference/run-folder.md describes each name. */
#include <stdio.h>
#include <string.h>

#include "base/spelling.h"
#include "calibration/file.h"
#include "formats/json.h"
#include "results/notes.h"
#include "results/run/tally.h"

static void put(json_t *object, const char *name, double value)
{
    json_object_set_new(object, name, br_json_real(value));
}

static void put_count(json_t *object, const char *name, size_t count)
{
    json_object_set_new(object, name, json_integer((json_int_t)count));
}

/* The member of that name, made from `empty` if it is missing. */
static json_t *member(json_t *object, const char *name, json_t *empty(void))
{
    if (!json_object_get(object, name))
        json_object_set_new(object, name, empty());
    return json_object_get(object, name);
}

/* An object that is new, in place of any from an earlier summary. */
static json_t *fresh(json_t *object, const char *name)
{
    json_object_del(object, name);
    return member(object, name, json_object);
}

static void put_percentiles(json_t *json, const br_histogram *histogram)
{
    static const double percents[] = {0, 1, 5, 10, 25, 50, 75, 90, 95, 99, 99.9, 100};
    put(json, "p50_s", br_histogram_percentile(histogram, 50));
    put(json, "p99_s", br_histogram_percentile(histogram, 99));
    json_object_set_new(json, "percent", br_json_reals(percents, BR_COUNT(percents)));
    for (size_t i = 0; i < BR_COUNT(percents); i++)
        json_array_append_new(member(json, "seconds", json_array),
                              br_json_real(br_histogram_percentile(histogram, percents[i])));
}

static void put_means(json_t *object, const char *name, const br_run_tally *t,
                      const br_result_column *column, const br_ratio *means)
{
    const size_t count = column->per_snr ? t->columns->config->curve_points : 1;
    double values[BR_MAX_CURVE_POINTS], intervals[BR_MAX_CURVE_POINTS];
    char interval_name[128];
    if (!count)
        return;
    for (size_t i = 0; i < count; i++) {
        const br_figure mean = br_ratio_figure(&means[i], &t->grouping);
        values[i] = column->in_db ? br_db(mean.value) : mean.value;
        intervals[i] = column->in_db ? br_db(1 + mean.interval / mean.value) : mean.interval;
    }
    json_object_set_new(object, name,
                        column->per_snr ? br_json_reals(values, count) : br_json_real(*values));
    snprintf(interval_name, sizeof interval_name, "%s_ci", name);
    if (column->reduction == BR_MEAN_WITH_INTERVAL)
        json_object_set_new(object, interval_name,
                            column->per_snr ? br_json_reals(intervals, count)
                                            : br_json_real(*intervals));
}

static void put_column(json_t *object, const br_run_tally *t, const br_result_column *column,
                       const br_column_tally *tally)
{
    const char *name = column->json;
    for (const char *dot; (dot = strchr(name, '.')); name = dot + 1) {
        char parent[64];
        snprintf(parent, sizeof parent, "%.*s", (int)(dot - name), name);
        object = member(object, parent, json_object);
    }
    if (column->reduction == BR_TOTAL)
        put_count(object, name, (size_t)tally->value);
    else if (column->reduction == BR_LARGEST)
        put(object, name, tally->value);
    else if (column->reduction == BR_PERCENTILES)
        put_percentiles(fresh(object, name), tally->histogram);
    else
        put_means(object, name, t, column, tally->means);
}

static void put_method(json_t *summary, const br_run_tally *t, size_t method)
{
    const br_run_folder_config *config = t->columns->config;
    const br_method_tally *m = &t->methods[method];
    json_t *json =
        member(member(summary, "methods", json_object), config->names[method], json_object);
    for (size_t c = 0; c < t->columns->count; c++) {
        const br_result_column *column = &t->columns->of[method][c];
        if (br_is_tallied(column, method))
            put_column(column->per_run ? summary : json, t, column, &m->columns[c]);
    }
    const size_t predicted = (size_t)br_run_tally_value(t, method, "predicted_frames");
    json_object_set_new(json, "rate_kind",
                        json_string(!predicted                        ? "measured"
                                    : predicted == t->grouping.frames ? "predicted"
                                                                      : "partly predicted"));
    json_object_del(json, "metrics");
    for (const char *const *name = config->metrics[method]; name && *name; name++)
        json_array_append_new(member(json, "metrics", json_array), json_string(*name));
    json_t *fallbacks = fresh(json_object_get(json, "shortlist"), "fallbacks");
    for (br_fallback cause = BR_NO_FALLBACK + 1; cause < BR_FALLBACKS; cause++)
        put_count(fallbacks, br_fallback_name(cause), m->fallbacks[cause]);
    if (!m->has_shortlist)
        json_object_del(json, "shortlist");
}

static void put_complex(json_t *object, const char *name, const br_cf *values, size_t count)
{
    if (values)
        json_object_set_new(object, name, br_complexes_json(values, count));
}

static void put_example(json_t *json, const br_run_tally *t)
{
    const br_run_folder_config *config = t->columns->config;
    const br_frame *frame = &t->example;
    put_count(json, "frame", frame->number);
    put_complex(json, "channel", frame->channel, t->entries);
    for (size_t i = 0; i < frame->methods; i++) {
        const br_turn *turn = &frame->turns[i];
        json_t *method = fresh(member(json, "methods", json_object), config->names[i]);
        put(method, "measured_rate", turn->rates.measured);
        for (br_end end = 0; end < BR_ENDS; end++) {
            json_t *beam = fresh(method, br_end_names[end]);
            put_complex(beam, "weights", turn->weights[end], br_elements(config->geometry[end]));
            if (turn->index[end] >= 0)
                put_count(beam, "index", (size_t)turn->index[end]);
        }
        put_complex(method, "symbols", turn->symbols, BR_PAYLOAD_SHOWN);
    }
}

static void note_faults_and_levels(json_t *summary, const br_run_tally *t)
{
    const size_t good = t->grouping.frames;
    const double noise_added = br_run_tally_value(t, 0, "frames_with_added_noise");
    const double under_level = br_run_tally_value(t, 0, "frames_under_level");
    char kinds[BR_FAULT_KINDS * 56] = "", *end = kinds;
    for (unsigned kind = 0; kind < BR_FAULT_KINDS; kind++)
        if (t->faults[kind])
            end += sprintf(end, "%s%.31s %zu", end > kinds ? ", " : "", br_fault_name(kind),
                           t->faults[kind]);
    if (good < t->frames)
        br_summary_note(summary,
                        "%zu of %zu frames had faults and are left out of the averages (%s).",
                        t->frames - good, t->frames, kinds);
    if (noise_added > 0)
        br_summary_note(
            summary,
            "In %.0f of %zu frames a level was reached by adding noise to the received samples.",
            noise_added, good);
    if (under_level > 0)
        br_summary_note(summary,
                        "In %.0f of %zu frames a level was not reached: the transmit limit kept it "
                        "up to %.1f dB lower than asked.",
                        under_level, good, br_run_tally_value(t, 0, "max_shortfall_db"));
}

static bool left_codebook(const br_run_tally *t, size_t method)
{
    return br_run_tally_value(t, method, "frames_outside_codebook") > 0;
}

static void note_other_beams(json_t *summary, const br_run_tally *t)
{
    const br_run_folder_config *config = t->columns->config;
    char names[BR_MAX_METHODS * 48] = "";
    for (size_t i = 0; i < config->methods; i++)
        if (left_codebook(t, i))
            br_list_name(names, sizeof names, config->names[i]);
    if (*names)
        br_summary_note(summary,
                        "With no timed steps, probes share no phase, and the bound is the best "
                        "beam of the codebook. Other beams can be better, so a share may pass "
                        "100%%, and they have no simulated rate. These used other beams: %s.",
                        names);
}

static void note_method(json_t *summary, const br_run_tally *t, size_t method)
{
    const char *name = t->columns->config->names[method];
    const double predicted = br_run_tally_value(t, method, "predicted_frames");
    const double made_probes = br_run_tally_value(t, method, "made_probes");
    const double simulated = br_run_tally_value(t, method, "simulated_rate");
    if (predicted > 0)
        br_summary_note(
            summary,
            "%s: in %.0f of %zu frames its beam was never sent, so its rate is predicted from "
            "the survey, without the array's and the radio's errors.",
            name, predicted, t->grouping.frames);
    if (br_falls_short(br_run_tally_value(t, method, "measured_rate"), simulated))
        br_summary_note(summary,
                        "%s measures under half of its simulated rate, so the rig is at fault "
                        "and not the method: see the loss budget, and run `beamrig doctor`.",
                        name);
    if (made_probes > 0)
        br_summary_note(summary,
                        "%s: %.0f probes were never sent, and are made from a full sounding.", name,
                        made_probes);
    if (t->grouping.frames && isnan(simulated) && !left_codebook(t, method) &&
        json_is_false(json_object_get(summary, "complete")))
        br_summary_note(summary,
                        "%s: its simulated rate was not measured. That of a plain function is "
                        "computed only after the last frame.",
                        name);
}

void br_run_tally_put_figures(const br_run_tally *self, json_t *summary)
{
    const br_run_folder_config *config = self->columns->config;
    put_count(summary, "frames", self->frames);
    put_count(summary, "faulty_frames", self->frames - self->grouping.frames);
    json_object_set_new(summary, "faults", br_faults_json(self->faults));
    json_object_set_new(summary, "intervals_over",
                        json_string(self->grouping.positions > 1 ? "positions" : "frames"));
    member(summary, "notes", json_array);
    json_object_set_new(fresh(summary, "curve"), "snr_db",
                        br_json_reals(config->curve_snr_db, config->curve_points));
    note_faults_and_levels(summary, self);
    note_other_beams(summary, self);
    for (size_t i = 0; i < config->methods; i++) {
        put_method(summary, self, i);
        note_method(summary, self, i);
    }
    br_summary_advise(summary, self->faults);
    if (self->grouping.positions == 1)
        br_summary_note(summary,
                        "All frames are from one position, so the intervals show only how well the "
                        "result repeats there.");
}

void br_run_tally_summarise(const br_run_tally *self, json_t *summary)
{
    const br_run_folder_config *config = self->columns->config;
    json_object_set_new(summary, "format", json_string(BR_RUN_FORMAT));
    put_count(summary, "format_version", BR_RUN_FORMAT_VERSION);
    json_object_set_new(summary, "beamrig_version", json_string(config->version));
    json_object_set_new(summary, "origin", json_string(config->origin));
    put_count(summary, "seed", config->seed);
    for (br_end end = 0; end < BR_ENDS; end++) {
        json_t *array =
            member(member(summary, "arrays", json_object), br_end_names[end], json_object);
        put_count(array, "columns", config->geometry[end].columns);
        put_count(array, "rows", config->geometry[end].rows);
        put(array, "spacing", config->geometry[end].spacing);
        put_count(array, "stored_beams", config->stored_beams[end]);
    }
    const bool codebook = config->stored_beams[BR_TX] || config->stored_beams[BR_RX];
    put(summary, "pnr_db", config->pnr_db);
    json_object_set_new(summary, "pnr_kind", json_string(codebook ? "codebook PNR" : "PNR"));
    put(summary, "snr_db", config->snr_db);
    br_run_tally_put_figures(self, summary);
    if (self->grouping.frames)
        put_example(fresh(summary, "example"), self);
}
