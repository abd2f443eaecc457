/* The polar plots and heat maps of `pattern`, with the measured beside the predicted. */
#include "results/pattern/patterns.h"

#define RANGE_DB 40.0
#define POLAR_BEAMS 9 /* the most that get plots of their own */
#define MAPPED_BEAMS 4

typedef struct {
    const br_beam_patterns *patterns;
    const br_report *report;
    br_axis gain;
    size_t kinds; /* 2 if there is a prediction */
} pattern_plotter;

static const char *const kind_names[] = {"measured", "predicted"};

static const double *gains_of(const pattern_plotter *p, size_t kind, size_t beam)
{
    return (kind ? p->patterns->predicted_db : p->patterns->measured_db) +
           beam * p->patterns->angles;
}

/* One of `shown` beams that are spread evenly over the directions. */
static size_t spread_beam(const br_swept_end *beams, size_t place, size_t shown)
{
    return beams->by_angle[(2 * place + 1) * beams->count / (2 * shown)];
}

static br_axis angle_axis(const br_angle_grid *grid, bool elevation)
{
    const double *angles = elevation ? grid->elevation_deg : grid->azimuth_deg;
    const size_t count = elevation ? grid->rows : grid->columns;
    const double first = angles[0], last = angles[grid->columns * grid->rows - 1];
    const double half = count > 1 ? fabs(last - first) / (double)(2 * (count - 1)) : 0.5;
    return (br_axis){elevation ? "elevation (deg)" : "azimuth (deg)",
                     .min = fmin(first, last) - half, .max = fmax(first, last) + half};
}

/* The place in the grid of the i-th lowest azimuth or elevation. */
static size_t rising(const br_angle_grid *grid, bool elevation, size_t i)
{
    const double *angles = elevation ? grid->elevation_deg : grid->azimuth_deg;
    const size_t count = elevation ? grid->rows : grid->columns;
    return angles[grid->columns * grid->rows - 1] < angles[0] ? count - 1 - i : i;
}

/* The cut along one axis through a beam's measured peak. */
static void take_cut(const pattern_plotter *p, size_t beam, bool elevation, const double *values,
                     double *cut)
{
    const br_angle_grid *grid = &p->patterns->grid;
    const size_t peak = br_patterns_peak(p->patterns, gains_of(p, 0, beam));
    for (size_t i = 0; i < (elevation ? grid->rows : grid->columns); i++)
        cut[i] = values[elevation ? peak % grid->columns + rising(grid, true, i) * grid->columns
                                  : peak - peak % grid->columns + rising(grid, false, i)];
}

static br_status plot_polar(const pattern_plotter *p, size_t beam, bool elevation, br_error *err)
{
    const br_angle_grid *grid = &p->patterns->grid;
    const size_t count = elevation ? grid->rows : grid->columns;
    br_arena *arena = p->report->arena;
    double *cuts = BR_NEW(arena, double, 3 * count), *angles = cuts + 2 * count;
    const char *axis = elevation ? "elevation" : "azimuth";
    const char *name = br_arena_printf(arena, "beam-%zu-%s", beam, axis);
    br_plot plot = {br_arena_printf(arena, "beam %zu, %s", beam, axis), angle_axis(grid, elevation),
                    p->gain, .width = BR_PAGE_WIDTH / 3, .polar = true};
    if (br_arena_check(arena, err))
        return err->status;
    take_cut(p, beam, elevation, elevation ? grid->elevation_deg : grid->azimuth_deg, angles);
    plot.x.min = angles[0];
    plot.x.max = angles[count - 1];
    plot.height = plot.x.min < -90 || plot.x.max > 90 ? 230 : 155; /* a circle, or half of one */
    for (size_t kind = 0; kind < p->kinds; kind++) {
        take_cut(p, beam, elevation, gains_of(p, kind, beam), cuts + kind * count);
        // NOLINTNEXTLINE(*CallAndMessage): there are at most two kinds
        br_plot_add(&plot, (br_trace){BR_LINE, kind_names[kind], count, angles, cuts + kind * count,
                                      .color = (int)kind, .dashed = kind});
    }
    return br_report_figure(p->report, name, &plot, NULL, err);
}

static br_status plot_all_beams(const pattern_plotter *p, size_t kind, br_error *err)
{
    const br_angle_grid *grid = &p->patterns->grid;
    const br_swept_end *beams = p->patterns->beams;
    const bool elevation = grid->columns == 1;
    const size_t count = elevation ? grid->rows : grid->columns;
    double *map = BR_NEW(p->report->arena, double, beams->count *count);
    const char *stem = br_arena_printf(p->report->arena, "figure-beams-%s", kind_names[kind]);
    if (br_arena_check(p->report->arena, err))
        return err->status;
    for (size_t row = 0; row < beams->count; row++)
        take_cut(p, beams->by_angle[row], elevation, gains_of(p, kind, beams->by_angle[row]),
                 map + row * count);
    const br_plot plot = {kind_names[kind],
                          angle_axis(grid, elevation),
                          {.label = beams->weights ? "beam's rank by azimuth" : "beam"},
                          .heat = {map, count, beams->count, .scale = p->gain}};
    return br_report_plot(p->report, stem, &plot, NULL, err);
}

static br_status plot_map(const pattern_plotter *p, size_t beam, size_t kind, br_error *err)
{
    const br_angle_grid *grid = &p->patterns->grid;
    br_arena *arena = p->report->arena;
    double *map = BR_NEW(arena, double, p->patterns->angles);
    const char *stem = br_arena_printf(arena, "figure-beam-%zu-%s", beam, kind_names[kind]);
    const br_plot plot = {br_arena_printf(arena, "beam %zu, %s", beam, kind_names[kind]),
                          angle_axis(grid, false), angle_axis(grid, true),
                          .heat = {map, grid->columns, grid->rows, .scale = p->gain}};
    if (br_arena_check(arena, err))
        return err->status;
    for (size_t i = 0; i < p->patterns->angles; i++)
        map[i] = gains_of(p, kind, beam)[rising(grid, false, i % grid->columns) +
                                         rising(grid, true, i / grid->columns) * grid->columns];
    return br_report_plot(p->report, stem, &plot, NULL, err);
}

static br_status plot_drift(const pattern_plotter *p, br_error *err)
{
    const br_pattern_readings *r = p->patterns->readings;
    double *times = BR_NEW(p->report->arena, double, r->visit_count);
    double *levels = BR_NEW(p->report->arena, double, r->visit_count);
    if (br_arena_check(p->report->arena, err))
        return err->status;
    for (size_t i = 0; i < r->visit_count; i++) {
        times[i] = r->visits[i].time_s;
        levels[i] = br_db(r->visits[i].level / r->visits->level);
    }
    br_plot plot = {.x.label = "time (s)", .y.label = "level (dB)"};
    br_plot_add(&plot,
                (br_trace){BR_LINE_POINTS, .count = r->visit_count, .x = times, .y = levels});
    br_page_heading(p->report->page, "Drift");
    return br_report_figure(p->report, "drift", &plot,
                            "The level at the reference angle. It has been taken out of the gains.",
                            err);
}

br_status br_patterns_plot(const br_beam_patterns *self, const br_report *report, br_error *err)
{
    const br_swept_end *beams = self->beams;
    const bool wide = self->grid.columns > 1, high = self->grid.rows > 1;
    double top = -INFINITY;
    for (size_t i = 0; i < beams->count * self->angles; i++)
        top = fmax(top, fmax(self->measured_db[i], self->predicted_db[i]));
    top = 5 * ceil(top / 5);
    const pattern_plotter p = {
        self, report, {"gain (dB)", .min = top - RANGE_DB, .max = top}, beams->weights ? 2 : 1};
    br_page_heading(report->page, "All beams");
    for (size_t kind = 0; kind < p.kinds; kind++)
        if (plot_all_beams(&p, kind, err))
            return err->status;
    br_page_heading(report->page, "Single beams");
    const size_t shown = br_min_size(beams->count, POLAR_BEAMS);
    for (size_t i = 0; i < 2 * shown; i++)
        if ((i < shown ? wide : high) &&
            plot_polar(&p, spread_beam(beams, i % shown, shown), i >= shown, err))
            return err->status;
    const size_t mapped = wide && high ? br_min_size(beams->count, MAPPED_BEAMS) : 0;
    for (size_t i = 0; i < mapped * p.kinds; i++)
        if (plot_map(&p, spread_beam(beams, i / p.kinds, mapped), i % p.kinds, err))
            return err->status;
    return plot_drift(&p, err);
}
