#include "base/geometry.h"

#include <stdlib.h>
#include <string.h>

#include "base/fast_math.h"
#include "base/vector.h"

#define DIRECT_COLUMNS 16 /* up to here a sine for each costs less than doubling does */

br_status br_geometry_parse(const char *text, br_geometry *geometry, br_error *err)
{
    char *end;
    const long columns = strtol(text, &end, 10);
    char *times = end + strspn(end, " ");
    const size_t sign =
        strncmp(times, "×", strlen("×")) ? *times == 'x' || *times == 'X' : strlen("×");
    const long rows = sign ? strtol(times + sign, &end, 10) : 1;
    if (*end || columns < 1 || rows < 1)
        return br_fail(err, BR_INPUT, "'%s' is not an array shape such as 64x1 or 8x8", text);
    if (columns > BR_MAX_ELEMENTS / rows)
        return br_fail(err, BR_INPUT, "array %s has more than %d elements", text, BR_MAX_ELEMENTS);
    *geometry = (br_geometry){(size_t)columns, (size_t)rows, 0.5};
    return BR_OK;
}

/* Fills `blocks` blocks of `size` entries from the first `done` of them, each `turn` cycles of
 * phase ahead of the last. Every pass doubles what is there, which vectorises and rounds only once
 * for each doubling. */
static void repeat_turned(br_cf *values, size_t size, size_t done, size_t blocks, double turn)
{
    br_cd step = blocks > done ? cexp(2 * BR_PI * I * turn * (double)done) : 1;
    for (; done < blocks; done *= 2, step *= step)
        br_scale(values + done * size, values, (br_cf)step,
                 br_min_size(done, blocks - done) * size);
}

BR_VECTORIZED static void fill_line(br_cf *values, int count, double turn)
{
    float *parts = (float *)values;
#pragma omp simd simdlen(8)
    for (int i = 0; i < count; i++)
        br_fast_sincos((float)(turn * i - nearbyint(turn * i)), parts + 2 * i, parts + 2 * i + 1);
}

void br_array_response(br_geometry geometry, double along_y, double along_z, br_cf *response)
{
    const size_t first = br_min_size(geometry.columns, DIRECT_COLUMNS);
    fill_line(response, (int)first, geometry.spacing * along_y);
    repeat_turned(response, 1, first, geometry.columns, geometry.spacing * along_y);
    repeat_turned(response, geometry.columns, 1, geometry.rows, geometry.spacing * along_z);
}

double br_element_lag(br_geometry geometry, double along_y, double along_z, double distance,
                      size_t element)
{
    const size_t column = element % geometry.columns, row = element / geometry.columns;
    const double y = ((double)column - (double)(geometry.columns - 1) / 2) * geometry.spacing;
    const double z = ((double)row - (double)(geometry.rows - 1) / 2) * geometry.spacing;
    const double ahead = y * along_y + z * along_z;
    if (isinf(distance))
        return -ahead;
    return sqrt(fmax(distance * (distance - 2 * ahead) + y * y + z * z, 0)) - distance;
}

void br_array_response_near(br_geometry geometry, double along_y, double along_z, double distance,
                            br_cf *response)
{
    for (size_t i = 0; i < br_elements(geometry); i++) {
        const double lag = br_element_lag(geometry, along_y, along_z, distance, i);
        /* A wave spreads as one over the range only from about a wavelength on. */
        response[i] = (float)(distance / fmax(distance + lag, 1)) * br_phasor(-2 * BR_PI * lag);
    }
}
