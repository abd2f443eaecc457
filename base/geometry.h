/* Where an array's elements are. Channels, codebooks, calibration and drivers all share it. */
#ifndef BR_BASE_GEOMETRY_H
#define BR_BASE_GEOMETRY_H

#include "base/error.h"
#include "base/numeric.h"

#define BR_MAX_ELEMENTS 4096

/* A grid in the y-z plane that looks along +x. Element `column + columns * row` is at
 * y = column * spacing, z = row * spacing. A single antenna is 1x1. */
typedef struct {
    size_t columns, rows;
    double spacing; /* wavelengths */
} br_geometry;

static inline size_t br_elements(br_geometry geometry)
{
    return geometry.columns * geometry.rows;
}

/* Reads "64x1", "8x8" or "64", with half-wave spacing. */
br_status br_geometry_parse(const char *text, br_geometry *geometry, br_error *err);

/* The unit-modulus channel of one ray, with element 0 at phase 0. `along_y` and `along_z` are
 * components of the unit vector from the array along the ray. Its conjugate steers a beam there. */
void br_array_response(br_geometry geometry, double along_y, double along_z, br_cf *response);

/* Wavelengths by which an element is further than the array's middle from a point that lies
 * `distance` wavelengths along such a ray. The distance may be INFINITY. */
double br_element_lag(br_geometry geometry, double along_y, double along_z, double distance,
                      size_t element);

/* The spherical wave from such a point at a finite distance, against that at the middle. */
void br_array_response_near(br_geometry geometry, double along_y, double along_z, double distance,
                            br_cf *response);

#endif
