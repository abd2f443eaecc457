#include "radio/health.h"

#include <stdarg.h>
#include <stdio.h>

void br_health_add(br_health *health, const char *name, bool ok, const char *format, ...)
{
    if (health->count < BR_HEALTH_CHECKS)
        health->count++;
    else if (ok)
        return;
    br_health_check *check = &health->checks[health->count - 1];
    check->ok = ok;
    snprintf(check->name, sizeof check->name, "%s", name);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(check->detail, sizeof check->detail, format, arguments);
    va_end(arguments);
}

br_status br_health_require(const br_health *health, br_error *err)
{
    for (size_t i = 0; i < health->count; i++) {
        const br_health_check *check = &health->checks[i];
        if (!check->ok)
            return br_fail(err, BR_DEVICE, "%s: %s", check->name, check->detail);
    }
    return BR_OK;
}
