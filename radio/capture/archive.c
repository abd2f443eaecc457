/* SigMF archives, on libarchive. Samples are read in place from a plain tar file, and otherwise
 * unpacked into a temporary file that has no name. */
#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "base/on_demand.h"
#include "base/spelling.h"
#include "formats/file.h"
#include "formats/json.h"
#include "radio/capture/readers.h"

#define META ".sigmf-meta"
#define MOST_META_BYTES (64 * BR_MIB)
#define MOST_RATIO 2000 /* of unpacked to packed bytes, past the first 256 MiB */
#define ARCHIVE(name) BR_CALL(self->library, archive_##name)

typedef struct {
    br_capture *capture;
    void *library;
    struct archive *archive;
    struct archive_entry *entry;
    const char *meta_name, *data_name; /* of the chosen recording */
    json_t *meta;
    char names[400];
    size_t matches;
} archive_reader;

static br_status damaged(const archive_reader *self, br_error *err)
{
    const char *why = ARCHIVE(error_string)(self->archive);
    return br_fail(err, BR_INPUT,
                   "not a whole SigMF archive (%s); if it is other IQ, unpack it first",
                   why ? why : "damaged");
}

static const char *name_in(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

/* Calls `visit` at each regular file. */
static br_status walk(archive_reader *self,
                      br_status (*visit)(archive_reader *, const char *name, br_error *),
                      br_error *err)
{
    self->archive = ARCHIVE(read_new)();
    if (!self->archive)
        return br_fail(err, BR_MEMORY, "out of memory");
    ARCHIVE(read_support_format_tar)(self->archive);
    ARCHIVE(read_support_format_zip)(self->archive);
    ARCHIVE(read_support_filter_gzip)(self->archive);
    ARCHIVE(read_support_filter_xz)(self->archive);
    ARCHIVE(read_support_filter_bzip2)(self->archive);
    ARCHIVE(read_support_filter_zstd)(self->archive);
    br_status status = BR_OK;
    int result = ARCHIVE(read_open_filename)(self->archive, self->capture->path, 65536);
    while (!status && result != ARCHIVE_EOF) {
        if (result >= ARCHIVE_WARN)
            result = ARCHIVE(read_next_header)(self->archive, &self->entry);
        const bool found = result == ARCHIVE_OK || result == ARCHIVE_WARN;
        const char *name = found ? ARCHIVE(entry_pathname)(self->entry) : NULL;
        if (!found && result != ARCHIVE_EOF)
            status = damaged(self, err);
        else if (name && *name_in(name) != '.' && ARCHIVE(entry_filetype)(self->entry) == AE_IFREG)
            status = visit(self, name, err);
    }
    ARCHIVE(read_free)(self->archive);
    return status;
}

static br_status read_meta(archive_reader *self, const char *name, br_error *err)
{
    const size_t size = (size_t)ARCHIVE(entry_size)(self->entry);
    if (size > MOST_META_BYTES)
        return br_fail(err, BR_INPUT, "%s is larger than %zu MiB", name, MOST_META_BYTES / BR_MIB);
    br_arena *arena = &self->capture->arena;
    char *text = BR_NEW(arena, char, size + 1);
    if (!text)
        return br_arena_check(arena, err);
    if (ARCHIVE(read_data)(self->archive, text, size + 1) != (la_ssize_t)size)
        return damaged(self, err);
    if (br_json_parse(text, size, 0, name, &self->meta, err))
        return err->status;
    const char *named = br_json_string(json_object_get(self->meta, "global"), "core:dataset", NULL);
    self->meta_name = br_arena_printf(arena, "%s", name);
    self->data_name =
        br_arena_printf(arena, "%.*s%s",
                        (int)(named ? (size_t)(name_in(name) - name) : strlen(name) - strlen(META)),
                        name, named ? name_in(named) : ".sigmf-data");
    return br_arena_check(arena, err);
}

static br_status visit_meta(archive_reader *self, const char *name, br_error *err)
{
    char stem[PATH_MAX];
    const char *wanted = self->capture->options.name;
    if (!br_has_suffix(name, META))
        return BR_OK;
    snprintf(stem, sizeof stem, "%.*s", (int)(strlen(name) - strlen(META)), name);
    br_list_name(self->names, sizeof self->names, stem);
    if (wanted && strcmp(wanted, stem) != 0 && strcmp(wanted, name_in(stem)) != 0)
        return BR_OK;
    return self->matches++ ? BR_OK : read_meta(self, name, err);
}

static br_status unpack(archive_reader *self, br_error *err)
{
    br_capture *capture = self->capture;
    const char *folder = getenv("TMPDIR");
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/beamrig-XXXXXX", folder ? folder : "/tmp");
    const size_t most = 256 * BR_MIB + MOST_RATIO * capture->size;
    const int file = mkostemp(path, O_CLOEXEC);
    fclose(capture->stream);
    capture->stream = file < 0 || unlink(path) ? NULL : fdopen(file, "w+");
    bool written = capture->stream != NULL;
    la_ssize_t part = 0;
    for (capture->size = 0; written; capture->size += (size_t)part) {
        part = ARCHIVE(read_data)(self->archive, capture->block, BR_CAPTURE_BLOCK * sizeof(br_cd));
        if (part <= 0 || capture->size > most)
            break;
        written = br_write_at(file, capture->block, (size_t)part, capture->size);
    }
    if (!written)
        return br_fail(err, BR_IO, "cannot unpack it into %s: %s; TMPDIR names another folder",
                       path, strerror(errno));
    if (part > 0)
        return br_fail(err, BR_INPUT, "it unpacks to over %d times its size", MOST_RATIO);
    return part ? damaged(self, err) : BR_OK;
}

/* libarchive does not compare gzip's checksum. */
static br_status check_gzip(br_capture *capture, br_error *err)
{
    gzFile file = gzopen(capture->path, "rbe");
    int part = -1;
    while (file && (part = gzread(file, capture->block, BR_CAPTURE_BLOCK * sizeof(br_cd))) > 0)
        continue;
    if (gzclose(file) != Z_OK || part < 0)
        return br_fail(err, BR_INPUT,
                       "not a whole SigMF archive: it is cut short, or fails its gzip checksum");
    return BR_OK;
}

static br_status visit_data(archive_reader *self, const char *name, br_error *err)
{
    br_capture *capture = self->capture;
    if (capture->stream || strcmp(name, self->data_name) != 0)
        return BR_OK;
    if (br_file_open(capture->path, &capture->stream, &capture->size, err) ||
        (ARCHIVE(filter_code)(self->archive, 0) == ARCHIVE_FILTER_GZIP && check_gzip(capture, err)))
        return err->status;
    if (ARCHIVE(filter_count)(self->archive) > 1 || ARCHIVE(entry_sparse_count)(self->entry) ||
        (ARCHIVE(format)(self->archive) & ARCHIVE_FORMAT_BASE_MASK) != ARCHIVE_FORMAT_TAR)
        return unpack(self, err);
    const size_t whole = capture->size;
    capture->start = (size_t)ARCHIVE(filter_bytes)(self->archive, 0);
    capture->size = (size_t)ARCHIVE(entry_size)(self->entry);
    if (capture->start > whole || capture->size > whole - capture->start)
        return br_fail(err, BR_INPUT, "the archive is cut short within %s", name);
    return BR_OK;
}

static br_status open_recording(archive_reader *self, br_error *err)
{
    br_capture *capture = self->capture;
    if (walk(self, visit_meta, err))
        return err->status;
    if (!*self->names)
        return br_fail(err, BR_INPUT,
                       "this archive has no " META " file; unpack it, and name the capture");
    if (self->matches != 1)
        return br_fail(err, BR_INPUT, "--var must name one recording among: %s", self->names);
    if (walk(self, visit_data, err))
        return err->status;
    if (!capture->stream)
        return br_fail(err, BR_INPUT, "the archive lacks the samples, %s", self->data_name);
    capture->options.name = NULL;
    capture->info.read_as = br_arena_printf(&capture->arena, "SigMF archive, %s", self->meta_name);
    if (br_capture_apply_meta(capture, self->meta, err))
        return br_error_prefix(err, "%s", self->meta_name);
    return BR_OK;
}

br_status br_capture_open_archive(br_capture *self, br_error *err)
{
    archive_reader reader = {self, .library = br_load_library("libarchive.so.13", err)};
    const bool failed = !reader.library || open_recording(&reader, err);
    json_decref(reader.meta);
    return failed ? br_error_prefix(err, "%s", self->path) : BR_OK;
}
