/* How a radio's driver describes itself, and the settings that every radio has. radio/drivers.c
 * lists the drivers. */
#ifndef BR_RADIO_DRIVER_H
#define BR_RADIO_DRIVER_H

#include "base/arena.h"
#include "config/schema.h"
#include "radio/faulty_key.h"
#include "radio/radio.h"

typedef struct br_radio_driver br_radio_driver;

typedef struct {
    const char *name;              /* of the driver */
    const br_radio_driver *driver; /* NULL for the twin */
    void *own;                     /* the struct of the driver's own keys */
    bool rehearse;
    double carrier;          /* Hz on the air; NaN if unset */
    double intermediate;     /* Hz at the radio's connectors; NaN if that is the carrier */
    double max_tx_gain;      /* dB, from link.max_tx_gain; infinite if unset */
    bool unused[BR_ENDS];    /* another host has this end */
    bool uses_pins[BR_ENDS]; /* the array at this end needs the radio's pins */
} br_radio_config;

/* What the twin must know to stand in for a radio. */
typedef struct {
    const char *model;     /* a value of twin.model */
    double sample_rate;    /* Hz; 0 for the model's */
    size_t rx_chains;      /* 0 for one */
    bool common_reference; /* two devices are locked to one clock */
    bool inverts[BR_ENDS]; /* the driver undoes a mirrored spectrum */
} br_radio_twin;

struct br_radio_driver {
    br_section keys;      /* its own, under `radio.`; may be empty */
    const void *defaults; /* their struct before any is read, or NULL for zeros */

    /* Touches no device. May be NULL. */
    br_status (*check)(const br_radio_config *config, br_faulty_key *key, br_error *err);

    /* Leaves the transmit gain at its lowest. A library that is slow to load belongs in a module,
     * which this loads with br_module_find(). */
    br_status (*open)(const br_radio_config *config, br_radio **out, br_faulty_key *key,
                      br_error *err);

    /* Names the device at one end. NULL if one device always serves both. */
    const char *(*address)(const br_radio_config *config, br_end end);

    /* Opens only what one end's pins need, for the watchdog. With NULL it calls open(). */
    br_status (*open_pins)(const br_radio_config *config, br_end end, br_radio **out,
                           br_error *err);

    /* For a rehearsal; both NULL if the twin cannot play this radio. use_twin() points the settings
     * at the lab of a br_lab_handle_create(). */
    br_radio_twin (*twin)(const br_radio_config *config);
    br_status (*use_twin)(br_radio_config *config, int lab_handle, br_arena *arena, br_error *err);
};

/* Never NULL. */
const char *br_radio_address(const br_radio_config *config, br_end end);

/* True if one device serves both ends, so that they share its pins and its command queue. */
bool br_radio_is_shared(const br_radio_config *config);

#endif
