/* What calibrating one array at one frequency gives. */
#ifndef BR_CALIBRATION_RESULT_H
#define BR_CALIBRATION_RESULT_H

#include "calibration/check.h"

typedef enum {
    BR_CALIBRATE_AUTO, /* coherent if the rig can hold phase, else power only */
    BR_CALIBRATE_COHERENT,
    BR_CALIBRATE_POWER_ONLY,
    BR_CALIBRATE_ROTATING,
    BR_CALIBRATE_IMPORTED, /* a table that was measured elsewhere */
} br_calibration_method;

/* In that order, ending with NULL. */
extern const char *const br_calibration_method_names[];

/* One row of an index-only array's memory, towards the reference antenna. */
typedef struct {
    br_cf value;     /* the rows' mean power is 1; real if the rig cannot hold phase */
    float deviation; /* as in a br_table */
} br_stored_beam;

/* All zeros is empty. */
typedef struct {
    br_calibration_method method;
    size_t probes;   /* that the fit saw */
    size_t slots;    /* of every kind, from the first sync on */
    size_t spoiled;  /* soundings that had a fault and were thrown away; not kept in files */
    br_check check;  /* with no probes if there was none */
    br_table *table; /* NULL for an index-only array, which has these: */
    size_t beam_count;
    br_stored_beam *beams;
} br_calibrated;

void br_calibrated_free(br_calibrated *result);

#endif
