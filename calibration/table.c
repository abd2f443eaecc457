#include "calibration/table.h"

#include <string.h>

#include "base/geometry.h"
#include "base/vector.h"

const char *const br_element_health_names[] = {"good", "weak", "dead", NULL};

br_status br_table_create(size_t elements, size_t states, const br_cf *nominal, br_table **out,
                          br_error *err)
{
    if (elements < 1 || elements > BR_MAX_ELEMENTS || states < 2 || states > BR_MAX_STATES ||
        elements * states > BR_MAX_TABLE_ENTRIES)
        return br_fail(err, BR_INPUT,
                       "%zu elements with %zu states each: a table holds 1 to %d elements, 2 to %d "
                       "states and %d entries in all",
                       elements, states, BR_MAX_ELEMENTS, BR_MAX_STATES, BR_MAX_TABLE_ENTRIES);
    br_table *table = br_arena_object(sizeof *table, err);
    if (!table)
        return err->status;
    table->elements = elements;
    table->states = states;
    table->nominal = BR_NEW(&table->arena, br_cf, states);
    table->response = BR_NEW(&table->arena, br_cf, elements * states);
    table->deviation = BR_NEW(&table->arena, float, (elements * states));
    table->error = BR_NEW(&table->arena, br_cf, elements);
    table->error_deviation = BR_NEW(&table->arena, float, elements);
    table->health = BR_NEW(&table->arena, br_element_health, elements);
    table->left_out = BR_NEW(&table->arena, bool, elements);
    if (br_arena_check(&table->arena, err)) {
        br_table_destroy(table);
        return err->status;
    }
    memcpy(table->nominal, nominal, states * sizeof *nominal);
    for (size_t e = 0; e < elements; e++) {
        memcpy(table->response + e * states, nominal, states * sizeof *nominal);
        table->error[e] = 1;
    }
    *out = table;
    return BR_OK;
}

void br_table_destroy(br_table *table)
{
    if (table)
        br_arena_free(&table->arena);
}

br_cf br_mean_error(const br_cf *response, const br_cf *nominal, size_t states)
{
    return br_dot_conj(response, nominal, states) / br_energy(nominal, states);
}

void br_table_forget_deviations(br_table *table)
{
    for (size_t i = 0; i < table->elements * table->states; i++)
        table->deviation[i] = table->error_deviation[i / table->states] = NAN;
}

void br_table_scale(br_table *table, size_t element, br_cf factor)
{
    const size_t first = element * table->states;
    const float size = cabsf(factor);
    br_scale(table->response + first, table->response + first, factor, table->states);
    for (size_t s = 0; s < table->states; s++)
        table->deviation[first + s] *= size;
    table->error[element] *= factor;
    table->error_deviation[element] *= size;
}

double br_phase_deviation(br_cf value, float deviation)
{
    return br_degrees(deviation / (sqrt(2) * cabsf(value)));
}

double br_gain_deviation(br_cf value, float deviation)
{
    return 20 / log(10) * br_radians(br_phase_deviation(value, deviation));
}

br_mismatch br_table_mismatch(const br_table *table, const br_cf *others)
{
    br_cd turn = 0;
    double common_db = 0, weights = 0, count = 0;
    for (size_t e = 0; e < table->elements; e++) {
        if (table->health[e] != BR_ELEMENT_GOOD)
            continue;
        const br_cd ratio = table->error[e] / others[e];
        const double weight = br_power(others[e]); /* strong elements are known best */
        turn += weight * ratio / cabs(ratio);
        common_db += weight * 2 * br_db(cabs(ratio));
        weights += weight;
        count++;
    }
    br_mismatch sum = {0};
    for (size_t e = 0; e < table->elements; e++) {
        if (table->health[e] != BR_ELEMENT_GOOD)
            continue;
        const br_cf error = table->error[e];
        const double phase = br_degrees(carg(error / others[e] * conj(turn)));
        const double gain = br_db(br_power(error / others[e])) - common_db / weights;
        sum.phase_rms_deg += phase * phase;
        sum.gain_rms_db += gain * gain;
        sum.covered += fabs(phase) <= 1.96 * br_phase_deviation(error, table->error_deviation[e]);
        sum.covered += fabs(gain) <= 1.96 * br_gain_deviation(error, table->error_deviation[e]);
    }
    return (br_mismatch){sqrt(sum.phase_rms_deg / count), sqrt(sum.gain_rms_db / count),
                         sum.covered / (2 * count)};
}

double br_table_state_coverage(const br_table *table, const br_table *other)
{
    const size_t count = table->elements * table->states;
    const br_cf common = br_mean_error(table->error, other->error, table->elements);
    double inside = 0;
    for (size_t i = 0; i < count; i++)
        inside += br_power(table->response[i] - common * other->response[i]) <=
                  -log(0.05) * pow(table->deviation[i], 2);
    return isnan(table->deviation[0]) ? NAN : inside / (double)count;
}

void br_usual_nominal(size_t states, bool vector_modulator, br_cf *nominal)
{
    const size_t side = (size_t)lround(sqrt((double)states));
    const float middle = (float)(side - 1) / 2;
    for (size_t s = 0; s < states; s++) {
        const size_t i = s % side, q = s / side;
        nominal[s] = vector_modulator ? br_complex((float)i / middle - 1, (float)q / middle - 1)
                                      : br_phasor(2 * BR_PI * (double)s / (double)states);
    }
}

bool br_is_vector_modulator(const br_cf *nominal, size_t states)
{
    float least = INFINITY, most = 0;
    for (size_t s = 0; s < states; s++) {
        least = fminf(least, br_power(nominal[s]));
        most = fmaxf(most, br_power(nominal[s]));
    }
    return states >= 16 && least < most / 8;
}

br_code br_nearest_state(const br_cf *nominal, size_t states, br_cf point)
{
    size_t best = 0;
    float least = INFINITY;
    for (size_t s = 0; s < states; s++) {
        const float distance = br_power(nominal[s] - point);
        if (distance < least) {
            least = distance;
            best = s;
        }
    }
    return (br_code)best;
}
