#include "hil/sounders/archive.h"

#include <string.h>

void br_archive_init(br_archive *archive, br_player *player, size_t subcarriers, br_arena *arena)
{
    const br_recording_size room = br_player_frame(player)->room;
    const size_t chains = br_player_frame(player)->chains;
    *archive =
        (br_archive){.player = player,
                     .entries = BR_NEW(arena, br_archived, room.steps),
                     .values = BR_NEW(arena, br_cf, room.beams),
                     .chain_values = BR_NEW(arena, br_cf, chains > 1 ? room.beams * chains : 0),
                     .spectra = BR_NEW(arena, br_cf, room.beams * subcarriers),
                     .subcarriers = subcarriers,
                     .taken = BR_NEW(arena, bool, room.beams)};
}

static bool is(const br_recording_step *step, const char *label)
{
    return !strcmp(step->label, label);
}

static bool has_values(const br_recording_step *step)
{
    return is(step, BR_STEP_PROBES) || is(step, BR_STEP_WIDE_PROBES);
}

/* True if the step's beams from `first` on are these. */
static bool holds(const br_archive *self, const br_recording_step *step, size_t first,
                  const br_beam_codes *beams)
{
    const size_t *width = br_player_frame(self->player)->width;
    if (first + beams->count > step->beams)
        return false;
    for (br_end end = 0; end < BR_ENDS; end++)
        if (width[end] && memcmp(step->codes[end] + first * width[end], beams->codes[end],
                                 beams->count * width[end] * sizeof(br_code)) != 0)
            return false;
    return true;
}

br_status br_archive_check(const br_archive *archive, const br_beam_codes *survey, br_error *err)
{
    const br_recording_frame *frame = br_player_frame(archive->player);
    if (frame->used.steps && is(frame->steps, BR_STEP_SURVEY) &&
        holds(archive, frame->steps, 0, survey))
        return BR_OK;
    return br_fail(
        err, BR_INPUT,
        "frame %zu was surveyed with other codes than its calibration gives: replay needs "
        "the calibration that was recorded",
        frame->number);
}

static br_beam_codes beams_of(const br_recording_step *step)
{
    return (br_beam_codes){step->beams, {step->codes[BR_TX], step->codes[BR_RX]}};
}

/* Plays the surveys that follow a step, of which the last counts, and any more rounds for the
 * payload that was sent at `time`. Older recordings have none. */
static br_status play_surveys(br_archive *self, br_resurvey *resurvey,
                              const br_recording_step *step, br_ticks time, br_ticks *end,
                              br_error *err)
{
    const br_recording_frame *frame = br_player_frame(self->player);
    for (const br_recording_step *next = step + 1; next < frame->steps + frame->used.steps;
         next++) {
        const bool rounds = is(next, BR_STEP_ROUNDS);
        if (!rounds && !is(next, BR_STEP_RESURVEY))
            break;
        const br_beam_codes probes = beams_of(next);
        br_usage usage = {0};
        br_player_seek(self->player, next);
        if (rounds ? br_resurvey_look_back(resurvey, &probes, next->level_db, time, &usage, err)
                   : br_resurvey_take(resurvey, &probes, next->level_db, next > step + 1, false,
                                      &usage, err))
            return err->status;
        *end = usage.last;
    }
    return BR_OK;
}

static br_status play_payloads(br_archive *self, br_resurvey *resurvey, br_archived *entry,
                               br_error *err)
{
    br_link *link = resurvey->survey->link;
    const br_recording_step *step = entry->step;
    const br_beam_codes beam = beams_of(step);
    if (br_live_send(link, &beam, step->level_db, &entry->payloads, &entry->usage, err))
        return err->status;
    br_ticks end = entry->usage.last;
    if (play_surveys(self, resurvey, step, entry->payloads.start, &end, err))
        return err->status;
    entry->payloads.pause = end - entry->usage.last;
    return br_live_send_curve(link, &beam, step->curve_db, &entry->payloads, &entry->usage, err);
}

br_status br_archive_fill(br_archive *archive, br_resurvey *resurvey, double pnr_db, br_rng rng,
                          br_error *err)
{
    const br_recording_frame *frame = br_player_frame(archive->player);
    archive->count = archive->next_waveform = 0;
    for (size_t i = 0, first = 0; i < frame->used.steps; first += frame->steps[i++].beams) {
        const br_recording_step *step = &frame->steps[i];
        const br_beam_codes beams = beams_of(step);
        const bool by_chain = is(step, BR_STEP_CHAIN_PROBES) && frame->chains > 1;
        const bool probes = by_chain || has_values(step);
        if (is(step, BR_STEP_SPARE) &&
            play_surveys(archive, resurvey, step, 0, &(br_ticks){0}, err))
            return err->status;
        if (!beams.count || !(probes || is(step, BR_STEP_PAYLOAD)))
            continue;
        br_archived *entry = &archive->entries[archive->count];
        *entry = (br_archived){.step = step, .first = first};
        br_sounding sounding = {
            .pnr_db = step->level_db,
            .weaken_db = step->level_db - pnr_db,
            .weakening = br_rng_fork(rng, i),
            .values = archive->values + first,
            .chain_values = by_chain ? archive->chain_values + first * frame->chains : NULL};
        if (is(step, BR_STEP_WIDE_PROBES))
            sounding.spectra = archive->spectra + first * archive->subcarriers;
        br_player_seek(archive->player, step);
        if (probes
                ? br_sound_steadily(resurvey->survey->link, &beams, &sounding, &entry->usage, err)
                : play_payloads(archive, resurvey, entry, err))
            return err->status;
        if (sounding.spectra)
            br_survey_align(resurvey->survey, sounding.spectra, beams.count);
        /* Whether the signal held is for the release that recorded it to say. */
        entry->usage.faults &= frame->faults | ~(unsigned)BR_FAULT_UNSTEADY;
        archive->count += !probes || sounding.weaken_db >= 0;
    }
    return BR_OK;
}

void br_archive_begin_turn(br_archive *archive)
{
    memset(archive->taken, 0, br_player_frame(archive->player)->used.beams * sizeof(bool));
}

const br_archived *br_archive_round(br_archive *archive, const char *method, const char *label,
                                    const br_beam_codes *probes, br_cf *values, br_cf *spectra)
{
    for (const br_archived *entry = archive->entries; entry < archive->entries + archive->count;
         entry++) {
        const br_recording_step *step = entry->step;
        bool *taken = archive->taken + entry->first;
        const bool suits = strcmp(label, BR_STEP_PROBES) ? is(step, label) : has_values(step);
        if (!suits || (method && strcmp(step->method, method) != 0) ||
            step->beams != probes->count || memchr(taken, true, step->beams) ||
            !holds(archive, step, 0, probes))
            continue;
        memset(taken, true, step->beams);
        const size_t each = has_values(step) ? 1 : br_player_frame(archive->player)->chains;
        memcpy(values, (each > 1 ? archive->chain_values : archive->values) + entry->first * each,
               step->beams * each * sizeof *values);
        if (spectra)
            memcpy(spectra, archive->spectra + entry->first * archive->subcarriers,
                   step->beams * archive->subcarriers * sizeof *spectra);
        return entry;
    }
    return NULL;
}

const br_archived *br_archive_probe(br_archive *archive, const br_beam_codes *probe, br_cf *value)
{
    for (const br_archived *entry = archive->entries; entry < archive->entries + archive->count;
         entry++) {
        const size_t count = has_values(entry->step) ? entry->step->beams : 0;
        for (size_t i = 0; i < count; i++)
            if (!archive->taken[entry->first + i] && holds(archive, entry->step, i, probe)) {
                archive->taken[entry->first + i] = true;
                *value = archive->values[entry->first + i];
                return entry;
            }
    }
    return NULL;
}

const br_recording_step *br_archive_waveform(br_archive *archive, const br_beam_codes *beams,
                                             const size_t *starts)
{
    const br_recording_frame *frame = br_player_frame(archive->player);
    for (size_t i = archive->next_waveform; i < frame->used.steps; i++) {
        const br_recording_step *step = &frame->steps[i];
        if (!step->starts || step->beams != beams->count || !holds(archive, step, 0, beams) ||
            memcmp(step->starts, starts, beams->count * sizeof *starts) != 0)
            continue;
        archive->next_waveform = i + 1;
        br_player_seek(archive->player, step);
        return step;
    }
    return NULL;
}
