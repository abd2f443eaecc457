/* Faults that a test or a user injects into the lab. */
#ifndef BR_TWIN_FAULTS_H
#define BR_TWIN_FAULTS_H

#include <stdbool.h>

#include "base/beam.h"
#include "base/geometry.h"

#define BR_LAB_MAX_FAULTS 64

typedef enum {
    BR_PLANT_NOTHING,
    BR_PLANT_SWAPPED_IQ,    /* the I and Q cables of the radio at `end` are crossed */
    BR_PLANT_MIRRORED,      /* the array's columns are wired in reverse */
    BR_PLANT_CONJUGATED,    /* the array's shifters turn the wrong way */
    BR_PLANT_PERMUTED,      /* `element` and `other` have changed places */
    BR_PLANT_DEAD,          /* `element` passes nothing */
    BR_PLANT_WEAK,          /* `element` is `db` down */
    BR_PLANT_SILENT,        /* the array passes nothing */
    BR_PLANT_CHIP_ID,       /* the array's chips answer as some other part */
    BR_PLANT_CHIP_UNLOCKED, /* the array's own synthesiser runs free */
    BR_PLANT_UNLOCKED,      /* the radio's oscillator runs free */
    BR_PLANT_OVERFLOW,      /* part of the capture is lost */
    BR_PLANT_UNDERFLOW,     /* part of the burst is not sent */
    BR_PLANT_LATE,          /* the first half of the burst misses its time */
    BR_PLANT_NOISE,         /* the noise is `db` up */
    BR_PLANT_CARRIER_JUMP,  /* the carrier offset is `hz` higher */
    BR_PLANT_INTERFERENCE,  /* noise `db` over the thermal noise comes for `share` of the time */
    BR_PLANT_FADE,          /* all that goes over the air is `db` down */
} br_lab_fault_kind;

/* In the order of the enum, ending with NULL. */
extern const char *const br_lab_fault_names[];

typedef struct {
    br_lab_fault_kind kind;
    br_end end;
    size_t element, other;
    double db, hz, share;
    size_t first;  /* the first burst that it spoils; the lab counts captures from 0 */
    size_t bursts; /* how many; 0 for all that follow */
} br_lab_fault;

typedef struct {
    br_lab_fault planted[BR_LAB_MAX_FAULTS];
    size_t count;
    size_t burst; /* the one that is under way */
} br_lab_faults;

static inline bool br_fault_needs_array(br_lab_fault_kind kind)
{
    return kind >= BR_PLANT_MIRRORED && kind <= BR_PLANT_CHIP_UNLOCKED;
}

/* The fault of this kind that acts now, or NULL. BR_ENDS matches either end. */
const br_lab_fault *br_faults_find(const br_lab_faults *faults, br_lab_fault_kind kind, br_end end);

/* The sum of the carrier jumps that act now, in Hz. */
double br_faults_carrier_jump(const br_lab_faults *faults);

/* The amplitude that a fade leaves now, or 1. */
double br_faults_fade(const br_lab_faults *faults);

/* Turns the weights that an array's shifters give into those at its antennas. */
void br_faults_miswire(const br_lab_faults *faults, br_end end, br_geometry geometry,
                       br_cf *weights);

#endif
