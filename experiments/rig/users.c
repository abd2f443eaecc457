#include "experiments/rig/users.h"

#include "methods/train/split.h"

static br_status open_sources(br_job *job, br_source_options options, br_user_sequence *users,
                              br_error *err)
{
    static const char *const street = "scene:street";
    const br_texts data = job->common.data;
    if (br_user_sequence_open(data.count ? data.items : &street, br_max_size(data.count, 1),
                              &options, job->common.seed, users, err))
        return br_job_blame(job, "data", err);
    for (size_t i = 0; i < users->source_count; i++)
        br_note_lines(job->monitor, br_source_describe(users->sources[i])->notes);
    return br_split_half(users, job->common.seed, err);
}

/* Rays have no band of their own: the twin plays them over its sample rate. */
static br_status check_band(const br_source *source, const br_rig *rig, br_error *err)
{
    const br_source_info *info = br_source_describe(source);
    const double rate = br_lab_configuration(rig->lab)->radio.sample_rate;
    if (info->subcarriers || info->bandwidth == 0 || fabs(info->bandwidth / rate - 1) < 1e-6)
        return BR_OK;
    return br_fail(err, BR_INPUT,
                   "%s: `bandwidth` does not set the band of a run, which is the sample rate of "
                   "%g MHz; set %s.sample_rate=%gMHz, or leave `bandwidth` out",
                   info->name, rate / 1e6, rig->rehearsal.lab ? "radio" : "twin",
                   info->bandwidth / 1e6);
}

/* Where the user names no array, the twin takes the one that the channels are for. */
static br_status fit_rig(br_job *job, const br_user_sequence *users, br_rig *rig, br_error *err)
{
    const br_geometry usual = job->common.array;
    const br_geometry array = br_sources_array(users->sources, users->source_count, usual);
    const bool named = rig->rehearsal.lab || br_job_is_set(job, "array") ||
                       br_job_is_set(job, "tx_array.shape") || br_job_is_set(job, "rx_array.shape");
    if (!named && br_sources_check_axes(users->sources, users->source_count, err))
        return br_job_blame(job, "data", err);
    if (named || (array.columns == usual.columns && array.rows == usual.rows &&
                  array.spacing == usual.spacing))
        return BR_OK;
    br_rig_close(rig);
    return br_job_set_array(job, array, err) ? err->status : br_rig_open(job, rig, err);
}

br_status br_users_open(br_job *job, br_rig *rig, br_user_sequence *users, br_error *err)
{
    const br_source_options played = {.sample_rate =
                                          br_lab_configuration(rig->lab)->radio.sample_rate,
                                      .carrier = br_lab_configuration(rig->lab)->carrier};
    if (open_sources(job, played, users, err) || fit_rig(job, users, rig, err))
        return err->status;
    const br_lab_config *config = br_lab_configuration(rig->lab);
    const br_geometry tx = config->arrays[BR_TX].geometry, rx = config->arrays[BR_RX].geometry;
    br_link_shape *shape = &users->scenario.shape;
    *shape = (br_link_shape){{tx, rx}, br_elements(rx) > br_elements(tx) ? BR_RX : BR_TX};
    for (size_t i = 0; i < users->source_count; i++)
        if (br_source_check_link(users->sources[i], shape, err) ||
            check_band(users->sources[i], rig, err))
            return br_job_blame(job, "data", err);
    for (size_t i = 0; config->speed > 0 && i < users->source_count; i++)
        if (br_walk_check(users->sources[i], err))
            return br_job_blame(job, "twin.speed", err);
    return BR_OK;
}

br_status br_users_play(const br_user_sequence *users, double time_s, br_lab *lab,
                        br_played_user *played, br_error *err)
{
    const br_lab_config *config = br_lab_configuration(lab);
    const br_visit *visit = br_user_sequence_at(users, time_s);
    const br_link_shape *shape = &users->scenario.shape;
    br_paths *paths = &played->paths;
    if (config->speed == 0) {
        br_source_paths(visit->source, visit->user, shape, paths);
        return br_lab_set_paths(lab, paths->count, paths->delays, paths->gains, err);
    }
    if (played->walk.source == visit->source && played->walk.user == visit->user)
        return BR_OK;
    played->walk = br_walk_of(visit->source, visit->user, shape,
                              config->speed * config->carrier / BR_LIGHT_SPEED, config->seed);
    return br_lab_follow(lab, &played->walk.scenario, 0, paths, err);
}

br_status br_users_open_emulated(br_job *job, const br_rig *rig, br_end end,
                                 const br_geometry *array, br_user_sequence *users, br_error *err)
{
    if (rig->lab && br_lab_configuration(rig->lab)->speed > 0) {
        br_error_set(err, BR_INPUT, "the users of an emulated channel cannot move");
        return br_job_blame(job, "twin.speed", err);
    }
    const br_source_options played = {.sample_rate = rig->devices.radio->info.sample_rate};
    if (open_sources(job, played, users, err) ||
        (!array && br_sources_check_axes(users->sources, users->source_count, err)))
        return err->status;
    const br_geometry real = rig->devices.arrays[end]->info.geometry;
    const br_channel_form form = {
        array ? *array : br_sources_array(users->sources, users->source_count, real), 1, true};
    users->scenario.shape = (br_link_shape){{{1, 1, 0.5}, {1, 1, 0.5}}, end};
    users->scenario.shape.arrays[end] = form.array;
    for (size_t i = 0; i < users->source_count; i++)
        if (br_source_check_form(users->sources[i], &form, err))
            return br_job_blame(job, "data", err);
    return BR_OK;
}
