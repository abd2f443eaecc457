/* The least-squares sounding, for `ls` and for the models that start from its estimate. */
#ifndef BR_METHODS_CLASSICAL_LS_H
#define BR_METHODS_CLASSICAL_LS_H

#include "dsp/estimate/least_squares.h"
#include "methods/instance.h"

typedef struct {
    br_beam_buffer probes;
    br_least_squares *solver;
    size_t counts[BR_ENDS], chains;
    br_cf *values,
        *ordered; /* [rx probes][tx probes][chains], and [rx probes][chains][tx probes] */
    br_cf *estimate;
} br_ls_sounding;

/* A `budget` of 0 gives one value for each entry of the channel. A probe gives `chains` of them: 1,
 * or the arrays' separate chains. Sets the method's `budget`. */
br_status br_ls_sounding_init(br_ls_sounding *self, br_method *method, size_t budget, size_t chains,
                              br_error *err);
void br_ls_sounding_release(br_ls_sounding *self);

/* The warm-up that the probes start with. It takes a br_ls_sounding. */
void br_ls_sounding_warm(void *sounding);

/* Sets the estimate of the port's choice. */
br_status br_ls_sounding_run(br_ls_sounding *self, br_port *port, br_error *err);

#endif
