/* What one array does at one frequency: the response of every element in every state. */
#ifndef BR_CALIBRATION_TABLE_H
#define BR_CALIBRATION_TABLE_H

#include <stdbool.h>

#include "base/arena.h"
#include "base/beam.h"
#include "base/numeric.h"

#define BR_MAX_STATES 4096
#define BR_MAX_TABLE_ENTRIES (1 << 21) /* elements times states */

typedef enum { BR_ELEMENT_GOOD, BR_ELEMENT_WEAK, BR_ELEMENT_DEAD } br_element_health;

/* In that order, ending with NULL. */
extern const char *const br_element_health_names[];

/* A deviation is the rms size of a complex value's error. Half of its square lies in gain and half
 * in phase. Over the air a common gain and phase cannot be seen; they are chosen so that the good
 * elements' errors have a mean power of 1. */
typedef struct {
    br_arena arena;
    size_t elements, states;
    bool can_mute;             /* the array takes BR_CODE_OFF */
    br_cf *nominal;            /* [states] what each code should give */
    br_cf *response;           /* [elements][states] what it gives */
    float *deviation;          /* [elements][states] */
    br_cf *error;              /* [elements] response over nominal, averaged over the states */
    float *error_deviation;    /* [elements] */
    br_element_health *health; /* [elements] */
    bool *left_out;            /* [elements] of beams, if the array can mute */
} br_table;

/* The table of an ideal array. */
br_status br_table_create(size_t elements, size_t states, const br_cf *nominal, br_table **out,
                          br_error *err);
void br_table_destroy(br_table *table);

/* When an element counts as weak, and how many weak ones a beam may leave out. */
typedef struct {
    double weak_db;      /* under the median element */
    double leave_out_db; /* of beam gain that the weak elements left out may cost together */
} br_health_rules;

br_health_rules br_health_defaults(void);

/* The multiple of `nominal` that is nearest to `response`; both are [states]. */
br_cf br_mean_error(const br_cf *response, const br_cf *nominal, size_t states);

/* Completes a table whose responses and deviations are filled in: finds the elements' errors and
 * health, and takes the common gain out. */
br_status br_table_finish(br_table *table, br_health_rules rules, br_error *err);

/* Fails with `status` if most elements are dead. The few others fit any probes, so no check of the
 * table would show it. */
br_status br_table_require_elements(const br_table *table, br_status status, br_error *err);

/* Marks all deviations as unknown. */
void br_table_forget_deviations(br_table *table);

/* Multiplies everything that is known of one element. */
void br_table_scale(br_table *table, size_t element, br_cf factor);

/* One standard deviation of a value's phase in degrees, and of its gain in dB. */
double br_phase_deviation(br_cf value, float deviation);
double br_gain_deviation(br_cf value, float deviation);

/* How far the good elements' errors lie from `others`, [elements], once a common phase and gain are
 * taken out. */
typedef struct {
    double phase_rms_deg, gain_rms_db;
    double covered; /* share of those phases and gains inside the table's 95% intervals */
} br_mismatch;

br_mismatch br_table_mismatch(const br_table *table, const br_cf *others);

/* The share of another table's responses that lie in this one's 95% circles. */
double br_table_state_coverage(const br_table *table, const br_table *other);

/* The usual nominal responses: even steps of phase, or a square of codes Q * side + I, for which
 * `states` must be a square number. */
void br_usual_nominal(size_t states, bool vector_modulator, br_cf *nominal);

/* True if the codes fill an area of the complex plane, as an I/Q vector modulator's do. */
bool br_is_vector_modulator(const br_cf *nominal, size_t states);

/* The code whose nominal response is nearest to a point. */
br_code br_nearest_state(const br_cf *nominal, size_t states, br_cf point);

#endif
