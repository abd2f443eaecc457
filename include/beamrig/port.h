/* A port: the way in which a program of your own sounds the channel. A beam method is given one for
 * each frame, and an open testbed has one. */
#ifndef BEAMRIG_PORT_H
#define BEAMRIG_PORT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "beamrig/status.h"

#ifdef __cplusplus
extern "C" {
#endif

/* In every pair, 0 is the transmitter and 1 the receiver. Complex numbers are pairs of floats. */

typedef struct {
    size_t columns, rows; /* 1 and 1 for a plain antenna; element = column + columns * row */
    double spacing;       /* wavelengths */
    size_t stored_beams;  /* above 0 if the array steers by index */
} br_port_array;

/* At an end with a plain antenna both pointers are ignored. An array with no timed steps has stored
 * beams and takes weights too; it takes the weights if `index` is NULL. */
typedef struct {
    size_t count;
    const float *weights[2];  /* [count][elements] complex */
    const uint16_t *index[2]; /* [count], in place of weights at an array with stored beams */
} br_port_beams;

typedef struct br_port br_port;

BR_API br_port_array br_port_describe(const br_port *port, int end);

/* What a probe's weights can set. */
enum {
    BR_SETS_PHASES = 1,     /* the array takes weights */
    BR_SETS_OFF = 2,        /* a weight of 0 switches its element off */
    BR_SETS_AMPLITUDES = 4, /* sizes count too, against the probe's largest */
};

BR_API unsigned br_port_controls(const br_port *port, int end);

/* The chains at an end that br_port_sound_chains() tells apart. Each serves an equal run of the
 * elements. A transmitter has one. */
BR_API size_t br_port_chains(const br_port *port, int end);

/* The frame's time in the scenario, in s. */
BR_API double br_port_time(const br_port *port);

/* What probes cost and show. Outside `beamrig track` they cost no time, so its times are 0. */
typedef struct {
    double now_s;      /* the frame's time, and after each sounding the time that its values came */
    double interval_s; /* updates start on multiples of this */
    double probe_s;    /* that each probe takes from the data */
    double latency_s;  /* from a sounding's last probe to its values */
    double noise;      /* the variance of a value */
    double snr;        /* of data through a beam whose value is 1, as a power ratio; or NaN */
    bool phases;       /* false if the values are only magnitudes */
    bool one_phase;    /* false if each sounding has an unknown phase of its own */
} br_port_link;

BR_API br_port_link br_port_describe_link(const br_port *port);

/* In `beamrig track`, moves the data to a beam at once, before the step sounds again. Elsewhere no
 * data flows during a step. The step's own choice still takes effect at its end. */
BR_API br_status br_port_steer(br_port *port, const br_port_beams *beam, br_error *err);

/* Gives this frame's value of a metric, by its place in the class's `metrics`. */
BR_API void br_port_report(br_port *port, size_t metric, double value);

/* Sends each beam as a probe at the set PNR. `values`, [count] complex, get (w_r' H w_t) + n, on
 * the scale where the mean |h|^2 is 1. Weights have unit norm while every element is at full
 * strength. The values share one phase within a frame, unless an array has no timed steps. */
BR_API br_status br_port_sound(br_port *port, const br_port_beams *probes, float *values,
                               br_error *err);

/* The same, but `values` are [count][receive chains]. Each is that of one chain's elements alone,
 * with weights of unit norm over them, and has noise of its own. */
BR_API br_status br_port_sound_chains(br_port *port, const br_port_beams *probes, float *values,
                                      br_error *err);

/* The subcarriers of a probe's spectrum. Unless `hz` is NULL, it gets their distances from the
 * carrier. There is one, at 0 Hz, in `eval` and `track` and on an emulated array. */
BR_API size_t br_port_subcarriers(const br_port *port, double *hz);

/* br_port_sound(), which also fills `spectra`, [count][subcarriers] complex. They are on the scale
 * of the values, with the delay of the strongest path taken out. */
BR_API br_status br_port_sound_spectra(br_port *port, const br_port_beams *probes, float *values,
                                       float *spectra, br_error *err);

typedef struct {
    /* Why there is no fresh scan with a pose, or NULL. With a problem nothing else is set. */
    const char *problem;
    const float *points; /* [count][3] m, in the sensor's frame */
    size_t count;
    const int8_t *grid; /* [cells[0]][cells[1]] of the site: 1 obstacle, -1 station, -2 vehicle */
    size_t cells[2];
    double position[3], heading; /* m and rad, of the vehicle on the site */
} br_scan_info;

/* A method gets its frame's LIDAR scan, in a run with `run.lidar` or in a replay of one. A testbed
 * gets the newest, and its first call opens the sensor. The scan lasts until the next. */
BR_API br_status br_port_scan(br_port *port, br_scan_info *scan, br_error *err);

/* A beam method. It sounds as often as it likes, then points `beam` at its choice, which must stay
 * valid until the next call. Weights are best made the conjugate of the channel, sizes included.
 *
 * A run calls it once a frame on the air, and after the last frame once more for each frame's
 * simulated rate. A method that keeps state is better made a class: see beamrig/method.h. */
typedef br_status br_method_function(void *user, br_port *port, br_port_beams *beam, br_error *err);

#ifdef __cplusplus
}
#endif

#endif
