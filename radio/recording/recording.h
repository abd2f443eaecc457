/* A recording: every capture of a run, frame by frame, with what was sent and through which beams.
 * docs/guides/recording.md has the format. */
#ifndef BR_RADIO_RECORDING_RECORDING_H
#define BR_RADIO_RECORDING_RECORDING_H

#include <jansson.h>

#include "base/arena.h"
#include "radio/array.h"

#define BR_RECORDING_FORMAT "beamrig-recording"
#define BR_RECORDING_FORMAT_VERSION 2 /* one with a single receive chain is still version 1 */

#define BR_RECORDING_SAMPLES "iq.sigmf-data"
#define BR_RECORDING_META "iq.sigmf-meta"
#define BR_RECORDING_JOURNAL "iq-journal.jsonl"
#define BR_RECORDING_CODES "iq-codes.npy"
#define BR_RECORDING_WEIGHTS "iq-weights.npy"

#define BR_RECORDING_NUMBERS 96
#define BR_RECORDING_NAME 48

typedef struct {
    br_ticks now, lead;  /* what the radio said just before */
    br_ticks sent;       /* the start of the transmission */
    size_t sent_count;   /* its samples; 0 if the radio only listened */
    br_ticks opened;     /* the start of the capture */
    size_t first, count; /* the capture, among the frame's samples */
    double gain_db;      /* of the transmitter */
    unsigned faults;
} br_recording_burst;

/* Seconds of the host's work that a method's times gain or lose against the radio's clock. */
typedef struct {
    double turn, to_beam;
} br_unclocked;

/* One use of the air, such as a method's round of probes. It takes one burst or more. */
typedef struct {
    char label[BR_RECORDING_NAME];
    char method[BR_RECORDING_NAME]; /* or empty */
    double level_db;                /* PNR or SNR */
    double curve_db;                /* the SNR of a further payload, or NaN */
    br_unclocked unclocked;         /* of the turn that a payload ends */
    size_t beams;
    const br_code *codes[BR_ENDS]; /* [beams][width] */
    const size_t *starts;          /* [beams] samples into a user's waveform; else NULL */
    size_t first_burst;
} br_recording_step;

typedef struct {
    char name[BR_RECORDING_NAME];
    double value;
} br_recording_number;

/* How much one frame can hold. */
typedef struct {
    size_t samples, bursts, steps, beams;
} br_recording_size;

typedef struct {
    size_t number, position;
    double time_s;   /* of the scenario */
    size_t episode;  /* likewise */
    size_t restarts; /* of the link so far, if a method kept state */
    unsigned faults;
    size_t numbers;
    br_recording_number
        state[BR_RECORDING_NUMBERS]; /* of the link, so that each frame plays on its own */
    br_recording_size used, room;
    size_t width[BR_ENDS]; /* codes in a beam; 0 at an end with no array */
    size_t chains;
    br_cf *samples; /* [samples][chains] */
    br_recording_burst *bursts;
    br_recording_step *steps;
    br_code *codes[BR_ENDS];
    size_t *starts;
} br_recording_frame;

/* The rig that a recording was made on. An end with no array has 0 rows. */
typedef struct {
    br_radio_info radio;
    br_array_info arrays[BR_ENDS];
    br_recording_size room; /* of a frame, unless its line in the journal asks for more */
} br_recording_rig;

/* Check the arena afterwards. */
void br_recording_frame_init(br_recording_frame *frame, const br_recording_rig *rig,
                             br_recording_size room, br_arena *arena);

/* Copies the samples, bursts and steps into an empty frame that has room for them. */
void br_recording_frame_copy(br_recording_frame *to, const br_recording_frame *from);

/* The larger of each count, within what the format allows. */
br_recording_size br_recording_size_max(br_recording_size a, br_recording_size b);
bool br_recording_size_fits(br_recording_size size, br_recording_size room);

json_t *br_recording_size_to_json(br_recording_size size);
br_status br_recording_size_from_json(const json_t *json, br_recording_size *size, br_error *err);

/* Adds a step whose codes are still to be filled in. NULL if the frame has no room for it. */
br_recording_step *br_recording_add_step(br_recording_frame *frame, const char *label,
                                         const char *method, size_t beams);

/* Adds a burst of `count` samples, which are still to be filled in. NULL if there is no room. */
br_recording_burst *br_recording_add_burst(br_recording_frame *frame, br_recording_burst burst);

json_t *br_recording_rig_to_json(const br_recording_rig *rig);

/* Arrays' tables are kept in the arena. */
br_status br_recording_rig_from_json(const json_t *json, br_arena *arena, br_recording_rig *rig,
                                     br_error *err);

#endif
