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
    for (size_t r = 1; r < rows; r++)
        if (br_energy(channel + r * columns, columns) >
            br_energy(channel + best * columns, columns))
            best = r;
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

/* out = x H. Each sum runs down a column, so a whole row goes through the vector unit at once. */
BR_VECTORIZED static void through_rows(const br_cf *channel, size_t rows, size_t columns,
                                       const br_cf *x, br_cf *restrict out)
{
    memset(out, 0, columns * sizeof *out);
    for (size_t r = 0; r < rows; r++)
#pragma omp simd
        for (size_t i = 0; i < columns; i++)
            out[i] += x[r] * channel[r * columns + i];
}

/* out = H x. One call for all rows, since a row is too short to pay for a call of its own. */
BR_VECTORIZED static void through_columns(const br_cf *channel, size_t rows, size_t columns,
                                          const br_cf *x, br_cf *out)
{
    const float *weights = (const float *)x;
    for (size_t r = 0; r < rows; r++) {
        const float *row = (const float *)(channel + r * columns);
        float re = 0, im = 0;
#pragma omp simd reduction(+ : re, im)
        for (size_t i = 0; i < columns; i++) {
            re += row[2 * i] * weights[2 * i] - row[2 * i + 1] * weights[2 * i + 1];
            im += row[2 * i] * weights[2 * i + 1] + row[2 * i + 1] * weights[2 * i];
        }
        out[r] = br_complex(re, im);
    }
}

double br_climb_weights(const br_cf *channel, const size_t elements[BR_ENDS], br_cf *tx, br_cf *rx)
{
    const size_t rows = elements[BR_RX], columns = elements[BR_TX];
    br_cf heard[BR_MAX_ELEMENTS];
    double gain = 0, before = -1;
    br_conjugate(tx, strongest_row(channel, rows, columns), columns);
    br_phase_only(tx, tx, columns);
    for (int round = 0; round < ALTERNATIONS && gain > before * (1 + SETTLED); round++) {
        through_columns(channel, rows, columns, tx, heard);
        br_conjugate(rx, heard, rows);
        br_phase_only(rx, rx, rows);
        before = br_power(br_dot(heard, rx, rows));
        through_rows(channel, rows, columns, rx, heard);
        br_conjugate(tx, heard, columns);
        br_phase_only(tx, tx, columns);
        gain = br_power(br_dot(heard, tx, columns));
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
