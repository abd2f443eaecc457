/* The interface of an SPI bus: mode 0, most significant bit first. Chip protocols sit above it, and
 * spidev, FTDI, USRP pins or an emulated chip below. */
#ifndef BR_TRANSPORT_SPI_H
#define BR_TRANSPORT_SPI_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

typedef struct br_spi br_spi;

typedef struct {
    /* Clocks `count` bytes with chip select `select` held throughout. `in` may be NULL. */
    br_status (*transfer)(br_spi *bus, unsigned select, const uint8_t *out, uint8_t *in,
                          size_t count, double timeout_s, br_error *err);
    void (*close)(br_spi *bus);

    /* For a bus on which an exchange costs much more than its bytes; else both are NULL. gather()
     * keeps a write, and flush() sends all that are kept in one exchange. With `wait` it returns
     * once the chips have every write so far, and otherwise without waiting for them. transfer()
     * comes after the kept writes to its chip. */
    br_status (*gather)(br_spi *bus, unsigned select, const uint8_t *out, size_t count,
                        double timeout_s, br_error *err);
    br_status (*flush)(br_spi *bus, bool wait, double timeout_s, br_error *err);
} br_spi_ops;

/* A member of each bus's own struct. */
struct br_spi {
    const br_spi_ops *ops;
};

#define BR_SPI_SELECTS 16

/* Linux spidev: one device file, such as /dev/spidev0.0, for each chip select. */
br_status br_spi_open_spidev(const char *const *paths, size_t count, double clock_hz, br_spi **out,
                             br_error *err);

/* Pins of an FT4232H that go high and stay so, where a board has put other chips on the bus. */
typedef struct {
    uint8_t first, third; /* bits of ADBUS and of CDBUS */
} br_ftdi_held;

/* The MPSSE on the first interface of an FT232H, FT2232H or FT4232H. With one serial number, or
 * none if there is only one adapter, chip selects 0 to 4 are pins ADBUS3 to ADBUS7. With several,
 * each adapter is one chip select. */
br_status br_spi_open_ftdi(const char *const *serials, size_t count, size_t selects,
                           double clock_hz, br_ftdi_held held, br_spi **out, br_error *err);

#endif
