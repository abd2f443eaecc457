/* The SPI buses, against stand-ins for the kernel's ioctl and for libftdi. */
#include <errno.h>
#include <ftdi.h>
#include <linux/spi/spidev.h>
#include <stdbool.h>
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

/* Two FT2232H adapters, "A" and "B", which reply with 0x50, 0x51... a byte at a time. */
static struct ftdi_context adapters[2], *last_written;
static size_t adapter_count, written_count, replies;
static uint8_t written[64], next_reply;

struct ftdi_context *ftdi_new(void)
{
    return &adapters[adapter_count++];
}

void ftdi_free(struct ftdi_context *ftdi)
{
    assert_non_null(ftdi);
    adapter_count--;
}

int ftdi_set_interface(struct ftdi_context *ftdi, enum ftdi_interface interface)
{
    assert_true(ftdi && interface == INTERFACE_A);
    return 0;
}

int ftdi_usb_open_desc(struct ftdi_context *ftdi, int vendor, int product, const char *description,
                       const char *serial)
{
    ftdi->error_str = "device not found";
    return vendor == 0x0403 && product == 0x6010 && !description &&
                   (!serial || strchr("AB", *serial))
               ? 0
               : -3;
}

int ftdi_set_latency_timer(struct ftdi_context *ftdi, unsigned char latency)
{
    return !ftdi || !latency;
}

int ftdi_set_bitmode(struct ftdi_context *ftdi, unsigned char bitmask, unsigned char mode)
{
    ftdi->bitbang_mode = mode;
    return bitmask;
}

int ftdi_tcioflush(struct ftdi_context *ftdi)
{
    return !ftdi;
}

int ftdi_write_data(struct ftdi_context *ftdi, const unsigned char *buf, int size)
{
    assert_true(ftdi->bitbang_mode == BITMODE_MPSSE && ftdi->usb_write_timeout > 0);
    last_written = ftdi;
    written_count = (size_t)size;
    memcpy(written, buf, written_count);
    return size;
}

int ftdi_read_data(struct ftdi_context *ftdi, unsigned char *buf, int size)
{
    if (!replies || !size || ftdi != last_written)
        return 0;
    replies--;
    *buf = 0x50 + next_reply++;
    return 1;
}

#define assert_written(...)                                                                        \
    do {                                                                                           \
        const uint8_t expected[] = {__VA_ARGS__};                                                  \
        assert_int_equal(written_count, sizeof expected);                                          \
        assert_memory_equal(written, expected, sizeof expected);                                   \
    } while (0)

/* The command bytes are those of FTDI's application note AN_108. */
static void mpsse_holds_the_select_round_a_mode_0_transfer(void **state)
{
    uint8_t in[2];
    br_spi *bus;
    (void)state;
    assert_ok(br_spi_open_ftdi(NULL, 0, 2, 12e6, &bus, err));
    assert_written(0x8A, 0x97, 0x8D, 0x85, 0x86, 2, 0, 0x80, 0x18, 0x1B); /* 10 MHz */
    assert_ok(bus->ops->transfer(bus, 0, (uint8_t[]){0xAA, 0xBB}, NULL, 2, 1, err));
    assert_written(0x80, 0x10, 0x1B, 0x11, 1, 0, 0xAA, 0xBB, 0x80, 0x18, 0x1B);
    replies = 3;
    assert_ok(bus->ops->transfer(bus, 1, (uint8_t[]){0xAA, 0xBB}, in, 2, 1, err));
    assert_written(0x80, 0x08, 0x1B, 0x31, 1, 0, 0xAA, 0xBB, 0x80, 0x18, 0x1B, 0x87);
    assert_true(in[0] == 0x50 && in[1] == 0x51);
    assert_fails(bus->ops->transfer(bus, 1, in, in, 2, 0.002, err), BR_TIMEOUT, "no reply");
    assert_fails(bus->ops->transfer(bus, 2, in, NULL, 2, 1, err), BR_INPUT, "chip select 2");
    bus->ops->close(bus);
}

static void a_slow_write_returns_after_its_last_bit(void **state)
{
    br_spi *bus;
    (void)state;
    assert_ok(br_spi_open_ftdi(NULL, 0, 1, 10e3, &bus, err));
    const int64_t start = br_clock_ns();
    assert_ok(bus->ops->transfer(bus, 0, (uint8_t[25]){0}, NULL, 25, 1, err));
    assert_between(br_seconds_since(start), 0.0199, INFINITY);
    bus->ops->close(bus);
}

static void each_of_several_adapters_is_one_select(void **state)
{
    br_spi *bus;
    (void)state;
    assert_fails(br_spi_open_ftdi((const char *[]){"A", "C"}, 2, 2, 1e6, &bus, err), BR_DEVICE,
                 "FTDI C: device not found");
    assert_fails(br_spi_open_ftdi(NULL, 0, 6, 1e6, &bus, err), BR_INPUT, "up to 5");
    assert_ok(br_spi_open_ftdi((const char *[]){"A", "B"}, 2, 2, 1e6, &bus, err));
    assert_ok(bus->ops->transfer(bus, 1, (uint8_t[]){0xAA}, NULL, 1, 1, err));
    assert_ptr_equal(last_written, &adapters[1]);
    assert_written(0x80, 0x00, 0x0B, 0x11, 0, 0, 0xAA, 0x80, 0x08, 0x0B);
    bus->ops->close(bus);
    assert_int_equal(adapter_count, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(spidev_makes_one_message_of_a_transfer),
        cmocka_unit_test(mpsse_holds_the_select_round_a_mode_0_transfer),
        cmocka_unit_test(a_slow_write_returns_after_its_last_bit),
        cmocka_unit_test(each_of_several_adapters_is_one_select),
    };
    return run_tests_in(tests);
}
