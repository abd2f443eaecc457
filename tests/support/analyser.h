/* A logic analyser on the twin's pins. */
#ifndef BR_TESTS_SUPPORT_ANALYSER_H
#define BR_TESTS_SUPPORT_ANALYSER_H

#include "base/owner.h"
#include "twin/device.h"

/* Start one as {.listener.changed = analyser_note}. */
typedef struct {
    br_pin_listener listener;
    uint32_t echo; /* input pins that it drives high while pin 0 is */
    size_t count;
    double times[8];
    uint32_t levels[8];
} analyser;

static inline uint32_t analyser_note(br_pin_listener *listener, double time, uint32_t before,
                                     uint32_t after)
{
    analyser *self = BR_OWNER(analyser, listener, listener);
    if (before != after && self->count < BR_COUNT(self->times)) {
        self->times[self->count] = time;
        self->levels[self->count++] = after;
    }
    return after & 1 ? self->echo : 0;
}

#endif
