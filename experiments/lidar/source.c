#include "experiments/lidar/source.h"

#include <string.h>

#include "base/clock.h"
#include "experiments/lidar/sensing.h"
#include "experiments/lidar/settings.h"
#include "lidar_io/log/log.h"
#include "results/notes.h"

#define LEVELS 10
#define TOP 10.0           /* m: of the levels, where the site has no lower ceiling */
#define MOVE_DISTANCE 0.25 /* m, from one position of a real vehicle to the next */
#define SCAN_WAIT 0.5      /* s */
#define TWIN_POINTS 28800  /* of a turn, at most */
#define FRAMES_PER_SCAN 4  /* or more, on a real rig */

struct br_lidar_source {
    br_arena arena;
    const br_job *job;
    br_lidar_frame frame;
    br_site site;
    int8_t *grid; /* of recorded scans, and of the blank view */
    uint16_t *heights;
    br_scan no_points;
    br_view blank;

    br_sensing *sensing;         /* NULL in a replay */
    const br_scenario *scenario; /* on the twin */
    br_log_writer *writer;
    br_log_reader *reader;

    size_t verdicts[BR_VIEW_VERDICTS], reads, unrecorded;
    char first_problem[sizeof((br_view *)0)->why];
    br_pose stop; /* where a real vehicle last moved to, */
    size_t moves; /* and how often it has */
};

static br_live *live_of(const br_lidar_source *self)
{
    return br_observer_lidar(br_sensing_observer(self->sensing));
}

static br_status set_site(br_lidar_source *self, const br_site *site, br_error *err)
{
    const double level = br_clamp(site->ceiling, 0.1, TOP) / LEVELS;
    self->site = *site;
    self->grid = BR_NEW(&self->arena, int8_t, br_site_cells(site));
    self->heights = BR_NEW(&self->arena, uint16_t, br_site_cells(site));
    self->no_points.points = BR_NEW(&self->arena, br_point, 1);
    self->blank = (br_view){.scan = &self->no_points, .grid = self->grid};
    self->frame =
        (br_lidar_frame){.site = {.station = {site->station[0], site->station[1], site->station[2]},
                                  .cells = {site->cells[0], site->cells[1]},
                                  .levels = LEVELS,
                                  .origin = {site->origin[0], site->origin[1], 0},
                                  .cell = {site->cell[0], site->cell[1], level}},
                         .view = &self->blank};
    return br_arena_check(&self->arena, err);
}

static br_status open_sensor(br_lidar_source *self, br_job *job, const br_scenario *scenario,
                             br_error *err)
{
    if (scenario && !scenario->scene) {
        br_error_set(err, BR_INPUT,
                     "the twin has a LIDAR only when its data is one built-in scene");
        return br_job_blame(job, "data", err);
    }
    self->job = job;
    self->scenario = scenario;
    if (br_sensing_create(job, scenario ? scenario->scene : NULL, &self->sensing, err))
        return err->status;
    return set_site(self, &br_sensing_config(self->sensing)->site, err);
}

static br_status open_recording(br_lidar_source *self, br_job *job, const char *folder,
                                br_error *err)
{
    br_observer_config config = br_lidar_blank_config();
    const char *stem = br_arena_printf(&self->arena, "%s/" BR_SCANS_STEM, folder);
    if (br_arena_check(&self->arena, err))
        return err->status;
    if (!br_log_exists(stem))
        return br_fail(err, BR_INPUT, "%s holds no LIDAR scans; record with --lidar", folder);
    if (br_log_reader_open(stem, &config.site, &self->reader, err) ||
        br_lidar_settings_read(job, &config, err))
        return err->status;
    return set_site(self, &config.site, err);
}

br_status br_lidar_source_create(br_job *job, const br_scenario *scenario, const char *recording,
                                 br_lidar_source **out, br_error *err)
{
    br_lidar_source *self = br_arena_object(sizeof *self, err);
    if (!self)
        return err->status;
    if (recording ? open_recording(self, job, recording, err)
                  : open_sensor(self, job, scenario, err)) {
        br_lidar_source_destroy(self);
        return err->status;
    }
    *out = self;
    return BR_OK;
}

void br_lidar_source_destroy(br_lidar_source *self)
{
    if (!self)
        return;
    br_log_writer_destroy(self->writer);
    br_log_reader_destroy(self->reader);
    br_sensing_destroy(self->sensing);
    br_arena_free(&self->arena);
}

const br_lidar_frame *br_lidar_source_frame(const br_lidar_source *self)
{
    return &self->frame;
}

br_status br_lidar_source_check_places(const br_lidar_source *self, const br_job *job,
                                       br_error *err)
{
    const double *station = self->site.station;
    if (!isfinite(station[0] + station[1] + station[2])) {
        br_error_set(err, BR_INPUT, "must give the base station's place and height, as [x, y, z]");
        return br_job_blame(job, "site.station", err);
    }
    if (!self->sensing || self->scenario)
        return BR_OK;
    return br_lidar_check_position(job, &br_sensing_config(self->sensing)->position, err);
}

static void take_view(br_lidar_source *self, const br_view *view)
{
    const br_pose *pose = &view->pose;
    self->reads++;
    self->verdicts[view->verdict]++;
    self->frame.view = view;
    self->frame.observed =
        (br_lidar_features){NULL, NULL, {pose->x, pose->y, pose->z}, pose->heading};
    if (view->verdict != BR_VIEW_OK) {
        if (*self->first_problem)
            return;
        memcpy(self->first_problem, view->why, sizeof view->why);
        if (self->job)
            br_note(self->job->monitor, "%s; going on, and counting such frames.", view->why);
        return;
    }
    br_coverage_heights(&self->frame.site, &view->obstacles->x, view->obstacle_count, view->grid,
                        self->heights);
    self->frame.observed.grid = view->grid;
    self->frame.observed.heights = self->heights;
}

static size_t count_moves(br_lidar_source *self, const br_view *view)
{
    if (view->has_pose && (!self->moves || hypot(view->pose.x - self->stop.x,
                                                 view->pose.y - self->stop.y) > MOVE_DISTANCE)) {
        self->stop = view->pose;
        self->moves++;
    }
    return self->moves ? self->moves - 1 : 0;
}

br_status br_lidar_source_read(br_lidar_source *self, size_t frame, double time_s, size_t *position,
                               bool *found, br_error *err)
{
    br_snapshot world;
    if (self->scenario)
        self->scenario->ops->pose_at(self->scenario, time_s, &world);
    const br_view *view;
    if (self->reader ? br_log_read(self->reader, frame, &self->site, self->grid, &view, err)
                     : br_sensing_observe_world(self->sensing, &world, &view, err))
        return err->status;
    *found = view != NULL;
    self->unrecorded += !view;
    if (!view)
        return BR_OK;
    take_view(self, view);
    if (self->sensing && !self->scenario)
        *position = count_moves(self, view);
    return BR_OK;
}

bool br_lidar_source_lacks_scan(const br_lidar_source *self)
{
    const br_view_verdict verdict = self->frame.view->verdict;
    return verdict != BR_VIEW_OK && verdict != BR_VIEW_NO_POSE;
}

void br_lidar_source_await_scan(br_lidar_source *self)
{
    if (self->scenario)
        return;
    br_live *lidar = live_of(self);
    const br_scan *scan = br_live_latest(lidar, INT64_MAX);
    scan = br_live_next(lidar, scan ? scan->end_ns : 0, SCAN_WAIT);
    /* With a time offset, a scan counts as over only some time after it has come. */
    const double offset = br_sensing_config(self->sensing)->time_offset_s;
    if (scan && offset > 0)
        br_sleep(fmin(offset, SCAN_WAIT));
}

bool br_lidar_source_is_outdated(const br_lidar_source *self)
{
    const br_pose *then = &self->frame.view->pose;
    const int64_t now_ns = br_clock_utc_ns();
    if (self->scenario ||
        (double)(now_ns - then->time_ns) * 1e-9 <= br_sensing_config(self->sensing)->max_age_s)
        return false;
    br_pose now;
    return br_position_at(br_observer_position(br_sensing_observer(self->sensing)), now_ns, &now) ||
           hypot(now.x - then->x, now.y - then->y) > MOVE_DISTANCE;
}

br_status br_lidar_source_log(br_lidar_source *self, size_t number, br_error *err)
{
    if (!self->writer)
        return BR_OK;
    return br_log_add(self->writer, number, self->frame.view,
                      &br_sensing_config(self->sensing)->mounting, err);
}

size_t br_lidar_source_frame_bytes(const br_lidar_source *self)
{
    if (self->scenario)
        return TWIN_POINTS * sizeof(br_point);
    const br_scan *scan = br_live_latest(live_of(self), INT64_MAX);
    return scan ? scan->count * sizeof(br_point) / FRAMES_PER_SCAN : 0;
}

const br_site *br_lidar_source_site(const br_lidar_source *self)
{
    return &self->site;
}

br_status br_lidar_source_start_log(br_lidar_source *self, br_job *job, const char *stem,
                                    br_error *err)
{
    const br_log_config config = {
        .stem = br_arena_printf(&job->arena, "%s/%s", job->common.output, stem),
        .site = self->site,
        .capacity = br_live_capacity(live_of(self)),
        .patient = self->scenario != NULL};
    if (br_arena_check(&job->arena, err))
        return err->status;
    return br_log_writer_create(&config, &self->writer, err);
}

br_status br_lidar_source_finish(br_lidar_source *self, json_t *summary, br_error *err)
{
    json_t *lidar =
        self->sensing ? br_sensing_summary(self->sensing) : json_pack("{ss}", "origin", "replay");
    json_t *views = json_object();
    for (br_view_verdict verdict = 0; verdict < BR_VIEW_VERDICTS; verdict++)
        json_object_set_new(views, br_view_verdict_name(verdict),
                            json_integer((json_int_t)self->verdicts[verdict]));
    json_object_set_new(lidar, "views", views);
    json_object_set_new(summary, "lidar", lidar);
    if (self->verdicts[BR_VIEW_OK] < self->reads)
        br_summary_note(summary, "%zu of %zu frames had no usable LIDAR scan. In the first, %s.",
                        self->reads - self->verdicts[BR_VIEW_OK], self->reads, self->first_problem);
    size_t dropped = 0;
    const br_status status = self->writer ? br_log_finish(self->writer, &dropped, err) : BR_OK;
    json_object_set_new(lidar, "unrecorded_frames",
                        json_integer((json_int_t)dropped + (json_int_t)self->unrecorded));
    if (dropped)
        br_summary_note(summary, "The disk was too slow for the LIDAR points of %zu frames.",
                        dropped);
    if (self->unrecorded)
        br_summary_note(summary, "%zu frames are left out, since their scans were not recorded.",
                        self->unrecorded);
    return status;
}
