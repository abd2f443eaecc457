/* The antennas and shifters of one array, with their errors. Any chip may steer it. */
#ifndef BR_TWIN_RF_APERTURE_H
#define BR_TWIN_RF_APERTURE_H

#include "base/arena.h"
#include "base/rng.h"
#include "twin/config.h"

/* Re(first u + second u^2) for a set phase u = e^(j phase). */
typedef struct {
    br_cf first, second;
} br_ripple;

typedef struct {
    br_geometry geometry;
    br_cf *errors;           /* [elements] */
    br_ripple *gain, *phase; /* [elements] nepers and rad */
    br_lab_measured measured;
} br_aperture;

br_status br_aperture_init(br_aperture *self, br_arena *arena, const br_lab_array_config *config,
                           br_rng rng, br_error *err);

/* What an element gives when its shifter is set to `setting`; full strength is about 1. */
br_cf br_aperture_response(const br_aperture *self, size_t element, br_cf setting);

/* An element's response over its setting, as a mean over the phases. */
br_cf br_aperture_mean_error(const br_aperture *self, size_t element);

/* The channel from an antenna at these angles (rad) and this distance (wavelengths). Its mean
 * power is 1. */
void br_aperture_illuminate(const br_aperture *self, double azimuth, double elevation,
                            double distance, br_cf *channel);

/* The elements' mean power towards these angles, over that at boresight. */
double br_aperture_envelope(const br_aperture *self, double azimuth, double elevation);

#endif
