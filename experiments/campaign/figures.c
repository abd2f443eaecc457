#include "experiments/campaign/results.h"

#include <string.h>

#include "formats/json.h"

typedef struct {
    const char *key, *name, *label, *unit;
    size_t count;
} axis;

enum { AXES = 3 };

const char *br_campaign_label(br_arena *arena, const json_t *row)
{
    const char *method = br_json_string(row, "method", ""),
               *model = br_json_string(row, "model", NULL);
    const char *file = model && strrchr(model, '/') ? strrchr(model, '/') + 1 : model;
    const char *label =
        file ? br_arena_printf(arena, "%s, %.*s", method, (int)strcspn(file, "."), file) : method;
    return label ? label : method;
}

/* Rows that differ only along one axis share a label, and so a line. */
static const char *line_label(br_arena *arena, const json_t *row, const axis *axes,
                              const axis *along)
{
    const char *label = br_campaign_label(arena, row);
    for (const axis *other = axes; other < axes + AXES && label; other++)
        if (other != along && other->count > 1)
            label = br_arena_printf(arena, "%s, %s %g%s", label, other->label,
                                    br_json_number(row, other->key, NAN), other->unit);
    return label ? label : "";
}

static void add_line(br_arena *arena, const char *label, const json_t *rows, const axis *along,
                     br_plot *plot)
{
    const size_t count = json_array_size(rows);
    double *x = BR_NEW(arena, double, 3 * count);
    for (size_t i = 0; x && i < count; i++) {
        const json_t *row = json_array_get(rows, i);
        x[i] = br_json_number(row, along->key, NAN);
        x[count + i] = br_json_number(row, "measured_rate", NAN);
        x[2 * count + i] = br_json_number(row, "measured_rate_ci", NAN);
    }
    if (x)
        br_plot_add(plot, (br_trace){BR_LINE_POINTS, label, count, x, x + count, x + 2 * count,
                                     .color = (int)plot->count});
}

static br_status draw(const json_t *rows, const axis *axes, const axis *along, br_study *study,
                      br_error *err)
{
    br_arena *arena = &study->job->arena;
    json_t *lines = json_object(), *row;
    size_t i;
    json_array_foreach (rows, i, row) {
        const char *label = line_label(arena, row, axes, along);
        if (!json_object_get(lines, label))
            json_object_set_new(lines, label, json_array());
        json_array_append(json_object_get(lines, label), row);
    }
    br_plot plot = {.x.label =
                        br_arena_printf(arena, "%s%s", along->label, *along->unit ? " (dB)" : ""),
                    .y.label = "measured rate (bit/s/Hz)"};
    const char *label;
    br_status status = BR_OK;
    if (json_object_size(lines) > BR_MAX_TRACES) {
        br_study_note(study, "The figure against %s is left out: it would have %zu lines.",
                      along->label, json_object_size(lines));
    } else {
        json_object_foreach (lines, label, row)
            add_line(arena, label, row, along, &plot);
        status = br_arena_check(arena, err)
                     ? err->status
                     : br_study_write_figure(study, along->name, &plot, NULL, err);
    }
    json_decref(lines);
    return status;
}

br_status br_campaign_figures(const br_campaign *plan, const json_t *rows, br_study *study,
                              br_error *err)
{
    const br_campaign_settings *s = &plan->settings;
    const axis axes[AXES] = {{"pnr_db", "pnr", "PNR", " dB", s->pnr.count},
                             {"snr_db", "snr", "SNR", " dB", s->snr.count},
                             {"probes", "probes", "probes", "", s->probes.count}};
    for (const axis *along = axes; along < axes + AXES; along++)
        if (along->count > 1 && draw(rows, axes, along, study, err))
            return err->status;
    return BR_OK;
}
