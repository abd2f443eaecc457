/* The methods of a run, with their models. */
#ifndef BR_EXPERIMENTS_RUN_METHOD_SET_H
#define BR_EXPERIMENTS_RUN_METHOD_SET_H

#include "channel/user_sequence.h"
#include "experiments/job.h"
#include "hil/loop.h"
#include "methods/train/train.h"

/* A method as the user named it. */
typedef struct {
    const char *name;
    const char *label;    /* in results: the name, numbered if it comes again */
    br_beam_model *model; /* or NULL */

    /* In a run. */
    const br_method_class *method_class;
    bool to_train;     /* a model kind that came without a file */
    const char *saved; /* the model's file in the run folder, or NULL */
    br_method *on_air;
    br_method *simulated; /* NULL if it is stateless, since one instance then serves both */
} br_method_spec;

typedef struct {
    size_t count;
    br_method_spec specs[BR_MAX_METHODS];
    br_recipe recipe;
    br_compute compute;                /* of the frames */
    size_t beams[BR_ENDS];             /* of the codebook of pairs, or zeros */
    const br_lidar_frame *lidar_frame; /* the caller's to set; NULL without a LIDAR */
} br_method_set;

/* Reads the job's methods and loads their files. `auto` stands for the usual methods that the
 * arrays can do. Call br_method_set_close() even after a failure. */
br_status br_method_set_open(br_job *job, const br_array_setup *array_setup, bool can_train,
                             br_method_set *method_set, br_error *err);
void br_method_set_close(br_method_set *method_set);

bool br_method_set_trains(const br_method_set *method_set);

/* True if a method's class has this flag. */
bool br_method_set_has(const br_method_set *method_set, unsigned flag);

/* For use before slow work: refuses what br_method_set_create() would, of the methods that need no
 * training. A class with state is judged by its flags alone, since it may count its instances. */
br_status br_method_set_check(const br_method_set *method_set, br_job *job,
                              const br_array_setup *array_setup, br_error *err);

/* Refuses an imported model that another statement of its conventions makes clearly better, and
 * notes one that none helps. A recording's own model gets a note too, so that it still replays. */
br_status br_method_set_check_conventions(const br_method_set *method_set, br_job *job,
                                          const br_array_setup *array_setup, json_t *summary,
                                          br_error *err);

/* Takes the drives that a selector was trained on out of the twin's visits, and says so. */
br_status br_method_set_hold_out(const br_method_set *method_set, br_job *job,
                                 br_user_sequence *users, json_t *summary, br_error *err);

/* Trains the models that have no file, on the users who are not kept apart. */
br_status br_method_set_train(br_method_set *method_set, br_job *job, const br_user_sequence *users,
                              br_error *err);

/* Notes in the summary each loaded model that was trained for another site, or on users among the
 * first `visits`. */
br_status br_method_set_note_seen(const br_method_set *method_set, br_job *job,
                                  const br_user_sequence *users, size_t visits, json_t *summary,
                                  br_error *err);

/* Makes the instances for the loop's sounder and spool, and enters them in its configuration. */
br_status br_method_set_create(br_method_set *method_set, br_job *job, br_loop_config *loop,
                               br_error *err);

/* One more instance of a method, for a sounder that tracks. The caller destroys it. */
br_status br_method_set_create_tracking(const br_method_set *method_set, size_t index, br_job *job,
                                        const br_array_setup *arrays,
                                        const br_tracked_link *tracked, br_method **out,
                                        br_error *err);

/* Saves the trained models in the run folder, with `copy` the others too, and lists every model in
 * the summary. */
br_status br_method_set_record(br_method_set *method_set, br_job *job, bool copy, json_t *summary,
                               br_error *err);

/* Each method's kind and saved model, under its name. */
json_t *br_method_set_describe(const br_method_set *method_set);

#endif
