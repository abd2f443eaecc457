#include "methods/lidar/data.h"

#include "channel/labelled/open.h"
#include "lidar_io/files/cloud.h"
#include "lidar_io/site.h"
#include "methods/lidar/kind.h"

/* Raymobtime's clouds are in site coordinates, but lidar_io/ expects the sensor's. */
static br_status grid_cloud(const char *data, size_t size, br_labelled_set *set, size_t row,
                            br_error *err)
{
    const br_coverage *c = &set->coverage;
    const double *position = set->position + 3 * row;
    const br_pose pose = {.x = position[0], .y = position[1], .z = position[2]};
    br_site site = br_raymobtime_site;
    for (size_t axis = 0; axis < 2; axis++) {
        site.origin[axis] = c->origin[axis];
        site.cell[axis] = c->cell[axis];
        site.station[axis] = c->station[axis];
    }
    br_cloud parsed = {0};
    const br_status status = br_pcd_parse(data, size, &parsed, err);
    br_tensor cloud = parsed.points;
    if (status) {
        br_tensor_free(&cloud);
        return status;
    }
    float *values = cloud.data;
    for (size_t i = 0; i < 3 * cloud.shape[0]; i++)
        values[i] = (float)(values[i] - position[i % 3]);
    const size_t count =
        br_site_place(&site, &(br_mounting){0}, &pose, cloud.data, cloud.shape[0], cloud.data);
    const size_t first = row * br_coverage_cells(c);
    br_site_grid(&site, &pose, cloud.data, count, set->grid + first);
    br_coverage_heights(c, values, count, set->grid + first, set->heights + first);
    br_tensor_free(&cloud);
    return BR_OK;
}

br_status br_labelled_load(br_texts sources, const br_monitor *monitor, br_labelled_set **out,
                           br_error *err)
{
    if (sources.count == 1)
        return br_labelled_open(sources.items[0], grid_cloud, monitor, out, err);
    br_arena arena = {0};
    br_labelled_set **sets = BR_NEW(&arena, br_labelled_set *, sources.count);
    br_status status = br_arena_check(&arena, err);
    for (size_t i = 0; !status && i < sources.count; i++)
        status = br_labelled_open(sources.items[i], grid_cloud, monitor, &sets[i], err);
    if (!status)
        status = br_labelled_join(sets, sources.count, out, err);
    for (size_t i = 0; sets && i < sources.count; i++)
        br_labelled_destroy(sets[i]);
    br_arena_free(&arena);
    return status;
}

typedef struct {
    const br_selector_metadata *metadata;
    const br_labelled_set *set;
    char *inputs;
    size_t bytes; /* of a row */
} input_rows;

static void feed_row(void *context, size_t row, size_t worker)
{
    (void)worker;
    const input_rows *f = context;
    const br_lidar_features observed = br_labelled_features(f->set, row);
    br_selector_ops_of(f->metadata)
        ->write_input(f->metadata, &f->set->coverage, &observed, f->inputs + row * f->bytes);
}

br_status br_selector_feed(const br_selector_metadata *metadata, const br_labelled_set *set,
                           br_pool *pool, br_arena *arena, br_column *column, br_error *err)
{
    if (br_selector_metadata_suits(metadata, &set->coverage, err))
        return err->status;
    if (br_selector_reads_heading(metadata) && !br_labelled_has_headings(set))
        return br_fail(err, BR_INPUT,
                       "it was trained with the vehicle's heading, which these samples lack");
    *column = (br_column){br_selector_ops_of(metadata)->input_type, set->grid};
    if (!br_selector_ops_of(metadata)->write_input)
        return BR_OK;
    input_rows f = {metadata, set,
                    .bytes = br_column_row_bytes(*column, br_selector_input_size(metadata))};
    column->values = f.inputs = br_arena_alloc(arena, set->count, f.bytes);
    if (br_arena_check(arena, err))
        return err->status;
    br_pool_for(pool, set->count, feed_row, &f);
    return BR_OK;
}
