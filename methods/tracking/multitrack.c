/* `multitrack`: follows several paths in one filter, serves the strongest, and sends only the
 * probes that pay for their airtime. */
#include "methods/tracking/lobes.h"
#include "methods/tracking/plan.h"
#include "methods/tracking/schedule.h"
#include "methods/tracking/upkeep.h"
#include "methods/tracking/warnings.h"

#define ROUNDS 3          /* of tracking in one step */
#define LATER_EFFORT 0.25 /* in further rounds, which delay the beam */
#define HOLD 0.5          /* updates ahead that a beam is aimed for */
#define CAUTION 1.1       /* standard deviations taken off an amplitude */

enum { PATHS = BR_PROBER_OPTIONS, EFFORT, SEARCH, LOBES };
static const br_option options[] = {
    BR_PROBER_OPTION_ROWS(NULL),
    [PATHS] = {"paths", BR_OPTION_COUNT, "5", "paths to follow", .low = 1, .high = BR_MOST_PATHS},
    [EFFORT] = {"effort", BR_OPTION_NUMBER, "1", "above 1, more probes for less outage",
                .low = 0.01, .high = 100},
    [SEARCH] = {"search", BR_OPTION_COUNT, NULL, "probes of a search; unset, up to 256", .low = 1,
                .high = 8192},
    [LOBES] = {"lobes", BR_OPTION_SWITCH, "true",
               .help = "serve several paths at once where that gains"},
    {0},
};

static const char *const metrics[] = {"paths", NULL};

typedef struct {
    br_path_prober prober;
    br_search search;
    br_path_filter filter;
    br_lobes lobes;
    br_probe_schedule schedule;
    size_t most_paths, cells, glance_cells;
    bool has_lobes; /* the beam in use */
} multitrack;

static void reset(void *state)
{
    multitrack *self = state;
    br_filter_reset(&self->filter);
    br_lobes_reset(&self->lobes);
    br_schedule_reset(&self->schedule, self->schedule.most_effort);
    self->search.sweeps = 0;
    self->has_lobes = false;
}

static br_status create(const br_method_setup *setup, void **out, br_error *err)
{
    multitrack *self = *out = br_method_allocate(setup->instance, sizeof *self, err);
    if (!self)
        return err->status;
    self->most_paths = setup->options[PATHS].count;
    self->lobes.filter = &self->filter;
    self->schedule.most_effort = setup->options[EFFORT].number;
    const size_t cells = self->cells = br_search_cells(setup, setup->options[SEARCH].count, false);
    self->glance_cells = br_min_size(cells, br_search_cells(setup, 0, true));
    if (br_path_prober_init(&self->prober, setup, cells + 4 * BR_MOST_EVIDENCE,
                            BR_SEARCH_ROUNDS + ROUNDS, err) ||
        br_search_init(&self->search, &self->prober, cells, err) ||
        br_filter_init(&self->filter, &self->prober, self->most_paths, err) ||
        (setup->options[LOBES].on && br_lobes_init(&self->lobes, &self->filter, err)))
        return err->status;
    reset(self);
    return BR_OK;
}

/* The path that will give the most rate while the next beam is in use. */
static size_t best_path(const multitrack *self, br_peak *best)
{
    const br_path_filter *filter = &self->filter;
    const br_path_prober *prober = &self->prober;
    const double ahead = prober->now_s - filter->time_s + HOLD * prober->update_s;
    size_t number = 0;
    *best = (br_peak){0};
    for (size_t path = 0; path < filter->paths; path++) {
        br_peak peak = br_filter_forecast(filter, path, ahead);
        const br_belief belief = br_filter_belief(filter, path);
        peak.amplitude =
            fmax(peak.amplitude - CAUTION * sqrt(belief.covariance[filter->axes][filter->axes]),
                 0.01 * peak.amplitude);
        peak.amplitude *= br_pointing_gain(filter, &belief);
        if (peak.amplitude >= best->amplitude)
            *best = peak, number = path;
    }
    return number;
}

/* Sets the beam that serves until then, and says whether it has several lobes. */
static bool aim(multitrack *self, double until_s)
{
    br_peak best;
    const size_t served = best_path(self, &best);
    if (self->filter.paths)
        br_path_prober_aim(&self->prober, best.bearing);
    return br_lobes_add(&self->lobes, served, until_s);
}

/* Lobes that were meant for an earlier time would do harm while a burst's values are awaited. */
static br_status renew_lobes(multitrack *self, br_port *port, br_error *err)
{
    const br_path_prober *prober = &self->prober;
    const bool had_lobes = self->has_lobes;
    if (!self->lobes.pairs)
        return BR_OK;
    self->has_lobes =
        aim(self, prober->now_s + (double)prober->count * prober->probe_s + prober->latency_s);
    return had_lobes || self->has_lobes
               ? port->tracked->steer(port->tracked->context, &prober->method->beam.beams, err)
               : BR_OK;
}

/* Looks for new paths, or for one that is missed, if either is due. */
static br_status look_around(multitrack *self, br_port *port, br_error *err)
{
    br_path_filter *filter = &self->filter;
    br_bearing span;
    br_peak peak;
    if (br_schedule_search(&self->schedule, filter, &self->search, self->cells)) {
        if (br_search_run(&self->search, &self->prober, port, self->most_paths + 1, err))
            return err->status;
        br_adopt_peaks(filter, self->most_paths, &self->search);
    } else if (br_schedule_scan(&self->schedule, filter, &span)) {
        const size_t path = br_usual_path(filter);
        if (br_search_around(&self->prober, port, br_filter_forecast(filter, path, 0).bearing, span,
                             &peak, err))
            return err->status;
        br_regain_path(filter, path, &peak);
    } else if (br_schedule_glance(&self->schedule, &self->prober, self->glance_cells)) {
        br_search_resize(&self->search, &self->prober, self->glance_cells);
        if (br_search_glance(&self->search, &self->prober, port, &peak, err))
            return err->status;
        self->schedule.news =
            peak.amplitude > 0 && !br_cell_is_known(filter, &self->search, &peak.bearing);
    }
    return BR_OK;
}

/* One burst for all paths. Sets `sent` if any probe was worth sending. */
static br_status follow(multitrack *self, br_port *port, double effort, bool *sent, br_error *err)
{
    br_path_prober *prober = &self->prober;
    br_path_filter *filter = &self->filter;
    size_t starts[BR_MOST_PATHS + 1] = {0};
    br_filter_advance(filter, prober->now_s);
    prober->count = 0;
    const double time_s = prober->now_s;
    const size_t served = best_path(self, &(br_peak){0});
    const unsigned for_lobes = br_lobes_plan(&self->lobes, served);
    for (size_t path = 0; path < filter->paths; path++) {
        br_plan_path(filter, prober, path, effort, self->schedule.risk);
        if (prober->count == starts[path] && for_lobes >> path & 1)
            br_lobes_add_probe(&self->lobes, prober, path);
        starts[path + 1] = prober->count;
    }
    *sent = prober->count > 0;
    if ((*sent && renew_lobes(self, port, err)) || br_path_prober_sound(prober, port, err))
        return err->status;
    for (size_t path = 0; path < filter->paths; path++)
        br_weigh_probes(filter, path, starts[path], starts[path + 1] - starts[path]);
    br_lobes_observe(&self->lobes, served, starts, time_s);
    br_prune_paths(filter);
    return BR_OK;
}

static br_status step(void *state, br_port *port, br_port_beams *beam, br_error *err)
{
    (void)beam;
    multitrack *self = state;
    br_path_prober *prober = &self->prober;
    br_path_prober_begin(prober, port);
    br_heed_warnings(&self->filter);
    br_filter_advance(&self->filter, prober->now_s);
    br_peak best;
    best_path(self, &best);
    br_schedule_begin(&self->schedule, &self->filter, best.amplitude);
    if (look_around(self, port, err))
        return err->status;
    bool sent = true;
    for (size_t round = 0; sent && round < ROUNDS; round++)
        if (follow(self, port, self->schedule.effort * (round ? LATER_EFFORT : 1), &sent, err))
            return err->status;
    self->has_lobes = aim(self, br_path_prober_next_update(prober));
    br_port_report(port, 0, (double)self->filter.paths);
    return BR_OK;
}

const br_method_class br_multitrack_class = {
    .abi = BR_METHOD_ABI,
    .name = "multitrack",
    .summary = "follows several paths, and probes only where it pays",
    .options = options,
    .metrics = metrics,
    .create = create,
    .reset = reset,
    .step = step,
};
