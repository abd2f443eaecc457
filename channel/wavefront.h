/* How a ray reaches an array's elements, beyond one plane wave for the whole band: as a spherical
 * wave from a near user, and with the delay across the array that makes a beam squint. */
#ifndef BR_CHANNEL_WAVEFRONT_H
#define BR_CHANNEL_WAVEFRONT_H

#include "channel/store.h"

#define BR_SQUINT_PATHS 16 /* the most that one ray is split into */

typedef struct {
    const br_geometry *array;
    const float *along; /* the ray's y and z parts */
    double distance;    /* wavelengths from the array's middle, or INFINITY */
} br_wavefront;

/* Takes `distance=` and `squint=`, and with either of them `carrier=`. */
br_status br_wavefront_take_options(br_source *source, br_error *err);

/* After the data is read: fails if those options cannot act. */
br_status br_wavefront_finish(br_source *source, br_error *err);

/* For a ray that arrives `excess` s after the user's first, and so comes from further away. */
br_wavefront br_wavefront_of(const br_source *source, const br_geometry *array, const float *along,
                             double excess);

/* At the carrier, with phase 0 where the source's convention has it: [elements]. The result is to
 * be multiplied by the value returned. */
br_cf br_wavefront_response(const br_source *source, const br_wavefront *wave, br_cf *response);

/* s by which an element is behind the array's middle */
double br_wavefront_delay(const br_source *source, const br_wavefront *wave, size_t element);

/* With `squint`, each ray becomes `count` paths. The pairs of elements weigh them so that each pair
 * has its own delay, to within -60 dB over the band. */
typedef struct {
    size_t count;                   /* above BR_SQUINT_PATHS if the band is too wide */
    double reach;                   /* s; no pair's delay is further than this from the middle's */
    double delays[BR_SQUINT_PATHS]; /* s, from -reach to reach */
} br_squint;

br_squint br_squint_of(const br_source *source, const br_link_shape *shape);

/* Splits `gains`, whose first [rx elements][tx elements] are a ray's, into `count` such blocks. */
void br_squint_split(const br_source *source, const br_squint *squint,
                     const br_wavefront waves[BR_ENDS], br_cf *gains);

#endif
