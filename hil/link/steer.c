/* Sets the arrays for a burst. A bus such as USB takes about as long as the radio's lead, so where
 * the devices allow it the two run side by side. A burst whose beams came too late is sent again.
 */
#include "hil/link/internal.h"

#include "dsp/frame/ofdm.h"

/* A repeat costs more than posting saves once half of the bursts need one. */
#define MOST_MISSED (1.0 / 3)
#define MISS_MEMORY 8    /* posted bursts */
#define MISS_DECAY 0.999 /* at each other burst, so that a slow bus is tried again now and then */

static bool may_post(br_link *self, const br_burst *burst)
{
    if (!burst->posts || !self->started || !self->devices.radio->ops->check_deadline)
        return false;
    if (self->missed_share < MOST_MISSED)
        return true;
    self->missed_share *= MISS_DECAY;
    return false;
}

br_status br_link_set_arrays(br_link *link, const br_burst *burst, bool repeat, br_error *err)
{
    const bool posts = !repeat && may_post(link, burst);
    for (br_end end = 0; end < BR_ENDS; end++) {
        br_array *array = link->devices.arrays[end];
        size_t rows[BR_BURST_SLOTS];
        if (!array)
            continue;
        if (br_beam_memory_place(&link->ends[end].rows, link->ends[end].beams, burst->beams, rows,
                                 err))
            return err->status;
        if (posts && array->ops->post_writes)
            array->ops->post_writes(array);
        if (burst->beams == 1 ? array->ops->select(array, rows[0], err)
                              : array->ops->prepare(array, rows, burst->beams, err))
            return err->status;
    }
    return BR_OK;
}

br_status br_link_steer(br_link *link, const br_beam_codes *beam, br_error *err)
{
    br_link_assign(link, 0, beam, 0);
    return br_link_set_arrays(link, &(br_burst){.beams = 1}, false, err);
}

/* When a booked burst's first sample passes the array, on the clock at that end. */
static br_ticks passing(const br_link *self, const br_burst *burst, br_end end)
{
    const br_ticks delay =
        llround(self->state.step_delay[end] * self->devices.radio->info.sample_rate);
    return end == BR_TX ? burst->start + delay
                        : burst->opening + (burst->arrived - self->rx) - delay;
}

/* The latest time for the first beam, which silent slots and the capture's margin also see. */
static br_ticks first_step(const br_link *self, const br_burst *burst, br_end end)
{
    const double settling =
        self->devices.arrays[end]->info.settling * self->devices.radio->info.sample_rate;
    return passing(self, burst, end) - (br_ticks)ceil(settling) -
           (end == BR_RX ? (br_ticks)burst->margin : 0);
}

/* An array changes beam as a slot's guard interval reaches it. The previous slot's FFT window has
 * ended by then, so a step may be somewhat early as well as late. */
br_status br_link_book_steps(br_link *link, const br_burst *burst, br_error *err)
{
    const size_t slot = br_symbol_length(link->config.sounding);
    for (br_end end = 0; end < BR_ENDS && burst->beams > 1; end++) {
        br_array *array = link->devices.arrays[end];
        if (!array)
            continue;
        const br_ticks first = passing(link, burst, end);
        br_ticks at[BR_BURST_SLOTS];
        at[0] = first_step(link, burst, end);
        for (size_t i = 1; i < burst->beams; i++)
            at[i] = first + (br_ticks)(burst->starts ? burst->starts[i]
                                                     : (burst->silent + i) * slot + burst->hold);
        if (array->ops->schedule(array, at, burst->beams, err))
            return err->status;
    }
    return BR_OK;
}

br_status br_link_await_arrays(br_link *link, const br_burst *burst, br_error *err)
{
    br_radio *radio = link->devices.radio;
    /* A pulse is shorter than a slot, and two may come before the first step. */
    const br_ticks pulses =
        burst->beams > 1 ? 2 * (br_ticks)br_symbol_length(link->config.sounding) : 0;
    for (br_end end = 0; end < BR_ENDS && radio->ops->check_deadline; end++) {
        br_array *array = link->devices.arrays[end];
        bool posted = false, missed = false;
        if (array && array->ops->complete && array->ops->complete(array, &posted, err))
            return err->status;
        if (!posted)
            continue;
        if (radio->ops->check_deadline(radio, end, first_step(link, burst, end) - pulses, &missed,
                                       err))
            return err->status;
        link->missed_share += (missed - link->missed_share) / MISS_MEMORY;
    }
    return BR_OK;
}
