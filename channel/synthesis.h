/* Computes a user's unscaled channel from its stored rays or matrix row. */
#ifndef BR_CHANNEL_SYNTHESIS_H
#define BR_CHANNEL_SYNTHESIS_H

#include "channel/store.h"

/* The sum of |x|^2 in double precision: the squares of a weak ray's gains underflow a float. */
static inline double br_energy_wide(const br_cf *x, size_t count)
{
    const float *parts = (const float *)x;
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (size_t i = 0; i < 2 * count; i++)
        sum += (double)parts[i] * parts[i];
    return sum;
}

/* `out` is [elements][subcarriers]. */
void br_rays_dense(const br_source *source, const br_entry *entry, const br_channel_form *form,
                   br_cf *out);
void br_matrix_dense(const br_source *source, const br_entry *entry, const br_channel_form *form,
                     br_cf *out);

/* `dopplers` is [count] in Hz, or NULL for rays that hold still. */
void br_rays_paths(const br_source *source, const br_ray *rays, const double *dopplers,
                   size_t count, const br_link_shape *shape, br_paths *paths);

/* The sum of those paths at the carrier: [rx elements][tx elements]. */
void br_rays_channel(const br_source *source, const br_ray *rays, size_t count,
                     const br_link_shape *shape, br_cf *channel);

/* `gain` times a row's middle subcarrier, which lies at the carrier: [elements]. */
void br_matrix_at_carrier(const br_source *source, size_t row, float gain, br_cf *out);

/* For a user who is not blocked. */
void br_matrix_paths(const br_source *source, const br_entry *entry, br_paths *paths);

/* Scales the gains as paths.h says, and sets `power`. */
void br_paths_normalise(br_paths *paths);

#endif
