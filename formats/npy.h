/* NumPy's .npy files. */
#ifndef BR_FORMATS_NPY_H
#define BR_FORMATS_NPY_H

#include <stdio.h>

#include "formats/layout.h"

/* Reads any byte order, memory order and number type; br_tensor_convert() then sets the type. */
br_status br_npy_read(const char *path, br_tensor *out, br_error *err);

/* Writes atomically. */
br_status br_npy_write(const char *path, const br_tensor *tensor, br_error *err);

/* The same from and to an open stream; `size` is all that the input holds. */
br_status br_npy_read_stream(FILE *stream, size_t size, br_tensor *out, br_error *err);
br_status br_npy_read_header(FILE *stream, size_t size, br_layout *layout, br_error *err);
void br_npy_write_stream(FILE *stream, const br_tensor *tensor);

#define BR_NPY_HEADER_BYTES 256

/* The header for a tensor's type and shape; its data is not read. All are of one length, so a
 * writer can replace one later. */
void br_npy_format_header(const br_tensor *tensor, char header[BR_NPY_HEADER_BYTES]);

/* Where the pickle starts in an .npy file of Python objects; 0 for any other bytes. */
size_t br_npy_pickle_offset(const char *data, size_t size);

/* A file that grows along its first axis. It is a valid .npy file at every moment, with all the
 * rows of every append that returned, even if the process is killed or the disk fills. */
typedef struct br_npy_appender br_npy_appender;

/* Starts a file of shape [0, row_shape...], in place of any that is there. */
br_status br_npy_appender_create(const char *path, br_dtype dtype, size_t row_rank,
                                 const size_t *row_shape, br_npy_appender **out, br_error *err);

/* How many rows a file has that an appender wrote with this type and row shape. Fails on any other.
 */
br_status br_npy_appended_rows(const char *path, const br_tensor *like, size_t *rows,
                               br_error *err);

/* Goes on with such a file after the rows that `kept` counts; its data is not read. */
br_status br_npy_appender_resume(const char *path, const br_tensor *kept, br_npy_appender **out,
                                 br_error *err);

/* Allocates nothing. */
br_status br_npy_append(br_npy_appender *self, const void *rows, size_t count, br_error *err);

/* Waits until the rows are on the disk. */
br_status br_npy_appender_sync(br_npy_appender *self, br_error *err);
void br_npy_appender_destroy(br_npy_appender *self);

#endif
