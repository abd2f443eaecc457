/* The surveys of one frame after its first: one beside each payload, and one before the probes if
 * the channel has been moving. Between two of them the channel is interpolated. */
#ifndef BR_HIL_RESURVEY_H
#define BR_HIL_RESURVEY_H

#include "hil/frame.h"
#include "hil/survey.h"
#include "hil/survey_rounds.h"

/* The first, one before the probes, one for each method, and a second try. */
#define BR_FRAME_SURVEYS (BR_MAX_METHODS + 3)

/* How a survey differs from an earlier one. */
typedef struct {
    double level; /* the ratio of their powers */
    double shape; /* the share of its power that no common gain and phase explain, less noise */
    double turn;  /* rad of that common phase, against a direct path; 0 without one */
} br_change;

typedef struct {
    br_cf *channel; /* as the first survey's, and on its scale */
    double noise;   /* variance of one of those values */
    br_ticks time, duration;
    size_t bursts;
    br_change change; /* in what it sounded, since the survey before */
} br_surveyed;

typedef struct {
    br_survey *survey;
    bool stored;  /* each entry is a pair of stored beams, so that a few can be sounded alone */
    double trim;  /* with which the frame's level was set */
    size_t count; /* if a frame has more, the last is replaced */
    br_surveyed snapshots[BR_FRAME_SURVEYS];
    br_code *codes[BR_ENDS]; /* of those few */
    br_survey_rounds rounds; /* likewise */
    float *standing;         /* [entries] how far a beam's amplitude has been from the usual one */
    float *powers;           /* [entries] */
    br_cf *channel, *narrow, *adding; /* out of br_resurvey_at() */
} br_resurvey;

/* Check the arena afterwards. */
void br_resurvey_init(br_resurvey *resurvey, br_survey *survey, const br_steering *steering,
                      br_arena *arena);

/* Call after the frame's first survey, with its usage. */
void br_resurvey_begin(br_resurvey *resurvey, const br_usage *usage);

/* Call after the level check, whose values show the stored beams a second time. */
void br_resurvey_note_check(br_resurvey *resurvey);

/* How many probes follow a payload. */
size_t br_resurvey_size(const br_resurvey *resurvey);

/* What to sound after a payload through `beam`. Stored beams can take long to sweep, so only that
 * beam and its strongest rivals are sounded. */
br_beam_codes br_resurvey_probes(br_resurvey *resurvey, const br_beam_codes *beam);

/* Adds a survey, or replaces the last. `steady` asks for the references to be checked. */
br_status br_resurvey_take(br_resurvey *resurvey, const br_beam_codes *probes, double level_db,
                           bool replace, bool steady, br_usage *usage, br_error *err);

/* Sounds the last survey's stored beams for more rounds, and makes it the survey of the earlier
 * `time`. A spoiled burst is only left out. */
br_status br_resurvey_look_back(br_resurvey *resurvey, const br_beam_codes *probes, double level_db,
                                br_ticks time, br_usage *usage, br_error *err);

/* Makes the last survey's strongest probe the link's phase reference. */
void br_resurvey_renew_reference(br_resurvey *resurvey, const br_beam_codes *probes);

/* The radians by which a beam's value turns against a direct path from the first survey until
 * `time`, going on as in the last two surveys before `known`. It overwrites `adding`. */
float br_resurvey_advance(br_resurvey *resurvey, br_steering *steering, const br_beams *beam,
                          br_ticks known, br_ticks time);

/* The time whose channel best gives the bound at `time`. Between surveys in which two rays have
 * turned far against each other, interpolation gives one ray the other's power. Their phases hardly
 * change the best weights' gain, so the nearer survey then stands for it. */
br_ticks br_resurvey_bound_time(const br_resurvey *resurvey, br_ticks time);

/* Gives the channel at a time. False, with nothing written, if the surveys around that time agree
 * with the first. */
bool br_resurvey_at(br_resurvey *resurvey, br_ticks time);

#endif
