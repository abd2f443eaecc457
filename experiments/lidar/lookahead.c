#include "experiments/lidar/lookahead.h"

#include <string.h>

#include "base/clock.h"
#include "channel/store.h"
#include "experiments/lidar/sensing.h"
#include "experiments/lidar/settings.h"
#include "lidar_io/warnings/forecast.h"
#include "results/notes.h"

#define TURN_S (BR_SCANNER_TURN_NS * 1e-9)
#define TWIN_DELAY_S 0.075 /* from the middle of a turn to its warnings */
#define LOOK_GAP_S 0.01    /* between two looks for a real sensor's next scan */
#define SCANS_PER_EPISODE (UINT64_C(1) << 32)

typedef struct {
    bool lidar;
    double station_heading; /* rad */
} lookahead_settings;

static const br_field fields[] = {
    {"lidar", BR_BOOL(lookahead_settings, lidar), "false",
     "follow people with the LIDAR, and warn the methods before one crosses a path"},
    {"station_heading", BR_DEGREES(lookahead_settings, station_heading), "0",
     "where a real base station's array faces, from the site's +x towards +y", .unit = "deg",
     .low = -360, .high = 360},
};

const br_section br_lookahead_section = BR_SECTION(lookahead_settings, fields);

struct br_lookahead {
    br_arena arena;
    br_job *job;
    const br_scene *scene;     /* NULL with a real LIDAR */
    const br_episode *episode; /* likewise */
    br_sensing *sensing;
    br_forecaster forecaster;
    br_crossings crossings; /* from the last good scan */
    br_port_forecast forecast;
    br_lidar_frame frame;

    size_t turns;      /* that the twin has sent in this episode */
    double looked_s;   /* when a real sensor was last asked */
    int64_t newest_ns; /* the end of the last scan that it gave */
    char first_problem[sizeof((br_view *)0)->why];
    size_t scans, refused; /* the second counts looks that found no good scan */
};

static const br_view no_scan = {.verdict = BR_VIEW_NO_SCAN, .why = "no LIDAR scan has come yet"};

static br_status open_real(br_lookahead *self, br_error *err)
{
    br_job *job = self->job;
    br_observer_config config = br_lidar_blank_config();
    if (br_lidar_settings_read(job, &config, err) || br_job_require(job, "site.station", err) ||
        br_lidar_check_position(job, &config.position, err))
        return err->status;
    return br_sensing_create(job, NULL, &self->sensing, err);
}

br_status br_lookahead_wanted(br_job *job, bool *wanted, br_error *err)
{
    lookahead_settings settings = {0};
    const br_status status = br_job_read(job, "track", &br_lookahead_section, &settings, err);
    *wanted = settings.lidar;
    return status;
}

br_status br_lookahead_create(br_job *job, const br_source *source, br_end station,
                              br_lookahead **out, br_error *err)
{
    lookahead_settings settings = {0};
    *out = NULL;
    if (br_job_read(job, "track", &br_lookahead_section, &settings, err))
        return err->status;
    if (!settings.lidar)
        return BR_OK;
    if (source && !source->info.scene) {
        br_error_set(err, BR_INPUT, "the twin has a LIDAR only when its data is a built-in scene");
        return br_job_blame(job, "track.lidar", err);
    }
    br_lookahead *self = br_arena_object(sizeof *self, err);
    if (!self)
        return err->status;
    self->job = job;
    self->scene = source ? source->info.scene : NULL;
    self->forecaster.heading = source ? source->rotation : settings.station_heading;
    self->forecast.station = (int)station;
    self->forecast.warnings = self->crossings.items;
    if (!source && open_real(self, err)) {
        br_lookahead_destroy(self);
        return err->status;
    }
    *out = self;
    return BR_OK;
}

void br_lookahead_destroy(br_lookahead *self)
{
    if (!self)
        return;
    br_sensing_destroy(self->sensing);
    br_arena_free(&self->arena);
}

br_status br_lookahead_begin(br_lookahead *self, const br_episode *episode, br_error *err)
{
    if (!self)
        return BR_OK;
    if (self->scene) { /* a new sensor, so that no episode depends on another */
        br_sensing_destroy(self->sensing);
        self->sensing = NULL;
        if (br_sensing_create(self->job, self->scene, &self->sensing, err))
            return err->status;
    }
    const br_observer_config *config = br_sensing_config(self->sensing);
    br_forecaster_reset(&self->forecaster, config->site.station, config->mounting.offset);
    self->episode = episode;
    self->turns = self->crossings.count = self->forecast.count = 0;
    self->looked_s = -INFINITY;
    self->forecast.problem = no_scan.why;
    self->frame = (br_lidar_frame){.site.cells = {config->site.cells[0], config->site.cells[1]},
                                   .view = &no_scan,
                                   .forecast = &self->forecast};
    return BR_OK;
}

static void take_view(br_lookahead *self, const br_view *view, double scan_time_s)
{
    self->frame.view = view;
    if (view->verdict == BR_VIEW_OK) {
        br_forecaster_take(&self->forecaster, view, scan_time_s, &self->crossings);
        self->forecast.problem = NULL;
        self->scans++;
        return;
    }
    self->crossings.count = 0;
    self->forecast.problem = view->why;
    if (!self->refused++)
        memcpy(self->first_problem, view->why, sizeof view->why);
}

static br_status play_twin(br_lookahead *self, double time_s, br_error *err)
{
    const br_scenario *scenario = &self->episode->scenario;
    for (; (double)self->turns * TURN_S + TWIN_DELAY_S <= time_s + 1e-9; self->turns++) {
        const double scan_time_s = (double)self->turns * TURN_S;
        const br_view *view;
        br_snapshot world;
        scenario->ops->pose_at(scenario, scan_time_s, &world);
        world.user.index = world.user.drive * SCANS_PER_EPISODE + self->turns; /* seeds the noise */
        if (br_sensing_observe_world(self->sensing, &world, &view, err))
            return err->status;
        take_view(self, view, scan_time_s);
    }
    return BR_OK;
}

/* A view costs a pass over all points, so one is made only of a new scan, or to learn why none
 * comes. */
static br_status read_real(br_lookahead *self, double time_s, br_error *err)
{
    if (time_s - self->looked_s < LOOK_GAP_S)
        return BR_OK;
    const br_observer_config *config = br_sensing_config(self->sensing);
    const int64_t now_ns = br_clock_utc_ns() - llround(config->time_offset_s * 1e9);
    const br_scan *scan =
        br_live_latest(br_observer_lidar(br_sensing_observer(self->sensing)), now_ns);
    self->looked_s = time_s;
    if (scan && scan->end_ns == self->newest_ns && !self->forecast.problem &&
        (double)(now_ns - br_scan_time(scan)) * 1e-9 <= config->max_age_s)
        return BR_OK;
    const br_view *view;
    if (br_sensing_observe_world(self->sensing, NULL, &view, err))
        return err->status;
    self->newest_ns = view->scan ? view->scan->end_ns : 0;
    take_view(self, view, time_s - view->age_s);
    return BR_OK;
}

br_status br_lookahead_update(br_lookahead *self, double time_s, br_error *err)
{
    if (!self)
        return BR_OK;
    if (self->scene ? play_twin(self, time_s, err) : read_real(self, time_s, err))
        return err->status;
    br_crossings *crossings = &self->crossings;
    size_t kept = 0;
    for (size_t i = 0; i < crossings->count; i++)
        if (crossings->items[i].end_s > time_s)
            crossings->items[kept++] = crossings->items[i];
    self->forecast.count = crossings->count = kept;
    return BR_OK;
}

const br_lidar_frame *br_lookahead_frame(const br_lookahead *self)
{
    return self ? &self->frame : NULL;
}

static json_int_t count_in(const json_t *object, const char *key, size_t more)
{
    return json_integer_value(json_object_get(object, key)) + (json_int_t)more;
}

void br_lookahead_report(const br_lookahead *self, json_t *summary)
{
    if (!self)
        return;
    const json_t *before = json_object_get(summary, "lidar");
    if (self->refused && !count_in(before, "refused", 0))
        br_summary_note(summary, "At times the methods had no LIDAR warnings. At first, %s.",
                        self->first_problem);
    json_object_set_new(summary, "lidar",
                        json_pack("{ss sI sI}", "origin", self->scene ? "twin" : "hardware",
                                  "scans", count_in(before, "scans", self->scans), "refused",
                                  count_in(before, "refused", self->refused)));
}
