#include <errno.h>
#include <fcntl.h>
#include <string.h>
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

br_status br_npy_appender_create(const char *path, br_dtype dtype, size_t row_rank,
                                 const size_t *row_shape, br_npy_appender **out, br_error *err)
{
    if (row_rank >= BR_MAX_RANK)
        return br_fail(err, BR_INPUT, "%s: more than %d axes", path, BR_MAX_RANK);
    br_npy_appender *self = br_arena_object(sizeof *self, err);
    if (!self)
        return err->status;
    self->file = -1;
    self->path = br_arena_printf(&self->arena, "%s", path);
    self->written = (br_tensor){.dtype = dtype, .rank = row_rank + 1};
    self->row_bytes = br_dtype_size(dtype);
    for (size_t axis = 0; axis < row_rank; axis++)
        self->row_bytes *= self->written.shape[axis + 1] = row_shape[axis];
    br_status status = br_arena_check(&self->arena, err);
    if (!status)
        status = br_npy_write(path, &self->written, err);
    if (!status) {
        self->file = open(path, O_WRONLY | O_CLOEXEC);
        status = self->file < 0 ? failure(self, err) : BR_OK;
    }
    if (status)
        br_npy_appender_destroy(self);
    *out = status ? NULL : self;
    return status;
}

static bool write_at(int file, const char *data, size_t size, size_t offset)
{
    for (size_t done = 0; done < size;) {
        const ssize_t written = pwrite(file, data + done, size - done, (off_t)(offset + done));
        if (written < 0 && errno != EINTR)
            return false;
        done += written < 0 ? 0 : (size_t)written;
    }
    return true;
}

br_status br_npy_append(br_npy_appender *self, const void *rows, size_t count, br_error *err)
{
    br_tensor grown = self->written;
    grown.shape[0] += count;
    char header[BR_NPY_HEADER_BYTES];
    br_npy_format_header(&grown, header);
    /* Rows first: readers ignore bytes past the count in the header. */
    const size_t end = sizeof header + self->written.shape[0] * self->row_bytes;
    if (!write_at(self->file, rows, count * self->row_bytes, end) ||
        !write_at(self->file, header, sizeof header, 0))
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
