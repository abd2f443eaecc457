#include "radio/array/dialogue.h"

#include <ctype.h>
#include <string.h>

#include "base/clock.h"
#include "base/numeric.h"

#define GREETING_INTERVAL 0.5 /* s */

/* Moves a whole line, if there is one, to `reply`. A line that fills the buffer ends there. */
static bool take_line(br_dialogue *self)
{
    const char *end = memchr(self->pending, '\n', self->pending_count);
    if (!end && self->pending_count < sizeof self->pending)
        return false;
    const size_t used = end ? (size_t)(end - self->pending) + 1 : self->pending_count;
    size_t length = used - 1;
    while (length && isspace((unsigned char)self->pending[length - 1]))
        length--;
    for (size_t i = 0; i < length; i++)
        self->reply[i] = isprint((unsigned char)self->pending[i]) ? self->pending[i] : '?';
    self->reply[length] = '\0';
    self->pending_count -= used;
    memmove(self->pending, self->pending + used, self->pending_count);
    return true;
}

static br_status exchange(br_dialogue *self, const char *request, br_reply_test *is_reply,
                          double timeout_s, br_error *err)
{
    const int64_t start = br_clock_ns();
    if (br_stream_write(self->stream, request, strlen(request), timeout_s, err))
        return err->status;
    /* One look after the time is up, in case it was the host that stalled. */
    for (bool overdue = false;;) {
        while (take_line(self))
            if (is_reply(self->reply))
                return BR_OK;
        const double left = timeout_s - br_seconds_since(start);
        size_t count = 0;
        const br_status status =
            overdue ? BR_TIMEOUT
                    : br_stream_read(self->stream, self->pending + self->pending_count,
                                     sizeof self->pending - self->pending_count, &count, left, err);
        if (status == BR_TIMEOUT)
            return br_fail(err, BR_TIMEOUT, "%s: no reply to %.*s in %g s",
                           br_stream_name(self->stream),
                           (int)br_min_size(strcspn(request, " \n"), 16), request, self->timeout);
        if (status)
            return status;
        self->pending_count += count;
        overdue = left <= 0;
    }
}

br_status br_dialogue_ask(br_dialogue *dialogue, const char *request, br_reply_test *is_reply,
                          br_error *err)
{
    return exchange(dialogue, request, is_reply, dialogue->timeout, err);
}

br_status br_dialogue_greet(br_dialogue *dialogue, const char *request, br_reply_test *is_reply,
                            br_error *err)
{
    const int tries = (int)ceil(dialogue->timeout / GREETING_INTERVAL);
    br_error last = {0};
    br_status status = BR_TIMEOUT;
    for (int i = 0; i < tries && status == BR_TIMEOUT; i++)
        status = exchange(dialogue, request, is_reply, dialogue->timeout / tries, &last);
    if (status)
        *err = last;
    return status;
}
