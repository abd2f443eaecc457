/* Reading, writing and closing, which are the same for every kind of stream. */
#include <errno.h>
#include <libserialport.h>
#include <poll.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/numeric.h"
#include "transport/descriptor.h"

int64_t br_deadline(double timeout_s)
{
    return br_clock_ns() + (int64_t)(br_clamp(timeout_s, 0, 1e9) * 1e9);
}

bool br_descriptor_wait(int fd, short events, int64_t deadline_ns)
{
    for (;;) {
        const int64_t left = deadline_ns - br_clock_ns();
        const struct timespec wait = {left > 0 ? left / BR_NS_PER_S : 0,
                                      left > 0 ? left % BR_NS_PER_S : 0};
        const int ready = ppoll(&(struct pollfd){.fd = fd, .events = events}, 1, &wait, NULL);
        if (ready >= 0 || errno != EINTR)
            return ready > 0;
    }
}

br_stream *br_stream_new(br_error *err, const char *name_format, ...)
{
    br_stream *stream = calloc(1, sizeof *stream);
    if (!stream) {
        br_error_set(err, BR_MEMORY, "out of memory");
        return NULL;
    }
    stream->fd = stream->held_fd = -1;
    va_list arguments;
    va_start(arguments, name_format);
    vsnprintf(stream->name, sizeof stream->name, name_format, arguments);
    va_end(arguments);
    return stream;
}

br_status br_stream_abandon(br_stream *stream, const char *action, br_error *err)
{
    const br_status status = errno == ETIMEDOUT ? BR_TIMEOUT : BR_DEVICE;
    br_error_set(err, status, "%s: cannot %s: %s", stream->name, action, strerror(errno));
    br_stream_close(stream);
    return status;
}

static bool exits_within(pid_t child, int milliseconds)
{
    while (waitpid(child, NULL, WNOHANG) == 0) {
        if (milliseconds-- == 0)
            return false;
        br_sleep(1e-3);
    }
    return true;
}

/* The child has seen its input end, and gets time to leave its device in a safe state. */
static void end_child(pid_t child)
{
    if (exits_within(child, 500))
        return;
    kill(-child, SIGTERM);
    if (exits_within(child, 1000))
        return;
    kill(-child, SIGKILL);
    waitpid(child, NULL, 0);
}

void br_stream_close(br_stream *stream)
{
    if (!stream)
        return;
    if (stream->port) {
        sp_close(stream->port);
        sp_free_port(stream->port);
    } else if (stream->fd >= 0) {
        close(stream->fd);
    }
    if (stream->held_fd >= 0)
        close(stream->held_fd);
    if (stream->child)
        end_child(stream->child);
    free(stream);
}

const char *br_stream_name(const br_stream *stream)
{
    return stream->name;
}

static bool must_retry(ssize_t result)
{
    return result < 0 && (errno == EAGAIN || errno == EINTR);
}

static br_status fail_gone(const br_stream *stream, ssize_t result, br_error *err)
{
    return br_fail(err, BR_DEVICE, "%s: the connection is gone (%s)", stream->name,
                   result < 0 ? strerror(errno) : "closed by the far side");
}

br_status br_stream_read(br_stream *stream, void *bytes, size_t capacity, size_t *count,
                         double timeout_s, br_error *err)
{
    const int64_t deadline = br_deadline(timeout_s);
    *count = 0;
    while (br_descriptor_wait(stream->fd, POLLIN, deadline)) {
        const ssize_t got = read(stream->fd, bytes, capacity);
        if (got > 0) {
            *count = (size_t)got;
            return BR_OK;
        }
        if (!must_retry(got))
            return fail_gone(stream, got, err);
        if (br_clock_ns() > deadline)
            break;
    }
    return br_fail(err, BR_TIMEOUT, "%s: no answer within %g s", stream->name, timeout_s);
}

br_status br_stream_write(br_stream *stream, const void *bytes, size_t count, double timeout_s,
                          br_error *err)
{
    const int64_t deadline = br_deadline(timeout_s);
    for (const char *next = bytes; count > 0;) {
        const ssize_t put = stream->is_socket ? send(stream->fd, next, count, MSG_NOSIGNAL)
                                              : write(stream->fd, next, count);
        if (put > 0) {
            next += put;
            count -= (size_t)put;
        } else if (!must_retry(put)) {
            return fail_gone(stream, put, err);
        } else if (br_clock_ns() > deadline || !br_descriptor_wait(stream->fd, POLLOUT, deadline)) {
            return br_fail(err, BR_TIMEOUT, "%s: took no more bytes within %g s", stream->name,
                           timeout_s);
        }
    }
    return BR_OK;
}

void br_stream_discard(br_stream *stream)
{
    /* Bounded, since a device may send as fast as this reads. */
    char unwanted[4096];
    for (int i = 0; i < 1024 && read(stream->fd, unwanted, sizeof unwanted) > 0; i++)
        continue;
}
