#include "channel/scenes/blockage.h"

#include "base/fast_math.h"
#include "base/numeric.h"

/* How much longer the way past an edge is, in a form that does not cancel. */
BR_PORTABLE float detour(float along, float aside)
{
    const float sum = sqrtf(along * along + aside * aside) + along;
    return sum > 0 ? aside * aside / sum : 0;
}

/* Signed by the side of the ray on which the edge lies. */
BR_PORTABLE float edge(float before, float after, float aside, float scale)
{
    const float extra = detour(before, aside) + detour(after, aside);
    return copysignf(br_fast_phase(1, scale * sqrtf(extra)), aside) * (float)(1 / BR_PI);
}

BR_VECTORIZED void br_knife_edges(const float *before, const float *after, const float *aside,
                                  size_t count, double wavelength, float *factors)
{
    const float scale = (float)(BR_PI / 2 * sqrt(BR_PI / wavelength));
    const float half = (float)(BR_PERSON_WIDTH / 2);
#pragma omp simd simdlen(8)
    for (size_t i = 0; i < count; i++)
        factors[i] = 1 - edge(before[i], after[i], aside[i] + half, scale) +
                     edge(before[i], after[i], aside[i] - half, scale);
}
