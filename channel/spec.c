#include "channel/spec.h"

#include <ctype.h>
#include <errno.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "formats/number.h"

/* The comma before the options, or NULL: the first that is followed by `word=`. With a
 * slash after it, it is in a folder's name, unless what comes before it exists. */
static char *find_options(char *text)
{
    if (access(text, F_OK) == 0)
        return NULL;
    for (char *comma = strchr(text, ','); comma; comma = strchr(comma + 1, ',')) {
        const char *end = comma + 1 + strspn(comma + 1, " ");
        while (isalpha((unsigned char)*end))
            end++;
        *comma = '\0';
        const bool starts_options = *end == '=' && (!strchr(end, '/') || access(text, F_OK) == 0);
        *comma = ',';
        if (starts_options)
            return comma;
    }
    return NULL;
}

br_status br_spec_parse(const char *text, br_arena *arena, br_spec *out, br_error *err)
{
    char *copy = br_arena_printf(arena, "%s", text);
    if (!copy)
        return br_arena_check(arena, err);
    *out = (br_spec){.path = copy};
    char *rest = find_options(copy);
    if (rest)
        *rest++ = '\0';
    while (rest && *rest) {
        char *value = strsep(&rest, ",");
        value += strspn(value, " ");
        const char *key = strsep(&value, "=");
        if (!value || !*value)
            return br_fail(err, BR_INPUT, "option '%s' has no value: write it as key=value", key);
        for (size_t i = 0; i < out->count; i++)
            if (!strcasecmp(key, out->options[i].key))
                return br_fail(err, BR_INPUT, "option '%s' is given twice", key);
        if (out->count == BR_MAX_SPEC_OPTIONS)
            return br_fail(err, BR_INPUT, "more than %d options", BR_MAX_SPEC_OPTIONS);
        out->options[out->count].key = key;
        out->options[out->count++].value = value;
    }
    return BR_OK;
}

const char *br_spec_text(br_spec *self, const char *key)
{
    char listed[32];
    snprintf(listed, sizeof listed, " %s,", key);
    if (!strstr(self->known, listed))
        strncat(self->known, listed, sizeof self->known - strlen(self->known) - 1);
    for (size_t i = 0; i < self->count; i++) {
        if (!strcasecmp(key, self->options[i].key)) {
            self->options[i].taken = true;
            return self->options[i].value;
        }
    }
    return NULL;
}

/* The text after a whole number; `text` itself if none starts there. */
static const char *read_size(const char *text, size_t *value)
{
    if (!isdigit((unsigned char)*text))
        return text;
    char *end;
    errno = 0;
    *value = strtoull(text, &end, 10);
    return errno ? text : end;
}

br_status br_spec_size(br_spec *self, const char *key, size_t low, size_t high, size_t *value,
                       br_error *err)
{
    const char *text = br_spec_text(self, key);
    if (text && (*read_size(text, value) || *value < low || *value > high))
        return br_fail(err, BR_INPUT, "%s=%s is not a whole number from %zu to %zu", key, text, low,
                       high);
    return BR_OK;
}

br_status br_spec_number(br_spec *self, const char *key, const char *unit, double low, double high,
                         double *value, br_error *err)
{
    const char *text = br_spec_text(self, key);
    if (!text)
        return BR_OK;
    if (br_quantity_parse(text, unit, value, err) || *value < low || *value > high)
        return br_fail(err, BR_INPUT, "%s=%s is not a number from %g to %g", key, text, low, high);
    return BR_OK;
}

br_status br_spec_range(br_spec *self, const char *key, size_t *first, size_t *last, br_error *err)
{
    const char *text = br_spec_text(self, key);
    if (!text)
        return BR_OK;
    const char *colon = read_size(text, first);
    if (*colon != ':' || *read_size(colon + 1, last) || *last < *first)
        return br_fail(err, BR_INPUT, "%s=%s is not a range such as 100:200", key, text);
    return BR_OK;
}

br_status br_spec_finish(const br_spec *self, br_error *err)
{
    for (size_t i = 0; i < self->count; i++)
        if (!self->options[i].taken)
            return br_fail(err, BR_INPUT, "unknown option '%s'; this source takes%.*s",
                           self->options[i].key, (int)strlen(self->known) - 1, self->known);
    return BR_OK;
}
