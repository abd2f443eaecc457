/* The survey: a strong, full, orthogonal sounding that no method sees. It sets the level, and
 * stands for the true channel, which real hardware cannot know. */
#ifndef BR_HIL_SURVEY_H
#define BR_HIL_SURVEY_H

#include "dsp/estimate/least_squares.h"
#include "hil/steering.h"

#define BR_MAX_ENTRIES 16384 /* pairs of a transmit and a receive element */

typedef struct {
    br_link *link;
    size_t entries, subcarriers;
    br_beam_codes probes;    /* one for each entry */
    br_code *codes[BR_ENDS]; /* theirs */
    br_least_squares *solver;
    double trim; /* what the level at the probes' gain differs by from that at the survey's */
    double gain; /* the mean power of the probes' values, with the channel at its scale */

    br_cf *values;  /* [entries] */
    br_cf *spectra; /* [entries][subcarriers] of the probes */
    br_cf *repeat;  /* [entries][subcarriers] */
    br_cf *channel; /* [rx size][tx size][subcarriers], at a mean power of 1 */
    br_cf *narrow;  /* [rx size][tx size] at the strongest delay of the last sync */
    double delay;   /* that one, in samples */
    br_numerology shape;
    br_cf *alignment; /* [subcarriers] scratch */
    br_cf *direct;    /* [subcarriers] what a direct path adds to every beam, on that scale */
    br_cf direct_energy;
    br_cf *adding; /* [rx size][tx size] from br_survey_match_direct() */
    double pnr_db; /* that the last survey reached */
    br_cf *spare;  /* [rx size][tx size] from a sounding of its own, in the phase of the methods'
                      probes */
    double spare_noise; /* the variance of its entries */
    br_ticks spare_time;
} br_survey;

/* Refuses a channel matrix that is too large to survey. */
br_status br_survey_check_size(const size_t size[BR_ENDS], br_error *err);

/* Call br_survey_release() even after a failure. */
br_status br_survey_init(br_survey *survey, br_link *link, br_steering *steering, br_arena *arena,
                         br_error *err);
void br_survey_release(br_survey *survey);

/* Matches each entry of a channel to the direct path's spectrum. Only that part can add to the
 * path, whichever delay sync has taken. */
void br_survey_match_direct(const br_survey *survey, const br_cf *channel, br_cf *adding);

/* Takes that delay out of spectra, so that the mean of each is its narrowband value. It does not
 * use the link, which is closed when a plain function is simulated. */
void br_survey_align(const br_survey *survey, br_cf *spectra, size_t count);

/* br_link_sound() for soundings that follow a sync, and so know how strong their references are. */
br_status br_sound_steadily(br_link *link, const br_beam_codes *probes, br_sounding *sounding,
                            br_usage *usage, br_error *err);

/* The PNR of the survey for methods that probe at this one. */
double br_survey_level(double pnr_db);

/* Surveys the channel for methods that probe at this PNR, and corrects the link's level. */
br_status br_survey_take(br_survey *survey, double pnr_db, br_usage *usage, br_error *err);

/* Call after the methods' sync. Sounds the same probes at the methods' PNR and gives the PNR that
 * they show, as a power ratio. */
br_status br_survey_check(br_survey *survey, double pnr_db, double *measured, br_usage *usage,
                          br_error *err);

/* Sounds the survey's strongest probe again, and marks the usage if it has faded or risen. */
br_status br_survey_recall(br_survey *survey, double pnr_db, br_usage *usage, br_error *err);

/* Call after the check. Sounds the channel a second time, from which a replay can make probes that
 * were never sent. */
br_status br_survey_spare(br_survey *survey, double pnr_db, br_usage *usage, br_error *err);

#endif
