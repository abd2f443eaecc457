/* SigMF. Tools often break the schema in what does not matter here, so only what is needed is
 * checked. */
#include <openssl/evp.h>
#include <string.h>

#include "formats/container.h"
#include "formats/file.h"
#include "formats/json.h"
#include "radio/capture/readers.h"

#define META ".sigmf-meta"
#define DATA ".sigmf-data"
#define MOST_BYTES 0x1p48

static size_t count_at(const json_t *object, const char *key)
{
    return (size_t)br_clamp(br_json_number(object, key, 0), 0, MOST_BYTES);
}

static br_status check_numbers(const json_t *object, br_error *err)
{
    static const char *const counts[] = {"core:num_channels", "core:header_bytes",
                                         "core:trailing_bytes", "core:sample_start",
                                         "sdrangel:rx_bits"};
    static const char *const others[] = {"core:sample_rate", "core:frequency"};
    for (size_t i = 0; i < BR_COUNT(counts) + BR_COUNT(others); i++) {
        const char *key = i < BR_COUNT(counts) ? counts[i] : others[i - BR_COUNT(counts)];
        const json_t *value = json_object_get(object, key);
        const double number = json_number_value(value);
        if (value && !json_is_number(value) && !json_is_null(value))
            return br_fail(err, BR_INPUT, "%s must be a number, with no quotes", key);
        if (i < BR_COUNT(counts) && (number < 0 || number != floor(number)))
            return br_fail(err, BR_INPUT, "%s must be a whole number from 0", key);
    }
    return BR_OK;
}

static br_status read_global(br_capture *self, const json_t *global, br_error *err)
{
    const char *type = br_json_string(global, "core:datatype", NULL);
    if (!type)
        return br_fail(err, BR_INPUT, "its \"global\" object has no core:datatype");
    if (br_capture_set_type(self, type, err))
        return br_error_prefix(err, "core:datatype");
    if (check_numbers(global, err))
        return err->status;
    const double channels = br_json_number(global, "core:num_channels", 1);
    if (channels < 1 || channels > BR_MAX_CAPTURE_CHANNELS)
        return br_fail(err, BR_INPUT, "core:num_channels must be from 1 to %d",
                       BR_MAX_CAPTURE_CHANNELS);
    self->info.channels = (size_t)channels;
    const double rate = br_json_number(global, "core:sample_rate", NAN);
    self->info.sample_rate = rate > 0 ? rate : NAN;
    const double bits = br_json_number(global, "sdrangel:rx_bits", 0); /* in wider words */
    if (bits >= 8 && bits <= 32 && self->type.full_scale > 1)
        self->type.full_scale = fmin(exp2(bits - 1), self->type.full_scale);
    return BR_OK;
}

/* Some tools count a split recording's samples from core:offset, and others from 0. */
static size_t origin_of(const json_t *meta)
{
    const size_t offset = count_at(json_object_get(meta, "global"), "core:offset");
    const json_t *first = json_array_get(json_object_get(meta, "captures"), 0);
    return !first || count_at(first, "core:sample_start") >= offset ? offset : 0;
}

static br_status read_captures(br_capture *self, const json_t *captures, size_t origin,
                               br_error *err)
{
    const size_t frame = 2 * br_dtype_size(self->type.dtype) * self->info.channels;
    size_t headers = 0, previous = origin, retuned = 0;
    self->segments = BR_NEW(&self->arena, br_capture_segment, json_array_size(captures) + 1);
    if (!self->segments)
        return br_arena_check(&self->arena, err);
    self->info.carrier = br_json_number(json_array_get(captures, 0), "core:frequency", NAN);
    for (size_t i = 0; i < json_array_size(captures); i++) {
        const json_t *capture = json_array_get(captures, i);
        const size_t header = count_at(capture, "core:header_bytes");
        const size_t start = json_object_get(capture, "core:sample_start") || header
                                 ? count_at(capture, "core:sample_start")
                                 : previous;
        if (check_numbers(capture, err))
            return err->status;
        if (start < previous)
            return br_fail(err, BR_INPUT, "core:sample_start steps back from %zu to %zu", previous,
                           start);
        previous = start;
        headers = br_min_size(headers + header, (size_t)MOST_BYTES);
        retuned += fabs(br_json_number(capture, "core:frequency", NAN) - self->info.carrier) > 0;
        const size_t first = i ? start - origin : 0;
        if (!i || header)
            self->segments[self->segment_count++] =
                (br_capture_segment){first, headers + first * frame};
    }
    if (retuned)
        br_capture_note(self,
                        "%zu of its captures are at another carrier than the first, which is "
                        "the one reported",
                        retuned);
    return BR_OK;
}

/* core:global_index counts the radio's samples, also those that never reached the file. */
static void note_gaps(br_capture *self, const json_t *captures)
{
    double lead = NAN, lost = 0;
    size_t first = 0;
    for (size_t i = 0; i < json_array_size(captures); i++) {
        const json_t *capture = json_array_get(captures, i);
        const size_t start = count_at(capture, "core:sample_start");
        const double next = br_json_number(capture, "core:global_index", NAN) - (double)start;
        if (next > lead) {
            first = lost > 0 ? first : start;
            lost += next - lead;
        }
        lead = isnan(next) ? lead : next;
    }
    self->info.gaps = lost > 0;
    if (self->info.gaps)
        br_capture_note(self,
                        "core:global_index shows that %.15g samples are missing between its "
                        "captures, the first of them before sample %zu",
                        lost, first);
}

/* The most samples that any capture or annotation speaks of. */
static size_t samples_stated(const json_t *list, const char *length_key, size_t origin)
{
    size_t end = origin;
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *item = json_array_get(list, i);
        end = br_max_size(end, count_at(item, "core:sample_start") + count_at(item, length_key));
    }
    return end - origin;
}

static br_status check_sum(br_capture *self, const char *stated, br_error *err)
{
    EVP_MD_CTX *sum = EVP_MD_CTX_new();
    unsigned char digest[64] = {0};
    bool read = sum && EVP_DigestInit_ex(sum, EVP_sha512(), NULL) &&
                !fseeko(self->stream, (off_t)self->start, SEEK_SET);
    for (size_t left = self->size, part; read && left; left -= part) {
        part = br_min_size(left, BR_CAPTURE_BLOCK * sizeof(br_cd));
        read =
            fread(self->block, part, 1, self->stream) && EVP_DigestUpdate(sum, self->block, part);
    }
    read = read && EVP_DigestFinal_ex(sum, digest, NULL);
    EVP_MD_CTX_free(sum);
    if (!read)
        return br_fail(err, BR_IO, "cannot read %s", self->path);
    char found[2 * sizeof digest + 1];
    for (size_t i = 0; i < sizeof digest; i++)
        sprintf(found + 2 * i, "%02x", digest[i]);
    if (!strcasecmp(found, stated))
        return BR_OK;
    return br_fail(err, BR_INPUT,
                   "the samples do not match the checksum core:sha512, so they are damaged or cut "
                   "short; copy them again, or delete that key to read what is there");
}

br_status br_capture_apply_meta(br_capture *self, const json_t *meta, br_error *err)
{
    const json_t *global = json_object_get(meta, "global"),
                 *captures = json_object_get(meta, "captures");
    const char *sum = br_json_string(global, "core:sha512", "");
    const size_t origin = origin_of(meta);
    if (captures && !json_is_array(captures) && !json_is_null(captures))
        return br_fail(err, BR_INPUT, "\"captures\" must be a list");
    if (read_global(self, global, err) || read_captures(self, captures, origin, err) ||
        (*sum && check_sum(self, sum, err)) ||
        br_capture_begin_stream(self, count_at(global, "core:trailing_bytes"), err))
        return err->status;
    note_gaps(self, captures);
    const size_t stated = br_max_size(
        samples_stated(captures, "core:length", origin),
        samples_stated(json_object_get(meta, "annotations"), "core:sample_count", origin));
    if (stated > self->info.samples) {
        self->info.cut = true;
        br_capture_note(self, "it is cut short: it has %zu samples, and its metadata speaks of %zu",
                        self->info.samples, stated);
    }
    return BR_OK;
}

static const char *name_in(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *br_capture_find_meta(br_capture *self, const char *path)
{
    if (br_has_suffix(path, META))
        return path;
    const char *name = name_in(path), *suffix = strrchr(name, '.');
    const int stem = (int)(suffix ? (size_t)(suffix - path) : strlen(path));
    const char *meta_path = br_arena_printf(&self->arena, "%.*s" META, stem, path);
    json_t *meta;
    if (br_has_suffix(path, DATA))
        return self->options.type && meta_path && !br_is_file(meta_path) ? NULL : meta_path;
    if (!br_is_file(path)) { /* SigMF's own tools name a pair without its suffixes */
        meta_path = br_arena_printf(&self->arena, "%s" META, path);
        return meta_path && br_is_file(meta_path) ? meta_path : NULL;
    }
    if (!meta_path || !br_is_file(meta_path) || br_json_read(meta_path, &meta, &(br_error){0}))
        return NULL;
    const bool ours =
        !strcmp(br_json_string(json_object_get(meta, "global"), "core:dataset", ""), name);
    json_decref(meta);
    return ours ? meta_path : NULL;
}

static br_status open_dataset(br_capture *self, const char *meta_path, const json_t *meta,
                              br_error *err)
{
    const json_t *global = json_object_get(meta, "global");
    const json_t *first = json_array_get(json_object_get(meta, "captures"), 0);
    const char *named = br_json_string(global, "core:dataset", NULL);
    br_container container;
    if (json_is_true(json_object_get(global, "core:metadata_only")))
        return br_fail(err, BR_INPUT, "core:metadata_only says that it comes with no samples");
    /* Only a file beside the metadata is read. */
    const char *beside =
        br_arena_printf(&self->arena, "%.*s%s", (int)(name_in(meta_path) - meta_path), meta_path,
                        name_in(named ? named : ""));
    const char *usual = br_arena_printf(&self->arena, "%.*s" DATA,
                                        (int)(strlen(meta_path) - strlen(META)), meta_path);
    if (br_arena_check(&self->arena, err))
        return err->status;
    self->path = named && (!strchr(named, '/') || br_is_file(beside)) ? beside : usual;
    if (br_container_identify(self->path, &container, err))
        return err->status;
    if (container.kind && !count_at(first, "core:header_bytes"))
        return br_fail(err, BR_INPUT,
                       "%s is %s, not plain samples, and no core:header_bytes is given", self->path,
                       container.name);
    return br_file_open(self->path, &self->stream, &self->size, err);
}

br_status br_capture_open_sigmf(br_capture *self, const char *meta_path, br_error *err)
{
    json_t *meta;
    self->info.read_as = "SigMF";
    if (br_has_suffix(self->path, DATA) && br_is_file(self->path) && !br_is_file(meta_path))
        return br_fail(err, BR_INPUT,
                       "its metadata, %s, is missing; put it there, or give --type to read the "
                       "samples without it",
                       meta_path);
    if (br_json_read(meta_path, &meta, err))
        return err->status;
    const bool failed =
        open_dataset(self, meta_path, meta, err) || br_capture_apply_meta(self, meta, err);
    json_decref(meta);
    return failed ? br_error_prefix(err, "%s", meta_path) : BR_OK;
}
