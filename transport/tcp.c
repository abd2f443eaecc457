/* TCP connections to devices, and the listener of an emulated one. */
#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "transport/descriptor.h"
#include "transport/lookup.h"

enum { SOCKET_FLAGS = SOCK_NONBLOCK | SOCK_CLOEXEC };

struct br_listener {
    int fd, port;
};

/* Commands are short and wait for their answer, so none may be held back to fill a packet. */
static void adopt_socket(br_stream *stream, int fd)
{
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    stream->fd = fd;
    stream->is_socket = true;
}

/* Returns an errno value. */
static int connect_to(br_stream *stream, const struct sockaddr_storage *address, int64_t deadline)
{
    const int fd = socket(address->ss_family, SOCK_STREAM | SOCKET_FLAGS, 0);
    if (fd < 0)
        return errno;
    int failure = connect(fd, (const struct sockaddr *)address, sizeof *address) ? errno : 0;
    if (failure == EINPROGRESS) {
        failure = ETIMEDOUT;
        if (br_descriptor_wait(fd, POLLOUT, deadline))
            getsockopt(fd, SOL_SOCKET, SO_ERROR, &failure, &(socklen_t){sizeof failure});
    }
    if (failure)
        close(fd);
    else
        adopt_socket(stream, fd);
    return failure;
}

br_status br_stream_open_tcp(const char *host, int port, double timeout_s, br_stream **out,
                             br_error *err)
{
    if (port < 1 || port > UINT16_MAX)
        return br_fail(err, BR_INPUT, "%s: port %d is not in 1 to 65535", host, port);
    br_addresses addresses;
    if (br_host_lookup(host, AF_UNSPEC, port, timeout_s, &addresses, err))
        return err->status;

    br_stream *stream = br_stream_new(err, "%s:%d", host, port);
    if (!stream)
        return err->status;
    const int64_t deadline = br_deadline(timeout_s);
    int failure = EHOSTUNREACH;
    for (size_t i = 0; i < addresses.count && failure; i++)
        failure = connect_to(stream, &addresses.items[i], deadline);
    if (failure) {
        errno = failure;
        return br_stream_abandon(stream, "connect", err);
    }
    *out = stream;
    return BR_OK;
}

br_status br_listener_create(int port, br_listener **out, br_error *err)
{
    if (port < 0 || port > UINT16_MAX)
        return br_fail(err, BR_INPUT, "port %d is not in 0 to 65535", port);
    br_listener *listener = malloc(sizeof *listener);
    if (!listener)
        return br_fail(err, BR_MEMORY, "out of memory");
    struct sockaddr_in address = {.sin_family = AF_INET,
                                  .sin_port = htons((uint16_t)port),
                                  .sin_addr = {htonl(INADDR_LOOPBACK)}};
    const int fd = listener->fd = socket(AF_INET, SOCK_STREAM | SOCKET_FLAGS, 0);
    if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) ||
        bind(fd, (struct sockaddr *)&address, sizeof address) || listen(fd, 8) ||
        getsockname(fd, (struct sockaddr *)&address, &(socklen_t){sizeof address})) {
        br_error_set(err, BR_IO, "cannot listen on TCP port %d: %s", port, strerror(errno));
        br_listener_destroy(listener);
        return BR_IO;
    }
    listener->port = ntohs(address.sin_port);
    *out = listener;
    return BR_OK;
}

void br_listener_destroy(br_listener *listener)
{
    if (listener && listener->fd >= 0)
        close(listener->fd);
    free(listener);
}

int br_listener_port(const br_listener *listener)
{
    return listener->port;
}

br_status br_listener_accept(br_listener *listener, double timeout_s, br_stream **out,
                             br_error *err)
{
    if (!br_descriptor_wait(listener->fd, POLLIN, br_deadline(timeout_s)))
        return br_fail(err, BR_TIMEOUT, "nobody connected to port %d within %g s", listener->port,
                       timeout_s);
    br_stream *stream = br_stream_new(err, "client of port %d", listener->port);
    if (!stream)
        return err->status;
    const int fd = accept4(listener->fd, NULL, NULL, SOCKET_FLAGS);
    if (fd < 0)
        return br_stream_abandon(stream, "accept", err);
    adopt_socket(stream, fd);
    *out = stream;
    return BR_OK;
}
