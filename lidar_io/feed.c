#include "lidar_io/feed.h"

#include <string.h>

#include "base/arena.h"
#include "base/clock.h"
#include "base/numeric.h"

#define POLL_S 0.05   /* how soon the thread sees that it should end */
#define SILENCE_S 5.0 /* longer than a motor takes to start */

struct br_feed {
    br_arena arena;
    br_inlet inlet;
    br_feed_reader reader;
    br_udp *udp;
    br_stream *stream; /* NULL while unplugged */
    int64_t heard_ns;
    pthread_t thread;
    bool running;
    atomic_bool ending;
};

static br_status open_stream(br_feed *self, br_error *err)
{
    const br_status status =
        self->reader.start
            ? self->reader.start(self->reader.user, &self->inlet, &self->stream, err)
            : br_stream_open_serial(self->inlet.device, self->inlet.baud, &self->stream, err);
    if (!status && !self->reader.start)
        br_stream_discard(self->stream); /* of unknown age */
    self->heard_ns = br_clock_ns();
    return status;
}

static void close_stream(br_feed *self)
{
    if (self->stream && self->reader.stop)
        self->reader.stop(self->stream);
    br_stream_close(self->stream);
    self->stream = NULL;
}

static void deliver(const br_feed *self, br_datagram *input)
{
    if (self->inlet.clock)
        input->utc_ns = *self->inlet.clock;
    self->reader.take(self->reader.user, input);
}

static br_status read_udp(br_feed *self, br_error *err)
{
    br_datagram input;
    const br_status status = br_udp_receive(self->udp, &input, POLL_S, err);
    if (!status)
        deliver(self, &input);
    return status == BR_TIMEOUT ? BR_OK : status;
}

static br_status read_stream(br_feed *self, br_error *err)
{
    if (!self->stream)
        return open_stream(self, err);
    uint8_t bytes[4096];
    br_datagram input = {.bytes = bytes};
    const br_status status =
        br_stream_read(self->stream, bytes, sizeof bytes, &input.size, POLL_S, err);
    if (!status) {
        self->heard_ns = br_clock_ns();
        input.utc_ns = br_clock_utc_ns();
        deliver(self, &input);
        return BR_OK;
    }
    /* A device that needs starting falls silent if its power fails while the port stays. */
    if (status == BR_TIMEOUT &&
        (!self->reader.start || br_seconds_since(self->heard_ns) < SILENCE_S))
        return BR_OK;
    close_stream(self);
    return status;
}

static void *run(void *argument)
{
    br_feed *self = argument;
    br_error err;
    while (!self->ending)
        if (self->udp ? read_udp(self, &err) : read_stream(self, &err)) {
            self->reader.lost(self->reader.user, err.message);
            br_sleep(POLL_S);
        }
    return NULL;
}

static br_status start(br_feed *self, br_error *err)
{
    br_inlet *inlet = &self->inlet;
    if (inlet->device)
        inlet->device = br_arena_printf(&self->arena, "%s", inlet->device);
    if (br_arena_check(&self->arena, err) ||
        (inlet->device ? open_stream(self, err)
                       : br_udp_listen(inlet->listen, inlet->port, &self->udp, err)))
        return err->status;
    const int failure = pthread_create(&self->thread, NULL, run, self);
    self->running = !failure;
    return failure ? br_fail(err, BR_IO, "cannot start a thread: %s", strerror(failure)) : BR_OK;
}

br_status br_feed_create(const br_inlet *inlet, const br_feed_reader *reader, br_feed **out,
                         br_error *err)
{
    br_feed *self = br_arena_object(sizeof *self, err);
    if (!self)
        return err->status;
    self->inlet = *inlet;
    self->reader = *reader;
    if (start(self, err)) {
        br_feed_destroy(self);
        return err->status;
    }
    *out = self;
    return BR_OK;
}

void br_feed_destroy(br_feed *feed)
{
    if (!feed)
        return;
    feed->ending = true;
    if (feed->running)
        pthread_join(feed->thread, NULL);
    close_stream(feed);
    br_udp_close(feed->udp);
    br_arena_free(&feed->arena);
}

const br_udp *br_feed_udp(const br_feed *feed)
{
    return feed->udp;
}

bool br_guard_wait(br_guard *guard, int64_t start_ns, double timeout_s)
{
    const double left_s = fmin(timeout_s - br_seconds_since(start_ns), 1);
    if (!(left_s > 0))
        return false;
    const int64_t until = br_clock_utc_ns() + (int64_t)(left_s * 1e9);
    pthread_cond_timedwait(&guard->changed, &guard->mutex,
                           &(struct timespec){until / BR_NS_PER_S, until % BR_NS_PER_S});
    return true;
}
