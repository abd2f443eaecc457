/* Channels from rays: h[m][k] = sum over rays of gain * response[m] * e^(-j 2 pi f_k delay) */
#include <string.h>

#include "base/fast_math.h"
#include "base/vector.h"
#include "channel/synthesis.h"
#include "channel/wavefront.h"

#define RAYS_AT_ONCE 4
#define MAX_COLUMNS BR_MAX_ELEMENTS
_Static_assert(BR_MAX_SUBCARRIERS <= MAX_COLUMNS, "add_outer() takes either as its columns");

/* Hz above subcarrier 0 */
static double frequency(const br_source *source, size_t subcarrier, size_t subcarriers)
{
    const br_source_options *band = &source->options;
    if (source->convention.spans_band)
        return band->bandwidth * (double)subcarrier / (double)(subcarriers - 1);
    const size_t bin = subcarrier * band->fft / subcarriers;
    return band->bandwidth * (double)bin / (double)band->fft;
}

static void fill_tones(const br_source *source, double delay, br_cf gain, size_t subcarriers,
                       br_cf *tones)
{
    /* Evenly spaced subcarriers need only one phase step from each to the next. */
    const bool even = source->convention.spans_band || source->options.fft % subcarriers == 0;
    const double slope = -2 * BR_PI * delay;
    const br_cd step = cexp(I * slope * frequency(source, 1, subcarriers));
    br_cd tone = gain;
    for (size_t k = 0; k < subcarriers; k++, tone *= step)
        tones[k] = even ? (br_cf)tone : gain * br_phasor(slope * frequency(source, k, subcarriers));
}

/* out[row][column] += the sum over `count` terms of left[term][row] right[term][column]. A
 * precomputed j * right avoids vector shuffles. */
BR_PORTABLE void add_outers(br_cf *restrict out, size_t count, const br_cf *left, size_t rows,
                            const br_cf *right, size_t columns)
{
    const float *plain = (const float *)right;
    _Alignas(64) float turned[RAYS_AT_ONCE * 2 * MAX_COLUMNS];
    for (size_t i = 0; i < count * 2 * columns; i += 2) {
        turned[i] = -plain[i + 1];
        turned[i + 1] = plain[i];
    }
    for (size_t row = 0; row < rows; row++) {
        float *sum = (float *)(out + row * columns);
        float re[RAYS_AT_ONCE], im[RAYS_AT_ONCE];
        for (size_t k = 0; k < count; k++)
            re[k] = crealf(left[k * rows + row]), im[k] = cimagf(left[k * rows + row]);
#pragma omp simd
        for (size_t i = 0; i < 2 * columns; i++) {
            float total = sum[i];
            for (size_t k = 0; k < count; k++)
                total = total + re[k] * plain[2 * k * columns + i] +
                        im[k] * turned[2 * k * columns + i];
            sum[i] = total;
        }
    }
}

/* Terms that are added together share the loads and stores of `out`. */
BR_VECTORIZED static void add_outer(br_cf *restrict out, size_t count, const br_cf *left,
                                    size_t rows, const br_cf *right, size_t columns)
{
    if (count == RAYS_AT_ONCE)
        add_outers(out, RAYS_AT_ONCE, left, rows, right, columns);
    else
        for (size_t k = 0; k < count; k++)
            add_outers(out, 1, left + k * rows, rows, right + k * columns, columns);
}

static double first_delay(const br_ray *rays, size_t count)
{
    float earliest = INFINITY; /* GCC 12 for ARM64 crashes on the fmin() of floats in a loop */
    for (size_t i = 0; i < count; i++)
        earliest = fminf(earliest, rays[i].delay);
    return earliest;
}

void br_rays_dense(const br_source *source, const br_entry *entry, const br_channel_form *form,
                   br_cf *out)
{
    _Alignas(64) br_cf responses[RAYS_AT_ONCE * BR_MAX_ELEMENTS],
        tones[RAYS_AT_ONCE * BR_MAX_SUBCARRIERS];
    size_t waiting = 0;
    const size_t elements = br_elements(form->array), subcarriers = form->subcarriers;
    const br_ray *rays = source->rays + entry->first;
    const double earliest = first_delay(rays, entry->count);
    memset(out, 0, elements * subcarriers * sizeof *out);
    for (const br_ray *ray = rays; ray < rays + entry->count; ray++) {
        br_cf *response = responses + waiting * elements;
        const br_wavefront wave =
            br_wavefront_of(source, &form->array, ray->at_station, ray->delay - earliest);
        const br_cf gain = ray->gain * br_wavefront_response(source, &wave, response);
        if (subcarriers == 1) {
            br_add_scaled(out, response, gain, elements);
        } else if (!source->squint) {
            fill_tones(source, ray->delay, gain, subcarriers, tones + waiting * subcarriers);
            if (++waiting < RAYS_AT_ONCE && ray + 1 < rays + entry->count)
                continue;
            add_outer(out, waiting, responses, elements, tones, subcarriers);
            waiting = 0;
        } else {
            for (size_t i = 0; i < elements; i++) {
                const double delay = ray->delay + br_wavefront_delay(source, &wave, i);
                fill_tones(source, delay, gain, subcarriers, tones);
                br_add_scaled(out + i * subcarriers, tones, response[i], subcarriers);
            }
        }
    }
}

/* Adds up to RAYS_AT_ONCE rays to `gains` [rx elements][tx elements]. `waves` gets the last one's.
 */
static void add_rays(const br_source *source, const br_ray *rays, size_t count, double earliest,
                     const br_link_shape *shape, br_wavefront waves[BR_ENDS], br_cf *gains)
{
    const size_t size[BR_ENDS] = {br_elements(shape->arrays[BR_TX]),
                                  br_elements(shape->arrays[BR_RX])};
    _Alignas(64) br_cf responses[BR_ENDS][RAYS_AT_ONCE * BR_MAX_ELEMENTS];
    br_cf factors[RAYS_AT_ONCE];
    for (size_t k = 0; k < count; k++) {
        factors[k] = rays[k].gain;
        for (br_end end = BR_TX; end < BR_ENDS; end++) {
            const float *along = end == shape->station ? rays[k].at_station : rays[k].at_user;
            waves[end] =
                br_wavefront_of(source, &shape->arrays[end], along, rays[k].delay - earliest);
            factors[k] *=
                br_wavefront_response(source, &waves[end], responses[end] + k * size[end]);
        }
    }
    for (size_t k = 0; k < count; k++) {
        br_cf *response = responses[BR_RX] + k * size[BR_RX];
        br_scale(response, response, factors[k], size[BR_RX]);
    }
    add_outer(gains, count, responses[BR_RX], size[BR_RX], responses[BR_TX], size[BR_TX]);
}

void br_rays_channel(const br_source *source, const br_ray *rays, size_t count,
                     const br_link_shape *shape, br_cf *channel)
{
    const double earliest = first_delay(rays, count);
    br_wavefront waves[BR_ENDS];
    memset(channel, 0,
           br_elements(shape->arrays[BR_TX]) * br_elements(shape->arrays[BR_RX]) * sizeof *channel);
    for (size_t i = 0; i < count; i += RAYS_AT_ONCE)
        add_rays(source, rays + i, br_min_size(count - i, RAYS_AT_ONCE), earliest, shape, waves,
                 channel);
}

void br_rays_paths(const br_source *source, const br_ray *rays, const double *dopplers,
                   size_t count, const br_link_shape *shape, br_paths *paths)
{
    const size_t transmitters = paths->elements[BR_TX], receivers = paths->elements[BR_RX];
    const double earliest = first_delay(rays, count);
    const br_squint squint = br_squint_of(source, shape);
    paths->count = 0;
    for (size_t i = 0; i < count; i++) {
        br_wavefront waves[BR_ENDS];
        const double delay = rays[i].delay - earliest;
        br_cf *gains = paths->gains + paths->count * receivers * transmitters;
        memset(gains, 0, receivers * transmitters * sizeof *gains);
        add_rays(source, &rays[i], 1, earliest, shape, waves, gains);
        br_squint_split(source, &squint, waves, gains);
        for (size_t k = 0; k < squint.count; k++, paths->count++) {
            paths->delays[paths->count] = delay + (squint.delays[k] - squint.delays[0]);
            paths->dopplers[paths->count] = dopplers ? dopplers[i] : 0;
        }
    }
}
