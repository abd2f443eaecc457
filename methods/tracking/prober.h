/* The arrays as a tracker sees them: probes and beams by their direction.
 *
 * An axis is a side of an array with more than one element, so a link has up to four. A direction
 * has one coordinate for each, in beams: 1 is the distance between two DFT beams, and an axis of N
 * elements repeats after N. An array's own stored beams are taken to form an even fan, row by row.
 * Values are scaled so that their noise has power 1. */
#ifndef BR_METHODS_TRACKING_PROBER_H
#define BR_METHODS_TRACKING_PROBER_H

#include "methods/instance.h"

#define BR_AXES 4

/* The first options of every tracker. */
enum { BR_STEP, BR_FAN, BR_FAN_ROWS, BR_PROBER_OPTIONS };
/* clang-format off */
#define BR_PROBER_OPTION_ROWS(step)                                                                \
    [BR_STEP] = {"step", BR_OPTION_NUMBER, step,                                                   \
        "keeps beams to a grid of this pitch, where DFT beams have 1", .low = 0.01, .high = 1},    \
    [BR_FAN] = {"fan", BR_OPTION_NUMBER, "52",                                                     \
        "angle to each side that an array's stored beams cover", "deg", .low = 1, .high = 90},             \
    [BR_FAN_ROWS] = {"fan_rows", BR_OPTION_COUNT, NULL,                                            \
        "elevations among a planar array's own beams", .low = 1, .high = 256}
/* clang-format on */

typedef struct {
    double at[BR_AXES];
} br_bearing;

typedef struct {
    br_end end;
    bool vertical;
    bool numbered;  /* its beams are stored ones, which cannot be widened */
    size_t fan;     /* the array's own beams along it, or 0 */
    double size;    /* elements */
    double endfire; /* the coordinate of a ray along the axis */
    double pitch;   /* between the directions that beams may have; 0 for any */
    float *pattern; /* a beam's amplitude, tabulated over the offset */
} br_beam_axis;

typedef struct {
    br_method *method;
    size_t axes;
    br_beam_axis axis[BR_AXES];

    double probe_s, update_s, latency_s;
    bool phases;     /* the values of one burst share a phase */
    double data_snr; /* of data, where a probe's is 1 */
    double nominal;  /* the amplitude of a path that carries the set PNR alone */
    float scale;     /* from a port's values to these */

    double begun_s; /* the start of this step */
    double now_s;   /* when the next burst or beam would start */
    size_t allowed; /* probes left in this step */

    size_t count; /* probes of the burst */
    br_bearing *bearings;
    br_cf *values;
    br_beam_buffer beams;
} br_path_prober;

/* Sets the method's budget to `most` probes in so many rounds, or what the user allows. */
br_status br_path_prober_init(br_path_prober *self, const br_method_setup *setup, size_t most,
                              size_t rounds, br_error *err);

/* Starts a step, with an empty burst. */
void br_path_prober_begin(br_path_prober *self, const br_port *port);

/* Adds a probe to the burst, unless the budget is spent. A `width` above 1 widens its beam. */
void br_path_prober_add(br_path_prober *self, br_bearing bearing);
void br_path_prober_add_wide(br_path_prober *self, br_bearing bearing, br_bearing width);

/* Adds a probe on each side of a direction, axis by axis, at least one step of the grid away. */
void br_path_prober_add_sides(br_path_prober *self, br_bearing centre, double offset);

/* Adds probes that cover `span` beams around `centre`, and says how many that takes. */
void br_path_prober_add_scan(br_path_prober *self, br_bearing centre, br_bearing span);
size_t br_path_prober_scan_size(const br_path_prober *self, br_bearing span);

/* Sends the burst and fills `values`. The caller empties it by zeroing `count`. */
br_status br_path_prober_sound(br_path_prober *self, br_port *port, br_error *err);

/* Makes this direction the method's beam. */
void br_path_prober_aim(const br_path_prober *self, br_bearing bearing);

/* The weights of a beam in this direction, at an end that takes weights. */
void br_path_prober_weights(const br_path_prober *self, br_bearing bearing, br_end end,
                            br_cf *weights);

/* When the next step will start, if this one sends nothing more. */
static inline double br_path_prober_next_update(const br_path_prober *self)
{
    return self->begun_s +
           self->update_s * (floor((self->now_s - self->begun_s) / self->update_s) + 1);
}

/* bit/s/Hz through a beam whose probe has this amplitude. */
static inline double br_path_prober_rate(const br_path_prober *self, double amplitude)
{
    return log2(1 + self->data_snr * amplitude * amplitude);
}

/* The size of the axis along one side of an array; 1 if there is none. */
size_t br_axis_elements(const br_method_setup *setup, br_end end, bool vertical);

/* The amplitude, with its sign, that a beam gives a ray which lies `offset` beams from it. */
double br_axis_gain(const br_beam_axis *axis, double offset);

/* The same offset within half a repeat. */
static inline double br_axis_wrap(const br_beam_axis *axis, double offset)
{
    return offset - axis->size * floor(offset / axis->size + 0.5);
}

/* The nearest direction that a beam may have. */
double br_axis_snap(const br_beam_axis *axis, double at);

#endif
