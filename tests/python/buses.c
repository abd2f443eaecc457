/* Stand-ins for libftdi, libusb and spidev's ioctl, to preload. They append each write to the file
 * BUS_LOG as a line: the process's number, then the bytes. As on USB, one process at a time may
 * have the adapter. spidev fails while the working folder has a file named bus-fails. */
#include <errno.h>
#include <fcntl.h>
#include <ftdi.h>
#include <libusb.h>
#include <linux/spi/spidev.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static int open_log(void)
{
    const char *path = getenv("BUS_LOG");
    return path ? open(path, O_WRONLY | O_APPEND | O_CLOEXEC) : -1;
}

static int record(const unsigned char *bytes, size_t count)
{
    char line[1024];
    int length = sprintf(line, "%d ", getpid());
    for (size_t i = 0; i < count && i < 300; i++)
        length += sprintf(line + length, "%02x", bytes[i]);
    const int fd = open_log();
    dprintf(fd, "%s\n", line);
    close(fd);
    return (int)count;
}

int ioctl(int fd, unsigned long request, ...)
{
    va_list arguments;
    va_start(arguments, request);
    const struct spi_ioc_transfer *message = va_arg(arguments, void *);
    va_end(arguments);
    if (request == SPI_IOC_MESSAGE(1) && !access("bus-fails", F_OK)) {
        errno = EIO;
        return -1;
    }
    if (request ==
        SPI_IOC_MESSAGE(1)) // NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel's ABI
        return record((const unsigned char *)(uintptr_t)message->tx_buf, message->len);
    return request == SPI_IOC_WR_MODE ? 0 : (int)syscall(SYS_ioctl, fd, request, message);
}

/* The descriptor that holds the claim is kept in `index`. */
struct ftdi_context *ftdi_new(void)
{
    struct ftdi_context *ftdi = calloc(1, sizeof *ftdi);
    if (ftdi)
        ftdi->index = open_log();
    return ftdi;
}

void ftdi_free(struct ftdi_context *ftdi)
{
    close(ftdi->index);
    free(ftdi);
}

/* One FT232H. */
int ftdi_usb_find_all(struct ftdi_context *ftdi, struct ftdi_device_list **devlist, int vendor,
                      int product)
{
    static struct ftdi_device_list only;
    (void)ftdi, (void)vendor;
    *devlist = product == 0x6014 ? &only : NULL;
    return *devlist != NULL;
}

/* NOLINTBEGIN(readability-non-const-parameter): the prototype is libftdi's */
int ftdi_usb_get_strings(struct ftdi_context *ftdi, struct libusb_device *dev, char *manufacturer,
                         int mnf_len, char *description, int desc_len, char *serial, int serial_len)
{
    (void)ftdi, (void)dev, (void)manufacturer, (void)mnf_len, (void)description, (void)desc_len;
    return snprintf(serial, (size_t)serial_len, "A") < 0;
}
/* NOLINTEND(readability-non-const-parameter) */

void ftdi_list_free(struct ftdi_device_list **devlist)
{
    *devlist = NULL;
}

int ftdi_usb_open_dev(struct ftdi_context *ftdi, struct libusb_device *dev)
{
    (void)dev;
    ftdi->error_str = "unable to claim usb device";
    return flock(ftdi->index, LOCK_EX | LOCK_NB) ? -5 : 0;
}

int ftdi_write_data(struct ftdi_context *ftdi, const unsigned char *buf, int size)
{
    if (*buf != 0xAA)
        return record(buf, (size_t)size);
    ftdi->readbuffer_remaining = 2; /* the answer to a bad command */
    return size;
}

int ftdi_read_data(struct ftdi_context *ftdi, unsigned char *buf, int size)
{
    memset(buf, 0, (size_t)size);
    if (ftdi->readbuffer_remaining)
        *buf = --ftdi->readbuffer_remaining ? 0xFA : 0xAA;
    return size;
}

int ftdi_set_interface(struct ftdi_context *ftdi, enum ftdi_interface interface)
{
    (void)interface;
    return !ftdi;
}

int ftdi_set_latency_timer(struct ftdi_context *ftdi, unsigned char latency)
{
    (void)latency;
    return !ftdi;
}

int ftdi_set_bitmode(struct ftdi_context *ftdi, unsigned char bitmask, unsigned char mode)
{
    (void)bitmask, (void)mode;
    return !ftdi;
}

int ftdi_tcioflush(struct ftdi_context *ftdi)
{
    return !ftdi;
}

/* A posted write ends at once. */
int libusb_submit_transfer(struct libusb_transfer *transfer)
{
    record(transfer->buffer, (size_t)transfer->length);
    transfer->status = LIBUSB_TRANSFER_COMPLETED;
    transfer->callback(transfer);
    return 0;
}
