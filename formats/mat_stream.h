/* One variable of a MATLAB v5 to v7 file, read front to back in constant memory. A ray-tracing file
 * can inflate to gigabytes, or hold a million cells, which matio would load whole. */
#ifndef BR_FORMATS_MAT_STREAM_H
#define BR_FORMATS_MAT_STREAM_H

#include <stddef.h>

#include <stdbool.h>

#include "base/error.h"

typedef struct {
    enum { BR_MAT_NUMBERS, BR_MAT_CELL, BR_MAT_STRUCT, BR_MAT_OTHER } kind;
    size_t rows, count;
    size_t fields; /* of a struct */
} br_mat_node;

typedef struct br_mat_stream br_mat_stream;

/* Gives the variable's own node. Messages here and below name the file. */
br_status br_mat_stream_open(const char *path, const char *name, br_mat_stream **out,
                             br_mat_node *node, br_error *err);
void br_mat_stream_destroy(br_mat_stream *self);

/* The next array, depth first: a cell's or a struct's members follow it. */
br_status br_mat_stream_next(br_mat_stream *self, br_mat_node *node, br_error *err);

/* The next real values of the current array, in column-major order. A NULL `out` skips them. */
br_status br_mat_stream_numbers(br_mat_stream *self, double *out, size_t count, br_error *err);

/* Fails if the file cannot be opened, or is of v4 to v7 and has a variable that is cut short,
 * malformed or nested too deep. */
br_status br_mat_check_whole(const char *path, bool *v73, br_error *err);

/* Fails if a compressed variable has a wrong checksum, which matio does not look at. */
br_status br_mat_check_variable(const char *path, const char *name, br_error *err);

#endif
