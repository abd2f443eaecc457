/* With direction column k = lane + lanes * block, a(k) is a ramp over the lane times a DFT over the
 * block. So every butterfly works on whole vectors of lanes. */
#include "nn/directions/spectrum.h"

#include <string.h>

#include "nn/arithmetic.h"

#define LANES 16
#define MOST_DIRECTIONS 65536

br_spectrum br_spectrum_of(const br_node *node)
{
    const br_direction_grid grid = {node->ints[0], node->ints[1], node->ints[2], node->ints[3]};
    return (br_spectrum){grid, grid.columns * grid.rows, grid.grid_columns * grid.grid_rows,
                         .period = br_max_size(grid.grid_columns / LANES, grid.grid_rows)};
}

const char *br_spectrum_check(const br_node *node)
{
    const br_spectrum s = br_spectrum_of(node);
    if (!s.elements || s.grid.grid_columns < br_max_size(s.grid.columns, LANES) ||
        s.grid.grid_rows < s.grid.rows)
        return "its grid must have at least 16 columns, and be no smaller than its array";
    return s.directions > MOST_DIRECTIONS || (s.directions & (s.directions - 1))
               ? "its directions must number a power of two, up to 65536"
               : NULL;
}

size_t br_spectrum_scratch(const br_spectrum *self)
{
    return 2 * (self->grid.columns * LANES + self->period) + LANES - 2 * self->period % LANES;
}

/* e^(j 2 pi step i), where `step` is a binary fraction, so that the products are exact. */
static inline void fill_ramp(float step, int count, float *restrict re, float *restrict im)
{
#pragma omp simd
    for (int i = 0; i < count; i++) {
        const float turns = step * (float)i;
        br_fast_sincos(turns - rintf(turns), re + i, im + i);
    }
}

BR_VECTORIZED void br_spectrum_prepare(br_spectrum *self, float *scratch)
{
    const size_t ramps = self->grid.columns * LANES;
    self->ramps = br_parts_row(scratch, 1, ramps, 0);
    self->roots = br_parts_row(scratch + 2 * ramps, 1, self->period, 0);
    for (size_t c = 0; c < self->grid.columns; c++)
        fill_ramp((float)c / (float)self->grid.grid_columns, LANES, self->ramps.re + c * LANES,
                  self->ramps.im + c * LANES);
    fill_ramp(1 / (float)self->period, (int)self->period, self->roots.re, self->roots.im);
}

/* The index after `reversed` when counting with the bits in reverse order; it wraps at `size`. */
static inline size_t next_reversed(size_t reversed, size_t size)
{
    size_t bit = size / 2;
    for (; reversed & bit; bit /= 2)
        reversed ^= bit;
    return reversed | bit;
}

/* a, b = a + w b, a - w b; or the adjoint of that. */
static inline __attribute__((always_inline)) void butterfly(float *re, float *im, size_t apart,
                                                            float wr, float wi, bool adjoint)
{
#pragma omp simd
    for (size_t i = 0; i < LANES; i++) {
        const float ar = re[i], ai = im[i], br = re[i + apart], bi = im[i + apart];
        const float tr = adjoint ? br : wr * br - wi * bi, ti = adjoint ? bi : wr * bi + wi * br;
        re[i] = ar + tr;
        im[i] = ai + ti;
        re[i + apart] = adjoint ? wr * (ar - tr) + wi * (ai - ti) : ar - tr;
        im[i + apart] = adjoint ? wr * (ai - ti) - wi * (ar - tr) : ai - ti;
    }
}

/* Transforms of `size` points, each point `width` values wide, that lie one after another and fill
 * the grid. The input is in bit-reversed order; so is the adjoint's output. */
static inline __attribute__((always_inline)) void transform(const br_spectrum *self, br_parts x,
                                                            size_t size, size_t width, bool adjoint)
{
    for (size_t stage = 1; stage < size; stage *= 2) {
        const size_t half = adjoint ? size / (2 * stage) : stage, apart = half * width;
        const size_t stride = self->period / (2 * half);
        for (size_t start = 0; start < self->directions; start += 2 * apart)
            for (size_t k = 0, at = start; k < half; k++)
                for (const size_t end = at + width; at < end; at += LANES)
                    butterfly(x.re + at, x.im + at, apart, self->roots.re[k * stride],
                              self->roots.im[k * stride], adjoint);
    }
}

BR_VECTORIZED void br_spectrum_forward(const br_spectrum *self, br_parts x, br_parts out)
{
    const br_direction_grid g = self->grid;
    const size_t blocks = g.grid_columns / LANES;
    memset(out.re, 0, self->directions * sizeof(float));
    memset(out.im, 0, self->directions * sizeof(float));
    for (size_t r = 0, row = 0; r < g.rows; r++, row = next_reversed(row, g.grid_rows))
        for (size_t c = 0, block = 0; c < g.columns; c++, block = next_reversed(block, blocks)) {
            const float re = x.re[r * g.columns + c], im = x.im[r * g.columns + c];
            const float *ramp_re = self->ramps.re + c * LANES,
                        *ramp_im = self->ramps.im + c * LANES;
            const size_t at = row * g.grid_columns + block * LANES;
#pragma omp simd
            for (size_t i = 0; i < LANES; i++) {
                out.re[at + i] += re * ramp_re[i] - im * ramp_im[i];
                out.im[at + i] += re * ramp_im[i] + im * ramp_re[i];
            }
        }
    transform(self, out, blocks, LANES, false);
    transform(self, out, g.grid_rows, g.grid_columns, false);
}

/* By halves; a plain sum would add one lane at a time. */
static inline __attribute__((always_inline)) float sum_lanes(const float x[LANES])
{
    float quarter[4];
#pragma omp simd
    for (size_t i = 0; i < 4; i++)
        quarter[i] = (x[i] + x[i + 8]) + (x[i + 4] + x[i + 12]);
    return (quarter[0] + quarter[2]) + (quarter[1] + quarter[3]);
}

BR_VECTORIZED void br_spectrum_add_adjoint(const br_spectrum *self, br_parts x, br_parts out)
{
    const br_direction_grid g = self->grid;
    const size_t blocks = g.grid_columns / LANES;
    transform(self, x, g.grid_rows, g.grid_columns, true);
    transform(self, x, blocks, LANES, true);
    for (size_t r = 0, row = 0; r < g.rows; r++, row = next_reversed(row, g.grid_rows))
        for (size_t c = 0, block = 0; c < g.columns; c++, block = next_reversed(block, blocks)) {
            const float *ramp_re = self->ramps.re + c * LANES,
                        *ramp_im = self->ramps.im + c * LANES;
            const size_t at = row * g.grid_columns + block * LANES;
            float re[LANES], im[LANES];
#pragma omp simd
            for (size_t i = 0; i < LANES; i++) {
                re[i] = x.re[at + i] * ramp_re[i] + x.im[at + i] * ramp_im[i];
                im[i] = x.im[at + i] * ramp_re[i] - x.re[at + i] * ramp_im[i];
            }
            out.re[r * g.columns + c] += sum_lanes(re);
            out.im[r * g.columns + c] += sum_lanes(im);
        }
}
