/* The lab's hardware, below any driver: clocks, pins, converters and antennas. The in-process
 * radio, the UHD module and the chips are all built on these calls. Times are in samples on the
 * clock of the end that is named. */
#ifndef BR_TWIN_DEVICE_H
#define BR_TWIN_DEVICE_H

#include "twin/lab.h"

#define BR_DEVICE_PACKET 2000 /* samples */
#define BR_DEVICE_PORTS 2     /* of pins, each with its own supply */
#define BR_DEVICE_PORT_PINS 12

double br_device_now(const br_lab *lab, br_end end);

/* What a clock shows this many seconds after the lab's start. */
double br_device_clock(const br_lab *lab, br_end end, double seconds);

/* Changes the sample rate of both ends, between bursts. */
void br_device_set_rate(br_lab *lab, double rate);

/* By how much the timestamp of a sample received at this time is past the one it was sent with. */
double br_device_delay(const br_lab *lab, double time);

/* Lets time pass, and runs the pin writes that fall due. An earlier time changes nothing. */
void br_device_wait_until(br_lab *lab, br_end end, double time);

/* Spends the host's time on one command, and returns when that command reaches the device. */
double br_device_command(br_lab *lab, br_end end);

/* Returns the step that was set. */
double br_device_set_gain(br_lab *lab, br_end end, double db);

/* Queues samples, waiting while the buffer is full. Each packet that is late is dropped, and later
 * ones still go out. Returns BR_FAULT_ bits. */
unsigned br_device_transmit(br_lab *lab, int64_t at, const br_cf *samples, size_t count);

/* Drops all that has not been sent yet. */
void br_device_stop_transmitting(br_lab *lab);

/* Books a capture: what is received from this time on is kept for it. */
void br_device_book(br_lab *lab, int64_t at);

/* Waits for the next part of a booked capture, [rx chains][count]. A chain may be NULL. */
void br_device_capture(br_lab *lab, int64_t at, br_cf *const samples[], size_t count);

/* The receive array's ports go to the chains in equal runs. `elements` gives each port's element,
 * or is NULL if they are in order. Call it before any weight is taken. */
void br_device_wire_chains(br_lab *lab, const size_t *elements);

/* Ends a capture, which counts as one burst. */
void br_device_end_capture(br_lab *lab);

bool br_device_has_fault(const br_lab *lab, br_lab_fault_kind kind, br_end end);

typedef struct {
    double time;
    uint32_t levels, mask;
} br_device_pin_write;

/* Queues a write behind all others, waiting while the queue is full. A write whose time has passed
 * runs as soon as it can. Returns the time at which it runs. */
double br_device_write_pins(br_lab *lab, br_end end, br_device_pin_write write);

/* Waits for the queue to empty. */
uint32_t br_device_read_pins(br_lab *lab, br_end end);

/* These act at once, and last after the radio has been closed. */
void br_device_set_outputs(br_lab *lab, br_end end, uint32_t outputs);
void br_device_set_supply(br_lab *lab, br_end end, size_t port, double volts);
double br_device_supply(const br_lab *lab, br_end end, size_t port);

/* From now on one radio serves both ends: the receiver's chips follow the transmitter's pins. */
void br_device_join_pins(br_lab *lab);

/* A chip's connection to the pins, as a member of its own struct. It returns the pins that it
 * drives high. */
typedef struct br_pin_listener br_pin_listener;
struct br_pin_listener {
    uint32_t (*changed)(br_pin_listener *listener, double time, uint32_t before, uint32_t after);
    br_pin_listener *next;
};

void br_device_connect(br_lab *lab, br_end end, br_pin_listener *listener);
void br_device_disconnect(br_lab *lab, br_end end, br_pin_listener *listener);

/* Starts a change of beam. Returns the [elements] weights, for the caller to fill. */
br_cf *br_device_steer(br_lab *lab, br_end end, double time);

/* The weight of an element whose shifter is set to `setting`. */
br_cf br_device_weight(const br_lab *lab, br_end end, size_t element, br_cf setting);

/* Spends the time of one exchange with an array. */
void br_device_use_bus(br_lab *lab, br_end end);

/* The seconds that the next such exchange takes, for one that the host does not wait for. */
double br_device_bus_time(br_lab *lab, br_end end);

/* The settings of a stored beam: [elements]. Like a vendor's, it allows for the element errors. */
void br_device_stored_beam(const br_lab *lab, br_end end, size_t row, size_t rows, br_cf *settings);

#endif
