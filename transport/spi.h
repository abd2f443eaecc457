/* The table of an SPI bus: mode 0, most significant bit first. Chip protocols sit above it, and
 * spidev, FTDI, USRP pins or an emulated chip below. */
#ifndef BR_TRANSPORT_SPI_H
#define BR_TRANSPORT_SPI_H

#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

typedef struct br_spi br_spi;

typedef struct {
    /* Clocks `count` bytes with chip select `select` held throughout. `in` may be NULL. */
    br_status (*transfer)(br_spi *bus, unsigned select, const uint8_t *out, uint8_t *in,
                          size_t count, double timeout_s, br_error *err);
    void (*close)(br_spi *bus);
} br_spi_ops;

/* A member of each bus's own struct. */
struct br_spi {
    const br_spi_ops *ops;
};

#endif
