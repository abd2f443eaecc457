/* The readings of `pattern`, the checkpoint that keeps them, and the gains that they give. */
#ifndef BR_RESULTS_PATTERN_READINGS_H
#define BR_RESULTS_PATTERN_READINGS_H

#include "formats/checkpoint.h"
#include "hil/pattern_meter.h"

/* Angle `column + columns * row` has that column's azimuth and that row's elevation. */
typedef struct {
    size_t columns, rows;
    double *azimuth_deg, *elevation_deg; /* [angles] */
} br_angle_grid;

/* The checkpoint stores these two as rows of doubles. */
typedef struct {
    double time_s; /* it goes on through a resume; 0 for an angle that has no reading */
    double floor, faults;
} br_angle_record;

typedef struct {
    double time_s, level;
    double first; /* 1 after a start or a resume, when the gain may have jumped */
} br_reference_visit;

typedef struct {
    br_arena *arena;
    uint64_t digest;
    br_angle_grid grid;
    size_t angles, beams, elements;
    br_pattern_gains gains;   /* once there is a visit */
    br_angle_record *records; /* [angles] */
    double *power;            /* [angles][beams] */
    br_cf *responses;         /* [angles][elements] */
    br_reference_visit *visits;
    size_t visit_count;
} br_pattern_readings;

extern const br_checkpoint_format br_pattern_checkpoint;

/* Refuses a pattern that is too large to keep. */
br_status br_pattern_readings_init(br_pattern_readings *self, br_angle_grid grid, size_t beams,
                                   size_t elements, br_arena *arena, br_error *err);

void br_pattern_readings_add(br_pattern_readings *self, size_t angle, double time_s,
                             const br_pattern_reading *reading);

/* There is room for one visit an angle, and two more, after each start or resume. */
void br_pattern_readings_visit(br_pattern_readings *self, br_reference_visit visit);

size_t br_pattern_readings_done(const br_pattern_readings *self);
double br_pattern_readings_last_time(const br_pattern_readings *self);

/* The reference angle's level at a time: a straight line in dB through the visits round it. After
 * the last visit before a stop, the line through the last two goes on. */
double br_pattern_level_at(const br_pattern_readings *self, double time_s);

#endif
