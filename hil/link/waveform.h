/* A user's own samples, sent through a schedule of beams. */
#ifndef BR_HIL_LINK_WAVEFORM_H
#define BR_HIL_LINK_WAVEFORM_H

#include "hil/link.h"

typedef struct {
    const br_cf *samples;
    size_t count;
    const size_t *starts; /* [beams] the sample at which each beam begins */
    br_cf *capture;       /* out: [count], on the scale of a sounding's values times the samples */
    double snr_db;        /* out: reached by the samples that are not zero, before array gain */
} br_waveform;

/* Refuses what the rig cannot send, and sends nothing. */
br_status br_link_check_waveform(const br_link *link, const br_waveform *waveform, size_t beams,
                                 br_error *err);

/* Call once a frame, when its level is set. Waveforms use the corrections of that moment, so that
 * a replay repeats them whatever else the frame has sent. */
void br_link_keep_corrections(br_link *link);

/* Sends a waveform that has passed the check. This call alone may allocate. */
br_status br_link_transceive(br_link *link, const br_beam_codes *beams, double snr_db,
                             br_waveform *waveform, br_usage *usage, br_error *err);

#endif
