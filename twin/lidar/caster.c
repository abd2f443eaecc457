#include "twin/lidar/caster.h"

void br_caster_place(br_caster *caster, const br_snapshot *world, const double sensor[3],
                     double reach)
{
    caster->count = 0;
    caster->ground = (float)-sensor[2];
    for (const br_box *box = world->boxes; box < world->boxes + world->count; box++) {
        double nearest[3];
        for (size_t axis = 0; axis < 3; axis++) {
            const double low = box->low[axis] - sensor[axis], high = box->high[axis] - sensor[axis];
            caster->low[axis][caster->count] = (float)low;
            caster->high[axis][caster->count] = (float)high;
            nearest[axis] = br_clamp(0, low, high);
        }
        caster->count += hypot(nearest[0], nearest[1]) < reach;
    }
}

static inline float lesser(float a, float b)
{
    return a < b ? a : b;
}

static inline float greater(float a, float b)
{
    return a > b ? a : b;
}

/* All the beams cross a box's footprint between the same two distances, so that is found once, and
 * only the few boxes in the fan's plane are tried beam by beam. */
BR_VECTORIZED static void cast(const br_caster *restrict caster, const br_fan *restrict fan,
                               float per_x, float per_y, float *restrict distance)
{
    float enter[BR_MAX_BOXES], leave[BR_MAX_BOXES], per_z[BR_CASTER_BEAMS];
    for (size_t box = 0; box < caster->count; box++) {
        const float x0 = caster->low[0][box] * per_x, x1 = caster->high[0][box] * per_x;
        const float y0 = caster->low[1][box] * per_y, y1 = caster->high[1][box] * per_y;
        enter[box] = greater(greater(lesser(x0, x1), lesser(y0, y1)), 0);
        leave[box] = lesser(greater(x0, x1), greater(y0, y1));
    }
#pragma omp simd
    for (size_t beam = 0; beam < BR_CASTER_BEAMS; beam++) {
        per_z[beam] = 1 / fan->slope[beam];
        distance[beam] =
            fan->slope[beam] < 0 ? (caster->ground - fan->height[beam]) * per_z[beam] : INFINITY;
    }
    for (size_t box = 0; box < caster->count; box++) {
        if (!(enter[box] < leave[box]))
            continue;
#pragma omp simd
        for (size_t beam = 0; beam < BR_CASTER_BEAMS; beam++) {
            const float z0 = (caster->low[2][box] - fan->height[beam]) * per_z[beam];
            const float z1 = (caster->high[2][box] - fan->height[beam]) * per_z[beam];
            const float from = greater(enter[box], lesser(z0, z1));
            const float to = lesser(leave[box], greater(z0, z1));
            distance[beam] = lesser(from < to ? from : INFINITY, distance[beam]);
        }
    }
}

void br_caster_cast(const br_caster *caster, const br_fan *fan, double bearing,
                    float distance[BR_CASTER_BEAMS])
{
    cast(caster, fan, (float)(1 / cos(bearing)), (float)(1 / sin(bearing)), distance);
}
