/* Filling a br_error. It is the last argument of any call that can fail, and is never NULL:
 *
 *     if (br_npy_read(path, &tensor, err))
 *         return err->status;
 */
#ifndef BR_BASE_ERROR_H
#define BR_BASE_ERROR_H

#include "beamrig/status.h"

#define BR_PRINTF(string, first) __attribute__((format(printf, string, first)))

void br_error_set(br_error *err, br_status status, const char *format, ...) BR_PRINTF(3, 4);

/* Sets the error and yields its status. A macro, so that compilers see which status comes back. */
#define br_fail(err, status, ...) (br_error_set(err, status, __VA_ARGS__), (status))

/* Puts "context: " before the message, such as the file being read. Returns the status. */
br_status br_error_prefix(br_error *err, const char *format, ...) BR_PRINTF(2, 3);

#endif
