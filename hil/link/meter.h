/* Tones and spectra on a link that need not have been started. Detecting a tone needs no sync, so
 * it works where the link does not: on a rig that is miswired, or whose antennas are being moved.
 */
#ifndef BR_HIL_LINK_METER_H
#define BR_HIL_LINK_METER_H

#include "hil/link.h"

#define BR_METER_BINS 1024
#define BR_TONE_SAMPLES 4096

typedef struct {
    double frequency; /* cycles a sample */
    double drive_db;  /* transmit gain plus amplitude in dBFS; kept within the gain limit */
    br_beam_codes beam;
} br_tone;

/* One capture and its spectrum. Valid until the meter's next call. */
typedef struct {
    const br_cf *samples;
    size_t count;
    size_t margin; /* samples before the tone's expected arrival */
    unsigned faults;
    float spectrum[BR_METER_BINS]; /* without DC; a tone's bins add up to its power */
} br_meter_capture;

typedef struct br_meter br_meter;

/* Sets the receive gain, and sends nothing. The meter borrows the link. */
br_status br_meter_create(br_link *link, br_meter **out, br_error *err);
void br_meter_destroy(br_meter *meter);

/* The weakest drive, and the strongest that the gain limit allows. */
br_gain_range br_meter_drives(const br_meter *meter);

/* Captures with nothing sent. */
br_status br_meter_listen(br_meter *meter, br_meter_capture *capture, br_error *err);

br_status br_meter_send(br_meter *meter, const br_tone *tone, br_meter_capture *capture,
                        br_error *err);

typedef struct {
    double frequency; /* cycles a sample */
    double power;     /* over the floor */
    double floor;     /* of a bin */
    bool stands_out;  /* noise alone would not give it */
} br_line;

/* The strongest line within `reach` of a frequency. Lines that are also in `without`, such as
 * leakage and interference, do not count; it may be NULL. */
br_line br_strongest_line(const br_meter_capture *capture, const br_meter_capture *without,
                          double frequency, double reach);

#endif
