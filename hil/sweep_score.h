/* Scores a method on recorded sweeps. It sounds through its port as on a rig, so it learns only the
 * powers that it asks for. docs/guides/sweeps.md defines the figures. */
#ifndef BR_HIL_SWEEP_SCORE_H
#define BR_HIL_SWEEP_SCORE_H

#include "methods/method.h"
#include "methods/sweeps/set.h"

typedef struct {
    br_method_config method; /* without arrays */
    bool in_order;           /* it keeps its state through a group; else it is reset every time */
    bool watches;            /* it may learn of the site, and fall back to a sweep */
    size_t ahead;            /* its choice is judged by the sweep so many samples later */
    bool keep_choices;
} br_sweep_scoring;

typedef struct {
    size_t samples;         /* that were judged */
    double top[BR_RANKED];  /* the share with a strongest candidate among its first 1, 2, ... */
    double within_1db;      /* share */
    double loss_db;         /* mean */
    float *losses;          /* [samples] dB, in rising order */
    double probes, rounds;  /* means */
    double seconds_a_probe; /* in the method's steps */
    size_t most_probes;     /* its budget, or the limit that it was given if that is more */
    int64_t *choices;       /* [sweeps][most_probes + 1]: probes, -1 for none, and the choice */
} br_sweep_score;

/* The score's arrays are in the arena. */
br_status br_score_on_sweeps(const br_sweep_scoring *scoring, const br_sweeps *set,
                             const br_monitor *monitor, br_arena *arena, br_sweep_score *score,
                             br_error *err);

/* The loss that this share of the samples does not pass. */
double br_sweep_loss_at(const br_sweep_score *score, double share);

/* The share of the samples that lose no more than this. */
double br_sweep_share_within(const br_sweep_score *score, double loss_db);

#endif
