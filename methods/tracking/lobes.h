/* Serves several paths at once, with a lobe for each.
 *
 * The lobes add up only while their phases match, which a walk undoes in a few milliseconds. So the
 * phases are forecast, and the beam is renewed at each sounding. A lobe shrinks with the doubt
 * about its phase. */
#ifndef BR_METHODS_TRACKING_LOBES_H
#define BR_METHODS_TRACKING_LOBES_H

#include "methods/tracking/doppler.h"
#include "methods/tracking/filter.h"

typedef struct {
    const br_path_filter *filter;
    br_doppler *pairs; /* for each two of the paths' slots; NULL if the arrays allow no lobes */
    br_cf *lobe;       /* [elements] */
    unsigned sides;    /* of each path's last probe, one bit for each */
} br_lobes;

br_status br_lobes_init(br_lobes *self, const br_path_filter *filter, br_error *err);
void br_lobes_reset(br_lobes *self);

/* The paths that are worth a probe in the next burst, one bit for each. `served` is the strongest.
 */
unsigned br_lobes_plan(br_lobes *self, size_t served);

/* Adds such a probe to the burst. */
void br_lobes_add_probe(br_lobes *self, br_path_prober *prober, size_t path);

/* Takes the phases from a burst that began at `time_s`. Each path's probes begin at its `starts`.
 */
void br_lobes_observe(br_lobes *self, size_t served, const size_t *starts, double time_s);

/* Adds lobes to the method's beam, which is aimed at `served`, for use from now until `until_s`.
 * False if no lobe is worth it. */
bool br_lobes_add(br_lobes *self, size_t served, double until_s);

#endif
