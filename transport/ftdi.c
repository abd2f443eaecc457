/* SPI through the MPSSE of an FTDI USB adapter. The adapter's other interfaces are left alone: on a
 * Sivers kit they hold the power and reset lines. */
#include <ftdi.h>
#include <string.h>

#include "base/arena.h"
#include "base/clock.h"
#include "base/numeric.h"
#include "base/owner.h"
#include "transport/spi.h"

#define VENDOR 0x0403
#define FASTEST_CLOCK 30e6 /* Hz */
#define SELECT_PINS 5
#define LONGEST_TRANSFER 256 /* bytes */
#define OPEN_TIMEOUT 1.0     /* s */
#define MOST_BACKLOG 100e-6  /* s; well under the lead of any burst */

enum { PIN_CLOCK = 1 << 0, PIN_MOSI = 1 << 1, PIN_FIRST_SELECT = 1 << 3 };

typedef struct {
    br_arena arena;
    br_spi bus;
    size_t count;
    struct ftdi_context *adapters[BR_SPI_SELECTS];
    uint8_t select_pins; /* of each adapter; they idle high */
    double clock;        /* Hz */
    int64_t busy_until_ns;
} mpsse;

static br_status failed(struct ftdi_context *adapter, br_error *err)
{
    return br_fail(err, BR_DEVICE, "FTDI: %s", ftdi_get_error_string(adapter));
}

static br_status put(struct ftdi_context *adapter, const uint8_t *bytes, size_t count,
                     double timeout_s, br_error *err)
{
    adapter->usb_write_timeout = adapter->usb_read_timeout = (int)ceil(1e3 * timeout_s);
    return ftdi_write_data(adapter, bytes, (int)count) == (int)count ? BR_OK : failed(adapter, err);
}

/* Each read waits for the adapter's latency timer, and may bring nothing. */
static br_status get(struct ftdi_context *adapter, uint8_t *bytes, size_t count, double timeout_s,
                     br_error *err)
{
    const int64_t start = br_clock_ns();
    for (size_t have = 0; have < count;) {
        const int got = ftdi_read_data(adapter, bytes + have, (int)(count - have));
        if (got < 0)
            return failed(adapter, err);
        if (!got && br_seconds_since(start) > timeout_s)
            return br_fail(err, BR_TIMEOUT, "FTDI: no reply in %g s", timeout_s);
        have += (size_t)got;
    }
    return BR_OK;
}

/* Appends a command that holds the clock low, and all selects high but `low`. */
static uint8_t *set_selects(const mpsse *self, unsigned low, uint8_t *next)
{
    *next++ = SET_BITS_LOW;
    *next++ = self->select_pins & (uint8_t)~low;
    *next++ = self->select_pins | PIN_CLOCK | PIN_MOSI;
    return next;
}

/* A write returns once the adapter has the bytes, not once the chip has. At a slow clock they would
 * pile up, and a burst could start before its beam stands. */
static void pace(mpsse *self, size_t count)
{
    const int64_t now = br_clock_ns();
    const double backlog =
        fmax(0, 1e-9 * (double)(self->busy_until_ns - now)) + 8 * (double)count / self->clock;
    self->busy_until_ns = now + (int64_t)(1e9 * backlog);
    if (backlog > MOST_BACKLOG)
        br_sleep(backlog);
}

static br_status transfer(br_spi *bus, unsigned select, const uint8_t *out, uint8_t *in,
                          size_t count, double timeout_s, br_error *err)
{
    mpsse *self = BR_OWNER(mpsse, bus, bus);
    const size_t index = self->count > 1 ? select : 0;
    const unsigned pin = (unsigned)PIN_FIRST_SELECT
                         << (self->count > 1 ? 0 : select % BR_SPI_SELECTS);
    if (index >= self->count || !(pin & self->select_pins))
        return br_fail(err, BR_INPUT, "FTDI: there is no chip select %u", select);
    if (!count || count > LONGEST_TRANSFER)
        return br_fail(err, BR_INPUT, "FTDI: a transfer has 1 to %d bytes", LONGEST_TRANSFER);

    uint8_t commands[LONGEST_TRANSFER + 10];
    uint8_t *next = set_selects(self, pin, commands);
    *next++ = MPSSE_DO_WRITE | MPSSE_WRITE_NEG | (in ? MPSSE_DO_READ : 0);
    *next++ = (uint8_t)(count - 1);
    *next++ = 0;
    memcpy(next, out, count);
    next = set_selects(self, 0, next + count);
    if (in)
        *next++ = SEND_IMMEDIATE;
    if (put(self->adapters[index], commands, (size_t)(next - commands), timeout_s, err))
        return err->status;
    if (in)
        return get(self->adapters[index], in, count, timeout_s, err);
    pace(self, count);
    return BR_OK;
}

static void close_bus(br_spi *bus)
{
    mpsse *self = BR_OWNER(mpsse, bus, bus);
    for (size_t i = 0; i < self->count; i++)
        ftdi_free(self->adapters[i]);
    br_arena_free(&self->arena);
}

static br_status find(struct ftdi_context *adapter, const char *serial, br_error *err)
{
    static const int products[] = {0x6011, 0x6010, 0x6014}; /* FT4232H, FT2232H, FT232H */
    const int absent = -3;
    int result = absent;
    ftdi_set_interface(adapter, INTERFACE_A);
    for (size_t i = 0; i < BR_COUNT(products) && result == absent; i++)
        result = ftdi_usb_open_desc(adapter, VENDOR, products[i], NULL, serial);
    if (result)
        return br_fail(err, BR_DEVICE,
                       "FTDI %s: %s; check the cable, the udev rules, and that the vendor's "
                       "software has let go of it",
                       serial ? serial : "adapter", ftdi_get_error_string(adapter));
    return BR_OK;
}

static br_status add_adapter(mpsse *self, const char *serial, double clock_hz, br_error *err)
{
    struct ftdi_context *adapter = ftdi_new();
    if (!adapter)
        return br_fail(err, BR_DEVICE, "FTDI: USB is not available");
    self->adapters[self->count++] = adapter;
    if (find(adapter, serial, err))
        return err->status;
    if (ftdi_set_latency_timer(adapter, 1) || ftdi_set_bitmode(adapter, 0, BITMODE_RESET) ||
        ftdi_set_bitmode(adapter, 0, BITMODE_MPSSE) || ftdi_tcioflush(adapter))
        return failed(adapter, err);

    /* Rounded so that the clock is never faster than asked. */
    const unsigned divisor = (unsigned)br_clamp(ceil(FASTEST_CLOCK / clock_hz) - 1, 0, UINT16_MAX);
    self->clock = FASTEST_CLOCK / (divisor + 1);
    uint8_t commands[10] = {
        DIS_DIV_5,        DIS_ADAPTIVE,           DIS_3_PHASE, LOOPBACK_END, TCK_DIVISOR,
        (uint8_t)divisor, (uint8_t)(divisor >> 8)};
    set_selects(self, 0, commands + 7);
    return put(adapter, commands, sizeof commands, OPEN_TIMEOUT, err);
}

br_status br_spi_open_ftdi(const char *const *serials, size_t count, size_t selects,
                           double clock_hz, br_spi **out, br_error *err)
{
    static const br_spi_ops ops = {.transfer = transfer, .close = close_bus};
    if (count > BR_SPI_SELECTS || (count > 1 ? selects != count : selects > SELECT_PINS))
        return br_fail(err, BR_INPUT,
                       "FTDI: %zu chip selects need one adapter each, or one adapter for up to %d",
                       selects, SELECT_PINS);
    mpsse *self = br_arena_object(sizeof *self, err);
    if (!self)
        return err->status;
    self->bus.ops = &ops;
    self->select_pins = (uint8_t)(((1u << (count > 1 ? 1 : selects)) - 1) * PIN_FIRST_SELECT);
    for (size_t i = 0; i < br_max_size(count, 1); i++) {
        if (add_adapter(self, count ? serials[i] : NULL, clock_hz, err)) {
            close_bus(&self->bus);
            return err->status;
        }
    }
    *out = &self->bus;
    return BR_OK;
}
