#include "lidar_io/site.h"

#include <string.h>

#include "base/numeric.h"

enum { BATCH = 256 };

const br_site br_raymobtime_site = {.origin = {744, 429},
                                    .cell = {1.15, 1.25},
                                    .cells = {20, 200},
                                    .station = {746, 560},
                                    .floor = 0.2,
                                    .ceiling = INFINITY,
                                    .reach = 100};

typedef struct {
    float to_vehicle[3][4];
    float cosine, sine, pose[3];
    float body[4], floor, ceiling, reach_squared;
} placement;

static placement placement_of(const br_site *site, const br_mounting *mounting, const br_pose *pose)
{
    const double cr = cos(mounting->roll), sr = sin(mounting->roll);
    const double cp = cos(mounting->pitch), sp = sin(mounting->pitch);
    const double cy = cos(mounting->yaw), sy = sin(mounting->yaw);
    const double to_vehicle[3][4] = {
        {cy * cp, cy * sp * sr - sy * cr, cy * sp * cr + sy * sr, mounting->offset[0]},
        {sy * cp, sy * sp * sr + cy * cr, sy * sp * cr - cy * sr, mounting->offset[1]},
        {-sp, cp * sr, cp * cr, mounting->offset[2]}};
    placement out = {.cosine = (float)cos(pose->heading),
                     .sine = (float)sin(pose->heading),
                     .pose = {(float)pose->x, (float)pose->y, (float)pose->z},
                     .floor = (float)site->floor,
                     .ceiling = (float)site->ceiling,
                     .reach_squared = (float)(site->reach * site->reach)};
    for (int column = 0; column < 4; column++) {
        out.body[column] = (float)mounting->body[column];
        for (int row = 0; row < 3; row++)
            out.to_vehicle[row][column] = (float)to_vehicle[row][column];
    }
    return out;
}

static inline float apply(const float *row, float x, float y, float z)
{
    return row[0] * x + row[1] * y + row[2] * z + row[3];
}

BR_VECTORIZED static void place_batch(const placement *restrict how, const br_point *restrict in,
                                      size_t count, br_point *restrict out, uint32_t *restrict keep)
{
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        const float x = in[i].x, y = in[i].y, z = in[i].z;
        const float ahead = apply(how->to_vehicle[0], x, y, z),
                    left = apply(how->to_vehicle[1], x, y, z);
        const float height = apply(how->to_vehicle[2], x, y, z) + how->pose[2];
        const int own = (ahead > how->body[0]) & (ahead < how->body[1]) & (left > how->body[2]) &
                        (left < how->body[3]);
        out[i].x = how->cosine * ahead - how->sine * left + how->pose[0];
        out[i].y = how->sine * ahead + how->cosine * left + how->pose[1];
        out[i].z = height;
        keep[i] = (height > how->floor) & (height < how->ceiling) & (own == 0) &
                  (x * x + y * y + z * z < how->reach_squared);
    }
}

size_t br_site_place(const br_site *site, const br_mounting *mounting, const br_pose *pose,
                     const br_point *points, size_t count, br_point *out)
{
    const placement how = placement_of(site, mounting, pose);
    br_point placed[BATCH];
    uint32_t keep[BATCH];
    size_t kept = 0;
    for (size_t first = 0; first < count; first += BATCH) {
        const size_t size = br_min_size(BATCH, count - first);
        place_batch(&how, points + first, size, placed, keep);
        for (size_t i = 0; i < size; i++) {
            out[kept] = placed[i];
            kept += keep[i];
        }
    }
    return kept;
}

/* The nearest cell, with ties to even as in the paper's code. -1 for none. */
static inline int cell_index(const br_site *site, double x, double y)
{
    const double i = nearbyint((x - site->origin[0]) / site->cell[0]);
    const double j = nearbyint((y - site->origin[1]) / site->cell[1]);
    const double last_i = (double)site->cells[0] - 1, last_j = (double)site->cells[1] - 1;
    const double inner_i = i < 0 ? 0 : i > last_i ? last_i : i;
    const double inner_j = j < 0 ? 0 : j > last_j ? last_j : j;
    const double index = inner_i * (last_j + 1) + inner_j;
    const bool outside = inner_i != i || inner_j != j;
    return isnan(index) || (outside && site->drop_outside) ? -1 : (int)index;
}

static inline void mark(const br_site *site, double x, double y, int8_t value, int8_t *grid)
{
    const int index = cell_index(site, x, y);
    if (index >= 0)
        grid[index] = value;
}

BR_VECTORIZED static void mark_obstacles(br_site site, const br_point *obstacles, size_t count,
                                         int8_t *grid)
{
    for (size_t i = 0; i < count; i++)
        mark(&site, obstacles[i].x, obstacles[i].y, BR_CELL_OBSTACLE, grid);
}

void br_site_grid(const br_site *site, const br_pose *pose, const br_point *obstacles, size_t count,
                  int8_t *grid)
{
    memset(grid, BR_CELL_EMPTY, br_site_cells(site));
    mark_obstacles(*site, obstacles, count, grid);
    mark(site, pose->x, pose->y, BR_CELL_VEHICLE, grid);
    mark(site, site->station[0], site->station[1], BR_CELL_STATION, grid);
}
