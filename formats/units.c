#include "formats/units.h"

#include <string.h>
#include <strings.h>

#include "base/numeric.h"

#define PUNCTUATION " _-/,.:#()[]"

static const br_unit units[] = {
    {"linear|lin|a.u|no|nr|number|id|index", BR_UNIT_PLAIN, 1},
    {"deg|degs|degree|degrees|\u00B0|\u00BA|\xB0", BR_UNIT_ANGLE, 1},
    {"rad|rads|radian|radians", BR_UNIT_ANGLE, 180 / BR_PI},
    {"m|metre|metres|meter|meters", BR_UNIT_LENGTH, 1},
    {"mm", BR_UNIT_LENGTH, 1e-3},
    {"cm", BR_UNIT_LENGTH, 1e-2},
    {"km", BR_UNIT_LENGTH, 1e3},
    {"ft|feet", BR_UNIT_LENGTH, 0.3048},
    {"s|sec|secs|second|seconds", BR_UNIT_TIME, 1},
    {"ms|msec|milliseconds", BR_UNIT_TIME, 1e-3},
    {"us|usec|\u00B5s|\u03BCs|microseconds", BR_UNIT_TIME, 1e-6},
    {"ns|nsec|nanoseconds", BR_UNIT_TIME, 1e-9},
    {"min|minutes", BR_UNIT_TIME, 60},
    {"Hz", BR_UNIT_FREQUENCY, 1},
    {"kHz", BR_UNIT_FREQUENCY, 1e3},
    {"MHz", BR_UNIT_FREQUENCY, 1e6},
    {"GHz", BR_UNIT_FREQUENCY, 1e9},
    {"dB|dBm|dBW|dBi|dBc|dBFS", BR_UNIT_DECIBEL, 1},
    {"V|volt|volts", BR_UNIT_VOLTAGE, 1},
    {"mV", BR_UNIT_VOLTAGE, 1e-3},
    {"W", BR_UNIT_POWER, 1},
    {"mW", BR_UNIT_POWER, 1e-3},
};

static size_t trimmed_length(const char *text)
{
    size_t length = strlen(text);
    while (length && strchr(PUNCTUATION, text[length - 1]))
        length--;
    return length;
}

const br_unit *br_unit_find(const char *text)
{
    text += strspn(text, PUNCTUATION);
    const size_t length = trimmed_length(text);
    for (const br_unit *unit = units; unit < units + BR_COUNT(units); unit++)
        for (const char *name = unit->spellings; *name; name += *name == '|') {
            const size_t size = strcspn(name, "|");
            if (size == length && !strncasecmp(name, text, size))
                return unit;
            name += size;
        }
    return NULL;
}

const br_unit *br_unit_of_heading(const char *heading)
{
    size_t start = trimmed_length(heading);
    while (start && !strchr(PUNCTUATION, heading[start - 1]))
        start--;
    return br_unit_find(heading + start);
}
