#include "base/clock.h"

#include <errno.h>
#include <time.h>

static int64_t read_clock(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * BR_NS_PER_S + now.tv_nsec;
}

int64_t br_clock_ns(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

int64_t br_clock_utc_ns(void)
{
    return read_clock(CLOCK_REALTIME);
}

double br_seconds_since(int64_t start_ns)
{
    return (double)(br_clock_ns() - start_ns) * 1e-9;
}

void br_sleep(double seconds)
{
    const int64_t ns = (int64_t)(seconds * 1e9);
    struct timespec left = {ns / BR_NS_PER_S, ns % BR_NS_PER_S};
    while (nanosleep(&left, &left) && errno == EINTR)
        continue;
}
