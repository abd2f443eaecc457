/* Opening one or two USRPs as a radio. UHD's C interface is not thread-safe: use a radio from one
 * thread, and open or close none while another thread uses one. */
#ifndef BR_RADIO_USRP_OPEN_H
#define BR_RADIO_USRP_OPEN_H

#include <string.h>

#include "config/schema.h"
#include "radio/faulty_key.h"
#include "radio/radio.h"

/* docs/reference/hardware.md describes each field. Any text may be NULL, and 0 takes the model's
 * value. */
typedef struct {
    bool unused;      /* this host has only the other role */
    const char *args; /* of this chain's own USRP */
    const char *subdev, *antenna;
    size_t channel;
    br_sizes channels; /* in place of that, for a receiver with several chains */
    double lo_offset;  /* Hz */
    double bandwidth;  /* Hz of the analog filter */
    bool invert;       /* the mixer or the cabling mirrors the spectrum */
    const char *gpio_bank, *gpio_source;
    double gpio_voltage; /* V of this end's pins, in place of the rig's */
    bool uses_pins;      /* so that pins which cannot be driven are refused early */
} br_usrp_chain_config;

typedef struct {
    const char *args;
    br_usrp_chain_config chains[BR_ENDS];
    double carrier;                   /* Hz on the air; required */
    double intermediate;              /* Hz at the USRP's connectors; NaN if that is the carrier */
    double max_tx_gain;               /* dB; required with a transmit chain */
    double sample_rate, master_clock; /* Hz */
    const char *clock_source, *time_source;
    double lead;          /* s */
    size_t pin_queue;     /* timed pin writes */
    double gpio_voltage;  /* V; 0 if it is not stated, and then an X4x0 drives no pin */
    double lock_interval; /* s between two readings of the lock sensors */
    double timeout;       /* s */
} br_usrp_config;

/* The required fields are NaN. */
extern const br_usrp_config br_usrp_defaults;

/* Checks a configuration without touching a device. */
br_status br_usrp_check(const br_usrp_config *config, br_faulty_key *key, br_error *err);

/* The UHD arguments of the USRP at one end; never NULL. */
static inline const char *br_usrp_args(const br_usrp_config *config, br_end end)
{
    const char *args = config->chains[end].args ? config->chains[end].args : config->args;
    return args ? args : "";
}

/* 0 if it is not stated. */
static inline double br_usrp_gpio_voltage(const br_usrp_config *config, br_end end)
{
    const double own = config->chains[end].gpio_voltage;
    return own != 0 ? own : config->gpio_voltage;
}

static inline br_status br_usrp_ask_for_voltage(br_faulty_key *key, br_error *err)
{
    return br_fail_key(
        key, "gpio_voltage", err, BR_INPUT,
        "an X410 drives its pins at 3.3 V unless told otherwise, which can "
        "destroy a 1.8 V chip; set radio.gpio_voltage to what the array takes: 1.8, 2.5 or 3.3 V");
}

/* Says which chain failed: beside the key if there is one, or else in the message. */
static inline br_status br_usrp_blame_chain(br_faulty_key *key, br_end end, br_error *err)
{
    if (!key || !key->name)
        return br_error_prefix(err, "%s", br_end_names[end]);
    key->chain = br_end_names[end];
    return err->status;
}

/* True if one USRP serves both ends, so that they share its pins and its queue. */
static inline bool br_usrp_is_shared(const br_usrp_config *config)
{
    return !config->chains[BR_TX].unused && !config->chains[BR_RX].unused &&
           !strcmp(br_usrp_args(config, BR_TX), br_usrp_args(config, BR_RX));
}

/* Loads libuhd, and leaves the transmit gain at its lowest. Close the radio through its table.
 *
 * now() reads the transmitter's clock, if there is one. Timed pin writes may come in any order, and
 * go out in receive(). With only a transmit chain, receive() of no samples ends a burst. */
br_status br_usrp_open(const br_usrp_config *config, br_radio **out, br_faulty_key *key,
                       br_error *err);

/* What the module exports. */
typedef br_status br_usrp_opener(const br_usrp_config *config, br_radio **out, br_faulty_key *key,
                                 br_error *err);

#endif
