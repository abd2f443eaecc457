#include "base/log.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void br_note(const br_monitor *monitor, const char *format, ...)
{
    if (!monitor || !monitor->note)
        return;
    char text[1024];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    monitor->note(monitor->user, text);
}

void br_note_lines(const br_monitor *monitor, const char *text)
{
    while (text && *text) {
        const size_t length = strcspn(text, "\n");
        br_note(monitor, "%.*s", (int)length, text);
        text += length + (text[length] != 0);
    }
}

bool br_should_stop(const br_monitor *monitor)
{
    return monitor && monitor->should_stop && monitor->should_stop(monitor->user);
}

br_status br_progress(const br_monitor *monitor, const char *task, size_t done, size_t total,
                      br_error *err)
{
    if (!monitor)
        return BR_OK;
    if (monitor->progress)
        monitor->progress(monitor->user, task, done, total);
    if (br_should_stop(monitor))
        return br_fail(err, BR_STOPPED, "stopped while %s, at %zu of %zu", task, done, total);
    return BR_OK;
}
