/* An Ouster's frame as an image of ranges, and its points. */
#ifndef BR_LIDAR_IO_OUSTER_IMAGE_H
#define BR_LIDAR_IO_OUSTER_IMAGE_H

#include "lidar_io/sensors/ouster_metadata.h"
#include "lidar_io/sensors/protocol.h"

/* A beam in the frame that turns with the column: along the column's direction, to its left, and
 * up. In double precision: at 200 m, a float's rounding alone is 0.01 mm. */
typedef struct {
    double start[3]; /* m */
    double step[3];  /* m for one unit of range */
} br_beam_line;

typedef struct {
    const br_ouster_metadata *meta;
    bool upright; /* the transform only turns about z and lifts, and is part of the tables below */
    br_beam_line lines[BR_OUSTER_MAX_BEAMS];
    double *cosine, *sine; /* [columns] */
    uint32_t *pixels;      /* [beams][row_stride]: the word that holds the range */
    size_t row_stride;     /* padded, or every row would fall in one cache set */
    uint32_t *masks;       /* [columns]: the range's bits; 0 until the column has arrived */
    size_t begin, end;     /* around the columns that have */
} br_ouster_image;

/* Makes room for an image of up to this size. */
br_status br_ouster_image_create(br_ouster_image *self, size_t beams, size_t columns,
                                 br_arena *arena, br_error *err);

/* Starts an empty image of this sensor. */
void br_ouster_image_lay_out(br_ouster_image *self, const br_ouster_metadata *meta);
void br_ouster_image_clear(br_ouster_image *self);

/* Takes `count` columns from `first` on; `ranges` points at the first one's first range. */
void br_ouster_image_store(br_ouster_image *self, size_t first, size_t count, const uint8_t *ranges,
                           size_t column_bytes);

/* Adds the points to the decoder's scan, beam by beam, and leaves the image empty. */
void br_ouster_image_drain(br_ouster_image *self, br_decoder *decoder);

#endif
