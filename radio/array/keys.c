/* The keys that every array has, and their defaults. */
#include "radio/drivers.h"

#define S br_array_config

static const br_field fields[] = {
    {"driver", BR_TEXT(S, name), NULL, "the array at this end; unset, a plain antenna",
     .choices = br_array_driver_names},
    {"shape", BR_GEOMETRY(S, geometry), NULL,
     "elements, columns x rows; on the twin with neither end set, `array` transmits"},
    {"spacing", BR_NUMBER(S, geometry.spacing), NULL, "distance between elements",
     .unit = "wavelengths", .low = 0.01, .high = 100},
    {"element_map", BR_SIZES(S, element_map), NULL,
     "the element that each port feeds, chip by chip, from 0", .high = BR_MAX_ELEMENTS},
    {"serial", BR_TEXT(S, serial), NULL, "name of this unit in calibration files"},
    {"bus", BR_TEXT(S, bus), NULL,
     "ftdi, spidev:PATH, usrp, serial:PATH, tcp:HOST:PORT or ip:HOST"},
    {"command", BR_TEXTS(S, command), NULL,
     "program and arguments that speak the line protocol, in place of a bus"},
    {"devices", BR_TEXTS(S, devices), NULL, "IIO label or name of each chip"},
    {"spi_clock", BR_NUMBER(S, spi_clock), NULL, "SPI clock of spidev or FTDI", .unit = "Hz",
     .low = 1e3, .high = 60e6},
    {"baud", BR_SIZE(S, baud), NULL, "baud rate of a serial port", .low = 300, .high = 12e6},
    {"timeout", BR_NUMBER(S, timeout), NULL, "longest wait for a reply", .unit = "s", .low = 1e-3,
     .high = 600},
    {"read_back", BR_BOOL(S, read_back), NULL,
     "checks chip ids and locks; false on a bus that cannot read"},
    {"bring_up", BR_TEXTS(S, bring_up), NULL,
     "program and arguments to run before any device is opened"},
    {"bring_up_timeout", BR_NUMBER(S, bring_up_timeout), NULL, "longest wait for that program",
     .unit = "s", .low = 1e-3, .high = 3600},
    {"on_crash", BR_TEXTS(S, on_crash), NULL,
     "program and arguments to run after a crash, for amplifiers that the driver cannot reach"},
    {"pins", BR_SIZES(S, pins), NULL, "the USRP's pins that steer the array, in the driver's order",
     .high = 31},
    {"spi_pins", BR_SIZES(S, spi_pins), NULL, "clock, MOSI, MISO and chip selects of the bus usrp",
     .high = 31},
    {"enable_pin", BR_SIZE(S, enable_pin), NULL, "a pin that is high while the array is in use",
     .high = 31},
    {"pulse_width", BR_NUMBER(S, pulse_width), NULL, "width of a timed pulse", .unit = "s",
     .low = 1e-9, .high = 1e-3},
    {"settling", BR_NUMBER(S, settling), NULL, "time from a change of beam to a steady beam",
     .unit = "s", .high = 10},
    {"gain", BR_SIZE(S, gain), NULL, "the chip's own gain code", .high = 255},
    {"conjugate", BR_BOOL(S, conjugate), NULL, "the shifters turn phases the other way"},
};
const br_section br_array_section = BR_SECTION(S, fields);

br_array_config br_array_defaults(const char *driver, br_end end)
{
    const br_array_class *found = br_array_class_named(driver);
    return (br_array_config){
        .name = driver,
        .driver = found,
        .own = found ? found->defaults : NULL,
        .end = end,
        .geometry.spacing = 0.5,
        .spi_clock = 10e6,
        .baud = 115200,
        .timeout = 3,
        .read_back = true,
        .enable_pin = BR_UNSET,
        .pulse_width = 200e-9,
        .settling = 100e-9,
        .gain = BR_UNSET,
        .bring_up_timeout = 60,
    };
}
