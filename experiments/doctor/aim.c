#include "experiments/doctor/aim.h"

#include <string.h>

#include "base/vector.h"
#include "dsp/estimate/codebook.h"
#include "formats/arrays.h"
#include "formats/csv_response.h"

static br_status check_count(const char *path, size_t count, size_t elements, br_error *err)
{
    if (count == elements)
        return BR_OK;
    return br_fail(err, BR_INPUT, "%s holds %zu weights, but the array has %zu elements", path,
                   count, elements);
}

static br_status read_weights(const char *path, size_t elements, const br_monitor *monitor,
                              br_cf *weights, br_error *err)
{
    br_tensor tensor = {0};
    br_csv *csv = NULL;
    const bool failed = br_is_array_file(path)
                            ? br_array_read_as(path, NULL, BR_C64, &tensor, err) ||
                                  check_count(path, br_tensor_count(&tensor), elements, err)
                            : br_csv_read(path, &csv, err) ||
                                  check_count(path, br_csv_rows(csv), elements, err) ||
                                  br_responses_read(csv, BR_CSV_ELEMENT "|index", weights, err);
    if (!failed && csv)
        br_csv_finish(csv, monitor);
    if (!failed && tensor.data)
        memcpy(weights, tensor.data, elements * sizeof *weights);
    br_tensor_free(&tensor);
    br_csv_destroy(csv);
    if (failed)
        return err->status;
    const float energy = br_energy(weights, elements);
    if (!(energy > 0 && isfinite(energy)))
        return br_fail(err, BR_INPUT, "%s: the weights must be finite, and not all zero", path);
    return BR_OK;
}

static void point(br_geometry geometry, double azimuth, double elevation, br_cf *weights)
{
    br_reference_path((br_reference){azimuth, elevation, 0}, geometry, 0, weights);
    br_conjugate(weights, weights, br_elements(geometry));
}

static br_status aim_by_index(br_job *job, size_t index, const br_array_info *array, br_aim *aim,
                              br_error *err)
{
    const br_geometry g = array->geometry;
    const size_t beams = array->index_only ? array->rows : br_elements(g);
    if (index >= beams) {
        br_error_set(err, BR_INPUT, "the array's beams count from 0 to %zu", beams - 1);
        return br_job_blame(job, "beam.index", err);
    }
    if (array->index_only) {
        *aim->codes[aim->end] = (br_code)index;
    } else {
        br_ray_response(g, br_grid_steps(g.columns, g.rows, index), aim->weights[aim->end]);
        br_conjugate(aim->weights[aim->end], aim->weights[aim->end], beams);
    }
    return BR_OK;
}

static br_status aim_end(br_job *job, const br_beam_settings *settings, const br_array_info *array,
                         br_aim *aim, br_error *err)
{
    const bool by_angle =
        br_job_is_set(job, "beam.azimuth") || br_job_is_set(job, "beam.elevation");
    const bool by_index = br_job_is_set(job, "beam.index");
    if (by_angle + by_index + (settings->weights != NULL) > 1)
        return br_fail(err, BR_INPUT, "give the beam in one way: an angle, an index or weights");
    if (by_index)
        return aim_by_index(job, settings->index, array, aim, err);
    if (array->index_only)
        return br_fail(err, BR_INPUT, "the %s has only stored beams: give an index from 0 to %zu",
                       array->model, array->rows - 1);
    if (settings->weights)
        return read_weights(settings->weights, br_elements(array->geometry), job->monitor,
                            aim->weights[aim->end], err);
    point(array->geometry, settings->azimuth, settings->elevation, aim->weights[aim->end]);
    return BR_OK;
}

br_status br_aim_read(br_job *job, const br_beam_settings *settings, const br_rig *rig, br_aim *aim,
                      br_error *err)
{
    br_array *const *arrays = rig->devices.arrays;
    *aim = (br_aim){.end = br_job_is_set(job, "beam.end") ? settings->end
                           : arrays[BR_TX]                ? BR_TX
                                                          : BR_RX};
    if (!arrays[aim->end]) {
        br_error_set(err, BR_INPUT, "the rig has no array at that end");
        return br_job_blame(job, "beam.end", err);
    }
    for (br_end end = 0; end < BR_ENDS; end++) {
        if (!arrays[end])
            continue;
        const br_array_info *array = &arrays[end]->info;
        aim->codes[end] = BR_NEW(&job->arena, br_code, br_elements(array->geometry));
        if (!array->index_only)
            aim->weights[end] = BR_NEW(&job->arena, br_cf, br_elements(array->geometry));
        if (br_arena_check(&job->arena, err))
            return err->status;
        if (array->index_only)
            *aim->codes[end] = (br_code)(array->rows / 2);
        else
            point(array->geometry, 0, 0, aim->weights[end]);
    }
    return aim_end(job, settings, &arrays[aim->end]->info, aim, err);
}

br_status br_aim_encode(const br_rig *rig, const br_applied *calibration, br_aim *aim,
                        br_error *err)
{
    for (br_end end = 0; end < BR_ENDS; end++) {
        if (!aim->weights[end])
            continue;
        const br_array_info *array = &rig->devices.arrays[end]->info;
        const size_t elements = br_elements(array->geometry);
        br_shifter *nominal = NULL;
        if (!calibration->shifters[end] &&
            br_shifter_create_nominal(elements, array->states, array->nominal, &nominal, err))
            return err->status;
        br_shifter_best(nominal ? nominal : calibration->shifters[end], aim->weights[end],
                        aim->codes[end]);
        br_shifter_destroy(nominal);
        for (size_t e = 0; e < elements; e++) {
            if (aim->weights[end][e] != 0)
                continue;
            if (!array->can_mute)
                return br_fail(err, BR_INPUT,
                               "weight %zu is zero, but the %s cannot switch an "
                               "element off",
                               e, array->model);
            aim->codes[end][e] = BR_CODE_OFF;
        }
    }
    return BR_OK;
}
