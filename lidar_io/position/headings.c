#include "lidar_io/position/headings.h"

#include "base/numeric.h"

#define SHORTEST_MOVE_M 0.2 /* that shows a direction */
#define SUREST_MOVE_M 2.0   /* that a standing receiver's noise seldom makes */
#define FITS 0.9            /* mean cosine between heading and travel: about 25 degrees */
#define MISFITS 0.7

void br_head_along_track(br_pose *poses, size_t count)
{
    double heading = NAN;
    for (size_t from = 0, to = 0; from < count; to++) {
        if (to < count) {
            const double dx = poses[to].x - poses[from].x, dy = poses[to].y - poses[from].y;
            if (hypot(dx, dy) < SHORTEST_MOVE_M)
                continue;
            heading = atan2(dy, dx);
        }
        for (; from < to; from++)
            poses[from].heading = isnan(poses[from].heading) ? heading : poses[from].heading;
    }
}

/* The mean cosine between travel and the heading `zero + sign * heading`; NaN with no travel. */
static double agreement(const br_pose *poses, size_t count, double shortest_m, double zero,
                        double sign)
{
    double sum = 0, moves = 0;
    for (size_t from = 0, to = 1; to < count; to++) {
        const double dx = poses[to].x - poses[from].x, dy = poses[to].y - poses[from].y;
        if (hypot(dx, dy) < shortest_m)
            continue;
        const double cosine = cos(zero + sign * poses[(from + to) / 2].heading - atan2(dy, dx));
        sum += isnan(cosine) ? 0 : cosine;
        moves += !isnan(cosine);
        from = to;
    }
    return moves > 0 ? sum / moves : NAN;
}

br_heading_convention br_settle_headings(const br_pose_file *file, br_heading_convention stated,
                                         bool geographic, const br_pose *poses, size_t count)
{
    const double shortest_m = geographic ? SUREST_MOVE_M : SHORTEST_MOVE_M;
    const double as_site = agreement(poses, count, shortest_m, 0, 1);
    const double as_compass = agreement(poses, count, shortest_m, file->datum.bearing, -1);
    /* A cart in a room may well move sideways, so only a table of latitudes is judged by travel. */
    const bool inferred =
        stated == BR_HEADINGS_AUTO && geographic && as_compass > FITS && as_site < FITS;
    const bool compass = inferred || stated == BR_HEADINGS_COMPASS;
    const char *taken = compass ? "as compass bearings" : "from +x towards +y";
    if (inferred)
        br_note(file->monitor,
                "%s: the headings are taken %s, which fits the direction of travel; "
                "position.convention: site takes them from +x",
                file->path, taken);
    else if ((compass ? as_compass : as_site) < MISFITS)
        br_note(file->monitor,
                "%s: the headings, taken %s, disagree with the direction of travel; "
                "position.convention may be site or compass",
                file->path, taken);
    else if (stated == BR_HEADINGS_AUTO && geographic && !(as_site > FITS && as_compass < FITS))
        br_note(file->monitor,
                "%s: the headings are taken %s; if they are compass bearings, set "
                "position.convention: compass",
                file->path, taken);
    return compass ? BR_HEADINGS_COMPASS : BR_HEADINGS_SITE;
}
