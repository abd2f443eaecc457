#include "tests/lidar_io/player.h"

#include <string.h>

#include "base/clock.h"
#include "tests/support/support.h"

/* br_live keeps only full scans, so a capture that has none goes through the same reader thread to
 * a decoder that keeps every piece. */
typedef struct {
    const golden *source;
    packets *capture;
    _Atomic int64_t clock;
    br_live *live;
    br_feed *feed;
    decoded *pieces;
    atomic_size_t taken; /* bytes */
    br_udp *udp;
    br_stream *pty;
    size_t scans_seen;
    int64_t seen_until;
    playback result;
} player;

static void take(void *user, const br_datagram *input)
{
    player *self = user;
    /* Only the first time through makes up the golden. */
    const size_t once = self->capture->count * self->capture->items[0].size;
    if (self->taken < once)
        br_decoder_feed(
            self->pieces->decoder,
            &(br_datagram){input->bytes, .size = br_min_size(input->size, once - self->taken)});
    self->taken += input->size;
}

static void ignore_loss(void *user, const char *why)
{
    (void)user, (void)why;
}

static void connect_reader(player *self)
{
    br_live_config config = {self->capture->config, .inlet.clock = &self->clock};
    self->clock = self->capture->items[0].utc_ns;
    if (!strstr(self->source->file, ".pcap")) {
        assert_ok(br_stream_open_pty(&self->pty, err));
        config.inlet.device = br_stream_name(self->pty);
        config.inlet.baud = 230400;
    }
    if (self->source->partial) {
        self->pieces = decoded_create(&config.decoder);
        assert_ok(br_feed_create(&config.inlet, &(br_feed_reader){.take = take, ignore_loss, self},
                                 &self->feed, err));
    } else {
        config.decoder.sensor_clock = true;
        assert_ok(br_live_create(&config, &self->live, err));
    }
    const br_udp *inlet = self->live ? br_live_udp(self->live) : br_feed_udp(self->feed);
    if (inlet)
        assert_ok(br_udp_connect_loopback(br_udp_port(inlet), &self->udp, err));
}

static size_t arrived(player *self)
{
    if (!self->live)
        return self->taken / self->capture->items[0].size;
    const br_lidar_counts counts = br_live_report(self->live).counts;
    return counts.packets + counts.damaged;
}

static void check_new_scans(player *self)
{
    const br_scan *scan;
    while (self->live && self->scans_seen <= self->source->scan &&
           (scan = br_live_next(self->live, self->seen_until, 0))) {
        self->seen_until = scan->end_ns;
        if (self->scans_seen++ == self->source->scan)
            self->result.error = golden_check(self->source, scan->points, scan->count);
    }
}

static void catch_up(player *self, size_t behind, double timeout_s)
{
    for (const int64_t start = br_clock_ns();
         arrived(self) + behind < self->result.sent && br_seconds_since(start) < timeout_s;)
        br_sleep(1e-4);
    check_new_scans(self);
}

static void send_packet(player *self, const br_datagram *item)
{
    assert_ok(self->udp ? br_udp_send(self->udp, item->bytes, item->size, PATIENCE_S, err)
                        : br_stream_write(self->pty, item->bytes, item->size, PATIENCE_S, err));
    self->result.sent++;
}

static void send_all(player *self, double speed, double seconds)
{
    const br_datagram *items = self->capture->items, *last = &items[self->capture->count - 1];
    const double length_s = (double)(last->utc_ns - items->utc_ns) * 1e-9 *
                            (double)self->capture->count / (double)(self->capture->count - 1);
    const int64_t start = br_clock_ns();
    double played_s = 0;
    do {
        for (const br_datagram *item = items; item <= last; item++) {
            const double due_s = played_s + (double)(item->utc_ns - items->utc_ns) * 1e-9;
            if (speed > 0 && due_s / speed > br_seconds_since(start))
                br_sleep(due_s / speed - br_seconds_since(start));
            send_packet(self, item);
            catch_up(self, 6, speed > 0 ? 0 : PATIENCE_S);
        }
        played_s += length_s;
        if (speed > 0 && self->source->metadata)
            packets_advance(self->capture, 2);
    } while (played_s < seconds * speed);
    self->result.speed = played_s / br_seconds_since(start);
    catch_up(self, 0, speed > 0 ? 2 : PATIENCE_S);
}

playback play_golden(const golden *source, double speed, double seconds)
{
    player self = {source, packets_load(source), .seen_until = INT64_MIN};
    connect_reader(&self);
    send_all(&self, speed, seconds);
    self.result.arrived = arrived(&self);
    br_live_destroy(self.live);
    br_feed_destroy(self.feed);
    if (self.pieces) {
        br_decoder_flush(self.pieces->decoder);
        self.result.error = golden_check(source, self.pieces->points, self.pieces->point_count);
        decoded_free(self.pieces);
    } else {
        assert_true(self.scans_seen > source->scan);
    }
    br_udp_close(self.udp);
    br_stream_close(self.pty);
    packets_free(self.capture);
    return self.result;
}
