/* The MPSSE on the first interface of one FTDI adapter, as an SPI master. A chip select is named by
 * its bit in ADBUS. */
#ifndef BR_TRANSPORT_FTDI_ADAPTER_H
#define BR_TRANSPORT_FTDI_ADAPTER_H

#include "transport/spi.h"

#define BR_FTDI_FIRST_SELECT (1u << 3)
#define BR_FTDI_LONGEST_TRANSFER 256 /* bytes */

/* All zeros is a closed adapter. */
typedef struct {
    struct ftdi_context *context;
    unsigned divisor;  /* of the clock */
    uint8_t high_pins; /* between transfers */
    bool cut_short;   /* an exchange failed, so the MPSSE may be within a command, or owe a reply */
    int64_t ready_ns; /* when the chips have the last bit that the adapter has taken */

    uint8_t gathered[4096];
    size_t gathered_count;
    double clocking;                /* s that the MPSSE needs for them */
    struct libusb_transfer *posted; /* takes them to the adapter */
    bool in_flight;
    int ended; /* libusb has finished with it */
} br_ftdi_adapter;

/* `serial` may be NULL. Close it even after a failure. */
br_status br_ftdi_adapter_open(br_ftdi_adapter *self, const char *serial, uint8_t selects,
                               double clock_hz, br_ftdi_held held, br_error *err);
void br_ftdi_adapter_close(br_ftdi_adapter *self);

/* As in br_spi_ops. */
br_status br_ftdi_adapter_transfer(br_ftdi_adapter *self, unsigned pin, const uint8_t *out,
                                   uint8_t *in, size_t count, double timeout_s, br_error *err);
br_status br_ftdi_adapter_gather(br_ftdi_adapter *self, unsigned pin, const uint8_t *out,
                                 size_t count, double timeout_s, br_error *err);

/* The three steps of a flush: to hand the writes to USB, to wait until the adapter has them, and to
 * wait until the chips have. After a failure the next write first restarts the adapter. */
br_status br_ftdi_adapter_post(br_ftdi_adapter *self, double timeout_s, br_error *err);
br_status br_ftdi_adapter_await(br_ftdi_adapter *self, double timeout_s, br_error *err);
void br_ftdi_adapter_settle(const br_ftdi_adapter *self);

#endif
