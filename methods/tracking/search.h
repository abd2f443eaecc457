/* Finds paths anywhere: a sweep of wide or narrow beams, then a closer look at its peaks. */
#ifndef BR_METHODS_TRACKING_SEARCH_H
#define BR_METHODS_TRACKING_SEARCH_H

#include "methods/tracking/prober.h"

#define BR_MOST_PEAKS 8
#define BR_SEARCH_ROUNDS 3

/* A tracker that has had no path above this amplitude for so many seconds searches in every step.
 */
#define BR_CLEAR_AMPLITUDE 2.5
#define BR_LONGEST_FADE 0.5

typedef struct {
    br_bearing bearing;
    double amplitude;
} br_peak;

typedef struct {
    size_t cells, sides[BR_AXES];
    size_t narrow_cells; /* of a sweep with no wide beams */
    br_bearing width;    /* of a cell */
    size_t sweeps;       /* so far */
    float *power;        /* [cells] */
    size_t found;
    br_peak peaks[BR_MOST_PEAKS]; /* the strongest first */
} br_search;

/* The cells of a sweep of at most `asked` probes; 0 takes what suits the arrays. A `quick`
 * one has beams as wide as the PNR allows. */
size_t br_search_cells(const br_method_setup *setup, size_t asked, bool quick);

br_status br_search_init(br_search *self, const br_path_prober *prober, size_t cells,
                         br_error *err);

/* Gives the next sweeps at most this many cells, and no more than at first. */
void br_search_resize(br_search *self, const br_path_prober *prober, size_t cells);

/* Finds up to `most` peaks. Beyond the first, each stands out from noise and from the sidelobes of
 * those before it. It leaves the prober's burst empty. */
br_status br_search_run(br_search *self, br_path_prober *prober, br_port *port, size_t most,
                        br_error *err);

/* Sweeps, and gives the middle of the strongest cell. Its amplitude is 0 if noise may explain it.
 */
br_status br_search_glance(br_search *self, br_path_prober *prober, br_port *port, br_peak *peak,
                           br_error *err);

/* The strongest peak among narrow beams that cover `span` around `centre`. Its amplitude is 0 if
 * the step has no probes left. */
br_status br_search_around(br_path_prober *prober, br_port *port, br_bearing centre,
                           br_bearing span, br_peak *peak, br_error *err);

#endif
