/* The settings and state of a track on air, which its sounder and its recording share. */
#ifndef BR_HIL_TRACK_AIR_STATE_H
#define BR_HIL_TRACK_AIR_STATE_H

#include "hil/link/fixed.h"
#include "hil/sounder.h"
#include "hil/track/samples.h"
#include "radio/recording/player.h"
#include "radio/recording/recorder.h"

/* The pointers are borrowed. */
typedef struct {
    const br_sounder *rig; /* a live or a replay sounder, for its link, steering and survey */
    br_ns interval, payload_period;
    br_ns survey_period;         /* 0 for none after the first */
    bool phases;                 /* else probes give only magnitudes */
    br_channel_samples *samples; /* of the scenario, which then gives the bound; or NULL */
    br_recorder *recorder;       /* or NULL; the caller closes each frame */
    br_player *player;           /* or NULL; the caller moves it on to each frame */
} br_track_air_config;

/* What a pass shows of the rig's timing. */
typedef struct {
    size_t soundings;
    double waiting; /* s from the starts of their updates to the beams, without the probes */
} br_track_timing;

/* It must not move in memory, and is never destroyed. */
typedef struct {
    br_sounder sounder;
    br_tracked_link tracked; /* to create the method with */
    br_track_tally tally;
    br_track_timing timing;
    br_track_air_config config;
    br_rate_model model;
    br_fixed_link fixed;
    const char *method;
    br_ticks origin;                /* the radio's time at the start of the pass */
    size_t bursts, soundings, step; /* of this update; the last is a recording's next */
    unsigned faults;                /* likewise */

    size_t timed_probes;  /* in this pass's long soundings, */
    double probes_cost_s; /* and what they took from the data */

    br_turn_state chosen; /* holds the data's beam */
    br_beam_codes beam;
    br_code *codes[BR_ENDS];
    bool changed;                               /* and no burst has taken that beam yet */
    br_cf *weights[BR_TRACK_RECEIVED][BR_ENDS]; /* [elements] of the beam in use, for each step */
    br_reception reception;                     /* the last */

    double shifters_gain; /* payloads are sent weaker by this, so that the SNR is that of a
                             simulation */
    double surveyed_gain; /* of the best beam */
    br_ns next_survey;
    double survey_s; /* that surveys have taken in all passes */
} br_track_air;

#endif
