/* Sivers TRX BF/01 (Eder) and its 28 GHz sibling. The vendor's software powers and tunes the chip;
 * this driver owns the beam RAM, the pointer, the index table, the enables and the gain. */
#include "radio/array/eder.h"

#include <stdio.h>
#include <string.h>

#include "radio/array/eder_chip.h"

#define ALL_STAGES 0x1FFFFF
#define USB_KIT "ftdi:"       /* the adapter is on the kit, so its serial number is the kit's */
#define LONGEST_POSTED 100e-6 /* s of SPI clock; longer writes would seldom end within a lead */
#define HALF_CHANNEL 1.08e9   /* Hz: how far the carrier may be from the synthesiser */

enum { RX_ON = 1 << 0, TX_ON = 1 << 1, SWITCHED_BY_PIN = 1 << 3 };
enum { CHIP_ID = 0x00, PLL_DIVIDER = 0x41, TUNE_STATUS = 0xB8 };
static const br_eder_map map_60 = {
    .model = "Sivers Eder 60 GHz",
    .ids = {0x02731803, 0x02741812},
    .has_synthesiser = true,
    .control = 0x1C0,
    .index_table = {0x100, 0x160},
    .enables = {0x1C4, 0x1CA},
    .gain = {0x66, 0xC4},
};

static const br_eder_map map_28 = {
    .model = "Sivers 28 GHz",
    .ids = {0x02521910, 0x02521910},
    .control = 0x1E0,
    .index_table = {0x120, 0x180},
    .enables = {0x1E4, 0x1EA},
    .gain = {0xC6, 0xE4},
};

static br_status check_synthesiser(const br_eder *self, unsigned chip, br_health *health,
                                   br_error *err)
{
    uint8_t tune[4] = {0}, divider = 0;
    if (br_eder_command(self, chip, READ, TUNE_STATUS, tune, sizeof tune, err) ||
        br_eder_command(self, chip, READ, PLL_DIVIDER, &divider, 1, err))
        return err->status;
    const unsigned cycles = (unsigned)tune[2] << 8 | tune[3];
    const bool locked = tune[0] == 0x7E && tune[1] & 1 && cycles >= 0x7F4 && cycles <= 0x80A;
    const double frequency = (divider + 36) * 270e6;
    const bool near = self->carrier == 0 || fabs(frequency - self->carrier) <= HALF_CHANNEL;
    char name[48];
    br_chip_name(&self->array, chip, "synthesiser", name, sizeof name);
    if (!locked)
        br_health_add(health, name, false,
                      "not locked (status 0x%02X, count 0x%X); run the vendor's bring-up, and "
                      "check the 45 MHz reference",
                      tune[0], cycles);
    else
        br_health_add(health, name, near, "locked at %.2f GHz%s", frequency / 1e9,
                      near ? "" : ", far from the carrier; tune it in the vendor's bring-up");
    return BR_OK;
}

static br_status check_chips(br_array *array, br_health *health, br_error *err)
{
    const br_eder *self = BR_OWNER(br_eder, array, array);
    for (unsigned chip = 0; chip < self->chips; chip++) {
        uint8_t bytes[4] = {0};
        if (br_eder_command(self, chip, READ, CHIP_ID, bytes, sizeof bytes, err))
            return err->status;
        uint32_t id = 0;
        for (size_t i = 0; i < sizeof bytes; i++)
            id = id << 8 | bytes[i];
        const bool known = id == self->map->ids[0] || id == self->map->ids[1];
        char name[48];
        br_chip_name(array, chip, "id", name, sizeof name);
        br_health_add(health, name, known, "0x%08X is %sa %s%s", id, known ? "" : "not ",
                      self->map->model,
                      known ? "" : "; check the power, the reset line and the SPI wiring");
        if (known && self->map->has_synthesiser && check_synthesiser(self, chip, health, err))
            return err->status;
    }
    return BR_OK;
}

/* Tries every chip, whatever becomes of the others. */
static br_status switch_off(br_array *array, br_error *err)
{
    br_eder *self = BR_OWNER(br_eder, array, array);
    bool failed = false;
    br_eder_flush(self, false,
                  &(br_error){0}); /* so that an earlier write's failure stops nothing */
    for (unsigned chip = 0; chip < self->chips; chip++)
        failed |= br_eder_command(self, chip, CLEAR_BITS, self->map->control,
                                  &(uint8_t){RX_ON | TX_ON | SWITCHED_BY_PIN}, 1, err) != BR_OK;
    return failed ? err->status : BR_OK;
}

/* The control register is written whole: sending and receiving at once may harm the chip. */
static br_status switch_on(br_eder *self, const br_array_config *config, br_error *err)
{
    const br_eder_map *map = self->map;
    const br_eder_config *own = config->own;
    const br_end end = config->end;
    uint8_t stages[] = {ALL_STAGES >> 16, ALL_STAGES >> 8 & 0xFF, ALL_STAGES & 0xFF};
    if ((self->pins.count && br_pins_write(&self->pins, BR_AT_ONCE, 0, ~0u, err)) ||
        br_eder_write_byte(self, map->index_table[end] + REWIND_ENTRY, 0, err) ||
        (own->step_config != BR_UNSET &&
         br_eder_write_byte(self, map->index_table[end] + STEP_CONFIG, own->step_config, err)) ||
        (config->gain != BR_UNSET && br_eder_write_byte(self, map->gain[end], config->gain, err)) ||
        br_eder_write_all(self, map->enables[end], stages, sizeof stages, err) ||
        br_eder_write_byte(self, map->control, end == BR_TX ? TX_ON : RX_ON, err))
        return err->status;
    return br_eder_flush(self, false, err);
}

/* The vendor's beam books show that the transmitter turns phases against the receiver. */
static const br_cf *responses(br_arena *arena, br_end end)
{
    const float middle = (LEVELS - 1) / 2.f, turn = end == BR_TX ? -1 : 1;
    br_cf *all = BR_NEW(arena, br_cf, LEVELS * LEVELS);
    for (int q = 0; all && q < LEVELS; q++)
        for (int i = 0; i < LEVELS; i++)
            all[q * LEVELS + i] = br_complex((float)i / middle - 1, turn * ((float)q / middle - 1));
    return all;
}

static br_status open_chips(const br_eder_map *map, const br_array_parts *parts, br_array **out,
                            br_error *err)
{
    const br_array_config *config = parts->config;
    const br_eder_config *own = config->own;
    br_eder *self = BR_NEW(parts->arena, br_eder, 1);
    const size_t chips = br_elements(parts->info.geometry) / PORTS;
    uint8_t *ram = BR_NEW(parts->arena, uint8_t, chips * ROWS * ROW_BYTES);
    const br_cf *nominal = responses(parts->arena, config->end);
    if (br_arena_check(parts->arena, err))
        return err->status;
    *self = (br_eder){
        .array = {&self->ops, parts->info},
        .ops = br_eder_beam_ops,
        .map = map,
        .spi = parts->spi,
        .pins = parts->pins,
        .chips = (unsigned)chips,
        .ram = ram,
        .timeout = config->timeout,
        .carrier = parts->carrier,
        .first_entry = own->first_entry,
        .most_posted =
            parts->spi->ops->flush ? (size_t)(LONGEST_POSTED * config->spi_clock / 8) : 0,
        .home = NO_ROW,
        .selected = NO_ROW,
        .next_entry = ROWS,
    };
    self->ops.health = check_chips;
    self->ops.switch_off = switch_off;
    memset(self->table, NO_ROW, sizeof self->table);

    br_array_info *info = &self->array.info;
    snprintf(info->model, sizeof info->model, "%s", self->map->model);
    if (config->bus && !strncmp(config->bus, USB_KIT, strlen(USB_KIT)))
        snprintf(info->serial, sizeof info->serial, "%s", config->bus + strlen(USB_KIT));
    info->rows = ROWS;
    info->max_steps = br_min_size(1 + self->pins.queue / 2, ROWS - self->first_entry);
    if (!own->vendor_beams) {
        info->states = LEVELS * LEVELS;
        info->nominal = nominal;
        info->vector_modulator = info->can_mute = true;
    }
    *out = &self->array;
    if (parts->off_only)
        return BR_OK;

    br_health health = {0};
    if (config->read_back && (check_chips(*out, &health, err) || br_health_require(&health, err)))
        return err->status;
    return switch_on(self, config, err);
}

static br_status open_60(const br_array_parts *parts, br_array **out, br_error *err)
{
    return open_chips(&map_60, parts, out, err);
}

static br_status open_28(const br_array_parts *parts, br_array **out, br_error *err)
{
    return open_chips(&map_28, parts, out, err);
}

static void adjust_twin(const br_array_config *config, br_array_twin *twin)
{
    twin->first_entry = ((const br_eder_config *)config->own)->first_entry;
}

#define EDERS "the drivers eder60 and eder28"

static const br_field fields[] = {
    {"vendor_beams", BR_BOOL(br_eder_config, vendor_beams), NULL,
     "Eder: chooses only among the vendor's beams", .after = "gain", .only_for = EDERS},
    {"first_entry", BR_SIZE(br_eder_config, first_entry), NULL,
     "Eder: the index table's entry after the first step", .high = 1, .only_for = EDERS},
    {"step_config", BR_SIZE(br_eder_config, step_config), NULL,
     "Eder: value for the stepping configuration register", .high = 255, .only_for = EDERS},
};
static const br_eder_config defaults = {.step_config = BR_UNSET};

/* What the two chips have in common. */
#define EDER_CLASS(name)                                                                           \
    .keys = BR_SECTION(br_eder_config, fields), .defaults = &defaults,                             \
    .geometry = {.columns = PORTS, .rows = 1}, .ports_per_chip = PORTS, .ports_per_select = PORTS, \
    .family = BR_BUS_SPI, .pin_names = "BF_INC, BF_RST and perhaps BF_RTN", .pin_count = 3,        \
    .last_pin_optional = true, .timed = true, .max_gain = 255, .vector_modulator = true,           \
    .tx_conjugate = true, .beam_ram = {name, .bytes = 2048, .address_shift = 3, .pad_bytes = 1},   \
    .twin_model = (name), .adjust_twin = adjust_twin

const br_array_class br_eder60_class = {EDER_CLASS("eder60"), .open = open_60};

/* The kit's synthesiser has ADBUS5 as its select, and takes the bus while CDBUS1 is low. */
const br_array_class br_eder28_class = {EDER_CLASS("eder28"), .open = open_28,
                                        .ftdi_held = {.first = 1 << 5, .third = 1 << 1}};
