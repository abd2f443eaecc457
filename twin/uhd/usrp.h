/* An emulated USRP on the lab, in the plain types that its C++ shell can name. Any thread may call
 * it. Times are ticks of the sample clock, as the user has set it. */
#ifndef BR_TWIN_UHD_USRP_H
#define BR_TWIN_UHD_USRP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#include "beamrig/status.h"

#define BR_SIM_AT_ONCE INT64_MIN
#define BR_SIM_CHANNELS 4
#define BR_SIM_PACKET 2000 /* samples */

/* The device's arguments; each is "" if it was not given. docs/reference/twin.md describes them. */
typedef struct {
    const char *lab, *end, *model, *profile, *seed, *clock, *master_clock;
} br_sim_arguments;

typedef struct {
    double min, max, step;
} br_sim_range;

typedef struct {
    const char *model;
    bool virtual_time;
    const char *bank;             /* UHD's name for the pins, less an RFNoC radio's letter */
    bool rfnoc;                   /* it has radios A and B, with two channels each */
    bool sets_voltage;            /* of its pins, port by port */
    bool tracks_iq;               /* unless told not to, as an AD9361 does */
    bool free_crystal;            /* its reference locks only to an outside source */
    br_sim_range rate, frequency; /* Hz */
    br_sim_range gain[2];         /* dB, transmit then receive */
} br_sim_info;

typedef struct br_sim br_sim;

br_status br_sim_create(const br_sim_arguments *arguments, br_sim **out, br_error *err);
void br_sim_destroy(br_sim *sim);
const br_sim_info *br_sim_describe(const br_sim *sim);

/* Both directions share one rate. The nearest that the master clock allows is taken. */
void br_sim_set_rate(br_sim *sim, double rate);
double br_sim_rate(br_sim *sim);
void br_sim_set_master_clock(br_sim *sim, double clock);
double br_sim_master_clock(br_sim *sim);
double br_sim_set_gain(br_sim *sim, bool receiver, double db);
bool br_sim_locked(br_sim *sim);
bool br_sim_has_gps_fix(br_sim *sim);
void br_sim_track_iq(br_sim *sim, bool on);

void br_sim_set_time(br_sim *sim, int64_t time);
void br_sim_set_time_at_pps(br_sim *sim, int64_t time);
int64_t br_sim_time_at_pps(br_sim *sim);

/* When a command that has just been sent reaches the device. It takes no time to ask. */
int64_t br_sim_arrival(br_sim *sim);

/* Waits behind the timed commands, and for the command time. */
int64_t br_sim_time(br_sim *sim);

/* Applies to pin writes, time reads and stream commands that follow. */
void br_sim_set_command_time(br_sim *sim, int64_t time);

/* A set bit is an output, or follows the ATR registers, or is high. */
typedef enum {
    BR_SIM_DDR,
    BR_SIM_CTRL,
    BR_SIM_OUT,
    BR_SIM_ATR_IDLE,
    BR_SIM_ATR_RX,
    BR_SIM_ATR_TX,
    BR_SIM_ATR_BOTH,
    BR_SIM_GPIO_REGISTERS,
} br_sim_gpio;

/* `timed` is false if the command time has not reached the radio that has the pins. */
void br_sim_write_gpio(br_sim *sim, br_sim_gpio name, uint32_t value, bool timed);
uint32_t br_sim_read_pins(br_sim *sim);

/* Of the first 12 pins, or of the next 12. */
void br_sim_set_voltage(br_sim *sim, size_t port, double volts);
double br_sim_voltage(br_sim *sim, size_t port);

/* The values are UHD's codes. */
typedef enum {
    BR_SIM_RECEIVED = 0,
    BR_SIM_TIMEOUT = 1,
    BR_SIM_LATE_COMMAND = 2,
    BR_SIM_OVERFLOW = 8,
} br_sim_outcome;

typedef struct {
    br_sim_outcome outcome;
    size_t count;
    int64_t time; /* of the first sample */
    bool last;
} br_sim_packet;

/* A count of 0 streams until br_sim_stop(). False if the queue of commands is full. */
bool br_sim_listen(br_sim *sim, int64_t time, size_t count);
void br_sim_stop(br_sim *sim);

/* Notes that a streamer has so many channels, or with 0 that it has gone. Gives NULL, or why the
 * device refuses. */
const char *br_sim_claim(br_sim *sim, bool receiver, size_t channels);

/* Samples are pairs of floats, [BR_SIM_CHANNELS] with NULL for each channel that is not streamed.
 */
br_sim_packet br_sim_receive(br_sim *sim, float *const samples[], size_t capacity,
                             double timeout_s);

/* Returns how many samples the buffer took in time. */
size_t br_sim_send(br_sim *sim, int64_t time, const float *samples, size_t count, bool last,
                   double timeout_s);

/* The values are UHD's codes. */
typedef struct {
    enum { BR_SIM_ACK = 1, BR_SIM_UNDERFLOW = 2, BR_SIM_LATE_PACKET = 8 } code;
    int64_t time;
} br_sim_event;

bool br_sim_next_event(br_sim *sim, br_sim_event *event, double timeout_s);

#ifdef __cplusplus
}
#endif

#endif
