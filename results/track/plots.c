#include "results/track/plots.h"

#include "base/vector.h"

#define WIDE_HEIGHT 190.0 /* points */
#define MAP_TIMES 400
#define MAP_ANGLES 90
#define MAP_DEPTH_DB 25.0

static const struct {
    const char *name, *label;
    br_track_series series, bound; /* a bound of BR_SERIES_TIME is none */
    br_trace_kind kind;
} against_time[] = {
    {"snr", "SNR (dB)", BR_SERIES_SNR, BR_SERIES_BOUND_SNR, BR_LINE},
    {"outage", "outage so far, start included (s)", BR_SERIES_OUTAGE, BR_SERIES_TIME, BR_LINE},
    {"rsrp", "RSRP (dB)", BR_SERIES_RSRP, BR_SERIES_TIME, BR_LINE},
    {"rate", "rate (bit/s/Hz)", BR_SERIES_RATE, BR_SERIES_BOUND_RATE, BR_LINE},
    {"probes", "probes in an update", BR_SERIES_PROBES, BR_SERIES_TIME, BR_DOTS},
};

static br_status show(const br_report *report, const char *name, const br_plot *plot,
                      const char *caption, br_error *err)
{
    if (report->dir)
        return br_report_figure(report, name, plot, caption, err);
    br_page_plot(report->page, plot, caption);
    return BR_OK;
}

/* The history that has gone furthest. Methods may take turns, or be stopped. */
static const br_track_history *longest(const br_track_results *results)
{
    const br_track_history *most = results->histories;
    for (size_t i = 1; i < results->methods.count; i++)
        most = results->histories[i].count > most->count ? &results->histories[i] : most;
    return most;
}

static br_trace trace_of(const br_track_history *history, br_track_series series, const char *label,
                         int color)
{
    return (br_trace){.label = label,
                      .count = history->count,
                      .x = history->series[BR_SERIES_TIME],
                      .y = history->series[series],
                      .color = color};
}

static br_plot time_plot(const br_track_results *results, br_track_series series, const char *label,
                         br_trace_kind kind)
{
    br_plot plot = {.x = {.label = "time (s)", .max = longest(results)->duration_s},
                    .y.label = label,
                    .width = BR_PAGE_WIDTH,
                    .height = WIDE_HEIGHT};
    for (size_t i = 0; i < results->methods.count; i++) {
        br_trace trace =
            trace_of(&results->histories[i], series, results->methods.names[i], (int)i);
        trace.kind = kind;
        br_plot_add(&plot, trace);
    }
    return plot;
}

static br_status plot_against_time(const br_report *report, const br_track_results *results,
                                   br_error *err)
{
    for (size_t i = 0; i < BR_COUNT(against_time); i++) {
        br_plot plot =
            time_plot(results, against_time[i].series, against_time[i].label, against_time[i].kind);
        br_trace bound = trace_of(longest(results), against_time[i].bound, "bound", BR_BLACK);
        bound.dashed = true;
        if (against_time[i].bound != BR_SERIES_TIME)
            br_plot_add(&plot, bound);
        const double ends[] = {0, plot.x.max}, limit[] = {BR_OUTAGE_SNR_DB, BR_OUTAGE_SNR_DB};
        if (against_time[i].series == BR_SERIES_SNR)
            br_plot_add(&plot, (br_trace){BR_LINE, "outage", 2, ends, limit, .color = BR_GREY});
        if (show(report, against_time[i].name, &plot, NULL, err))
            return err->status;
    }
    return BR_OK;
}

/* The power that a beam at one end gathers, summed over the other end's elements. */
static double power_through(const br_cf *channel, const size_t elements[BR_ENDS], br_end end,
                            const br_cf *response)
{
    br_cf heard[BR_MAX_ELEMENTS];
    const size_t columns = elements[BR_TX];
    for (size_t i = 0; i < elements[!end]; i++)
        heard[i] = end == BR_TX ? br_dot_conj(channel + i * columns, response, columns) : 0;
    for (size_t row = 0; end == BR_RX && row < elements[BR_RX]; row++)
        br_add_scaled(heard, channel + row * columns, conjf(response[row]), columns);
    return br_energy(heard, elements[!end]) / (double)elements[end];
}

static br_heat_map angle_map(const br_episode *episode, br_end end, double duration_s,
                             br_arena *arena)
{
    const br_geometry *arrays = episode->scenario.shape.arrays;
    const size_t elements[] = {br_elements(arrays[BR_TX]), br_elements(arrays[BR_RX])};
    double *map = BR_NEW(arena, double, MAP_TIMES *MAP_ANGLES), most = -INFINITY;
    br_cf *channel = BR_NEW(arena, br_cf, elements[BR_TX] * elements[BR_RX]);
    br_cf *responses = BR_NEW(arena, br_cf, MAP_ANGLES * elements[end]);
    if (arena->failed)
        return (br_heat_map){0};
    for (size_t a = 0; a < MAP_ANGLES; a++)
        br_array_response(arrays[end], sin(BR_PI * (((double)a + 0.5) / MAP_ANGLES - 0.5)), 0,
                          responses + a * elements[end]);
    for (size_t t = 0; t < MAP_TIMES; t++) {
        br_episode_channel(episode, duration_s * ((double)t + 0.5) / MAP_TIMES, channel);
        for (size_t a = 0; a < MAP_ANGLES; a++) {
            const double power =
                power_through(channel, elements, end, responses + a * elements[end]);
            map[a * MAP_TIMES + t] = br_db(fmax(power, 1e-20));
            most = fmax(most, map[a * MAP_TIMES + t]);
        }
    }
    return (br_heat_map){map, MAP_TIMES, MAP_ANGLES,
                         .scale = {"gain (dB)", .min = most - MAP_DEPTH_DB, .max = most},
                         .grey = true};
}

static br_status plot_beams(const br_report *report, const br_track_results *results, br_end end,
                            const br_episode *episode, br_error *err)
{
    static const char *const labels[2][BR_ENDS] = {{"transmit azimuth (°)", "receive azimuth (°)"},
                                                   {"transmit beam", "receive beam"}};
    const bool stored = results->arrays.stored_beams[end];
    if (!stored && results->arrays.geometry[end].columns == 1)
        return BR_OK;
    br_plot plot = time_plot(results, BR_SERIES_BEAM + end, labels[stored][end], BR_DOTS);
    if (!stored) {
        plot.y.min = -90;
        plot.y.max = 90;
        plot.height = 1.4 * WIDE_HEIGHT;
    }
    if (!stored && episode)
        plot.heat = angle_map(episode, end, plot.x.max, report->arena);
    return show(report, end == BR_TX ? "tx-beam" : "rx-beam", &plot,
                plot.heat.values ? "The beams in use, over the scenario's gain in each direction."
                                 : NULL,
                err);
}

static br_trace snr_cdf(const double bins[BR_SNR_BINS], const char *label, int color,
                        br_arena *arena)
{
    double *x = BR_NEW(arena, double, BR_SNR_BINS), *y = BR_NEW(arena, double, BR_SNR_BINS);
    double all = 0, below = 0;
    size_t count = 0;
    for (size_t i = 0; i < BR_SNR_BINS; i++)
        all += bins[i];
    for (size_t i = 0; x && y && i < BR_SNR_BINS; i++) {
        below += bins[i];
        x[count] = BR_LOWEST_SNR_DB + (double)(i + 1) * BR_SNR_BIN_DB;
        y[count] = below / all;
        count += bins[i] > 0;
    }
    return (br_trace){.label = label, .count = count, .x = x, .y = y, .color = color};
}

static br_trace recovery_cdf(const br_histogram *recoveries, const char *label, int color,
                             br_arena *arena)
{
    const size_t count = br_min_size(recoveries->count, 100);
    double *x = BR_NEW(arena, double, count), *y = BR_NEW(arena, double, count);
    for (size_t i = 0; x && y && i < count; i++) {
        y[i] = (double)(i + 1) / (double)count;
        x[i] = 1e3 * br_histogram_percentile(recoveries, 100 * y[i] - 1e-9);
    }
    return (br_trace){
        count < 20 ? BR_LINE_POINTS : BR_LINE, label, x && y ? count : 0, x, y, .color = color};
}

static br_status plot_spreads(const br_report *report, const br_track_results *results,
                              br_error *err)
{
    br_plot snr = {.x.label = "SNR (dB)", .y = {"share of the time below", 1e-3, 1, .log = true}};
    br_plot recovery = {.x = {"time until the link is back (ms)", .log = true},
                        .y = {"share of the spells below", .max = 1}};
    size_t spells = 0;
    for (size_t i = 0; i < results->methods.count; i++) {
        const br_track_spread *spread = &results->totals[i].spread;
        const char *name = results->methods.names[i];
        br_plot_add(&snr, snr_cdf(spread->snr, name, (int)i, report->arena));
        br_plot_add(&recovery, recovery_cdf(&spread->recoveries, name, (int)i, report->arena));
        spells += spread->recoveries.count;
    }
    br_plot_add(&snr, snr_cdf(results->totals->spread.bound_snr, "bound", BR_BLACK, report->arena));
    snr.traces[snr.count - 1].dashed = true;
    if (show(report, "snr-cdf", &snr, "An SNR under 3 dB is an outage.", err))
        return err->status;
    return spells ? show(report, "recovery-cdf", &recovery,
                         "The link is lost while it is more than 6 dB below the bound.", err)
                  : BR_OK;
}

br_status br_track_plots(const br_report *report, const br_track_results *results,
                         const char *heading, const br_episode *episode, br_error *err)
{
    br_page_heading(report->page, "Outage and recovery, over all episodes");
    if (plot_spreads(report, results, err))
        return err->status;
    br_page_heading(report->page, heading);
    if (plot_against_time(report, results, err) || plot_beams(report, results, BR_TX, episode, err))
        return err->status;
    return plot_beams(report, results, BR_RX, episode, err);
}
