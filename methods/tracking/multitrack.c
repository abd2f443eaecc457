/* `multitrack`: follows several paths in one filter, serves the strongest, and sends only the
 * probes that pay for their airtime. */
#include "methods/tracking/lobes.h"
#include "methods/tracking/plan.h"
#include "methods/tracking/warnings.h"

#define ROUNDS 3 /* of tracking in one step */

#define EFFORT_SCALE 2.0
#define FAINTEST 1.5          /* amplitude of a path that is kept */
#define DOUBT_COST 0.05       /* more, for each beam in which it may lie */
#define MERGE_DISTANCE 0.6    /* beams within which two paths are one */
#define PEAK_DISTANCE 0.7     /* beams within which a peak is a known path */
#define REPLACE_MARGIN 1.0    /* by which a peak must beat the weakest path */
#define HOLD 0.5              /* updates ahead that a beam is aimed for */
#define CAUTION 0.3           /* standard deviations taken off an amplitude */
#define SOUGHT 0.25           /* amplitude that a search must find, against the usual */
#define SOUGHT_NOMINAL 0.6    /* the least usual amplitude for that, against the nominal */
#define WIDEST 6.0            /* times fewer cells than a full search */
#define REFLECTION 0.25       /* amplitude that one should offer, against the usual */
#define HOPE 0.5              /* its amplitude, against the nominal */
#define SEARCH_SHARE 0.0005   /* of the rate */
#define EARLY_SHARE 0.01      /* more at first, since some paths were blocked */
#define EARLY_TIME 0.5        /* s */
#define HOPE_SHARE 0.1        /* of the rate that a hidden direct path would add */
#define NEED_SHARE 0.1        /* of the rate that a reflection should add */
#define SEARCH_GAP 0.1        /* s */
#define LEAST_SEARCH_COST 0.2 /* of airtime, as a share of the usual rate */
#define STRONG_TIME 3.0
#define FADED 0.4
#define LEAST_RISK 0.2
#define RISK_TIME 2.0
#define AUDIBLE 2.5
#define MISSED_LEAD 1.5
#define MISSED_GAP 3.0
#define MISSED_SHARE 0.005
#define MISSED_FROM 0.2
#define MISSED_SPAN 14.0
#define MISSED_BACK 0.4
#define MISSED_MARGIN 2.5
#define SAME_SIZE 0.7
#define LATER_EFFORT 0.3 /* in further rounds, which delay the beam */

enum { PATHS = BR_PROBER_OPTIONS, EFFORT, SEARCH, LOBES };
static const br_option options[] = {
    BR_PROBER_OPTION_ROWS(NULL),
    [PATHS] = {"paths", BR_OPTION_COUNT, "5", "paths to follow", .low = 1, .high = BR_MOST_PATHS},
    [EFFORT] = {"effort", BR_OPTION_NUMBER, "1", "above 1, more probes for less outage",
                .low = 0.01, .high = 100},
    [SEARCH] = {"search", BR_OPTION_COUNT, NULL, "probes of a search; unset, up to 256", .low = 1,
                .high = 8192},
    [LOBES] = {"lobes", BR_OPTION_SWITCH, "true",
               .help = "with one array, serve several paths at once"},
    {0},
};

static const char *const metrics[] = {"paths", NULL};

typedef struct {
    br_path_prober prober;
    br_search search;
    br_path_filter filter;
    br_lobes lobes;
    size_t most_paths, cells;
    double effort;
    bool has_lobes; /* the beam in use */

    double started_s, heard_s; /* the first step, and the last in which a path was clear */
    double searched_s;
    double usual;              /* the best amplitude of late */
    double risk;               /* of blockage: 1 at first and after a fade, and then less */
    double missed_s, looked_s; /* since when a stronger path is missed, and the last scan for it */
    double savings;            /* bit/Hz put aside for the next search */
} multitrack;

static void reset(void *state)
{
    multitrack *self = state;
    br_filter_reset(&self->filter);
    br_lobes_reset(&self->lobes);
    self->search.sweeps = 0;
    self->usual = self->savings = 0;
    self->has_lobes = false;
    self->risk = 1;
    self->looked_s = -INFINITY;
    self->started_s = self->heard_s = NAN;
}

static br_status create(const br_method_setup *setup, void **out, br_error *err)
{
    multitrack *self = *out = br_method_allocate(setup->instance, sizeof *self, err);
    if (!self)
        return err->status;
    self->most_paths = setup->options[PATHS].count;
    self->lobes.filter = &self->filter;
    self->effort = setup->options[EFFORT].number * EFFORT_SCALE;
    const size_t cells = self->cells = br_search_cells(setup, setup->options[SEARCH].count, false);
    if (br_path_prober_init(&self->prober, setup, cells + 4 * BR_MOST_EVIDENCE,
                            BR_SEARCH_ROUNDS + ROUNDS, err) ||
        br_search_init(&self->search, &self->prober, cells, err) ||
        br_filter_init(&self->filter, &self->prober, self->most_paths, err) ||
        (setup->options[LOBES].on && br_lobes_init(&self->lobes, &self->filter, err)))
        return err->status;
    reset(self);
    return BR_OK;
}

/* What a path may be worth keeping for. */
static double promise(const br_path_filter *filter, size_t path)
{
    return fmax(filter->history[path].usual, br_filter_forecast(filter, path, 0).amplitude);
}

/* Whether a direction lies within `beams` and so many `deviations` of a path. */
static bool is_near(const br_path_filter *filter, size_t path, const br_bearing *bearing,
                    double beams, double deviations)
{
    const br_belief belief = br_filter_belief(filter, path);
    for (size_t a = 0; a < filter->axes; a++)
        if (fabs(br_axis_wrap(&filter->prober->axis[a], bearing->at[a] - belief.mean[a])) >
            beams + deviations * sqrt(belief.covariance[a][a]))
            return false;
    return true;
}

static bool is_useless(const br_path_filter *filter, size_t path)
{
    const br_belief belief = br_filter_belief(filter, path);
    const double own = promise(filter, path);
    double doubt = 1;
    for (size_t a = 0; a < filter->axes; a++)
        doubt *= fmax(1, 4 * sqrt(belief.covariance[a][a]));
    if (!(own > FAINTEST + DOUBT_COST * doubt))
        return true;
    const br_bearing bearing = br_filter_forecast(filter, path, 0).bearing;
    for (size_t other = 0; other < filter->paths; other++)
        if (other != path && promise(filter, other) > own &&
            is_near(filter, other, &bearing, MERGE_DISTANCE, 0) && doubt < 2)
            return true;
    return false;
}

static void prune(br_path_filter *filter)
{
    for (size_t path = filter->paths; path-- > 0;)
        if (is_useless(filter, path))
            br_filter_drop(filter, path);
}

/* Starts a path afresh from a peak that knows better. */
static void replace(br_path_filter *filter, size_t path, const br_peak *peak)
{
    const double usual = filter->history[path].usual;
    br_filter_note_jump(filter, path, &peak->bearing);
    br_filter_drop(filter, path);
    br_filter_add(filter, peak);
    br_path_history *history = &filter->history[filter->paths - 1];
    history->usual = fmax(usual, history->usual);
}

/* Follows a peak, unless a path already explains it or all that are followed are better. */
static void adopt(multitrack *self, const br_peak *peak)
{
    br_path_filter *filter = &self->filter;
    size_t weakest = 0;
    for (size_t path = 0; path < filter->paths; path++) {
        if (is_near(filter, path, &peak->bearing, PEAK_DISTANCE, 2)) {
            const br_belief belief = br_filter_belief(filter, path);
            const double most = belief.mean[filter->axes] +
                                2 * sqrt(belief.covariance[filter->axes][filter->axes]) + 2;
            if (!br_needs_scan(filter, &belief) && peak->amplitude < 1.3 * most)
                return;
            const double usual = filter->history[path].usual;
            if (usual > 2 * peak->amplitude && br_needs_scan(filter, &belief))
                continue;
            replace(filter, path, peak);
            return;
        }
        weakest = promise(filter, path) < promise(filter, weakest) ? path : weakest;
    }
    if (filter->paths == self->most_paths) {
        if (promise(filter, weakest) > peak->amplitude - REPLACE_MARGIN)
            return;
        br_filter_drop(filter, weakest);
    }
    br_filter_add(filter, peak);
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

static double best_amplitude(const multitrack *self)
{
    br_peak best;
    best_path(self, &best);
    return best.amplitude;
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

/* A search is paid for from a small share of the rate, and from a larger one while the link is
 * worse than a reflection should make it. */
static bool search_is_due(multitrack *self, double elapsed_s)
{
    const br_path_prober *prober = &self->prober;
    const double amplitude = best_amplitude(self), now = prober->now_s;
    self->usual = fmax(amplitude, self->usual * exp(-elapsed_s / STRONG_TIME));
    self->risk = amplitude < FADED * self->usual
                     ? 1
                     : fmax(LEAST_RISK, self->risk * exp(-elapsed_s / RISK_TIME));
    if (amplitude > AUDIBLE)
        self->heard_s = now;
    br_search_resize(&self->search, prober, self->cells);
    if (self->filter.paths == 0 || now - self->heard_s > BR_LONGEST_FADE)
        return true;
    if (self->search.sweeps < 2)
        return true;
    const double sought = SOUGHT * fmax(self->usual, SOUGHT_NOMINAL * prober->nominal) / 3;
    br_search_resize(&self->search, prober,
                     (size_t)((double)self->cells / br_clamp(sought * sought, 1, WIDEST) * 1.4));
    const double airtime = (double)self->search.cells * prober->probe_s;
    const double rate = br_path_prober_rate(prober, amplitude),
                 usual = br_path_prober_rate(prober, self->usual);
    const double missing = fmax(0, br_path_prober_rate(prober, REFLECTION * self->usual) - rate);
    const double hope = fmax(0, br_path_prober_rate(prober, HOPE * prober->nominal) - usual) /
                        (double)self->search.sweeps;
    const double share =
        self->risk * SEARCH_SHARE + EARLY_SHARE * exp((self->started_s - now) / EARLY_TIME);
    self->savings +=
        elapsed_s * self->effort * (share * usual + HOPE_SHARE * hope + NEED_SHARE * missing);
    return now - self->searched_s > SEARCH_GAP &&
           self->savings > airtime * fmax(rate, LEAST_SEARCH_COST * usual);
}

static size_t usually_strongest(const br_path_filter *filter)
{
    size_t path = 0;
    for (size_t i = 0; i < filter->paths; i++)
        path = filter->history[i].usual > filter->history[path].usual ? i : path;
    return path;
}

/* A peak as strong as a path that is away, and in line with it, is that path. */
static void recognise(br_path_filter *filter, const br_peak *peak)
{
    const size_t path = usually_strongest(filter);
    const br_peak expected = br_filter_forecast(filter, path, 0);
    size_t apart = 0;
    for (size_t a = 0; a < filter->axes; a++)
        apart += fabs(br_axis_wrap(&filter->prober->axis[a],
                                   peak->bearing.at[a] - expected.bearing.at[a])) > 1;
    if (apart == 1 && filter->axes > 1 && peak->amplitude > SAME_SIZE * filter->history[path].usual)
        replace(filter, path, peak);
}

static br_status search(multitrack *self, br_port *port, br_error *err)
{
    if (br_search_run(&self->search, &self->prober, port, self->most_paths + 1, err))
        return err->status;
    self->savings = 0;
    self->searched_s = self->prober.now_s;
    if (self->search.found && self->filter.paths)
        recognise(&self->filter, self->search.peaks);
    for (size_t i = 0; i < self->search.found; i++)
        adopt(self, &self->search.peaks[i]);
    return BR_OK;
}

/* The span that covers the whole of the axis which turns most. */
static br_bearing turning_span(const br_path_filter *filter)
{
    br_bearing span = {0};
    size_t most = 0;
    for (size_t a = 0; a < filter->axes; a++)
        most = filter->turning[a] > filter->turning[most] ? a : most;
    span.at[most] = MISSED_SPAN;
    return span;
}

/* A blocked path may be lost without a sign, since its probes expect little. So while a strong path
 * stays away for longer than people block one, a line of beams through it is scanned. */
static br_status seek_missed_path(multitrack *self, br_port *port, br_error *err)
{
    br_path_prober *prober = &self->prober;
    br_path_filter *filter = &self->filter;
    const size_t path = usually_strongest(filter);
    const double usual = filter->history[path].usual, served = best_amplitude(self);
    if (!filter->paths || usual < MISSED_LEAD * served + MISSED_GAP) {
        self->missed_s = prober->now_s;
        return BR_OK;
    }
    const br_bearing span = turning_span(filter);
    const double rate = br_path_prober_rate(prober, served);
    const double worth = self->effort * MISSED_SHARE * (br_path_prober_rate(prober, usual) - rate) *
                         (prober->now_s - fmax(self->looked_s, self->missed_s + MISSED_FROM));
    if (worth < (double)br_path_prober_scan_size(prober, span) * prober->probe_s * fmax(rate, 1))
        return BR_OK;
    self->looked_s = prober->now_s;
    const br_peak expected = br_filter_forecast(filter, path, 0);
    br_peak peak;
    if (br_search_around(prober, port, expected.bearing, span, &peak, err))
        return err->status;
    if (peak.amplitude > fmax(MISSED_BACK * usual, 1.3 * expected.amplitude + MISSED_MARGIN))
        replace(filter, path, &peak);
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
        br_plan_path(filter, prober, path, effort, self->risk);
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
    prune(filter);
    return BR_OK;
}

static br_status step(void *state, br_port *port, br_port_beams *beam, br_error *err)
{
    (void)beam;
    multitrack *self = state;
    br_path_prober *prober = &self->prober;
    br_path_prober_begin(prober, port);
    if (isnan(self->started_s))
        self->started_s = self->heard_s = self->missed_s = prober->now_s;
    const double elapsed_s = fmax(0, prober->now_s - self->filter.time_s);
    br_heed_warnings(&self->filter);
    br_filter_advance(&self->filter, prober->now_s);
    if (search_is_due(self, elapsed_s) ? search(self, port, err)
                                       : seek_missed_path(self, port, err))
        return err->status;
    bool sent = true;
    for (size_t round = 0; sent && round < ROUNDS; round++)
        if (follow(self, port, self->effort * (round ? LATER_EFFORT : 1), &sent, err))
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
