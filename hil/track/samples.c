#include "hil/track/samples.h"

#include "dsp/estimate/pair.h"
#include "dsp/estimate/rate.h"

#define USUAL_STEP 1000000 /* ns */
#define KEPT_ENTRIES 65536 /* which stay in a core's cache */
#define MOST_KEPT 256

void br_channel_samples_init(br_channel_samples *self, const br_link_shape *shape, br_ns interval,
                             double snr_db, br_arena *arena)
{
    *self = (br_channel_samples){.step = interval < USUAL_STEP ? interval : USUAL_STEP,
                                 .snr = br_db_to_power(snr_db)};
    for (br_end end = 0; end < BR_ENDS; end++)
        self->elements[end] = br_elements(shape->arrays[end]);
    const size_t entries = self->elements[BR_TX] * self->elements[BR_RX];
    self->room = br_min_size(KEPT_ENTRIES / entries + 1, MOST_KEPT);
    self->kept = BR_NEW(arena, br_channel_sample, self->room);
    for (size_t i = 0; self->kept && i < self->room; i++)
        self->kept[i].channel = BR_NEW(arena, br_cf, entries);
}

void br_channel_samples_play(br_channel_samples *self, const br_episode *episode)
{
    self->episode = *episode;
    for (size_t i = 0; i < self->room; i++)
        self->kept[i].time = -1;
}

const br_channel_sample *br_channel_sample_at(br_channel_samples *self, br_ns time)
{
    const br_ns number = time / self->step;
    br_channel_sample *sample = &self->kept[(size_t)number % self->room];
    if (sample->time == number * self->step)
        return sample;
    sample->time = number * self->step;
    br_episode_channel(&self->episode, br_seconds_of(sample->time), sample->channel);
    const double gain = br_climb_gain(sample->channel, self->elements);
    sample->bound_snr = self->snr * gain;
    sample->bound_rate = br_rate(gain, self->snr);
    return sample;
}
