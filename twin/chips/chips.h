/* Beamformer chips at register level. They take the bytes and pin changes that a driver sends,
 * decode them as the real part would, and steer the lab's antennas at one end in place of the
 * generic array. They are written from the vendors' documents, and share nothing with the drivers.
 */
#ifndef BR_TWIN_CHIPS_CHIPS_H
#define BR_TWIN_CHIPS_CHIPS_H

#include "transport/spi.h"
#include "twin/lab.h"

/* Pins of the radio at the array's end. Those past `count` are not connected. */
typedef struct {
    size_t count;
    uint8_t numbers[32];
} br_chip_pins;

typedef struct {
    const char *model; /* a name from the list in chips.c */
    br_end end;
    const size_t *element_map; /* the element that each port feeds, or NULL; it is copied */
    bool conjugate;            /* the shifters turn phases the other way */
    br_chip_pins pins;
    br_chip_pins spi_pins; /* clock, MOSI, MISO and the selects, for SPI on the radio's pins */
    br_chip_pins enable;   /* a pin that must be high for the array to work */
    double spi_clock;      /* Hz; 0 takes no time */
    bool mpsse;            /* an FTDI adapter, which takes many frames in one write over USB */
    size_t beams;          /* stored in a BBox or behind index pins; 0 for all that they number */
    size_t first_entry;    /* Eder: the index table's entry that the first step shows */
    double intermediate;   /* Phaser: Hz at which the radio listens */
} br_chips_config;

typedef struct br_chips br_chips;

/* As many chips as the lab's array has ports for. Destroy them before the lab. */
br_status br_chips_create(br_lab *lab, const br_chips_config *config, br_chips **out,
                          br_error *err);
void br_chips_destroy(br_chips *chips);

/* NULL for chips that have no SPI. Its close() does nothing. */
br_spi *br_chips_spi(br_chips *chips);

/* The TCP port on 127.0.0.1, or 0. A thread of the chips' own answers there, and uses the lab only
 * while the client waits for a reply. */
int br_chips_port(const br_chips *chips);

#endif
