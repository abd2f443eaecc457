/* A rig to drive step by step, in place of the loop of br_job_run():
 *
 *     br_testbed_next()        a new frame: sync, level and bound
 *     br_port_sound()          as often as you like
 *     br_testbed_steer()       set the phase shifters
 *     br_testbed_measure()     send a payload
 *     br_testbed_transceive()  send samples of your own
 *
 * Settings with an array's driver and no radio's open the arrays alone, for br_testbed_steer(). */
#ifndef BEAMRIG_TESTBED_H
#define BEAMRIG_TESTBED_H

#include "beamrig/monitor.h"
#include "beamrig/port.h"

#ifdef __cplusplus
extern "C" {
#endif

struct br_settings;
typedef struct br_testbed br_testbed;

/* Opens the rig of the settings and starts its link. A twin is calibrated first, as for a run. The
 * settings must outlive the testbed; `monitor`, which may be NULL, is used only here.
 *
 * With `output` the frames go to a run folder, each with its last payload, and with `run.record`
 * also their IQ. With `input` a recording takes the place of the rig. */
BR_API br_status br_testbed_open(const struct br_settings *settings, const br_monitor *monitor,
                                 br_testbed **out, br_error *err);

/* Switches the transmitter and the arrays off, and completes the run folder if there is one. Only
 * closing is left to do afterwards. */
BR_API br_status br_testbed_finish(br_testbed *testbed, br_error *err);

/* Finishes first, if the caller has not, but cannot report a failure of that. */
BR_API void br_testbed_close(br_testbed *testbed);

/* "twin", "hardware" or "replay" */
BR_API const char *br_testbed_origin(const br_testbed *testbed);

BR_API br_port *br_testbed_port(br_testbed *testbed);

typedef struct {
    size_t number;
    const char *fault;    /* such as "no_sync", or NULL. A frame with a fault cannot be used. */
    double pnr_db;        /* measured */
    double bound_rate;    /* bit/s/Hz */
    const float *channel; /* [rows][columns] complex, as surveyed, until the next frame */
    size_t rows, columns; /* the receiver's and the transmitter's elements or stored beams */
} br_frame_info;

/* Starts a frame; on the twin, with the next user. Call it whenever the channel may have changed.
 */
BR_API br_status br_testbed_next(br_testbed *testbed, br_frame_info *info, br_error *err);

/* Sets the codes that give the most gain for one beam. */
BR_API br_status br_testbed_steer(br_testbed *testbed, const br_port_beams *beam, br_error *err);

typedef struct {
    const char *fault;     /* the first of this frame, its soundings included, or NULL */
    double rate;           /* bit/s/Hz, measured */
    double predicted_rate; /* from the frame's survey */
    double snr_db;         /* reached */
    size_t bits_sent, bits_passed;
} br_measurement;

/* Sends a payload at the set SNR through the beam that was last set. */
BR_API br_status br_testbed_measure(br_testbed *testbed, br_measurement *measurement,
                                    br_error *err);

/* Hz; 0 with no radio. */
BR_API double br_testbed_sample_rate(const br_testbed *testbed);

typedef struct {
    const char *fault; /* the first of this frame, such as "underflow", or NULL */
    double snr_db;     /* reached by the samples that are not zero, before array gain */
} br_waveform_info;

/* Sends `count` complex samples, 10 ms at the most, at the set SNR. Beam i of `beams` begins at
 * sample `starts[i]`; the first holds from the beginning. `capture`, [count] complex, gets
 * (w_r' H w_t) iq + n on the scale of br_port_sound(), lined up on the strongest path and with the
 * radio's faults corrected. It starts a frame if none has been started. */
BR_API br_status br_testbed_transceive(br_testbed *testbed, const float *iq, size_t count,
                                       const br_port_beams *beams, const size_t *starts,
                                       float *capture, br_waveform_info *info, br_error *err);

#ifdef __cplusplus
}
#endif

#endif
