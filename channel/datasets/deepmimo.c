/* Tells DeepMIMO's layouts apart, and selects base stations and users. */
#include "channel/datasets/deepmimo.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "channel/motion/trace.h"
#include "formats/arrays.h"
#include "formats/file.h"
#include "formats/mat.h"

#define USUAL_STEP_S 0.1 /* between scenes; the files do not say */

static bool holds_rays(const br_listing *folder)
{
    for (size_t i = 0; i < folder->count; i++)
        if (!strncmp(folder->names[i], "power_t", 7) || strstr(folder->names[i], "_UE_") ||
            strstr(folder->names[i], ".CIR.mat"))
            return true;
    return false;
}

/* One scene of a dynamic v3 scenario has its parameters in the folder above. */
static bool has_params_above(const br_listing *folder)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/../params.mat", folder->path);
    return holds_rays(folder) && br_is_file(path);
}

/* The name of the parameter file, or NULL. */
static const char *find_params(const br_listing *folder, const br_deepmimo_layout **layout)
{
    const char *params = NULL;
    bool has_v4_rays = false;
    for (size_t i = 0; i < folder->count; i++) {
        const char *name = folder->names[i];
        has_v4_rays |= !strncmp(name, "power_t", 7);
        if (!strcmp(name, "params.mat") || (!params && br_has_suffix(name, ".params.mat"))) {
            params = name;
            *layout = strcmp(name, "params.mat") ? &br_deepmimo_v2 : &br_deepmimo_v3;
        }
    }
    if ((params && !has_v4_rays) || !br_listing_has(folder, "params.json"))
        return !params && has_params_above(folder) ? "../params.mat" : params;
    *layout = &br_deepmimo_v4;
    return "params.json";
}

bool br_is_deepmimo(const br_listing *folder)
{
    const br_deepmimo_layout *layout;
    return find_params(folder, &layout) != NULL;
}

bool br_is_deepmimo_part(const char *name)
{
    static const char *const patterns[] = {
        "BS[0-9]*_UE_[0-9]*-[0-9]*.mat", "*.[0-9]*.CIR.mat", "*.[0-9]*.Do[AD].mat",
        "*_t[0-9][0-9][0-9]_tx[0-9][0-9][0-9]_r[0-9][0-9][0-9].*"};
    for (size_t i = 0; i < BR_COUNT(patterns); i++)
        if (!fnmatch(patterns[i], name, 0))
            return true;
    return false;
}

br_traced_ray br_deepmimo_ray(const br_deepmimo *self, const double *path)
{
    const double nepers = (path[BR_PATH_POWER] - self->transmit_power) * (M_LN10 / 20);
    return (br_traced_ray){
        .amplitude = exp(nepers) * br_phasor(br_radians(path[BR_PATH_PHASE])),
        .delay = path[BR_PATH_DELAY],
        .departure = br_direction_of(br_radians(path[BR_PATH_DEPARTURE_AZIMUTH]),
                                     br_radians(path[BR_PATH_DEPARTURE_ZENITH])),
        .arrival = br_direction_of(br_radians(path[BR_PATH_ARRIVAL_AZIMUTH]),
                                   br_radians(path[BR_PATH_ARRIVAL_ZENITH])),
    };
}

void br_deepmimo_add_station(br_deepmimo *self, size_t station)
{
    size_t at = 0;
    while (at < self->station_count && self->stations[at] < station)
        at++;
    if (self->station_count == BR_MAX_STATIONS ||
        (at < self->station_count && self->stations[at] == station))
        return;
    memmove(&self->stations[at + 1], &self->stations[at],
            (self->station_count++ - at) * sizeof *self->stations);
    self->stations[at] = station;
}

/* Each row of the table is a grid's first row, last row and users in a row. */
static br_status read_grids(br_deepmimo *self, const char *path, bool with_grids, br_error *err)
{
    br_tensor table;
    if (br_array_read_as(path, "user_grids", BR_F64, &table, err))
        return err->status;
    bool sound = table.rank == 2 && table.shape[0] <= BR_MAX_GRIDS && table.shape[1] >= 3;
    bool by_rows = true;
    for (size_t i = 0; sound && i < table.shape[0]; i++) {
        const double *grid = (const double *)table.data + i * table.shape[1];
        const double rows = grid[1] - grid[0] + 1;
        sound = rows >= 1 && rows < 1e9 && grid[2] >= 1 && grid[2] < 1e9;
        by_rows &= table.shape[1] == 3 || grid[3] == 0; /* a fourth column marks column order */
        if (sound) {
            self->grids[self->grid_count++] = (br_user_grid){(size_t)rows, (size_t)grid[2]};
            self->stated_users += (size_t)rows * (size_t)grid[2];
        }
    }
    br_tensor_free(&table);
    if (with_grids && !(sound && by_rows))
        return br_fail(err, BR_INPUT, "%s: its users do not lie row by row; use range=", path);
    return BR_OK;
}

br_status br_deepmimo_read_params(br_deepmimo *self, bool with_grids, br_error *err)
{
    const char *path = self->params_path;
    self->transmit_power = NAN;
    if (br_mat_scalar(path, "carrier_freq", &self->source->info.carrier, err) ||
        br_mat_scalar(path, "num_BS", &self->stated_stations, err) ||
        br_mat_scalar(path, "transmit_power", &self->transmit_power, err))
        return err->status;
    if (!br_mat_has(path, "user_grids"))
        return br_fail(err, BR_INPUT, "%s: not a DeepMIMO parameter file: no 'user_grids'", path);
    return read_grids(self, path, with_grids, err);
}

br_status br_deepmimo_read_positions(br_source *source, size_t first_entry, const char *path,
                                     const char *variable, size_t first_user, size_t first_column,
                                     br_error *err)
{
    br_mat_stream *stream;
    br_mat_node table;
    br_status status = br_mat_stream_open(path, variable, &stream, &table, err);
    size_t passed = 0;
    for (size_t axis = 0; axis < 3; axis++) {
        for (size_t i = first_entry; !status && i < source->info.users; i++) {
            br_user *user = &source->entries[i].user;
            const size_t row = user->index - first_user;
            const size_t at = (first_column + axis) * table.rows + row;
            double value = NAN;
            if (row >= table.rows)
                break;
            if (br_mat_stream_numbers(stream, NULL, at - passed, err) ||
                br_mat_stream_numbers(stream, &value, 1, err))
                status = err->status;
            user->position[axis] = (float)value;
            passed = at + 1;
        }
    }
    br_mat_stream_destroy(stream);
    return status;
}

/* How many users lie in the first `rows` rows, and how many of those rows there are. */
static size_t users_in_rows(const br_deepmimo *self, size_t rows, size_t *found)
{
    size_t users = 0;
    *found = 0;
    for (size_t i = 0; i < self->grid_count; i++) {
        const size_t taken = br_min_size(rows - *found, self->grids[i].rows);
        users += taken * self->grids[i].users_per_row;
        *found += taken;
    }
    return users;
}

/* Rows count from 1 and include the last, as in DeepMIMO's papers. A range then counts in them. */
static br_status select_rows(br_deepmimo *self, br_error *err)
{
    br_source *source = self->source;
    size_t total, found, first = 1;
    users_in_rows(self, SIZE_MAX, &total);
    size_t last = total;
    if (br_spec_range(&source->spec, "rows", &first, &last, err) || first < 1 || last > total)
        return br_fail(err, BR_INPUT, "rows=%s is not a range within its rows, 1:%zu",
                       br_spec_text(&source->spec, "rows"), total);
    const size_t start = users_in_rows(self, first - 1, &found);
    const size_t count = users_in_rows(self, last, &found) - start;
    source->first = start + br_min_size(source->first, count);
    source->end = start + br_min_size(source->end, count);
    return BR_OK;
}

static br_status read_stations(br_deepmimo *self, const br_deepmimo_layout *layout, size_t wanted,
                               br_error *err)
{
    char present[200] = "";
    bool found = false;
    if (!self->station_count)
        return br_fail(err, BR_INPUT, "it has %s but no ray files; unpack the whole scenario here",
                       self->params);
    for (size_t i = 0, used = 0; i < self->station_count; i++) {
        const size_t station = self->stations[i];
        if (used < sizeof present)
            used += (size_t)snprintf(present + used, sizeof present - used, " %zu", station);
        if (wanted != station && wanted != BR_ALL_STATIONS)
            continue;
        if (layout->read_station(self, station, err))
            return err->status;
        found = true;
    }
    if (!found)
        return br_fail(err, BR_INPUT, "no rays of base station %zu; bs= can be 'all' or one of%s",
                       wanted, present);
    if (wanted == BR_ALL_STATIONS && (double)self->station_count < self->stated_stations)
        br_source_note(self->source, "%s: of its %g base stations, only these have ray files:%s",
                       self->source->spec.path, self->stated_stations, present);
    return BR_OK;
}

/* Reads the users whose rays lie in `folder`. */
static br_status read_rays(const br_deepmimo *scenario, const br_deepmimo_layout *layout,
                           const br_listing *folder, br_error *err)
{
    br_deepmimo self = *scenario;
    br_source *source = self.source;
    const size_t first = source->first, end = source->end;
    const bool by_rows = br_spec_text(&source->spec, "rows") != NULL;
    size_t station = 1;
    self.folder = folder;
    source->offered = 0;
    if (br_store_station(source, &station, err) || br_store_rotation(source, err) ||
        layout->survey(&self, by_rows, err) || br_spec_finish(&source->spec, err) ||
        (by_rows && select_rows(&self, err)) || read_stations(&self, layout, station, err))
        return err->status;
    source->first = first; /* which rows= has moved, and would move again in the next scene */
    source->end = end;
    return BR_OK;
}

static br_status read_scene(br_deepmimo *self, const br_deepmimo_layout *layout,
                            const br_listing *scene, size_t step, br_error *err)
{
    br_source *source = self->source;
    const size_t known = source->info.users;
    br_deepmimo own = *self;
    if (br_listing_has(scene, self->params)) /* the users may differ from scene to scene */
        own.params_path = br_source_join(source, scene->path, self->params);
    if (read_rays(&own, layout, scene, err))
        return err->status;
    for (size_t i = known; i < source->info.users; i++) {
        br_user *user = &source->entries[i].user;
        user->drive = (uint32_t)user->index;
        user->step = (uint32_t)step;
        user->time = (float)((double)step * source->step_s);
    }
    return BR_OK;
}

/* A scene's step is the last number in its folder's name. */
static bool parse_step(const char *name, size_t *step)
{
    const char *digits = NULL;
    for (const char *at = name; *at; at++)
        if (isdigit((unsigned char)*at) && (at == name || !isdigit((unsigned char)at[-1])))
            digits = at;
    *step = digits ? strtoul(digits, NULL, 10) : 0;
    return digits != NULL;
}

/* A dynamic scenario has a folder of rays for each instant. v3 numbers them, so a gap shows. v4
 * takes them in the order of their names. `scenes` gets how many there are. */
static br_status read_scenes(br_deepmimo *self, const br_deepmimo_layout *layout, size_t *scenes,
                             br_error *err)
{
    br_source *source = self->source;
    size_t first = 0, end = SIZE_MAX, lowest = SIZE_MAX, highest = 0;
    if (br_spec_range(&source->spec, "scenes", &first, &end, err))
        return err->status;
    for (size_t i = 0; i < self->folder->count; i++) {
        br_listing scene = {br_source_join(source, self->folder->path, self->folder->names[i]),
                            NULL, 0};
        size_t step = *scenes;
        if (!br_is_folder(scene.path) ||
            (layout != &br_deepmimo_v4 && !parse_step(self->folder->names[i], &step)))
            continue;
        if (br_folder_list(scene.path, &source->arena, &scene.names, &scene.count, err))
            return err->status;
        if (!holds_rays(&scene)) {
            if (!strncmp(self->folder->names[i], "scene", 5))
                br_source_note(source, "%s has no ray files, and is left out", scene.path);
            continue;
        }
        ++*scenes;
        lowest = br_min_size(lowest, step);
        highest = br_max_size(highest, step);
        if (step >= first && step < end && read_scene(self, layout, &scene, step, err))
            return err->status;
    }
    if (*scenes && highest - lowest >= *scenes)
        br_source_note(source, "%s: of the scenes %zu to %zu, only %zu are there",
                       self->folder->path, lowest, highest, *scenes);
    if (*scenes && !source->offered)
        return br_fail(err, BR_INPUT, "scenes= selects none of its %zu scenes", *scenes);
    return BR_OK;
}

br_status br_read_deepmimo(br_source *source, const br_listing *folder, br_error *err)
{
    const br_deepmimo_layout *layout = &br_deepmimo_v3;
    br_deepmimo self = {.source = source, .folder = folder, .params = find_params(folder, &layout)};
    self.params_path = br_source_join(source, folder->path, self.params);
    if (holds_rays(folder))
        return read_rays(&self, layout, folder, err);
    size_t scenes = 0;
    source->step_s = USUAL_STEP_S;
    br_trace_begin(source);
    if (br_trace_take_step(source, err) || read_scenes(&self, layout, &scenes, err))
        return err->status;
    if (!scenes)
        return read_rays(&self, layout, folder, err); /* which says what is missing */
    source->info.kind = br_arena_printf(&source->arena, "%s, dynamic, in steps of %g ms",
                                        source->info.kind, source->step_s * 1e3);
    return BR_OK;
}
