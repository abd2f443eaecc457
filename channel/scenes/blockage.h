/* The shadow of a person: a tall screen that faces the ray, with a knife edge on each side. This is
 * the METIS model, and model B of 3GPP TR 38.901 without its top and bottom edges. */
#ifndef BR_CHANNEL_SCENES_BLOCKAGE_H
#define BR_CHANNEL_SCENES_BLOCKAGE_H

#include <stddef.h>

#define BR_PERSON_WIDTH 0.4 /* m */

/* The factor on a ray's amplitude for each of `count` people. A person's middle is `aside` from the
 * ray, `before` along it from one end and `after` from the other, with reflections unfolded. All
 * are in metres. */
void br_knife_edges(const float *before, const float *after, const float *aside, size_t count,
                    double wavelength, float *factors);

#endif
