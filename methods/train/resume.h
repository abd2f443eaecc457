/* Resumes an interrupted training, with the same result bit for bit. A job may train several
 * networks; each is a stage, and keeps a checkpoint file, marked with a digest of all that decides
 * its result. */
#ifndef BR_METHODS_TRAIN_RESUME_H
#define BR_METHODS_TRAIN_RESUME_H

#include <limits.h>

#include "base/arena.h"
#include "formats/checkpoint.h"
#include "nn/trainer.h"

#define BR_STUDY_CHECKPOINTS "checkpoint-*"

/* Where a job's checkpoints go. The functions below take NULL for a job that keeps none. */
typedef struct br_resume br_resume;

/* Files OUTPUT.checkpoint-N beside a model's file, for stages that follow one
 * another. With `overwrite`, one of other work is dropped, and not refused. */
br_status br_resume_beside_model(const char *output, bool overwrite, br_arena *arena,
                                 br_resume **out, br_error *err);

/* The same for stages that run side by side, as files checkpoint-DIGEST in the output folder. */
br_status br_resume_in_folder(const char *output, br_arena *arena, br_resume **out, br_error *err);

/* Removes the checkpoints, once the job's result is safe. */
void br_resume_clear(const br_resume *resume);

/* br_train(), from a checkpoint if there is one. Another training's checkpoint is refused. */
br_status br_resume_train(br_resume *resume, br_compute compute, const br_training *training,
                          const br_dataset *data, const br_member *members, size_t count,
                          const br_monitor *monitor, br_error *err);

/* ---- Its parts, for trainers of another kind ---- */

uint64_t br_digest_data(uint64_t digest, const br_graph *graph, const br_dataset *data);
uint64_t br_digest_training(br_compute compute, const br_training *training, const br_dataset *data,
                            const br_member *members, size_t count);

typedef struct {
    /* The caller's: what a checkpoint holds. */
    size_t step;
    float *state;
    size_t state_size;
    double *figures;
    size_t figure_count;

    char path[PATH_MAX];
    uint64_t digest;
    br_checkpoint checkpoint; /* save it when it is due */
} br_stage;

/* Fills the caller's members from the stage's checkpoint, if there is one. The stage must not move
 * in memory afterwards. */
br_status br_stage_open(br_resume *resume, uint64_t digest, br_stage *stage, br_error *err);

/* Saves a stage that was stopped. Returns `status`, or the failure to save. */
br_status br_stage_close(br_stage *stage, br_status status, br_error *err);

#endif
