#include "tests/support/network.h"

#include <net/if.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#define SKIPPED 77

static bool write_text(const char *path, const char *text)
{
    FILE *file = fopen(path, "we");
    const bool written = file && fputs(text, file) >= 0;
    return file && fclose(file) == 0 && written;
}

/* An ordinary user needs a user namespace too, and keeps the same ids in it. */
static bool enter_as_user(void)
{
    char user[64], group[64];
    snprintf(user, sizeof user, "%u %u 1", getuid(), getuid());
    snprintf(group, sizeof group, "%u %u 1", getgid(), getgid());
    return !unshare(CLONE_NEWUSER | CLONE_NEWNET) && write_text("/proc/self/uid_map", user) &&
           write_text("/proc/self/setgroups", "deny") && write_text("/proc/self/gid_map", group);
}

static bool raise_loopback(void)
{
    struct ifreq request = {.ifr_name = "lo", .ifr_flags = IFF_UP};
    const int fd = socket(AF_INET, SOCK_DGRAM, 0);
    const bool up = fd >= 0 && !ioctl(fd, SIOCSIFFLAGS, &request);
    if (fd >= 0)
        close(fd);
    return up;
}

void test_isolate_network(void)
{
    if ((!unshare(CLONE_NEWNET) || enter_as_user()) && raise_loopback())
        return;
    perror("skipped: no network namespace");
    exit(SKIPPED);
}
