/* What the model of one kind of chip provides, and what it is given. */
#ifndef BR_TWIN_CHIPS_MODEL_H
#define BR_TWIN_CHIPS_MODEL_H

#include "base/arena.h"
#include "twin/chips/chips.h"
#include "twin/chips/mpsse.h"
#include "twin/chips/server.h"
#include "twin/device.h"

/* The bytes since a chip select fell. */
typedef struct {
    unsigned select;
    size_t position; /* of the next byte */
    unsigned header; /* the first two */
} br_spi_frame;

/* Calls that a chip has no use for are NULL. Bit k of a pin word is the chip's pin k. */
typedef struct {
    const char *name;
    size_t ports;  /* of one chip */
    size_t size;   /* of `state` */
    bool per_chip; /* there is a state for each chip */
    br_status (*power_up)(br_chips *chips, br_error *err);
    uint8_t (*spi_out)(br_chips *chips, const br_spi_frame *frame); /* the next byte on MISO */
    void (*spi_in)(br_chips *chips, const br_spi_frame *frame, uint8_t byte); /* past the header */
    void (*pins)(br_chips *chips, uint32_t before, uint32_t after);
    br_server_handler *answer;                      /* its context is the br_chips */
    br_cf (*setting)(br_chips *chips, size_t port); /* what a shifter is set to; 0 if it is off */
} br_chip_model;

extern const br_chip_model br_eder_model, br_adar1000_model, br_iiod_model, br_phaser_model,
    br_bbox_model, br_index_model, br_line_model, br_ris_model;

struct br_chips {
    br_arena arena;
    br_lab *lab;
    br_chips_config config;
    const br_chip_model *model;
    size_t ports, count; /* in all, and chips */
    void *state;
    struct br_phaser *phaser; /* the board around the chips, or NULL */

    br_spi spi;
    br_mpsse *mpsse; /* the adapter before them, or NULL */
    br_pin_listener listener;
    br_server *server;
    bool enabled;
    br_spi_frame banged; /* of SPI on pins, */
    unsigned bits;       /* with the bits of its next byte so far */
    uint8_t in, out;

    size_t *elements;          /* [ports] */
    br_cf *settings, *weights; /* [elements] as last applied */
};

/* Clocks a frame through the chips, in no time. `in` may be NULL. */
void br_chips_exchange(br_chips *chips, unsigned select, const uint8_t *out, uint8_t *in,
                       size_t count);

/* Applies the chips' settings to the antennas from this time on. */
void br_chips_show(br_chips *chips, double time);

/* Spends the bus's time, then applies what an exchange has changed to the antennas. */
void br_chips_commit(br_chips *chips);

/* The vendor's stored beams, [rows][ports] settings from the arena, or NULL if that has failed. */
br_cf *br_chips_stored_beams(br_chips *chips, size_t rows);

static inline bool br_chips_have_fault(const br_chips *chips, br_lab_fault_kind kind)
{
    return br_device_has_fault(chips->lab, kind, chips->config.end);
}

#endif
