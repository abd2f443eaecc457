/* What the doctor's own files share. A check fails only if it cannot go on; the doctor then gives
 * its message to the finding that was being checked. */
#ifndef BR_HIL_LINK_DOCTOR_INTERNAL_H
#define BR_HIL_LINK_DOCTOR_INTERNAL_H

#include "hil/link/doctor/doctor.h"
#include "hil/link/doctor/tap.h"
#include "hil/link/meter.h"

/* Averaging this many samples of the tone nulls the transmitter's leakage and image. */
#define BR_TONE_BLOCK 32
#define BR_TONE_FREQUENCY (4.0 / BR_TONE_BLOCK)

#define BR_STREAM_FAULTS (BR_FAULT_LATE | BR_FAULT_OVERFLOW | BR_FAULT_UNDERFLOW)

typedef struct {
    br_arena arena;
    const br_doctor_config *config;
    const br_monitor *monitor;
    br_findings *findings;
    br_tap tap;
    br_devices devices; /* with the tap as their radio */
    br_link *link;
    br_meter *meter;
    const char *halted; /* why no more can be checked, or NULL */

    double noise;    /* variance of a sample */
    double drive_db; /* at which a tone is clear, */
    size_t beam;     /* through this sync beam */
    double offset;   /* of the carrier, in cycles a sample */
    bool swapped;    /* the spectrum arrives mirrored */
    bool leaks;      /* the radio's own leak is stronger than the tone over the air */
    bool mistimed;   /* probes in one burst cannot be trusted */
} br_doctor;

static inline br_finding *br_topic_of(const br_doctor *doctor, br_topic topic)
{
    return &doctor->findings->topics[topic];
}

/* Makes the link and the meter afresh. */
br_status br_doctor_connect(br_doctor *doctor, double max_offset_ppm, br_error *err);

/* devices.c */
br_status br_check_health(br_doctor *doctor, br_error *err);
br_status br_check_noise(br_doctor *doctor, br_error *err);
bool br_is_mostly_spoiled(const br_doctor *doctor);
void br_judge_captures(br_doctor *doctor);

/* tones.c */
br_status br_check_signal(br_doctor *doctor, br_error *err);
br_status br_check_phase_noise(br_doctor *doctor, br_error *err);
br_status br_check_steering(br_doctor *doctor, br_end end, br_error *err);

/* The tone that was found clear, through another sync beam at one end or, with BR_ENDS, at none. */
br_tone br_clear_tone(const br_doctor *doctor, br_end end, size_t beam);

/* link.c */
br_status br_check_start(br_doctor *doctor, br_error *err);
br_status br_check_clipping(br_doctor *doctor, br_error *err);
br_status br_check_evm(br_doctor *doctor, br_error *err);

/* steps.c */
br_status br_check_step_delay(br_doctor *doctor, br_end end, br_error *err);

/* sense.c */
br_status br_check_phase_sense(br_doctor *doctor, br_error *err);

/* elements.c */
br_status br_check_elements(br_doctor *doctor, br_end end, br_error *err);

#endif
