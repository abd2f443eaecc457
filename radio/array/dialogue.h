/* Lines of text to and from a device. */
#ifndef BR_RADIO_ARRAY_DIALOGUE_H
#define BR_RADIO_ARRAY_DIALOGUE_H

#include "transport/stream.h"

#define BR_REPLY_BYTES 1024

typedef struct {
    br_stream *stream;
    double timeout;             /* s for one reply */
    char reply[BR_REPLY_BYTES]; /* the last line heard, without its end */
    char pending[BR_REPLY_BYTES];
    size_t pending_count;
} br_dialogue;

/* True if a line is the reply that the caller waits for, and not chatter. */
typedef bool br_reply_test(const char *line);

/* Sends `request`, which ends with a newline, and reads until a line passes the test. */
br_status br_dialogue_ask(br_dialogue *dialogue, const char *request, br_reply_test *is_reply,
                          br_error *err);

/* The same, but repeats the request until the timeout: many boards restart when their port is
 * opened, and miss what comes meanwhile. Later tests must pass over a second reply. */
br_status br_dialogue_greet(br_dialogue *dialogue, const char *request, br_reply_test *is_reply,
                            br_error *err);

#endif
