/* Running another program to its end. */
#ifndef BR_TRANSPORT_PROGRAM_H
#define BR_TRANSPORT_PROGRAM_H

#include "base/arena.h"
#include "base/log.h"

/* `argv` ends with NULL; no shell reads it. The program's standard input is empty, and its standard
 * output goes to the monitor as notes. Fails unless it exits with 0 in time; one that is still
 * running at the timeout, or when the monitor asks to stop, is ended. */
br_status br_program_run(const char *const *argv, double timeout_s, const br_monitor *monitor,
                         br_error *err);

/* Fails unless `name` is a file that can be run, or is found as one on the PATH. */
br_status br_program_check(const char *name, br_error *err);

/* Puts each field's value wherever its name, such as "{position}", stands in a word. The values
 * stay text: no shell reads them. */
char *br_fill_in(br_arena *arena, const char *word, const char *const (*fields)[2], size_t count);

#endif
