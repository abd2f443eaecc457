/* The sentry is a shell that waits for a line. However this process ends, the kernel closes the
 * socket, and the shell reads the end of its input instead. */
#include "transport/sentry.h"

#include "base/arena.h"
#include "base/numeric.h"
#include "transport/stream.h"

#define PATIENCE 10.0 /* s */

static const char script[] = "trap '' HUP INT TERM PIPE\n"
                             "program=$(command -v -- \"$1\")\n"
                             "case $program in */*) [ -f \"$program\" ] && [ -x \"$program\" ];; "
                             "*) [ \"$program\" ];; esac || exit\n"
                             "echo\n"
                             "read -r _ && exit\n"
                             "trap - HUP INT TERM\n"
                             "exec \"$@\" </dev/null >&2\n";

br_status br_sentry_post(const char *const *argv, br_sentry **out, br_error *err)
{
    static const char *const shell[] = {"/bin/sh", "-c", script, "beamrig-sentry"};
    br_arena arena = {0};
    size_t count = 0;
    while (argv[count])
        count++;
    const char **words = BR_NEW(&arena, const char *, BR_COUNT(shell) + count + 1);
    for (size_t i = 0; words && i < BR_COUNT(shell) + count; i++)
        words[i] = i < BR_COUNT(shell) ? shell[i] : argv[i - BR_COUNT(shell)];
    br_stream *stream = NULL;
    const bool failed = br_arena_check(&arena, err) || br_stream_open_child(words, &stream, err);
    br_arena_free(&arena);
    if (failed)
        return err->status;
    const br_status status = br_stream_read(stream, &(char){0}, 1, &count, PATIENCE, err);
    if (!status) {
        *out = stream;
        return BR_OK;
    }
    br_sentry_dismiss(stream);
    if (status == BR_DEVICE)
        return br_fail(err, BR_INPUT, "%s is not a program that can be run", argv[0]);
    return status;
}

void br_sentry_dismiss(br_sentry *sentry)
{
    if (sentry)
        br_stream_write(sentry, "\n", 1, PATIENCE, &(br_error){0});
    br_stream_close(sentry);
}
