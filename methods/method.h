/* Finds a method's class by name, and makes and steps its instances. A method asks for probes, sees
 * their values and chooses a beam. It never sees IQ, so the loop, its simulation, replay and
 * offline scoring all run the same code. */
#ifndef BR_METHODS_METHOD_H
#define BR_METHODS_METHOD_H

#include <stdbool.h>

#include "base/beam.h"
#include "base/geometry.h"
#include "base/warm.h"
#include "config/settings.h"
#include "formats/codebook.h"
#include "methods/fallback.h"

/* Beams, or pairs of beams where both ends have an array. */
typedef struct {
    size_t count;
    const br_cf *weights[BR_ENDS]; /* [count][elements] at an end that takes weights, else NULL */
    const br_code *index[BR_ENDS]; /* [count] at an end that steers by number, else NULL */
    bool amplitudes;    /* the weights' sizes are to be set too, as far as the arrays can */
    bool by_chain;      /* each probe gives a value for each of several receive chains */
    br_cf *spectra;     /* out: [count][subcarriers] of probes; or NULL */
    br_warm_up warm_up; /* of what turns the values of these probes into a beam */
} br_beams;

/* What a method may know of the arrays. */
typedef struct {
    br_geometry geometry[BR_ENDS]; /* 1x1 at an end with no array */
    size_t stored_beams[BR_ENDS];  /* above 0 at an end that steers by index */
    bool untimed[BR_ENDS];         /* it takes weights too, but has no beam steps within a burst */
    bool mutes[BR_ENDS];           /* it can switch elements off */
    bool tapers[BR_ENDS];          /* it can set their amplitudes */
    size_t separate_chains;        /* that a probe can give values for, or 0 */
    size_t subcarriers;            /* of a probe's spectrum; 0 if it has only its value */
    const double *subcarrier_hz;   /* [subcarriers] from the carrier */
    const br_codebook *codebooks[BR_ENDS]; /* the user's, whose beams go by number; or NULL */
    bool recorded; /* the stored beams are the columns of recorded sweeps, in order of angle */

    /* The weights that an end really gives when asked for `wanted` as a probe. NULL stands for
     * ideal phase-only shifters. */
    void (*realise)(const void *context, br_end end, const br_cf *wanted, br_cf *weights);
    const void *context;
} br_array_setup;

static inline size_t br_values_of(const br_array_setup *arrays, const br_beams *probes)
{
    return probes->count * (probes->by_chain ? arrays->separate_chains : 1);
}

/* Sends probes and gives one value for each, (w_r' H w_t) + n, on the scale where the mean |h|^2 of
 * an entry is 1. Values keep one phase from call to call within a frame. */
typedef struct {
    br_status (*sound)(void *context, const br_beams *probes, br_cf *values, br_error *err);
    void *context;
} br_probe_callback;

/* What a sounder that keeps a clock, and the data flowing, offers its methods. */
typedef struct {
    br_port_link link; /* which the sounder keeps up to date */
    br_status (*steer)(void *context, const br_beams *beam, br_error *err);
    void *context;
} br_tracked_link;

#define BR_MAX_PROBES 16384 /* in one frame */

/* False if any weight is not a finite number. */
bool br_beams_finite(const br_array_setup *array_setup, const br_beams *beams);

typedef struct br_method br_method;
typedef struct br_beam_model br_beam_model;
typedef struct br_lidar_frame br_lidar_frame;

typedef struct {
    const char *name;
    br_array_setup array_setup; /* copied; its context must outlive the method */
    size_t probes;              /* the most that a frame may send; 0 takes the method's default */
    double pnr_db;
    uint64_t seed;              /* of random probes */
    const br_beam_model *model; /* for a method that needs one; only read while it is created */
    const struct br_backend *backend; /* where its network runs; NULL is the CPU */
    const br_settings *settings;      /* with added methods and every method's options; or NULL */

    /* The size of the codebook that a sweep covers in full, whatever `probes` is; or zeros. */
    size_t beams[BR_ENDS];
    const br_lidar_frame *lidar_frame; /* the caller renews them for each frame; or NULL */
    const br_tracked_link *tracked;    /* NULL outside `track` */
    bool independent; /* a reset must leave nothing of earlier steps, not even of the site */
} br_method_config;

#define BR_RANKED 5

typedef struct {
    br_beams beam;         /* one beam; the weights' sizes say how much each element matters */
    const br_cf *estimate; /* [rx elements][tx elements] the channel, if the method estimates it */
    size_t probes;         /* how many it sent */
    size_t shortlist;      /* K: how many of those were ranked pairs */
    br_fallback fallback;
    bool not_a_number;     /* its model gave no ranking, so there is no beam */
    const double *metrics; /* [BR_MAX_METRICS] in the order of its class; NaN if not reported */
    size_t ranked;         /* 0 unless it ranks the beams of a model's codebook */
    br_code ranking[BR_RANKED + 1]; /* the best first; the last is scratch */
} br_choice;

/* Keeps a list of the BR_RANKED beams with the highest scores. Of equals the earlier stays first.
 */
static inline void br_rank_insert(br_code ranking[BR_RANKED + 1], size_t *count, size_t beam,
                                  const float *scores)
{
    size_t place = *count;
    for (; place && scores[ranking[place - 1]] < scores[beam]; place--)
        ranking[place] = ranking[place - 1];
    ranking[place] = (br_code)beam;
    *count += *count < BR_RANKED;
}

/* ---- The registry ---- */

extern const br_method_class *const br_builtin_methods[]; /* ends with NULL */

/* The class of a method that is built in, or that was added to the settings by the caller or as a
 * plug-in; else NULL. `settings` may be NULL. A built-in name may be in any letter case. */
const br_method_class *br_method_find(const br_settings *settings, const char *name);

/* The same, but it refuses an unknown name and lists the known ones. */
br_status br_method_lookup(const br_settings *settings, const char *name,
                           const br_method_class **out, br_error *err);

/* The class that serves this model, which may be NULL. An ONNX model decides its method's flags. */
const br_method_class *br_method_class_for(const br_method_class *found,
                                           const br_beam_model *model);

/* A built-in method's own name for one in other letter case; else `typed`. */
const char *br_method_spelling(const char *typed);

/* True for a model kind. */
bool br_method_needs_model(const char *name);

/* Refuses a name that could not stand in a key or a column. `what` is such as "a method's". */
br_status br_check_plain_name(const char *what, const char *name, br_error *err);

br_status br_declare_builtin_options(br_settings *settings, br_error *err);

/* ---- Instances ---- */

/* Refuses arrays that a class's flags rule out. */
br_status br_check_arrays(unsigned flags, const br_array_setup *arrays, br_error *err);

/* Refuses what the class's flags rule out, and makes no instance. */
br_status br_method_check(const br_method_config *config, br_error *err);

/* An instance of the class that br_method_find() gives for the configuration's name. */
br_status br_method_create(const br_method_config *config, br_method **out, br_error *err);
void br_method_destroy(br_method *method);

/* For its flags and metrics. A plain function has the flag BR_HIDDEN_STATE. */
const br_method_class *br_method_class_of(const br_method *method);

/* A step that would pass it fails. */
br_probe_budget br_method_budget(const br_method *method);

void br_method_reset(br_method *method);

/* One frame, at `time_s` of the scenario, without allocating. The choice points into the instance
 * until its next step or reset. */
br_status br_method_step(br_method *method, const br_probe_callback *sounder, double time_s,
                         br_choice *choice, br_error *err);

void br_method_feedback(br_method *method, const br_measurement *payload);

#endif
