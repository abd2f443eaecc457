/* Where a vehicle was, over time. */
#ifndef BR_LIDAR_IO_TRACK_H
#define BR_LIDAR_IO_TRACK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* In site coordinates. */
typedef struct {
    int64_t time_ns;
    double x, y, z; /* m */
    double heading; /* rad from +x towards +y; NaN if unknown */
} br_pose;

/* The last `capacity` poses, in a ring that the owner provides. */
typedef struct {
    br_pose *poses;
    size_t capacity;
    size_t added;
} br_track;

/* A pose of the last one's time replaces it. One that is a little older is dropped, and false comes
 * back; a step back of over a second is a new clock, and starts the track again. */
bool br_track_add(br_track *track, br_pose pose);

/* Removes each single pose that no vehicle could have reached and come back from, and says how
 * many. The track must not have wrapped round. */
size_t br_track_drop_jumps(br_track *track);

/* NULL for an empty track. */
const br_pose *br_track_last(const br_track *track);

/* Interpolates, and extrapolates for one step past the end. False if no pose lies within
 * `max_age_s` of the time, or the time precedes the track. */
bool br_track_at(const br_track *track, int64_t time_ns, double max_age_s, br_pose *out);

#endif
