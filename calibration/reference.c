#include "calibration/reference.h"

void br_reference_path(br_reference reference, br_geometry geometry, double frequency, br_cf *path)
{
    const double along_y = cos(reference.elevation) * sin(reference.azimuth);
    const double along_z = sin(reference.elevation);
    if (reference.distance == 0) {
        br_array_response(geometry, along_y, along_z, path);
        return;
    }
    const double range = reference.distance * frequency / BR_LIGHT_SPEED; /* wavelengths */
    for (size_t row = 0; row < geometry.rows; row++)
        for (size_t column = 0; column < geometry.columns; column++) {
            const double y =
                ((double)column - (double)(geometry.columns - 1) / 2) * geometry.spacing;
            const double z = ((double)row - (double)(geometry.rows - 1) / 2) * geometry.spacing;
            const double length =
                sqrt(range * range - 2 * range * (y * along_y + z * along_z) + y * y + z * z);
            *path++ = (float)(range / length) * br_phasor(2 * BR_PI * (range - length));
        }
}
