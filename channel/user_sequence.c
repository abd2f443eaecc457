#include "channel/user_sequence.h"

#include <stdlib.h>

#define EPISODE_GAP_S 1.0

/* Times are multiples of this, about a microsecond, so that their sums and remainders are exact and
 * a frame's time never rounds down into the frame before. */
#define TICK_S 0x1p-20

static double pass_duration(const br_user_sequence *self)
{
    return self->visits[self->played - 1].time_s + EPISODE_GAP_S;
}

double br_user_sequence_time(const br_user_sequence *self, size_t frame)
{
    const size_t pass = frame / self->played;
    return (double)pass * pass_duration(self) + self->visits[frame % self->played].time_s;
}

const br_visit *br_user_sequence_at(const br_user_sequence *self, double time_s)
{
    const double within = fmod(time_s, pass_duration(self));
    size_t low = 0, high = self->played;
    while (high - low > 1) {
        const size_t middle = (low + high) / 2;
        if (self->visits[middle].time_s <= within)
            low = middle;
        else
            high = middle;
    }
    return &self->visits[low];
}

static br_status paths_at(const br_scenario *scenario, double time_s, br_paths *paths,
                          size_t *episode, br_error *err)
{
    const br_user_sequence *self = (const br_user_sequence *)scenario;
    if (!(time_s >= 0 && isfinite(time_s)))
        return br_fail(err, BR_INPUT, "the scenario has no time %g s", time_s);
    const br_visit *visit = br_user_sequence_at(self, time_s);
    const size_t pass = self->played > 1 ? (size_t)(time_s / pass_duration(self)) : 0;
    *episode = pass * (self->visits[self->played - 1].episode + 1) + visit->episode;
    if (paths)
        br_source_paths(visit->source, visit->user, &scenario->shape, paths);
    return BR_OK;
}

static void pose_at(const br_scenario *scenario, double time_s, br_snapshot *world)
{
    const br_visit *visit = br_user_sequence_at((const br_user_sequence *)scenario, time_s);
    br_scene_snapshot(scenario->scene, br_visit_user(visit)->index, world);
}

static const br_scenario_ops ops = {paths_at, pose_at};

static bool on_one_drive(const br_visit *a, const br_visit *b)
{
    return a->source == b->source && br_source_describe(a->source)->scene &&
           br_visit_user(a)->drive == br_visit_user(b)->drive;
}

static int by_row(const void *a, const void *b)
{
    const size_t first = ((const br_visit *)a)->row, second = ((const br_visit *)b)->row;
    return (first > second) - (first < second);
}

void br_user_sequence_play(br_user_sequence *self, size_t count, bool in_order)
{
    self->played = count;
    if (count == 0)
        return;
    if (in_order)
        qsort(self->visits, count, sizeof *self->visits, by_row);
    self->visits[0].time_s = 0;
    self->visits[0].episode = 0;
    for (br_visit *visit = self->visits + 1; visit < self->visits + count; visit++) {
        const br_visit *last = visit - 1;
        const bool goes_on = in_order && on_one_drive(last, visit);
        const double step =
            goes_on ? br_visit_user(visit)->time - br_visit_user(last)->time : EPISODE_GAP_S;
        visit->time_s = last->time_s + TICK_S * fmax(1, round(step / TICK_S));
        visit->episode = last->episode + !goes_on;
    }
}

static br_visit visit_of_row(const br_user_sequence *self, size_t row)
{
    size_t index = row;
    br_source *const *source = self->sources;
    for (; index >= br_source_describe(*source)->users; source++)
        index -= br_source_describe(*source)->users;
    return (br_visit){.source = *source, .user = index, .row = row};
}

static br_status shuffle(br_user_sequence *self, uint64_t seed, br_error *err)
{
    size_t *order = BR_NEW(&self->arena, size_t, self->count);
    self->visits = BR_NEW(&self->arena, br_visit, self->count);
    if (br_arena_check(&self->arena, err))
        return err->status;
    br_rng rng = br_rng_stream(seed, "users");
    br_rng_permutation(&rng, order, self->count);
    for (size_t i = 0; i < self->count; i++)
        self->visits[i] = visit_of_row(self, order[i]);
    br_user_sequence_play(self, self->count, false);
    return BR_OK;
}

br_status br_user_sequence_open(const char *const *sources, size_t count,
                                const br_source_options *options, uint64_t seed,
                                br_user_sequence *self, br_error *err)
{
    *self = (br_user_sequence){.scenario.ops = &ops};
    self->sources = BR_NEW(&self->arena, br_source *, count);
    if (br_arena_check(&self->arena, err))
        return err->status;
    for (size_t i = 0; i < count; i++) {
        if (br_source_open(sources[i], options, &self->sources[i], err))
            return err->status;
        const br_source_info *info = br_source_describe(self->sources[i]);
        self->source_count++;
        self->count += info->users;
        self->scenario.max_paths = br_max_size(self->scenario.max_paths, info->max_paths);
        self->scenario.scene = count == 1 ? info->scene : NULL;
    }
    return shuffle(self, seed, err);
}

void br_user_sequence_close(br_user_sequence *self)
{
    for (size_t i = 0; i < self->source_count; i++)
        br_source_destroy(self->sources[i]);
    br_arena_free(&self->arena);
}
