#include "calibration/rotating.h"

#include <string.h>

void br_rotating_probes(const br_table *table, const br_code *rest, size_t steps, size_t first,
                        size_t count, br_code *codes)
{
    for (size_t probe = first; probe < first + count; probe++, codes += table->elements) {
        const size_t element = probe / steps;
        const br_cf turn = br_phasor(2 * BR_PI * (double)(probe % steps) / (double)steps);
        memcpy(codes, rest, table->elements * sizeof *codes);
        codes[element] =
            br_nearest_state(table->nominal, table->states, turn * table->nominal[rest[element]]);
    }
}

/* The least-squares swing in power = mean + 2 Re(swing weight), over one element's turn. */
static br_cd fit_swing(const br_readings *readings, const br_table *table, size_t element,
                       size_t steps)
{
    br_cd weight_sum = 0, product = 0, square = 0;
    double power_sum = 0, energy = 0;
    for (size_t m = element * steps; m < (element + 1) * steps; m++) {
        const br_cd weight = table->nominal[readings->codes[m * table->elements + element]];
        const double power = br_power(readings->values[m]) - readings->noise;
        weight_sum += weight;
        power_sum += power;
        product += power * conj(weight);
        square += conj(weight * weight);
        energy += creal(weight * conj(weight));
    }
    const br_cd centre = weight_sum / (double)steps;
    product -= power_sum * conj(centre);
    square -= conj(weight_sum * centre);
    energy -= creal(weight_sum * conj(centre));
    return (energy * product - square * conj(product)) /
           (energy * energy - creal(square * conj(square)));
}

br_status br_rotating_solve(const br_readings *readings, const br_cf *path, br_table *table,
                            br_error *err)
{
    const size_t elements = table->elements, steps = readings->count / elements;
    if (steps < BR_LEAST_TURN_STEPS || table->states < 3)
        return br_fail(err, BR_INPUT,
                       "the rotating-element method needs 3 states, and %d readings an element",
                       BR_LEAST_TURN_STEPS);
    /* Every turn starts from the resting beam, whose field is taken as real. */
    double resting = 0;
    for (size_t e = 0; e < elements; e++)
        resting += (br_power(readings->values[e * steps]) - readings->noise) / (double)elements;
    if (!(resting > 0))
        return br_fail(err, BR_INPUT, "the resting beam is lost in the noise");

    for (size_t e = 0; e < elements; e++) {
        /* With u the element's part of that field, swing rest = u (field - conj u). Of the two
         * roots for |u|^2, the smaller is the element and the larger is all the others. */
        const br_cd rest = table->nominal[readings->codes[e * steps * elements + e]];
        const br_cd swing = fit_swing(readings, table, e, steps) * rest;
        const double half = resting / 2 - creal(swing);
        const double own = half - sqrt(fmax(half * half - creal(swing * conj(swing)), 0));
        table->error_deviation[e] = (float)(sqrt(2 * readings->noise / (double)steps) / cabs(rest));
        const br_cf error = (br_cf)((swing + own) / sqrt(resting) / rest);
        for (size_t s = 0; s < table->states; s++) {
            table->response[e * table->states + s] = error * table->nominal[s];
            table->deviation[e * table->states + s] = NAN;
        }
        br_table_scale(table, e, 1 / path[e]);
    }
    return BR_OK;
}
