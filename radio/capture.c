#include "radio/capture.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "base/tensor.h"
#include "formats/file.h"
#include "formats/json.h"
#include "formats/layout.h"

#define BLOCK 4096 /* samples */

typedef struct {
    const char *name;
    br_dtype dtype;
    double middle, full_scale;
} sample_type;

static const sample_type types[] = {
    {"cf32", BR_F32, 0, 1},
    {"cf64", BR_F64, 0, 1},
    {"ci8", BR_I8, 0, 0x1p7},
    {"ci16", BR_I16, 0, 0x1p15},
    {"ci32", BR_I32, 0, 0x1p31},
    {"cu8", BR_U8, 127.5, 0x1p7},
    {"cu16", BR_U16, 32767.5, 0x1p15},
};

/* What UHD, GNU Radio and SoapySDR call them. */
static const char *const aliases[][2] = {
    {"fc32", "cf32"}, {"cfile", "cf32"}, {"fc64", "cf64"}, {"sc16", "ci16"},
    {"cs16", "ci16"}, {"sc8", "ci8"},    {"cs8", "ci8"},
};

struct br_capture {
    br_arena arena;
    br_capture_info info;
    const char *path;
    FILE *stream;
    sample_type type;
    bool big_endian;
    size_t skip, trailer; /* bytes around the samples */
    unsigned char *block;
};

static br_status set_type(br_capture *self, const char *text, br_error *err)
{
    char name[sizeof self->info.type];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(text, "_"), text);
    const char *order = text + strlen(name), *wanted = name;
    for (size_t i = 0; i < BR_COUNT(aliases); i++)
        wanted = strcasecmp(name, aliases[i][0]) ? wanted : aliases[i][1];
    self->big_endian = !strcasecmp(order, "_be");
    for (size_t i = 0; i < BR_COUNT(types); i++)
        if (!strcasecmp(wanted, types[i].name) &&
            (!*order || self->big_endian || !strcasecmp(order, "_le"))) {
            self->type = types[i];
            snprintf(self->info.type, sizeof self->info.type, "%s%s", types[i].name,
                     br_dtype_size(types[i].dtype) == 1 ? ""
                     : self->big_endian                 ? "_be"
                                                        : "_le");
            return BR_OK;
        }
    return br_fail(err, BR_INPUT,
                   "'%s' is none of the sample types cf32, cf64, ci8, ci16, ci32, cu8 and cu16",
                   text);
}

static size_t bytes_at(const json_t *object, const char *key)
{
    return (size_t)br_clamp(br_json_number(object, key, 0), 0, 0x1p53);
}

static br_status check_numbers(const json_t *object, br_error *err)
{
    static const char *const keys[] = {"core:num_channels",   "core:header_bytes",
                                       "core:trailing_bytes", "core:sample_rate",
                                       "core:frequency",      "sdrangel:rx_bits"};
    for (size_t i = 0; i < BR_COUNT(keys); i++)
        if (json_is_string(json_object_get(object, keys[i])))
            return br_fail(err, BR_INPUT, "%s must be a number, with no quotes", keys[i]);
    return BR_OK;
}

/* Tools often break the schema in what does not matter here, so only what is needed is checked. */
static br_status read_meta(br_capture *self, const json_t *meta, br_error *err)
{
    const json_t *global = json_object_get(meta, "global"),
                 *captures = json_object_get(meta, "captures");
    if (set_type(self, br_json_string(global, "core:datatype", ""), err))
        return br_error_prefix(err, "core:datatype");
    if (check_numbers(global, err) || check_numbers(json_array_get(captures, 0), err))
        return err->status;
    if (br_json_number(global, "core:num_channels", 1) != 1)
        return br_fail(err, BR_INPUT, "it has several channels, and beamrig has one RF chain");
    for (size_t i = 1; i < json_array_size(captures); i++)
        if (bytes_at(json_array_get(captures, i), "core:header_bytes"))
            return br_fail(err, BR_INPUT, "headers between captures are not supported");
    self->skip = bytes_at(json_array_get(captures, 0), "core:header_bytes");
    self->trailer = bytes_at(global, "core:trailing_bytes");
    self->info.sample_rate = br_json_number(global, "core:sample_rate", NAN);
    self->info.carrier = br_json_number(json_array_get(captures, 0), "core:frequency", NAN);
    const double bits = br_json_number(global, "sdrangel:rx_bits", 0); /* in wider words */
    if (bits >= 8 && bits <= 32 && self->type.full_scale > 1)
        self->type.full_scale = fmin(exp2(bits - 1), self->type.full_scale);
    return BR_OK;
}

static br_status open_sigmf(br_capture *self, const char *path, br_error *err)
{
    const int stem = (int)(strlen(path) - strlen("meta"));
    const char *meta_path = br_arena_printf(&self->arena, "%.*smeta", stem, path);
    json_t *meta;
    if (br_arena_check(&self->arena, err) || br_json_read(meta_path, &meta, err))
        return err->status;
    const char *named = br_json_string(json_object_get(meta, "global"), "core:dataset", NULL);
    const char *slash = strrchr(path, '/');
    self->path = named && !strchr(named, '/')
                     ? br_arena_printf(&self->arena, "%.*s%s", slash ? (int)(slash + 1 - path) : 0,
                                       path, named)
                     : br_arena_printf(&self->arena, "%.*sdata", stem, path);
    const br_status status = read_meta(self, meta, err);
    json_decref(meta);
    return status ? br_error_prefix(err, "%s", meta_path) : BR_OK;
}

static br_status open_plain(br_capture *self, const char *path, const char *type, br_error *err)
{
    const char *suffix = strrchr(path, '.');
    self->path = br_arena_printf(&self->arena, "%s", path);
    if (type)
        return set_type(self, type, err);
    if (!suffix || set_type(self, suffix + 1, err))
        return br_fail(err, BR_INPUT,
                       "%s: its name does not tell its sample type; give one, such as cf32 or ci16",
                       path);
    return BR_OK;
}

static br_status set_up(br_capture *self, const char *path, const char *type, br_error *err)
{
    const bool sigmf = br_has_suffix(path, ".sigmf-meta") || br_has_suffix(path, ".sigmf-data");
    self->info.sample_rate = self->info.carrier = NAN;
    if (sigmf ? open_sigmf(self, path, err) : open_plain(self, path, type, err))
        return err->status;
    const size_t sample = 2 * br_dtype_size(self->type.dtype);
    size_t size;
    self->block = BR_NEW(&self->arena, unsigned char, BLOCK *sample);
    if (br_arena_check(&self->arena, err) || br_file_open(self->path, &self->stream, &size, err))
        return err->status;
    /* A recorder that was stopped may leave part of a last sample. */
    self->info.samples =
        size > self->skip + self->trailer ? (size - self->skip - self->trailer) / sample : 0;
    return self->info.samples ? BR_OK : br_fail(err, BR_INPUT, "%s holds no samples", self->path);
}

br_status br_capture_open(const char *path, const char *type, br_capture **out, br_error *err)
{
    br_capture *self = br_arena_object(sizeof *self, err);
    if (!self)
        return err->status;
    if (set_up(self, path, type, err)) {
        br_capture_close(self);
        return err->status;
    }
    *out = self;
    return BR_OK;
}

void br_capture_close(br_capture *capture)
{
    if (!capture)
        return;
    if (capture->stream)
        fclose(capture->stream);
    br_arena_free(&capture->arena);
}

const br_capture_info *br_capture_describe(const br_capture *capture)
{
    return &capture->info;
}

br_status br_capture_read(br_capture *capture, size_t first, size_t count, br_cf *samples,
                          br_error *err)
{
    const sample_type type = capture->type;
    const size_t part = br_dtype_size(type.dtype);
    float *out = (float *)samples;
    if (fseeko(capture->stream, (off_t)(capture->skip + first * 2 * part), SEEK_SET))
        return br_fail(err, BR_IO, "cannot read %s", capture->path);
    if (type.dtype == BR_F32 && !capture->big_endian) {
        if (fread(samples, sizeof *samples, count, capture->stream) != count)
            return br_fail(err, BR_IO, "cannot read %s", capture->path);
        return BR_OK;
    }
    for (size_t done = 0; done < count; done += BLOCK) {
        const size_t parts = 2 * br_min_size(BLOCK, count - done);
        const br_tensor block = {type.dtype, 1, {parts}, capture->block};
        if (fread(block.data, part, parts, capture->stream) != parts)
            return br_fail(err, BR_IO, "cannot read %s", capture->path);
        if (capture->big_endian)
            br_swap_bytes(block.data, parts * part, part);
        for (size_t i = 0; i < parts; i++)
            *out++ = (float)((creal(br_tensor_at(&block, i)) - type.middle) / type.full_scale);
    }
    return BR_OK;
}
