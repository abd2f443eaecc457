/* What the streams and sockets of this folder share. */
#ifndef BR_TRANSPORT_DESCRIPTOR_H
#define BR_TRANSPORT_DESCRIPTOR_H

#include <stdint.h>
#include <sys/types.h>

#include "transport/stream.h"

struct br_stream {
    int fd;               /* non-blocking */
    int held_fd;          /* the driver's end of our pseudo-terminal, or -1 */
    bool is_socket;       /* written without raising SIGPIPE */
    struct sp_port *port; /* owns fd, if not NULL */
    pid_t child;          /* or 0 */
    char name[256];
};

/* A stream with nothing open yet. Returns NULL with the error set. */
br_stream *br_stream_new(br_error *err, const char *name_format, ...) BR_PRINTF(2, 3);

/* Closes a stream that could not be opened, and reports `errno` after its name and `action`. */
br_status br_stream_abandon(br_stream *stream, const char *action, br_error *err);

/* The br_clock_ns() at which a timeout that starts now ends. */
int64_t br_deadline(double timeout_s);

/* Waits for poll() events, or for a hang-up. False if the deadline came first. */
bool br_descriptor_wait(int fd, short events, int64_t deadline_ns);

#endif
