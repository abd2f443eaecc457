#include "methods/tracking/upkeep.h"

#include "methods/tracking/plan.h"

#define FAINTEST 1.2        /* amplitude of a path that is kept */
#define DOUBT_COST 0.082    /* more, for each beam in which it may lie */
#define MERGE_DISTANCE 0.91 /* beams within which two paths are one */
#define PEAK_DISTANCE 0.73  /* beams within which a peak is a known path */
#define CELL_MARGIN 0.5     /* beams outside a cell, from which a path still shows in it */
#define REPLACE_MARGIN 2.1  /* by which a peak must beat the weakest path */
#define STRONGER 1.3        /* times by which a peak must beat the path in its place */
#define SAME_SIZE 0.71      /* of a path's usual amplitude, for a search to have found it again */
#define MISSED_BACK 0.33    /* the same for a scan through it */
#define MISSED_MARGIN 1.8   /* against the noise of such a scan */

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

void br_prune_paths(br_path_filter *filter)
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
static void adopt(br_path_filter *filter, size_t most, const br_peak *peak)
{
    size_t weakest = 0;
    for (size_t path = 0; path < filter->paths; path++) {
        if (is_near(filter, path, &peak->bearing, PEAK_DISTANCE, 2)) {
            const br_belief belief = br_filter_belief(filter, path);
            const double highest = belief.mean[filter->axes] +
                                   2 * sqrt(belief.covariance[filter->axes][filter->axes]) + 2;
            if (!br_needs_scan(filter, &belief) && peak->amplitude < STRONGER * highest)
                return;
            const double usual = filter->history[path].usual;
            if (usual > 2 * peak->amplitude && br_needs_scan(filter, &belief))
                continue;
            replace(filter, path, peak);
            return;
        }
        weakest = promise(filter, path) < promise(filter, weakest) ? path : weakest;
    }
    if (filter->paths == most) {
        if (promise(filter, weakest) > peak->amplitude - REPLACE_MARGIN)
            return;
        br_filter_drop(filter, weakest);
    }
    br_filter_add(filter, peak);
}

size_t br_usual_path(const br_path_filter *filter)
{
    size_t path = 0;
    for (size_t i = 0; i < filter->paths; i++)
        path = filter->history[i].usual > filter->history[path].usual ? i : path;
    return path;
}

/* A peak as strong as a path that is away, and in line with it, is that path. */
static void recognise(br_path_filter *filter, const br_peak *peak)
{
    const size_t path = br_usual_path(filter);
    const br_peak expected = br_filter_forecast(filter, path, 0);
    size_t apart = 0;
    for (size_t a = 0; a < filter->axes; a++)
        apart += fabs(br_axis_wrap(&filter->prober->axis[a],
                                   peak->bearing.at[a] - expected.bearing.at[a])) > 1;
    if (apart == 1 && filter->axes > 1 && peak->amplitude > SAME_SIZE * filter->history[path].usual)
        replace(filter, path, peak);
}

void br_adopt_peaks(br_path_filter *filter, size_t most, const br_search *search)
{
    if (search->found && filter->paths)
        recognise(filter, search->peaks);
    for (size_t i = 0; i < search->found; i++)
        adopt(filter, most, &search->peaks[i]);
}

bool br_cell_is_known(const br_path_filter *filter, const br_search *search, const br_bearing *cell)
{
    for (size_t path = 0; path < filter->paths; path++) {
        const br_belief belief = br_filter_belief(filter, path);
        bool inside = !br_needs_scan(filter, &belief);
        for (size_t a = 0; a < filter->axes; a++)
            inside &= fabs(br_axis_wrap(&filter->prober->axis[a], cell->at[a] - belief.mean[a])) <
                      search->width.at[a] / 2 + CELL_MARGIN;
        if (inside)
            return true;
    }
    return false;
}

void br_regain_path(br_path_filter *filter, size_t path, const br_peak *peak)
{
    const double expected = br_filter_forecast(filter, path, 0).amplitude;
    if (peak->amplitude >
        fmax(MISSED_BACK * filter->history[path].usual, STRONGER * expected + MISSED_MARGIN))
        replace(filter, path, peak);
}
