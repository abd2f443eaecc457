#include "dsp/estimate/codebook.h"

#include "base/fast_math.h"

/* Phase in turns of entry `n` of row `k` of a unitary matrix whose rows have flat spectra. */
static double basis_phase(size_t size, size_t k, size_t n)
{
    /* Every Walsh function times the Rudin-Shapiro sequence is a Golay sequence. */
    if ((size & (size - 1)) == 0)
        return 0.5 * __builtin_parityl((k & n) ^ (n & n >> 1));
    /* The cyclic shifts of a Zadoff-Chu sequence. */
    const size_t m = (n + k) % size;
    return (double)(m * (m + size % 2) % (2 * size)) / (double)(2 * size);
}

void br_sounding_basis(br_geometry geometry, size_t count, br_cf *beams)
{
    const size_t elements = br_elements(geometry);
    /* A Golay sequence folded into rows keeps its peak, which a product of two would square. */
    const size_t columns = (elements & (elements - 1)) == 0 ? elements : geometry.columns;
    const size_t rows = elements / columns;
    const float modulus = 1 / sqrtf((float)elements);
    for (size_t beam = 0; beam < count; beam++) {
        for (size_t n = 0; n < elements; n++) {
            const size_t k = beam % elements;
            const double turns = basis_phase(columns, k % columns, n % columns) +
                                 basis_phase(rows, k / columns, n / columns);
            *beams++ = modulus * br_phasor(2 * BR_PI * turns);
        }
    }
}

void br_dft_codebook(br_geometry geometry, size_t columns, size_t rows, br_cf *beams)
{
    const br_steps cell = {1 / (double)columns, 1 / (double)rows};
    for (size_t i = 0; i < columns * rows; i++)
        br_sector_beam(geometry, br_grid_steps(columns, rows, i), cell,
                       beams + i * br_elements(geometry));
}

void br_random_probes(size_t elements, size_t count, br_rng rng, br_cf *beams)
{
    const float modulus = 1 / sqrtf((float)elements);
    for (size_t i = 0; i < count * elements; i++)
        beams[i] = modulus * br_phasor(2 * BR_PI * br_rng_uniform(&rng));
}

br_steps br_grid_steps(size_t columns, size_t rows, size_t index)
{
    const size_t column = index % columns, row = index / columns;
    return (br_steps){(double)column / (double)columns, (double)row / (double)rows};
}

/* Phase in turns at `x` elements from the middle of a side. It is a chirp: along the side, the step
 * from element to element runs through the sector. */
static inline double sector_phase(double size, double x, double centre, double width)
{
    return x * (centre + x * (0.5 * width / size));
}

BR_VECTORIZED static void fill_sector(br_geometry geometry, br_steps centre, br_steps width,
                                      double phase, float re_scale, float im_scale, br_cf *out)
{
    const double columns = (double)geometry.columns, rows = (double)geometry.rows;
    for (size_t row = 0; row < geometry.rows; row++) {
        const double start =
            phase + sector_phase(rows, (double)row - (rows - 1) / 2, centre.row, width.row);
        float *to = (float *)(out + row * geometry.columns);
#pragma omp simd
        for (int column = 0; column < (int)geometry.columns; column++) {
            const double turns = start + sector_phase(columns, column - (columns - 1) / 2,
                                                      centre.column, width.column);
            float cosine, sine;
            br_fast_sincos((float)(turns - nearbyint(turns)), &cosine, &sine);
            to[2 * column] = re_scale * cosine;
            to[2 * column + 1] = im_scale * sine;
        }
    }
}

void br_ray_response(br_geometry geometry, br_steps steps, br_cf *response)
{
    fill_sector(geometry, steps, (br_steps){0, 0}, 0, 1, 1, response);
}

static void fill_bent(br_geometry geometry, br_steps steps, br_steps bend, float re_scale,
                      float im_scale, br_cf *out)
{
    const double mean =
        (bend.column * (double)geometry.columns + bend.row * (double)geometry.rows) / 24;
    fill_sector(geometry, steps, (br_steps){-bend.column, -bend.row}, mean, re_scale, im_scale,
                out);
}

void br_bent_response(br_geometry geometry, br_steps steps, br_steps bend, br_cf *response)
{
    fill_bent(geometry, steps, bend, 1, 1, response);
}

void br_bent_beam(br_geometry geometry, br_steps steps, br_steps bend, br_cf *beam)
{
    const float modulus = 1 / sqrtf((float)br_elements(geometry));
    fill_bent(geometry, steps, bend, modulus, -modulus, beam);
}

br_steps br_bend_at(br_geometry geometry, double nearness)
{
    const double each = nearness * geometry.spacing * geometry.spacing;
    return (br_steps){each * (double)(geometry.columns - 1), each * (double)(geometry.rows - 1)};
}

/* The chirp that widens the side's own beam, 1 / size, to `width`. */
static double chirp_width(size_t size, double width)
{
    return sqrt(fmax(0, width * width - 1 / (double)(size * size)));
}

void br_sector_beam(br_geometry geometry, br_steps centre, br_steps width, br_cf *beam)
{
    const float modulus = 1 / sqrtf((float)br_elements(geometry));
    width = (br_steps){chirp_width(geometry.columns, width.column),
                       chirp_width(geometry.rows, width.row)};
    fill_sector(geometry, centre, width, 0, modulus, -modulus, beam);
}
