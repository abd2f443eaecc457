/* The registers of the twin's ADAR1000, for the chip and for the iiod in front of it. */
#ifndef BR_TWIN_CHIPS_ADAR1000_H
#define BR_TWIN_CHIPS_ADAR1000_H

#include "twin/chips/model.h"

enum { BR_ADAR_PORTS = 4, BR_ADAR_PER_SELECT = 4, BR_ADAR_POSITIONS = 121 };

enum {
    BR_ADAR_CONFIG = 0x00,

    BR_ADAR_LATCH = 0x28,
    BR_ADAR_SWITCH = 0x31,
    BR_ADAR_MEMORY = 0x38,
    BR_ADAR_REGISTERS = 0x60,
};

/* The addresses and bits of one direction. */
typedef struct {
    unsigned gain, vector;           /* of channel 0; I and Q alternate */
    unsigned enables;                /* b6..b3 channels 0..3, b2..b0 common stages */
    unsigned fetch, fetch_channel;   /* 0x80 + position */
    unsigned sequence;               /* start, then stop */
    unsigned ram;                    /* + 16 position + 4 channel: gain, I, Q */
    uint8_t latch, on;               /* in BR_ADAR_LATCH and BR_ADAR_SWITCH */
    uint8_t stepping, own_positions; /* in BR_ADAR_MEMORY */
} br_adar_side;

extern const br_adar_side br_adar_sides[BR_ENDS];

typedef struct {
    uint8_t gain, i, q;
} br_adar_beam;

typedef struct {
    uint8_t registers[BR_ADAR_REGISTERS];
    br_adar_beam ram[BR_ENDS][BR_ADAR_POSITIONS][BR_ADAR_PORTS];
    uint8_t entry[2]; /* a RAM entry's gain and I, which count only with its Q in the same frame */

    /* Of the direction that has antennas. */
    uint8_t positions[BR_ADAR_PORTS];
    bool fetching; /* RAM is read out by the SPI clock, so not before the next frame */
    br_adar_beam fetched[BR_ADAR_PORTS], latched[BR_ADAR_PORTS];
} br_adar;

/* I or Q. Bit 5 is the sign, set for positive. */
static inline float br_adar_component(uint8_t byte)
{
    return (float)(byte & 31) / (byte & 32 ? 31.f : -31.f);
}

void br_adar_spi_in(br_chips *chips, const br_spi_frame *frame, uint8_t byte);
br_cf br_adar_setting(br_chips *chips, size_t port);

#endif
