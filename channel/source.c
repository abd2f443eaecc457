/* The channels and paths of an open source. open.c opens one. */
#include "channel/source.h"

#include <string.h>

#include "base/vector.h"
#include "channel/synthesis.h"
#include "channel/wavefront.h"

#define ENTRIES_PER_TASK 8192

const br_source_info *br_source_describe(const br_source *self)
{
    return &self->info;
}

br_status br_sources_check_axes(br_source *const *sources, size_t count, br_error *err)
{
    for (size_t i = 0; i < count; i++)
        if (sources[i]->doubt)
            return br_fail(err, BR_INPUT, "%s: %s", sources[i]->info.name, sources[i]->doubt);
    return BR_OK;
}

const br_user *br_source_user(const br_source *self, size_t user)
{
    return &self->entries[user].user;
}

br_geometry br_sources_array(br_source *const *sources, size_t count, br_geometry usual)
{
    for (size_t i = 0; i < count; i++) {
        const br_source_info *info = &sources[i]->info;
        if (info->array.columns)
            return info->array;
        if (info->elements)
            return (br_geometry){info->elements, 1, usual.spacing};
    }
    return usual;
}

static br_status check_elements(const br_source *self, size_t elements, br_error *err)
{
    if (self->info.read_as && self->info.elements != elements)
        return br_fail(err, BR_INPUT,
                       "%s: its channels are for %zu elements, but the array has %zu; they were "
                       "read as %s, and axes= gives another order",
                       self->info.name, self->info.elements, elements, self->info.read_as);
    if (self->info.elements && self->info.elements != elements)
        return br_fail(err, BR_INPUT,
                       "%s: its channels are for %zu elements, but the array has %zu",
                       self->info.name, self->info.elements, elements);
    return BR_OK;
}

static br_status check_array(br_geometry array, br_error *err)
{
    if (!br_elements(array) || br_elements(array) > BR_MAX_ELEMENTS)
        return br_fail(err, BR_INPUT, "an array needs 1 to %d elements", BR_MAX_ELEMENTS);
    return BR_OK;
}

br_status br_source_check_form(const br_source *self, const br_channel_form *form, br_error *err)
{
    const size_t most = self->info.subcarriers ? self->info.subcarriers
                                               : br_min_size(self->options.fft, BR_MAX_SUBCARRIERS);
    if (!form->subcarriers || form->subcarriers > most)
        return br_fail(err, BR_INPUT, "%s: can give 1 to %zu subcarriers, not %zu", self->info.name,
                       most, form->subcarriers);
    if (check_array(form->array, err))
        return err->status;
    return check_elements(self, br_elements(form->array), err);
}

br_status br_source_check_link(const br_source *self, const br_link_shape *shape, br_error *err)
{
    const br_geometry *arrays = shape->arrays;
    if (check_array(arrays[BR_TX], err) || check_array(arrays[BR_RX], err))
        return err->status;
    if (self->lacks_arrivals && br_elements(arrays[shape->station == BR_TX ? BR_RX : BR_TX]) > 1)
        return br_fail(err, BR_INPUT, "%s: has no arrival angles, which an array at the user needs",
                       self->info.name);
    for (br_end end = BR_TX; end < BR_ENDS; end++)
        if (self->info.ends[end] && self->info.ends[end] != br_elements(arrays[end]))
            return br_fail(err, BR_INPUT,
                           "%s: its %s axis has %zu elements, but that array has %zu",
                           self->info.name, end == BR_TX ? "tx" : "rx", self->info.ends[end],
                           br_elements(arrays[end]));
    if (self->info.max_paths > BR_MAX_TAPS)
        return br_fail(err, BR_INPUT, "%s: has too many rays to play squint=1; add paths=64",
                       self->info.name);
    if (br_squint_of(self, shape).count > BR_SQUINT_PATHS)
        return br_fail(err, BR_INPUT, "%s: the band and the arrays are too wide to play squint=1",
                       self->info.name);
    return check_elements(self, br_elements(arrays[BR_TX]) * br_elements(arrays[BR_RX]), err);
}

static void divide_power(br_cf *x, size_t count, double power)
{
    if (power > 0)
        br_scale(x, x, (float)(1 / sqrt(power)), count);
}

typedef struct {
    const br_source *source;
    const br_channel_form *form;
    size_t first, count, per_task; /* users */
    br_cf *out;
} fill_job;

static void fill_users(void *context, size_t task, size_t worker)
{
    (void)worker;
    const fill_job *job = context;
    const size_t size = br_elements(job->form->array) * job->form->subcarriers;
    const size_t end = br_min_size((task + 1) * job->per_task, job->count);
    for (size_t i = task * job->per_task; i < end; i++) {
        const br_entry *entry = &job->source->entries[job->first + i];
        br_cf *out = job->out + i * size;
        if (job->source->matrix.data)
            br_matrix_dense(job->source, entry, job->form, out);
        else
            br_rays_dense(job->source, entry, job->form, out);
        if (job->form->scaled)
            divide_power(out, size, br_energy_wide(out, size) / (double)size);
    }
}

void br_source_fill(const br_source *self, const br_channel_form *form, size_t first, size_t count,
                    br_pool *pool, br_cf *out)
{
    const size_t per_task =
        1 + ENTRIES_PER_TASK / (1 + br_elements(form->array) * form->subcarriers);
    fill_job job = {self, form, first, count, per_task, out};
    br_pool_for(pool, (count + per_task - 1) / per_task, fill_users, &job);
}

void br_paths_normalise(br_paths *paths)
{
    const size_t pairs = paths->elements[BR_TX] * paths->elements[BR_RX];
    double energy = 0;
    for (size_t pair = 0; pair < pairs; pair++) {
        br_cf sum = 0;
        for (size_t path = 0; path < paths->count; path++)
            sum += paths->gains[path * pairs + pair];
        energy += br_energy_wide(&sum, 1);
    }
    paths->power = energy / (double)pairs;
    divide_power(paths->gains, paths->count * pairs, paths->power);
}

void br_source_paths(const br_source *self, size_t user, const br_link_shape *shape,
                     br_paths *paths)
{
    const br_entry *entry = &self->entries[user];
    paths->count = 0;
    if (entry->count && self->matrix.data)
        br_matrix_paths(self, entry, paths);
    else if (entry->count)
        br_rays_paths(self, &self->rays[entry->first], NULL, entry->count, shape, paths);
    memset(paths->dopplers, 0, paths->count * sizeof *paths->dopplers);
    br_paths_normalise(paths);
}
