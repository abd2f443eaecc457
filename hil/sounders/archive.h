/* The turns of a recorded frame. They are played through the link once; the methods of the replay
 * then look their probes and beams up, whether or not they are the recorded ones. */
#ifndef BR_HIL_SOUNDERS_ARCHIVE_H
#define BR_HIL_SOUNDERS_ARCHIVE_H

#include "hil/sounders/live.h"
#include "radio/recording/player.h"

typedef struct {
    const br_recording_step *step;
    size_t first; /* of its beams, among the frame's */
    br_usage usage;
    br_payloads payloads;
} br_archived;

typedef struct {
    br_player *player;
    br_archived *entries; /* [steps] */
    size_t count;
    br_cf *values;       /* [beams] of probes */
    br_cf *chain_values; /* [beams][chains] of those that were by chain */
    br_cf *spectra;      /* [beams][subcarriers] of those that gave theirs */
    size_t subcarriers;
    bool *taken;          /* [beams] in this turn: a probe asked for twice must have new noise */
    size_t next_waveform; /* the first of the frame's steps that may be one still to play */
} br_archive;

/* Check the arena afterwards. */
void br_archive_init(br_archive *archive, br_player *player, size_t subcarriers, br_arena *arena);

/* Fails unless the frame's survey was made with these probes. */
br_status br_archive_check(const br_archive *archive, const br_beam_codes *survey, br_error *err);

/* Plays the frame's turns and later surveys. Noise is added to the samples of probes that are above
 * `pnr_db`; weaker ones are left out. */
br_status br_archive_fill(br_archive *archive, br_resurvey *resurvey, double pnr_db, br_rng rng,
                          br_error *err);

void br_archive_begin_turn(br_archive *archive);

/* The step in which this method (any, if NULL) sent just these probes under this label, or NULL.
 * They get their values, and their spectra unless that is NULL. */
const br_archived *br_archive_round(br_archive *archive, const char *method, const char *label,
                                    const br_beam_codes *probes, br_cf *values, br_cf *spectra);

/* The value of one probe from any method's turn. Gives its step, or NULL if it was not sent. */
const br_archived *br_archive_probe(br_archive *archive, const br_beam_codes *probe, br_cf *value);

/* Goes to the frame's next waveform that had this schedule. NULL if there is none. */
const br_recording_step *br_archive_waveform(br_archive *archive, const br_beam_codes *beams,
                                             const size_t *starts);

#endif
