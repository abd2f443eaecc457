#include "lidar_io/position/track.h"

#include "base/clock.h"
#include "base/numeric.h"

#define FASTEST 150          /* m/s */
#define FASTEST_TO_ORIGIN 15 /* where trackers put a target that they have lost */
#define SHORTEST_JUMP 1      /* m */

static br_pose *entry(const br_track *track, size_t index)
{
    return &track->poses[index % track->capacity];
}

const br_pose *br_track_last(const br_track *track)
{
    return track->added ? entry(track, track->added - 1) : NULL;
}

bool br_track_add(br_track *track, br_pose pose)
{
    const int64_t step = track->added ? pose.time_ns - br_track_last(track)->time_ns : 1;
    if (step < -BR_NS_PER_S)
        track->added = 0;
    else if (step < 0)
        return false;
    else if (step == 0)
        track->added--;
    *entry(track, track->added++) = pose;
    return true;
}

static br_pose blend(const br_pose *a, const br_pose *b, int64_t time_ns)
{
    const double share =
        fmin((double)(time_ns - a->time_ns) / (double)(b->time_ns - a->time_ns), 2.5);
    const double turn = remainder(b->heading - a->heading, 2 * BR_PI);
    return (br_pose){time_ns, a->x + share * (b->x - a->x), a->y + share * (b->y - a->y),
                     a->z + share * (b->z - a->z),
                     isnan(a->heading) ? b->heading : a->heading + share * turn};
}

static double seconds_between(int64_t from_ns, int64_t to_ns)
{
    return ((double)to_ns - (double)from_ns) * 1e-9;
}

static double distance(const br_pose *a, const br_pose *b)
{
    return hypot(a->x - b->x, a->y - b->y);
}

static bool is_jump(const br_pose *before, const br_pose *pose, const br_pose *after)
{
    const double way = distance(before, pose) + distance(pose, after);
    const double speed = way / seconds_between(before->time_ns, after->time_ns);
    return way > 2 * SHORTEST_JUMP && way > 10 * distance(before, after) &&
           speed > (pose->x == 0 && pose->y == 0 ? FASTEST_TO_ORIGIN : FASTEST);
}

size_t br_track_drop_jumps(br_track *track)
{
    br_pose *poses = track->poses;
    const size_t count = track->added;
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (!kept || i + 1 == count || !is_jump(&poses[kept - 1], &poses[i], &poses[i + 1]))
            poses[kept++] = poses[i];
    track->added = kept;
    return count - kept;
}

bool br_track_at(const br_track *track, int64_t time_ns, double max_age_s, br_pose *out)
{
    const size_t first = track->added - br_min_size(track->added, track->capacity);
    size_t after = first;
    for (size_t end = track->added; after < end;) {
        const size_t middle = after + (end - after) / 2;
        if (entry(track, middle)->time_ns <= time_ns)
            after = middle + 1;
        else
            end = middle;
    }
    if (after == first)
        return false;
    const br_pose *before = entry(track, after - 1);
    const br_pose *next = after < track->added ? entry(track, after) : NULL;
    const br_pose *earlier = after - 1 > first ? entry(track, after - 2) : NULL;
    if (next && seconds_between(before->time_ns, next->time_ns) <= 2 * max_age_s)
        *out = blend(before, next, time_ns);
    else if (seconds_between(before->time_ns, time_ns) > max_age_s)
        return false;
    else if (earlier && seconds_between(earlier->time_ns, before->time_ns) <= 2 * max_age_s)
        *out = blend(earlier, before, time_ns);
    else
        *out = *before;
    out->time_ns = time_ns;
    return true;
}
