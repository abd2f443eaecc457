/* Analog Devices' ADAR1000: four chips on each select, with the errata of sharing it. */
#include "twin/chips/adar1000.h"

#include <string.h>

enum { READ = 0x8000, RAM = 0x1000, ALL_CHIPS = 0x0800, FETCH = 0x80 };
enum { RESET = 0x81, ASCENDING = 0x24, SDO = 0x18 }; /* in BR_ADAR_CONFIG */
enum { TR_BY_PIN = 1 << 2, TR_SENDS = 1 << 1 };      /* in BR_ADAR_SWITCH */
enum { RAM_BYPASS = 1 << 6 };                        /* in BR_ADAR_MEMORY */
#define ATTENUATOR 0.07f                             /* 23 dB */

const br_adar_side br_adar_sides[BR_ENDS] = {
    [BR_TX] = {0x1C, 0x20, 0x2F, 0x3A, 0x41, 0x4D, 0x1800, 1 << 1, 1 << 6, 1 << 3, 1 << 1},
    [BR_RX] = {0x10, 0x14, 0x2E, 0x39, 0x3D, 0x4F, 0x1000, 1 << 0, 1 << 5, 1 << 2, 1 << 0},
};

static void request(br_adar *chip, size_t first, size_t count, unsigned position)
{
    memset(chip->positions + first, (int)(position & 0x7F), count);
    chip->fetching = true;
}

static void finish_fetch(br_adar *chip, br_end end)
{
    for (size_t c = 0; chip->fetching && c < BR_ADAR_PORTS; c++)
        chip->fetched[c] = chip->ram[end][chip->positions[c] % BR_ADAR_POSITIONS][c];
    chip->fetching = false;
}

static void latch(br_adar *chip, br_end end)
{
    const br_adar_side *side = &br_adar_sides[end];
    const uint8_t *r = chip->registers;
    for (size_t c = 0; c < BR_ADAR_PORTS; c++) {
        const uint8_t *vector = r + side->vector + 2 * c;
        chip->latched[c] = r[BR_ADAR_MEMORY] & RAM_BYPASS
                               ? (br_adar_beam){r[side->gain + c], vector[0], vector[1]}
                               : chip->fetched[c];
    }
    if (r[BR_ADAR_MEMORY] & side->stepping) {
        const unsigned position = chip->positions[0];
        request(chip, 0, BR_ADAR_PORTS,
                position == r[side->sequence + 1] ? r[side->sequence] : position + 1);
    }
}

static void write_register(br_adar *chip, br_end end, unsigned address, uint8_t byte)
{
    const br_adar_side *side = &br_adar_sides[end];
    if (address >= BR_ADAR_REGISTERS)
        return;
    const bool own_positions = chip->registers[BR_ADAR_MEMORY] & side->own_positions;
    const uint8_t raised = byte & (uint8_t)~chip->registers[address];
    chip->registers[address] = byte;
    if (address == BR_ADAR_CONFIG && (byte & RESET) == RESET)
        memset(chip, 0, sizeof *chip);
    else if (address == BR_ADAR_LATCH && byte & side->latch)
        latch(chip, end);
    else if (address == BR_ADAR_MEMORY && raised & side->stepping)
        request(chip, 0, BR_ADAR_PORTS, chip->registers[side->sequence]);
    else if (address == side->fetch && byte & FETCH && !own_positions)
        request(chip, 0, BR_ADAR_PORTS, byte);
    else if (address - side->fetch_channel < BR_ADAR_PORTS && byte & FETCH && own_positions)
        request(chip, address - side->fetch_channel, 1, byte);
}

static br_adar_beam *ram_entry(br_adar *chip, unsigned address)
{
    const br_end end = address >= br_adar_sides[BR_TX].ram ? BR_TX : BR_RX;
    const unsigned offset = address - br_adar_sides[end].ram;
    return offset / 16 < BR_ADAR_POSITIONS ? &chip->ram[end][offset / 16][offset / 4 % 4] : NULL;
}

static void write_ram(br_adar *chip, const br_spi_frame *frame, unsigned address, uint8_t byte)
{
    br_adar_beam *entry = ram_entry(chip, address);
    const bool whole = frame->position >= 4 && chip->registers[BR_ADAR_CONFIG] & ASCENDING;
    if (address % 4 < 2)
        chip->entry[address % 4] = byte;
    else if (address % 4 == 2 && entry && whole)
        *entry = (br_adar_beam){chip->entry[0], chip->entry[1], byte};
}

static unsigned address_of(const br_adar *chip, const br_spi_frame *frame)
{
    const unsigned done = (unsigned)frame->position - 2;
    return (chip->registers[BR_ADAR_CONFIG] & ASCENDING ? frame->header + done
                                                        : frame->header - done) &
           0x1FFF;
}

static unsigned target_of(const br_spi_frame *frame)
{
    return frame->header >> 13 & 3;
}

/* NULL where no chip is fitted. */
static br_adar *chip_at(br_chips *chips, const br_spi_frame *frame, unsigned pins)
{
    const size_t k = (size_t)frame->select * BR_ADAR_PER_SELECT + pins;
    return k < chips->count ? (br_adar *)chips->state + k : NULL;
}

void br_adar_spi_in(br_chips *chips, const br_spi_frame *frame, uint8_t byte)
{
    br_adar *chip;
    for (unsigned k = 0; k < BR_ADAR_PER_SELECT && (chip = chip_at(chips, frame, k)); k++) {
        const unsigned address = address_of(chip, frame);
        /* Erratum: a write to register 0 of chip 0 reaches them all. */
        const bool meant = k == target_of(frame) || (address & (RAM | ALL_CHIPS)) == ALL_CHIPS ||
                           (address == BR_ADAR_CONFIG && target_of(frame) == 0);
        finish_fetch(chip, chips->config.end);
        if (frame->header & READ || !meant)
            continue;
        if (address & RAM)
            write_ram(chip, frame, address, byte);
        else
            write_register(chip, chips->config.end, address % ALL_CHIPS, byte);
    }
}

static uint8_t spi_out(br_chips *chips, const br_spi_frame *frame)
{
    br_adar *chip;
    /* Erratum: a chip that is not addressed drives zeros if its output is on. */
    for (unsigned k = 0; k < BR_ADAR_PER_SELECT && (chip = chip_at(chips, frame, k)); k++)
        if (!(chip->registers[BR_ADAR_CONFIG] & SDO) == (k == target_of(frame)))
            return 0;
    chip = chip_at(chips, frame, target_of(frame));
    if (!chip || !(frame->header & READ) || br_chips_have_fault(chips, BR_PLANT_CHIP_ID))
        return 0;
    const unsigned address = address_of(chip, frame);
    const br_adar_beam *entry = address & RAM ? ram_entry(chip, address) : NULL;
    if (entry)
        return (uint8_t[]){entry->gain, entry->i, entry->q, 0}[address % 4];
    return address < BR_ADAR_REGISTERS ? chip->registers[address] : 0;
}

static void pins(br_chips *chips, uint32_t before, uint32_t after)
{
    for (size_t k = 0; after & ~before & 1 && k < chips->count; k++)
        latch((br_adar *)chips->state + k, chips->config.end);
}

br_cf br_adar_setting(br_chips *chips, size_t port)
{
    const br_end end = chips->config.end;
    const br_adar *chip = (br_adar *)chips->state + port / BR_ADAR_PORTS;
    const unsigned needed = 7 | 0x40u >> port % BR_ADAR_PORTS;
    const uint8_t mode = chip->registers[BR_ADAR_SWITCH];
    const bool facing = mode & TR_BY_PIN || !!(mode & TR_SENDS) == (end == BR_TX);
    if ((chip->registers[br_adar_sides[end].enables] & needed) != needed ||
        !(mode & br_adar_sides[end].on) || !facing)
        return 0;
    const br_adar_beam beam = chip->latched[port % BR_ADAR_PORTS];
    const float gain = (float)(beam.gain & 0x7F) / 127 * (beam.gain & 0x80 ? 1 : ATTENUATOR);
    return gain * br_complex(br_adar_component(beam.i), br_adar_component(beam.q));
}

const br_chip_model br_adar1000_model = {.name = "ADAR1000",
                                         .ports = BR_ADAR_PORTS,
                                         .size = sizeof(br_adar),
                                         .per_chip = true,
                                         .spi_out = spi_out,
                                         .spi_in = br_adar_spi_in,
                                         .pins = pins,
                                         .setting = br_adar_setting};
