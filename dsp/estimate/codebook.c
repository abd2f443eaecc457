#include "dsp/estimate/codebook.h"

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
    for (size_t i = 0; i < columns * rows; i++)
        br_sector_beam(geometry, br_grid_steps(columns, rows, i), (br_steps){0, 0},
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

void br_ray_response(br_geometry geometry, br_steps steps, br_cf *response)
{
    geometry.spacing = 1;
    br_array_response(geometry, steps.column, steps.row, response);
}

/* A chirp: along the side, the local phase step runs through the sector. */
static double sector_phase(size_t size, size_t n, double centre, double width)
{
    const double x = (double)n - 0.5 * (double)(size - 1);
    return centre * (double)n + 0.5 * width * x * x / (double)size;
}

void br_sector_beam(br_geometry geometry, br_steps centre, br_steps width, br_cf *beam)
{
    const float modulus = 1 / sqrtf((float)br_elements(geometry));
    for (size_t row = 0; row < geometry.rows; row++)
        for (size_t column = 0; column < geometry.columns; column++) {
            const double turns =
                sector_phase(geometry.columns, column, centre.column, width.column) +
                sector_phase(geometry.rows, row, centre.row, width.row);
            *beam++ = modulus * br_phasor(-2 * BR_PI * turns);
        }
}
