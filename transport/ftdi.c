/* SPI through FTDI USB adapters: several chip selects of one, or one of each of several. */
#include "base/arena.h"
#include "base/numeric.h"
#include "base/owner.h"
#include "transport/ftdi_adapter.h"

#define SELECT_PINS 5

typedef struct {
    br_arena arena;
    br_spi bus;
    size_t count;
    br_ftdi_adapter adapters[BR_SPI_SELECTS];
    uint8_t select_pins; /* of each adapter */
} ftdi_bus;

/* Gives the adapter and the pin of a chip select, or NULL. */
static br_ftdi_adapter *locate(br_spi *bus, unsigned select, size_t count, unsigned *pin,
                               br_error *err)
{
    ftdi_bus *self = BR_OWNER(ftdi_bus, bus, bus);
    const size_t index = self->count > 1 ? select : 0;
    *pin = BR_FTDI_FIRST_SELECT << (self->count > 1 ? 0 : select % BR_SPI_SELECTS);
    if (index >= self->count || !(*pin & self->select_pins))
        br_error_set(err, BR_INPUT, "FTDI: there is no chip select %u", select);
    else if (!count || count > BR_FTDI_LONGEST_TRANSFER)
        br_error_set(err, BR_INPUT, "FTDI: a transfer has 1 to %d bytes", BR_FTDI_LONGEST_TRANSFER);
    else
        return &self->adapters[index];
    return NULL;
}

static br_status transfer(br_spi *bus, unsigned select, const uint8_t *out, uint8_t *in,
                          size_t count, double timeout_s, br_error *err)
{
    unsigned pin;
    br_ftdi_adapter *adapter = locate(bus, select, count, &pin, err);
    return adapter ? br_ftdi_adapter_transfer(adapter, pin, out, in, count, timeout_s, err)
                   : err->status;
}

static br_status gather(br_spi *bus, unsigned select, const uint8_t *out, size_t count,
                        double timeout_s, br_error *err)
{
    unsigned pin;
    br_ftdi_adapter *adapter = locate(bus, select, count, &pin, err);
    return adapter ? br_ftdi_adapter_gather(adapter, pin, out, count, timeout_s, err) : err->status;
}

/* Several adapters work side by side. Each is tried, whatever becomes of the others. */
static br_status flush(br_spi *bus, bool wait, double timeout_s, br_error *err)
{
    ftdi_bus *self = BR_OWNER(ftdi_bus, bus, bus);
    bool failed = false;
    for (size_t i = 0; i < self->count; i++)
        failed |= br_ftdi_adapter_post(&self->adapters[i], timeout_s, err) != BR_OK;
    for (size_t i = 0; wait && i < self->count; i++)
        failed |= br_ftdi_adapter_await(&self->adapters[i], timeout_s, err) != BR_OK;
    for (size_t i = 0; wait && i < self->count; i++)
        br_ftdi_adapter_settle(&self->adapters[i]);
    return failed ? err->status : BR_OK;
}

static void close_bus(br_spi *bus)
{
    ftdi_bus *self = BR_OWNER(ftdi_bus, bus, bus);
    for (size_t i = 0; i < self->count; i++)
        br_ftdi_adapter_close(&self->adapters[i]);
    br_arena_free(&self->arena);
}

br_status br_spi_open_ftdi(const char *const *serials, size_t count, size_t selects,
                           double clock_hz, br_ftdi_held held, br_spi **out, br_error *err)
{
    static const br_spi_ops ops = {transfer, close_bus, gather, flush};
    if (count > BR_SPI_SELECTS || (count > 1 ? selects != count : selects > SELECT_PINS))
        return br_fail(err, BR_INPUT,
                       "FTDI: %zu chip selects need one adapter each, or one adapter for up to %d",
                       selects, SELECT_PINS);
    ftdi_bus *self = br_arena_object(sizeof *self, err);
    if (!self)
        return err->status;
    self->bus.ops = &ops;
    self->select_pins = (uint8_t)(((1u << (count > 1 ? 1 : selects)) - 1) * BR_FTDI_FIRST_SELECT);
    for (size_t i = 0; i < br_max_size(count, 1); i++) {
        if (br_ftdi_adapter_open(&self->adapters[self->count++], count ? serials[i] : NULL,
                                 self->select_pins, clock_hz, held, err)) {
            close_bus(&self->bus);
            return err->status;
        }
    }
    *out = &self->bus;
    return BR_OK;
}
