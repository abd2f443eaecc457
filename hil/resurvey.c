#include "hil/resurvey.h"

#include <string.h>

#include "base/stats.h"
#include "base/vector.h"

#define UNTIMED_BEAMS 6
/* Under these a rig's own errors make the difference. */
#define STILL_DB 0.4
#define STILL_SHAPE 0.015
#define STILL_TURN 0.2     /* rad */
#define WIDE_SHAPE 0.15    /* two rays have then turned by a radian or more */
#define FARTHEST_GUESS 2.0 /* times the span between two surveys */

static size_t size_of(const br_resurvey *self)
{
    return self->survey->entries * self->survey->subcarriers;
}

static size_t width_at(const br_resurvey *self, br_end end)
{
    const br_array *array = br_link_devices(self->survey->link)->arrays[end];
    return array ? br_array_width(&array->info) : 0;
}

void br_resurvey_init(br_resurvey *resurvey, br_survey *survey, const br_steering *steering,
                      br_arena *arena)
{
    br_resurvey *self = resurvey;
    *self = (br_resurvey){survey, .stored = true};
    for (br_end end = 0; end < BR_ENDS; end++) {
        self->stored &= !steering->ends[end].width || steering->ends[end].book;
        self->codes[end] = BR_NEW(arena, br_code, BR_ROUND_BEAMS * steering->ends[end].width);
    }
    for (size_t i = 0; i < BR_FRAME_SURVEYS; i++)
        self->snapshots[i].channel = BR_NEW(arena, br_cf, size_of(self));
    br_survey_rounds_init(&self->rounds, survey->link, arena);
    self->standing = BR_NEW(arena, float, survey->entries);
    self->powers = BR_NEW(arena, float, survey->entries);
    self->channel = BR_NEW(arena, br_cf, size_of(self));
    self->adding = BR_NEW(arena, br_cf, survey->entries);
    self->narrow = BR_NEW(arena, br_cf, survey->entries);
}

static void set_time(br_surveyed *snapshot, const br_usage *usage)
{
    snapshot->duration = usage->last - usage->first;
    snapshot->time = usage->first + snapshot->duration / 2;
    snapshot->bursts = usage->bursts;
}

void br_resurvey_begin(br_resurvey *resurvey, const br_usage *usage)
{
    const br_survey *survey = resurvey->survey;
    br_surveyed *first = resurvey->snapshots;
    memcpy(first->channel, survey->channel, size_of(resurvey) * sizeof(br_cf));
    first->noise = (double)survey->subcarriers * br_db_to_power(-survey->pnr_db);
    set_time(first, usage);
    resurvey->trim = survey->trim;
    resurvey->count = 1;
}

static bool is_entry(const br_resurvey *self, size_t entry, const br_beam_codes *beams, size_t beam)
{
    for (br_end end = 0; end < BR_ENDS; end++) {
        const size_t width = width_at(self, end);
        if (width && memcmp(self->survey->probes.codes[end] + entry * width,
                            beams->codes[end] + beam * width, width * sizeof(br_code)) != 0)
            return false;
    }
    return true;
}

static void list_beam(br_resurvey *self, br_beam_codes *list, br_beam_codes beam)
{
    for (br_end end = 0; end < BR_ENDS; end++) {
        const size_t width = width_at(self, end);
        if (width)
            memcpy(self->codes[end] + list->count * width, beam.codes[end],
                   width * sizeof(br_code));
    }
    list->count++;
}

size_t br_resurvey_size(const br_resurvey *resurvey)
{
    const br_survey *survey = resurvey->survey;
    const size_t most = br_link_coherent(survey->link) ? BR_ROUND_BEAMS : UNTIMED_BEAMS;
    return resurvey->stored ? br_min_size(most, survey->entries) : survey->entries;
}

static float beam_power(const br_resurvey *self, const br_cf *channel, size_t entry)
{
    return br_energy(channel + entry * self->survey->subcarriers, self->survey->subcarriers);
}

/* A direct path gives every beam some power, and a beam that now cancels it may soon add. */
static void note_standing(br_resurvey *self, const br_cf *values, size_t width)
{
    const size_t entries = self->survey->entries;
    for (size_t i = 0; i < entries; i++)
        self->powers[i] = br_energy(values + i * width, width) / (float)width;
    const double usual = sqrt(br_median(self->powers, entries));
    for (size_t i = 0; i < entries; i++) {
        const double amplitude = sqrt(br_energy(values + i * width, width) / (double)width);
        self->standing[i] = fmaxf(self->standing[i], (float)fabs(amplitude - usual));
    }
}

void br_resurvey_note_check(br_resurvey *resurvey)
{
    const br_survey *survey = resurvey->survey;
    if (!resurvey->stored)
        return;
    memset(resurvey->standing, 0, survey->entries * sizeof *resurvey->standing);
    note_standing(resurvey, survey->channel, survey->subcarriers);
    note_standing(resurvey, survey->values, 1);
}

br_beam_codes br_resurvey_probes(br_resurvey *resurvey, const br_beam_codes *beam)
{
    const br_survey *survey = resurvey->survey;
    if (!resurvey->stored)
        return survey->probes;
    br_beam_codes list = {0, {resurvey->codes[BR_TX], resurvey->codes[BR_RX]}};
    list_beam(resurvey, &list, *beam);
    for (size_t i = 0; i < survey->entries; i++)
        resurvey->powers[i] = is_entry(resurvey, i, beam, 0) ? -1 : resurvey->standing[i];
    while (list.count < br_resurvey_size(resurvey)) {
        const size_t rival = br_argmax(resurvey->powers, survey->entries);
        resurvey->powers[rival] = -1;
        list_beam(resurvey, &list, br_link_beam(survey->link, &survey->probes, rival));
    }
    return list;
}

/* Sums for br_change, over parts that each have a phase of their own. */
typedef struct {
    double before, after, both;
    double turn; /* of the last part */
} overlap;

static void add_overlap(overlap *sums, const br_surveyed *before, const br_surveyed *after,
                        size_t first, size_t count)
{
    const br_cf *old = before->channel + first, *now = after->channel + first;
    sums->before += br_energy(old, count) - before->noise * (double)count;
    sums->after += br_energy(now, count) - after->noise * (double)count;
    const br_cf product = br_dot_conj(now, old, count);
    sums->both += cabsf(product);
    sums->turn = cargf(product);
}

/* Only a direct path gives the channel's common phase a meaning. */
static bool has_phase(const br_resurvey *self)
{
    return br_link_direct_spectrum(self->survey->link);
}

static br_change change_of(const br_resurvey *self, overlap sums)
{
    if (!(sums.before > 0 && sums.after > 0))
        return (br_change){0};
    return (br_change){sums.after / sums.before,
                       1 - sums.both * sums.both / (sums.before * sums.after),
                       has_phase(self) ? sums.turn : 0};
}

/* The values that share a phase. */
static size_t part_size(const br_resurvey *self)
{
    return self->stored ? self->survey->subcarriers : size_of(self);
}

/* The beams that were not sounded keep their older spectra. */
static overlap merge_beams(br_resurvey *self, const br_beam_codes *probes, br_surveyed *snapshot)
{
    const br_survey *survey = self->survey;
    const size_t subcarriers = survey->subcarriers;
    overlap sums = {0};
    memcpy(snapshot->channel, snapshot[-1].channel, size_of(self) * sizeof(br_cf));
    for (size_t entry = 0; entry < survey->entries; entry++)
        for (size_t beam = 0; beam < probes->count; beam++)
            if (is_entry(self, entry, probes, beam)) {
                memcpy(snapshot->channel + entry * subcarriers, survey->repeat + beam * subcarriers,
                       subcarriers * sizeof(br_cf));
                add_overlap(&sums, snapshot - 1, snapshot, entry * subcarriers, subcarriers);
                break;
            }
    return sums;
}

static br_status check_size(const br_resurvey *self, const br_beam_codes *probes, br_error *err)
{
    const size_t entries = self->survey->entries;
    if (self->stored ? probes->count > br_min_size(entries, BR_ROUND_BEAMS)
                     : probes->count != entries)
        return br_fail(err, BR_INPUT, "a survey of %zu probes does not fit the arrays",
                       probes->count);
    return BR_OK;
}

static br_sounding sounding_at(const br_resurvey *self, double level_db)
{
    return (br_sounding){.pnr_db = level_db,
                         .power_only = self->stored,
                         .values = self->survey->values,
                         .spectra = self->survey->repeat};
}

br_status br_resurvey_take(br_resurvey *resurvey, const br_beam_codes *probes, double level_db,
                           bool replace, bool steady, br_usage *usage, br_error *err)
{
    br_resurvey *self = resurvey;
    br_survey *survey = self->survey;
    br_sounding sounding = sounding_at(self, level_db);
    if (check_size(self, probes, err) ||
        (self->stored ? br_survey_round(&self->rounds, 0, probes, &sounding, usage, err)
         : steady     ? br_sound_steadily(survey->link, probes, &sounding, usage, err)
                      : br_link_sound(survey->link, probes, &sounding, usage, err)))
        return err->status;
    self->count += !replace && self->count < BR_FRAME_SURVEYS;
    br_surveyed *snapshot = &self->snapshots[self->count - 1];
    set_time(snapshot, usage);
    snapshot->noise = sounding.noise * (double)survey->subcarriers * self->trim;
    const br_cf *direct = br_link_direct_spectrum(survey->link);
    const br_cf back =
        direct ? br_phasor(cargf(br_dot_conj(survey->direct, direct, survey->subcarriers))) : 1;
    br_scale(survey->repeat, survey->repeat, (float)sqrt(self->trim) * back,
             probes->count * survey->subcarriers);
    overlap sums = {0};
    if (self->stored) {
        snapshot->time = usage->first; /* of the payload's own beam */
        sums = merge_beams(self, probes, snapshot);
    } else {
        br_least_squares_solve(survey->solver, survey->repeat, survey->subcarriers,
                               snapshot->channel);
        add_overlap(&sums, snapshot - 1, snapshot, 0, size_of(self));
    }
    snapshot->change = change_of(self, sums);
    return BR_OK;
}

br_status br_resurvey_look_back(br_resurvey *resurvey, const br_beam_codes *probes, double level_db,
                                br_ticks time, br_usage *usage, br_error *err)
{
    br_resurvey *self = resurvey;
    const br_survey *survey = self->survey;
    br_sounding sounding = sounding_at(self, level_db);
    if (!self->stored || self->count < 2)
        return br_fail(err, BR_INPUT, "more rounds need a survey of stored beams before them");
    if (check_size(self, probes, err))
        return err->status;
    for (size_t round = 1; round < BR_ROUNDS; round++)
        if (br_survey_round(&self->rounds, round, probes, &sounding, usage, err))
            return err->status;
    br_surveyed *snapshot = &self->snapshots[self->count - 1];
    snapshot->time = time;
    for (size_t entry = 0; entry < survey->entries; entry++)
        for (size_t beam = 0; beam < probes->count; beam++)
            if (is_entry(self, entry, probes, beam))
                br_survey_rounds_at(&self->rounds, beam, time, (float)self->trim,
                                    snapshot->channel + entry * survey->subcarriers);
    return BR_OK;
}

void br_resurvey_renew_reference(br_resurvey *resurvey, const br_beam_codes *probes)
{
    const br_survey *survey = resurvey->survey;
    const br_beam_codes strongest = br_link_beam(
        survey->link, probes, br_link_loudest(survey->link, survey->values, probes->count));
    br_link_set_reference(survey->link, &strongest);
}

static double strongest_beam(const br_resurvey *self, const br_surveyed *snapshot)
{
    double most = 0;
    for (size_t i = 0; i < self->survey->entries; i++)
        most = fmax(most, beam_power(self, snapshot->channel, i));
    return most;
}

static bool is_still(const br_resurvey *self, const br_surveyed *snapshot)
{
    /* Beside a direct path the best beam can change while the sum of all hardly does. */
    if (self->stored && fabs(br_db(strongest_beam(self, snapshot) /
                                   strongest_beam(self, self->snapshots))) > STILL_DB)
        return false;
    overlap sums = {0};
    for (size_t first = 0; first < size_of(self); first += part_size(self))
        add_overlap(&sums, self->snapshots, snapshot, first, part_size(self));
    const br_change change = change_of(self, sums);
    return fabs(br_db(change.level)) < STILL_DB && change.shape < STILL_SHAPE &&
           fabs(change.turn) < STILL_TURN;
}

static br_cf value_in(br_resurvey *self, const br_surveyed *snapshot, br_steering *steering,
                      const br_beams *beam)
{
    br_survey_match_direct(self->survey, snapshot->channel, self->adding);
    return br_steering_value(steering, self->adding, beam, 0);
}

float br_resurvey_advance(br_resurvey *resurvey, br_steering *steering, const br_beams *beam,
                          br_ticks known, br_ticks time)
{
    br_resurvey *self = resurvey;
    const br_surveyed *last = self->snapshots;
    while (last + 1 < self->snapshots + self->count && last[1].time < known)
        last++;
    if (!has_phase(self) || last == self->snapshots)
        return 0;
    const br_cf value = value_in(self, last, steering, beam);
    const double ahead =
        (double)(time - last->time) / fmax((double)(last->time - last[-1].time), 1);
    return cargf(value * conjf(value_in(self, self->snapshots, steering, beam))) +
           cargf(value * conjf(value_in(self, last - 1, steering, beam))) *
               (float)fmin(ahead, FARTHEST_GUESS);
}

/* A straight line between two phasors passes inside their circle, so the power is put back. */
static void interpolate(const br_cf *before, const br_cf *after, float share, size_t count,
                        br_cf *out)
{
    br_scale(out, before, 1 - share, count);
    br_add_scaled(out, after, share * br_phasor(cargf(br_dot_conj(before, after, count))), count);
    const float wanted = (1 - share) * br_energy(before, count) + share * br_energy(after, count);
    const float energy = br_energy(out, count);
    br_scale(out, out, energy > 0 ? sqrtf(wanted / energy) : 0, count);
}

/* The first survey that is not before `time`, or else the last. There must be two. */
static const br_surveyed *survey_after(const br_resurvey *self, br_ticks time)
{
    const br_surveyed *after = self->snapshots + 1;
    while (after->time < time && after + 1 < self->snapshots + self->count)
        after++;
    return after;
}

br_ticks br_resurvey_bound_time(const br_resurvey *resurvey, br_ticks time)
{
    if (resurvey->count < 2 || resurvey->stored)
        return time;
    const br_surveyed *after = survey_after(resurvey, time), *before = after - 1;
    if (after->change.shape < WIDE_SHAPE)
        return time;
    return time - before->time < after->time - time ? before->time : after->time;
}

bool br_resurvey_at(br_resurvey *resurvey, br_ticks time)
{
    br_resurvey *self = resurvey;
    if (self->count < 2 || time <= self->snapshots->time)
        return false;
    const br_surveyed *after = survey_after(self, time), *before = after - 1;
    if (is_still(self, after) && is_still(self, before))
        return false;
    const double span = fmax((double)(after->time - before->time), 1);
    const float share = (float)br_clamp((double)(time - before->time) / span, 0, 1);
    for (size_t first = 0; first < size_of(self); first += part_size(self))
        interpolate(before->channel + first, after->channel + first, share, part_size(self),
                    self->channel + first);
    if (has_phase(self))
        br_scale(self->channel, self->channel, br_phasor(share * after->change.turn),
                 size_of(self));
    br_link_narrowband(self->survey->link, self->channel, self->survey->entries, self->narrow);
    br_survey_match_direct(self->survey, self->channel, self->adding);
    return true;
}
