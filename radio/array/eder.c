/* Sivers TRX BF/01 (Eder) and its 28 GHz sibling. The vendor's software powers and tunes the chip;
 * this driver owns the beam RAM, the pointer, the index table, the enables and the gain.
 *
 * A sequence goes into the index table, and BF_INC walks through it. Where BF_RTN is wired, it
 * shows the reference beam, which then takes no entries: a whole sweep fits, and its bursts need no
 * SPI between them. */
#include "radio/array/eder.h"

#include <stdio.h>
#include <string.h>

#define PORTS 16
#define ROWS 64
#define ROW_BYTES 32
#define ROWS_AT_ONCE 7 /* which fit a transfer of 256 bytes */
#define LEVELS 64      /* of I and of Q; a code is Q * LEVELS + I */
#define NO_ROW 0xFF
#define WORD_OFF 0x7DF
#define POINTER_DIRECT 0x80
#define ALL_STAGES 0x1FFFFF
#define USB_KIT "ftdi:"     /* the adapter is on the kit, so its serial number is the kit's */
#define HALF_CHANNEL 1.08e9 /* Hz: how far the carrier may be from the synthesiser */

enum { WRITE, CLEAR_BITS, SET_BITS, TOGGLE_BITS, READ };
enum { PIN_INC = 1 << 0, PIN_RST = 1 << 1, PIN_RTN = 1 << 2 };
enum { RX_ON = 1 << 0, TX_ON = 1 << 1, SWITCHED_BY_PIN = 1 << 3 };
enum { CHIP_ID = 0x00, PLL_DIVIDER = 0x41, TUNE_STATUS = 0xB8 };
enum {
    REWIND_ENTRY = 0x40,
    HOME_ROW = 0x41,
    POINTER = 0x42,
    STEP_CONFIG = 0x43
}; /* after the start of an index table */

/* Addresses. */
typedef struct {
    const char *model;
    uint32_t ids[2];
    bool has_synthesiser;
    uint16_t control, index_table[BR_ENDS], enables[BR_ENDS], gain[BR_ENDS];
} register_map;

static const uint16_t beam_ram[BR_ENDS] = {0x800, 0x1000};

static const register_map map_60 = {
    .model = "Sivers Eder 60 GHz",
    .ids = {0x02731803, 0x02741812},
    .has_synthesiser = true,
    .control = 0x1C0,
    .index_table = {0x100, 0x160},
    .enables = {0x1C4, 0x1CA},
    .gain = {0x66, 0xC4},
};

static const register_map map_28 = {
    .model = "Sivers 28 GHz",
    .ids = {0x02521910, 0x02521910},
    .control = 0x1E0,
    .index_table = {0x120, 0x180},
    .enables = {0x1E4, 0x1EA},
    .gain = {0xC6, 0xE4},
};

typedef struct {
    br_array array;
    const register_map *map;
    br_spi *spi;
    br_pins pins;
    unsigned chips;
    double timeout, carrier;
    size_t first_entry;
    uint8_t table[ROWS]; /* the index table as last written, or NO_ROW */
    size_t home;         /* the row that BF_RTN shows, or NO_ROW */
    size_t selected;     /* the row that the pointer shows, or NO_ROW */
    size_t next_entry;   /* that BF_INC will show; ROWS if it is unknown */
    size_t entry_after;  /* the same once the prepared steps have run */
    uint8_t steps[ROWS]; /* the pin of each prepared step */
    uint8_t *ram;        /* [chips][ROWS][ROW_BYTES] as loaded */
    uint64_t waiting;    /* a bit for each row of it that is still to be written */
    bool gathers;        /* loads wait */
} eder;

/* A read clocks `count` bytes into `data`; the other commands send them, and one pad byte. */
static br_status command(const eder *self, unsigned chip, unsigned kind, unsigned address,
                         uint8_t *data, size_t count, br_error *err)
{
    const unsigned header = address << 3 | kind;
    uint8_t out[2 + ROWS_AT_ONCE * ROW_BYTES + 1] = {(uint8_t)(header >> 8), (uint8_t)header},
                                               in[sizeof out];
    const bool reads = kind == READ;
    if (!reads)
        memcpy(out + 2, data, count);
    if (self->spi->ops->transfer(self->spi, chip, out, reads ? in : NULL, 2 + count + !reads,
                                 self->timeout, err))
        return err->status;
    if (reads)
        memcpy(data, in + 2, count);
    return BR_OK;
}

static br_status write_all(const eder *self, unsigned address, uint8_t *data, size_t count,
                           br_error *err)
{
    for (unsigned chip = 0; chip < self->chips; chip++)
        if (command(self, chip, WRITE, address, data, count, err))
            return err->status;
    return BR_OK;
}

static br_status write_byte(const eder *self, unsigned address, size_t value, br_error *err)
{
    return write_all(self, address, &(uint8_t){(uint8_t)value}, 1, err);
}

/* Writes the rows that wait. Neighbours share a transfer, since each costs a trip over USB. */
static br_status write_rows(eder *self, br_error *err)
{
    self->gathers = false;
    while (self->waiting) {
        const size_t first = (size_t)__builtin_ctzll(self->waiting);
        size_t count = 1;
        while (count < ROWS_AT_ONCE && self->waiting >> first >> count & 1)
            count++;
        const unsigned address = beam_ram[self->array.info.end] + ROW_BYTES * (unsigned)first;
        for (unsigned chip = 0; chip < self->chips; chip++)
            if (command(self, chip, WRITE, address,
                        self->ram + ((size_t)chip * ROWS + first) * ROW_BYTES, count * ROW_BYTES,
                        err))
                return err->status;
        self->waiting &= ~(((UINT64_C(1) << count) - 1) << first);
    }
    return BR_OK;
}

static br_status load(br_array *array, size_t row, const br_code *codes, br_error *err)
{
    eder *self = BR_OWNER(eder, array, array);
    for (size_t chip = 0; chip < self->chips; chip++, codes += PORTS) {
        uint8_t *bytes = self->ram + (chip * ROWS + row) * ROW_BYTES;
        for (size_t port = 0; port < PORTS; port++) {
            const br_code word = codes[port] == BR_CODE_OFF ? WORD_OFF : codes[port];
            uint8_t *place = bytes + 2 * (PORTS - 1 - port); /* the last port comes first */
            place[0] = (uint8_t)(word >> 8);
            place[1] = (uint8_t)word;
        }
    }
    self->waiting |= UINT64_C(1) << row;
    if (row == self->selected) /* the chip shows a copy of the row */
        self->selected = NO_ROW;
    return self->gathers ? BR_OK : write_rows(self, err);
}

static void gather_loads(br_array *array)
{
    BR_OWNER(eder, array, array)->gathers = true;
}

/* Payloads often repeat a beam, and each write is a trip over USB. */
static br_status select_row(br_array *array, size_t row, br_error *err)
{
    eder *self = BR_OWNER(eder, array, array);
    self->next_entry = ROWS;
    if (write_rows(self, err))
        return err->status;
    if (row == self->selected)
        return BR_OK;
    self->selected = NO_ROW;
    if (write_byte(self, self->map->index_table[array->info.end] + POINTER, POINTER_DIRECT | row,
                   err))
        return err->status;
    self->selected = row;
    return BR_OK;
}

/* Puts as many rows as fit into the index table, and rewinds it. Only the span that changes is
 * written. */
static br_status fill_table(eder *self, const size_t *rows, size_t count, br_error *err)
{
    size_t first = ROWS, end = 0;
    self->next_entry = ROWS;
    self->selected = NO_ROW;
    for (size_t i = 0, entry = self->first_entry; i < count && entry < ROWS; i++) {
        if (rows[i] == self->home)
            continue;
        if (self->table[entry] != rows[i]) {
            first = br_min_size(first, entry);
            end = entry + 1;
        }
        self->table[entry++] = (uint8_t)rows[i];
    }
    if (end && write_all(self, self->map->index_table[self->array.info.end] + (unsigned)first,
                         self->table + first, end - first, err)) {
        memset(self->table, NO_ROW, sizeof self->table);
        return err->status;
    }
    if (br_pins_pulse(&self->pins, BR_AT_ONCE, PIN_RST, err))
        return err->status;
    self->next_entry = self->first_entry;
    return BR_OK;
}

static br_status expect(br_array *array, const size_t *rows, size_t count, br_error *err)
{
    eder *self = BR_OWNER(eder, array, array);
    if (write_rows(self, err))
        return err->status;
    if (self->pins.count < 3) /* BF_RTN is not wired */
        return BR_OK;
    if (self->home != rows[0]) {
        self->home = NO_ROW;
        if (write_byte(self, self->map->index_table[array->info.end] + HOME_ROW, rows[0], err))
            return err->status;
        self->home = rows[0];
    }
    return fill_table(self, rows, count, err);
}

/* Chooses each step's pin. False unless the index table goes on with these rows. */
static bool plan_steps(eder *self, const size_t *rows, size_t count)
{
    size_t entry = self->next_entry;
    for (size_t i = 0; i < count; i++) {
        self->steps[i] = rows[i] == self->home ? PIN_RTN : PIN_INC;
        if (self->steps[i] == PIN_INC && (entry == ROWS || self->table[entry++] != rows[i]))
            return false;
    }
    self->entry_after = entry;
    return true;
}

static br_status prepare(br_array *array, const size_t *rows, size_t count, br_error *err)
{
    eder *self = BR_OWNER(eder, array, array);
    if (write_rows(self, err))
        return err->status;
    if (!plan_steps(self, rows, count)) {
        if (fill_table(self, rows, count, err))
            return err->status;
        plan_steps(self, rows, count);
    }
    self->next_entry = ROWS;
    self->selected = NO_ROW;
    return br_pins_pulse(&self->pins, BR_AT_ONCE, self->steps[0], err);
}

static br_status schedule(br_array *array, const br_ticks *at, size_t count, br_error *err)
{
    eder *self = BR_OWNER(eder, array, array);
    for (size_t i = 1; i < count; i++)
        if (br_pins_pulse(&self->pins, at[i], self->steps[i], err))
            return err->status;
    self->next_entry = self->entry_after;
    return BR_OK;
}

static br_status check_synthesiser(const eder *self, unsigned chip, br_health *health,
                                   br_error *err)
{
    uint8_t tune[4] = {0}, divider = 0;
    if (command(self, chip, READ, TUNE_STATUS, tune, sizeof tune, err) ||
        command(self, chip, READ, PLL_DIVIDER, &divider, 1, err))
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
    const eder *self = BR_OWNER(eder, array, array);
    for (unsigned chip = 0; chip < self->chips; chip++) {
        uint8_t bytes[4] = {0};
        if (command(self, chip, READ, CHIP_ID, bytes, sizeof bytes, err))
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
    const eder *self = BR_OWNER(eder, array, array);
    bool failed = false;
    for (unsigned chip = 0; chip < self->chips; chip++)
        failed |= command(self, chip, CLEAR_BITS, self->map->control,
                          &(uint8_t){RX_ON | TX_ON | SWITCHED_BY_PIN}, 1, err) != BR_OK;
    return failed ? err->status : BR_OK;
}

/* The control register is written whole: sending and receiving at once may harm the chip. */
static br_status switch_on(const eder *self, const br_array_config *config, br_error *err)
{
    const register_map *map = self->map;
    const br_eder_config *own = config->own;
    const br_end end = config->end;
    uint8_t stages[] = {ALL_STAGES >> 16, ALL_STAGES >> 8 & 0xFF, ALL_STAGES & 0xFF};
    if ((self->pins.count && br_pins_write(&self->pins, BR_AT_ONCE, 0, ~0u, err)) ||
        write_byte(self, map->index_table[end] + REWIND_ENTRY, 0, err) ||
        (own->step_config != BR_UNSET &&
         write_byte(self, map->index_table[end] + STEP_CONFIG, own->step_config, err)) ||
        (config->gain != BR_UNSET && write_byte(self, map->gain[end], config->gain, err)) ||
        write_all(self, map->enables[end], stages, sizeof stages, err))
        return err->status;
    return write_byte(self, map->control, end == BR_TX ? TX_ON : RX_ON, err);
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

static br_status open_chips(const register_map *map, const br_array_parts *parts, br_array **out,
                            br_error *err)
{
    static const br_array_ops ops = {.load = load,
                                     .select = select_row,
                                     .prepare = prepare,
                                     .schedule = schedule,
                                     .health = check_chips,
                                     .expect = expect,
                                     .switch_off = switch_off,
                                     .gather_loads = gather_loads};
    const br_array_config *config = parts->config;
    const br_eder_config *own = config->own;
    eder *self = BR_NEW(parts->arena, eder, 1);
    const size_t chips = br_elements(parts->info.geometry) / PORTS;
    uint8_t *ram = BR_NEW(parts->arena, uint8_t, chips * ROWS * ROW_BYTES);
    const br_cf *nominal = responses(parts->arena, config->end);
    if (br_arena_check(parts->arena, err))
        return err->status;
    *self = (eder){
        .array = {&ops, parts->info},
        .map = map,
        .spi = parts->spi,
        .pins = parts->pins,
        .chips = (unsigned)chips,
        .ram = ram,
        .timeout = config->timeout,
        .carrier = parts->carrier,
        .first_entry = own->first_entry,
        .home = NO_ROW,
        .selected = NO_ROW,
        .next_entry = ROWS,
    };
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
