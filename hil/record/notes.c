#include "hil/record/notes.h"

#include <stdarg.h>

void br_summary_note(json_t *summary, const char *format, ...)
{
    if (!json_object_get(summary, "notes"))
        json_object_set_new(summary, "notes", json_array());
    va_list args;
    va_start(args, format);
    json_array_append_new(json_object_get(summary, "notes"), json_vsprintf(format, args));
    va_end(args);
}
