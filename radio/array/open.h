/* Opening a real phased array. */
#ifndef BR_RADIO_ARRAY_OPEN_H
#define BR_RADIO_ARRAY_OPEN_H

#include "config/schema.h"
#include "radio/array.h"
#include "radio/array/pins.h"
#include "radio/faulty_key.h"
#include "transport/spi.h"
#include "transport/stream.h"
#include "transport/watchdog.h"

typedef struct br_array_class br_array_class;

#define BR_UNSET SIZE_MAX

/* The settings that every array has. docs/reference/arrays.md describes them. */
typedef struct {
    const char *name;             /* of the driver; NULL where there is no array */
    const br_array_class *driver; /* the same */
    const void *own;              /* the struct of the driver's own keys */
    br_end end;
    br_geometry geometry; /* no elements: what the driver or the device knows */
    br_sizes element_map; /* the element that each port feeds; empty if they are in order */
    const char *serial;   /* or NULL */
    size_t gain;          /* the chip's own gain code, or BR_UNSET */
    bool conjugate;       /* the hardware turns phases the other way */

    const char *bus;  /* such as "ftdi", "serial:/dev/ttyUSB0" or "tcp:host:port" */
    br_texts command; /* a child process in place of a bus; a NULL follows the last word */
    br_texts devices; /* on an IIO bus: names or labels in chip order */
    double spi_clock; /* Hz */
    size_t baud;
    double timeout; /* s */
    bool read_back; /* false on a bus that can only write */

    br_texts bring_up; /* a program that sets the chips up, which the driver then must not reset */
    br_texts on_crash;
    double bring_up_timeout; /* s, for either program */

    br_sizes pins;      /* the driver's pins; empty for its defaults, or for no timed steps */
    br_sizes spi_pins;  /* clock, MOSI, MISO and the chip selects; empty for 4, 5, 6, 7... */
    size_t enable_pin;  /* high while the array is open, or BR_UNSET */
    double pulse_width; /* s */
    double settling;    /* s */
} br_array_config;

/* What an array borrows. It must all outlive the array. */
typedef struct {
    br_radio *radio;             /* for its pins; may be NULL */
    size_t pin_queue;            /* this array's share of the radio's timed pin writes */
    br_spi *spi;                 /* if not NULL, used in place of the configured bus */
    br_stream *stream;           /* the same */
    const br_watchdog *watchdog; /* asked for the cause when the bus fails; may be NULL */
} br_array_wiring;

/* The keys under `tx_array.` and `rx_array.` that every driver has. */
extern const br_section br_array_section;

/* `driver` is a name from radio/drivers.c, or NULL for no array. */
br_array_config br_array_defaults(const char *driver, br_end end);

/* Checks a configuration without touching a device. `pins` gets the radio's pins that it uses. */
br_status br_array_check(const br_array_config *config, uint32_t *pins, br_faulty_key *key,
                         br_error *err);

/* The shape that is set, or else the driver's. */
br_geometry br_array_geometry(const br_array_config *config);

/* The number of SPI chip selects. */
size_t br_array_selects(const br_array_config *config);

/* Pin groups, not yet tied to a radio. The configuration must have passed br_array_check(). */
br_pins br_array_own_pins(const br_array_config *config);
br_pins br_array_spi_pins(const br_array_config *config); /* none unless the bus is "usrp" */
br_pins br_array_enable_pin(const br_array_config *config);

/* True if the configuration books timed pin writes. */
bool br_array_steps(const br_array_config *config);

/* Switches the array's amplifiers on. Close it through its table. */
br_status br_array_open(const br_array_config *config, const br_array_wiring *wiring,
                        br_array **out, br_faulty_key *key, br_error *err);

/* The ways by which an array's amplifiers go off. An array with no amplifiers has neither. */
typedef enum { BR_OFF_BY_BUS, BR_OFF_BY_PINS, BR_OFF_WAYS } br_off_way;

bool br_array_goes_off(const br_array_config *config, br_off_way way);

/* Sends only what closing would send by one of these ways, to an array that another process has
 * left on. Fails if any of it cannot be sent. BR_OFF_BY_BUS needs no radio. */
br_status br_array_switch_off(const br_array_config *config, const br_array_wiring *wiring,
                              br_off_way way, br_error *err);

#endif
