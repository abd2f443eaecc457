#include "results/sound/report.h"

#include "base/stats.h"
#include "formats/json.h"
#include "results/notes.h"

#define SHOWN_RANGE_DB 50.0
#define SHOWN_AFTER 24 /* taps past the last path */

typedef struct {
    br_report report;
    const br_sound_results *results;
    const br_beam_sweep *sweep;
    size_t beams, taps;
    size_t shown;     /* taps that the plots show */
    double *power;    /* [beams][taps] of the first frame, or the mean of one room's */
    double *delay_ns; /* [taps] */
} sound_writer;

static const br_report_column path_columns[] = {
    {.key = "frame"},
    {"delay_s", "delay ns", .decimals = 1, .scale = 1e9},
    {"power_db", "power dB", .decimals = 2},
    {"tx_beam", "tx beam", .decimals = 0},
    {"tx_azimuth_deg", "tx azimuth °", .decimals = 1},
    {"rx_beam", "rx beam", .decimals = 0},
    {"rx_azimuth_deg", "rx azimuth °", .decimals = 1},
};
#define FIRST_BEAM_COLUMN 3

static const br_report_column frame_columns[] = {
    {"frame", "frame", .decimals = 0},
    {"position", "position", .decimals = 0},
    {"time_s", "time s", .decimals = 3},
    {"repeats", "repeats", .decimals = 0},
    {"pnr_db", "PNR dB", .decimals = 1},
    {"path_gain_db", "path gain dB", .decimals = 1},
    {"paths", "paths", .decimals = 0},
    {"mean_delay_s", "mean delay ns", .decimals = 1, .scale = 1e9},
    {"delay_spread_s", "delay spread ns", .decimals = 1, .scale = 1e9},
    {"dynamic_range_db", "dynamic range dB", .decimals = 1},
};

static double strongest(const br_delay_figures *figures)
{
    double most = 0;
    for (size_t i = 0; i < figures->count; i++)
        most = fmax(most, figures->arrivals[i].power);
    return most;
}

/* The pair that has most power at a delay; `beams` if the taps do not reach it. */
static size_t pair_at(const sound_writer *w, size_t row, double delay)
{
    const long tap = lround(delay) + (long)w->results->sounder->early;
    if (tap < 0 || tap >= (long)w->taps)
        return w->beams;
    const br_cf *cir = w->results->cir + row * w->beams * w->taps + tap;
    size_t best = 0;
    for (size_t pair = 1; pair < w->beams; pair++)
        best = br_power(cir[pair * w->taps]) > br_power(cir[best * w->taps]) ? pair : best;
    return best;
}

static br_report_table path_table(const sound_writer *w, const br_report_column *columns,
                                  size_t rows)
{
    const br_sound_results *results = w->results;
    const size_t senders = w->sweep->ends[BR_TX].count;
    br_report_table table = {w->report.arena, columns, .column_count = BR_COUNT(path_columns)};
    for (size_t row = 0; row < rows; row++) {
        const br_delay_figures *figures = &results->figures[row];
        for (const br_arrival *a = figures->arrivals; a < figures->arrivals + figures->count; a++) {
            const size_t pair = pair_at(w, row, a->delay);
            BR_ADD_CELLS(&table, br_integer_cell(results->frame[row]),
                         br_number_cell(a->delay / results->sample_rate),
                         br_number_cell(br_db(a->power / strongest(figures))));
            for (br_end end = 0; end < BR_ENDS; end++) {
                const size_t beam = end == BR_TX ? pair % senders : pair / senders;
                if (pair < w->beams && w->sweep->ends[end].width)
                    BR_ADD_CELLS(&table, br_integer_cell((long long)beam),
                                 br_number_cell(w->sweep->ends[end].azimuth_deg[beam]));
                else
                    BR_ADD_CELLS(&table, br_number_cell(NAN), br_number_cell(NAN));
            }
        }
    }
    return table;
}

static br_status show_paths(const sound_writer *w, br_error *err)
{
    br_report_column columns[BR_COUNT(path_columns)];
    for (size_t i = 0; i < BR_COUNT(columns); i++) {
        columns[i] = path_columns[i];
        if (i >= FIRST_BEAM_COLUMN && !w->sweep->ends[(i - FIRST_BEAM_COLUMN) / 2].width)
            columns[i].heading = NULL;
    }
    const br_report_table first = path_table(w, columns, 1);
    br_page_heading(w->report.page, "The paths of the first frame");
    fputs("The paths of the first frame:\n", w->report.text);
    br_report_show(&w->report, &first);
    json_object_set_new(w->report.json, "paths", br_report_table_json(&first));
    columns[0].heading = "frame";
    const br_report_table all = path_table(w, columns, w->results->frames);
    return br_report_save(&w->report, "paths", &all, err);
}

static br_status show_frames(const sound_writer *w, br_error *err)
{
    static const br_report_column columns[] = {
        {"frames", "frames", .decimals = 0},
        {"faulty_frames", "faulty", .decimals = 0},
        {"delay_spread_s", "delay spread ns", 1, 1e9, "delay_spread_s_ci"},
        {"mean_delay_s", "mean delay ns", 1, 1e9, "mean_delay_s_ci"},
        {"dynamic_range_db", "dynamic range dB", .decimals = 1},
    };
    const br_sound_results *r = w->results;
    br_report_table frames = {w->report.arena, frame_columns,
                              .column_count = BR_COUNT(frame_columns)};
    br_report_table means = {w->report.arena, columns, .column_count = BR_COUNT(columns)};
    br_tally spread = {0}, mean = {0}, range = {0};
    for (size_t row = 0; row < r->frames; row++) {
        const br_delay_figures *f = &r->figures[row];
        const double range_db = br_db(strongest(f) / f->floor);
        br_tally_add(&spread, f->spread / r->sample_rate);
        br_tally_add(&mean, f->mean / r->sample_rate);
        br_tally_add(&range, range_db);
        BR_ADD_CELLS(&frames, br_integer_cell(r->frame[row]), br_integer_cell(r->position[row]),
                     br_number_cell(r->time_s[row]), br_integer_cell(r->repeats[row]),
                     br_number_cell(r->pnr_db[row]), br_number_cell(r->path_gain_db[row]),
                     br_integer_cell((long long)f->count), br_number_cell(f->mean / r->sample_rate),
                     br_number_cell(f->spread / r->sample_rate), br_number_cell(range_db));
    }
    BR_ADD_CELLS(&means, br_integer_cell((long long)(r->frames + r->faulty)),
                 br_integer_cell((long long)r->faulty),
                 br_estimate_cell(spread.mean, br_tally_interval(&spread)),
                 br_estimate_cell(mean.mean, br_tally_interval(&mean)), br_number_cell(range.mean));
    br_report_show_row(&w->report, &means);
    return br_report_save(&w->report, "frames", &frames, err);
}

static void take_powers(sound_writer *w)
{
    const br_sound_results *r = w->results;
    const size_t frames = r->one_room ? r->frames : 1, size = w->beams * w->taps;
    const double early = (double)r->sounder->early;
    for (size_t i = 0; i < frames * size; i++)
        w->power[i % size] += br_power(r->cir[i]) / (double)frames;
    for (size_t tap = 0; tap < w->taps; tap++)
        w->delay_ns[tap] = 1e9 * ((double)tap - early) / r->sample_rate;
    for (const br_delay_figures *f = r->figures; f < r->figures + frames; f++)
        w->shown = br_max_size(w->shown, (size_t)(f->arrivals[f->count - 1].delay + early));
    w->shown = br_min_size(w->shown + SHOWN_AFTER, w->taps);
}

/* Turns powers into dB under the largest. */
static void to_relative_db(double *values, size_t count)
{
    double most = 0;
    for (size_t i = 0; i < count; i++)
        most = fmax(most, values[i]);
    for (size_t i = 0; i < count; i++)
        values[i] = br_db(fmax(values[i] / most, 1e-12));
}

static br_status plot_profile(const sound_writer *w, br_error *err)
{
    double *profile = BR_NEW(w->report.arena, double, w->taps);
    if (br_arena_check(w->report.arena, err))
        return err->status;
    for (size_t i = 0; i < w->beams * w->taps; i++)
        profile[i % w->taps] += w->power[i];
    to_relative_db(profile, w->taps);
    br_plot plot = {.x.label = "delay (ns)", .y.label = "power (dB)"};
    br_plot_add(&plot, (br_trace){.count = w->taps, .x = w->delay_ns, .y = profile});
    return br_report_figure(&w->report, "profile", &plot,
                            "The power delay profile, as a mean over the beams.", err);
}

/* A line's DFT beams are evenly spaced in the sine of their angle. Other beams go by their order.
 */
static br_axis beam_axis(const sound_writer *w, br_end end)
{
    const br_swept_end *at = &w->sweep->ends[end];
    const double low = sin(br_radians(at->azimuth_deg[at->by_angle[0]]));
    const double high = sin(br_radians(at->azimuth_deg[at->by_angle[at->count - 1]]));
    const double step = (high - low) / (double)(at->count - 1);
    bool even = step > 0;
    for (size_t i = 0; i < at->count; i++)
        even &= fabs(sin(br_radians(at->azimuth_deg[at->by_angle[i]])) - low - step * (double)i) <
                step / 4;
    const char *form = even ? "sin(azimuth)" : isnan(low) ? "beam" : "beams, by azimuth";
    const char *label = br_arena_printf(w->report.arena, "%s %s", br_end_names[end], form);
    return even ? (br_axis){label, .min = low - step / 2, .max = high + step / 2}
                : (br_axis){.label = label};
}

static size_t pair_of(const sound_writer *w, size_t tx_place, size_t rx_place)
{
    const br_swept_end *ends = w->sweep->ends;
    return ends[BR_RX].by_angle[rx_place] * ends[BR_TX].count + ends[BR_TX].by_angle[tx_place];
}

static br_status plot_map(const sound_writer *w, const char *stem, br_plot *plot, double *values,
                          const char *caption, br_error *err)
{
    to_relative_db(values, plot->heat.columns * plot->heat.rows);
    plot->heat.values = values;
    plot->heat.scale = (br_axis){"power (dB)", .min = -SHOWN_RANGE_DB, .max = 0};
    return br_report_plot(&w->report, stem, plot, caption, err);
}

static br_status plot_angle_delay(const sound_writer *w, br_end end, br_error *err)
{
    const size_t senders = w->sweep->ends[BR_TX].count, rows = w->sweep->ends[end].count;
    double *map = BR_NEW(w->report.arena, double, rows * w->shown);
    if (br_arena_check(w->report.arena, err))
        return err->status;
    for (size_t i = 0; i < w->beams; i++) {
        const double *power = w->power + pair_of(w, i % senders, i / senders) * w->taps;
        for (size_t tap = 0; tap < w->shown; tap++)
            map[(end == BR_TX ? i % senders : i / senders) * w->shown + tap] += power[tap];
    }
    const double half = 0.5e9 / w->results->sample_rate;
    br_plot plot = {
        .x = {"delay (ns)", .min = w->delay_ns[0] - half, .max = w->delay_ns[w->shown - 1] + half},
        .y = beam_axis(w, end),
        .heat = {.columns = w->shown, .rows = rows}};
    return plot_map(w, end == BR_TX ? "figure-angle-delay-tx" : "figure-angle-delay-rx", &plot, map,
                    "The angle-delay map.", err);
}

static br_status plot_pairs(const sound_writer *w, br_error *err)
{
    const size_t senders = w->sweep->ends[BR_TX].count, receivers = w->sweep->ends[BR_RX].count;
    double *map = BR_NEW(w->report.arena, double, w->beams);
    if (br_arena_check(w->report.arena, err))
        return err->status;
    const bool both = senders > 1 && receivers > 1;
    for (size_t i = 0; i < w->beams; i++) {
        const size_t pair = both ? pair_of(w, i % senders, i / senders) : i;
        for (size_t tap = 0; tap < w->taps; tap++)
            map[i] += w->power[pair * w->taps + tap];
    }
    if (both) {
        br_plot plot = {.x = beam_axis(w, BR_TX),
                        .y = beam_axis(w, BR_RX),
                        .heat = {.columns = senders, .rows = receivers}};
        return plot_map(w, "figure-pairs", &plot, map, "The beam-pair map, over all delays.", err);
    }
    to_relative_db(map, w->beams);
    br_plot plot = {.x.label = "beam", .y.label = "power (dB)"};
    br_plot_add(&plot, (br_trace){BR_LINE_POINTS, .count = w->beams, .y = map});
    return br_report_figure(&w->report, "pairs", &plot, "Each beam's power, over all delays.", err);
}

static br_status show_plots(sound_writer *w, br_error *err)
{
    w->power = BR_NEW(w->report.arena, double, w->beams * w->taps);
    w->delay_ns = BR_NEW(w->report.arena, double, w->taps);
    if (br_arena_check(w->report.arena, err))
        return err->status;
    take_powers(w);
    br_page_heading(w->report.page,
                    w->results->one_room ? "The mean over the frames" : "The first frame's user");
    if (plot_profile(w, err) || plot_pairs(w, err))
        return err->status;
    for (br_end end = 0; end < BR_ENDS; end++)
        if (w->sweep->ends[end].width && plot_angle_delay(w, end, err))
            return err->status;
    return BR_OK;
}

br_status br_sound_report(br_sound_results *results, json_t *summary, const char *configuration,
                          FILE *text, br_error *err)
{
    const br_beam_sweep *sweep = &results->sounder->sweep;
    sound_writer w = {{&results->arena, &results->dir, .text = text, .json = summary},
                      results,
                      sweep,
                      sweep->pairs.count,
                      .taps = results->sounder->taps};
    json_object_set_new(summary, "faults", br_faults_json(results->faults));
    br_summary_advise(summary, results->faults);
    if (br_page_create("Wideband sounding", &w.report.page, err))
        return err->status;
    br_report_introduce(&w.report, "%zu beams, with %zu taps of %.3g ns", w.beams, w.taps,
                        1e9 / results->sample_rate);
    const bool failed = show_frames(&w, err) || show_paths(&w, err) || show_plots(&w, err) ||
                        br_report_conclude(&w.report, configuration, err);
    br_page_destroy(w.report.page);
    return failed ? err->status : BR_OK;
}
