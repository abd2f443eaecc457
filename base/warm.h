/* Bringing code and tables back into the caches, while the host only waits for a capture. */
#ifndef BR_BASE_WARM_H
#define BR_BASE_WARM_H

#include <stddef.h>

/* It must change no result. `run` may be NULL. */
typedef struct {
    void (*run)(void *user);
    void *user;
} br_warm_up;

/* Reading more bytes from memory could outlast the wait. */
#define BR_MOST_WARMED ((size_t)4 << 20)

static inline void br_warm_up_run(br_warm_up warm_up)
{
    if (warm_up.run)
        warm_up.run(warm_up.user);
}

/* Reads each cache line, unless there are too many. A prefetch would not do: it may be dropped. */
static inline void br_warm(const void *memory, size_t bytes)
{
    for (size_t at = 0; at < bytes && bytes <= BR_MOST_WARMED; at += 64)
        (void)((const volatile char *)memory)[at];
}

#endif
