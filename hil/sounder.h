/* A sounder is the loop's back end: it surveys the channel, sends probes and sends payloads. The
 * kinds are in hil/sounders/, and their callers cannot tell them apart. No operation allocates. */
#ifndef BR_HIL_SOUNDER_H
#define BR_HIL_SOUNDER_H

#include "hil/frame.h"
#include "hil/link/waveform.h"
#include "hil/rate_model.h"
#include "hil/resurvey.h"

/* What the payloads through one beam showed. */
typedef struct {
    br_quality quality;
    br_delivery delivery;
    double curve_rate; /* NaN if the rig could not reach that SNR */
    br_ticks start;    /* of the first of them */
    br_ticks pause;    /* that the survey after them took, which is no part of the turn */
} br_payloads;

/* One method's use of a sounder in one frame. */
typedef struct {
    const char *method; /* labels its bursts in a recording; NULL leaves them unlabelled */
    br_turn *result;
    double curve_db; /* the SNR of a further payload, or NaN */
    br_usage usage;  /* with the turn's faults */
    br_ticks probed; /* when its probes saw the channel; 0 with none */
    float advance;   /* that br_steering had for its payload */
    br_payloads payloads;
    int64_t started_ns;  /* on the host's clock */
    br_ticks last_pilot; /* past the probes' last sample */
    br_unclocked unclocked;
    br_beams beam;    /* of the last payload; its count is 0 before that */
    bool transmitted; /* since the last end() */
    bool unsimulated; /* no simulated rate will show whether its probes were heard */
    bool reassembled; /* its bursts were not sent in this order, so it has no duration */
    br_cf *wanted[BR_ENDS], *weights[BR_ENDS]; /* [elements] that beam as chosen, and as set */
    br_code index[BR_ENDS];
} br_turn_state;

/* What a sounder and its caller share during a frame. */
typedef struct {
    br_frame *frame;
    bool stateful;       /* a method's later decisions may depend on this frame */
    bool ended;          /* end() has been called */
    double curve_db;     /* the frame's point of the SNR curve; NaN without a curve */
    double probe_pnr_db; /* reached */
    size_t sync_slots;   /* which each turn is charged */
    size_t turns_started;
    br_turn_state turns[BR_MAX_METHODS];
} br_frame_state;

/* A fault ends a frame's turns. But one method's NaN must not cost another its step, if that one
 * keeps state: its decisions would then depend on which methods run beside it. */
static inline bool br_turns_go_on(const br_frame_state *state)
{
    return !state->frame->faults || (state->stateful && state->frame->faults == BR_FAULT_BAD_BEAM);
}

typedef struct br_sounder br_sounder;

/* A fault marks the frame or the turn. An error means that the run cannot go on. */
typedef struct {
    /* Survey, sync and level. Sets the frame's bound, unless it finds a fault. */
    br_status (*begin)(br_sounder *self, br_frame_state *state, br_error *err);

    /* `values` is [probes], or [probes][receive chains] if they are by chain. */
    br_status (*sound)(br_sounder *self, br_turn_state *turn, const br_beams *probes, br_cf *values,
                       br_error *err);

    /* Sets a beam and sends nothing. NULL where there is no array to set. */
    br_status (*steer)(br_sounder *self, const br_beams *beam, br_error *err);

    /* Sends the payloads through a beam, and fills in the turn's measured figures. */
    br_status (*transmit)(br_sounder *self, br_turn_state *turn, const br_beams *beam,
                          br_error *err);

    /* Looks for faults that no burst showed. A caller that goes on with a turn afterwards calls it
     * again, and it then rechecks only what is new. */
    br_status (*end)(br_sounder *self, br_frame_state *state, br_error *err);

    void (*destroy)(br_sounder *self);

    /* Says whether this method takes its turn, and may mark the frame. With NULL, methods take
     * their turns while br_turns_go_on(). */
    bool (*admit)(br_sounder *self, const char *method);

    /* Sends a user's waveform through a schedule of beams. NULL where there are no samples. */
    br_status (*transceive)(br_sounder *self, br_turn_state *turn, const br_beams *beams,
                            br_waveform *waveform, br_error *err);
} br_sounder_ops;

typedef struct {
    double pnr_db, snr_db;
    const double *curve_db; /* [curve_points] SNRs that frames measure in turn, beside snr_db */
    size_t curve_points;
    const br_shifter *shifters[BR_ENDS];   /* from calibration; NULL takes the array as nominal */
    const br_codebook *codebooks[BR_ENDS]; /* the user's, or NULL */
    uint64_t seed;
} br_sounder_config;

/* Is given the spectra of every round of probes, except those that are by chain. */
typedef struct {
    br_status (*take)(void *user, size_t frame, const char *method, const br_beams *probes,
                      br_error *err);
    void *user;
    br_cf *room; /* [BR_MAX_PROBES][subcarriers] */
} br_spectra_sink;

struct br_sounder {
    const br_sounder_ops *ops;
    br_sounder_config config;
    br_rate_model *model;  /* of the channel and the arrays that the methods see */
    br_resurvey *resurvey; /* NULL if that channel cannot move within a frame */
    br_frame_state *state; /* of the current frame */
    br_spectra_sink sink;  /* the caller's to set, if it has one */
};

/* False of a sounder that tracks. Its model has only the steering, and it sets the bounds itself.
 */
static inline bool br_sounder_surveys(const br_sounder *sounder)
{
    return sounder->model->survey;
}

/* What to create the methods with. */
const br_array_setup *br_sounder_arrays(const br_sounder *sounder);

/* The current frame's random stream for one purpose. */
br_rng br_sounder_rng(const br_sounder *sounder, const char *purpose);

/* Check the arena afterwards. */
void br_turn_state_init(br_turn_state *turn, const br_sounder *sounder, br_arena *arena);
void br_frame_state_init(br_frame_state *state, const br_sounder *sounder, br_arena *arena);

/* Starts a frame with room for so many turns, and calls begin(). Of `frame`, which must stay in
 * place until the next, it keeps the number, the position, the scenario time and the episode. */
br_status br_sounder_begin(br_sounder *sounder, br_frame_state *state, br_frame *frame,
                           size_t turns, br_error *err);

br_turn_state *br_turn_start(br_frame_state *state, size_t number, const char *method);

/* sound() and transmit(), but probes that are not numbers mark the turn and are not sent, and the
 * turn keeps a copy of its beam. */
br_status br_sounder_sound(br_sounder *sounder, br_turn_state *turn, const br_beams *probes,
                           br_cf *values, br_error *err);
br_status br_sounder_transmit(br_sounder *sounder, br_turn_state *turn, const br_beams *beam,
                              br_error *err);

/* Copies a beam into the turn. */
void br_turn_keep_beam(br_turn_state *turn, const br_array_setup *arrays, const br_beams *beam);

/* Adds a use of the air to the frame's faults and shortfall. */
void br_frame_charge(br_frame *frame, const br_usage *usage);

/* The turn's last payload as a method is told of it. */
br_measurement br_turn_measurement(const br_turn *turn, double snr_db, unsigned faults);

br_status br_sounder_end(br_sounder *sounder, br_error *err);

/* Takes NULL. */
void br_sounder_destroy(br_sounder *sounder);

#endif
