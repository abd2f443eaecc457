#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "formats/file.h"
#include "formats/npy.h"

struct br_npy_appender {
    br_arena arena;
    const char *path;
    int file;
    br_tensor written; /* type and shape; no data */
    size_t row_bytes;
};

static br_status failure(const br_npy_appender *self, br_error *err)
{
    return br_fail(err, BR_IO, "cannot write %s: %s", self->path, strerror(errno));
}

static br_status open_file(const char *path, const br_tensor *written, br_npy_appender **out,
                           br_error *err)
{
    br_npy_appender *self = br_arena_object(sizeof *self, err);
    if (!self)
        return err->status;
    self->path = br_arena_printf(&self->arena, "%s", path);
    self->written = *written;
    self->row_bytes = br_dtype_size(written->dtype);
    for (size_t axis = 1; axis < written->rank; axis++)
        self->row_bytes *= written->shape[axis];
    self->file = open(path, O_WRONLY | O_CLOEXEC);
    const bool failed = br_arena_check(&self->arena, err) || (self->file < 0 && failure(self, err));
    if (failed)
        br_npy_appender_destroy(self);
    *out = failed ? NULL : self;
    return failed ? err->status : BR_OK;
}

br_status br_npy_appender_create(const char *path, br_dtype dtype, size_t row_rank,
                                 const size_t *row_shape, br_npy_appender **out, br_error *err)
{
    if (row_rank >= BR_MAX_RANK)
        return br_fail(err, BR_INPUT, "%s: more than %d axes", path, BR_MAX_RANK);
    br_tensor empty = {.dtype = dtype, .rank = row_rank + 1};
    for (size_t axis = 0; axis < row_rank; axis++)
        empty.shape[axis + 1] = row_shape[axis];
    return br_npy_write(path, &empty, err) ? err->status : open_file(path, &empty, out, err);
}

br_status br_npy_appended_rows(const char *path, const br_tensor *like, size_t *rows, br_error *err)
{
    char header[BR_NPY_HEADER_BYTES + 1] = "", expected[BR_NPY_HEADER_BYTES];
    FILE *stream;
    size_t size;
    if (br_file_open(path, &stream, &size, err))
        return err->status;
    const size_t got = fread(header, 1, BR_NPY_HEADER_BYTES, stream);
    fclose(stream);
    const char *shape = memchr(header, '(', got);
    br_tensor found = *like;
    *rows = found.shape[0] = shape ? strtoull(shape + 1, NULL, 10) : 0;
    br_npy_format_header(&found, expected);
    if (memcmp(header, expected, sizeof expected) != 0)
        return br_fail(err, BR_INPUT, "%s is not as beamrig wrote it", path);
    return BR_OK;
}

br_status br_npy_appender_resume(const char *path, const br_tensor *kept, br_npy_appender **out,
                                 br_error *err)
{
    size_t rows = 0;
    if (br_npy_appended_rows(path, kept, &rows, err))
        return err->status;
    if (rows < kept->shape[0])
        return br_fail(err, BR_INPUT, "%s has %zu rows, not %zu", path, rows, kept->shape[0]);
    struct stat file;
    if (!stat(path, &file) && file.st_nlink > 1)
        return br_fail(err, BR_INPUT,
                       "%s has a hard link, which would change with it; add to a plain copy", path);
    /* Appending nothing takes any further rows out of the header's count. */
    *out = NULL;
    const br_status status = open_file(path, kept, out, err);
    return *out ? br_npy_append(*out, "", 0, err) : status;
}

br_status br_npy_append(br_npy_appender *self, const void *rows, size_t count, br_error *err)
{
    br_tensor grown = self->written;
    grown.shape[0] += count;
    char header[BR_NPY_HEADER_BYTES];
    br_npy_format_header(&grown, header);
    /* Rows first: readers ignore bytes past the count in the header. */
    const size_t end = sizeof header + self->written.shape[0] * self->row_bytes;
    if (!br_write_at(self->file, rows, count * self->row_bytes, end) ||
        !br_write_at(self->file, header, sizeof header, 0))
        return failure(self, err);
    self->written = grown;
    return BR_OK;
}

br_status br_npy_appender_sync(br_npy_appender *self, br_error *err)
{
    return fsync(self->file) ? failure(self, err) : BR_OK;
}

void br_npy_appender_destroy(br_npy_appender *self)
{
    if (!self)
        return;
    if (self->file >= 0)
        close(self->file);
    br_arena_free(&self->arena);
}
