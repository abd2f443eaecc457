/* The plots and tables of one calibration. */
#include <stdlib.h>

#include "calibration/pattern.h"
#include "results/report/calibration.h"

#define SHOWN_ELEMENTS 6
#define MOST_SHOWN_STATES 128
#define ANGLES 13 /* from -60 to 60 degrees */
#define PATTERN_DEPTH_DB 40
#define LISTED_STATES 8
#define INTERVAL 1.96 /* standard deviations */

enum { BEFORE, AFTER, STAGES };
static const char *const stage_names[STAGES] = {"before", "after"};
static const int stage_colors[STAGES] = {BR_GREY, 0};

/* Complex values as the two plots want them; [count] each. */
typedef struct {
    double *gain_db, *phase_deg, *gain_interval, *phase_interval;
} polar;

static polar new_polar(br_arena *arena, size_t count)
{
    return (polar){BR_NEW(arena, double, count), BR_NEW(arena, double, count),
                   BR_NEW(arena, double, count), BR_NEW(arena, double, count)};
}

static void set_polar(const polar *values, size_t index, br_cf value, float deviation)
{
    values->gain_db[index] = br_db(br_power(value));
    values->phase_deg[index] = br_degrees(cargf(value));
    values->gain_interval[index] = fmin(INTERVAL * br_gain_deviation(value, deviation), 20);
    values->phase_interval[index] = fmin(INTERVAL * br_phase_deviation(value, deviation), 180);
    if (isnan(deviation))
        values->gain_interval[index] = values->phase_interval[index] = NAN;
}

static void add_map(br_page *page, br_geometry geometry, const double *values,
                    const double *intervals, br_axis scale, const char *caption)
{
    br_plot plot = {.x.label = "element", .y = scale};
    if (geometry.rows > 1)
        plot = (br_plot){.x.label = "column",
                         .y.label = "row",
                         .heat = {values, geometry.columns, geometry.rows, scale,
                                  scale.max > scale.min, .grey = false}};
    else
        br_plot_add(&plot, (br_trace){BR_POINTS, .count = geometry.columns, .y = values,
                                      .error = intervals});
    br_page_plot(page, &plot, caption);
}

static br_status add_elements(br_page *page, const br_calibration *entry, br_arena *arena,
                              br_error *err)
{
    const br_table *table = entry->result.table;
    const polar errors = new_polar(arena, table->elements);
    char *list = NULL;
    size_t size;
    if (br_arena_check(arena, err))
        return err->status;
    FILE *stream = open_memstream(&list, &size);
    if (!stream)
        return br_fail(err, BR_MEMORY, "out of memory");
    fputs("element  gain dB     95%  phase deg     95%  health\n", stream);
    for (size_t e = 0; e < table->elements; e++) {
        set_polar(&errors, e, table->error[e], table->error_deviation[e]);
        fprintf(stream, "%7zu %8.2f %7.2f %10.1f %7.1f  %s%s\n", e, errors.gain_db[e],
                errors.gain_interval[e], errors.phase_deg[e], errors.phase_interval[e],
                br_element_health_names[table->health[e]], table->left_out[e] ? ", left out" : "");
        if (table->health[e] == BR_ELEMENT_DEAD)
            errors.gain_db[e] = errors.phase_deg[e] = NAN;
    }
    fclose(stream);
    add_map(page, entry->conditions.geometry, errors.phase_deg, errors.phase_interval,
            (br_axis){"phase error (deg)", .min = -180, .max = 180},
            "Each element's phase error, averaged over its states. Dead elements are blank.");
    add_map(page, entry->conditions.geometry, errors.gain_db, errors.gain_interval,
            (br_axis){.label = "gain error (dB)"}, "Its gain error. Any bars are 95% intervals.");
    br_page_listing(page, "Every element", list ? list : "");
    free(list);
    return BR_OK;
}

/* The states to draw: in order of code or, for a vector modulator, round its largest circle. */
static size_t choose_states(const br_table *table, size_t *states, double *x)
{
    const bool circle = br_is_vector_modulator(table->nominal, table->states);
    const size_t count = br_min_size(table->states, MOST_SHOWN_STATES);
    for (size_t i = 0; i < count; i++) {
        const double turn = (double)i / (double)count;
        states[i] =
            circle ? br_nearest_state(table->nominal, table->states, br_phasor(2 * BR_PI * turn))
                   : i * table->states / count;
        x[i] = circle ? 360 * turn : (double)states[i];
    }
    return count;
}

static br_status add_states(br_page *page, const br_table *table, br_arena *arena, br_error *err)
{
    size_t states[MOST_SHOWN_STATES];
    double x[MOST_SHOWN_STATES];
    const size_t count = choose_states(table, states, x);
    const char *axis =
        br_is_vector_modulator(table->nominal, table->states) ? "set phase (deg)" : "state";
    br_plot phase = {.x.label = axis, .y.label = "phase error (deg)"};
    br_plot gain = {.x.label = axis, .y.label = "gain error (dB)"};
    const size_t stride = (table->elements + SHOWN_ELEMENTS - 1) / SHOWN_ELEMENTS;
    for (size_t e = 0; e < table->elements; e += stride) {
        const polar curve = new_polar(arena, count);
        const char *label = br_arena_printf(arena, "%zu", e);
        if (br_arena_check(arena, err))
            return err->status;
        if (table->health[e] == BR_ELEMENT_DEAD)
            continue;
        for (size_t i = 0; i < count; i++) {
            const br_cf expected = table->error[e] * table->nominal[states[i]];
            const size_t at = e * table->states + states[i];
            set_polar(&curve, i, table->response[at] / expected,
                      table->deviation[at] / cabsf(expected));
        }
        const bool first = phase.count == 0;
        br_trace trace = {count > LISTED_STATES ? BR_LINE : BR_LINE_POINTS,
                          label,
                          count,
                          x,
                          curve.phase_deg,
                          first ? curve.phase_interval : NULL,
                          .color = (int)phase.count};
        br_plot_add(&phase, trace);
        trace.y = curve.gain_db;
        trace.error = first ? curve.gain_interval : NULL;
        br_plot_add(&gain, trace);
    }
    br_page_plot(
        page, &phase,
        "State curves of some elements: phase against nominal, minus the element's mean error.");
    br_page_plot(page, &gain,
                 "How their gain follows the state. The first element has its 95% interval.");
    return BR_OK;
}

static double angle_deg(size_t index)
{
    return 120 * (double)index / (ANGLES - 1) - 60;
}

static void add_pattern(br_page *page, br_pattern patterns[STAGES], size_t angle, double *numbers)
{
    double *x = numbers + STAGES * BR_PATTERN_POINTS;
    const double top = 5 * ceil(patterns[AFTER].aimed_gain_db / 5 + 0.2);
    br_plot plot = {.x = {"azimuth (deg)", .min = -90, .max = 90},
                    .y = {"gain (dB), predicted", .min = top - PATTERN_DEPTH_DB, .max = top}};
    for (size_t stage = 0; stage < STAGES; stage++) {
        double *y = numbers + stage * BR_PATTERN_POINTS;
        for (size_t i = 0; i < BR_PATTERN_POINTS; i++) {
            x[i] = br_pattern_azimuth_deg(i);
            y[i] = patterns[stage].gain_db[i];
        }
        br_plot_add(&plot, (br_trace){BR_LINE, stage_names[stage], BR_PATTERN_POINTS, x, y,
                                      .color = stage_colors[stage]});
    }
    char caption[128];
    snprintf(caption, sizeof caption,
             "The beam to %g degrees, predicted from the table for isotropic elements.",
             angle_deg(angle));
    br_page_plot(page, &plot, caption);
}

static br_status add_beams(br_page *page, const br_calibration *entry, br_shifter **shifters,
                           br_arena *arena, br_error *err)
{
    const br_table *table = entry->result.table;
    br_pattern *patterns = BR_NEW(arena, br_pattern, (ANGLES * STAGES));
    double *numbers = BR_NEW(arena, double, ((STAGES + 1) * BR_PATTERN_POINTS));
    if (br_arena_check(arena, err) ||
        br_shifter_create_nominal(table->elements, table->states, table->nominal, &shifters[BEFORE],
                                  err) ||
        br_shifter_create(table, &shifters[AFTER], err))
        return err->status;
    for (size_t i = 0; i < ANGLES * STAGES; i++) {
        br_code codes[BR_MAX_ELEMENTS];
        const double azimuth = br_radians(angle_deg(i / STAGES));
        br_steer(shifters[i % STAGES], entry->conditions.geometry, azimuth, codes);
        br_table_pattern(table, entry->conditions.geometry, codes, azimuth, &patterns[i]);
    }
    for (size_t angle = ANGLES / 2; angle < ANGLES - 1; angle += ANGLES / 4)
        add_pattern(page, patterns + angle * STAGES, angle, numbers);
    br_page_header(page,
                   "beam (deg), predicted\tgain before (dB)\tafter\tpointing error before (deg)\t"
                   "after\tside lobe before (dB)\tafter");
    for (size_t angle = 0; angle < ANGLES; angle++) {
        const br_pattern *before = &patterns[angle * STAGES], *after = before + 1;
        br_page_row(page, "%g\t%.1f\t%.1f\t%.2f\t%.2f\t%.1f\t%.1f", angle_deg(angle),
                    before->aimed_gain_db, after->aimed_gain_db, before->pointing_deg,
                    after->pointing_deg, before->side_lobe_db, after->side_lobe_db);
    }
    return BR_OK;
}

static br_status add_stored_beams(br_page *page, const br_calibrated *result, br_arena *arena,
                                  br_error *err)
{
    const polar beams = new_polar(arena, result->beam_count);
    if (br_arena_check(arena, err))
        return err->status;
    for (size_t row = 0; row < result->beam_count; row++)
        set_polar(&beams, row, result->beams[row].value, result->beams[row].deviation);
    br_plot plot = {
        .x.label = "stored beam", .y.label = "gain (dB), measured", .width = 740, .height = 220};
    br_plot_add(&plot, (br_trace){BR_LINE_POINTS, .count = result->beam_count, .y = beams.gain_db,
                                  .error = beams.gain_interval});
    br_page_plot(page, &plot,
                 "Each stored beam towards the reference antenna, over the beams' mean power. Bars "
                 "are 95% intervals.");
    const bool has_phase = result->method == BR_CALIBRATE_COHERENT;
    br_page_header(page, "beam\tgain (dB)\t95%%%s", has_phase ? "\tphase (deg)\t95%" : "");
    for (size_t row = 0; row < result->beam_count; row++) {
        char phase[64] = "";
        if (has_phase)
            snprintf(phase, sizeof phase, "\t%.1f\t%.1f", beams.phase_deg[row],
                     beams.phase_interval[row]);
        if (isfinite(beams.gain_db[row]))
            br_page_row(page, "%zu\t%.2f\t%.2f%s", row, beams.gain_db[row],
                        beams.gain_interval[row], phase);
        else
            br_page_row(page, "%zu\tunder the noise", row);
    }
    return BR_OK;
}

br_status br_page_calibration(br_page *page, const br_calibration *entry, br_arena *arena,
                              br_error *err)
{
    const br_table *table = entry->result.table;
    br_shifter *shifters[STAGES] = {0};
    const bool failed = table ? add_elements(page, entry, arena, err) ||
                                    add_states(page, table, arena, err) ||
                                    add_beams(page, entry, shifters, arena, err)
                              : add_stored_beams(page, &entry->result, arena, err) != BR_OK;
    for (size_t stage = 0; stage < STAGES; stage++)
        br_shifter_destroy(shifters[stage]);
    return failed ? err->status : BR_OK;
}
