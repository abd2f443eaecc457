/* One or two USRPs behind the radio table. This folder is the `usrp` module. */
#include <stdio.h>

#include "base/clock.h"
#include "base/owner.h"
#include "radio/module.h"
#include "radio/usrp/module/chain.h"

#define LONGEST_LEAD 0.05 /* s */
#define NEAR_BURSTS 50    /* within which two late ones are no chance */
#define CALM_BURSTS 1000  /* on time in a row, before the lead shrinks */
#define LOCK_POLL 0.01    /* s */

typedef struct {
    br_arena arena;
    br_radio radio;
    br_board boards[BR_ENDS]; /* the transmitter's first */
    size_t board_count;
    br_chain chains[BR_ENDS];
    size_t calm;          /* bursts on time since the lead last changed */
    size_t wary;          /* bursts for which another late one will lengthen the lead */
    unsigned pin_faults;  /* of the burst under way */
    bool missed_deadline; /* likewise */
    br_ticks lock_interval, next_lock_check;
} usrp;

static br_status chain_at(br_radio *radio, br_end end, br_chain **chain, br_error *err)
{
    *chain = &BR_OWNER(usrp, radio, radio)->chains[end];
    if (!(*chain)->board)
        return br_fail(err, BR_INPUT, "%s: the %s chain is not open", radio->info.model,
                       br_end_names[end]);
    return BR_OK;
}

/* A new burst: pin writes that an abandoned one left behind are dropped. */
static br_status now(br_radio *radio, br_ticks *time, br_error *err)
{
    usrp *self = BR_OWNER(usrp, radio, radio);
    self->missed_deadline = false;
    self->pin_faults = 0;
    for (size_t i = self->board_count; i--;) {
        self->boards[i].waiting_count = 0;
        if (br_board_now(&self->boards[i], time, err))
            return err->status;
    }
    return BR_OK;
}

static br_status set_gain(br_radio *radio, br_end end, double db, double *actual, br_error *err)
{
    br_chain *chain;
    return chain_at(radio, end, &chain, err) ? err->status
                                             : br_chain_set_gain(chain, db, actual, err);
}

static br_status listen(br_radio *radio, br_ticks at, size_t count, br_error *err)
{
    br_chain *chain;
    return chain_at(radio, BR_RX, &chain, err) ? err->status
                                               : br_chain_listen(chain, at, count, err);
}

static br_status send(br_radio *radio, br_ticks at, const br_cf *const samples[], size_t count,
                      br_error *err)
{
    br_chain *chain;
    return chain_at(radio, BR_TX, &chain, err)
               ? err->status
               : br_chain_send(chain, at, samples[0], count, BR_USRP_BURST, err);
}

static br_status stream(br_radio *radio, br_ticks at, const br_cf *const samples[], size_t count,
                        br_error *err)
{
    const size_t longest = (size_t)(BR_LONGEST_STREAM * radio->info.sample_rate) + BR_USRP_BURST;
    br_chain *chain;
    if (chain_at(radio, BR_RX, &chain, err) || chain_at(radio, BR_TX, &chain, err))
        return err->status;
    return br_chain_send(chain, at, samples[0], count, longest, err);
}

static br_status write_pins(br_radio *radio, br_end end, br_ticks at, uint32_t levels,
                            uint32_t mask, br_error *err)
{
    br_chain *chain;
    if (chain_at(radio, end, &chain, err))
        return err->status;
    return br_board_write_pins(chain->board, (br_pin_write){at, levels, mask}, err);
}

static br_status read_pins(br_radio *radio, br_end end, uint32_t *levels, br_error *err)
{
    br_chain *chain;
    return chain_at(radio, end, &chain, err) ? err->status
                                             : br_board_read_pins(chain->board, levels, err);
}

static void add_lock(br_health *health, br_end end, const char *part, bool locked,
                     const char *advice)
{
    char name[48];
    snprintf(name, sizeof name, "%s USRP %s", br_end_names[end], part);
    br_health_add(health, name, locked, "%s%s", locked ? "locked" : "not locked; ",
                  locked ? "" : advice);
}

static br_status check_locks(br_radio *radio, br_health *health, br_error *err)
{
    const usrp *self = BR_OWNER(usrp, radio, radio);
    const br_board *checked = NULL;
    for (br_end end = 0; end < BR_ENDS; end++) {
        const br_chain *chain = &self->chains[end];
        bool locked = false;
        if (chain->board && chain->board != checked && chain->board->has_reference_lock) {
            if (br_board_flag(chain->board, uhd_usrp_get_mboard_sensor, "ref_locked", 0, &locked,
                              err))
                return err->status;
            add_lock(health, end, "reference", locked, "check the 10 MHz cable and clock_source");
        }
        checked = chain->board;
        if (chain->has_oscillator_lock) {
            if (br_chain_locked(chain, &locked, err))
                return err->status;
            add_lock(health, end, "oscillator", locked, "check the reference and the frequency");
        }
    }
    return BR_OK;
}

/* A sensor costs a round trip, so locks are read only now and then, but after every burst while one
 * is lost. */
static br_status watch_locks(usrp *self, unsigned *faults, br_error *err)
{
    if (self->boards->then < self->next_lock_check)
        return BR_OK;
    br_health health = {0};
    if (check_locks(&self->radio, &health, err))
        return err->status;
    if (br_health_require(&health, &(br_error){0}))
        *faults |= BR_FAULT_UNLOCKED;
    else
        self->next_lock_check = self->boards->then + self->lock_interval;
    return BR_OK;
}

/* What a host needs is not known beforehand, so the lead doubles when bursts are often late. One
 * late burst alone costs less to repeat than a longer lead would cost all the others. */
static void adapt_lead(usrp *self, bool late)
{
    br_radio_info *info = &self->radio.info;
    const bool alone = late && !self->wary;
    self->wary = late ? NEAR_BURSTS : self->wary - (self->wary > 0);
    if (alone || (!late && ++self->calm < CALM_BURSTS))
        return;
    const double shortest = (double)info->least_lead;
    self->calm = 0;
    info->lead = (br_ticks)br_clamp((late ? 2 : 0.75) * (double)info->lead, shortest,
                                    fmax(shortest, LONGEST_LEAD * info->sample_rate));
}

static br_status flush(br_radio *radio, br_error *err)
{
    usrp *self = BR_OWNER(usrp, radio, radio);
    for (size_t i = 0; i < self->board_count; i++)
        if (br_board_flush_pins(&self->boards[i], &self->pin_faults, err))
            return err->status;
    return BR_OK;
}

static br_status check_deadline(br_radio *radio, br_end end, br_ticks at, bool *missed,
                                br_error *err)
{
    br_chain *chain;
    br_ticks time = 0;
    if (chain_at(radio, end, &chain, err) || br_board_estimate(chain->board, &time, err))
        return err->status;
    *missed = time >= at;
    BR_OWNER(usrp, radio, radio)->missed_deadline |= *missed;
    return BR_OK;
}

static br_status receive(br_radio *radio, br_cf *const samples[], size_t count, unsigned *faults,
                         br_error *err)
{
    usrp *self = BR_OWNER(usrp, radio, radio);
    br_chain *rx = &self->chains[BR_RX];
    *faults = 0;
    if (count != rx->capture_count)
        return br_fail(err, BR_INPUT, "%s: %zu samples are asked for, but %zu are booked",
                       radio->info.model, count, rx->capture_count);
    if (flush(radio, err))
        return err->status;
    *faults = self->pin_faults;
    self->pin_faults = 0;
    if ((count && br_chain_receive(rx, &self->chains[BR_TX], samples, faults, err)) ||
        br_chain_confirm(&self->chains[BR_TX], faults, err))
        return err->status;
    adapt_lead(self, *faults & BR_FAULT_LATE);
    *faults |= self->missed_deadline ? BR_FAULT_LATE : 0;
    return watch_locks(self, faults, err);
}

static void close_radio(br_radio *radio)
{
    usrp *self = BR_OWNER(usrp, radio, radio);
    const br_chain *tx = &self->chains[BR_TX];
    br_chain_close_stream(&self->chains[BR_TX]);
    if (tx->board)
        br_chain_set_gain(tx, tx->gain.min, &(double){0}, &(br_error){0});
    br_chain_close_stream(&self->chains[BR_RX]);
    for (size_t i = 0; i < self->board_count; i++)
        br_board_close(&self->boards[i]);
    br_arena_free(&self->arena);
}

static br_status await_locks(usrp *self, br_error *err)
{
    const br_board *board = self->boards;
    for (int polls = (int)(board->timeout / LOCK_POLL);; polls--) {
        br_health health = {0};
        if (check_locks(&self->radio, &health, err))
            return err->status;
        if (polls <= 0 || !br_health_require(&health, &(br_error){0}))
            return br_health_require(&health, err);
        if (!board->virtual_time)
            br_sleep(LOCK_POLL);
    }
}

static br_status open_chain(usrp *self, const br_usrp_config *config, br_end end, br_error *err)
{
    br_chain *chain = &self->chains[end];
    br_usrp_config own = *config;
    if (self->board_count)
        own.sample_rate = self->boards->sample_rate;
    if (!self->board_count || !br_usrp_is_shared(config)) {
        br_board *board = &self->boards[self->board_count++];
        if (br_board_open(board, config, end, err) ||
            br_board_open_pins(board, config, end, &self->arena, err))
            return err->status;
    }
    *chain = (br_chain){.board = &self->boards[self->board_count - 1], .end = end};
    if (br_chain_configure(chain, &own, err))
        return err->status;
    return br_chain_open_stream(chain, &self->arena, err);
}

static void describe(usrp *self, const br_usrp_config *config)
{
    br_radio_info *info = &self->radio.info;
    const br_board *first = self->boards, *last = first + self->board_count - 1;
    const double lead =
        config->lead > 0 ? config->lead : fmax(first->model->lead, last->model->lead);
    if (first == last)
        snprintf(info->model, sizeof info->model, "%s", first->name);
    else
        snprintf(info->model, sizeof info->model, "%.29s and %.29s", first->name, last->name);
    info->origin = first->is_twin ? BR_ORIGIN_TWIN : BR_ORIGIN_HARDWARE;
    info->sample_rate = first->sample_rate;
    info->carrier = config->carrier;
    for (br_end end = 0; end < BR_ENDS; end++) {
        info->chains[end] =
            end == BR_RX ? self->chains[end].streamed : self->chains[end].board != NULL;
        info->gain[end] = self->chains[end].gain;
    }
    info->lead = info->least_lead = llround(lead * info->sample_rate);
    info->alignment = first->model->alignment > last->model->alignment ? first->model->alignment
                                                                       : last->model->alignment;
    info->repeats = BR_LATE_REPEATS;
    info->max_burst = BR_USRP_BURST;
    info->pin_queue = first->queue && last->queue ? br_min_size(first->queue, last->queue)
                                                  : first->queue + last->queue;
    self->lock_interval = llround(config->lock_interval * info->sample_rate);
}

/* The time is set last: making a streamer or changing a rate can shift it. */
static br_status start(usrp *self, const br_usrp_config *config, br_error *err)
{
    for (br_end end = 0; end < BR_ENDS; end++)
        if (!config->chains[end].unused && open_chain(self, config, end, err))
            return br_usrp_blame_chain(self->boards->faulty_key, end, err);
    describe(self, config);
    if (await_locks(self, err))
        return err->status;
    return br_boards_set_time(self->boards, self->board_count, config->time_source,
                              &self->radio.info.time_offset, err);
}

static br_status open_radio(const br_usrp_config *config, br_radio **out, br_faulty_key *key,
                            br_error *err)
{
    static const br_radio_ops ops = {now,         set_gain,   listen,    send,
                                     receive,     write_pins, read_pins, close_radio,
                                     check_locks, stream,     flush,     check_deadline};
    usrp *self = br_arena_object(sizeof *self, err);
    if (!self)
        return err->status;
    self->radio.ops = &ops;
    self->boards[BR_TX].faulty_key = self->boards[BR_RX].faulty_key = key;
    if (start(self, config, err)) {
        close_radio(&self->radio);
        return err->status;
    }
    self->boards[BR_TX].faulty_key = self->boards[BR_RX].faulty_key = NULL;
    *out = &self->radio;
    return BR_OK;
}

BR_MODULE_EXPORT br_usrp_opener *const br_usrp_module = open_radio;
