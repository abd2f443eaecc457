/* The USRP as a br_radio_driver: its keys, and what rehearsals and the watchdog need of it. */
#include "radio/driver.h"
#include "radio/module.h"
#include "radio/usrp/open.h"

#define S br_usrp_chain_config

static const br_field chain_fields[] = {
    {"args", BR_TEXT(S, args), NULL, "UHD's address of this chain's own USRP, in a rig with two"},
    {"subdev", BR_TEXT(S, subdev), NULL, "UHD's subdevice, such as A:0"},
    {"channel", BR_SIZE(S, channel), NULL, "channel of that subdevice list", .high = 63},
    {"channels", BR_SIZES(S, channels), NULL,
     "several of them, for a receiver whose chains each serve a part of the array", .high = 63},
    {"antenna", BR_TEXT(S, antenna), NULL, "connector, such as TX/RX or RX2"},
    {"lo_offset", BR_NUMBER(S, lo_offset), NULL,
     "moves the USRP's oscillator and its leakage off the centre", .unit = "Hz", .low = -1e9,
     .high = 1e9},
    {"bandwidth", BR_NUMBER(S, bandwidth), NULL, "bandwidth of the analog filter", .unit = "Hz",
     .low = 1e3, .high = 1e10},
    {"invert", BR_BOOL(S, invert), NULL,
     "undoes a mirrored spectrum: a high-side mixer, or swapped I and Q"},
    {"gpio_bank", BR_TEXT(S, gpio_bank), NULL, "UHD's name for the pins"},
    {"gpio_source", BR_TEXT(S, gpio_source), NULL,
     "the radio inside the USRP that drives the pins"},
    {"gpio_voltage", BR_NUMBER(S, gpio_voltage), NULL,
     "voltage of the pins of this end's own USRP, in a rig with two", .unit = "V", .low = 1.8,
     .high = 3.3},
};
static const br_section chain_section = BR_SECTION(S, chain_fields);

#undef S
#define S br_usrp_config

static const br_field fields[] = {
    {"args", BR_TEXT(S, args), NULL, "UHD's address of the USRP, such as addr=192.168.40.2",
     .after = "rehearse"},
    {"sample_rate", BR_NUMBER(S, sample_rate), NULL, "samples a second", .unit = "Hz", .low = 1e5,
     .high = 2e9},
    {"master_clock", BR_NUMBER(S, master_clock), NULL, "the USRP's master clock", .unit = "Hz",
     .low = 1e6, .high = 2e9},
    {"clock_source", BR_TEXT(S, clock_source), NULL,
     "10 MHz reference: internal, external or gpsdo"},
    {"time_source", BR_TEXT(S, time_source), NULL, "PPS: internal, external or gpsdo"},
    {"lead", BR_NUMBER(S, lead), NULL, "shortest time from reading the clock to a burst",
     .unit = "s", .low = 1e-6, .high = 1},
    {"pin_queue", BR_SIZE(S, pin_queue), NULL, "timed pin writes in one burst", .low = 1,
     .high = 1024},
    {"gpio_voltage", BR_NUMBER(S, gpio_voltage), NULL,
     "voltage of the pins: 1.8, 2.5 or 3.3; needed on an X410", .unit = "V", .low = 1.8,
     .high = 3.3},
    {"lock_interval", BR_NUMBER(S, lock_interval), NULL, "time between two looks at the locks",
     .unit = "s", .high = 3600},
    {"timeout", BR_NUMBER(S, timeout), NULL, "longest wait for a stream or a lock", .unit = "s",
     .low = 1e-3, .high = 600},
    {"tx", BR_RECORD(S, chains[BR_TX]), NULL, "the transmit chain", .section = &chain_section},
    {"rx", BR_RECORD(S, chains[BR_RX]), NULL, "the receive chain", .section = &chain_section},
};

/* The driver's own keys, together with those of every radio. */
static br_usrp_config merged(const br_radio_config *config)
{
    br_usrp_config usrp = *(const br_usrp_config *)config->own;
    usrp.carrier = config->carrier;
    usrp.intermediate = config->intermediate;
    usrp.max_tx_gain = config->max_tx_gain;
    for (br_end end = 0; end < BR_ENDS; end++) {
        usrp.chains[end].unused = config->unused[end];
        usrp.chains[end].uses_pins = config->uses_pins[end];
    }
    if (config->rehearse && !usrp.args)
        usrp.args = "type=x300";
    return usrp;
}

static br_status check(const br_radio_config *config, br_faulty_key *key, br_error *err)
{
    const br_usrp_config usrp = merged(config);
    return br_usrp_check(&usrp, key, err);
}

static br_status open_radio(const br_radio_config *config, br_radio **out, br_faulty_key *key,
                            br_error *err)
{
    const br_usrp_config usrp = merged(config);
    return br_usrp_open(&usrp, out, key, err);
}

static const char *address(const br_radio_config *config, br_end end)
{
    const br_usrp_config usrp = merged(config);
    return br_usrp_args(&usrp, end);
}

/* The pins need neither a reference that may have been lost, nor the other end's USRP. Opening an
 * X410 puts 3.3 V on the pins that a dead run left high, so one at a lower voltage is left alone.
 */
static br_status open_pins(const br_radio_config *config, br_end end, br_radio **radio,
                           br_error *err)
{
    br_usrp_config usrp = merged(config);
    const double volts = br_usrp_gpio_voltage(&usrp, end);
    if (volts > 0 && volts < 3)
        return br_fail(
            err, BR_DEVICE,
            "opening the X410 would put 3.3 V on pins that take %g V; switch the array's "
            "power off, and unplug it until the X410 has been opened again",
            volts);
    usrp.clock_source = usrp.time_source = NULL;
    usrp.chains[BR_RX].channels.count = br_min_size(usrp.chains[BR_RX].channels.count, 1);
    if (!br_usrp_is_shared(&usrp))
        usrp.chains[end == BR_TX ? BR_RX : BR_TX].unused = true;
    return br_usrp_open(&usrp, radio, NULL, err);
}

/* UHD's address may name the model; if not, an X310 is assumed. */
static br_radio_twin twin(const br_radio_config *config)
{
    const br_usrp_config *usrp = config->own;
    const char *args = address(config, BR_TX);
    return (br_radio_twin){
        .model = strstr(args, "type=b2")   ? "b210"
                 : strstr(args, "type=x4") ? "x410"
                                           : "x310",
        .sample_rate = usrp->sample_rate,
        .rx_chains = br_max_size(usrp->chains[BR_RX].channels.count, 1),
        .common_reference = usrp->clock_source && strcmp(usrp->clock_source, "internal") != 0,
        .inverts = {usrp->chains[BR_TX].invert, usrp->chains[BR_RX].invert},
    };
}

/* Loading the twin's module adds a device type to UHD. */
static br_status use_twin(br_radio_config *config, int lab_handle, br_arena *arena, br_error *err)
{
    br_usrp_config *usrp = config->own;
    const bool shared = br_radio_is_shared(config);
    const void *type;
    if (br_module_find("twin", "br_twin_uhd_type", &type, err))
        return err->status;
    for (br_end end = BR_TX; end < BR_ENDS; end++) {
        br_usrp_chain_config *chain = &usrp->chains[end];
        const char *own = end == BR_TX ? ",end=tx" : ",end=rx";
        chain->args =
            br_arena_printf(arena, "type=%s,lab=%d%s,master_clock_rate=%.0f", (const char *)type,
                            lab_handle, shared ? "" : own, usrp->master_clock);
        /* The twin has one bank of pins, and its chains are on its first channels. */
        static const size_t first[BR_MAX_CHAINS] = {0, 1, 2, 3};
        chain->channels.items = first;
        chain->subdev = chain->gpio_bank = chain->gpio_source = NULL;
        chain->channel = 0;
    }
    return br_arena_check(arena, err);
}

const br_radio_driver br_usrp_driver = {
    .keys = BR_SECTION(S, fields),
    .defaults = &br_usrp_defaults,
    .check = check,
    .open = open_radio,
    .address = address,
    .open_pins = open_pins,
    .twin = twin,
    .use_twin = use_twin,
};
