/* The adapter's second interface is left alone: on a Sivers kit it holds the power and reset lines.
 */
#include "transport/ftdi_adapter.h"

#include <libusb.h>
#include <string.h>

#include "base/clock.h"
#include "base/numeric.h"
#include "transport/ftdi_search.h"

#define BAD_COMMAND 0xAA
#define BAD_COMMAND_REPLY 0xFAAA
#define FASTEST_CLOCK 30e6 /* Hz */
#define MOST_STALE 4096    /* bytes; the largest adapter's buffer */
#define FRAME_COMMANDS 10  /* bytes round those of a transfer */
#define PAUSE_COMMANDS 4   /* which hold the selects high for about 1 us between gathered frames */
#define PAUSE 1e-6         /* s */
#define OPEN_TIMEOUT 1.0   /* s */
#define SHORTEST_SLEEP 200e-6 /* s; the kernel would overshoot a shorter one by too much */

enum { PIN_CLOCK = 1 << 0, PIN_MOSI = 1 << 1 };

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
static br_status synchronise(br_ftdi_adapter *self, double timeout_s, br_error *err)
{
    size_t count = 0;
    if (ftdi_tcioflush(self->context))
        return failed(self->context, err);
    if (put(self->context, (uint8_t[]){BAD_COMMAND, SEND_IMMEDIATE}, 2, timeout_s, err))
        return err->status;
    for (uint16_t last = 0; last != BAD_COMMAND_REPLY;) {
        uint8_t byte = 0;
        if (get(self->context, &byte, 1, timeout_s, err))
            return err->status;
        last = (uint16_t)(last << 8 | byte);
        if (++count > MOST_STALE)
            return br_fail(err, BR_DEVICE, "FTDI: the adapter sends data that nobody asked for");
    }
    return BR_OK;
}

/* Appends a command that holds the clock low, and all selects high but `low`. */
static uint8_t *set_selects(const br_ftdi_adapter *self, unsigned low, uint8_t *next)
{
    *next++ = SET_BITS_LOW;
    *next++ = self->high_pins & (uint8_t)~low;
    *next++ = self->high_pins | PIN_CLOCK | PIN_MOSI;
    return next;
}

/* Writes the commands of one transfer, and returns their count. */
static size_t encode(const br_ftdi_adapter *self, unsigned pin, const uint8_t *out, size_t count,
                     bool reads, uint8_t *commands)
{
    uint8_t *next = set_selects(self, pin, commands);
    *next++ = MPSSE_DO_WRITE | MPSSE_WRITE_NEG | (reads ? MPSSE_DO_READ : 0);
    *next++ = (uint8_t)(count - 1);
    *next++ = 0;
    memcpy(next, out, count);
    next = set_selects(self, 0, next + count);
    if (reads)
        *next++ = SEND_IMMEDIATE;
    return (size_t)(next - commands);
}

/* Leaving the MPSSE's mode drops any command that it has begun. What still waits in its buffer is
 * purged first, or it would then run as commands. */
static br_status enter_mpsse(struct ftdi_context *context, br_error *err)
{
    context->usb_write_timeout = context->usb_read_timeout = (int)(1e3 * OPEN_TIMEOUT);
    if (ftdi_set_latency_timer(context, 1) || ftdi_set_bitmode(context, 0, BITMODE_RESET) ||
        ftdi_tcioflush(context) || ftdi_set_bitmode(context, 0, BITMODE_MPSSE))
        return failed(context, err);
    return BR_OK;
}

static br_status set_clock_and_pins(const br_ftdi_adapter *self, br_error *err)
{
    uint8_t commands[10] = {DIS_DIV_5,
                            DIS_ADAPTIVE,
                            DIS_3_PHASE,
                            LOOPBACK_END,
                            TCK_DIVISOR,
                            (uint8_t)self->divisor,
                            (uint8_t)(self->divisor >> 8)};
    set_selects(self, 0, commands + 7);
    return put(self->context, commands, sizeof commands, OPEN_TIMEOUT, err);
}

static double clocking_time(const br_ftdi_adapter *self, size_t bytes)
{
    return 8 * (double)bytes * (self->divisor + 1) / FASTEST_CLOCK;
}

/* Readies the adapter for the `next` commands. One that gives no reply may still take them, and
 * they may switch an array off. So they are then sent here, although the call fails. */
static br_status start_mpsse(br_ftdi_adapter *self, const uint8_t *next, size_t count,
                             br_error *err)
{
    if (enter_mpsse(self->context, err))
        return err->status;
    if (synchronise(self, OPEN_TIMEOUT, err)) {
        br_error later = {0};
        if (count && !set_clock_and_pins(self, &later) &&
            !put(self->context, next, count, OPEN_TIMEOUT, &later))
            br_sleep(clocking_time(self, count)); /* or the next restart would cut them short */
        return err->status;
    }
    if (set_clock_and_pins(self, err))
        return err->status;
    self->cut_short = false;
    return BR_OK;
}

/* A write ends once the adapter has the bytes, not once the chip has. */
static void note_clocking(br_ftdi_adapter *self, double seconds)
{
    self->ready_ns = br_clock_ns() + (int64_t)(1e9 * seconds);
}

void br_ftdi_adapter_settle(const br_ftdi_adapter *self)
{
    const double left = -br_seconds_since(self->ready_ns);
    if (left > SHORTEST_SLEEP)
        br_sleep(left);
    while (br_clock_ns() < self->ready_ns)
        continue;
}

static void LIBUSB_CALL note_end(struct libusb_transfer *posted)
{
    ((br_ftdi_adapter *)posted->user_data)->ended = 1;
}

/* Through libusb itself: libftdi's own asynchronous write starts again after each timeout. */
br_status br_ftdi_adapter_post(br_ftdi_adapter *self, double timeout_s, br_error *err)
{
    const size_t count = self->gathered_count;
    self->gathered_count = 0;
    if (!count)
        return BR_OK;
    if (self->cut_short && start_mpsse(self, self->gathered, count, err))
        return err->status;
    libusb_fill_bulk_transfer(self->posted, self->context->usb_dev,
                              (unsigned char)self->context->in_ep, self->gathered, (int)count,
                              note_end, self, (unsigned)ceil(1e3 * timeout_s));
    self->ended = 0;
    const int code = libusb_submit_transfer(self->posted);
    self->in_flight = code == 0;
    self->cut_short = code != 0;
    return code ? br_fail(err, BR_DEVICE, "FTDI: %s", libusb_strerror(code)) : BR_OK;
}

static void handle_events(br_ftdi_adapter *self, double most_s)
{
    for (const int64_t start = br_clock_ns(); !self->ended && br_seconds_since(start) < most_s;)
        libusb_handle_events_timeout_completed(self->context->usb_ctx,
                                               &(struct timeval){.tv_usec = 10000}, &self->ended);
}

/* libusb ends a transfer at its timeout, so the longer limit here is for when libusb fails. */
br_status br_ftdi_adapter_await(br_ftdi_adapter *self, double timeout_s, br_error *err)
{
    const double clocking = self->clocking;
    self->clocking = 0;
    if (!self->in_flight)
        return BR_OK;
    handle_events(self, timeout_s + OPEN_TIMEOUT);
    if (!self->ended) {
        libusb_cancel_transfer(self->posted);
        handle_events(self, OPEN_TIMEOUT);
    }
    self->in_flight = !self->ended;
    self->cut_short = self->in_flight || self->posted->status != LIBUSB_TRANSFER_COMPLETED;
    if (self->in_flight || self->posted->status == LIBUSB_TRANSFER_TIMED_OUT)
        return br_fail(err, BR_TIMEOUT, "FTDI: the adapter took no write in %g s", timeout_s);
    if (self->cut_short)
        return br_fail(err, BR_DEVICE, "FTDI: a write failed with %s",
                       libusb_error_name((int)self->posted->status));
    note_clocking(self, clocking);
    return BR_OK;
}

static br_status flush(br_ftdi_adapter *self, double timeout_s, br_error *err)
{
    if (br_ftdi_adapter_post(self, timeout_s, err) || br_ftdi_adapter_await(self, timeout_s, err))
        return err->status;
    br_ftdi_adapter_settle(self);
    return BR_OK;
}

br_status br_ftdi_adapter_gather(br_ftdi_adapter *self, unsigned pin, const uint8_t *out,
                                 size_t count, double timeout_s, br_error *err)
{
    const size_t needed = count + FRAME_COMMANDS + 3 * PAUSE_COMMANDS;
    if ((self->in_flight || self->gathered_count + needed > sizeof self->gathered) &&
        flush(self, timeout_s, err))
        return err->status;
    uint8_t *next = self->gathered + self->gathered_count;
    for (size_t i = 0; self->gathered_count && i < PAUSE_COMMANDS; i++)
        next = set_selects(self, 0, next);
    next += encode(self, pin, out, count, false, next);
    self->gathered_count = (size_t)(next - self->gathered);
    self->clocking += clocking_time(self, count) + PAUSE;
    return BR_OK;
}

br_status br_ftdi_adapter_transfer(br_ftdi_adapter *self, unsigned pin, const uint8_t *out,
                                   uint8_t *in, size_t count, double timeout_s, br_error *err)
{
    uint8_t commands[BR_FTDI_LONGEST_TRANSFER + FRAME_COMMANDS];
    const size_t length = encode(self, pin, out, count, in, commands);
    if (flush(self, timeout_s, err) ||
        (self->cut_short && start_mpsse(self, commands, length, err)))
        return err->status;
    if (put(self->context, commands, length, timeout_s, err) ||
        (in && get(self->context, in, count, timeout_s, err))) {
        self->cut_short = true;
        return err->status;
    }
    note_clocking(self, in ? 0 : clocking_time(self, count));
    br_ftdi_adapter_settle(self);
    return BR_OK;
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

br_status br_ftdi_adapter_open(br_ftdi_adapter *self, const char *serial, uint8_t selects,
                               double clock_hz, br_ftdi_held held, br_error *err)
{
    self->posted = libusb_alloc_transfer(0);
    if (!self->posted)
        return br_fail(err, BR_MEMORY, "out of memory");
    if (br_ftdi_open(serial, INTERFACE_A, &self->context, err))
        return err->status;
    if (self->context->type == TYPE_2232C)
        return br_fail(err, BR_DEVICE, "FTDI: an FT2232C or D is too old; use an FT2232H");
    if (self->context->type != TYPE_4232H)
        held = (br_ftdi_held){0};
    self->high_pins = selects | held.first;
    /* Rounded so that the clock is never faster than asked. */
    self->divisor = (unsigned)br_clamp(ceil(FASTEST_CLOCK / clock_hz) - 1, 0, UINT16_MAX);
    if (held.third && hold_third(serial, held.third, err))
        return err->status;
    return start_mpsse(self, NULL, 0, err);
}

void br_ftdi_adapter_close(br_ftdi_adapter *self)
{
    flush(self, OPEN_TIMEOUT, &(br_error){0});
    if (!self->in_flight) /* or libusb may still use it */
        libusb_free_transfer(self->posted);
    if (self->context)
        ftdi_free(self->context);
}
