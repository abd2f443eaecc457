/* Sounds a few stored beams round after round, and finds their powers at an earlier time.
 *
 * A walking user's ray beats against a direct path or another ray within milliseconds, so a beam's
 * power one burst after a payload is no longer what the payload met. */
#ifndef BR_HIL_SURVEY_ROUNDS_H
#define BR_HIL_SURVEY_ROUNDS_H

#include "base/arena.h"
#include "hil/link.h"

#define BR_ROUND_BEAMS 16 /* the most in a round */
#define BR_ROUNDS 7

typedef struct {
    br_link *link;
    size_t subcarriers;
    size_t heard[BR_ROUND_BEAMS]; /* rounds in which a beam's burst had no fault */
    br_ticks times[BR_ROUND_BEAMS][BR_ROUNDS];
    float *powers;   /* [BR_ROUND_BEAMS][BR_ROUNDS][subcarriers] */
    float *fitted;   /* [subcarriers] */
    br_ticks period; /* the shortest time from one of the bursts to the next */
} br_survey_rounds;

/* Check the arena afterwards. */
void br_survey_rounds_init(br_survey_rounds *rounds, br_link *link, br_arena *arena);

/* Sounds round `number`, for power only and with spectra. Round 0 forgets the earlier ones. */
br_status br_survey_round(br_survey_rounds *rounds, size_t number, const br_beam_codes *beams,
                          br_sounding *sounding, br_usage *usage, br_error *err);

/* Gives a beam's [subcarriers] spectrum the powers of that time, times `scale`. */
void br_survey_rounds_at(br_survey_rounds *rounds, size_t beam, br_ticks time, float scale,
                         br_cf *spectrum);

#endif
