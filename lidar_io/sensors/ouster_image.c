#include "lidar_io/sensors/ouster_image.h"

enum { USUAL_RUN = 16, ROW_PADDING = 16 };

static bool is_upright(const double *t)
{
    const double turn = atan2(t[4], t[0]), c = cos(turn), s = sin(turn);
    const double upright[12] = {c, -s, 0, 0, s, c, 0, 0, 0, 0, 1, t[11]};
    for (int i = 0; i < 12; i++)
        if (fabs(t[i] - upright[i]) > 1e-9)
            return false;
    return true;
}

static br_beam_line line_of(const br_ouster_metadata *meta, size_t beam, double lift_mm)
{
    const double up = br_radians(meta->geometry.altitude[beam]),
                 right = br_radians(meta->geometry.azimuth[beam]);
    const double direction[3] = {cos(up) * cos(right), -cos(up) * sin(right), sin(up)};
    const double origin[3] = {meta->geometry.beam_x, 0, meta->geometry.beam_z + lift_mm};
    const double inside =
        hypot(meta->geometry.beam_x, meta->geometry.beam_z); /* part of every range */
    br_beam_line line;
    for (int axis = 0; axis < 3; axis++) {
        line.start[axis] = (origin[axis] - inside * direction[axis]) * 1e-3;
        line.step[axis] = direction[axis] * meta->profile->range_unit_mm * 1e-3;
    }
    return line;
}

br_status br_ouster_image_create(br_ouster_image *self, size_t beams, size_t columns,
                                 br_arena *arena, br_error *err)
{
    self->pixels = BR_NEW(arena, uint32_t, beams * (columns + ROW_PADDING));
    self->cosine = BR_NEW(arena, double, columns);
    self->sine = BR_NEW(arena, double, columns);
    self->masks = BR_NEW(arena, uint32_t, columns);
    return br_arena_check(arena, err);
}

void br_ouster_image_clear(br_ouster_image *self)
{
    memset(self->masks, 0, self->meta->columns * sizeof *self->masks);
    self->begin = self->meta->columns;
    self->end = 0;
}

void br_ouster_image_lay_out(br_ouster_image *self, const br_ouster_metadata *meta)
{
    const double *transform = meta->geometry.to_sensor;
    self->meta = meta;
    self->upright = is_upright(transform);
    self->row_stride = meta->columns + ROW_PADDING;
    const double turn = self->upright ? atan2(transform[4], transform[0]) : 0;
    for (size_t column = 0; column < meta->columns; column++) {
        const double angle = turn - 2 * BR_PI * (double)column / (double)meta->columns;
        self->cosine[column] = cos(angle);
        self->sine[column] = sin(angle);
    }
    for (size_t beam = 0; beam < meta->beams; beam++)
        self->lines[beam] = line_of(meta, beam, self->upright ? transform[11] : 0);
    br_ouster_image_clear(self);
}

static inline void transpose(const br_ouster_image *self, uint32_t *restrict row, size_t count,
                             const uint8_t *restrict ranges, size_t column_bytes)
{
    const size_t pixel_bytes = self->meta->profile->pixel_bytes, stride = self->row_stride;
    for (size_t left = self->meta->beams; left > 0; left--, row += stride, ranges += pixel_bytes)
        for (size_t i = 0; i < count; i++)
            row[i] = br_le32(ranges + i * column_bytes);
}

/* A usual run of pixels that are one word each, in the form that the compiler turns into shuffles.
 */
BR_VECTORIZED static void transpose_words(uint32_t *row, size_t stride, size_t beams,
                                          const uint8_t *ranges, size_t column_bytes)
{
    uint32_t rows[BR_OUSTER_MAX_BEAMS][USUAL_RUN];
    for (size_t beam = 0; beam < beams; beam++)
#pragma GCC unroll 16
        for (size_t i = 0; i < USUAL_RUN; i++)
            rows[beam][i] = br_le32(ranges + i * column_bytes + beam * sizeof(uint32_t));
    for (size_t beam = 0; beam < beams; beam++)
        memcpy(row + beam * stride, rows[beam], sizeof rows[beam]);
}

void br_ouster_image_store(br_ouster_image *self, size_t first, size_t count, const uint8_t *ranges,
                           size_t column_bytes)
{
    if (count == USUAL_RUN && self->meta->profile->pixel_bytes == sizeof(uint32_t))
        transpose_words(self->pixels + first, self->row_stride, self->meta->beams, ranges,
                        column_bytes);
    else if (count == USUAL_RUN) /* so that the inner loop is unrolled */
        transpose(self, self->pixels + first, USUAL_RUN, ranges, column_bytes);
    else
        transpose(self, self->pixels + first, count, ranges, column_bytes);
    for (size_t i = 0; i < count; i++)
        self->masks[first + i] = self->meta->profile->range_mask;
    self->begin = br_min_size(self->begin, first);
    self->end = br_max_size(self->end, first + count);
}

BR_VECTORIZED static void place_ranges(const br_ouster_image *self, size_t beam, size_t first,
                                       size_t count, br_batch *restrict out)
{
    const br_beam_line line = self->lines[beam];
    const double *cosine = self->cosine + first, *sine = self->sine + first;
    const uint32_t *row = self->pixels + beam * self->row_stride + first,
                   *masks = self->masks + first;
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        const int32_t range = (int32_t)(row[i] & masks[i]);
        const double along = line.start[0] + range * line.step[0];
        const double left = line.start[1] + range * line.step[1];
        out->x[i] = (float)(cosine[i] * along - sine[i] * left);
        out->y[i] = (float)(sine[i] * along + cosine[i] * left);
        out->z[i] = (float)(line.start[2] + range * line.step[2]);
        out->keep[i] = range != 0;
    }
}

static float transformed(const double *row, br_point point)
{
    return (float)(row[0] * point.x + row[1] * point.y + row[2] * point.z + row[3] * 1e-3);
}

void br_ouster_image_drain(br_ouster_image *self, br_decoder *decoder)
{
    br_batch batch;
    for (size_t beam = 0; beam < self->meta->beams; beam++)
        for (size_t first = self->begin; first < self->end; first += BR_BATCH) {
            const size_t count = br_min_size(BR_BATCH, self->end - first);
            place_ranges(self, beam, first, count, &batch);
            br_decoder_add(decoder, &batch, 0, count);
        }
    const double *t = self->meta->geometry.to_sensor;
    br_point *point = decoder->scan.points;
    for (size_t left = self->upright ? 0 : decoder->scan.count; left > 0; left--, point++)
        *point = (br_point){transformed(t, *point), transformed(t + 4, *point),
                            transformed(t + 8, *point)};
    br_ouster_image_clear(self);
}
