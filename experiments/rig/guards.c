#include "experiments/rig/guards.h"

#include <stdio.h>

#include "base/vector.h"
#include "dsp/frame/ofdm.h"
#include "results/notes.h"

#define USERS 16          /* that are looked at */
#define MOST_OUTSIDE 0.05 /* of the power, on average; a street at 50 MS/s has under 0.01 */
#define GUARDS 5          /* each twice the one before */

static const char *const keys[] = {"link.slot_fft", "link.slot_guard", "link.payload_fft",
                                   "link.payload_guard"};

static float path_power(const br_paths *paths, size_t path)
{
    const size_t size = paths->elements[BR_TX] * paths->elements[BR_RX];
    return br_energy(paths->gains + path * size, size);
}

/* The share of the power that a guard does not hold, when sync is on the strongest path. With
 * `room`, echoes must also end before the part of the prefix in which the link looks for them. */
static double outside(const br_paths *paths, double sample_rate, size_t guard, bool room)
{
    const double early = (double)br_ofdm_early((br_numerology){guard, guard});
    const double late = (double)guard - (room ? 2 : 1) * early;
    size_t strongest = 0;
    for (size_t path = 1; path < paths->count; path++)
        strongest = path_power(paths, path) > path_power(paths, strongest) ? path : strongest;
    double total = 0, lost = 0;
    for (size_t path = 0; path < paths->count; path++) {
        const double lag = (paths->delays[path] - paths->delays[strongest]) * sample_rate;
        total += path_power(paths, path);
        lost += lag < -early || lag > late ? path_power(paths, path) : 0;
    }
    return total > 0 ? lost / total : 0;
}

/* Gives `usual` also if no guard is long enough. */
static size_t guard_for(const br_user_sequence *users, br_paths *paths, double sample_rate,
                        size_t usual)
{
    const size_t count = br_min_size(USERS, users->count);
    double shares[GUARDS] = {0};
    for (const br_visit *visit = users->visits; visit < users->visits + count; visit++) {
        br_source_paths(visit->source, visit->user, &users->scenario.shape, paths);
        for (size_t i = 0; i < GUARDS; i++)
            shares[i] += outside(paths, sample_rate, usual << i, i > 0) / (double)count;
    }
    /* Once the guards must change, they may as well hold nearly everything. */
    for (size_t i = 1; shares[0] > MOST_OUTSIDE && i < GUARDS; i++)
        if (shares[i] < (i + 1 < GUARDS ? MOST_OUTSIDE / 5 : MOST_OUTSIDE))
            return usual << i;
    return usual;
}

br_status br_fit_guards(br_job *job, const br_user_sequence *users, br_paths *paths, br_rig *rig,
                        json_t *summary, br_error *err)
{
    br_link_config link = *br_link_configuration(rig->link);
    for (size_t i = 0; i < BR_COUNT(keys); i++)
        if (br_job_is_set(job, keys[i]))
            return BR_OK;
    const size_t usual = link.sounding.guard;
    const size_t guard = guard_for(users, paths, rig->devices.radio->info.sample_rate, usual);
    if (guard == usual)
        return BR_OK;
    link.sounding = (br_numerology){guard, guard};
    link.payload = (br_numerology){br_max_size(link.payload.fft, guard), guard};
    br_link *longer;
    if (br_link_create(&link, &rig->devices, &longer, &(br_error){0}))
        return BR_OK; /* the radio's bursts are too short, so frames will be marked `echo` */
    br_link_destroy(rig->link);
    rig->link = longer;
    const size_t values[] = {guard, guard, link.payload.fft, guard};
    for (size_t i = 0; i < BR_COUNT(keys); i++) {
        char text[24];
        snprintf(text, sizeof text, "%zu", values[i]);
        if (br_job_set(job, keys[i], text, err))
            return err->status;
    }
    br_summary_note(summary,
                    "The channels' echoes outlast a guard of %zu samples, so link.slot_guard, "
                    "link.slot_fft and link.payload_guard are %zu.",
                    usual, guard);
    return BR_OK;
}
