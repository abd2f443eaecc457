/* The sounder that goes on the air, through a link. It restarts a link that stays lost, and tells a
 * recorder what each burst is for. */
#ifndef BR_HIL_SOUNDERS_LIVE_H
#define BR_HIL_SOUNDERS_LIVE_H

#include "hil/sounder.h"
#include "radio/recording/recorder.h"

/* The arrays that methods will see, before any calibration. Refuses those that are too large. */
br_status br_live_sounder_describe(const br_link *link, const br_codebook *const codebooks[BR_ENDS],
                                   br_array_setup *arrays, br_error *err);

/* Sends nothing; start the link before the first frame. The sounder borrows the link and what the
 * configuration points to. With a recorder, the link must run on the recorder's radio, and the
 * caller closes each recorded frame. */
br_status br_live_sounder_create(const br_sounder_config *config, br_link *link,
                                 br_recorder *recorder, br_sounder **out, br_error *err);

/* About how much of a recording a frame takes, if each of its turns uses its whole budget. */
br_recording_size br_live_frame_size(const br_sounder *sounder, const br_link *link,
                                     const br_probe_budget *turns, size_t count);

/* ---- For the sounders that are built on this one ---- */

#define BR_LOST_FRAMES 3 /* in a row, before the link is started again */

/* Labels of a recording's steps. */
#define BR_STEP_SURVEY "survey"
#define BR_STEP_SYNC "sync"
#define BR_STEP_CHECK "level check"
#define BR_STEP_SPARE "spare sounding"
#define BR_STEP_PROBES "probes"
#define BR_STEP_WIDE_PROBES "probes with spectra"
#define BR_STEP_CHAIN_PROBES "probes by chain"
#define BR_STEP_PAYLOAD "payload"
#define BR_STEP_RESURVEY "resurvey"
#define BR_STEP_ROUNDS "more rounds"
#define BR_STEP_CURVE "curve"
#define BR_STEP_WAVEFORM "waveform"
#define BR_STEP_RECHECK "recheck"

static inline const char *br_probes_label(const br_beams *probes)
{
    return probes->by_chain  ? BR_STEP_CHAIN_PROBES
           : probes->spectra ? BR_STEP_WIDE_PROBES
                             : BR_STEP_PROBES;
}

/* The first member of such a sounder, which replaces `sounder.ops` and may replace its model. */
typedef struct {
    br_arena arena;
    br_sounder sounder;
    br_link *link;
    br_recorder *recorder; /* or NULL */
    br_steering steering;  /* these three are of the rig's own arrays */
    br_survey survey;
    br_rate_model model;
    br_resurvey resurvey;
    br_cf *sums;             /* [BR_STEERING_BEAMS] over the chains, of probes by chain */
    unsigned restart_faults; /* those after which the carrier offset may be a false one */

    bool surveyed;       /* once at least */
    bool always_garbled; /* the link was so before the first frame */
    size_t lost;         /* frames in a row without sync */
    size_t broken;       /* frames in a row with a fault that a device reported */
    size_t restarts, failed_restarts;
    br_ticks first_time; /* of the first frame that sent anything */
    double elapsed_s;    /* device time since then */

    size_t moving; /* surveys for which the channel is still taken to move */

    bool interfered;   /* in the current frame */
    br_usage sync;     /* of the current frame; each method is charged for it */
    double noise_dbfs; /* at its start */
    double trim;       /* the survey's, when the frame began */
} br_live_sounder;

br_live_sounder *br_live_sounder_of(br_sounder *sounder);

/* Call br_live_sounder_destroy() even after a failure. It frees the arena. */
br_status br_live_sounder_init(br_live_sounder *self, const br_sounder_ops *ops,
                               const br_sounder_config *config, br_link *link, br_error *err);
void br_live_sounder_destroy(br_sounder *sounder);

/* The parts of begin(), for probes at `pnr_db`. Each does nothing in a frame that has a fault.
 * Levelling sends its slots `offset_db` above that PNR, and the spare sounding is for replays. */
br_status br_live_restart_if_lost(br_live_sounder *self, br_error *err);
br_status br_live_survey(br_live_sounder *self, double pnr_db, br_error *err);
br_status br_live_level(br_live_sounder *self, double pnr_db, double offset_db, br_error *err);
br_status br_live_sound_spare(br_live_sounder *self, double pnr_db, br_error *err);

/* The parts of transmit(): the beam's codes, the bursts, and the turn's figures. Sending measures
 * at `snr_db` and sends data. The curve's point is then measured, unless `curve_db` is NaN. */
br_beam_codes br_live_encode(br_live_sounder *self, br_turn_state *turn, const br_beams *beam);
br_status br_live_send(br_link *link, const br_beam_codes *beam, double snr_db,
                       br_payloads *payloads, br_usage *usage, br_error *err);
br_status br_live_send_curve(br_link *link, const br_beam_codes *beam, double curve_db,
                             br_payloads *payloads, br_usage *usage, br_error *err);
void br_live_fill_turn(const br_live_sounder *self, br_turn_state *turn, const br_beams *beam,
                       const br_beam_codes *codes);

/* Tells the recorder, if there is one, what the next bursts are for. `beams` may be NULL. */
void br_live_label(const br_live_sounder *self, const char *label, const char *method,
                   double level_db, double curve_db, const br_beam_codes *beams);

/* turn_time.c. Call the first before each round of probes; it gives the seconds that it added to
 * the turn. The others fill in the turn's times, once its beam has codes and after its payloads. */
double br_live_count_computing(const br_live_sounder *self, br_turn_state *turn);
void br_live_time_probes(const br_live_sounder *self, br_turn_state *turn);
void br_live_time_payload(const br_live_sounder *self, br_turn_state *turn);

/* In follow.c: the survey before the probes, which only a moving channel needs, and that after a
 * payload. They mark the frame. At its end a level check that motion has blurred is discounted. */
br_status br_live_follow_probes(br_live_sounder *self, br_error *err);
br_status br_live_follow_payload(br_live_sounder *self, br_turn_state *turn,
                                 const br_beam_codes *beam, br_error *err);
void br_live_follow_end(br_live_sounder *self);

/* end(), in recheck.c. It sends beams again through the sounder's own transmit(). */
br_status br_live_end(br_sounder *sounder, br_frame_state *state, br_error *err);

#endif
