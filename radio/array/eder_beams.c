/* The Eder's beam RAM and index table.
 *
 * A sequence goes into the index table, and BF_INC walks through it. Where BF_RTN is wired, it
 * shows the reference beam, which then takes no entries: a whole sweep fits, and its bursts need no
 * SPI between them. While writes are still on the bus, every pulse that needs them is timed. */
#include <string.h>

#include "radio/array/eder_chip.h"

#define WORD_OFF 0x7DF
#define POINTER_DIRECT 0x80

enum { PIN_INC = 1 << 0, PIN_RST = 1 << 1, PIN_RTN = 1 << 2 };

static const uint16_t beam_ram[BR_ENDS] = {0x800, 0x1000};

/* Writes the rows that wait. Neighbours share a transfer. */
static br_status write_rows(br_eder *self, br_error *err)
{
    self->gathers = false;
    self->unconfirmed_rows |= self->waiting;
    while (self->waiting) {
        const size_t first = (size_t)__builtin_ctzll(self->waiting);
        size_t count = 1;
        while (count < ROWS_AT_ONCE && self->waiting >> first >> count & 1)
            count++;
        const unsigned address = beam_ram[self->array.info.end] + ROW_BYTES * (unsigned)first;
        for (unsigned chip = 0; chip < self->chips; chip++)
            if (br_eder_write_chip(self, chip, address,
                                   self->ram + ((size_t)chip * ROWS + first) * ROW_BYTES,
                                   count * ROW_BYTES, err))
                return err->status;
        self->waiting &= ~(((UINT64_C(1) << count) - 1) << first);
    }
    return BR_OK;
}

static br_status load(br_array *array, size_t row, const br_code *codes, br_error *err)
{
    br_eder *self = BR_OWNER(br_eder, array, array);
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
    if (!self->gathers && (write_rows(self, err) || br_eder_flush(self, false, err)))
        return err->status;
    return BR_OK;
}

static void gather_loads(br_array *array)
{
    BR_OWNER(br_eder, array, array)->gathers = true;
}

/* Payloads often repeat a beam, and each write is a trip over USB. */
static br_status select_row(br_array *array, size_t row, br_error *err)
{
    br_eder *self = BR_OWNER(br_eder, array, array);
    self->next_entry = ROWS;
    const unsigned pointer = self->map->index_table[array->info.end] + POINTER;
    if (write_rows(self, err) ||
        (row != self->selected && br_eder_write_byte(self, pointer, POINTER_DIRECT | row, err)))
        return err->status;
    self->selected = row;
    return br_eder_flush(self, true, err);
}

/* Puts as many rows as fit into the index table, which must then be rewound. Only the span that
 * changes is written. */
static br_status fill_table(br_eder *self, const size_t *rows, size_t count, br_error *err)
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
    return end ? br_eder_write_all(self,
                                   self->map->index_table[self->array.info.end] + (unsigned)first,
                                   self->table + first, end - first, err)
               : BR_OK;
}

static br_status expect(br_array *array, const size_t *rows, size_t count, br_error *err)
{
    br_eder *self = BR_OWNER(br_eder, array, array);
    if (write_rows(self, err))
        return err->status;
    if (self->pins.count < 3) /* BF_RTN is not wired */
        return br_eder_flush(self, false, err);
    if (self->home != rows[0] &&
        br_eder_write_byte(self, self->map->index_table[array->info.end] + HOME_ROW, rows[0], err))
        return err->status;
    self->home = rows[0];
    if (fill_table(self, rows, count, err) || br_eder_flush(self, false, err) ||
        br_pins_pulse(&self->pins, BR_AT_ONCE, PIN_RST, err))
        return err->status;
    self->next_entry = self->first_entry;
    return BR_OK;
}

/* Chooses each step's pin. False unless the index table has these rows from `entry` on. */
static bool plan_steps(br_eder *self, size_t entry, const size_t *rows, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        self->steps[i] = rows[i] == self->home ? PIN_RTN : PIN_INC;
        if (self->steps[i] == PIN_INC && (entry == ROWS || self->table[entry++] != rows[i]))
            return false;
    }
    self->entry_after = entry;
    return true;
}

static br_status take_first_step(const br_eder *self, br_ticks at, br_error *err)
{
    const br_ticks before = at == BR_AT_ONCE ? at : at - 2 * self->pins.pulse;
    if (self->rewinds && br_pins_pulse(&self->pins, before, PIN_RST, err))
        return err->status;
    return br_pins_pulse(&self->pins, at, self->steps[0], err);
}

static br_status prepare(br_array *array, const size_t *rows, size_t count, br_error *err)
{
    br_eder *self = BR_OWNER(br_eder, array, array);
    if (write_rows(self, err))
        return err->status;
    self->rewinds = !plan_steps(self, self->next_entry, rows, count);
    if (self->rewinds) {
        if (fill_table(self, rows, count, err))
            return err->status;
        plan_steps(self, self->first_entry, rows, count);
    }
    self->next_entry = ROWS;
    self->selected = NO_ROW;
    if (br_eder_flush(self, 2 * (count + self->rewinds) <= self->pins.queue, err))
        return err->status;
    self->books_first = self->unconfirmed > 0;
    return self->books_first ? BR_OK : take_first_step(self, BR_AT_ONCE, err);
}

static br_status schedule(br_array *array, const br_ticks *at, size_t count, br_error *err)
{
    br_eder *self = BR_OWNER(br_eder, array, array);
    if (self->books_first && take_first_step(self, at[0], err))
        return err->status;
    for (size_t i = 1; i < count; i++)
        if (br_pins_pulse(&self->pins, at[i], self->steps[i], err))
            return err->status;
    self->next_entry = self->entry_after;
    return BR_OK;
}

static void post_writes(br_array *array)
{
    BR_OWNER(br_eder, array, array)->posts = true;
}

static br_status complete(br_array *array, bool *posted, br_error *err)
{
    br_eder *self = BR_OWNER(br_eder, array, array);
    *posted = self->unconfirmed > 0;
    return br_eder_flush(self, false, err);
}

const br_array_ops br_eder_beam_ops = {.load = load,
                                       .select = select_row,
                                       .prepare = prepare,
                                       .schedule = schedule,
                                       .expect = expect,
                                       .gather_loads = gather_loads,
                                       .post_writes = post_writes,
                                       .complete = complete};
