/* Sorts a table's elements into good, weak and dead. */
#include <stdlib.h>

#include "base/geometry.h"
#include "base/vector.h"
#include "calibration/table.h"

#define DEAD_DB (-40)     /* under the mean element: dead however well it is measured */
#define FAINT_DB (-10)    /* under the mean element: dead if it is also lost in the noise */
#define SIGNIFICANCE 2.5f /* deviations; noise alone passes it once in 500 */

typedef struct {
    float size;
    size_t element;
} ranked;

br_health_rules br_health_defaults(void)
{
    return (br_health_rules){.weak_db = 6, .leave_out_db = 0.1};
}

static int by_size(const void *a, const void *b)
{
    const float x = ((const ranked *)a)->size, y = ((const ranked *)b)->size;
    return (x > y) - (x < y);
}

/* Marks the dead, and lists the others from the weakest up. Returns how many those are. */
static size_t find_dead(br_table *table, ranked *working)
{
    const double mean = br_energy(table->error, table->elements) / (double)table->elements;
    size_t count = 0;
    for (size_t e = 0; e < table->elements; e++) {
        const float size = cabsf(table->error[e]);
        const double level = br_db(size * size / mean);
        const bool lost = size < SIGNIFICANCE * table->error_deviation[e];
        const bool dead = !(level > DEAD_DB) || (lost && level < FAINT_DB);
        table->health[e] = dead ? BR_ELEMENT_DEAD : BR_ELEMENT_GOOD;
        table->left_out[e] = dead;
        if (!dead)
            working[count++] = (ranked){size, e};
    }
    qsort(working, count, sizeof *working, by_size);
    return count;
}

static void find_weak(br_table *table, const ranked *working, size_t count, br_health_rules rules)
{
    double spare = 0;
    for (size_t i = 0; i < count; i++)
        spare += working[i].size * (1 - br_db_to_amplitude(-rules.leave_out_db));
    const double limit = working[count / 2].size * br_db_to_amplitude(-rules.weak_db);
    for (size_t i = 0; i < count / 2 && working[i].size < limit; i++) {
        if (working[i].size + 2 * table->error_deviation[working[i].element] / sqrt(2) > limit)
            continue; /* it may only have been measured low */
        spare -= working[i].size;
        table->health[working[i].element] = BR_ELEMENT_WEAK;
        table->left_out[working[i].element] = spare >= 0;
    }
}

br_status br_table_finish(br_table *table, br_health_rules rules, br_error *err)
{
    const size_t states = table->states;
    for (size_t e = 0; e < table->elements; e++)
        table->error[e] = br_mean_error(table->response + e * states, table->nominal, states);
    ranked working[BR_MAX_ELEMENTS];
    const size_t count = find_dead(table, working);
    if (count == 0)
        return br_fail(err, BR_INPUT, "no element responds to its codes");
    find_weak(table, working, count, rules);

    double power = 0, good = 0;
    for (size_t e = 0; e < table->elements; e++)
        if (table->health[e] == BR_ELEMENT_GOOD) {
            power += br_power(table->error[e]);
            good++;
        }
    for (size_t e = 0; e < table->elements; e++)
        br_table_scale(table, e, (float)sqrt(good / power));
    return BR_OK;
}

br_status br_table_require_elements(const br_table *table, br_status status, br_error *err)
{
    size_t dead = 0;
    for (size_t e = 0; e < table->elements; e++)
        dead += table->health[e] == BR_ELEMENT_DEAD;
    if (2 * dead <= table->elements)
        return BR_OK;
    return br_fail(
        err, status,
        "%zu of the %zu elements are dead, so the array cannot form its beams. Check their "
        "power and that they take their codes; `beamrig doctor` lists them",
        dead, table->elements);
}
