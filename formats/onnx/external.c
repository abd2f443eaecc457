#include "formats/onnx/external.h"

#include <libgen.h>
#include <stdlib.h>
#include <string.h>

#include "formats/file.h"

static const char *entry(const Pb__Tensor *tensor, const char *key, const char *fallback)
{
    for (size_t i = 0; i < tensor->n_external; i++) {
        const Pb__Entry *e = tensor->external[i];
        if (e->key && e->value && !strcmp(e->key, key))
            return e->value;
    }
    return fallback;
}

static br_status locate(const char *model, const char *location, char path[PATH_MAX], br_error *err)
{
    char copy[PATH_MAX], folder[PATH_MAX], joined[2 * PATH_MAX];
    snprintf(copy, sizeof copy, "%s", model);
    bool outside = location[0] == '/' || !strncmp(location, "../", 3) || strstr(location, "/../");
    if (!outside) {
        if (!realpath(dirname(copy), folder) ||
            snprintf(joined, sizeof joined, "%s/%s", folder, location) >= PATH_MAX ||
            !realpath(joined, path))
            return br_fail(err, BR_INPUT,
                           "its values are in '%.200s', which is missing: keep that file beside "
                           "the model, under that name",
                           location);
        const size_t length = strcmp(folder, "/") ? strlen(folder) : 0;
        outside = strncmp(path, folder, length) != 0 || path[length] != '/';
    }
    if (outside)
        return br_fail(err, BR_INPUT, "its values are in '%.200s', outside the model's folder",
                       location);
    return BR_OK;
}

br_status br_onnx_read_external(const char *model, const Pb__Tensor *tensor, void *bytes,
                                size_t size, br_error *err)
{
    const char *length = entry(tensor, "length", NULL);
    char path[PATH_MAX], *end;
    const size_t offset = strtoull(entry(tensor, "offset", "0"), &end, 10);
    FILE *stream;
    size_t available;
    if (*end || (length && strtoull(length, NULL, 10) != size))
        return br_fail(err, BR_INPUT, "its offset or length does not fit its shape");
    if (locate(model, entry(tensor, "location", ""), path, err) ||
        br_file_open(path, &stream, &available, err))
        return err->status;
    const bool whole = offset <= available && !fseeko(stream, (off_t)offset, SEEK_SET) &&
                       fread(bytes, 1, size, stream) == size;
    fclose(stream);
    return whole ? BR_OK : br_fail(err, BR_INPUT, "%s is cut short", path);
}

size_t br_onnx_external_size(const Pb__Tensor *tensor)
{
    return strtoull(entry(tensor, "length", "0"), NULL, 10);
}
