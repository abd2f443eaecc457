/* Channels from rays: h[m][k] = sum over rays of gain * response[m] * e^(-j 2 pi f_k delay) */
#include <string.h>

#include "base/vector.h"
#include "channel/synthesis.h"

#define MAX_COLUMNS BR_MAX_ELEMENTS
_Static_assert(BR_MAX_SUBCARRIERS <= MAX_COLUMNS, "add_outer() takes either as its columns");

/* The phase of element 0, which br_array_response() leaves at 0. */
static br_cf reference_phase(const br_source *source, br_geometry array, const float *along)
{
    if (!source->convention.centres_arrays)
        return 1;
    const double extent =
        (double)(array.columns - 1) * along[0] + (double)(array.rows - 1) * along[1];
    return br_phasor(-BR_PI * array.spacing * extent);
}

/* Hz above subcarrier 0 */
static double frequency(const br_source *source, size_t subcarrier, size_t subcarriers)
{
    const br_source_options *band = &source->options;
    if (source->convention.spans_band)
        return band->bandwidth * (double)subcarrier / (double)(subcarriers - 1);
    const size_t bin = subcarrier * band->fft / subcarriers;
    return band->bandwidth * (double)bin / (double)band->fft;
}

static void fill_tones(const br_source *source, const br_ray *ray, br_cf gain, size_t subcarriers,
                       br_cf *tones)
{
    /* Evenly spaced subcarriers need only one phase step from each to the next. */
    const bool even = source->convention.spans_band || source->options.fft % subcarriers == 0;
    const double slope = -2 * BR_PI * ray->delay;
    const br_cd step = cexp(I * slope * frequency(source, 1, subcarriers));
    br_cd tone = gain;
    for (size_t k = 0; k < subcarriers; k++, tone *= step)
        tones[k] = even ? (br_cf)tone : gain * br_phasor(slope * frequency(source, k, subcarriers));
}

/* out[row][column] += left[row] right[column]. A precomputed j * right avoids vector shuffles. */
BR_VECTORIZED static void add_outer(br_cf *restrict out, const br_cf *left, size_t rows,
                                    const br_cf *right, size_t columns)
{
    const float *plain = (const float *)right;
    _Alignas(64) float turned[2 * MAX_COLUMNS];
    for (size_t i = 0; i < 2 * columns; i += 2) {
        turned[i] = -plain[i + 1];
        turned[i + 1] = plain[i];
    }
    for (size_t row = 0; row < rows; row++) {
        float *sum = (float *)(out + row * columns);
        const float re = crealf(left[row]), im = cimagf(left[row]);
#pragma omp simd
        for (size_t i = 0; i < 2 * columns; i++)
            sum[i] = sum[i] + re * plain[i] + im * turned[i];
    }
}

void br_rays_dense(const br_source *source, const br_entry *entry, const br_channel_form *form,
                   br_cf *out)
{
    _Alignas(64) br_cf response[BR_MAX_ELEMENTS], tones[BR_MAX_SUBCARRIERS];
    const size_t elements = br_elements(form->array);
    memset(out, 0, elements * form->subcarriers * sizeof *out);
    for (size_t i = 0; i < entry->count; i++) {
        const br_ray *ray = &source->rays[entry->first + i];
        const br_cf gain = ray->gain * reference_phase(source, form->array, ray->at_station);
        br_array_response(form->array, ray->at_station[0], ray->at_station[1], response);
        if (form->subcarriers == 1) {
            br_add_scaled(out, response, gain, elements);
        } else {
            fill_tones(source, ray, gain, form->subcarriers, tones);
            add_outer(out, response, elements, tones, form->subcarriers);
        }
    }
}

void br_rays_paths(const br_source *source, const br_ray *rays, const double *dopplers,
                   size_t count, const br_link_shape *shape, br_paths *paths)
{
    const size_t transmitters = paths->elements[BR_TX], receivers = paths->elements[BR_RX];
    double earliest = INFINITY;
    for (size_t i = 0; i < count; i++)
        earliest = fmin(earliest, rays[i].delay);
    paths->count = count;
    memset(paths->gains, 0, paths->count * receivers * transmitters * sizeof *paths->gains);
    for (size_t i = 0; i < count; i++) {
        br_cf response[BR_ENDS][BR_MAX_ELEMENTS], gain = rays[i].gain;
        for (br_end end = BR_TX; end < BR_ENDS; end++) {
            const float *along = end == shape->station ? rays[i].at_station : rays[i].at_user;
            br_array_response(shape->arrays[end], along[0], along[1], response[end]);
            gain *= reference_phase(source, shape->arrays[end], along);
        }
        br_scale(response[BR_RX], response[BR_RX], gain, receivers);
        add_outer(paths->gains + i * receivers * transmitters, response[BR_RX], receivers,
                  response[BR_TX], transmitters);
        paths->delays[i] = rays[i].delay - earliest;
        paths->dopplers[i] = dopplers ? dopplers[i] : 0;
    }
}
