#include "channel/store.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "base/vector.h"
#include "channel/synthesis.h"

/* `items`, or a larger copy with room for `needed`. NULL, with `items` intact, if out of memory. */
static void *make_room(void *items, size_t *room, size_t needed, size_t size)
{
    if (items && needed <= *room)
        return items;
    const size_t larger = needed + needed / 2 + 1024;
    void *grown = reallocarray(items, larger, size);
    if (grown)
        *room = larger;
    return grown;
}

void br_source_note(br_source *self, const char *format, ...)
{
    char line[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    const char *before = self->info.notes ? self->info.notes : "";
    self->info.notes = br_arena_printf(&self->arena, "%s%s\n", before, line);
}

static br_status add_entry(br_source *self, br_entry entry, bool had_late_rays, br_error *err)
{
    self->info.blocked += !entry.count && !had_late_rays;
    self->info.late_users += !entry.count && had_late_rays;
    if (!entry.count && !self->options.keep_blocked)
        return BR_OK;
    br_entry *entries =
        make_room(self->entries, &self->entry_room, self->info.users + 1, sizeof *entries);
    if (!entries)
        return br_fail(err, BR_MEMORY, "out of memory after %zu users", self->info.users);
    self->entries = entries;
    entries[self->info.users++] = entry;
    return BR_OK;
}

/* Into the frame of an array that faces the azimuth `facing`. Returns the x part. */
static float project(br_direction direction, double facing, float *along)
{
    const double cosine = facing == 0 ? 1 : cos(facing), sine = facing == 0 ? 0 : sin(facing);
    along[0] = (float)(direction.y * cosine - direction.x * sine);
    along[1] = (float)direction.z;
    return (float)(direction.x * cosine + direction.y * sine);
}

br_ray br_ray_from_traced(const br_source *self, const br_traced_ray *traced)
{
    const double shares = self->convention.keeps_power ? 1 : (double)self->options.fft;
    br_ray ray = {.gain = (br_cf)(traced->amplitude / sqrt(shares)), .delay = (float)traced->delay};
    ray.forward = project(traced->departure, self->rotation, ray.at_station);
    ray.ahead = project(traced->arrival, 0, ray.at_user);
    return ray;
}

br_status br_store_rays(br_source *self, const br_user *user, const br_traced_ray *rays,
                        size_t count, br_error *err)
{
    br_ray *kept = make_room(self->rays, &self->ray_room, self->ray_count + count, sizeof *kept);
    if (!kept)
        return br_fail(err, BR_MEMORY, "out of memory after %zu users", self->info.users);
    self->rays = kept;
    const double fft = (double)self->options.fft;
    const size_t first = self->ray_count, late_before = self->info.late_rays;
    for (size_t i = 0; i < count; i++) {
        br_ray *ray = &kept[self->ray_count];
        *ray = br_ray_from_traced(self, &rays[i]);
        if (!isfinite(br_power(ray->gain) + ray->delay + ray->at_station[0] + ray->at_user[0]))
            return br_fail(err, BR_INPUT, "path %zu of user %zu is not finite", i, user->index);
        const bool late =
            !self->convention.keeps_late_rays && rays[i].delay * self->symbol_band >= fft;
        self->ray_count += ray->gain != 0 && !late;
        self->info.late_rays += ray->gain != 0 && late;
    }
    const br_entry entry = {.user = *user, .first = first, .count = self->ray_count - first};
    self->info.max_paths = br_max_size(self->info.max_paths, entry.count);
    return add_entry(self, entry, self->info.late_rays > late_before, err);
}

br_status br_store_row(br_source *self, const br_user *user, size_t row, br_error *err)
{
    const size_t size = self->matrix.shape[1] * self->matrix.shape[2];
    const br_cf *values = (const br_cf *)self->matrix.data + row * size;
    const float quick = br_energy(values, size); /* exact enough where a float holds it */
    const double energy = quick > 1e-25f && isfinite(quick) ? quick : br_energy_wide(values, size);
    if (!isfinite(energy))
        return br_fail(err, BR_INPUT, "the channel of user %zu holds NaN or infinity", user->index);
    return add_entry(self, (br_entry){*user, row, energy > 0, sqrt(energy / (double)size)}, false,
                     err);
}

br_status br_store_station(br_source *self, size_t *station, br_error *err)
{
    const char *text = br_spec_text(&self->spec, "bs");
    if (text && !strcasecmp(text, "all"))
        *station = BR_ALL_STATIONS;
    else if (br_spec_size(&self->spec, "bs", 0, UINT32_MAX, station, err))
        return br_fail(err, BR_INPUT, "bs=%s is neither a base station's number nor 'all'", text);
    return BR_OK;
}

br_status br_store_rotation(br_source *self, br_error *err)
{
    double degrees = 0;
    if (br_spec_number(&self->spec, "rotate", "deg", -360, 360, &degrees, err))
        return err->status;
    self->rotation = br_radians(degrees);
    return BR_OK;
}
