/* Bytes to and from a device: a serial port, a socket or a child process. */
#ifndef BR_TRANSPORT_STREAM_H
#define BR_TRANSPORT_STREAM_H

#include <stdbool.h>
#include <stddef.h>

#include "base/error.h"

typedef struct br_stream br_stream;

br_status br_stream_open_serial(const char *port, int baud, br_stream **out, br_error *err);
br_status br_stream_open_tcp(const char *host, int port, double timeout_s, br_stream **out,
                             br_error *err);

/* Talks to the standard input and output of a program. `argv` ends with NULL; no shell reads it. */
br_status br_stream_open_child(const char *const *argv, br_stream **out, br_error *err);

void br_stream_close(br_stream *stream);

/* Reads what has arrived, at least one byte. BR_TIMEOUT if none came, BR_DEVICE if the far side is
 * gone. */
br_status br_stream_read(br_stream *stream, void *bytes, size_t capacity, size_t *count,
                         double timeout_s, br_error *err);

/* Writes all of the bytes. */
br_status br_stream_write(br_stream *stream, const void *bytes, size_t count, double timeout_s,
                          br_error *err);

#endif
