/* Notes and progress for the caller's monitor, which may be NULL. */
#ifndef BR_BASE_LOG_H
#define BR_BASE_LOG_H

#include "base/error.h"
#include "beamrig/monitor.h"

void br_note(const br_monitor *monitor, const char *format, ...) BR_PRINTF(2, 3);

/* A note for each line. `text` may be NULL. */
void br_note_lines(const br_monitor *monitor, const char *text);

bool br_should_stop(const br_monitor *monitor);

/* Reports progress. Fails with BR_STOPPED once the caller wants the job to end. */
br_status br_progress(const br_monitor *monitor, const char *task, size_t done, size_t total,
                      br_error *err);

#endif
