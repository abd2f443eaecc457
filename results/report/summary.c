#include "results/report/summary.h"

#include <math.h>
#include <string.h>

#include "formats/json.h"

static double number(const json_t *value)
{
    return json_is_number(value) ? json_number_value(value) : NAN;
}

const double *br_summary_list(br_arena *arena, const json_t *json, const char *path, size_t count,
                              double scale)
{
    const json_t *list = br_json_at(json, path);
    double *values = BR_NEW(arena, double, count);
    for (size_t i = 0; values && i < count; i++)
        values[i] = scale * number(json_array_get(list, i));
    return values;
}

const char *br_summary_figure(br_arena *arena, const json_t *json, const char *path, int decimals)
{
    return br_cell_text(arena, br_json_cell(json, path), 1, decimals);
}

int br_rate_decimals(double rate)
{
    return fabs(rate) < 0.1 ? 4 : 2;
}

const char *br_summary_label(const json_t *summary)
{
    const char *origin = br_json_string(summary, "origin", "");
    if (!json_object_get(summary, "emulation"))
        return origin;
    return strcmp(origin, "hardware") ? "emulated channel, twin" : "emulated channel, real RF";
}

const char *br_summary_origin(const json_t *summary)
{
    const char *origin = br_json_string(summary, "origin", "");
    if (json_object_get(summary, "emulation"))
        return strcmp(origin, "hardware")
                   ? "A rehearsal of 'emulated channel, real RF' on the twin, and not on hardware."
                   : "Measured on hardware: emulated channel, real RF.";
    if (!strcmp(origin, "twin"))
        return "Measured on the twin, beamrig's emulated lab, and not on hardware.";
    if (!strcmp(origin, "hardware"))
        return "Measured on hardware.";
    if (!strcmp(origin, "replay"))
        return "Replayed from a recording; nothing was transmitted.";
    return origin;
}

void br_summary_add_curves(br_arena *arena, const json_t *summary, const json_t *method,
                           const char *label, int color, br_plot *plot)
{
    const size_t count = json_array_size(br_json_at(summary, "curve.snr_db"));
    br_trace trace = {
        .count = count,
        .x = br_summary_list(arena, summary, "curve.snr_db", count, 1),
        .y = br_summary_list(arena, method, "curve.simulated_rate", count, 1),
        .error = br_summary_list(arena, method, "curve.simulated_rate_ci", count, 1),
        .color = color,
        .dashed = true,
    };
    br_plot_add(plot, trace);
    trace.kind = BR_LINE_POINTS;
    trace.label = label;
    trace.dashed = false;
    trace.y = br_summary_list(arena, method, "curve.measured_rate", count, 1);
    trace.error = br_summary_list(arena, method, "curve.measured_rate_ci", count, 1);
    br_plot_add(plot, trace);
}

double br_summary_panel_width(const json_t *methods)
{
    const size_t count = json_object_size(methods);
    return BR_PAGE_WIDTH / (count == 3 || count > 4 ? 3 : 2);
}
