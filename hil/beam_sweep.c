#include "hil/beam_sweep.h"

#include <string.h>

#include "dsp/estimate/codebook.h"
#include "formats/codebook.h"

#define STEADY_STEP 0.6 /* of full agreement between neighbours; less makes no single beam */

/* A direction's part along one side, from the weights' mean step of phase. */
static double along(br_geometry geometry, const br_cf *weights, bool columns)
{
    const size_t elements = br_elements(geometry), stride = columns ? 1 : geometry.columns;
    if ((columns ? geometry.columns : geometry.rows) == 1)
        return 0;
    br_cf step = 0;
    float most = 0;
    for (size_t i = 0; i + stride < elements; i++)
        if (!columns || (i + 1) % geometry.columns) {
            step += weights[i] * conjf(weights[i + stride]);
            most += cabsf(weights[i] * weights[i + stride]);
        }
    if (!(cabsf(step) > STEADY_STEP * most))
        return NAN;
    return cargf(step) / (2 * BR_PI * geometry.spacing);
}

static void find_directions(br_swept_end *self, br_geometry geometry)
{
    for (size_t beam = 0; beam < self->count; beam++) {
        const br_cf *weights = self->weights ? self->weights + beam * self->width : NULL;
        const double elevation = weights ? asin(along(geometry, weights, false)) : NAN;
        const double sine = weights ? along(geometry, weights, true) / cos(elevation) : NAN;
        self->elevation_deg[beam] = br_degrees(elevation);
        self->azimuth_deg[beam] = br_degrees(asin(sine * (1 - 1e-6))); /* endfire rounds past 1 */
        size_t place = beam;
        const double azimuth = self->azimuth_deg[beam];
        for (;
             place && !isnan(azimuth) && !(self->azimuth_deg[self->by_angle[place - 1]] <= azimuth);
             place--)
            self->by_angle[place] = self->by_angle[place - 1];
        self->by_angle[place] = beam;
    }
}

size_t br_swept_beams(const br_array_setup *arrays, br_end end)
{
    if (arrays->stored_beams[end])
        return arrays->stored_beams[end];
    return arrays->codebooks[end] ? arrays->codebooks[end]->count
                                  : br_elements(arrays->geometry[end]);
}

static br_status fill_end(br_swept_end *self, br_steering *steering, br_end end, br_arena *arena,
                          br_error *err)
{
    const br_steering_end *at = &steering->ends[end];
    const br_geometry geometry = steering->array_setup.geometry[end];
    const size_t count = br_swept_beams(&steering->array_setup, end), width = at->width;
    *self = (br_swept_end){count,
                           width,
                           at->numbered ? at->numbered : BR_NEW(arena, br_code, count * width),
                           at->shifter ? BR_NEW(arena, br_cf, count * width) : NULL,
                           BR_NEW(arena, double, count),
                           BR_NEW(arena, double, count),
                           BR_NEW(arena, size_t, count),
                           geometry.spacing};
    if (br_arena_check(arena, err))
        return err->status;
    if (at->shifter && !at->numbered)
        br_dft_codebook(geometry, geometry.columns, geometry.rows, self->weights);
    for (size_t i = 0; at->shifter && i < count * width; i += width) {
        if (!at->numbered)
            br_shifter_nearest(at->shifter, self->weights + i, self->codes + i);
        br_shifter_weights(at->shifter, self->codes + i, self->weights + i);
    }
    find_directions(self, geometry);
    return BR_OK;
}

br_status br_beam_sweep_init(br_beam_sweep *sweep, br_steering *steering, br_arena *arena,
                             br_error *err)
{
    for (br_end end = 0; end < BR_ENDS; end++)
        if (fill_end(&sweep->ends[end], steering, end, arena, err))
            return err->status;
    const size_t senders = sweep->ends[BR_TX].count;
    sweep->pairs.count = senders * sweep->ends[BR_RX].count;
    if (sweep->pairs.count > BR_MAX_PROBES)
        return br_fail(err, BR_INPUT, "%zu pairs of beams are past the limit of %d",
                       sweep->pairs.count, BR_MAX_PROBES);
    for (br_end end = 0; end < BR_ENDS; end++) {
        const br_swept_end *at = &sweep->ends[end];
        br_code *codes = BR_NEW(arena, br_code, sweep->pairs.count * at->width);
        if (br_arena_check(arena, err))
            return err->status;
        for (size_t pair = 0; at->width && pair < sweep->pairs.count; pair++)
            memcpy(codes + pair * at->width,
                   at->codes + (end == BR_TX ? pair % senders : pair / senders) * at->width,
                   at->width * sizeof *codes);
        sweep->pairs.codes[end] = codes;
    }
    return BR_OK;
}
