#include "hil/link/meter.h"

#include <string.h>

#include "base/stats.h"
#include "dsp/frame/ofdm.h"
#include "hil/link/internal.h"

#define SILENT_SAMPLES 32768
#define HOP (BR_METER_BINS / 2)
#define LINE_WING 8     /* bins on each side that belong to a line */
#define OUTSTANDING 3.0 /* times the floor; the shortest capture's noise varies by 0.4 times */

struct br_meter {
    br_arena arena;
    br_link *link;
    br_level level; /* of a path of 0 dB and a noise of 1, so that an SNR is a drive */
    br_fft fft;
    float window[BR_METER_BINS]; /* its squares, a hop apart, add up to 1 */
};

br_status br_meter_create(br_link *link, br_meter **out, br_error *err)
{
    br_meter *self = br_arena_object(sizeof *self, err);
    if (!self)
        return err->status;
    self->link = link;
    self->level =
        (br_level){.gains = link->level.gains, .noise = 1, .preferred_db = link->level.gains.min};
    for (size_t i = 0; i < BR_METER_BINS; i++)
        self->window[i] = (float)sin(BR_PI * ((double)i + 0.5) / BR_METER_BINS);
    if (br_fft_init(&self->fft, BR_METER_BINS, &self->arena, err) ||
        br_link_freeze_receive_gain(link, err)) {
        br_meter_destroy(self);
        return err->status;
    }
    *out = self;
    return BR_OK;
}

void br_meter_destroy(br_meter *meter)
{
    if (!meter)
        return;
    br_fft_release(&meter->fft);
    br_arena_free(&meter->arena);
}

br_gain_range br_meter_drives(const br_meter *meter)
{
    return (br_gain_range){br_level_lowest(&meter->level), br_level_highest(&meter->level), 0};
}

/* `span` is the samples over which the energy is taken to be spread. */
static void analyse(br_meter *self, size_t span, br_meter_capture *capture)
{
    const br_cf dc = br_mean(capture->samples, capture->count);
    const float scale = 1 / (float)(BR_METER_BINS * span);
    memset(capture->spectrum, 0, sizeof capture->spectrum);
    for (size_t at = 0; at + BR_METER_BINS <= capture->count; at += HOP) {
        for (size_t i = 0; i < BR_METER_BINS; i++)
            self->fft.time[i] = (capture->samples[at + i] - dc) * self->window[i];
        br_fft_forward(&self->fft);
        for (size_t bin = 0; bin < BR_METER_BINS; bin++)
            capture->spectrum[bin] += scale * br_power(self->fft.frequency[bin]);
    }
}

br_status br_meter_listen(br_meter *meter, br_meter_capture *capture, br_error *err)
{
    *capture = (br_meter_capture){.samples = meter->link->rx, .count = SILENT_SAMPLES};
    if (br_link_capture_silence(meter->link, capture->count, &capture->faults, err))
        return err->status;
    analyse(meter, capture->count - HOP, capture);
    return BR_OK;
}

br_status br_meter_send(br_meter *meter, const br_tone *tone, br_meter_capture *capture,
                        br_error *err)
{
    br_link *link = meter->link;
    const br_gain_range drives = br_meter_drives(meter);
    br_burst burst = {
        .samples = BR_TONE_SAMPLES,
        .beams = 1,
        .margin = BR_SEARCH_MARGIN + (size_t)link->devices.radio->info.time_offset,
        .drive = br_level_plan(&meter->level, br_clamp(tone->drive_db, drives.min, drives.max), 0),
    };
    br_link_assign(link, 0, &tone->beam, 0);
    for (size_t n = 0; n < BR_TONE_SAMPLES; n++)
        link->tx[n] = burst.drive.amplitude * br_phasor(2 * BR_PI * tone->frequency * (double)n);
    if (br_link_burst(link, &burst, &(br_usage){0}, err))
        return err->status;
    *capture = (br_meter_capture){.samples = burst.arrived - burst.margin,
                                  .count = burst.samples + 2 * burst.margin,
                                  .margin = burst.margin,
                                  .faults = burst.faults};
    analyse(meter, BR_TONE_SAMPLES, capture);
    return BR_OK;
}

static float excess(const br_meter_capture *capture, const br_meter_capture *without, double floor,
                    long bin)
{
    const size_t at = (size_t)bin % BR_METER_BINS;
    return capture->spectrum[at] - (without ? without->spectrum[at] : (float)floor);
}

br_line br_strongest_line(const br_meter_capture *capture, const br_meter_capture *without,
                          double frequency, double reach)
{
    float scratch[BR_METER_BINS];
    br_line line = {
        .floor = br_median(memcpy(scratch, capture->spectrum, sizeof scratch), BR_METER_BINS)};
    long peak = lround(frequency * BR_METER_BINS);
    const long wing = lround(reach * BR_METER_BINS), last = peak + wing;
    for (long bin = peak - wing; bin <= last; bin++)
        if (excess(capture, without, line.floor, bin) > excess(capture, without, line.floor, peak))
            peak = bin;
    for (long bin = peak - LINE_WING; bin <= peak + LINE_WING; bin++)
        line.power += excess(capture, without, line.floor, bin);
    line.frequency = remainder((double)peak / BR_METER_BINS, 1);
    line.stands_out = excess(capture, without, line.floor, peak) > OUTSTANDING * line.floor;
    return line;
}
