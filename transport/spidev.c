/* SPI through Linux's spidev. The kernel bounds each transfer's time by itself. */
#include <errno.h>
#include <fcntl.h>
#include <linux/spi/spidev.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/arena.h"
#include "base/owner.h"
#include "transport/spi.h"

typedef struct {
    br_arena arena;
    br_spi bus;
    uint32_t clock_hz;
    size_t count;
    int fds[BR_SPI_SELECTS];
} spidev;

static br_status transfer(br_spi *bus, unsigned select, const uint8_t *out, uint8_t *in,
                          size_t count, double timeout_s, br_error *err)
{
    const spidev *self = BR_OWNER(spidev, bus, bus);
    (void)timeout_s;
    if (select >= self->count)
        return br_fail(err, BR_INPUT, "spidev: no device file for chip select %u", select);
    struct spi_ioc_transfer message = {
        .tx_buf = (uintptr_t)out,
        .rx_buf = (uintptr_t)in,
        .len = (uint32_t)count,
        .speed_hz = self->clock_hz,
        .bits_per_word = 8,
    };
    if (ioctl(self->fds[select], SPI_IOC_MESSAGE(1), &message) < 0)
        return br_fail(err, errno == ETIMEDOUT ? BR_TIMEOUT : BR_DEVICE,
                       "spidev, chip select %u: %s", select, strerror(errno));
    return BR_OK;
}

static void close_bus(br_spi *bus)
{
    spidev *self = BR_OWNER(spidev, bus, bus);
    for (size_t i = 0; i < self->count; i++)
        close(self->fds[i]);
    br_arena_free(&self->arena);
}

static br_status add_device(spidev *self, const char *path, br_error *err)
{
    const int fd = open(path, O_RDWR | O_CLOEXEC);
    if (fd < 0)
        return br_fail(err, BR_DEVICE, "%s: %s", path, strerror(errno));
    self->fds[self->count++] = fd;
    uint8_t mode = SPI_MODE_0;
    if (ioctl(fd, SPI_IOC_WR_MODE, &mode) < 0)
        return br_fail(err, BR_DEVICE, "%s: not an SPI device: %s", path, strerror(errno));
    return BR_OK;
}

br_status br_spi_open_spidev(const char *const *paths, size_t count, double clock_hz, br_spi **out,
                             br_error *err)
{
    static const br_spi_ops ops = {.transfer = transfer, .close = close_bus};
    if (count > BR_SPI_SELECTS)
        return br_fail(err, BR_INPUT, "spidev: at most %d device files", BR_SPI_SELECTS);
    spidev *self = br_arena_object(sizeof *self, err);
    if (!self)
        return err->status;
    self->bus.ops = &ops;
    self->clock_hz = (uint32_t)clock_hz;
    for (size_t i = 0; i < count; i++) {
        if (add_device(self, paths[i], err)) {
            close_bus(&self->bus);
            return err->status;
        }
    }
    *out = &self->bus;
    return BR_OK;
}
