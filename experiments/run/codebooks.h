/* The keys under `codebook.`: at each end, the size of a full sweep or a file of its beams. */
#ifndef BR_EXPERIMENTS_RUN_CODEBOOKS_H
#define BR_EXPERIMENTS_RUN_CODEBOOKS_H

#include "experiments/job.h"
#include "hil/link.h"
#include "methods/method.h"
#include "radio/recording/player.h"

/* Reads the files that the keys name, as these arrays can set them. An end with no file gets NULL.
 * The codebooks live in the job's arena. */
br_status br_codebooks_load(br_job *job, const br_devices *devices, json_t *summary,
                            const br_codebook *codebooks[BR_ENDS], br_error *err);

/* The beams of a full sweep at each end; 0 where the key is unset. */
br_status br_codebooks_count(br_job *job, const br_array_setup *arrays, size_t beams[BR_ENDS],
                             br_error *err);

/* Copies the codebooks into the job's output folder. */
br_status br_codebooks_save(br_job *job, const br_array_setup *arrays, br_error *err);

/* Sets the keys of a recording's own settings to what was swept: those copies, or the counts in its
 * header. Refuses a file of the job's own that the recording cannot judge. */
br_status br_codebooks_replay(br_job *job, br_player *player, br_settings *recorded, br_error *err);

/* Gives an end whose key is a number that many beams, on the grid that `sweep` has. */
br_status br_codebooks_make_grids(br_job *job, const br_devices *devices,
                                  const br_codebook *codebooks[BR_ENDS], br_error *err);

#endif
