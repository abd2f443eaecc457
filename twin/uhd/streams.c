/* The emulated USRP's receive and transmit streams. */
#include <string.h>

#include "twin/rf/chain.h"
#include "twin/uhd/inside.h"

#define RECEIVE_BUFFER ((int64_t)BR_LAB_MAX_BURST) /* samples that wait for the host */
#define IQ_MEMORY 8192 /* samples; assumed, since ADI does not publish it */

static double deadline_after(const br_sim *sim, double timeout_s)
{
    return br_sim_now(sim) + timeout_s * br_sim_radio(sim)->sample_rate;
}

static bool misaligned(const br_sim *sim, int64_t time)
{
    return time % (int64_t)br_sim_radio(sim)->alignment != 0;
}

/* UHD calibrates once as tracking ends, which leaves the profile's own imbalance. */
void br_sim_track_iq(br_sim *sim, bool on)
{
    br_sim_enter(sim);
    sim->tracking_iq = on;
    memset(sim->tracked_images, 0, sizeof sim->tracked_images);
    br_sim_leave(sim);
}

/* A B210's AD9361 has one or two channels in both directions alike, and two halve its clock. */
const char *br_sim_claim(br_sim *sim, bool receiver, size_t channels)
{
    const bool ad9361 = br_sim_radio(sim)->model == BR_MODEL_B210;
    if (receiver && channels > br_lab_configuration(sim->lab)->rx_chains)
        return "the twin has fewer receive chains than that; set twin.rx_chains";
    if (ad9361 && channels + sim->streamed[!receiver] == 3)
        return "a B210 cannot stream two channels in one direction and one in the other";
    if (ad9361 && br_sim_rate(sim) * (double)channels > sim->info.rate.max)
        return "a B210 cannot stream two channels at over 30.72 MHz";
    sim->streamed[receiver] = channels;
    return NULL;
}

/* With one chain, every channel leads to it. */
static void capture_chains(br_sim *sim, int64_t at, float *const samples[], size_t count)
{
    const size_t chains = br_lab_configuration(sim->lab)->rx_chains;
    br_cf *cabled[BR_MAX_CHAINS] = {0};
    for (size_t channel = 0; channel < BR_SIM_CHANNELS; channel++)
        if (samples[channel])
            cabled[channel % chains] = (br_cf *)samples[channel];
    br_device_capture(sim->lab, at, cabled, count);
    for (size_t chain = 0; sim->tracking_iq && chain < chains; chain++)
        if (cabled[chain])
            br_chain_track_image(cabled[chain], count, &sim->tracked_images[chain], IQ_MEMORY);
}

bool br_sim_listen(br_sim *sim, int64_t time, size_t count)
{
    br_sim_enter(sim);
    const bool room = sim->capture_count < BR_SIM_COMMANDS;
    if (room) {
        const int64_t cycle = (int64_t)br_sim_radio(sim)->alignment;
        const int64_t before = sim->capture_count ? sim->captures[sim->capture_count - 1].end : 0;
        int64_t start = (int64_t)ceil(br_device_command(sim->lab, sim->end));
        start = before > start && before < INT64_MAX ? before : start;
        time = time == BR_SIM_AT_ONCE ? sim->command_time : time;
        const bool timed = time != BR_SIM_AT_ONCE;
        const bool late = timed && (time - sim->offset < start || misaligned(sim, time));
        start = timed && !late ? time - sim->offset : start;
        const int64_t length = ((int64_t)count + cycle - 1) / cycle * cycle;
        sim->captures[sim->capture_count++] =
            (br_sim_capture){start, start, count ? start + length : INT64_MAX, late, false};
        br_device_book(sim->lab, sim->captures[0].next);
    }
    br_sim_leave(sim);
    return room;
}

static void finish_capture(br_sim *sim)
{
    memmove(sim->captures, sim->captures + 1, --sim->capture_count * sizeof *sim->captures);
    br_device_end_capture(sim->lab);
    if (sim->capture_count)
        br_device_book(sim->lab, sim->captures[0].next);
}

/* What the host has not read yet is dropped. */
void br_sim_stop(br_sim *sim)
{
    br_sim_enter(sim);
    while (sim->capture_count)
        finish_capture(sim);
    br_sim_leave(sim);
}

/* Where an injected overflow occurs, or INT64_MAX. */
static int64_t planted_gap(const br_sim *sim, const br_sim_capture *capture)
{
    const bool planted = br_device_has_fault(sim->lab, BR_PLANT_OVERFLOW, BR_ENDS);
    return planted && !capture->overflowed && capture->end < INT64_MAX
               ? capture->start + (capture->end - capture->start) / 2
               : INT64_MAX;
}

static int64_t earlier(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

/* Skips the samples that were lost, if any were. */
static bool overflow(br_sim *sim, br_sim_capture *capture)
{
    const int64_t arrived = earlier((int64_t)br_sim_now(sim), capture->end);
    if (arrived - capture->next > RECEIVE_BUFFER)
        capture->next = arrived - 1;
    else if (capture->next >= planted_gap(sim, capture))
        capture->next += earlier((capture->end - capture->next) / 2, BR_SIM_PACKET);
    else
        return false;
    capture->overflowed = true;
    return true;
}

/* Takes what has arrived. Returns when `capacity` samples will have, if that is still to come. */
static double take(br_sim *sim, float *const samples[], size_t capacity, bool waits,
                   br_sim_packet *packet)
{
    br_sim_capture *capture = sim->captures;
    if (sim->capture_count == 0)
        return INFINITY;
    packet->time = capture->next + sim->offset;
    if (capture->late) {
        if (waits && sim->info.rfnoc) /* its streamer looks only when the wait has ended */
            return INFINITY;
        packet->outcome = BR_SIM_LATE_COMMAND;
        finish_capture(sim);
        return 0;
    }
    if (overflow(sim, capture)) {
        packet->outcome = BR_SIM_OVERFLOW;
        return 0;
    }
    const int64_t wanted = earlier(earlier(capture->end, planted_gap(sim, capture)),
                                   capture->next + earlier((int64_t)capacity, RECEIVE_BUFFER / 2));
    const int64_t end = earlier(wanted, (int64_t)br_sim_now(sim));
    if (end <= capture->next || (waits && end < wanted))
        return (double)wanted;
    *packet = (br_sim_packet){BR_SIM_RECEIVED, (size_t)(end - capture->next), packet->time,
                              end == capture->end};
    capture_chains(sim, capture->next, samples, packet->count);
    capture->next = end;
    if (packet->last)
        finish_capture(sim);
    return 0;
}

br_sim_packet br_sim_receive(br_sim *sim, float *const samples[], size_t capacity, double timeout_s)
{
    br_sim_packet packet = {.outcome = BR_SIM_TIMEOUT};
    br_sim_enter(sim);
    const double deadline = deadline_after(sim, timeout_s);
    for (bool waits = true;;) {
        const double ready = take(sim, samples, capacity, waits, &packet);
        if (packet.outcome != BR_SIM_TIMEOUT || !waits)
            break;
        waits = br_sim_wait(sim, ready, deadline);
    }
    br_sim_leave(sim);
    return packet;
}

/* A full queue loses its oldest event. */
static void report(br_sim *sim, br_sim_event event)
{
    if (sim->event_count == BR_SIM_EVENTS)
        memmove(sim->events, sim->events + 1, --sim->event_count * sizeof event);
    sim->events[sim->event_count++] = event;
}

/* The time of untimed samples: right after the last, unless the transmitter has underflowed. */
static int64_t continuation(br_sim *sim)
{
    const br_lab_radio_config *radio = br_sim_radio(sim);
    const double arrival =
        br_sim_now(sim) + (radio->command_time + radio->latency) * radio->sample_rate;
    if ((double)sim->burst_end > arrival)
        return sim->burst_end;
    if (sim->burst_open)
        report(sim, (br_sim_event){BR_SIM_UNDERFLOW, (int64_t)br_sim_now(sim)});
    return (int64_t)arrival + 2;
}

static void transmit(br_sim *sim, int64_t at, const float *samples, size_t count, bool spoiled)
{
    const unsigned faults =
        spoiled ? BR_FAULT_LATE : br_device_transmit(sim->lab, at, (const br_cf *)samples, count);
    if (faults & BR_FAULT_LATE)
        report(sim, (br_sim_event){BR_SIM_LATE_PACKET, (int64_t)br_sim_now(sim)});
    if (faults & BR_FAULT_UNDERFLOW)
        report(sim, (br_sim_event){BR_SIM_UNDERFLOW, at});
    if (at > sim->burst_end)
        sim->burst_start = at;
    sim->burst_open = true;
    sim->burst_end = at + (int64_t)count;
}

size_t br_sim_send(br_sim *sim, int64_t time, const float *samples, size_t count, bool last,
                   double timeout_s)
{
    br_sim_enter(sim);
    const double deadline = deadline_after(sim, timeout_s);
    const size_t buffer = br_sim_radio(sim)->buffer;
    const bool timed = time != BR_SIM_AT_ONCE;
    size_t sent = 0;
    while (sent < count) {
        const size_t size = br_min_size(count - sent, br_max_size(buffer / 2, 1));
        const bool first = timed && sent == 0;
        const int64_t at = first ? time - sim->offset : continuation(sim);
        /* Room comes as the samples that are waiting go out. */
        const int64_t waiting = at == sim->burst_end ? at - sim->burst_start : 0;
        const double room = (double)(at + (int64_t)size - (int64_t)buffer);
        if (waiting + (int64_t)size <= (int64_t)buffer || br_sim_now(sim) >= room) {
            transmit(sim, at, samples + 2 * sent, size, first && misaligned(sim, time));
            sent += size;
        } else if (!br_sim_wait(sim, room, deadline)) {
            break;
        }
    }
    if (last && sent == count) {
        report(sim, (br_sim_event){BR_SIM_ACK, sim->burst_end});
        sim->burst_open = false;
    }
    br_sim_leave(sim);
    return sent;
}

bool br_sim_next_event(br_sim *sim, br_sim_event *event, double timeout_s)
{
    br_sim_enter(sim);
    const double deadline = deadline_after(sim, timeout_s);
    double due;
    do
        due = sim->event_count ? (double)sim->events[0].time : INFINITY;
    while (due > br_sim_now(sim) && br_sim_wait(sim, due, deadline));
    const bool came = due <= br_sim_now(sim);
    if (came) {
        *event = (br_sim_event){sim->events[0].code, sim->events[0].time + sim->offset};
        memmove(sim->events, sim->events + 1, --sim->event_count * sizeof *event);
    }
    br_sim_leave(sim);
    return came;
}
