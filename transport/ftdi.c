/* SPI through the MPSSE of an FTDI USB adapter. The adapter's second interface is left alone: on a
 * Sivers kit it holds the power and reset lines. */
#include <libusb.h>
#include <string.h>

#include "base/arena.h"
#include "base/clock.h"
#include "base/numeric.h"
#include "base/owner.h"
#include "transport/ftdi_search.h"
#include "transport/spi.h"

#define BAD_COMMAND 0xAA
#define BAD_COMMAND_REPLY 0xFAAA
#define FASTEST_CLOCK 30e6 /* Hz */
#define SELECT_PINS 5
#define LONGEST_TRANSFER 256  /* bytes */
#define MOST_STALE 4096       /* bytes; the largest adapter's buffer */
#define MOST_GATHERED 4096    /* bytes of commands */
#define FRAME_COMMANDS 10     /* bytes round those of a transfer */
#define OPEN_TIMEOUT 1.0      /* s */
#define SHORTEST_SLEEP 200e-6 /* s; the kernel would overshoot a shorter one by too much */

enum { PIN_CLOCK = 1 << 0, PIN_MOSI = 1 << 1, PIN_FIRST_SELECT = 1 << 3 };

typedef struct {
    struct ftdi_context *context;
    uint8_t high_pins; /* between transfers */
    bool in_step;      /* no byte of an earlier reply is still to come */

    uint8_t gathered[MOST_GATHERED];
    size_t gathered_count, clocked; /* bytes of commands, and those among them for the chips */
    struct libusb_transfer *posted; /* takes them to the adapter */
    bool in_flight;
    int ended; /* libusb has finished with it */
} adapter;

typedef struct {
    br_arena arena;
    br_spi bus;
    size_t count;
    adapter adapters[BR_SPI_SELECTS];
    uint8_t select_pins; /* of each adapter */
    double clock;        /* Hz */
} mpsse;

static br_status failed(struct ftdi_context *context, br_error *err)
{
    return br_fail(err, BR_DEVICE, "FTDI: %s", ftdi_get_error_string(context));
}

static br_status put(struct ftdi_context *context, const uint8_t *bytes, size_t count,
                     double timeout_s, br_error *err)
{
    context->usb_write_timeout = context->usb_read_timeout = (int)ceil(1e3 * timeout_s);
    return ftdi_write_data(context, bytes, (int)count) == (int)count ? BR_OK : failed(context, err);
}

/* Each read waits for the adapter's latency timer, and may bring nothing. */
static br_status get(struct ftdi_context *context, uint8_t *bytes, size_t count, double timeout_s,
                     br_error *err)
{
    const int64_t start = br_clock_ns();
    for (size_t have = 0; have < count;) {
        const int got = ftdi_read_data(context, bytes + have, (int)(count - have));
        if (got < 0)
            return failed(context, err);
        if (!got && br_seconds_since(start) > timeout_s)
            return br_fail(err, BR_TIMEOUT, "FTDI: no reply in %g s", timeout_s);
        have += (size_t)got;
    }
    return BR_OK;
}

/* As FTDI's AN_135 advises: the MPSSE's answer to a bad command shows that it runs, and that
 * nothing older is on its way. */
static br_status synchronise(adapter *port, double timeout_s, br_error *err)
{
    size_t count = 0;
    if (ftdi_tcioflush(port->context))
        return failed(port->context, err);
    if (put(port->context, (uint8_t[]){BAD_COMMAND, SEND_IMMEDIATE}, 2, timeout_s, err))
        return err->status;
    for (uint16_t last = 0; last != BAD_COMMAND_REPLY;) {
        uint8_t byte = 0;
        if (get(port->context, &byte, 1, timeout_s, err))
            return err->status;
        last = (uint16_t)(last << 8 | byte);
        if (++count > MOST_STALE)
            return br_fail(err, BR_DEVICE, "FTDI: the adapter sends data that nobody asked for");
    }
    port->in_step = true;
    return BR_OK;
}

/* Appends a command that holds the clock low, and all selects high but `low`. */
static uint8_t *set_selects(const adapter *port, unsigned low, uint8_t *next)
{
    *next++ = SET_BITS_LOW;
    *next++ = port->high_pins & (uint8_t)~low;
    *next++ = port->high_pins | PIN_CLOCK | PIN_MOSI;
    return next;
}

/* Writes the commands of one transfer, and returns their count. */
static size_t encode(const adapter *port, unsigned pin, const uint8_t *out, size_t count,
                     bool reads, uint8_t *commands)
{
    uint8_t *next = set_selects(port, pin, commands);
    *next++ = MPSSE_DO_WRITE | MPSSE_WRITE_NEG | (reads ? MPSSE_DO_READ : 0);
    *next++ = (uint8_t)(count - 1);
    *next++ = 0;
    memcpy(next, out, count);
    next = set_selects(port, 0, next + count);
    if (reads)
        *next++ = SEND_IMMEDIATE;
    return (size_t)(next - commands);
}

/* A write ends once the adapter has the bytes, not once the chip has. */
static void await_clock(const mpsse *self, size_t bytes)
{
    const double seconds = 8 * (double)bytes / self->clock;
    const int64_t start = br_clock_ns();
    if (seconds > SHORTEST_SLEEP)
        br_sleep(seconds);
    while (br_seconds_since(start) < seconds)
        continue;
}

static void LIBUSB_CALL note_end(struct libusb_transfer *posted)
{
    ((adapter *)posted->user_data)->ended = 1;
}

/* Through libusb itself: libftdi's own asynchronous write starts again after each timeout. */
static br_status post(adapter *port, double timeout_s, br_error *err)
{
    if (port->in_flight || !port->gathered_count)
        return BR_OK;
    libusb_fill_bulk_transfer(
        port->posted, port->context->usb_dev, (unsigned char)port->context->in_ep, port->gathered,
        (int)port->gathered_count, note_end, port, (unsigned)ceil(1e3 * timeout_s));
    port->ended = 0;
    port->gathered_count = 0;
    const int code = libusb_submit_transfer(port->posted);
    port->in_flight = code == 0;
    return code ? br_fail(err, BR_DEVICE, "FTDI: %s", libusb_strerror(code)) : BR_OK;
}

/* libusb ends a transfer at its timeout, so the longer limit here is for when libusb fails. */
static br_status await_posted(adapter *port, double timeout_s, br_error *err)
{
    if (!port->in_flight)
        return BR_OK;
    for (const int64_t start = br_clock_ns();
         !port->ended && br_seconds_since(start) < timeout_s + OPEN_TIMEOUT;)
        libusb_handle_events_timeout_completed(port->context->usb_ctx,
                                               &(struct timeval){.tv_usec = 10000}, &port->ended);
    port->in_flight = !port->ended;
    if (port->in_flight || port->posted->status == LIBUSB_TRANSFER_TIMED_OUT)
        return br_fail(err, BR_TIMEOUT, "FTDI: the adapter took no write in %g s", timeout_s);
    if (port->posted->status != LIBUSB_TRANSFER_COMPLETED)
        return br_fail(err, BR_DEVICE, "FTDI: a write failed with %s",
                       libusb_error_name((int)port->posted->status));
    return BR_OK;
}

/* Several adapters work side by side. Each is tried, whatever becomes of the others. */
static br_status flush(br_spi *bus, bool wait, double timeout_s, br_error *err)
{
    mpsse *self = BR_OWNER(mpsse, bus, bus);
    bool failed = false;
    size_t longest = 0;
    for (size_t i = 0; i < self->count; i++)
        failed |= post(&self->adapters[i], timeout_s, err) != BR_OK;
    for (adapter *port = self->adapters; wait && port < self->adapters + self->count; port++) {
        failed |= await_posted(port, timeout_s, err) != BR_OK;
        longest = br_max_size(longest, port->clocked);
        port->clocked = 0;
    }
    await_clock(self, longest);
    return failed ? err->status : BR_OK;
}

static br_status locate(mpsse *self, unsigned select, size_t count, adapter **port, unsigned *pin,
                        br_error *err)
{
    const size_t index = self->count > 1 ? select : 0;
    *pin = (unsigned)PIN_FIRST_SELECT << (self->count > 1 ? 0 : select % BR_SPI_SELECTS);
    if (index >= self->count || !(*pin & self->select_pins))
        return br_fail(err, BR_INPUT, "FTDI: there is no chip select %u", select);
    if (!count || count > LONGEST_TRANSFER)
        return br_fail(err, BR_INPUT, "FTDI: a transfer has 1 to %d bytes", LONGEST_TRANSFER);
    *port = &self->adapters[index];
    return BR_OK;
}

static br_status gather(br_spi *bus, unsigned select, const uint8_t *out, size_t count,
                        double timeout_s, br_error *err)
{
    adapter *port;
    unsigned pin;
    if (locate(BR_OWNER(mpsse, bus, bus), select, count, &port, &pin, err))
        return err->status;
    const bool full = port->gathered_count + count + FRAME_COMMANDS > MOST_GATHERED;
    if ((full || port->in_flight) && flush(bus, true, timeout_s, err))
        return err->status;
    port->gathered_count +=
        encode(port, pin, out, count, false, port->gathered + port->gathered_count);
    port->clocked += count;
    return BR_OK;
}

static br_status transfer(br_spi *bus, unsigned select, const uint8_t *out, uint8_t *in,
                          size_t count, double timeout_s, br_error *err)
{
    mpsse *self = BR_OWNER(mpsse, bus, bus);
    adapter *port;
    unsigned pin;
    if (locate(self, select, count, &port, &pin, err) || flush(bus, true, timeout_s, err) ||
        (in && !port->in_step && synchronise(port, timeout_s, err)))
        return err->status;
    uint8_t commands[LONGEST_TRANSFER + FRAME_COMMANDS];
    if (put(port->context, commands, encode(port, pin, out, count, in, commands), timeout_s, err) ||
        (in && get(port->context, in, count, timeout_s, err))) {
        port->in_step = false;
        return err->status;
    }
    await_clock(self, in ? 0 : count);
    return BR_OK;
}

static void close_bus(br_spi *bus)
{
    mpsse *self = BR_OWNER(mpsse, bus, bus);
    flush(bus, true, OPEN_TIMEOUT, &(br_error){0});
    for (adapter *port = self->adapters; port < self->adapters + self->count; port++) {
        if (!port->in_flight) /* or libusb may still use it */
            libusb_free_transfer(port->posted);
        if (port->context)
            ftdi_free(port->context);
    }
    br_arena_free(&self->arena);
}

/* libftdi resets nothing on closing, so the pins stay driven. */
static br_status hold_third(const char *serial, uint8_t pins, br_error *err)
{
    struct ftdi_context *third;
    br_status status = br_ftdi_open(serial, INTERFACE_C, &third, err);
    if (!status)
        status = ftdi_set_bitmode(third, pins, BITMODE_BITBANG)
                     ? failed(third, err)
                     : put(third, &pins, 1, OPEN_TIMEOUT, err);
    if (third)
        ftdi_free(third);
    return status;
}

static br_status start_mpsse(mpsse *self, adapter *port, double clock_hz, br_error *err)
{
    struct ftdi_context *context = port->context;
    if (context->type == TYPE_2232C)
        return br_fail(err, BR_DEVICE, "FTDI: an FT2232C or D is too old; use an FT2232H");
    if (ftdi_set_latency_timer(context, 1) || ftdi_set_bitmode(context, 0, BITMODE_RESET) ||
        ftdi_set_bitmode(context, 0, BITMODE_MPSSE))
        return failed(context, err);
    if (synchronise(port, OPEN_TIMEOUT, err))
        return err->status;

    /* Rounded so that the clock is never faster than asked. */
    const unsigned divisor = (unsigned)br_clamp(ceil(FASTEST_CLOCK / clock_hz) - 1, 0, UINT16_MAX);
    self->clock = FASTEST_CLOCK / (divisor + 1);
    uint8_t commands[10] = {
        DIS_DIV_5,        DIS_ADAPTIVE,           DIS_3_PHASE, LOOPBACK_END, TCK_DIVISOR,
        (uint8_t)divisor, (uint8_t)(divisor >> 8)};
    set_selects(port, 0, commands + 7);
    return put(context, commands, sizeof commands, OPEN_TIMEOUT, err);
}

static br_status add_adapter(mpsse *self, const char *serial, double clock_hz, br_ftdi_held held,
                             br_error *err)
{
    adapter *port = &self->adapters[self->count++];
    port->posted = libusb_alloc_transfer(0);
    if (!port->posted)
        return br_fail(err, BR_MEMORY, "out of memory");
    if (br_ftdi_open(serial, INTERFACE_A, &port->context, err))
        return err->status;
    if (port->context->type != TYPE_4232H)
        held = (br_ftdi_held){0};
    port->high_pins = self->select_pins | held.first;
    if (held.third && hold_third(serial, held.third, err))
        return err->status;
    return start_mpsse(self, port, clock_hz, err);
}

br_status br_spi_open_ftdi(const char *const *serials, size_t count, size_t selects,
                           double clock_hz, br_ftdi_held held, br_spi **out, br_error *err)
{
    static const br_spi_ops ops = {transfer, close_bus, gather, flush};
    if (count > BR_SPI_SELECTS || (count > 1 ? selects != count : selects > SELECT_PINS))
        return br_fail(err, BR_INPUT,
                       "FTDI: %zu chip selects need one adapter each, or one adapter for up to %d",
                       selects, SELECT_PINS);
    mpsse *self = br_arena_object(sizeof *self, err);
    if (!self)
        return err->status;
    self->bus.ops = &ops;
    self->clock = clock_hz;
    self->select_pins = (uint8_t)(((1u << (count > 1 ? 1 : selects)) - 1) * PIN_FIRST_SELECT);
    for (size_t i = 0; i < br_max_size(count, 1); i++) {
        if (add_adapter(self, count ? serials[i] : NULL, clock_hz, held, err)) {
            close_bus(&self->bus);
            return err->status;
        }
    }
    *out = &self->bus;
    return BR_OK;
}
