/* The scores of one method's link over time. A sounder that tracks says what the link is like, and
 * for how long it stays so; the tally sums that for the current update and for the whole pass. */
#ifndef BR_HIL_TRACK_TALLY_H
#define BR_HIL_TRACK_TALLY_H

#include "methods/method.h"

#define BR_OUTAGE_SNR_DB 3.0
#define BR_LOST_DB 6.0 /* under the bound's SNR */

typedef int64_t br_ns; /* whole nanoseconds, so that a grid of times stays exact */

static inline br_ns br_ns_of(double seconds)
{
    return llround(1e9 * seconds);
}

static inline double br_seconds_of(br_ns time)
{
    return (double)time / 1e9;
}

/* The rates that a beam would have with fewer of a rig's faults. */
typedef enum {
    BR_TRACK_CHOSEN,    /* the method's weights, on flawless arrays */
    BR_TRACK_QUANTISED, /* the shifters' steps that stood for them */
    BR_TRACK_RECEIVED,  /* the power that came, over the noise of silence */
    BR_TRACK_STEPS,
} br_track_step;

/* The link for a while. Gains are power ratios, and rates are in bit/s/Hz. */
typedef struct {
    double gain, snr, rate;
    double beam_snr;              /* what the gain would give in a flawless radio */
    double bound_snr, bound_rate; /* NaN if nothing gives a bound */
    double steps[BR_TRACK_STEPS];
    bool faulty; /* a device failed, so the time is not scored */
} br_track_state;

/* Each but the counts is an integral over the time that is scored, so all have the unit s. */
typedef struct {
    double time, faulty, probing;
    double gain, snr, bound_snr;
    double rate, bound_rate, steps[BR_TRACK_STEPS]; /* the bound alone goes on during probes */
    double outage, bound_outage, lost;
    size_t outages, losses; /* spells that began */
    double longest_outage;
    size_t updates, probes, soundings;
} br_track_sums;

/* From the start of one step to that of the next. */
typedef struct {
    br_ns start, beam_time; /* the second is when its last beam took effect */
    br_track_sums sums;     /* with the time that is not scored */
    double angles[BR_ENDS]; /* rad, of that beam; NaN with stored beams or no array */
    long index[BR_ENDS];    /* the stored beam, or -1 */
} br_update;

/* Any function may be NULL. */
typedef struct {
    void (*on_beam)(void *user, double time_s, const br_beams *beam);
    void (*on_probes)(void *user, double start_s, double end_s);
    void (*on_state)(void *user, const br_track_state *state, double seconds); /* if scored */
    void (*on_recovery)(void *user, double seconds);                           /* from a loss */
    void *user;
} br_track_listener;

/* Start from zeros, with `scored_from` and `end` set. */
typedef struct {
    br_ns scored_from, end;
    br_track_listener listener;
    br_ns now;
    br_track_state state; /* the sounder's to set */
    br_update update;
    br_track_sums sums;
    double outage_s, lost_s; /* of the spells that are going on */
} br_track_tally;

/* Begins an update at the tally's time. */
void br_track_begin_update(br_track_tally *self);

/* Moves on to `until` in the present state. No data flows while `probing`. */
void br_track_hold(br_track_tally *self, br_ns until, bool probing);

/* Counts a sounding that starts at the tally's time. The caller then holds for its length. */
void br_track_count_probes(br_track_tally *self, size_t probes, br_ns length);

/* [elements] the weights that a beam asks of one end, with unit norm. They are NaN if only its
 * number is known. */
void br_track_beam_weights(const br_array_setup *arrays, const br_beams *beam, br_end end,
                           br_cf *weights);

/* Notes a beam that takes effect at the tally's time. */
void br_track_note_beam(br_track_tally *self, const br_array_setup *arrays, const br_beams *beam);

void br_track_sums_add(br_track_sums *total, const br_track_sums *part);

#endif
