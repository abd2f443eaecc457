#include "calibration/readings.h"

br_status br_readings_reserve(br_arena *arena, size_t elements, size_t capacity, br_readings *out,
                              br_error *err)
{
    if (capacity > BR_MAX_READING_CODES / elements)
        return br_fail(err, BR_INPUT, "%zu probes are too many: the limit for %zu elements is %zu",
                       capacity, elements, BR_MAX_READING_CODES / elements);
    *out = (br_readings){.elements = elements,
                         .codes = BR_NEW(arena, br_code, (capacity * elements)),
                         .values = BR_NEW(arena, br_cf, capacity)};
    return br_arena_check(arena, err);
}
