#include "channel/wavefront.h"

#define SQUINT_ERROR 1e-3

br_status br_wavefront_take_options(br_source *source, br_error *err)
{
    br_spec *spec = &source->spec;
    size_t squint = 0;
    source->distance = INFINITY;
    if (br_spec_number(spec, "distance", "m", 0.1, 1e6, &source->distance, err) ||
        br_spec_size(spec, "squint", 0, 1, &squint, err))
        return err->status;
    source->squint = squint;
    if (!squint && isinf(source->distance))
        return BR_OK;
    return br_spec_number(spec, "carrier", "Hz", 1e8, 1e12, &source->wave_carrier, err);
}

br_status br_wavefront_finish(br_source *source, br_error *err)
{
    const char *option = source->squint ? "squint" : "distance";
    if (!source->squint && isinf(source->distance))
        return BR_OK;
    if (source->matrix.data)
        return br_fail(err, BR_INPUT,
                       "%s= has no effect on a channel matrix, which holds no rays; leave it out",
                       option);
    if (source->options.carrier > 0)
        source->wave_carrier = source->options.carrier;
    else if (source->wave_carrier == 0)
        source->wave_carrier = source->info.carrier;
    if (!(source->wave_carrier > 0))
        return br_fail(err, BR_INPUT,
                       "%s= needs the carrier, which the data lacks; add carrier=", option);
    source->info.max_paths *= source->squint ? BR_SQUINT_PATHS : 1;
    return BR_OK;
}

br_wavefront br_wavefront_of(const br_source *source, const br_geometry *array, const float *along,
                             double excess)
{
    if (isinf(source->distance))
        return (br_wavefront){array, along, INFINITY};
    return (br_wavefront){array, along,
                          (source->distance / BR_LIGHT_SPEED + excess) * source->wave_carrier};
}

br_cf br_wavefront_response(const br_source *source, const br_wavefront *wave, br_cf *response)
{
    const br_geometry array = *wave->array;
    const double y = wave->along[0], z = wave->along[1];
    const bool plane = isinf(wave->distance);
    if (plane)
        br_array_response(array, y, z, response);
    else
        br_array_response_near(array, y, z, wave->distance, response);
    if (plane != source->convention.centres_arrays)
        return 1;
    const double extent = (double)(array.columns - 1) * y + (double)(array.rows - 1) * z;
    return br_phasor((plane ? -BR_PI : BR_PI) * array.spacing * extent);
}

double br_wavefront_delay(const br_source *source, const br_wavefront *wave, size_t element)
{
    return br_element_lag(*wave->array, wave->along[0], wave->along[1], wave->distance, element) /
           source->wave_carrier;
}

/* A delay's phase is a polynomial through Chebyshev's nodes, which errs by 2 (x / 2)^n / n! where
 * the phase at the band's edge is at most x. */
br_squint br_squint_of(const br_source *source, const br_link_shape *shape)
{
    br_squint self = {.count = 1};
    if (!source->squint)
        return self;
    for (const br_geometry *array = shape->arrays; array < shape->arrays + BR_ENDS; array++)
        self.reach += hypot((double)array->columns - 1, (double)array->rows - 1) * array->spacing /
                      2 / source->wave_carrier;
    const double edge = BR_PI * source->options.bandwidth * self.reach;
    for (double error = edge; error > SQUINT_ERROR && self.count <= BR_SQUINT_PATHS;)
        error *= edge / 2 / (double)++self.count;
    for (size_t k = 0; k < br_min_size(self.count, BR_SQUINT_PATHS); k++)
        self.delays[k] = -self.reach * cos(BR_PI * ((double)k + 0.5) / (double)self.count);
    return self;
}

static float lagrange(const br_squint *squint, size_t node, double delay)
{
    double weight = 1;
    for (size_t k = 0; k < squint->count; k++)
        if (k != node)
            weight *= (delay - squint->delays[k]) / (squint->delays[node] - squint->delays[k]);
    return (float)weight;
}

void br_squint_split(const br_source *source, const br_squint *squint,
                     const br_wavefront waves[BR_ENDS], br_cf *gains)
{
    const size_t senders = br_elements(*waves[BR_TX].array);
    const size_t pairs = senders * br_elements(*waves[BR_RX].array);
    for (size_t pair = 0; squint->count > 1 && pair < pairs; pair++) {
        const double delay = br_wavefront_delay(source, &waves[BR_RX], pair / senders) +
                             br_wavefront_delay(source, &waves[BR_TX], pair % senders);
        const br_cf gain = gains[pair];
        for (size_t k = 0; k < squint->count; k++)
            gains[k * pairs + pair] = gain * lagrange(squint, k, delay);
    }
}
