/* What `eval`, `train`, `tune` and `validate` do where the data is measured sweeps. */
#ifndef BR_EXPERIMENTS_LEARNING_SWEEPS_H
#define BR_EXPERIMENTS_LEARNING_SWEEPS_H

#include "experiments/learning/parts.h"
#include "hil/sweep_score.h"
#include "methods/sweeps/model.h"
#include "results/table.h"

/* True if the job has data, and its first SOURCE is one of sweeps. */
bool br_job_has_sweeps(const br_job *job);

br_status br_eval_sweeps(br_job *job, const br_eval_settings *settings, const br_method_spec *specs,
                         size_t count, br_error *err);

/* A scoring with the job's probes, PNR and seed, for a model that may be NULL. */
br_sweep_scoring br_job_sweep_scoring(const br_job *job, const char *name,
                                      const br_beam_model *model);

/* A score as a new object for a job's result, and as a row of a table. */
json_t *br_sweep_score_json(const br_sweep_score *score, const br_sweeps *set);
br_report_table br_sweep_score_table(br_arena *arena, const char *first_column);
void br_sweep_score_row(br_report_table *table, const char *label, const br_sweep_score *score,
                        const br_sweeps *set);

/* Sentences on why a model's score on these sweeps may mislead; NULL for each that does not hold.
 */
void br_sweep_model_cautions(br_job *job, const char *label, const br_beam_model *model,
                             const br_sweeps *set, const char *cautions[2]);

/* A recipe with the job's probes, PNR, seed and threads. */
br_sweep_recipe br_job_sweep_recipe(const br_job *job);

/* Gives weights from a file the job's `array` and `spacing`. */
br_status br_job_shape_book(br_job *job, br_sweep_book *book, br_error *err);

/* Trains a model of a kind, or tunes `start`, on `sweeps`. It saves the model and reports. */
br_status br_train_on_sweeps(br_job *job, const char *kind, br_texts sweeps, const char *start,
                             br_error *err);

/* True if the file is a model that learned from sweeps. */
bool br_is_sweep_model_file(const char *path);

#endif
