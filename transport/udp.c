#include "transport/udp.h"

#include <arpa/inet.h>
#include <errno.h>
#include <net/if.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

#include "base/clock.h"
#include "transport/descriptor.h"

/* Linux's default holds about 16 packets of a 128-beam LIDAR. */
enum { WANTED_BUFFER_BYTES = 16 << 20 };

struct br_udp {
    int fd;
    struct sockaddr_in address; /* listened on, or sent to */
    uint8_t bytes[BR_UDP_MAX_BYTES];
};

static br_udp *create(int port, br_error *err)
{
    if (port < 0 || port > UINT16_MAX) {
        br_error_set(err, BR_INPUT, "port %d is not in 0 to 65535", port);
        return NULL;
    }
    br_udp *udp = malloc(sizeof *udp);
    if (!udp) {
        br_error_set(err, BR_MEMORY, "out of memory");
        return NULL;
    }
    udp->address = (struct sockaddr_in){.sin_family = AF_INET,
                                        .sin_port = htons((uint16_t)port),
                                        .sin_addr = {htonl(INADDR_LOOPBACK)}};
    udp->fd = socket(AF_INET, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (udp->fd >= 0)
        return udp;
    br_error_set(err, BR_IO, "cannot make a UDP socket: %s", strerror(errno));
    free(udp);
    return NULL;
}

static br_status bind_to(br_udp *udp, const char *where, br_error *err)
{
    struct sockaddr_in *address = &udp->address;
    if (inet_pton(AF_INET, where, &address->sin_addr) != 1) {
        if (!if_nametoindex(where))
            return br_fail(err, BR_INPUT, "'%s' is neither an IPv4 address nor a network interface",
                           where);
        if (setsockopt(udp->fd, SOL_SOCKET, SO_BINDTODEVICE, where, (socklen_t)strlen(where)))
            return br_fail(err, BR_IO, "cannot listen on %s: %s", where, strerror(errno));
        address->sin_addr.s_addr = htonl(INADDR_ANY);
    }
    if (bind(udp->fd, (struct sockaddr *)address, sizeof *address) ||
        getsockname(udp->fd, (struct sockaddr *)address, &(socklen_t){sizeof *address}))
        return br_fail(err, BR_IO, "cannot listen on %s, UDP port %d: %s%s", where,
                       br_udp_port(udp), strerror(errno),
                       errno == EADDRNOTAVAIL ? " (give this host's address, not the sensor's)"
                                              : "");
    return BR_OK;
}

br_status br_udp_listen(const char *where, int port, br_udp **out, br_error *err)
{
    br_udp *udp = create(port, err);
    if (!udp)
        return err->status;
    /* The kernel grants up to net.core.rmem_max. */
    setsockopt(udp->fd, SOL_SOCKET, SO_RCVBUF, &(int){WANTED_BUFFER_BYTES}, sizeof(int));
    setsockopt(udp->fd, SOL_SOCKET, SO_TIMESTAMPNS, &(int){1}, sizeof(int));
    if (bind_to(udp, where && *where ? where : "127.0.0.1", err)) {
        br_udp_close(udp);
        return err->status;
    }
    *out = udp;
    return BR_OK;
}

br_status br_udp_connect_loopback(int port, br_udp **out, br_error *err)
{
    *out = create(port, err);
    return *out ? BR_OK : err->status;
}

void br_udp_close(br_udp *udp)
{
    if (udp)
        close(udp->fd);
    free(udp);
}

int br_udp_port(const br_udp *udp)
{
    return ntohs(udp->address.sin_port);
}

size_t br_udp_buffer_bytes(const br_udp *udp)
{
    int bytes = 0;
    getsockopt(udp->fd, SOL_SOCKET, SO_RCVBUF, &bytes, &(socklen_t){sizeof bytes});
    return (size_t)bytes;
}

/* The kernel's stamp does not include the time that the datagram waited for us. */
static int64_t arrival_time(struct msghdr *message)
{
    const struct cmsghdr *control = CMSG_FIRSTHDR(message);
    if (!control || control->cmsg_type != SCM_TIMESTAMPNS)
        return br_clock_utc_ns();
    struct timespec stamp;
    memcpy(&stamp, CMSG_DATA(control), sizeof stamp);
    return stamp.tv_sec * BR_NS_PER_S + stamp.tv_nsec;
}

br_status br_udp_receive(br_udp *udp, br_datagram *datagram, double timeout_s, br_error *err)
{
    const int64_t deadline = br_deadline(timeout_s);
    do {
        struct sockaddr_in sender;
        _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(struct timespec))];
        struct msghdr message = {.msg_name = &sender,
                                 .msg_namelen = sizeof sender,
                                 .msg_iov = &(struct iovec){udp->bytes, sizeof udp->bytes},
                                 .msg_iovlen = 1,
                                 .msg_control = control,
                                 .msg_controllen = sizeof control};
        const ssize_t size = recvmsg(udp->fd, &message, 0);
        if (size >= 0) {
            *datagram = (br_datagram){udp->bytes, (size_t)size, ntohl(sender.sin_addr.s_addr),
                                      br_udp_port(udp), arrival_time(&message)};
            return BR_OK;
        }
        if (errno != EAGAIN && errno != EINTR)
            return br_fail(err, BR_DEVICE, "UDP port %d: %s", br_udp_port(udp), strerror(errno));
    } while (br_descriptor_wait(udp->fd, POLLIN, deadline));
    return br_fail(err, BR_TIMEOUT, "UDP port %d: nothing arrived within %g s", br_udp_port(udp),
                   timeout_s);
}

br_status br_udp_send(br_udp *udp, const void *bytes, size_t size, double timeout_s, br_error *err)
{
    const int64_t deadline = br_deadline(timeout_s);
    do {
        if (sendto(udp->fd, bytes, size, 0, (struct sockaddr *)&udp->address,
                   sizeof udp->address) >= 0)
            return BR_OK;
        if (errno != EAGAIN && errno != EINTR)
            return br_fail(err, BR_IO, "UDP port %d: %s", br_udp_port(udp), strerror(errno));
    } while (br_descriptor_wait(udp->fd, POLLOUT, deadline));
    return br_fail(err, BR_TIMEOUT, "UDP port %d: could not send within %g s", br_udp_port(udp),
                   timeout_s);
}
