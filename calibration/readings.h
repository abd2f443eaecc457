/* Probes and what was received through them. */
#ifndef BR_CALIBRATION_READINGS_H
#define BR_CALIBRATION_READINGS_H

#include <stdbool.h>

#include "base/arena.h"
#include "base/beam.h"
#include "base/numeric.h"

#define BR_MAX_READING_CODES (1 << 28) /* probes times elements */

typedef struct {
    size_t elements, count;
    br_code *codes; /* [count][elements] */
    br_cf *values;  /* [count] on any one scale */
    bool coherent;  /* false if the values' phases mean nothing */
    double noise;   /* variance of a value; 0 if unknown */
} br_readings;

/* Empty readings with room for `capacity` probes, which the arena owns. */
br_status br_readings_reserve(br_arena *arena, size_t elements, size_t capacity, br_readings *out,
                              br_error *err);

#endif
