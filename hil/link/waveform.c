#include "hil/link/waveform.h"

#include <string.h>

#include "base/vector.h"
#include "hil/link/internal.h"

#define MOST_CREST 3.5 /* of I or Q over the rms; a payload's level leaves room for this much */

static br_status check_samples(const br_link *link, const br_waveform *waveform, br_error *err)
{
    const br_radio *radio = link->devices.radio;
    const size_t longest = (size_t)llround(BR_LONGEST_STREAM * radio->info.sample_rate);
    const size_t unstreamed = radio->info.max_burst - link->lead_in - BR_BURST_TAIL;
    if (waveform->count > longest)
        return br_fail(err, BR_INPUT,
                       "the waveform has %zu samples, but may last at most %g ms, which is %zu",
                       waveform->count, 1e3 * BR_LONGEST_STREAM, longest);
    if (waveform->count > unstreamed && !radio->ops->stream)
        return br_fail(err, BR_INPUT,
                       "the waveform has %zu samples, but this radio cannot stream and takes at "
                       "most %zu; streaming needs both ends on one host",
                       waveform->count, unstreamed);
    const float peak = br_largest_part(waveform->samples, waveform->count);
    if (!(peak > 0 && isfinite(peak)))
        return br_fail(err, BR_INPUT, "the waveform's samples must be finite, and not all zero");
    return BR_OK;
}

static br_status check_steps(const br_link *link, size_t beams, br_error *err)
{
    const size_t queue = link->devices.radio->info.pin_queue;
    if (beams == 0)
        return br_fail(err, BR_INPUT, "the schedule has no beam");
    if (beams > 1 && !br_link_coherent(link))
        return br_fail(err, BR_INPUT,
                       "the schedule has %zu beams, but this rig has no timed steps and holds one "
                       "beam for a whole burst",
                       beams);
    const size_t most = br_min_size(br_min_size(link->array_steps, link->max_probes),
                                    queue ? queue : BR_BURST_SLOTS);
    if (beams > most)
        return br_fail(err, BR_INPUT,
                       "the schedule has %zu beams, but the radio's pin_queue and the arrays' "
                       "memory allow %zu in one burst",
                       beams, most);
    return BR_OK;
}

br_status br_link_check_waveform(const br_link *link, const br_waveform *waveform, size_t beams,
                                 br_error *err)
{
    if (check_samples(link, waveform, err) || check_steps(link, beams, err))
        return err->status;
    for (size_t i = 0; i < beams; i++) {
        const size_t start = waveform->starts[i];
        if (start >= waveform->count)
            return br_fail(err, BR_INPUT, "beam %zu starts at sample %zu, past the waveform's %zu",
                           i, start, waveform->count);
        if (i && start <= waveform->starts[i - 1])
            return br_fail(err, BR_INPUT, "beam %zu starts at sample %zu, but the starts must rise",
                           i, start);
    }
    return BR_OK;
}

void br_link_keep_corrections(br_link *link)
{
    link->waveforms.front_end = br_link_front_end(link);
    link->waveforms.level = link->level;
}

static br_status make_room(br_link *link, size_t count, br_error *err)
{
    br_waveform_state *self = &link->waveforms;
    if (count <= self->room)
        return BR_OK;
    const br_radio_info *radio = &link->devices.radio->info;
    const size_t lead_in = (size_t)lround(link->config.lead_in * radio->sample_rate);
    const size_t captured = count + (size_t)radio->alignment;
    br_arena_free(&self->arena);
    self->arena = (br_arena){0};
    self->room = 0;
    br_cf *zeros = BR_NEW(&self->arena, br_cf, lead_in + count + BR_BURST_TAIL);
    self->rx = BR_NEW(&self->arena, br_cf, captured);
    self->leaked = BR_NEW(&self->arena, br_cf, captured);
    for (size_t chain = 0; chain < link->separate_chains; chain++)
        self->chain_rx[chain] = BR_NEW(&self->arena, br_cf, captured);
    if (br_arena_check(&self->arena, err))
        return err->status;
    self->tx = zeros + lead_in;
    self->room = count;
    return BR_OK;
}

static void exchange(br_cf **a, br_cf **b)
{
    br_cf *const kept = *a;
    *a = *b;
    *b = kept;
}

/* The link's own buffers are too short, and the watch may still have to read them. */
static void exchange_buffers(br_link *link)
{
    exchange(&link->tx, &link->waveforms.tx);
    exchange(&link->rx, &link->waveforms.rx);
    exchange(&link->leaked, &link->waveforms.leaked);
    for (size_t chain = 0; chain < link->separate_chains; chain++)
        exchange(&link->chain_rx[chain], &link->waveforms.chain_rx[chain]);
}

/* In double precision, since a user's samples may have any scale. Gaps do not count. */
static double active_rms(const br_waveform *waveform)
{
    double energy = 0, active = 0;
    for (size_t n = 0; n < waveform->count; n++) {
        const double re = crealf(waveform->samples[n]), im = cimagf(waveform->samples[n]);
        energy += re * re + im * im;
        active += re != 0 || im != 0;
    }
    return sqrt(energy / active);
}

/* The burst is bare, so that the watch never takes a waveform for interference. */
static br_status send(br_link *link, br_burst *burst, br_usage *usage, br_error *err)
{
    br_link_predistort(link, burst->samples);
    if (br_link_burst(link, burst, usage, err))
        return err->status;
    burst->bare = false;
    if (br_link_predict_leak(link, burst))
        br_add_scaled(link->rx, link->leaked, -1, burst->captured);
    br_correct(&link->waveforms.front_end, burst->arrived, burst->samples);
    return BR_OK;
}

br_status br_link_transceive(br_link *link, const br_beam_codes *beams, double snr_db,
                             br_waveform *waveform, br_usage *usage, br_error *err)
{
    const size_t count = waveform->count;
    if (make_room(link, count, err))
        return err->status;
    const br_level *level = &link->waveforms.level;
    const double rms = active_rms(waveform);
    const double unit = fmax(rms, br_largest_part(waveform->samples, count) / MOST_CREST);
    br_burst burst = {.samples = count,
                      .beams = beams->count,
                      .starts = waveform->starts,
                      .drive = br_level_plan(level, snr_db + 2 * br_db(unit / rms), 0),
                      .bare = true};
    burst.drive.added_noise = 0; /* the capture is what the radio heard */
    for (size_t i = 0; i < beams->count; i++)
        br_link_assign(link, i, beams, i);
    exchange_buffers(link);
    br_scale(link->tx, waveform->samples, (float)(burst.drive.amplitude / unit), count);
    const br_status status = send(link, &burst, usage, err);
    exchange_buffers(link);
    if (status)
        return status;
    br_scale(waveform->capture, burst.arrived, (float)(unit / burst.drive.received), count);
    waveform->snr_db = br_db(pow(burst.drive.received * rms / unit, 2) / level->noise);
    return BR_OK;
}
