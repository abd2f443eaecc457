/* getaddrinfo() cannot be interrupted, so a thread calls it and is left behind if it takes too
 * long. The two sides share only a socket, which either may close first. */
#include "transport/lookup.h"

#include <arpa/inet.h>
#include <errno.h>
#include <netdb.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/numeric.h"
#include "transport/descriptor.h"

typedef struct {
    int fd, family;
    char host[NI_MAXHOST], service[12];
} question;

typedef struct {
    int failure; /* an EAI_ code */
    br_addresses found;
} answer;

static void *look_up(void *context)
{
    question *asked = context;
    const struct addrinfo wanted = {.ai_family = asked->family, .ai_socktype = SOCK_STREAM};
    struct addrinfo *list = NULL;
    answer reply = {.failure = getaddrinfo(asked->host, asked->service, &wanted, &list)};
    br_addresses *found = &reply.found;
    for (const struct addrinfo *one = list; one && found->count < BR_COUNT(found->items);
         one = one->ai_next)
        memcpy(&found->items[found->count++], one->ai_addr, one->ai_addrlen);
    if (list)
        freeaddrinfo(list);
    send(asked->fd, &reply, sizeof reply, MSG_NOSIGNAL);
    close(asked->fd);
    free(asked);
    return NULL;
}

/* Gives the socket on which the answer will come, or -1 with errno set. */
static int ask(const char *host, int family, int port)
{
    int ends[2];
    question *asked = malloc(sizeof *asked);
    if (!asked || socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends)) {
        free(asked);
        return -1;
    }
    *asked = (question){.fd = ends[1], .family = family};
    snprintf(asked->host, sizeof asked->host, "%s", host);
    snprintf(asked->service, sizeof asked->service, "%d", port);
    pthread_t thread;
    const int failure = pthread_create(&thread, NULL, look_up, asked);
    if (!failure) {
        pthread_detach(thread);
        return ends[0];
    }
    close(ends[0]);
    close(ends[1]);
    free(asked);
    errno = failure;
    return -1;
}

br_status br_host_lookup(const char *host, int family, int port, double timeout_s,
                         br_addresses *found, br_error *err)
{
    const int fd = ask(host, family, port);
    if (fd < 0)
        return br_fail(err, BR_IO, "%s: cannot look the host up: %s", host, strerror(errno));
    answer reply;
    const bool answered = br_descriptor_wait(fd, POLLIN, br_deadline(timeout_s)) &&
                          recv(fd, &reply, sizeof reply, 0) == sizeof reply;
    close(fd);
    if (!answered)
        return br_fail(err, BR_TIMEOUT,
                       "%s: the name was not resolved within %g s; give the host's IP address",
                       host, timeout_s);
    if (reply.failure)
        return br_fail(err, BR_DEVICE, "%s: cannot find the host: %s", host,
                       gai_strerror(reply.failure));
    *found = reply.found;
    return BR_OK;
}

br_status br_host_in_numbers(const char *address, double timeout_s, char *out, size_t capacity,
                             br_error *err)
{
    char host[NI_MAXHOST], numbers[INET_ADDRSTRLEN];
    const char *port = address + strcspn(address, ":");
    br_addresses found;
    snprintf(host, sizeof host, "%.*s", (int)(port - address), address);
    if (br_host_lookup(host, AF_INET, 0, timeout_s, &found, err))
        return err->status;
    inet_ntop(AF_INET, &((struct sockaddr_in *)found.items)->sin_addr, numbers, sizeof numbers);
    snprintf(out, capacity, "%s%s", numbers, port);
    return BR_OK;
}
