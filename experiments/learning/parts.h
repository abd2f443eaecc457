/* What the files of `train`, `eval` and `tune` share with each other and with the studies. */
#ifndef BR_EXPERIMENTS_LEARNING_PARTS_H
#define BR_EXPERIMENTS_LEARNING_PARTS_H

#include "experiments/learning/settings.h"
#include "experiments/run/method_set.h"

/* Fills specs[i] from the job's method i. */
br_status br_job_method_spec(br_job *job, br_method_spec *specs, size_t i, br_error *err);

/* The array that the user names, or else the rig's, or else that of `model`, which may be NULL. */
br_status br_job_geometry(br_job *job, const br_beam_model *model, br_geometry *geometry,
                          br_error *err);

/* The job's `data`, for that array. */
br_status br_job_channel_set(br_job *job, const br_beam_model *model, br_channel_set **set,
                             br_error *err);

/* What `train` and `eval` do where the data is labelled sweeps. Both add to the job's results. */
br_status br_train_selector(br_job *job, br_train_settings *settings, br_beam_model **model,
                            br_error *err);
br_status br_eval_selectors(br_job *job, const br_eval_settings *settings,
                            const br_method_spec *specs, size_t count, br_error *err);

/* Scores each method, and beside each LIDAR model position alone, into the job's results. */
br_status br_report_selectors(br_job *job, const br_method_spec *specs, size_t count,
                              const br_labelled_set *set, br_error *err);

#endif
