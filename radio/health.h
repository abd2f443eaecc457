/* What a device says of its own state: chip ids and locks. */
#ifndef BR_RADIO_HEALTH_H
#define BR_RADIO_HEALTH_H

#include <stdbool.h>
#include <stddef.h>

#include "base/error.h"

#define BR_HEALTH_CHECKS 64

typedef struct {
    char name[48]; /* such as "tx chip 0 synthesiser" */
    bool ok;
    char detail[160]; /* what was read and, if it is wrong, what to do */
} br_health_check;

/* All zeros is an empty list. Each device adds to it. */
typedef struct {
    size_t count;
    br_health_check checks[BR_HEALTH_CHECKS];
} br_health;

/* Past BR_HEALTH_CHECKS, a failed check takes the last place and a passed one is dropped. */
void br_health_add(br_health *health, const char *name, bool ok, const char *format, ...)
    BR_PRINTF(4, 5);

/* BR_DEVICE with the first failed check as its message, if there is one. */
br_status br_health_require(const br_health *health, br_error *err);

#endif
