#include "results/pattern/patterns.h"

#include "base/vector.h"
#include "results/report/publish.h"

const char *const br_pattern_files[] = {
    "pattern.yaml", "unfinished.npz", "summary.json", BR_REPORT_FILES,    "pattern.npz",
    "pattern.mat",  "figure-*",       "table-*",      "calibration.json", NULL,
};

static void take_out_drift(br_beam_patterns *self)
{
    const br_pattern_readings *r = self->readings;
    for (size_t angle = 0; angle < self->angles; angle++) {
        const double time_s = r->records[angle].time_s;
        const double level = time_s > 0 ? br_pattern_level_at(r, time_s) : NAN;
        self->floor_db[angle] = br_db(r->records[angle].floor / level);
        for (size_t beam = 0; beam < r->beams; beam++)
            self->measured_db[beam * self->angles + angle] =
                br_db(r->power[angle * r->beams + beam] / level);
        br_scale(self->elements + angle * r->elements, r->responses + angle * r->elements,
                 (float)(1 / sqrt(level)), r->elements);
    }
}

/* Elements are taken to be isotropic in front of the array, and nothing is said of its back. */
static void predict(br_beam_patterns *self, br_geometry geometry, br_cf *ray)
{
    const br_swept_end *beams = self->beams;
    for (size_t angle = 0; angle < self->angles; angle++) {
        const double azimuth = br_radians(self->grid.azimuth_deg[angle]);
        const double elevation = br_radians(self->grid.elevation_deg[angle]);
        const bool known = beams->weights && cos(azimuth) > -1e-9;
        br_array_response(geometry, cos(elevation) * sin(azimuth), sin(elevation), ray);
        for (size_t beam = 0; beam < beams->count; beam++) {
            const br_cf value =
                known ? br_dot(ray, beams->weights + beam * beams->width, beams->width) : NAN;
            self->predicted_db[beam * self->angles + angle] = br_db(br_power(value) + 1e-12);
        }
    }
}

br_status br_patterns_compute(br_beam_patterns *self, const br_pattern_readings *readings,
                              const br_pattern_meter *meter, br_arena *arena, br_error *err)
{
    const br_geometry geometry = meter->steering.array_setup.geometry[meter->config.end];
    const size_t angles = readings->angles, beams = readings->beams, elements = readings->elements;
    *self = (br_beam_patterns){readings,
                               meter->beams,
                               readings->grid,
                               angles,
                               BR_NEW(arena, double, beams *angles),
                               BR_NEW(arena, double, beams *angles),
                               BR_NEW(arena, double, angles),
                               BR_NEW(arena, br_cf, angles * elements),
                               BR_NEW(arena, br_cf, beams * elements)};
    br_cf *ray = BR_NEW(arena, br_cf, br_elements(geometry));
    if (br_arena_check(arena, err))
        return err->status;
    take_out_drift(self);
    predict(self, geometry, ray);
    for (size_t i = 0; i < beams * elements; i++) {
        const br_cf error = meter->errors[i % elements];
        self->weights[i] = error != 0 ? meter->beams->weights[i] / error : 0;
    }
    return BR_OK;
}

size_t br_patterns_peak(const br_beam_patterns *self, const double *gain_db)
{
    size_t peak = 0;
    for (size_t angle = 1; angle < self->angles; angle++)
        if (gain_db[angle] > gain_db[peak] || isnan(gain_db[peak]))
            peak = angle;
    return peak;
}

br_status br_patterns_save(const br_beam_patterns *self, const br_report *report, br_error *err)
{
    const size_t angles = self->angles, beams = self->beams->count;
    const size_t elements = self->readings->elements;
    const br_named_tensor arrays[] = {
        {"azimuth_deg", {BR_F64, 1, {angles}, self->grid.azimuth_deg}},
        {"elevation_deg", {BR_F64, 1, {angles}, self->grid.elevation_deg}},
        {"gain_db", {BR_F64, 2, {beams, angles}, self->measured_db}},
        {"predicted_db", {BR_F64, 2, {beams, angles}, self->predicted_db}},
        {"floor_db", {BR_F64, 1, {angles}, self->floor_db}},
        {"elements", {BR_C64, 2, {angles, elements}, self->elements}},
        {"weights", {BR_C64, 2, {beams, elements}, self->weights}},
    };
    return br_report_arrays(report, "pattern", arrays, BR_COUNT(arrays) - (elements ? 0 : 2), err);
}
