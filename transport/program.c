#include "transport/program.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "transport/descriptor.h"

#define POLL_INTERVAL 0.02 /* s */

typedef struct {
    char text[256];
    size_t length;
} line_buffer;

/* Passes on the lines that have arrived. False if nothing had. */
static bool relay(br_stream *stream, double timeout_s, line_buffer *line, const br_monitor *monitor)
{
    char bytes[1024];
    size_t count;
    br_error end;
    if (br_stream_read(stream, bytes, sizeof bytes, &count, timeout_s, &end) == BR_DEVICE)
        br_sleep(timeout_s / 10);
    for (size_t i = 0; i < count; i++) {
        if (bytes[i] != '\n')
            line->text[line->length++] = bytes[i];
        if (bytes[i] == '\n' || line->length == sizeof line->text) {
            br_note(monitor, "%s: %.*s", stream->name, (int)line->length, line->text);
            line->length = 0;
        }
    }
    return count > 0;
}

/* The end of the output is no sign that the program has ended: it may leave a server behind. */
static br_status await(br_stream *stream, double timeout_s, const br_monitor *monitor,
                       br_error *err)
{
    const int64_t start = br_clock_ns();
    line_buffer line = {0};
    int status = 0;
    while (waitpid(stream->child, &status, WNOHANG) == 0) {
        if (br_seconds_since(start) > timeout_s)
            return br_fail(err, BR_TIMEOUT, "%s: still running after %g s", stream->name,
                           timeout_s);
        if (br_should_stop(monitor))
            return br_fail(err, BR_STOPPED, "stopped");
        relay(stream, POLL_INTERVAL, &line, monitor);
    }
    stream->child = 0;
    while (br_seconds_since(start) < timeout_s && relay(stream, 0, &line, monitor))
        continue;
    if (WIFSIGNALED(status))
        return br_fail(err, BR_DEVICE, "%s: %s", stream->name, strsignal(WTERMSIG(status)));
    if (WEXITSTATUS(status))
        return br_fail(err, BR_DEVICE, "%s: exit status %d", stream->name, WEXITSTATUS(status));
    return BR_OK;
}

br_status br_program_run(const char *const *argv, double timeout_s, const br_monitor *monitor,
                         br_error *err)
{
    br_stream *stream;
    if (br_stream_open_child(argv, &stream, err))
        return err->status;
    shutdown(stream->fd, SHUT_WR);
    const br_status status = await(stream, timeout_s, monitor, err);
    br_stream_close(stream);
    return status;
}

static bool can_run(const char *path)
{
    struct stat file;
    return !stat(path, &file) && S_ISREG(file.st_mode) && !access(path, X_OK);
}

static bool is_on_path(const char *name)
{
    const char *folders = getenv("PATH");
    for (folders = folders ? folders : "/bin:/usr/bin";; folders++) {
        char path[PATH_MAX];
        const int length = (int)strcspn(folders, ":");
        snprintf(path, sizeof path, "%.*s%s%s", length, folders, length ? "/" : "", name);
        if (can_run(path))
            return true;
        folders += length;
        if (!*folders)
            return false;
    }
}

br_status br_program_check(const char *name, br_error *err)
{
    if (strchr(name, '/') ? can_run(name) : is_on_path(name))
        return BR_OK;
    return br_fail(err, BR_INPUT, "%s is not a program that can be run", name);
}

char *br_fill_in(br_arena *arena, const char *word, const char *const (*fields)[2], size_t count)
{
    char *text = br_arena_printf(arena, "%s", "");
    while (text && *word) {
        size_t i = 0;
        while (i < count && strncmp(word, fields[i][0], strlen(fields[i][0])) != 0)
            i++;
        const size_t length = i < count ? strlen(fields[i][0]) : 1 + strcspn(word + 1, "{");
        text = i < count ? br_arena_printf(arena, "%s%s", text, fields[i][1])
                         : br_arena_printf(arena, "%s%.*s", text, (int)length, word);
        word += length;
    }
    return text;
}
