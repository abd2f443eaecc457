/* The ranges that a spinning sensor sees among a scene's boxes and its ground. */
#ifndef BR_TWIN_LIDAR_CASTER_H
#define BR_TWIN_LIDAR_CASTER_H

#include "channel/scenes/scene.h"

#define BR_CASTER_BEAMS 16

/* Beams that leave the sensor's axis in one upright plane. */
typedef struct {
    float slope[BR_CASTER_BEAMS];  /* rise over level distance */
    float height[BR_CASTER_BEAMS]; /* m above the sensor's origin, where each starts */
} br_fan;

/* Each box as the sensor sees it. */
typedef struct {
    size_t count;
    float low[3][BR_MAX_BOXES], high[3][BR_MAX_BOXES]; /* m from the sensor */
    float ground;                                      /* the same */
} br_caster;

void br_caster_place(br_caster *caster, const br_snapshot *world, const double sensor[3],
                     double reach);

/* The level distance to each beam's first hit, or INFINITY. `bearing` is rad from +x towards +y. */
void br_caster_cast(const br_caster *caster, const br_fan *fan, double bearing,
                    float distance[BR_CASTER_BEAMS]);

#endif
