#include "base/geometry.h"

#include <stdlib.h>

br_status br_geometry_parse(const char *text, br_geometry *geometry, br_error *err)
{
    char *end;
    const long columns = strtol(text, &end, 10);
    const long rows = *end == 'x' || *end == 'X' ? strtol(end + 1, &end, 10) : 1;
    if (*end || columns < 1 || rows < 1)
        return br_fail(err, BR_INPUT, "'%s' is not an array shape such as 64x1 or 8x8", text);
    if (columns > BR_MAX_ELEMENTS / rows)
        return br_fail(err, BR_INPUT, "array %s has more than %d elements", text, BR_MAX_ELEMENTS);
    *geometry = (br_geometry){(size_t)columns, (size_t)rows, 0.5};
    return BR_OK;
}

void br_array_response(br_geometry geometry, double along_y, double along_z, br_cf *response)
{
    /* A recurrence in double precision stays exact to float over the largest array. */
    const br_cd column_step = cexp(2 * BR_PI * I * geometry.spacing * along_y);
    const br_cd row_step = cexp(2 * BR_PI * I * geometry.spacing * along_z);
    br_cd row_start = 1;
    for (size_t row = 0; row < geometry.rows; row++, row_start *= row_step) {
        br_cd value = row_start;
        for (size_t column = 0; column < geometry.columns; column++, value *= column_step)
            *response++ = (br_cf)value;
    }
}
