/* Runs the built `beamrig` as a user would:
 *
 *     const program_run run = beamrig("eval", "--data", "scene:street", "--json");
 *     assert_exit(run, 0);
 *     assert_between(program_number(run, "methods.ls.share"), 0.99, 1);
 */
#ifndef BR_TESTS_CLI_PROGRAM_H
#define BR_TESTS_CLI_PROGRAM_H

#include <sys/resource.h>
#include <sys/types.h>

#include "tests/support/support.h"

typedef struct {
    pid_t pid;
    int status;            /* the exit code, or 128 + the signal that killed it */
    const char *out, *err; /* valid until the test program ends */
    const char *out_path, *err_path;
} program_run;

#define beamrig(...) program_wait(beamrig_start(__VA_ARGS__))
#define beamrig_start(...) program_start((const char *const[]){__VA_ARGS__, NULL})

#define assert_exit(run, code) program_check(run, code, "", __FILE__, __LINE__)

/* Exit 2, and a message that holds `text`. */
#define assert_refused(run, text) program_check(run, 2, text, __FILE__, __LINE__)

/* The number at a dotted path of the JSON on standard output. Fails the test if there is none. */
double program_number(program_run run, const char *path);

/* Waits for a text on standard error, and gives what follows it. */
const char *program_await(program_run run, const char *text);

program_run program_start(const char *const *arguments);
program_run program_wait(program_run run);

/* Runs it under RLIMIT_AS, or RLIMIT_FSIZE, which stands for a full disk. */
#define beamrig_limited(resource, limit, ...)                                                      \
    program_limited(resource, limit, (const char *const[]){__VA_ARGS__, NULL})
program_run program_limited(unsigned resource, size_t limit, const char *const *arguments);

/* Sends SIGKILL once the file has this many bytes. */
program_run program_kill_at(program_run run, const char *path, size_t size);
void program_check(program_run run, int code, const char *text, const char *file, int line);

#endif
