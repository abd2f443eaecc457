/* The Eder's SPI frames. Over USB the writes of one call share an exchange. */
#include <string.h>

#include "radio/array/eder_chip.h"

typedef struct {
    uint8_t bytes[2 + ROWS_AT_ONCE * ROW_BYTES + 1];
    size_t size;
} spi_frame;

/* A read clocks `count` bytes in; the other commands send `data`, and one pad byte. */
static spi_frame frame_of(unsigned kind, unsigned address, const uint8_t *data, size_t count)
{
    const unsigned header = address << 3 | kind;
    spi_frame frame = {{(uint8_t)(header >> 8), (uint8_t)header}, 2 + count + (kind != READ)};
    if (kind != READ)
        memcpy(frame.bytes + 2, data, count);
    return frame;
}

br_status br_eder_command(const br_eder *self, unsigned chip, unsigned kind, unsigned address,
                          uint8_t *data, size_t count, br_error *err)
{
    const spi_frame out = frame_of(kind, address, data, count);
    uint8_t in[sizeof out.bytes];
    if (self->spi->ops->transfer(self->spi, chip, out.bytes, kind == READ ? in : NULL, out.size,
                                 self->timeout, err))
        return err->status;
    if (kind == READ)
        memcpy(data, in + 2, count);
    return BR_OK;
}

/* After a failure nothing is known of what the chips were told. */
static br_status forget(br_eder *self, const br_error *err)
{
    memset(self->table, NO_ROW, sizeof self->table);
    self->home = self->selected = NO_ROW;
    self->next_entry = ROWS;
    self->waiting |= self->unconfirmed_rows;
    self->posts = false;
    return err->status;
}

br_status br_eder_write_chip(br_eder *self, unsigned chip, unsigned address, const uint8_t *data,
                             size_t count, br_error *err)
{
    const br_spi_ops *ops = self->spi->ops;
    const spi_frame out = frame_of(WRITE, address, data, count);
    self->unconfirmed += out.size;
    if (ops->gather ? ops->gather(self->spi, chip, out.bytes, out.size, self->timeout, err)
                    : ops->transfer(self->spi, chip, out.bytes, NULL, out.size, self->timeout, err))
        return forget(self, err);
    return BR_OK;
}

br_status br_eder_flush(br_eder *self, bool may_post, br_error *err)
{
    const bool wait = !(may_post && self->posts && self->unconfirmed <= self->most_posted);
    self->posts = false;
    if (self->spi->ops->flush && self->spi->ops->flush(self->spi, wait, self->timeout, err))
        return forget(self, err);
    if (wait)
        self->unconfirmed_rows = self->unconfirmed = 0;
    return BR_OK;
}

br_status br_eder_write_all(br_eder *self, unsigned address, const uint8_t *data, size_t count,
                            br_error *err)
{
    for (unsigned chip = 0; chip < self->chips; chip++)
        if (br_eder_write_chip(self, chip, address, data, count, err))
            return err->status;
    return BR_OK;
}

br_status br_eder_write_byte(br_eder *self, unsigned address, size_t value, br_error *err)
{
    return br_eder_write_all(self, address, &(uint8_t){(uint8_t)value}, 1, err);
}
