/* The SPI buses, against stand-ins for the kernel's ioctl, libftdi and libusb. */
#include <errno.h>
#include <ftdi.h>
#include <libusb.h>
#include <linux/spi/spidev.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>

#include "base/clock.h"
#include "tests/support/support.h"
#include "transport/spi.h"

static struct spi_ioc_transfer message;
static int message_fd;
static bool is_spi;

int ioctl(int fd, unsigned long request, ...)
{
    va_list arguments;
    va_start(arguments, request);
    const void *argument = va_arg(arguments, void *);
    va_end(arguments);
    errno = ENOTTY;
    if (request == SPI_IOC_WR_MODE)
        return is_spi && *(const uint8_t *)argument == SPI_MODE_0 ? 0 : -1;
    if (request != SPI_IOC_MESSAGE(1))
        return -1;
    message = *(const struct spi_ioc_transfer *)argument;
    message_fd = fd;
    return (int)message.len;
}

static void spidev_makes_one_message_of_a_transfer(void **state)
{
    const char *const paths[] = {test_write_text("a", ""), test_write_text("b", "")};
    const uint8_t out[5] = {0};
    uint8_t in[5];
    br_spi *bus;
    (void)state;
    assert_fails(br_spi_open_spidev(paths, 2, 1e6, &bus, err), BR_DEVICE, "not an SPI device");
    is_spi = true;
    assert_fails(br_spi_open_spidev((const char *[]){test_scratch("none")}, 1, 1e6, &bus, err),
                 BR_DEVICE, "No such file");
    assert_ok(br_spi_open_spidev(paths, 2, 10e6, &bus, err));
    assert_ok(bus->ops->transfer(bus, 0, out, in, 5, 1, err));
    assert_true(message.tx_buf == (uintptr_t)out && message.rx_buf == (uintptr_t)in);
    assert_true(message.len == 5 && message.speed_hz == 10000000 && !message.cs_change);
    const int first = message_fd;
    assert_ok(bus->ops->transfer(bus, 1, out, NULL, 5, 1, err));
    assert_true(message_fd != first && !message.rx_buf);
    assert_fails(bus->ops->transfer(bus, 2, out, NULL, 5, 1, err), BR_INPUT, "chip select 2");
    bus->ops->close(bus);
}

/* A USB bus of adapters, behind calls that do what libftdi's source does. */
struct libusb_device {
    const char *serial; /* NULL if we may not open it */
    int product;
    enum ftdi_chip_type type;
    bool deaf;                 /* its MPSSE runs nothing */
    uint8_t third, third_outs; /* the levels and directions of CDBUS */
    uint8_t written[4096];     /* the last commands, but for a bad one */
    uint8_t waiting[64];       /* for the host to read */
    size_t written_count, waiting_count;
    struct libusb_transfer *posted; /* it ends when the host handles events */
    enum libusb_transfer_status outcome;
    size_t posts;
    bool cuts_next_write;
    bool mid_command; /* after a write that was cut short: it takes commands for data */
};

static struct libusb_device usb[3];
static size_t contexts, reads_that_work;

#define PLUG_IN(...)                                                                               \
    memcpy(usb, (struct libusb_device[BR_COUNT(usb)]){__VA_ARGS__}, sizeof usb),                   \
        reads_that_work = SIZE_MAX

static struct libusb_device *device_of(const struct ftdi_context *ftdi)
{
    assert_non_null(ftdi->usb_dev);
    return (struct libusb_device *)ftdi->usb_dev;
}

struct ftdi_context *ftdi_new(void)
{
    contexts++;
    return calloc(1, sizeof(struct ftdi_context));
}

void ftdi_free(struct ftdi_context *ftdi)
{
    contexts--;
    free(ftdi);
}

/* The second interface holds a Sivers kit's power and reset lines. */
int ftdi_set_interface(struct ftdi_context *ftdi, enum ftdi_interface interface)
{
    assert_true(interface == INTERFACE_A || interface == INTERFACE_C);
    ftdi->index = (int)interface;
    return 0;
}

int ftdi_usb_find_all(struct ftdi_context *ftdi, struct ftdi_device_list **devlist, int vendor,
                      int product)
{
    static struct ftdi_device_list nodes[BR_COUNT(usb)];
    int count = 0;
    assert_true(ftdi && vendor == 0x0403);
    *devlist = NULL;
    for (size_t i = 0; i < BR_COUNT(usb); i++)
        if (usb[i].product == product) {
            nodes[i] = (struct ftdi_device_list){.dev = &usb[i]};
            *devlist = &nodes[i];
            devlist = &nodes[i].next;
            count++;
        }
    return count;
}

void ftdi_list_free(struct ftdi_device_list **devlist)
{
    *devlist = NULL;
}

int ftdi_usb_open_dev(struct ftdi_context *ftdi, struct libusb_device *dev)
{
    ftdi->error_str = "libusb_open() failed";
    if (!dev->serial)
        return -4;
    assert_true(ftdi->index == INTERFACE_A || dev->type == TYPE_4232H);
    ftdi->usb_dev = (struct libusb_device_handle *)dev;
    ftdi->type = dev->type;
    ftdi->in_ep = 0x02, ftdi->out_ep = 0x81; /* named from the adapter's side */
    return 0;
}

/* NOLINTBEGIN(readability-non-const-parameter): the prototype is libftdi's */
int ftdi_usb_get_strings(struct ftdi_context *ftdi, struct libusb_device *dev, char *manufacturer,
                         int mnf_len, char *description, int desc_len, char *serial, int serial_len)
{
    assert_true(!ftdi->usb_dev && !manufacturer && !mnf_len && !description && !desc_len);
    return dev->serial ? snprintf(serial, (size_t)serial_len, "%s", dev->serial) < 0 : -4;
}
/* NOLINTEND(readability-non-const-parameter) */

int ftdi_set_latency_timer(struct ftdi_context *ftdi, unsigned char latency)
{
    return !ftdi || !latency;
}

int ftdi_set_bitmode(struct ftdi_context *ftdi, unsigned char bitmask, unsigned char mode)
{
    ftdi->bitbang_mode = mode;
    device_of(ftdi)->mid_command &= mode != BITMODE_RESET;
    if (ftdi->index == INTERFACE_C)
        device_of(ftdi)->third_outs = bitmask;
    return 0;
}

int ftdi_tcioflush(struct ftdi_context *ftdi)
{
    device_of(ftdi)->waiting_count = 0;
    return 0;
}

/* MISO is wired to MOSI. A command that the MPSSE does not know comes back after 0xFA. */
int ftdi_write_data(struct ftdi_context *ftdi, const unsigned char *buf, int size)
{
    struct libusb_device *dev = device_of(ftdi);
    const bool third = ftdi->index == INTERFACE_C;
    assert_int_equal(ftdi->bitbang_mode, third ? BITMODE_BITBANG : BITMODE_MPSSE);
    assert_true(ftdi->usb_write_timeout > 0);
    if (dev->cuts_next_write) {
        dev->cuts_next_write = false;
        dev->mid_command = true;
        ftdi->error_str = "usb bulk write failed";
        return -1;
    }
    if (dev->mid_command)
        return size;
    if (third) {
        dev->third = *buf;
    } else if (*buf == 0xAA) {
        memcpy(dev->waiting + dev->waiting_count, (uint8_t[]){0xFA, 0xAA}, 2);
        dev->waiting_count += dev->deaf ? 0 : 2;
    } else {
        dev->written_count = (size_t)size;
        memcpy(dev->written, buf, dev->written_count);
        const size_t echoed = buf[3] == 0x31 ? buf[4] + 1u : 0;
        memcpy(dev->waiting + dev->waiting_count, buf + 6, echoed);
        dev->waiting_count += echoed;
    }
    return size;
}

/* A byte at a time. */
int ftdi_read_data(struct ftdi_context *ftdi, unsigned char *buf, int size)
{
    struct libusb_device *dev = device_of(ftdi);
    if (!dev->waiting_count || !size || !reads_that_work)
        return 0;
    reads_that_work--;
    *buf = dev->waiting[0];
    memmove(dev->waiting, dev->waiting + 1, --dev->waiting_count);
    return 1;
}

int libusb_submit_transfer(struct libusb_transfer *transfer)
{
    struct libusb_device *dev = (struct libusb_device *)transfer->dev_handle;
    assert_true(!dev->posted && transfer->timeout > 0 && transfer->length <= 4096);
    assert_int_equal(transfer->endpoint, 0x02);
    dev->posted = transfer;
    dev->posts++;
    return 0;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the prototype is libusb's */
int libusb_handle_events_timeout_completed(libusb_context *ctx, struct timeval *tv, int *completed)
{
    (void)ctx, (void)tv, (void)completed;
    for (struct libusb_device *dev = usb; dev < usb + BR_COUNT(usb); dev++) {
        struct libusb_transfer *transfer = dev->posted;
        if (!transfer)
            continue;
        dev->posted = NULL;
        dev->mid_command |= dev->outcome != LIBUSB_TRANSFER_COMPLETED;
        dev->written_count = dev->mid_command ? 0 : (size_t)transfer->length;
        memcpy(dev->written, transfer->buffer, dev->written_count);
        transfer->status = dev->outcome;
        transfer->callback(transfer);
    }
    return 0;
}

#define NO_PINS ((br_ftdi_held){0})

#define assert_written(adapter, ...)                                                               \
    do {                                                                                           \
        const uint8_t expected[] = {__VA_ARGS__};                                                  \
        assert_int_equal(usb[adapter].written_count, sizeof expected);                             \
        assert_memory_equal(usb[adapter].written, expected, sizeof expected);                      \
    } while (0)

/* The command bytes are those of FTDI's application note AN_108. */
static void mpsse_holds_the_select_round_a_mode_0_transfer(void **state)
{
    uint8_t in[2];
    br_spi *bus;
    (void)state;
    PLUG_IN({"A", 0x6010, .type = TYPE_2232H});
    assert_ok(br_spi_open_ftdi(NULL, 0, 2, 12e6, NO_PINS, &bus, err));
    assert_written(0, 0x8A, 0x97, 0x8D, 0x85, 0x86, 2, 0, 0x80, 0x18, 0x1B); /* 10 MHz */
    assert_ok(bus->ops->transfer(bus, 0, (uint8_t[]){0xAA, 0xBB}, NULL, 2, 1, err));
    assert_written(0, 0x80, 0x10, 0x1B, 0x11, 1, 0, 0xAA, 0xBB, 0x80, 0x18, 0x1B);
    assert_ok(bus->ops->transfer(bus, 1, (uint8_t[]){0xAA, 0xBB}, in, 2, 1, err));
    assert_written(0, 0x80, 0x08, 0x1B, 0x31, 1, 0, 0xAA, 0xBB, 0x80, 0x18, 0x1B, 0x87);
    assert_true(in[0] == 0xAA && in[1] == 0xBB);
    assert_fails(bus->ops->transfer(bus, 2, in, NULL, 2, 1, err), BR_INPUT, "chip select 2");
    bus->ops->close(bus);
}

#define IDLE 0x80, 0x18, 0x1B

static void gathered_writes_share_one_exchange(void **state)
{
    br_spi *bus;
    (void)state;
    PLUG_IN({"A", 0x6010, .type = TYPE_2232H});
    assert_ok(br_spi_open_ftdi(NULL, 0, 2, 12e6, NO_PINS, &bus, err));
    for (uint8_t select = 0; select < 2; select++)
        assert_ok(bus->ops->gather(bus, select, (uint8_t[]){7 + select}, 1, 1, err));
    assert_int_equal(usb[0].posts, 0);
    assert_ok(bus->ops->flush(bus, false, 1, err));
    assert_non_null(usb[0].posted);
    assert_ok(bus->ops->flush(bus, true, 1, err));
    assert_written(0, 0x80, 0x10, 0x1B, 0x11, 0, 0, 7, IDLE, IDLE, IDLE, IDLE, IDLE, 0x80, 0x08,
                   0x1B, 0x11, 0, 0, 8, IDLE);
    assert_int_equal(usb[0].posts, 1);

    for (size_t i = 0; i < 20; i++) /* more than one exchange holds */
        assert_ok(bus->ops->gather(bus, 0, (uint8_t[256]){0}, 256, 1, err));
    assert_ok(bus->ops->transfer(bus, 0, (uint8_t[]){9}, NULL, 1, 1, err));
    assert_written(0, 0x80, 0x10, 0x1B, 0x11, 0, 0, 9, 0x80, 0x18, 0x1B);
    assert_true(usb[0].posts == 3 && !usb[0].posted);
    bus->ops->close(bus);
}

static void a_posted_write_that_fails_is_reported_once(void **state)
{
    br_spi *bus;
    (void)state;
    PLUG_IN({"A", 0x6011, .type = TYPE_4232H, .outcome = LIBUSB_TRANSFER_TIMED_OUT},
            {"B", 0x6011, .type = TYPE_4232H});
    assert_ok(br_spi_open_ftdi((const char *[]){"A", "B"}, 2, 2, 1e6, NO_PINS, &bus, err));
    for (unsigned select = 0; select < 2; select++)
        assert_ok(bus->ops->gather(bus, select, (uint8_t[]){7}, 1, 1, err));
    assert_ok(bus->ops->flush(bus, false, 1, err));
    assert_true(usb[0].posted && usb[1].posted);
    assert_fails(bus->ops->flush(bus, true, 1, err), BR_TIMEOUT, "took no write");
    assert_written(1, 0x80, 0x00, 0x0B, 0x11, 0, 0, 7, 0x80, 0x08, 0x0B);
    assert_ok(bus->ops->flush(bus, true, 1, err));
    usb[0].outcome = LIBUSB_TRANSFER_NO_DEVICE;
    assert_ok(bus->ops->gather(bus, 0, (uint8_t[]){7}, 1, 1, err));
    assert_fails(bus->ops->flush(bus, true, 1, err), BR_DEVICE, "NO_DEVICE");
    bus->ops->close(bus);
}

static void a_write_that_is_cut_short_does_not_swallow_the_next(void **state)
{
    br_spi *bus;
    (void)state;
    PLUG_IN({"A", 0x6010, .type = TYPE_2232H});
    assert_ok(br_spi_open_ftdi(NULL, 0, 2, 12e6, NO_PINS, &bus, err));
    for (uint8_t gathered = 0; gathered < 2; gathered++) {
        usb[0].outcome = LIBUSB_TRANSFER_TIMED_OUT;
        assert_ok(bus->ops->gather(bus, 0, (uint8_t[200]){0}, 200, 1, err));
        assert_fails(bus->ops->flush(bus, true, 1, err), BR_TIMEOUT, "took no write");
        usb[0].outcome = LIBUSB_TRANSFER_COMPLETED;
        assert_ok(gathered ? bus->ops->gather(bus, 0, &gathered, 1, 1, err)
                           : bus->ops->transfer(bus, 0, &gathered, NULL, 1, 1, err));
        assert_ok(bus->ops->flush(bus, true, 1, err));
        assert_written(0, 0x80, 0x10, 0x1B, 0x11, 0, 0, gathered, IDLE);
    }
    bus->ops->close(bus);
}

static void a_late_reply_is_not_taken_for_the_next(void **state)
{
    uint8_t in[2];
    br_spi *bus;
    (void)state;
    PLUG_IN({"A", 0x6014, .type = TYPE_232H});
    assert_ok(br_spi_open_ftdi(NULL, 0, 1, 12e6, NO_PINS, &bus, err));
    reads_that_work = 1;
    assert_fails(bus->ops->transfer(bus, 0, (uint8_t[]){1, 2}, in, 2, 0.002, err), BR_TIMEOUT,
                 "no reply");
    reads_that_work = SIZE_MAX;
    assert_ok(bus->ops->transfer(bus, 0, (uint8_t[]){3, 4}, in, 2, 1, err));
    assert_true(in[0] == 3 && in[1] == 4);
    bus->ops->close(bus);
}

static void a_write_to_a_silent_adapter_goes_out_and_fails(void **state)
{
    br_spi *bus;
    (void)state;
    PLUG_IN({"A", 0x6014, .type = TYPE_232H});
    assert_ok(br_spi_open_ftdi(NULL, 0, 1, 12e6, NO_PINS, &bus, err));
    usb[0].deaf = true;
    reads_that_work = 0;
    assert_fails(bus->ops->transfer(bus, 0, (uint8_t[]){1}, (uint8_t[1]){0}, 1, 0.002, err),
                 BR_TIMEOUT, "no reply");
    assert_fails(bus->ops->transfer(bus, 0, (uint8_t[]){2}, NULL, 1, 1, err), BR_TIMEOUT,
                 "no reply");
    assert_written(0, 0x80, 0x00, 0x0B, 0x11, 0, 0, 2, 0x80, 0x08, 0x0B);
    assert_ok(bus->ops->gather(bus, 0, (uint8_t[]){3}, 1, 1, err));
    assert_fails(bus->ops->flush(bus, true, 1, err), BR_TIMEOUT, "no reply");
    assert_written(0, 0x80, 0x00, 0x0B, 0x11, 0, 0, 3, 0x80, 0x08, 0x0B);
    bus->ops->close(bus);
}

static void a_direct_write_that_is_cut_short_does_not_swallow_the_next(void **state)
{
    br_spi *bus;
    (void)state;
    PLUG_IN({"A", 0x6010, .type = TYPE_2232H});
    assert_ok(br_spi_open_ftdi(NULL, 0, 2, 12e6, NO_PINS, &bus, err));
    usb[0].cuts_next_write = true;
    assert_fails(bus->ops->transfer(bus, 0, (uint8_t[]){1}, NULL, 1, 1, err), BR_DEVICE, "FTDI");
    assert_ok(bus->ops->transfer(bus, 0, (uint8_t[]){2}, NULL, 1, 1, err));
    assert_written(0, 0x80, 0x10, 0x1B, 0x11, 0, 0, 2, IDLE);
    bus->ops->close(bus);
}

static void a_slow_write_returns_after_its_last_bit(void **state)
{
    br_spi *bus;
    (void)state;
    PLUG_IN({"A", 0x6010, .type = TYPE_2232H});
    assert_ok(br_spi_open_ftdi(NULL, 0, 1, 10e3, NO_PINS, &bus, err));
    const int64_t start = br_clock_ns();
    assert_ok(bus->ops->transfer(bus, 0, (uint8_t[25]){0}, NULL, 25, 1, err));
    assert_between(br_seconds_since(start), 0.0199, INFINITY);
    assert_ok(bus->ops->gather(bus, 0, (uint8_t[25]){0}, 25, 1, err));
    assert_ok(bus->ops->flush(bus, true, 1, err));
    assert_between(br_seconds_since(start), 0.0399, INFINITY);
    bus->ops->close(bus);
}

static void each_of_several_adapters_is_one_select(void **state)
{
    br_spi *bus;
    (void)state;
    PLUG_IN({NULL, 0x6011, .type = TYPE_4232H}, {"A", 0x6011, .type = TYPE_4232H},
            {"B", 0x6011, .type = TYPE_4232H});
    assert_fails(br_spi_open_ftdi((const char *[]){"A", "C"}, 2, 2, 1e6, NO_PINS, &bus, err),
                 BR_DEVICE, "FTDI C: not found among (unreadable), A, B");
    assert_fails(br_spi_open_ftdi(NULL, 0, 6, 1e6, NO_PINS, &bus, err), BR_INPUT, "up to 5");
    assert_ok(br_spi_open_ftdi((const char *[]){"A", "B"}, 2, 2, 1e6, NO_PINS, &bus, err));
    assert_ok(bus->ops->transfer(bus, 1, (uint8_t[]){0xAA}, NULL, 1, 1, err));
    assert_written(2, 0x80, 0x00, 0x0B, 0x11, 0, 0, 0xAA, 0x80, 0x08, 0x0B);
    bus->ops->close(bus);
    assert_int_equal(contexts, 0);
}

static void a_doubtful_adapter_is_refused(void **state)
{
    br_spi *bus;
    (void)state;
    PLUG_IN({"JTAG", 0x6011, .type = TYPE_4232H}, {"A", 0x6014, .type = TYPE_232H});
    assert_fails(br_spi_open_ftdi(NULL, 0, 1, 1e6, NO_PINS, &bus, err), BR_DEVICE, "JTAG, A");
    assert_int_equal(usb[0].written_count + usb[1].written_count, 0);
    PLUG_IN({"A", 0x6010, .type = TYPE_2232C}); /* it has the FT2232H's product id */
    assert_fails(br_spi_open_ftdi(NULL, 0, 1, 1e6, NO_PINS, &bus, err), BR_DEVICE, "FT2232C or D");
    PLUG_IN({"A", 0x6010, .type = TYPE_2232H, .deaf = true});
    assert_fails(br_spi_open_ftdi(NULL, 0, 1, 1e6, NO_PINS, &bus, err), BR_TIMEOUT, "no reply");
    PLUG_IN({NULL, 0x6010, .type = TYPE_2232H});
    assert_fails(br_spi_open_ftdi(NULL, 0, 1, 1e6, NO_PINS, &bus, err), BR_DEVICE, "udev");
    assert_int_equal(contexts, 0);
}

static void a_kits_other_chips_are_kept_off_the_bus(void **state)
{
    const br_ftdi_held held = {0x20, 0x02};
    br_spi *bus;
    (void)state;
    PLUG_IN({"A", 0x6011, .type = TYPE_4232H}, {"B", 0x6014, .type = TYPE_232H});
    assert_ok(br_spi_open_ftdi((const char *[]){"A", "B"}, 2, 2, 1e6, held, &bus, err));
    assert_true(usb[0].third == 0x02 && usb[0].third_outs == 0x02);
    for (unsigned select = 0; select < 2; select++)
        assert_ok(bus->ops->transfer(bus, select, (uint8_t[]){7}, NULL, 1, 1, err));
    assert_written(0, 0x80, 0x20, 0x2B, 0x11, 0, 0, 7, 0x80, 0x28, 0x2B);
    assert_written(1, 0x80, 0x00, 0x0B, 0x11, 0, 0, 7, 0x80, 0x08, 0x0B); /* no kit */
    bus->ops->close(bus);
    assert_int_equal(contexts, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(spidev_makes_one_message_of_a_transfer),
        cmocka_unit_test(mpsse_holds_the_select_round_a_mode_0_transfer),
        cmocka_unit_test(gathered_writes_share_one_exchange),
        cmocka_unit_test(a_posted_write_that_fails_is_reported_once),
        cmocka_unit_test(a_write_that_is_cut_short_does_not_swallow_the_next),
        cmocka_unit_test(a_write_to_a_silent_adapter_goes_out_and_fails),
        cmocka_unit_test(a_direct_write_that_is_cut_short_does_not_swallow_the_next),
        cmocka_unit_test(a_slow_write_returns_after_its_last_bit),
        cmocka_unit_test(each_of_several_adapters_is_one_select),
        cmocka_unit_test(a_late_reply_is_not_taken_for_the_next),
        cmocka_unit_test(a_doubtful_adapter_is_refused),
        cmocka_unit_test(a_kits_other_chips_are_kept_off_the_bus),
    };
    return run_tests_in(tests);
}
