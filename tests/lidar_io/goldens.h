/* Real captures, and the points that reference decoders give for them. */
#ifndef BR_TESTS_LIDAR_IO_GOLDENS_H
#define BR_TESTS_LIDAR_IO_GOLDENS_H

#include "lidar_io/sensors/decoder.h"

typedef struct {
    const char *file, *golden; /* in lidar/ and lidar/golden/ of the test data */
    const char *sensor;        /* as the file must be identified */
    double within_m, within_radians;
    const char *metadata;
    size_t scan;
    bool partial; /* the file has no full turn */
    bool second_echo;
    bool shuffled;                 /* the golden's points are not in the order of the wire */
    size_t spoilt_from, spoilt_to; /* points whose bearing the golden has wrong */
} golden;

extern const golden goldens[];
extern const size_t golden_count;

const golden *golden_named(const char *name);

/* Paths in the test data. */
const char *golden_file(const golden *self);
br_decoder_config golden_config(const golden *self);

/* Fails the test unless the points are the golden's. Returns the worst error over the tolerance. */
double golden_check(const golden *self, const br_point *points, size_t count);

#endif
