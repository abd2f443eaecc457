#include <string.h>

#include "twin/chips/model.h"

enum { WRITE_BYTES = 4096, FRAME_COMMANDS = 21 }; /* bytes that set the selects and the length */
#define FRAME_PAUSE 1e-6                          /* s */

struct br_mpsse {
    br_chips *chips;
    uint8_t bytes[WRITE_BYTES];
    struct {
        unsigned select;
        size_t count;
    } frames[WRITE_BYTES / FRAME_COMMANDS];
    size_t byte_count, frame_count;
    double due;      /* when the write under way ends; INFINITY if there is none */
    double clocking; /* s; the part of it after USB, until the host has waited for it */
};

br_mpsse *br_mpsse_new(br_chips *chips)
{
    br_mpsse *self = BR_NEW(&chips->arena, br_mpsse, 1);
    if (self)
        self->chips = chips, self->due = INFINITY;
    return self;
}

void br_mpsse_deliver(br_mpsse *self, double time)
{
    if (time < self->due)
        return;
    const uint8_t *bytes = self->bytes;
    for (size_t i = 0; i < self->frame_count; bytes += self->frames[i++].count)
        br_chips_exchange(self->chips, self->frames[i].select, bytes, NULL, self->frames[i].count);
    br_chips_show(self->chips, self->due);
    self->byte_count = self->frame_count = 0;
    self->due = INFINITY;
}

void br_mpsse_flush(br_mpsse *self, bool wait)
{
    br_lab *lab = self->chips->lab;
    const br_chips_config *config = &self->chips->config;
    if (self->frame_count && isinf(self->due)) {
        self->clocking =
            FRAME_PAUSE * (double)self->frame_count +
            (config->spi_clock > 0 ? 8 * (double)self->byte_count / config->spi_clock : 0);
        const double seconds = br_device_bus_time(lab, config->end) + self->clocking;
        self->due = br_device_clock(lab, config->end, br_lab_seconds(lab) + seconds);
    }
    if (!wait || self->clocking == 0)
        return;
    /* A host learns only that USB has finished, and not when, so it allows for all the clocking. */
    const double soonest = br_device_clock(lab, config->end, br_lab_seconds(lab) + self->clocking);
    const double end = isinf(self->due) ? soonest : fmax(self->due, soonest);
    self->clocking = 0;
    br_device_wait_until(lab, config->end, end);
    br_mpsse_deliver(self, end);
}

void br_mpsse_gather(br_mpsse *self, unsigned select, const uint8_t *out, size_t count)
{
    if (self->clocking > 0 ||
        self->byte_count + count + FRAME_COMMANDS * (self->frame_count + 1) > WRITE_BYTES)
        br_mpsse_flush(self, true);
    memcpy(self->bytes + self->byte_count, out, count);
    self->byte_count += count;
    self->frames[self->frame_count].select = select;
    self->frames[self->frame_count++].count = count;
}
