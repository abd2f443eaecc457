/* Collects the notes that a monitor is given, a line each. */
#ifndef BR_TESTS_SUPPORT_NOTES_H
#define BR_TESTS_SUPPORT_NOTES_H

#include <stdio.h>
#include <string.h>

#include "beamrig/monitor.h"
#include "tests/support/support.h"

typedef struct {
    br_monitor monitor;
    char text[4096];
} test_notes;

static inline void test_keep_note(void *user, const char *text)
{
    test_notes *self = user;
    const size_t used = strlen(self->text);
    snprintf(self->text + used, sizeof self->text - used, "%s\n", text);
}

/* Starts with no notes. */
static inline const br_monitor *test_listen(test_notes *self)
{
    *self = (test_notes){.monitor = {.note = test_keep_note, .user = self}};
    return &self->monitor;
}

#endif
