/* Slow work, such as writing to a disk, that another thread does in order while the caller goes on.
 * Items are numbered from 0; the caller keeps them, usually in a ring. Nothing here allocates after
 * br_backlog_create(). */
#ifndef BR_BASE_BACKLOG_H
#define BR_BASE_BACKLOG_H

#include <stdbool.h>
#include <stddef.h>

#include "base/error.h"

typedef struct br_backlog br_backlog;

/* Processes one item. After a failure, the later items are skipped and count as done. */
typedef br_status br_backlog_task(void *context, size_t item, br_error *err);

br_status br_backlog_create(br_backlog_task *task, void *context, br_backlog **out, br_error *err);

/* Processes the remaining items first. */
void br_backlog_destroy(br_backlog *backlog);

/* The number that the next item gets. */
size_t br_backlog_next(const br_backlog *backlog);

/* How many items are done. */
size_t br_backlog_done(br_backlog *backlog);

/* True if at most `most` items are still to do; with `wait`, it waits for that. */
bool br_backlog_within(br_backlog *backlog, size_t most, bool wait);

/* Queues the next item. Fails if an earlier one has failed. */
br_status br_backlog_add(br_backlog *backlog, br_error *err);

/* Waits for all items, and fails if any did. */
br_status br_backlog_finish(br_backlog *backlog, br_error *err);

#endif
