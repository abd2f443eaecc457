#include "calibration/table.h"

#include <string.h>

#include "base/geometry.h"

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

bool br_is_vector_modulator(const br_cf *nominal, size_t states)
{
    float least = INFINITY, most = 0;
    for (size_t s = 0; s < states; s++) {
        least = fminf(least, br_power(nominal[s]));
        most = fmaxf(most, br_power(nominal[s]));
    }
    return states >= 16 && least < most / 8;
}
