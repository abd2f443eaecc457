/* What one array does at one frequency: the response of every element in every state. */
#ifndef BR_CALIBRATION_TABLE_H
#define BR_CALIBRATION_TABLE_H

#include <stdbool.h>

#include "base/arena.h"
#include "base/numeric.h"

#define BR_MAX_STATES 4096
#define BR_MAX_TABLE_ENTRIES (1 << 23) /* elements times states */

typedef enum { BR_ELEMENT_GOOD, BR_ELEMENT_WEAK, BR_ELEMENT_DEAD } br_element_health;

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
} br_table;

/* The table of a faultless array. */
br_status br_table_create(size_t elements, size_t states, const br_cf *nominal, br_table **out,
                          br_error *err);
void br_table_destroy(br_table *table);

/* True if the codes fill an area of the complex plane, as an I/Q vector modulator's do. */
bool br_is_vector_modulator(const br_cf *nominal, size_t states);

#endif
