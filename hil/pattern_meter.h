/* Measures the beams of one array towards the other end, at fixed gains. An array at that other end
 * holds one beam. */
#ifndef BR_HIL_PATTERN_METER_H
#define BR_HIL_PATTERN_METER_H

#include "hil/beam_sweep.h"
#include "hil/survey.h"

typedef struct {
    br_end end; /* whose beams are measured */
    double pnr_db;
    size_t repeats;
    const br_shifter *shifters[BR_ENDS];
    const br_codebook *codebooks[BR_ENDS];
} br_pattern_meter_config;

/* What stays the same from the first angle to the last. */
typedef struct {
    double tx_gain_db, drive_db;
    size_t far_beam;
} br_pattern_gains;

/* One angle. Powers are what a drive of 0 dB would give at the receiver, whose full scale is 1. */
typedef struct {
    unsigned faults; /* with any, the rest is not to be used */
    double level;    /* the mean power of an element, or of a stored beam */
    double floor;    /* under which a beam's power is lost in the noise */
    double *power;   /* [beams] */
    br_cf *elements; /* [elements] amplitudes, with their errors; they share an unknown phase */
} br_pattern_reading;

typedef struct {
    br_arena arena;
    br_pattern_meter_config config;
    br_link *link;
    br_steering steering;
    br_survey survey;
    br_beam_sweep sweep;
    const br_swept_end *beams; /* of the measured end */
    size_t elements;           /* 0 where single elements cannot be told apart */
    br_cf *errors;             /* [elements] each one's response over its setting, as calibrated */
    br_pattern_gains gains;
    br_pattern_reading reading;

    br_least_squares *solver;
    br_beam_codes probes;       /* the beams, and then the orthogonal probes of the elements */
    br_code *codes, *far_codes; /* theirs */
    size_t turns;
    br_code *element_codes; /* [turns][elements][elements] */
    br_cf *values, *mean;
} br_pattern_meter;

/* On a started link, which it borrows. */
br_status br_pattern_meter_create(const br_pattern_meter_config *config, br_link *link,
                                  br_pattern_meter **out, br_error *err);
void br_pattern_meter_destroy(br_pattern_meter *self);

/* Finds the gains that give the PNR where the array now points, and the far end's best beam. */
br_status br_pattern_meter_find_gains(br_pattern_meter *self, br_pattern_gains *gains,
                                      br_error *err);
void br_pattern_meter_hold(br_pattern_meter *self, br_pattern_gains gains);

/* Fills `reading`. A fault is tried again first, and a link that is lost is started again. */
br_status br_pattern_meter_read(br_pattern_meter *self, br_error *err);

#endif
