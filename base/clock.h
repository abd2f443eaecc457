/* The host's clocks. Device time is in radio/radio.h. */
#ifndef BR_BASE_CLOCK_H
#define BR_BASE_CLOCK_H

#include <stdint.h>

#define BR_NS_PER_S INT64_C(1000000000)

/* Nanoseconds from an arbitrary start; never goes back. */
int64_t br_clock_ns(void);

/* Nanoseconds since 1970, UTC. */
int64_t br_clock_utc_ns(void);

/* Seconds since an earlier br_clock_ns(). */
double br_seconds_since(int64_t start_ns);

void br_sleep(double seconds);

#endif
