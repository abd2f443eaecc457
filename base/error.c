#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>

void br_error_set(br_error *err, br_status status, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    vsnprintf(err->message, sizeof err->message, format, args);
    va_end(args);
    err->status = status;
}

br_status br_error_prefix(br_error *err, const char *format, ...)
{
    const br_error cause = *err;
    char context[sizeof err->message];
    va_list args;
    va_start(args, format);
    vsnprintf(context, sizeof context, format, args);
    va_end(args);
    return br_fail(err, cause.status, "%s: %s", context, cause.message);
}
