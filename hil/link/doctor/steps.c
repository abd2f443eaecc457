/* When an array really steps, as the link measured it at its start. */
#include "hil/link/doctor/internal.h"

#define CLEAR_TONE_DB 9.0 /* over a sample's noise, at which a step cannot be missed */

br_status br_check_step_delay(br_doctor *doctor, br_end end, br_error *err)
{
    (void)err;
    const br_link_state *state = br_link_measured(doctor->link);
    br_finding *finding = br_array_finding(doctor->findings, BR_TOPIC_STEP_DELAY, end);
    if (!br_link_coherent(doctor->link)) {
        br_find(finding, BR_SKIPPED, "the rig does not change beams inside a burst");
    } else if (state->steps_seen[end]) {
        finding->value = state->step_delay[end];
        br_find(finding, BR_PASSED, "%.0f ns, which the link measures at every start",
                1e9 * finding->value);
    } else if (br_topic_of(doctor, BR_TOPIC_SIGNAL)->value < CLEAR_TONE_DB) {
        br_find(finding, BR_SKIPPED, "the tone is too weak to time a step");
    } else {
        br_find(finding, BR_FAILED, "no timed step shows within %d samples of its time",
                BR_STEP_REACH);
        br_advise(finding, "Check the wiring and levels of %s.pins, and %s.pulse_width.",
                  br_array_keys[end], br_array_keys[end]);
        doctor->mistimed = true;
    }
    return BR_OK;
}
