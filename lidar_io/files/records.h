/* What the cloud formats share: a header of words, records of numbers as text or bytes, and the
 * points that they make. */
#ifndef BR_LIDAR_IO_RECORDS_H
#define BR_LIDAR_IO_RECORDS_H

#include "base/tensor.h"

typedef struct {
    const char *at, *end;
    size_t line; /* from 1 */
} br_cursor;

/* At the start of the data, past any byte order mark. */
br_cursor br_cursor_start(const char *data, size_t size);

#define BR_WORD_BYTES 64

/* The line's next word, cut to fit. False at the end of the line. */
bool br_cursor_word(br_cursor *cursor, char word[BR_WORD_BYTES]);

/* The line's next word as a whole number. */
br_status br_cursor_count(br_cursor *cursor, size_t *count, br_error *err);

void br_cursor_next_line(br_cursor *cursor);

/* Moves to the next line that is not blank, unless this one is such. False at the end of the data.
 */
bool br_cursor_find_record(br_cursor *cursor);

/* The line's next word as a number, which may be nan or inf. */
br_status br_cursor_number(br_cursor *cursor, double *value, br_error *err);

/* Moves past a record of text, and fails if its line has more values. */
br_status br_cursor_end_record(br_cursor *cursor, br_error *err);

/* Whether the data ends here, with no blank or line end after its last word. */
bool br_cursor_ends_in_word(const br_cursor *cursor);

/* Whether more than blanks or zeros, which some writers pad with, follow. */
bool br_has_more_data(const char *at, const char *end);

typedef struct {
    char kind;   /* F, I or U */
    size_t size; /* bytes */
} br_scalar;

bool br_scalar_is_valid(br_scalar type);
double br_scalar_read(br_scalar type, const char *bytes, bool big_endian);

#define BR_CLOUD_MOST_ROUNDING 0.005 /* m, or the file's own unit */

typedef struct {
    size_t fields;    /* floats in a point of a file with no header; 0 if not stated */
    double origin[3]; /* is taken off every point */
    br_tensor points; /* float32 [points, 3] */
    size_t dropped;   /* points that are not finite */
    double rounding;  /* the most by which float32 changed a coordinate */
    double worst[3];  /* that point */
    bool open_end;    /* its last line of numbers has no end, and so may be cut */
    char unused[200]; /* the fields beside x, y and z, for a note */
} br_cloud;

/* 0, 1 and 2 for x, y and z; 3 for any other field. */
size_t br_axis_of(const char *field);

/* Room for `count` points, if `bytes` of data could hold as many. The shape starts at [0, 3]. */
br_status br_points_reserve(size_t count, size_t bytes, br_cloud *cloud, br_error *err);

/* Adds a point if it is finite. */
void br_points_add(br_cloud *cloud, const double xyz[3]);

#endif
