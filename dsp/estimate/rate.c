#include "dsp/estimate/rate.h"

#include <string.h>

#include "base/geometry.h"
#include "base/vector.h"

#define ALTERNATIONS 12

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
