/* A run's methods simulated on named datasets, to stand beside what the run measures. */
#ifndef BR_EXPERIMENTS_RUN_BASELINES_H
#define BR_EXPERIMENTS_RUN_BASELINES_H

#include "experiments/run/method_set.h"
#include "hil/steering.h"

#define BR_MAX_BASELINES 8

/* All zeros has none. */
typedef struct {
    size_t count;
    br_channel_set *sets[BR_MAX_BASELINES];
} br_baselines;

/* Reads the sources for the rig's array. Call br_baselines_close() even after a failure. */
br_status br_baselines_open(br_job *job, br_texts sources, const br_array_setup *array_setup,
                            br_baselines *baselines, br_error *err);
void br_baselines_close(br_baselines *baselines);

/* Adds `baselines` to the summary. A failure only leaves a note there: the run itself is whole. */
void br_baselines_score(const br_baselines *baselines, br_job *job, const br_method_set *method_set,
                        const br_steering *steering, json_t *summary);

#endif
