#include "channel/scenes/blockage.h"

#include "base/numeric.h"

/* Signed by the side of the ray on which the edge lies. */
static double edge(double before, double after, double aside, double wavelength)
{
    const double extra = sqrt(before * before + aside * aside) - before +
                         (sqrt(after * after + aside * aside) - after);
    return copysign(atan(BR_PI / 2 * sqrt(BR_PI * fmax(extra, 0) / wavelength)), aside) / BR_PI;
}

double br_knife_edges(double before, double after, double aside, double wavelength)
{
    return 1 - edge(before, after, aside + BR_PERSON_WIDTH / 2, wavelength) +
           edge(before, after, aside - BR_PERSON_WIDTH / 2, wavelength);
}
