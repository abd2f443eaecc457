/* The dictionary of compressive beam training: the probes' values for a single ray from each
 * direction of a grid. */
#ifndef BR_DSP_ESTIMATE_DICTIONARY_H
#define BR_DSP_ESTIMATE_DICTIONARY_H

#include <stdbool.h>

#include "base/beam.h"
#include "dsp/estimate/codebook.h"
#include "dsp/estimate/matrix.h"

/* Probes as the arrays really give them. Probe i uses row i at both ends. */
typedef struct {
    size_t count;
    br_geometry geometry[BR_ENDS];
    const br_cf *weights[BR_ENDS]; /* [count][elements]; ones at an end with no array */
} br_probe_pairs;

typedef struct {
    br_geometry geometry;
    size_t columns, rows, points; /* of its grid of directions */
    br_steps bend;                /* of all its rays */
    br_matrix sensing;            /* from a channel to the probes' values */
    br_cf *atoms;                 /* [points][probes] the conjugated values of each direction */
} br_dictionary_end;

/* Directions are numbered rx point * tx points + tx point. */
typedef struct {
    size_t probes, directions;
    br_dictionary_end ends[BR_ENDS];
    br_end inner;          /* the end with the larger grid */
    br_matrix filter;      /* that end's atoms */
    float *energy;         /* [directions] of the values that a ray of gain 1 gives */
    float *inverse_energy; /* [directions] of that plus a ridge */
    br_cf *weighted, *matched;
} br_dictionary;

#define BR_MOST_RINGS 17

/* A dictionary for each of a few ranges. Ring 0 has plane waves, and each further pair is nearer.
 * A pair bends both ways, since datasets and rigs differ in the sign of a delay's phase. An array
 * that is too small to tell ranges apart has only the first. */
typedef struct {
    size_t count;
    br_dictionary at[BR_MOST_RINGS];
} br_rings;

/* Takes its buffers from the arena. Without `near_field` there is one ring. */
br_status br_rings_init(br_rings *rings, const br_probe_pairs *probes, float ridge, bool near_field,
                        br_arena *arena, br_error *err);

/* A plane wave that explains this share of the values' energy leaves too little to look nearer. */
#define BR_PLANE_ENOUGH 0.9f

/* The matched filter's output power for each direction. */
void br_dictionary_match(br_dictionary *self, const br_cf *values, float *power);

/* A direction's point on one end's grid, and where a point lies. */
size_t br_dictionary_point(const br_dictionary *self, size_t direction, br_end end);
br_steps br_dictionary_steps(const br_dictionary *self, size_t point, br_end end);

#endif
