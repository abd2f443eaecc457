/* Clouds with no header: x, y, z and perhaps more, as float32. KITTI has reflectance as a fourth.
 * Nothing in such a file gives a point's length, so the values must bear out the one that is used.
 */
#include <stdio.h>

#include "lidar_io/files/cloud.h"

enum { KITTI_FIELDS = 4, LONGEST_PERIOD = 8, FEWEST_POINTS = 100, MOST_POINTS = 1 << 18 };

#define ASK                                                                                        \
    "give the number of floats in a point with --fields, such as 4 for KITTI or 5 for nuScenes"

static double float_at(const char *data, size_t index)
{
    return br_scalar_read((br_scalar){'F', 4}, data + 4 * index, false);
}

/* With any other length than 4, values of y would also turn up as reflectances. So it shows the
 * length if y leaves a range that the reflectance never does. */
static bool shows_reflectance(const char *data, size_t count, double most)
{
    size_t outside = 0;
    for (size_t i = 0; i < count; i++) {
        const double y = float_at(data, 4 * i + 1), reflectance = float_at(data, 4 * i + 3);
        if (reflectance < 0 || reflectance > most)
            return false;
        outside += y < 0 || y > most;
    }
    return outside > count / 20;
}

/* With a wrong length, what is taken for x is in turn x, y, z and the rest, which differ in sign or
 * in their size against the next. The rings of a sensor also come in turn, but are alike in both,
 * or else sparse. */
static bool x_changes_in_turn(const char *data, size_t count, size_t fields, size_t period)
{
    double negative[2] = {1, 0}, share[2] = {1, 0}; /* the least and the most */
    for (size_t phase = 0; phase < period; phase++) {
        double all = 0, values = 0, below = 0, sum = 0;
        for (size_t i = phase; i < br_min_size(count, MOST_POINTS); i += period) {
            const double x = float_at(data, fields * i), y = float_at(data, fields * i + 1);
            all++;
            if (!isnormal(fabs(x) + fabs(y)))
                continue;
            values++;
            below += x < 0;
            sum += fabs(x) / (fabs(x) + fabs(y));
        }
        if (values < FEWEST_POINTS || values < 0.8 * all)
            continue;
        negative[0] = fmin(negative[0], below / values);
        negative[1] = fmax(negative[1], below / values);
        share[0] = fmin(share[0], sum / values);
        share[1] = fmax(share[1], sum / values);
    }
    return negative[1] - negative[0] > 0.3 || share[1] - share[0] > 0.4;
}

/* A point of 8 floats reads as two of 4, and every other one then lies at the sensor. */
static bool every_other_is_small(const char *data, size_t count)
{
    double sum[2] = {0};
    count = br_min_size(count, MOST_POINTS);
    for (size_t i = 0; i < count; i++)
        sum[i % 2] += fmin(fabs(float_at(data, 4 * i)) + fabs(float_at(data, 4 * i + 1)), 100);
    return count >= FEWEST_POINTS && sum[1] < (double)count && sum[0] > 3 * sum[1];
}

static bool shows_kitti(const char *data, size_t count)
{
    return (shows_reflectance(data, count, 1) || shows_reflectance(data, count, 255) ||
            shows_reflectance(data, count, INFINITY)) &&
           !every_other_is_small(data, count);
}

static br_status check_fields(const char *data, size_t size, size_t fields, bool stated,
                              br_error *err)
{
    const size_t count = size / (4 * fields);
    if (size % (4 * fields))
        return br_fail(err, BR_INPUT,
                       "%zu bytes are no whole number of points of %zu floats; if the file is not "
                       "cut short, " ASK,
                       size, fields);
    for (size_t period = 2; period <= LONGEST_PERIOD; period++)
        if (x_changes_in_turn(data, count, fields, period))
            return br_fail(err, BR_INPUT, "its values do not fit %zu floats a point; " ASK, fields);
    if (!stated && !shows_kitti(data, count))
        return br_fail(
            err, BR_INPUT,
            "it has no header, and its values do not show KITTI's 4 floats a point; " ASK);
    return BR_OK;
}

br_status br_kitti_parse(const char *data, size_t size, br_cloud *cloud, br_error *err)
{
    const size_t fields = cloud->fields ? cloud->fields : KITTI_FIELDS, count = size / (4 * fields);
    if (check_fields(data, size, fields, cloud->fields != 0, err) ||
        br_points_reserve(count, size, cloud, err))
        return err->status;
    for (size_t i = 0; i < count * fields; i += fields)
        br_points_add(cloud,
                      (double[]){float_at(data, i), float_at(data, i + 1), float_at(data, i + 2)});
    if (fields > 3)
        snprintf(cloud->unused, sizeof cloud->unused, "the last %zu of %zu floats of a point",
                 fields - 3, fields);
    return BR_OK;
}
