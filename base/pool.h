/* A pool of threads for loops whose items are independent. */
#ifndef BR_BASE_POOL_H
#define BR_BASE_POOL_H

#include <stddef.h>

#include "base/error.h"

typedef struct br_pool br_pool;

/* `worker` is below br_pool_threads() and picks scratch memory. Worker 0 is the calling thread. */
typedef void br_pool_task(void *context, size_t item, size_t worker);

/* `threads` counts the caller; 0 means one for each core that the process may use. */
br_status br_pool_create(size_t threads, br_pool **out, br_error *err);
void br_pool_destroy(br_pool *pool);

/* A NULL pool is the calling thread alone, here and below. */
size_t br_pool_threads(const br_pool *pool);

/* Runs the task on items 0..count-1 and waits for all. A task must not use the same pool. */
void br_pool_for(br_pool *pool, size_t count, br_pool_task *task, void *context);

#endif
