#include "tests/experiments/crossings.h"

#include "channel/scenes/kinds.h"
#include "experiments/lidar/lookahead.h"
#include "experiments/track/track.h"

#define STEP_S 0.005
#define SAME_AZIMUTH 0.1 /* rad, a beam's width with 16 elements */
#define FADE 0.5         /* of the amplitude, as when the edge of a body touches the ray */

/* In steps. The sensor starts with the episode, so earlier crossings could not be known. */
enum { LEAD = 20, FIRST = 60, END = 800, KNOWN = END + 200 };
enum { RAYS = 4 }; /* the direct one, and those with one bounce */

typedef struct {
    bool faded[KNOWN];
    double azimuth[KNOWN];
    bool alarmed, confirmed; /* the alarm that is going on, and whether a fade has met it */
    size_t crossings, warned, alarms, false_alarms;
} ray_score;

static void find_fades(const br_episode *episode, ray_score *rays)
{
    const br_scene *scene = episode->scenario.scene;
    br_scene empty = *scene;
    empty.crowd.people = 0;
    for (size_t step = 0; step < KNOWN; step++) {
        const double progress = (double)step * STEP_S / episode->usual_s;
        br_traced_ray with[RAYS], without[RAYS];
        br_scene_rays(scene, episode->index, progress, 60e9, RAYS, with);
        br_scene_rays(&empty, episode->index, progress, 60e9, RAYS, without);
        for (size_t i = 0; i < RAYS; i++) {
            rays[i].faded[step] = cabs(with[i].amplitude / without[i].amplitude) < FADE;
            rays[i].azimuth[step] = br_azimuth_of(with[i].departure) - episode->source->rotation;
        }
    }
}

static size_t step_of(double time_s)
{
    return (size_t)br_clamp(round(time_s / STEP_S), 0, KNOWN - 1);
}

/* The ray that a warning is about, or RAYS if there is none. */
static size_t ray_of(const ray_score *rays, const br_port_warning *warning)
{
    size_t nearest = RAYS;
    double least = SAME_AZIMUTH;
    for (size_t i = 0; i < RAYS; i++) {
        const double off = fabs(rays[i].azimuth[step_of(warning->start_s)] - warning->azimuth);
        if (warning->bounces == (i > 0) && off < least)
            least = off, nearest = i;
    }
    return nearest;
}

/* Whether the ray fades within the warning's time, in the spell that begins at step `from`. */
static bool foretells(const ray_score *ray, const br_port_warning *warning, size_t from)
{
    size_t end = from;
    while (end < KNOWN && ray->faded[end])
        end++;
    return step_of(warning->start_s) < end && step_of(warning->end_s) > from;
}

static bool comes_true(const ray_score *ray, const br_port_warning *warning)
{
    for (size_t step = step_of(warning->start_s); step < step_of(warning->end_s); step++)
        if (ray->faded[step])
            return true;
    return false;
}

/* The entry after the last ray takes the warnings that name no ray, and never fades. */
static void score_step(ray_score *rays, size_t i, const br_port_forecast *forecast, size_t step)
{
    ray_score *ray = &rays[i];
    const size_t due = step + LEAD;
    const bool begins = due >= FIRST && due < END && ray->faded[due] && !ray->faded[due - 1];
    bool alarmed = false, foretold = false;
    for (const br_port_warning *w = forecast->warnings; w < forecast->warnings + forecast->count;
         w++) {
        if (step == END || ray_of(rays, w) != i)
            continue;
        alarmed = true;
        foretold |= foretells(ray, w, due);
        ray->confirmed |= comes_true(ray, w);
    }
    ray->crossings += begins;
    ray->warned += begins && foretold;
    if (ray->alarmed && !alarmed) {
        ray->alarms++;
        ray->false_alarms += !ray->confirmed;
        ray->confirmed = false;
    }
    ray->alarmed = alarmed;
}

static br_status score_episode(br_lookahead *lookahead, const br_episode *episode, ray_score *rays,
                               br_error *err)
{
    find_fades(episode, rays);
    if (br_lookahead_begin(lookahead, episode, err))
        return err->status;
    for (size_t step = 0; step <= END; step++) {
        if (br_lookahead_update(lookahead, (double)step * STEP_S, err))
            return err->status;
        for (size_t i = 0; i <= RAYS; i++)
            score_step(rays, i, br_lookahead_frame(lookahead)->forecast, step);
    }
    return BR_OK;
}

static json_t *sums_of(const ray_score *rays, size_t count)
{
    ray_score sum = {0};
    for (const ray_score *ray = rays; ray < rays + count; ray++) {
        sum.crossings += ray->crossings;
        sum.warned += ray->warned;
        sum.alarms += ray->alarms;
        sum.false_alarms += ray->false_alarms;
    }
    return json_pack("{si si si si}", "crossings", (int)sum.crossings, "warned", (int)sum.warned,
                     "alarms", (int)sum.alarms, "false_alarms", (int)sum.false_alarms);
}

extern const br_section br_track_section;

static br_status score(br_job *job, br_error *err)
{
    const br_link_shape shape = {{{16, 1, 0.5}, {16, 1, 0.5}}, BR_TX};
    br_track_settings settings = {0};
    br_source *source;
    br_lookahead *lookahead;
    ray_score rays[RAYS + 1] = {0};
    if (br_job_read(job, "track", &br_track_section, &settings, err) ||
        br_episodes_open(job->common.data.items[0], NULL, job->common.seed, &source, err))
        return err->status;
    bool failed = br_lookahead_create(job, source, BR_TX, &lookahead, err);
    for (size_t i = 0; i < settings.episodes && !failed; i++) {
        br_episode episode;
        failed = br_episode_init(source, i, &shape, &episode, err) ||
                 score_episode(lookahead, &episode, rays, err);
    }
    json_object_set_new(job->json, "direct", sums_of(rays, 1));
    json_object_set_new(job->json, "all", sums_of(rays, RAYS + 1));
    br_lookahead_destroy(lookahead);
    br_source_destroy(source);
    return failed ? err->status : BR_OK;
}

br_status test_score_warnings(const char *const *keys, br_result **result, br_error *err)
{
    br_settings *settings;
    if (br_settings_create(&settings, err))
        return err->status;
    bool failed = br_settings_set(settings, "data", "scene:crowd", NULL, err) ||
                  br_settings_set(settings, "track.lidar", "true", NULL, err);
    for (; keys[0] && keys[1] && !failed; keys += 2)
        failed = br_settings_set(settings, keys[0], keys[1], NULL, err);
    failed = failed || br_job_execute("track", score, settings, NULL, result, err);
    br_settings_destroy(settings);
    return failed ? err->status : BR_OK;
}
