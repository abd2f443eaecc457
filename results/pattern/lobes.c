#include "results/pattern/lobes.h"

#include <math.h>

#define HALF_POWER_DB 3.0103
#define TOP_DB 1.5

static double gain_at(br_pattern_cut cut, long i)
{
    return i >= 0 && i < (long)cut.count ? cut.gain_db[(size_t)i * cut.stride] : NAN;
}

static double angle_at(br_pattern_cut cut, long i)
{
    return cut.angle_deg[(size_t)i * cut.stride];
}

/* Where the gain first falls through a level on one side. A lobe's flank is straight in amplitude.
 */
static double crossing(br_pattern_cut cut, long i, long step, double level_db)
{
    while (gain_at(cut, i + step) > level_db)
        i += step;
    const double inside = pow(10, (gain_at(cut, i) - level_db) / 20);
    const double outside = pow(10, (gain_at(cut, i + step) - level_db) / 20);
    if (isnan(outside) || inside < 1)
        return NAN;
    return angle_at(cut, i) +
           (angle_at(cut, i + step) - angle_at(cut, i)) * (inside - 1) / (inside - outside);
}

/* Ripple above half power is part of the main lobe. */
static double highest_past_null(br_pattern_cut cut, long i, long step, double half_db)
{
    double highest = NAN;
    while (gain_at(cut, i + step) > half_db || gain_at(cut, i + step) < gain_at(cut, i))
        i += step;
    for (i += step; i >= 0 && i < (long)cut.count; i += step)
        highest = fmax(highest, gain_at(cut, i));
    return highest;
}

/* How far a lobe's top reaches on both sides of its highest point, in steps. */
static long top_reach(br_pattern_cut cut, long at)
{
    const double least = gain_at(cut, at) - TOP_DB;
    long reach = 1;
    while (gain_at(cut, at - reach - 1) > least && gain_at(cut, at + reach + 1) > least)
        reach++;
    return reach;
}

/* A least-squares parabola through the whole top, since three points on a flat top follow noise.
 * The points lie evenly about the middle, so its three terms are orthogonal. */
static br_lobe_figures fit_top(br_pattern_cut cut, long at)
{
    const long reach = top_reach(cut, at);
    const double count = (double)(2 * reach + 1), spread = (double)(reach * (reach + 1)) / 3;
    double mean = 0, slope = 0, curve = 0, curve_norm = 0;
    for (long i = -reach; i <= reach; i++) {
        const double gain = gain_at(cut, at + i), bend = (double)(i * i) - spread;
        mean += gain / count;
        slope += gain * (double)i / (count * spread);
        curve += gain * bend;
        curve_norm += bend * bend;
    }
    curve /= curve_norm;
    const double shift = -slope / (2 * curve), here = gain_at(cut, at);
    if (!(curve < 0 && fabs(shift) <= (double)reach))
        return (br_lobe_figures){here, NAN, NAN, NAN};
    /* Beside a null the parabola would overshoot. */
    return (br_lobe_figures){
        fmin(mean - curve * spread + slope * shift / 2, here + 1),
        angle_at(cut, at) + shift * (angle_at(cut, at + 1) - angle_at(cut, at)), NAN, NAN};
}

br_lobe_figures br_measure_lobe(br_pattern_cut cut, size_t peak)
{
    const long at = (long)peak;
    br_lobe_figures lobe = fit_top(cut, at);
    const double half_db = lobe.gain_db - HALF_POWER_DB;
    lobe.width_deg = fabs(crossing(cut, at, 1, half_db) - crossing(cut, at, -1, half_db));
    lobe.sidelobe_db =
        fmax(highest_past_null(cut, at, 1, half_db), highest_past_null(cut, at, -1, half_db)) -
        lobe.gain_db;
    return lobe;
}
