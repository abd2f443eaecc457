#include "experiments/settings/hardware.h"

#define S br_usrp_chain_config

static const br_field chain_fields[] = {
    {"args", BR_TEXT(S, args), NULL, "UHD's address of this chain's own USRP, in a rig with two"},
    {"subdev", BR_TEXT(S, subdev), NULL, "UHD's subdevice, such as A:0"},
    {"channel", BR_SIZE(S, channel), NULL, "channel of that subdevice list", .high = 63},
    {"antenna", BR_TEXT(S, antenna), NULL, "connector, such as TX/RX or RX2"},
    {"lo_offset", BR_NUMBER(S, lo_offset), NULL,
     "moves the USRP's oscillator and its leakage off the centre", .unit = "Hz", .low = -1e9,
     .high = 1e9},
    {"bandwidth", BR_NUMBER(S, bandwidth), NULL, "of the analog filter", .unit = "Hz", .low = 1e3,
     .high = 1e10},
    {"invert", BR_BOOL(S, invert), NULL,
     "undoes a mirrored spectrum: a high-side mixer, or swapped I and Q"},
    {"gpio_bank", BR_TEXT(S, gpio_bank), NULL, "UHD's name for the pins"},
    {"gpio_source", BR_TEXT(S, gpio_source), NULL,
     "the radio inside the USRP that drives the pins"},
};
static const br_section chain_section = BR_SECTION(S, chain_fields);

#undef S
#define S br_radio_settings

static const br_field radio_fields[] = {
    {"driver", BR_CHOICE(S, driver), "twin", "the emulated lab, or real devices",
     .choices = BR_CHOICES("twin", "usrp")},
    {"rehearse", BR_BOOL(S, rehearse), "false",
     "runs the rig's real drivers on the twin, and touches no device"},

    {"args", BR_TEXT(S, usrp.args), NULL, "UHD's address of the USRP, such as addr=192.168.40.2"},
    {"carrier", BR_NUMBER(S, usrp.carrier), NULL, "frequency on the air; needed with a USRP",
     .unit = "Hz", .low = 1e6, .high = 1e12},
    {"intermediate", BR_NUMBER(S, usrp.intermediate), NULL,
     "frequency at the USRP's connectors, behind a mixer; 0 is baseband", .unit = "Hz",
     .high = 1e11},
    {"sample_rate", BR_NUMBER(S, usrp.sample_rate), NULL, "samples a second", .unit = "Hz",
     .low = 1e5, .high = 2e9},
    {"master_clock", BR_NUMBER(S, usrp.master_clock), NULL, "the USRP's master clock", .unit = "Hz",
     .low = 1e6, .high = 2e9},
    {"clock_source", BR_TEXT(S, usrp.clock_source), NULL,
     "10 MHz reference: internal, external or gpsdo"},
    {"time_source", BR_TEXT(S, usrp.time_source), NULL, "PPS: internal, external or gpsdo"},
    {"lead", BR_NUMBER(S, usrp.lead), NULL, "shortest time from reading the clock to a burst",
     .unit = "s", .low = 1e-6, .high = 1},
    {"pin_queue", BR_SIZE(S, usrp.pin_queue), NULL, "timed pin writes in one burst", .low = 1,
     .high = 1024},
    {"lock_interval", BR_NUMBER(S, usrp.lock_interval), NULL, "time between two looks at the locks",
     .unit = "s", .high = 3600},
    {"timeout", BR_NUMBER(S, usrp.timeout), NULL, "longest wait for a stream or a lock",
     .unit = "s", .low = 1e-3, .high = 600},
    {"tx", BR_RECORD(S, usrp.chains[BR_TX]), NULL, "the transmit chain", .section = &chain_section},
    {"rx", BR_RECORD(S, usrp.chains[BR_RX]), NULL, "the receive chain", .section = &chain_section},
};
const br_section br_radio_section = BR_SECTION(S, radio_fields);

#undef S
#define S br_array_settings

static const br_field array_fields[] = {
    {"driver", BR_CHOICE(S, config.driver), NULL, "the array at this end; unset, a plain antenna",
     .choices = br_array_driver_names},
    {"shape", BR_GEOMETRY(S, config.geometry), NULL,
     "elements, columns x rows; on the twin with neither end set, `array` transmits"},
    {"spacing", BR_NUMBER(S, config.geometry.spacing), NULL, "between elements",
     .unit = "wavelengths", .low = 0.01, .high = 100},
    {"element_map", BR_SIZES(S, element_map), NULL,
     "the element that each port feeds, chip by chip, from 0", .high = BR_MAX_ELEMENTS},
    {"serial", BR_TEXT(S, config.serial), NULL, "name of this unit in calibration files"},
    {"bus", BR_TEXT(S, config.bus), NULL,
     "ftdi, spidev:PATH, usrp, serial:PATH, tcp:HOST:PORT or ip:HOST"},
    {"command", BR_TEXTS(S, command), NULL,
     "program and arguments that speak the line protocol, in place of a bus"},
    {"devices", BR_TEXTS(S, devices), NULL, "IIO label or name of each chip"},
    {"spi_clock", BR_NUMBER(S, config.spi_clock), NULL, "of spidev or FTDI", .unit = "Hz",
     .low = 1e3, .high = 60e6},
    {"baud", BR_SIZE(S, config.baud), NULL, "of a serial port", .low = 300, .high = 12e6},
    {"timeout", BR_NUMBER(S, config.timeout), NULL, "longest wait for a reply", .unit = "s",
     .low = 1e-3, .high = 600},
    {"read_back", BR_BOOL(S, config.read_back), NULL,
     "checks chip ids and locks; false on a bus that cannot read"},
    {"bring_up", BR_TEXTS(S, bring_up), NULL,
     "program and arguments to run before any device is opened"},
    {"bring_up_timeout", BR_NUMBER(S, bring_up_timeout), NULL, "longest wait for that program",
     .unit = "s", .low = 1e-3, .high = 3600},
    {"on_crash", BR_TEXTS(S, on_crash), NULL,
     "program and arguments that switch the array off if beamrig is killed or crashes"},
    {"pins", BR_SIZES(S, pins), NULL, "the USRP's pins that steer the array, in the driver's order",
     .high = 31},
    {"spi_pins", BR_SIZES(S, spi_pins), NULL, "clock, MOSI, MISO and chip selects of the bus usrp",
     .high = 31},
    {"enable_pin", BR_SIZE(S, config.enable_pin), NULL,
     "a pin that is high while the array is in use", .high = 31},
    {"pulse_width", BR_NUMBER(S, config.pulse_width), NULL, "of a timed pulse", .unit = "s",
     .low = 1e-9, .high = 1e-3},
    {"settling", BR_NUMBER(S, config.settling), NULL, "from a step to a steady beam", .unit = "s",
     .high = 10},
    {"gain", BR_SIZE(S, config.gain), NULL, "the chip's own gain code", .high = 255},
    {"beams", BR_SIZE(S, config.beams), NULL, "stored beams of a gpio or bbox array", .low = 1,
     .high = 32768},
    {"vendor_beams", BR_BOOL(S, config.vendor_beams), NULL,
     "Eder: chooses only among the vendor's beams"},
    {"conjugate", BR_BOOL(S, config.conjugate), NULL, "the shifters turn phases the other way"},
    {"first_entry", BR_SIZE(S, config.first_entry), NULL,
     "Eder: the index table's entry after the first step", .high = 1},
    {"step_config", BR_SIZE(S, config.step_config), NULL,
     "Eder: value for the stepping configuration register", .high = 255},
};
const br_section br_array_section = BR_SECTION(S, array_fields);
