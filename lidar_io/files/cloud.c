#include "lidar_io/files/cloud.h"

#include <stdlib.h>

#include "formats/file.h"
#include "formats/npy.h"

#define ORIGIN_STEP 1000
#define MOST_COLUMNS 16

/* Rows of x, y, z and perhaps more, as [points, 3] or as an image. */
static br_status add_rows(const br_tensor *array, br_cloud *cloud, br_error *err)
{
    const size_t width = array->rank ? array->shape[array->rank - 1] : 0;
    if (array->rank < 2 || array->rank > 3 || width < 3 || width > MOST_COLUMNS ||
        br_dtype_is_complex(array->dtype))
        return br_fail(err, BR_INPUT,
                       "a cloud is a real array [points, 3] of x, y and z, but this one has %zu "
                       "axes, the last "
                       "of %zu; %s",
                       array->rank, width,
                       array->rank == 2 && array->shape[0] <= 4 ? "transpose it"
                                                                : "save it in that shape");
    if (br_dtype_size(array->dtype) == 1)
        return br_fail(err, BR_INPUT,
                       "it holds single bytes, as a grid or a picture does; a cloud is an array "
                       "[points, 3] of x, y and z");
    const size_t count = br_tensor_count(array) / width;
    if (br_points_reserve(count, br_tensor_bytes(array), cloud, err))
        return err->status;
    for (size_t i = 0; i < count * width; i += width)
        br_points_add(cloud,
                      (double[]){creal(br_tensor_at(array, i)), creal(br_tensor_at(array, i + 1)),
                                 creal(br_tensor_at(array, i + 2))});
    if (width > 3)
        snprintf(cloud->unused, sizeof cloud->unused, "the last %zu of %zu columns", width - 3,
                 width);
    return BR_OK;
}

br_status br_npy_cloud_parse(const char *data, size_t size, br_cloud *cloud, br_error *err)
{
    FILE *stream = fmemopen((void *)data, size, "rb");
    if (!stream)
        return br_fail(err, BR_MEMORY, "out of memory");
    br_tensor array = {0};
    const bool failed =
        br_npy_read_stream(stream, size, &array, err) || add_rows(&array, cloud, err);
    br_tensor_free(&array);
    fclose(stream);
    return failed ? err->status : BR_OK;
}

static br_status parse_about_origin(const char *data, size_t size, br_cloud_parser *parse,
                                    br_cloud *cloud, br_error *err)
{
    br_cloud moved = {.fields = cloud->fields};
    for (size_t axis = 0; axis < 3; axis++)
        if (fabs(cloud->worst[axis]) >= 10 * ORIGIN_STEP)
            moved.origin[axis] = ORIGIN_STEP * round(cloud->worst[axis] / ORIGIN_STEP);
    const br_status status = parse(data, size, &moved, err);
    /* One stray point far away is no reason to move the others. */
    const bool better = !status && moved.rounding <= BR_CLOUD_MOST_ROUNDING;
    br_tensor_free(better ? &cloud->points : &moved.points);
    if (better)
        *cloud = moved;
    return status;
}

br_status br_cloud_read(const char *path, br_cloud_parser *parse, br_cloud *cloud, br_error *err)
{
    char *data;
    size_t size;
    if (br_file_read(path, BR_CLOUD_MAX_BYTES, &data, &size, err))
        return err->status;
    const bool failed =
        parse(data, size, cloud, err) || (cloud->rounding > BR_CLOUD_MOST_ROUNDING &&
                                          parse_about_origin(data, size, parse, cloud, err));
    free(data);
    if (failed)
        br_tensor_free(&cloud->points);
    return failed ? br_error_prefix(err, "%s", path) : BR_OK;
}
