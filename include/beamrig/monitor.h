/* How a long job talks to its caller while it runs. */
#ifndef BEAMRIG_MONITOR_H
#define BEAMRIG_MONITOR_H

#include <stdbool.h>
#include <stddef.h>

/* Any callback may be NULL. All are called on the thread that started the job. */
typedef struct {
    void (*note)(void *user, const char *text);
    void (*progress)(void *user, const char *task, size_t done, size_t total);
    bool (*should_stop)(void *user); /* true ends the job cleanly, with BR_STOPPED */
    void *user;
    /* Asks a person to do something, and returns once it is done; false stops the job. */
    bool (*confirm)(void *user, const char *request);
} br_monitor;

#endif
