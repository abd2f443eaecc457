#include "formats/json.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "formats/file.h"

br_status br_json_read(const char *path, json_t **out, br_error *err)
{
    char *text;
    size_t size;
    *out = NULL;
    if (br_file_read(path, 64 * BR_MIB, &text, &size, err))
        return err->status;
    const size_t mark = strncmp(text, "\xEF\xBB\xBF", 3) ? 0 : 3;
    json_error_t error;
    *out = json_loadb(text + mark, size - mark, 0, &error);
    free(text);
    return *out ? BR_OK : br_fail(err, BR_INPUT, "%s:%d: %s", path, error.line, error.text);
}

br_status br_json_write(const char *path, const json_t *value, br_error *err)
{
    br_output output;
    if (br_output_open(path, &output, err))
        return err->status;
    if (json_dumpf(value, output.stream, JSON_INDENT(2) | JSON_REAL_PRECISION(15)) &&
        !ferror(output.stream)) {
        br_output_discard(&output);
        return br_fail(err, BR_MEMORY, "out of memory while writing %s", path);
    }
    fputc('\n', output.stream);
    return br_output_commit(&output, err);
}

json_t *br_json_real(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

json_t *br_json_reals(const double *values, size_t count)
{
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++) {
        if (json_array_append_new(array, br_json_real(values[i]))) {
            json_decref(array);
            return NULL;
        }
    }
    return array;
}

json_t *br_json_text(const char *text)
{
    json_t *string = text ? json_string(text) : json_null();
    if (string || !text)
        return string;
    char *ascii = strdup(text);
    for (char *c = ascii; c && *c; c++)
        if (*c & 0x80)
            *c = '?';
    string = json_string(ascii);
    free(ascii);
    return string;
}

double br_json_number(const json_t *object, const char *key, double fallback)
{
    const json_t *value = json_object_get(object, key);
    return json_is_number(value) ? json_number_value(value) : fallback;
}

const char *br_json_string(const json_t *object, const char *key, const char *fallback)
{
    const char *value = json_string_value(json_object_get(object, key));
    return value ? value : fallback;
}
