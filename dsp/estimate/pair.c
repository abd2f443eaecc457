#include "dsp/estimate/pair.h"

#include <string.h>

#include "base/fast_math.h"
#include "base/geometry.h"

#define ALTERNATIONS 12
#define SETTLED 1e-3 /* a gain that grows by less in a round has 0.001 bit/s/Hz left to win */

/* Arrays are small, so a call would cost as much as its work. All helpers are therefore inlined. */

typedef float four_values __attribute__((vector_size(4 * sizeof(br_cf)), aligned(4), may_alias));

#define SHUFFLED(v, a, b, c, d, e, f, g, h)                                                        \
    ((four_values){(v)[a], (v)[b], (v)[c], (v)[d], (v)[e], (v)[f], (v)[g], (v)[h]})

/* Value i of x and of y, then value i + 2 of each; and the half from float i of each. */
#define ALTERNATE(x, y, i)                                                                         \
    ((four_values){(x)[2 * (i)], (x)[2 * (i) + 1], (y)[2 * (i)], (y)[2 * (i) + 1],                 \
                   (x)[2 * (i) + 4], (x)[2 * (i) + 5], (y)[2 * (i) + 4], (y)[2 * (i) + 5]})
#define HALVES(x, y, i)                                                                            \
    ((four_values){(x)[i], (x)[(i) + 1], (x)[(i) + 2], (x)[(i) + 3], (y)[i], (y)[(i) + 1],         \
                   (y)[(i) + 2], (y)[(i) + 3]})

/* The products below keep the sums for the real and the imaginary parts of x apart, so that their
 * inner loops need no shuffle. This gives by_re + j by_im. */
#define JOINED(by_re, by_im)                                                                       \
    ((by_re) + SHUFFLED(by_im, 1, 0, 3, 2, 5, 4, 7, 6) * (four_values){-1, 1, -1, 1, -1, 1, -1, 1})

/* Writes the sum of each vector's values. */
BR_PORTABLE void add_across(const four_values sums[4], br_cf *out)
{
    const four_values low = ALTERNATE(sums[0], sums[1], 0) + ALTERNATE(sums[0], sums[1], 1);
    const four_values high = ALTERNATE(sums[2], sums[3], 0) + ALTERNATE(sums[2], sums[3], 1);
    *(four_values *)out = HALVES(low, high, 0) + HALVES(low, high, 4);
}

/* out = x H. The sums of a block of columns stay in registers. */
BR_PORTABLE void through_rows(const br_cf *channel, size_t rows, size_t columns, const br_cf *x,
                              br_cf *restrict out)
{
    enum { VECTORS = 4, BLOCK = 4 * VECTORS };
    const size_t whole = columns / BLOCK * BLOCK;
    for (size_t first = 0; first < whole; first += BLOCK) {
        four_values by_re[VECTORS] = {0}, by_im[VECTORS] = {0};
        for (size_t r = 0; r < rows; r++) {
            const four_values *row = (const four_values *)(channel + r * columns + first);
            for (size_t v = 0; v < VECTORS; v++) {
                by_re[v] += crealf(x[r]) * row[v];
                by_im[v] += cimagf(x[r]) * row[v];
            }
        }
        for (size_t v = 0; v < VECTORS; v++)
            ((four_values *)(out + first))[v] = JOINED(by_re[v], by_im[v]);
    }
    if (whole == columns)
        return;
    memset(out + whole, 0, (columns - whole) * sizeof *out);
    for (size_t r = 0; r < rows; r++)
#pragma omp simd
        for (size_t i = whole; i < columns; i++)
            out[i] += x[r] * channel[r * columns + i];
}

/* Four rows from `first` on; past the last it repeats that one. */
BR_PORTABLE void four_rows(const br_cf *channel, size_t rows, size_t columns, size_t first,
                           const four_values *row[4])
{
    for (size_t r = 0; r < 4; r++)
        row[r] = (const four_values *)(channel + br_min_size(first + r, rows - 1) * columns);
}

/* out = H x, with room in `out` for whole vectors. */
BR_PORTABLE void through_columns(const br_cf *channel, size_t rows, size_t columns, const br_cf *x,
                                 br_cf *restrict out)
{
    for (size_t first = 0; first < rows; first += 4) {
        const four_values *row[4];
        four_values by_re[4] = {0}, by_im[4] = {0};
        four_rows(channel, rows, columns, first, row);
        for (size_t v = 0; v < columns / 4; v++) {
            const four_values four = ((const four_values *)x)[v];
            for (size_t r = 0; r < 4; r++) {
                by_re[r] += SHUFFLED(four, 0, 0, 2, 2, 4, 4, 6, 6) * row[r][v];
                by_im[r] += SHUFFLED(four, 1, 1, 3, 3, 5, 5, 7, 7) * row[r][v];
            }
        }
        for (size_t r = 0; r < 4; r++)
            by_re[r] = JOINED(by_re[r], by_im[r]);
        add_across(by_re, out + first);
    }
    for (size_t i = columns / 4 * 4; i < columns; i++)
        for (size_t r = 0; r < rows; r++)
            out[r] += x[i] * channel[r * columns + i];
}

/* `energies` is scratch, with room for whole vectors. */
BR_PORTABLE size_t strongest_row(const br_cf *channel, size_t rows, size_t columns, br_cf *energies)
{
    for (size_t first = 0; first < rows; first += 4) {
        const four_values *row[4];
        four_values squares[4] = {0};
        four_rows(channel, rows, columns, first, row);
        for (size_t v = 0; v < columns / 4; v++)
            for (size_t r = 0; r < 4; r++)
                squares[r] += row[r][v] * row[r][v];
        add_across(squares, energies + first);
    }
    for (size_t i = columns / 4 * 4; i < columns; i++)
        for (size_t r = 0; r < rows; r++)
            energies[r] += br_power(channel[r * columns + i]);
    size_t best = 0;
    float most = 0;
    for (size_t r = 0; r < rows; r++) {
        const float energy = crealf(energies[r]) + cimagf(energies[r]);
        best = energy > most ? r : best;
        most = energy > most ? energy : most;
    }
    return best;
}

/* Weights of modulus 1 with the phases of x, times `sign`. Returns the sum of the sizes of x. */
BR_PORTABLE float take_phases(const br_cf *x, size_t count, float sign, br_cf *restrict weights)
{
    const float *in = (const float *)x;
    float *out = (float *)weights, sum = 0;
#pragma omp simd simdlen(8) reduction(+ : sum)
    for (size_t i = 0; i < count; i++) {
        const float size = sqrtf(in[2 * i] * in[2 * i] + in[2 * i + 1] * in[2 * i + 1]);
        const float scale = size == 0 ? 0 : 1 / size;
        out[2 * i] = size == 0 ? 1 : scale * in[2 * i];
        out[2 * i + 1] = sign * scale * in[2 * i + 1];
        sum += size;
    }
    return sum;
}

BR_PORTABLE br_cf dot(const br_cf *a, const br_cf *b, size_t count)
{
    four_values by_re = {0}, by_im = {0};
    for (size_t v = 0; v < count / 4; v++) {
        const four_values four = ((const four_values *)a)[v];
        by_re += SHUFFLED(four, 0, 0, 2, 2, 4, 4, 6, 6) * ((const four_values *)b)[v];
        by_im += SHUFFLED(four, 1, 1, 3, 3, 5, 5, 7, 7) * ((const four_values *)b)[v];
    }
    const four_values four = JOINED(by_re, by_im);
    const four_values two = four + SHUFFLED(four, 4, 5, 6, 7, 0, 1, 2, 3);
    br_cf sum = br_complex(two[0] + two[2], two[1] + two[3]);
    for (size_t i = count / 4 * 4; i < count; i++)
        sum += a[i] * b[i];
    return sum;
}

BR_VECTORIZED double br_climb_gain(const br_cf *channel, const size_t elements[BR_ENDS])
{
    const size_t rows = elements[BR_RX], columns = elements[BR_TX];
    _Alignas(32) br_cf heard[BR_MAX_ELEMENTS], weights[BR_MAX_ELEMENTS];
    double after = 0, before = -1;
    take_phases(channel + strongest_row(channel, rows, columns, heard) * columns, columns, -1,
                weights);
    for (int round = 0; round < ALTERNATIONS && after > before * (1 + SETTLED); round++) {
        through_columns(channel, rows, columns, weights, heard);
        before = pow(take_phases(heard, rows, -1, weights), 2);
        through_rows(channel, rows, columns, weights, heard);
        after = pow(take_phases(heard, columns, -1, weights), 2);
    }
    return after / (double)(rows * columns);
}

BR_VECTORIZED br_cf br_pair_value(const br_cf *channel, const size_t elements[BR_ENDS],
                                  const br_cf *tx, const br_cf *rx)
{
    _Alignas(32) br_cf heard[BR_MAX_ELEMENTS];
    through_rows(channel, elements[BR_RX], elements[BR_TX], rx, heard);
    return dot(heard, tx, elements[BR_TX]);
}

BR_VECTORIZED void br_pair_values(const br_cf *channel, const size_t elements[BR_ENDS],
                                  const br_cf *const weights[BR_ENDS], size_t count, br_cf *values)
{
    const size_t rows = elements[BR_RX], columns = elements[BR_TX];
    const float modulus = 1 / sqrtf((float)(rows * columns));
    const br_cf one = 1;
    _Alignas(32) br_cf heard[BR_MAX_ELEMENTS], unit[BR_MAX_ELEMENTS];
    for (size_t i = 0; i < count; i++) {
        const br_cf *rx = weights[BR_RX] ? weights[BR_RX] + i * rows : &one;
        if (i == 0 || (weights[BR_RX] && memcmp(rx, rx - rows, rows * sizeof *rx) != 0)) {
            take_phases(rx, weights[BR_RX] ? rows : 1, 1, unit);
            through_rows(channel, rows, columns, unit, heard);
        }
        if (weights[BR_TX])
            take_phases(weights[BR_TX] + i * columns, columns, 1, unit);
        values[i] = modulus * (weights[BR_TX] ? dot(heard, unit, columns) : *heard);
    }
}
