/* Timed bursts and captures. UHD's send and recv succeed when streaming fails: the truth is in the
 * sample counts, the receiver's metadata and the transmitter's events. */
#include "radio/usrp/module/chain.h"

#include "base/clock.h"

#define AFTER_FAULT 0.1 /* s to wait for the rest of something that has gone wrong */

/* An RFNoC device reports a late capture only when a wait has ended, so each wait is short. */
#define RECEIVE_SLICE 0.01 /* s */

#define STREAM_PART 8192 /* samples; a quarter of the smallest transmit buffer */

br_status br_chain_open_stream(br_chain *chain, br_arena *arena, br_error *err)
{
    const br_board *board = chain->board;
    uhd_stream_args_t args = {"fc32", "sc16", "", chain->channels, (int)chain->streamed};
    const char *action = "opening a stream";
    chain->scratch = BR_NEW(arena, br_cf, chain->streamed * BR_USRP_BURST);
    if (br_arena_check(arena, err))
        return err->status;
    if (chain->end == BR_TX
            ? br_uhd(board, uhd_async_metadata_make(&chain->event), action, err) ||
                  br_uhd(board, uhd_tx_streamer_make(&chain->transmitter), action, err) ||
                  br_uhd(board, uhd_usrp_get_tx_stream(board->usrp, &args, chain->transmitter),
                         action, err)
            : br_uhd(board, uhd_rx_metadata_make(&chain->packet), action, err) ||
                  br_uhd(board, uhd_rx_streamer_make(&chain->receiver), action, err) ||
                  br_uhd(board, uhd_usrp_get_rx_stream(board->usrp, &args, chain->receiver), action,
                         err))
        return err->status;
    return BR_OK;
}

static void conjugate(br_cf *out, const br_cf *in, size_t count)
{
    for (size_t i = 0; i < count; i++)
        out[i] = conjf(in[i]);
}

/* Metadata cannot be changed, so each send gets its own. */
static br_status put(const br_chain *chain, br_ticks at, const br_cf *samples, size_t count,
                     bool last, double timeout_s, size_t *sent, br_error *err)
{
    const br_board *board = chain->board;
    const bool timed = at != BR_AT_ONCE;
    const br_uhd_time time = br_board_seconds(board, timed ? at : 0);
    const void *buffers[] = {samples, chain->scratch + BR_USRP_BURST}; /* the second holds zeros */
    uhd_tx_metadata_handle metadata;
    if (br_uhd(board,
               uhd_tx_metadata_make(&metadata, timed, time.whole, time.fraction, timed, last),
               "sending", err))
        return err->status;
    const br_status status = br_uhd(
        board, uhd_tx_streamer_send(chain->transmitter, buffers, count, &metadata, timeout_s, sent),
        "sending", err);
    uhd_tx_metadata_free(&metadata);
    return status;
}

static void end_burst(br_chain *chain)
{
    chain->unsent_count = 0;
    put(chain, BR_AT_ONCE, chain->scratch, 0, true, AFTER_FAULT, &(size_t){0}, &(br_error){0});
}

/* `*code` is 0 if no event came, and from UHD 4.9 also for one that reports nothing. */
static br_status next_event(br_chain *chain, double timeout_s, bool *came,
                            uhd_async_metadata_event_code_t *code, br_error *err)
{
    *came = false;
    if (br_uhd(chain->board,
               uhd_tx_streamer_recv_async_msg(chain->transmitter, &chain->event, timeout_s, came),
               "sending", err))
        return err->status;
    *code = 0;
    if (*came)
        uhd_async_metadata_event_code(chain->event, code);
    return BR_OK;
}

/* Sends up to `most` of the unsent samples. The last of them ends the burst. */
static br_status send_part(br_chain *chain, br_ticks at, size_t most, br_error *err)
{
    const br_board *board = chain->board;
    const size_t count = br_min_size(most, chain->unsent_count);
    const br_cf *samples = chain->unsent;
    if (chain->invert) {
        conjugate(chain->scratch, samples, count);
        samples = chain->scratch;
    }
    chain->unsent += count;
    chain->unsent_count -= count;
    size_t sent = 0;
    const br_status status =
        put(chain, at, samples, count, !chain->unsent_count, board->timeout, &sent, err);
    if (!status && sent == count)
        return BR_OK;
    end_burst(chain);
    if (status)
        return status;
    return br_fail(err, BR_TIMEOUT, "%s: took only %zu of %zu samples in %g s", board->name, sent,
                   count, board->timeout);
}

br_status br_chain_send(br_chain *chain, br_ticks at, const br_cf *samples, size_t count,
                        size_t longest, br_error *err)
{
    if (count > longest)
        return br_fail(err, BR_INPUT, "%s: a burst holds at most %zu samples", chain->board->name,
                       longest);
    if (chain->unsent_count) /* the last burst was abandoned */
        end_burst(chain);
    chain->sending = true;
    chain->unsent = samples;
    chain->unsent_count = count;
    return send_part(chain, at, BR_USRP_BURST, err);
}

/* An acknowledgement alone proves nothing, since late packets are dropped before it; and a burst
 * that went wrong may get none, or several. */
br_status br_chain_confirm(br_chain *chain, unsigned *faults, br_error *err)
{
    const br_board *board = chain->board;
    const int64_t start = br_clock_ns();
    unsigned found = 0;
    bool acknowledged = false;
    if (!chain->sending)
        return BR_OK;
    chain->sending = false;
    for (bool came = true; came && br_seconds_since(start) < 2 * board->timeout;) {
        const double patience = found ? AFTER_FAULT : board->timeout;
        uhd_async_metadata_event_code_t code = 0;
        if (next_event(chain, acknowledged ? 0 : patience, &came, &code, err))
            return err->status;
        acknowledged |= code == UHD_ASYNC_METADATA_EVENT_CODE_BURST_ACK;
        if (code & UHD_ASYNC_METADATA_EVENT_CODE_TIME_ERROR)
            found |= BR_FAULT_LATE;
        if (code & (UHD_ASYNC_METADATA_EVENT_CODE_UNDERFLOW |
                    UHD_ASYNC_METADATA_EVENT_CODE_UNDERFLOW_IN_PACKET |
                    UHD_ASYNC_METADATA_EVENT_CODE_SEQ_ERROR |
                    UHD_ASYNC_METADATA_EVENT_CODE_SEQ_ERROR_IN_BURST))
            found |= BR_FAULT_UNDERFLOW;
    }
    *faults |= found;
    if (!acknowledged && !found)
        return br_fail(err, BR_TIMEOUT, "%s: a burst was not confirmed in %g s", board->name,
                       board->timeout);
    return BR_OK;
}

/* Some radios deliver only whole clock cycles, so that is what is asked for. */
static size_t whole_cycles(const br_chain *chain, size_t count)
{
    const size_t cycle = (size_t)chain->board->model->alignment;
    return (count + cycle - 1) / cycle * cycle;
}

br_status br_chain_listen(br_chain *chain, br_ticks at, size_t count, br_error *err)
{
    const br_uhd_time time = br_board_seconds(chain->board, at);
    const uhd_stream_cmd_t command = {
        .stream_mode = UHD_STREAM_MODE_NUM_SAMPS_AND_DONE,
        .num_samps = whole_cycles(chain, count),
        .time_spec_full_secs = time.whole,
        .time_spec_frac_secs = time.fraction,
    };
    chain->capture_at = at;
    chain->capture_count = count;
    return br_uhd(chain->board, uhd_rx_streamer_issue_stream_cmd(chain->receiver, &command),
                  "listening", err);
}

/* Puts the samples in the scratch buffer where their timestamp says. Leftovers of an earlier
 * capture fall outside. `*end` is past the last sample so far, from the capture's start. */
static void place(const br_chain *chain, size_t count, br_cf *const samples[], br_ticks *end,
                  unsigned *faults)
{
    br_uhd_time time = {0};
    bool stamped = false;
    uhd_rx_metadata_has_time_spec(chain->packet, &stamped);
    uhd_rx_metadata_time_spec(chain->packet, &time.whole, &time.fraction);
    const br_ticks first = stamped ? br_board_ticks(chain->board, time) - chain->capture_at : *end;
    const br_ticks past = first + (br_ticks)count, wanted = (br_ticks)chain->capture_count;
    const br_ticks from = first > *end ? first : *end, to = past < wanted ? past : wanted;
    if (first > *end)
        *faults |= BR_FAULT_OVERFLOW;
    for (size_t i = 0; i < chain->streamed; i++) {
        for (br_ticks lost = *end; lost < first && lost < wanted; lost++)
            samples[i][lost] = 0;
        if (to > from)
            memcpy(samples[i] + from, chain->scratch + i * BR_USRP_BURST + (from - first),
                   (size_t)(to - from) * sizeof(br_cf));
    }
    *end = past > *end ? past : *end;
}

/* A capture that is coming in. */
typedef struct {
    br_cf *const *samples;
    br_ticks asked, end; /* from its start */
    unsigned faults;
    bool timed_out; /* nothing at all came in the last wait */
} incoming;

static bool is_over(const incoming *capture)
{
    return capture->end >= capture->asked || capture->faults & BR_FAULT_LATE;
}

/* Takes what comes within `timeout_s`; with 0, only what has come already. */
static br_status take(br_chain *chain, incoming *capture, double timeout_s, br_error *err)
{
    void *buffers[BR_MAX_CHAINS];
    for (size_t i = 0; i < chain->streamed; i++)
        buffers[i] = chain->scratch + i * BR_USRP_BURST;
    const size_t count = br_min_size((size_t)(capture->asked - capture->end), BR_USRP_BURST);
    uhd_rx_metadata_error_code_t code = UHD_RX_METADATA_ERROR_CODE_NONE;
    size_t got = 0, slices = (size_t)fmax(ceil(timeout_s / RECEIVE_SLICE), 1);
    do {
        if (br_uhd(chain->board,
                   uhd_rx_streamer_recv(chain->receiver, buffers, count, &chain->packet,
                                        fmin(timeout_s, RECEIVE_SLICE), false, &got),
                   "receiving", err))
            return err->status;
        uhd_rx_metadata_error_code(chain->packet, &code);
        capture->timed_out = !got && code == UHD_RX_METADATA_ERROR_CODE_TIMEOUT;
    } while (capture->timed_out && --slices);
    if (got)
        place(chain, got, capture->samples, &capture->end, &capture->faults);
    if (code != UHD_RX_METADATA_ERROR_CODE_NONE && code != UHD_RX_METADATA_ERROR_CODE_TIMEOUT)
        capture->faults |=
            code == UHD_RX_METADATA_ERROR_CODE_LATE_COMMAND ? BR_FAULT_LATE : BR_FAULT_OVERFLOW;
    return BR_OK;
}

/* The buffers hold neither a long burst nor its capture, so the host serves both in turn. */
static br_status stream_both(br_chain *chain, br_chain *sender, incoming *capture, br_error *err)
{
    while (sender->unsent_count)
        if (send_part(sender, BR_AT_ONCE, STREAM_PART, err) ||
            (!is_over(capture) && take(chain, capture, 0, err)))
            return err->status;
    return BR_OK;
}

br_status br_chain_receive(br_chain *chain, br_chain *sender, br_cf *const samples[],
                           unsigned *faults, br_error *err)
{
    const br_board *board = chain->board;
    const size_t count = chain->capture_count;
    incoming capture = {samples, .asked = (br_ticks)whole_cycles(chain, count)};
    const double wait =
        fmax(0, (double)(chain->capture_at + capture.asked - board->then) / board->sample_rate);
    if (stream_both(chain, sender, &capture, err))
        return err->status;
    const int64_t start = br_clock_ns();
    while (!is_over(&capture)) {
        if (take(chain, &capture, capture.faults ? AFTER_FAULT : wait + board->timeout, err))
            return err->status;
        if (capture.timed_out && !capture.end && !capture.faults)
            return br_fail(err, BR_TIMEOUT, "%s: no samples in %g s", board->name, board->timeout);
        if (capture.timed_out) {
            capture.faults |= BR_FAULT_OVERFLOW;
            break;
        }
        if (br_seconds_since(start) > wait + 3 * board->timeout)
            return br_fail(err, BR_TIMEOUT, "%s: a capture did not end", board->name);
    }
    const size_t filled = br_min_size((size_t)capture.end, count);
    for (size_t i = 0; i < chain->streamed; i++) {
        memset(samples[i] + filled, 0, (count - filled) * sizeof(br_cf));
        if (chain->invert)
            conjugate(samples[i], samples[i], count);
    }
    chain->capture_count = 0;
    *faults |= capture.faults;
    return BR_OK;
}

void br_chain_close_stream(br_chain *chain)
{
    const uhd_stream_cmd_t stop = {.stream_mode = UHD_STREAM_MODE_STOP_CONTINUOUS,
                                   .stream_now = true};
    if (chain->sending)
        end_burst(chain);
    if (chain->capture_count)
        uhd_rx_streamer_issue_stream_cmd(chain->receiver, &stop);
    if (chain->transmitter)
        uhd_tx_streamer_free(&chain->transmitter);
    if (chain->event)
        uhd_async_metadata_free(&chain->event);
    if (chain->receiver)
        uhd_rx_streamer_free(&chain->receiver);
    if (chain->packet)
        uhd_rx_metadata_free(&chain->packet);
}
