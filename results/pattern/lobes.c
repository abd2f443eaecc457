#include "results/pattern/lobes.h"

#include <math.h>

#define HALF_POWER_DB 3.0103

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

br_lobe_figures br_measure_lobe(br_pattern_cut cut, size_t peak)
{
    const long at = (long)peak;
    const double before = gain_at(cut, at - 1), here = gain_at(cut, at),
                 after = gain_at(cut, at + 1);
    const double shift = (after - before) / (2 * (2 * here - before - after));
    br_lobe_figures lobe = {here, NAN, NAN, NAN};
    if (fabs(shift) <= 0.5) {
        lobe.angle_deg = angle_at(cut, at) + shift * (angle_at(cut, at + 1) - angle_at(cut, at));
        /* Beside a null the parabola would overshoot. */
        lobe.gain_db += fmin((after - before) * shift / 4, 1);
    }
    const double half_db = lobe.gain_db - HALF_POWER_DB;
    lobe.width_deg = fabs(crossing(cut, at, 1, half_db) - crossing(cut, at, -1, half_db));
    lobe.sidelobe_db =
        fmax(highest_past_null(cut, at, 1, half_db), highest_past_null(cut, at, -1, half_db)) -
        lobe.gain_db;
    return lobe;
}
