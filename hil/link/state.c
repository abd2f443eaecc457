/* Saves and restores a link's estimates as named numbers, so that a recorded frame can be replayed
 * on its own. */
#include "hil/link/internal.h"

#include <stdio.h>
#include <string.h>

/* The same code saves and restores, so that each number is named once. */
typedef struct {
    br_recording_number *saved;      /* when saving */
    const br_recording_number *kept; /* when restoring */
    size_t count;
    const char *prefix; /* of each name, or NULL */
    char missing[BR_RECORDING_NAME];
} snapshot;

static double find_entry(snapshot *snap, const char *key, double value, bool required)
{
    char name[BR_RECORDING_NAME];
    snprintf(name, sizeof name, "%s%s", snap->prefix ? snap->prefix : "", key);
    if (snap->saved) {
        br_recording_number *number = &snap->saved[snap->count++];
        memcpy(number->name, name, sizeof name);
        return number->value = value;
    }
    for (size_t i = 0; i < snap->count; i++)
        if (!strcmp(snap->kept[i].name, name) && fabs(snap->kept[i].value) < 0x1p53)
            return snap->kept[i].value;
    if (required)
        memcpy(snap->missing, name, sizeof name);
    return required ? value : 0;
}

static double entry(snapshot *snap, const char *name, double value)
{
    return find_entry(snap, name, value, true);
}

/* A number that older recordings lack, and that is then 0. */
static double optional_entry(snapshot *snap, const char *name, double value)
{
    return find_entry(snap, name, value, false);
}

static br_cf complex_entry(snapshot *snap, const char *re, const char *im, br_cf value)
{
    const double real = entry(snap, re, crealf(value));
    return br_complex((float)real, (float)entry(snap, im, cimagf(value)));
}

static void leak_gain_entries(br_leak *leak, snapshot *snap)
{
    static const char *const names[][3] = {{"leak_i_re", "leak_i_im", "leak_i_delay"},
                                           {"leak_q_re", "leak_q_im", "leak_q_delay"}};
    for (size_t rail = 0; rail < 2; rail++) {
        leak->gain[rail] = complex_entry(snap, names[rail][0], names[rail][1], leak->gain[rail]);
        leak->delay[rail] = entry(snap, names[rail][2], leak->delay[rail]);
    }
    leak->dc = complex_entry(snap, "leak_dc_re", "leak_dc_im", leak->dc);
}

static void leak_entries(br_link_state *state, snapshot *snap)
{
    state->leak_time = (br_ticks)optional_entry(snap, "leak_time", (double)state->leak_time);
    if (!state->leak_time) {
        state->leak = (br_leak){0};
        state->leak_left = 0;
        return;
    }
    leak_gain_entries(&state->leak, snap);
    state->leak_drift = br_clamp(entry(snap, "leak_drift", state->leak_drift), -1, 1);
    state->leak_left = entry(snap, "leak_left", state->leak_left);
}

static void chain_entries(br_link *self, snapshot *snap)
{
    static const char *const prefixes[BR_MAX_CHAINS] = {"rx0_", "rx1_", "rx2_", "rx3_"};
    const double last = (double)self->separate_chains - 1;
    for (size_t i = 0; i < self->separate_chains; i++) {
        br_rx_chain *chain = &self->state.chains[i];
        snap->prefix = prefixes[i];
        chain->dc = complex_entry(snap, "dc_re", "dc_im", chain->dc);
        chain->image = complex_entry(snap, "image_re", "image_im", chain->image);
        chain->part = (size_t)br_clamp(entry(snap, "part", (double)chain->part), 0, last);
        leak_gain_entries(&chain->leak, snap);
    }
    snap->prefix = NULL;
}

static void save_or_restore(br_link *self, double *trim, snapshot *snap)
{
    br_link_state *state = &self->state;
    br_level *level = &self->level;
    state->delay = entry(snap, "delay", state->delay);
    state->carrier_offset = entry(snap, "carrier_offset_hz", state->carrier_offset);
    state->dc = complex_entry(snap, "dc_re", "dc_im", state->dc);
    state->image[BR_TX] = complex_entry(snap, "tx_image_re", "tx_image_im", state->image[BR_TX]);
    state->image[BR_RX] = complex_entry(snap, "rx_image_re", "rx_image_im", state->image[BR_RX]);
    level->path_db = entry(snap, "path_db", level->path_db);
    level->noise = entry(snap, "noise", level->noise);
    level->noise_slots = entry(snap, "noise_slots", level->noise_slots);
    self->skew = br_clamp(entry(snap, "skew", self->skew), -1, 1);
    self->epoch = (br_ticks)entry(snap, "epoch", (double)self->epoch);
    self->bursts_since_silence =
        (size_t)fabs(entry(snap, "bursts_since_silence", (double)self->bursts_since_silence));
    self->added_noise.counter =
        (uint64_t)fabs(entry(snap, "added_noise_draws", (double)self->added_noise.counter));
    *trim = entry(snap, "trim", *trim);
    level->array_gain_db = optional_entry(snap, "array_gain_db", level->array_gain_db);
    level->preferred_db = optional_entry(snap, "preferred_gain_db", level->preferred_db);
    state->iq_skew = optional_entry(snap, "iq_skew", state->iq_skew);
    leak_entries(state, snap);
    chain_entries(self, snap);
    self->follows_clocks = optional_entry(snap, "follows_clocks", self->follows_clocks) != 0;
    br_link_set_lead_in(self, optional_entry(snap, "lead_in", (double)self->lead_in));
    self->wary = (size_t)fabs(optional_entry(snap, "wary", (double)self->wary));
    state->phase_jitter = optional_entry(snap, "phase_jitter", state->phase_jitter);
    if (self->short_lead > 0 || !snap->saved) {
        self->short_lead = optional_entry(snap, "short_lead", self->short_lead);
        self->least_lead = optional_entry(snap, "least_lead", self->least_lead);
    }
    state->direct = optional_entry(snap, "direct", state->direct);
}

size_t br_link_save(br_link *link, double trim, br_recording_number numbers[BR_RECORDING_NUMBERS])
{
    snapshot snap = {.saved = numbers};
    save_or_restore(link, &trim, &snap);
    return snap.count;
}

br_status br_link_restore(br_link *link, double *trim, const br_recording_frame *frame,
                          br_error *err)
{
    snapshot snap = {.kept = frame->state, .count = frame->numbers};
    save_or_restore(link, trim, &snap);
    if (*snap.missing)
        return br_fail(err, BR_INPUT, "frame %zu of the recording has no usable '%s'",
                       frame->number, snap.missing);
    return BR_OK;
}
