/* From a posterior to the next probe and to the choice of a beam. */
#ifndef BR_METHODS_GMM_DECISION_H
#define BR_METHODS_GMM_DECISION_H

#include "methods/gmm/posterior.h"

#define BR_HYPOTHESES 48 /* at most */

/* Arrays of beams have the posterior's stride. */
typedef struct {
    const br_mixture_posterior *posterior;
    float *barred;   /* 0 for a candidate, and far below any power for another beam */
    float *readings; /* of this frame; NaN for a beam that was not probed */

    /* Components that stand for the posterior. */
    size_t count, components[BR_HYPOTHESES], best[BR_HYPOTHESES];
    float weights[BR_HYPOTHESES];
    float *mean, *variance; /* [BR_HYPOTHESES][span] */
    float *root;            /* [BR_HYPOTHESES][stride] of the present sweep's deviations */
    float *power, *worth;

    float peak_db; /* the strongest candidate's expected power */
    float *scores, *confusion;
} br_decision;

/* The caller checks the arena. */
void br_decision_init(br_decision *self, const br_mixture_posterior *posterior,
                      const br_sweep_book *book, br_arena *arena);

/* Forgets the readings. */
void br_decision_reset(br_decision *self);

/* `left` counts this probe too. */
size_t br_decision_next_probe(br_decision *self, size_t left);

/* What each beam is worth as the choice. */
const float *br_decision_scores(br_decision *self);

#endif
