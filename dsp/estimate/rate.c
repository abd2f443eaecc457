#include "dsp/estimate/rate.h"

#include <string.h>

#include "base/geometry.h"
#include "base/vector.h"

#define ALTERNATIONS 12
#define SETTLED 1e-3 /* a gain that grows by less in a round has 0.001 bit/s/Hz left to win */

br_cf br_beam_value(const br_cf *channel, const size_t elements[BR_ENDS], const br_cf *tx,
                    const br_cf *rx)
{
    if (!tx)
        return rx ? br_dot(channel, rx, elements[BR_RX]) : channel[0];
    br_cf sum = 0;
    for (size_t r = 0; r < elements[BR_RX]; r++)
        sum += (rx ? rx[r] : 1) * br_dot(channel + r * elements[BR_TX], tx, elements[BR_TX]);
    return sum;
}

static const br_cf *strongest_row(const br_cf *channel, size_t rows, size_t columns)
{
    size_t best = 0;
    float most = br_energy(channel, columns);
    for (size_t r = 1; r < rows; r++) {
        const float energy = br_energy(channel + r * columns, columns);
        if (energy > most)
            best = r, most = energy;
    }
    return channel + best * columns;
}

static void alternate(const br_cf *channel, size_t rows, size_t columns, br_cf *tx, br_cf *rx)
{
    br_conjugate(tx, strongest_row(channel, rows, columns), columns);
    for (int round = 0; round < ALTERNATIONS; round++) {
        br_phase_only(tx, tx, columns);
        for (size_t r = 0; r < rows; r++)
            rx[r] = conjf(br_dot(channel + r * columns, tx, columns));
        memset(tx, 0, columns * sizeof *tx);
        for (size_t r = 0; r < rows; r++) {
            br_cf weight;
            br_phase_only(&weight, rx + r, 1);
            br_add_scaled(tx, channel + r * columns, weight, columns);
        }
        br_conjugate(tx, tx, columns);
    }
}

void br_matched_weights(const br_cf *channel, const size_t elements[BR_ENDS], br_cf *tx, br_cf *rx)
{
    if (elements[BR_RX] == 1) {
        br_conjugate(tx, channel, elements[BR_TX]);
        rx[0] = 1;
    } else if (elements[BR_TX] == 1) {
        br_conjugate(rx, channel, elements[BR_RX]);
        tx[0] = 1;
    } else {
        alternate(channel, elements[BR_RX], elements[BR_TX], tx, rx);
    }
}

double br_best_weights(const br_cf *channel, const size_t elements[BR_ENDS], br_cf *tx, br_cf *rx)
{
    br_matched_weights(channel, elements, tx, rx);
    br_phase_only(tx, tx, elements[BR_TX]);
    br_phase_only(rx, rx, elements[BR_RX]);
    return br_power(br_beam_value(channel, elements, tx, rx));
}

typedef float four_values __attribute__((vector_size(4 * sizeof(br_cf)), aligned(4), may_alias));

#define SHUFFLED(v, a, b, c, d, e, f, g, h)                                                        \
    ((four_values){(v)[a], (v)[b], (v)[c], (v)[d], (v)[e], (v)[f], (v)[g], (v)[h]})

/* Both products below keep the sums for the real and the imaginary parts of x apart, so that their
 * inner loops need no shuffle. This gives by_re + j by_im. */
#define JOINED(by_re, by_im)                                                                       \
    ((by_re) + SHUFFLED(by_im, 1, 0, 3, 2, 5, 4, 7, 6) * (four_values){-1, 1, -1, 1, -1, 1, -1, 1})

/* out = x H. The sums of a block of columns stay in registers. */
BR_VECTORIZED static void through_rows(const br_cf *channel, size_t rows, size_t columns,
                                       const br_cf *x, br_cf *restrict out)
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
    memset(out + whole, 0, (columns - whole) * sizeof *out);
    for (size_t r = 0; r < rows && whole < columns; r++)
#pragma omp simd
        for (size_t i = whole; i < columns; i++)
            out[i] += x[r] * channel[r * columns + i];
}

/* out = H x. One call for all rows, since a row is too short to pay for a call of its own. */
BR_VECTORIZED static void through_columns(const br_cf *channel, size_t rows, size_t columns,
                                          const br_cf *x, br_cf *out)
{
    const size_t vectors = columns / 4;
    four_values re[BR_MAX_ELEMENTS / 4], im[BR_MAX_ELEMENTS / 4];
    for (size_t v = 0; v < vectors; v++) {
        const four_values four = ((const four_values *)x)[v];
        re[v] = SHUFFLED(four, 0, 0, 2, 2, 4, 4, 6, 6);
        im[v] = SHUFFLED(four, 1, 1, 3, 3, 5, 5, 7, 7);
    }
    for (size_t r = 0; r < rows; r++, channel += columns) {
        four_values by_re = {0}, by_im = {0};
        for (size_t v = 0; v < vectors; v++) {
            by_re += re[v] * ((const four_values *)channel)[v];
            by_im += im[v] * ((const four_values *)channel)[v];
        }
        const four_values four = JOINED(by_re, by_im);
        const four_values two = four + SHUFFLED(four, 4, 5, 6, 7, 0, 1, 2, 3);
        out[r] = br_complex(two[0] + two[2], two[1] + two[3]);
        for (size_t i = 4 * vectors; i < columns; i++)
            out[r] += x[i] * channel[i];
    }
}

/* The phase-only weights that add up what was heard. Returns their gain. */
BR_VECTORIZED static double match(const br_cf *heard, size_t count, br_cf *restrict weights)
{
    const float modulus = 1 / sqrtf((float)count);
    const float *in = (const float *)heard;
    float *out = (float *)weights, sum = 0;
#pragma omp simd simdlen(8) reduction(+ : sum)
    for (size_t i = 0; i < count; i++) {
        const float size = sqrtf(in[2 * i] * in[2 * i] + in[2 * i + 1] * in[2 * i + 1]);
        const float scale = size == 0 ? 0 : modulus / size;
        out[2 * i] = size == 0 ? modulus : scale * in[2 * i];
        out[2 * i + 1] = -scale * in[2 * i + 1];
        sum += size;
    }
    return (double)sum * sum / (double)count;
}

double br_climb_weights(const br_cf *channel, const size_t elements[BR_ENDS], br_cf *tx, br_cf *rx)
{
    const size_t rows = elements[BR_RX], columns = elements[BR_TX];
    br_cf heard[BR_MAX_ELEMENTS];
    double gain = 0, before = -1;
    match(strongest_row(channel, rows, columns), columns, tx);
    for (int round = 0; round < ALTERNATIONS && gain > before * (1 + SETTLED); round++) {
        through_columns(channel, rows, columns, tx, heard);
        before = match(heard, rows, rx);
        through_rows(channel, rows, columns, rx, heard);
        gain = match(heard, columns, tx);
    }
    return gain;
}

br_cf br_pair_value(const br_cf *channel, const size_t elements[BR_ENDS], const br_cf *tx,
                    const br_cf *rx)
{
    br_cf heard[BR_MAX_ELEMENTS];
    through_rows(channel, elements[BR_RX], elements[BR_TX], rx, heard);
    return br_dot(heard, tx, elements[BR_TX]);
}
