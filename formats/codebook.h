/* A user's codebook: weights, or a beam book of an array's own codes. */
#ifndef BR_FORMATS_CODEBOOK_H
#define BR_FORMATS_CODEBOOK_H

#include <stdbool.h>

#include "base/arena.h"
#include "base/beam.h"
#include "base/geometry.h"
#include "beamrig/monitor.h"

#define BR_MAX_CODEBOOK_BEAMS 4096

/* It has either weights or codes. */
typedef struct {
    size_t count, elements;
    br_cf *weights; /* [count][elements] as the file has them */
    br_code *codes; /* [count][elements] */
    bool sivers;    /* the codes are an Eder's, and in the order of its ports */
} br_codebook;

/* What the reader is told of the array and the file. */
typedef struct {
    br_geometry geometry; /* zeros if it is not known; the file's rows are then its beams */
    br_end end;
    double carrier;   /* Hz; chooses among the tables of a beam book */
    const char *name; /* of the array in a file of several, or NULL */
    enum { BR_BEAMS_BY_SHAPE, BR_BEAMS_IN_ROWS, BR_BEAMS_IN_COLUMNS } axes;
    const br_monitor *monitor;
} br_codebook_request;

/* For readers: room for so many beams, as codes or as weights. */
br_status br_codebook_allocate(size_t count, size_t elements, bool codes, br_arena *arena,
                               br_codebook *out, br_error *err);

#endif
