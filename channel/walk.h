/* The scenario of one user of a source, who moves on in a straight line. The rays keep their angles
 * and delays, and each turns with the Doppler shift of its angle of arrival. That holds while the
 * user goes much less far than the nearest scatterer is. It is one endless episode. */
#ifndef BR_CHANNEL_WALK_H
#define BR_CHANNEL_WALK_H

#include "channel/scenario.h"
#include "channel/source.h"

typedef struct {
    br_scenario scenario;
    const br_source *source;
    size_t user;
    double velocity[2]; /* wavelengths a second, along x and y */
} br_walk;

/* Fails if the source lacks the angles at the user. */
br_status br_walk_check(const br_source *source, br_error *err);

/* For a checked source, which must outlive the walk. `speed` is in wavelengths a second. A scene's
 * user keeps its heading, and any other draws one from `seed`. There is nothing to free. */
br_walk br_walk_of(const br_source *source, size_t user, const br_link_shape *shape, double speed,
                   uint64_t seed);

#endif
