/* The reference antenna: the one known path through which an array is calibrated. */
#ifndef BR_CALIBRATION_REFERENCE_H
#define BR_CALIBRATION_REFERENCE_H

#include "base/geometry.h"

/* As seen from the centre of the array. */
typedef struct {
    double azimuth, elevation; /* rad from boresight, towards +y and +z */
    double distance;           /* m; 0 is the far field */
} br_reference;

/* The channel between each element and the antenna, [elements], up to a common factor. At a finite
 * distance the wave is spherical, in phase and in strength. `frequency` is in Hz. */
void br_reference_path(br_reference reference, br_geometry geometry, double frequency, br_cf *path);

#endif
