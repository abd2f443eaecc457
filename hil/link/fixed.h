/* A link at fixed gains, for tracking. Data flows over one beam, which is also the probes' phase
 * reference. Where the arrays can step, probes and a payload share a burst, so that an update pays
 * for the radio's lead only once. The payloads keep the timing and the carrier. */
#ifndef BR_HIL_LINK_FIXED_H
#define BR_HIL_LINK_FIXED_H

#include "base/arena.h"
#include "hil/link.h"

typedef struct {
    br_link *link;
    double pnr_db, snr_db; /* at the level that the link had when it was frozen */
    br_cf *spectra, *shifted;
    br_ticks held; /* the end of the last burst that left the arrays on the data's beam */
    br_ticks heard, synced, leak_measured; /* when each last happened */
    size_t failed_syncs;
    bool jumped; /* a payload showed another carrier */
} br_fixed_link;

/* What a payload showed. */
typedef struct {
    double gain;             /* a power ratio, on the channel's scale */
    double rate, clean_rate; /* as in br_quality */
} br_reception;

typedef struct {
    br_ticks not_before;
    const br_beam_codes *beam;   /* of the data */
    bool same_beam;              /* as in the last burst */
    const br_beam_codes *probes; /* NULL for a payload alone */
    size_t first;                /* of those probes to send */
    br_cf *values;               /* out: from `first` on */

    size_t sent;                 /* out: probes */
    br_ticks steered;            /* out: when the arrays had been set */
    br_ticks start, probed, end; /* out: the probes lie between the first two */
    bool has_payload;            /* out: if not, the arrays were off the data's beam throughout */
    br_reception reception;      /* out */
    unsigned faults;             /* out: of the devices; a weak signal is none */
} br_fixed_burst;

/* What the gains give to a beam whose value is 1. */
typedef struct {
    double snr;   /* of a payload, as a power ratio */
    double noise; /* the variance of a probe's value */
} br_fixed_levels;

/* Check the arena afterwards. */
void br_fixed_link_init(br_fixed_link *self, br_link *link, double pnr_db, double snr_db,
                        br_arena *arena);

/* Call once the link's level is right. Nothing here changes it afterwards. */
void br_fixed_link_freeze(br_fixed_link *self);
br_fixed_levels br_fixed_link_levels(const br_fixed_link *self);

/* Forgets what was heard before this time. */
void br_fixed_link_reset(br_fixed_link *self, br_ticks now);

/* In samples: from the end of one burst to the start of the next, at the least; a payload; and what
 * one probe takes from the data. */
br_ticks br_fixed_link_turnaround(const br_fixed_link *self);
br_ticks br_fixed_link_payload(const br_fixed_link *self);
double br_fixed_link_probe(const br_fixed_link *self);

/* False if probes need bursts of their own. Those do not wait for `not_before`. */
bool br_fixed_link_shares_bursts(const br_fixed_link *self);

/* Sends a payload with as many of the probes as its burst takes, or else all the probes alone. */
br_status br_fixed_link_send(br_fixed_link *self, br_fixed_burst *burst, br_error *err);

/* Looks for the timing and the carrier through wide beams. `usage` gets BR_FAULT_NO_SYNC if nothing
 * is heard. */
br_status br_fixed_link_sync(br_fixed_link *self, br_usage *usage, br_error *err);

/* Upkeep between updates: a sync while nothing is heard, and a measurement of a leak that matters.
 */
bool br_fixed_link_needs_upkeep(const br_fixed_link *self);
br_status br_fixed_link_keep_up(br_fixed_link *self, br_error *err);

#endif
