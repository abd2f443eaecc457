/* The settings of an optimiser. Zeros give Adam with its usual figures and a constant rate. */
#ifndef BR_NN_OPTIMISER_H
#define BR_NN_OPTIMISER_H

typedef enum { BR_ADAM, BR_SGD } br_optimiser_kind;

/* What multiplies the rate at step t of T. */
typedef enum {
    BR_SCHEDULE_CONSTANT,
    BR_SCHEDULE_COSINE,  /* half a cosine, from 1 down to `decay` */
    BR_SCHEDULE_STEP,    /* 1, then `decay` once t / T reaches `decay_at` */
    BR_SCHEDULE_INVERSE, /* 1 / (1 + decay t) */
} br_schedule;

typedef struct {
    br_optimiser_kind kind;
    float rate;         /* 0 is 1e-3 */
    float momentum;     /* for Adam, beta 1, where 0 is 0.9 */
    float beta2;        /* 0 is 0.999 */
    float epsilon;      /* 0 is 1e-8 */
    float weight_decay; /* each step shrinks the weights by this times its rate */
    br_schedule schedule;
    float decay, decay_at;
    float warmup; /* the share of the steps over which the rate first rises from 0 */
} br_optimiser;

#endif
