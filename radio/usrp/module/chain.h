/* The transmitter or the receiver of a USRP: its settings, each read back, and its stream. */
#ifndef BR_RADIO_USRP_CHAIN_H
#define BR_RADIO_USRP_CHAIN_H

#include "radio/usrp/module/board.h"

#define BR_USRP_BURST 32768 /* samples that a USRP's transmit buffers hold */

typedef struct {
    br_board *board; /* NULL if the chain is not in use */
    br_end end;
    size_t channel;                           /* the first of these */
    size_t channels[BR_MAX_CHAINS], streamed; /* a transmitter sends zeros on all but the first */
    bool invert;
    bool has_oscillator_lock;
    br_gain_range gain;
    br_cf *scratch; /* [streamed][BR_USRP_BURST] */

    uhd_tx_streamer_handle transmitter;
    uhd_async_metadata_handle event;
    bool sending;        /* a burst awaits its report */
    const br_cf *unsent; /* the rest of a burst that is too long for the buffers */
    size_t unsent_count;

    uhd_rx_streamer_handle receiver;
    uhd_rx_metadata_handle packet;
    br_ticks capture_at;
    size_t capture_count; /* 0 if none is booked */
} br_chain;

/* `chain` has its board and its end. The first chain of a board sets the board's sample rate. */
br_status br_chain_configure(br_chain *chain, const br_usrp_config *config, br_error *err);
br_status br_chain_set_gain(const br_chain *chain, double db, double *actual, br_error *err);
br_status br_chain_locked(const br_chain *chain, bool *locked, br_error *err);

/* ---- stream.c. The calls add to `faults`. ---- */

br_status br_chain_open_stream(br_chain *chain, br_arena *arena, br_error *err);

/* Ends any burst or capture. The chain may be half open. */
void br_chain_close_stream(br_chain *chain);

/* Refuses more than `longest` samples. br_chain_receive() sends those past BR_USRP_BURST. */
br_status br_chain_send(br_chain *chain, br_ticks at, const br_cf *samples, size_t count,
                        size_t longest, br_error *err);
br_status br_chain_confirm(br_chain *chain, unsigned *faults, br_error *err);
br_status br_chain_listen(br_chain *chain, br_ticks at, size_t count, br_error *err);
br_status br_chain_receive(br_chain *chain, br_chain *sender, br_cf *const samples[],
                           unsigned *faults, br_error *err);

#endif
