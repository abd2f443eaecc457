#include "lidar_io/position/position.h"

#include <math.h>
#include <string.h>

#include "base/clock.h"
#include "lidar_io/position/pose_reader.h"

enum { LIVE_POSES = 1 << 15 }; /* half a minute of the fastest motion capture */

struct br_position {
    br_arena arena;
    br_position_source source;
    double max_age_s;
    const char *out_of_reach; /* why there is no pose at a time far from all that the track has */
    br_waypoint *waypoints;
    size_t waypoint_count;
    bool standing;
    br_pose still_pose; /* valid from its time on */

    br_feed *feed;
    br_guard guard; /* of the two below */
    br_track track;
    br_pose_reader reader;
};

static void take(void *user, const br_datagram *input)
{
    br_position *self = user;
    pthread_mutex_lock(&self->guard.mutex);
    const size_t poses = self->reader.poses;
    if (self->source == BR_POSITION_UDP)
        br_pose_reader_datagram(&self->reader, input);
    else
        br_pose_reader_feed(&self->reader, input);
    if (self->reader.poses > poses)
        self->reader.complaint = NULL;
    pthread_cond_broadcast(&self->guard.changed);
    pthread_mutex_unlock(&self->guard.mutex);
}

static void lose_device(void *user, const char *why)
{
    (void)why;
    br_position *self = user;
    pthread_mutex_lock(&self->guard.mutex);
    self->reader.complaint = "the position receiver is unplugged";
    pthread_mutex_unlock(&self->guard.mutex);
}

static br_status start_live(br_position *self, const br_position_config *config, br_error *err)
{
    br_inlet inlet = config->inlet;
    if (config->source == BR_POSITION_UDP)
        inlet.device = NULL;
    else if (!inlet.device || isnan(config->file.datum.latitude + config->file.datum.longitude))
        return br_fail(err, BR_INPUT,
                       "an NMEA receiver needs position.device, site.latitude and site.longitude");
    self->track = (br_track){BR_NEW(&self->arena, br_pose, LIVE_POSES), .capacity = LIVE_POSES};
    self->reader = (br_pose_reader){&self->track, config->file.datum,
                                    config->sensor_clock ? BR_TIME_STATED : BR_TIME_ON_ARRIVAL,
                                    .heading = config->file.heading};
    if (br_arena_check(&self->arena, err))
        return err->status;
    return br_feed_create(&inlet,
                          &(br_feed_reader){.take = take, .lost = lose_device, .user = self},
                          &self->feed, err);
}

static br_status stand_at(br_position *self, const br_position_config *config, br_error *err)
{
    for (size_t i = 0; i < self->waypoint_count; i++)
        if (!strcmp(self->waypoints[i].name, config->waypoint)) {
            br_position_mark(self, &self->waypoints[i], INT64_MIN);
            return BR_OK;
        }
    return br_fail(err, BR_INPUT, "%s has no waypoint '%s'", config->file.path, config->waypoint);
}

static br_status read_track(br_position *self, const br_pose_file *file, br_error *err)
{
    if (br_track_read(file, &self->arena, &self->track, err))
        return err->status;
    self->out_of_reach =
        br_arena_printf(&self->arena, "%s; the poses of %s run from %.3f s to %.3f s",
                        self->out_of_reach, file->path, (double)self->track.poses[0].time_ns * 1e-9,
                        (double)br_track_last(&self->track)->time_ns * 1e-9);
    return br_arena_check(&self->arena, err);
}

static br_status start(br_position *self, const br_position_config *config, br_error *err)
{
    const br_pose_file *file = &config->file;
    if (config->waypoint && config->source != BR_POSITION_WAYPOINTS)
        return br_fail(err, BR_INPUT, "position.waypoint needs position.source: waypoints");
    if (config->source == BR_POSITION_FIXED) {
        self->standing = true;
        self->still_pose = (br_pose){INT64_MIN, config->fixed[0], config->fixed[1],
                                     config->fixed[2], isnan(file->heading) ? 0 : file->heading};
        return BR_OK;
    }
    if (config->source == BR_POSITION_NMEA || config->source == BR_POSITION_UDP)
        return start_live(self, config, err);
    if (!file->path)
        return br_fail(err, BR_INPUT, "a track or waypoints need position.file");
    if (config->source == BR_POSITION_TRACK)
        return read_track(self, file, err);
    if (br_waypoints_read(file, &self->arena, &self->waypoints, &self->waypoint_count, err))
        return err->status;
    return config->waypoint ? stand_at(self, config, err) : BR_OK;
}

br_status br_position_create(const br_position_config *config, br_position **out, br_error *err)
{
    br_position *self = br_arena_object(sizeof *self, err);
    if (!self)
        return err->status;
    self->source = config->source;
    self->max_age_s = config->max_age_s;
    self->out_of_reach = "no pose lies within position.max_age before this time";
    self->guard = BR_GUARD_INITIALIZER;
    if (start(self, config, err)) {
        br_position_destroy(self);
        return err->status;
    }
    *out = self;
    return BR_OK;
}

void br_position_destroy(br_position *position)
{
    if (!position)
        return;
    br_feed_destroy(position->feed);
    br_arena_free(&position->arena);
}

static const char *why_no_pose(const br_position *self, int64_t time_ns)
{
    const br_track *track = &self->track;
    if (self->source == BR_POSITION_TRACK && time_ns > track->poses[0].time_ns &&
        time_ns < br_track_last(track)->time_ns)
        return "the track has a gap here, as from lost fixes; a larger position.max_age bridges it";
    return self->reader.complaint ? self->reader.complaint
           : track->added         ? self->out_of_reach
                                  : "no pose has arrived";
}

const char *br_position_at(br_position *position, int64_t time_ns, br_pose *out)
{
    if (position->source == BR_POSITION_FIXED || position->source == BR_POSITION_WAYPOINTS) {
        *out = position->still_pose;
        out->time_ns = time_ns;
        return position->standing && time_ns >= position->still_pose.time_ns
                   ? NULL
                   : "the vehicle is not at a marked waypoint";
    }
    const char *why = NULL;
    pthread_mutex_lock(&position->guard.mutex);
    if (!br_track_at(&position->track, time_ns, position->max_age_s, out))
        why = why_no_pose(position, time_ns);
    pthread_mutex_unlock(&position->guard.mutex);
    return why;
}

static bool reaches(const br_track *track, int64_t time_ns)
{
    return track->added && br_track_last(track)->time_ns >= time_ns;
}

bool br_position_wait(br_position *position, int64_t time_ns, double timeout_s)
{
    const int64_t start_ns = br_clock_ns();
    bool reached = true;
    pthread_mutex_lock(&position->guard.mutex);
    while (position->feed && !(reached = reaches(&position->track, time_ns)) &&
           br_guard_wait(&position->guard, start_ns, timeout_s))
        continue;
    pthread_mutex_unlock(&position->guard.mutex);
    return reached;
}

const br_waypoint *br_position_waypoints(const br_position *position, size_t *count)
{
    *count = position->waypoint_count;
    return position->waypoints;
}

void br_position_mark(br_position *position, const br_waypoint *waypoint, int64_t time_ns)
{
    position->standing = waypoint != NULL;
    if (waypoint)
        position->still_pose = waypoint->pose;
    position->still_pose.time_ns = time_ns;
}

const br_udp *br_position_udp(const br_position *position)
{
    return position->feed ? br_feed_udp(position->feed) : NULL;
}
