/* Users' own channel matrices, and those that a run measured. */
#include <string.h>

#include "base/beam.h"
#include "channel/datasets/matrix_axes.h"
#include "channel/motion/trace.h"
#include "channel/readers.h"
#include "channel/synthesis.h"
#include "formats/arrays.h"
#include "formats/json.h"

#define RUN_CHANNELS "channels.npy"
#define RUN_SUMMARY "summary.json"

br_status br_adopt_matrix(br_source *source, br_error *err)
{
    const size_t *shape = source->matrix.shape;
    if (!shape[1] || shape[1] > BR_MAX_ELEMENTS || !shape[2] || shape[2] > BR_MAX_SUBCARRIERS)
        return br_fail(err, BR_INPUT,
                       "its shape means %zu users, %zu elements and %zu subcarriers; the last two "
                       "must be from 1 to %d",
                       shape[0], shape[1], shape[2], BR_MAX_ELEMENTS);
    source->info.elements = shape[1];
    source->info.subcarriers = shape[2];
    source->info.max_paths = shape[2];
    return BR_OK;
}

/* `steps` gets the length of the time axis, or 0. */
static br_status load(br_source *source, const char *path, bool own, size_t *steps, br_error *err)
{
    br_stored_array array;
    const char *variable = br_spec_text(&source->spec, "var");
    *steps = 0;
    br_matrix_take_axis_options(&source->spec);
    if (br_trace_take_step(source, err) || br_spec_finish(&source->spec, err) ||
        br_stored_array_read(path, variable, "var=", &array, err))
        return err->status;
    const br_status status = br_matrix_arrange(source, &array, own, steps, err);
    source->matrix = array.tensor;
    source->offered = array.tensor.shape[0];
    if (*steps)
        br_trace_begin(source);
    if (status || !br_adopt_matrix(source, err))
        return status;
    return br_error_prefix(err, "in the order %s, which axes= can change",
                           source->info.read_as ? source->info.read_as : "of a run");
}

static br_status add_rows(br_source *source, size_t steps, br_error *err)
{
    for (size_t row = source->first; row < br_min_size(source->end, source->offered); row++) {
        br_user user = br_plain_user(row, 0);
        if (steps) {
            user.drive = (uint32_t)(row / steps);
            user.step = (uint32_t)(row % steps);
            user.time = (float)(user.step * source->step_s);
        }
        if (br_store_row(source, &user, row, err))
            return err->status;
    }
    return BR_OK;
}

br_status br_read_matrix(br_source *source, const char *path, br_error *err)
{
    source->info.kind = "channel matrix";
    size_t steps;
    return load(source, path, false, &steps, err) ? err->status : add_rows(source, steps, err);
}

bool br_is_run(const br_listing *folder)
{
    return br_listing_has(folder, RUN_CHANNELS);
}

/* With an array at each end, neither has all of the entries, and the source names none. */
static br_status take_array(br_source *source, const json_t *arrays, br_error *err)
{
    for (br_end end = 0; end < BR_ENDS; end++) {
        const json_t *array = json_object_get(arrays, br_end_names[end]);
        const double columns = br_json_number(array, "columns", 0);
        const double rows = br_json_number(array, "rows", 0);
        const double spacing = br_json_number(array, "spacing", 0);
        if (br_json_number(array, "stored_beams", 0) > 0)
            return br_fail(err, BR_INPUT,
                           "the run's %s array steered by stored beams, so it measured their "
                           "responses and not the elements' channels",
                           br_end_names[end]);
        if (columns >= 1 && rows >= 1 && columns * rows == (double)source->info.elements &&
            spacing > 0)
            source->info.array = (br_geometry){(size_t)columns, (size_t)rows, spacing};
    }
    return BR_OK;
}

/* A sounding keeps its delays, whatever the sample rate of the twin that plays it. */
static void take_band(br_source *source, const json_t *summary)
{
    const double band = br_json_number(summary, "bandwidth_hz", 0);
    if (strcmp(br_json_string(summary, "command", ""), "sound") != 0 || !(band > 0))
        return;
    source->info.kind = strcmp(br_json_string(summary, "origin", ""), "hardware")
                            ? "wideband channels sounded on the twin"
                            : "wideband channels sounded on hardware";
    source->from_carrier = true;
    if (!br_spec_text(&source->spec, "bandwidth"))
        source->options.bandwidth = band;
}

/* A run that was killed has no summary. */
static br_status read_summary(br_source *source, const br_listing *folder, br_error *err)
{
    json_t *summary;
    if (!br_listing_has(folder, RUN_SUMMARY))
        return BR_OK;
    if (br_json_read(br_source_join(source, folder->path, RUN_SUMMARY), &summary, err))
        return err->status;
    const br_status status = take_array(source, json_object_get(summary, "arrays"), err);
    take_band(source, summary);
    json_decref(summary);
    return status;
}

br_status br_read_run(br_source *source, const br_listing *folder, br_error *err)
{
    source->info.kind = "channels measured in a run";
    size_t steps;
    if (load(source, br_source_join(source, folder->path, RUN_CHANNELS), true, &steps, err) ||
        read_summary(source, folder, err))
        return err->status;
    /* A frame with a fault has no channel, like a blocked user. */
    const size_t size = source->info.elements * source->info.subcarriers;
    for (size_t frame = 0; frame < source->offered; frame++) {
        br_cf *row = (br_cf *)source->matrix.data + frame * size;
        if (!isfinite(br_energy_wide(row, size)))
            memset(row, 0, size * sizeof *row);
    }
    return add_rows(source, steps, err);
}
