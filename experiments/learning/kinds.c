#include "experiments/learning/kinds.h"

#include <string.h>

#include "base/spelling.h"
#include "experiments/selection/jobs.h"

static const br_model_kind kinds[] = {
    {"hybrid", br_train_on_channels, br_eval_on_channels},
    {"probenet", br_train_on_channels, br_eval_on_channels},
    {"lidar-cnn", br_train_selector, br_eval_selectors},
    {"fusion", br_train_selector, br_eval_selectors},
    {"position", br_train_selector, br_eval_selectors},
    {"position-paper", br_train_selector, br_eval_selectors},
    {"lidar-baseline", br_train_selector, br_eval_selectors},
};

br_status br_model_kind_named(const char *name, const br_model_kind **kind, br_error *err)
{
    char names[256] = "";
    for (size_t i = 0; i < BR_COUNT(kinds); i++) {
        *kind = &kinds[i];
        if (br_same_name(kinds[i].name, name))
            return BR_OK;
        br_list_name(names, sizeof names, kinds[i].name);
    }
    return br_fail(err, BR_INPUT, "'%s' is not a kind of model; the kinds are %s", name, names);
}

br_geometry br_job_geometry(const br_job *job, const br_beam_model *model)
{
    br_geometry geometry = job->common.array;
    if (!br_job_is_set(job, "array")) {
        geometry.columns = model ? model->geometry.columns : 0;
        geometry.rows = model ? model->geometry.rows : 1;
    }
    if (model && !br_job_is_set(job, "spacing"))
        geometry.spacing = model->geometry.spacing;
    return geometry;
}

br_status br_job_channel_set(br_job *job, const br_beam_model *model, br_channel_set **set,
                             br_error *err)
{
    if (br_job_require(job, "data", err))
        return err->status;
    return br_channel_set_load(job->common.data.items, job->common.data.count,
                               br_job_geometry(job, model), job->pool, set, err);
}
