/* Each trace is an episode. Paired rays move linearly from step to step, and the others fade in or
 * out. A matrix holds until the next step, since a blend of two would fade where their phases
 * differ. A trace of one step holds still for ever. */
#include "channel/motion/trace.h"

#include <stdlib.h>
#include <string.h>

#include "base/vector.h"
#include "channel/motion/kinds.h"
#include "channel/synthesis.h"

#define SLACK 1e-9 /* steps, so that a step's own time never rounds down into the step before */

static size_t count(const br_source *source)
{
    return source->trace_count;
}

static br_status begin(br_episode *self, br_error *err)
{
    const br_source *source = self->source;
    const br_trace_span *trace = &source->traces[self->index];
    float *amplitudes = malloc(trace->steps * sizeof *amplitudes);
    if (!amplitudes)
        return br_fail(err, BR_MEMORY, "out of memory");
    for (size_t step = 0; step < trace->steps; step++) {
        const br_entry *entry = &source->entries[trace->first + step];
        amplitudes[step] =
            (float)(source->matrix.data
                        ? entry->amplitude
                        : br_strongest_amplitude(source->rays + entry->first, entry->count));
    }
    self->scale = br_scale_of_median(amplitudes, trace->steps);
    free(amplitudes);
    if (trace->steps > 1) {
        self->longest_s = (double)trace->steps * source->step_s;
        self->usual_s = (double)(trace->steps - !source->matrix.data) * source->step_s;
    }
    return BR_OK;
}

/* The step that has begun, and how far on to the next the time is; -1 from the last step on. */
static const br_entry *step_at(const br_episode *self, double time_s, double *part)
{
    const br_trace_span *trace = &self->source->traces[self->index];
    const double last = (double)(trace->steps - 1),
                 steps = last > 0 ? time_s / self->source->step_s : 0;
    const double step = fmin(floor(steps + SLACK), last);
    *part = step < last ? fmax(steps - step, 0) : -1;
    return &self->source->entries[trace->first + (size_t)step];
}

static float between(float from, float to, double part)
{
    return (float)(from + part * ((double)to - from));
}

/* The change of delay gives the whole turns of the phase, and the rest goes the shorter way. */
static void add_pair(const br_source *source, const br_ray *from, const br_ray *to, double part,
                     br_moving_rays *now)
{
    const double travel = (source->convention.phase_grows ? 2 : -2) * BR_PI * source->info.carrier *
                          ((double)to->delay - from->delay);
    const br_cd ratio = (br_cd)to->gain / from->gain;
    const double turn = travel + remainder(carg(ratio) - travel, 2 * BR_PI);
    br_ray *ray = &now->rays[now->count];
    *ray = *from;
    ray->gain *= between(1, (float)cabs(ratio), part) * br_phasor(part * turn);
    ray->delay = between(from->delay, to->delay, part);
    for (size_t axis = 0; axis < 2; axis++) {
        ray->at_station[axis] = between(from->at_station[axis], to->at_station[axis], part);
        ray->at_user[axis] = between(from->at_user[axis], to->at_user[axis], part);
    }
    now->dopplers[now->count++] = turn / (2 * BR_PI * source->step_s);
}

static void add_single(const br_ray *ray, double weight, br_moving_rays *now)
{
    now->rays[now->count] = *ray;
    now->rays[now->count].gain *= (float)weight;
    now->dopplers[now->count++] = 0;
}

static br_moving_rays *rays_at(const br_episode *self, double time_s, br_moving_rays *now)
{
    const br_source *source = self->source;
    double part;
    const br_entry *step = step_at(self, time_s, &part), *next = step + 1;
    bool paired[BR_MAX_RAYS] = {0};
    now->count = 0;
    for (size_t i = step->first; i < step->first + step->count; i++) {
        const uint16_t successor = part < 0 ? BR_UNPAIRED : source->successors[i];
        if (successor == BR_UNPAIRED) {
            add_single(&source->rays[i], 1 - fmax(part, 0), now);
            continue;
        }
        add_pair(source, &source->rays[i], &source->rays[next->first + successor], part, now);
        paired[successor] = true;
    }
    for (size_t j = 0; part > 0 && j < next->count; j++)
        if (!paired[j])
            add_single(&source->rays[next->first + j], part, now);
    return now;
}

static void paths(const br_episode *self, double time_s, br_paths *out)
{
    const br_source *source = self->source;
    br_moving_rays now;
    if (!source->matrix.data) {
        br_moving_paths(self, rays_at(self, time_s, &now), out);
        return;
    }
    const br_entry *entry = step_at(self, time_s, &(double){0});
    out->count = 0;
    if (entry->count)
        br_matrix_paths(source, entry, out);
    br_scale(out->gains, out->gains, (float)self->scale, out->count * source->info.elements);
    memset(out->dopplers, 0, out->count * sizeof *out->dopplers);
}

static void channel(const br_episode *self, double time_s, br_cf *out)
{
    br_moving_rays now;
    if (self->source->matrix.data)
        br_matrix_at_carrier(self->source, step_at(self, time_s, &(double){0})->first,
                             (float)self->scale, out);
    else
        br_moving_channel(self, rays_at(self, time_s, &now), out);
}

const br_motion_kind br_trace_motion = {count, begin, paths, channel};
