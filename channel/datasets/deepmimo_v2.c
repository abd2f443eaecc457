/* DeepMIMO v1 and v2: <scenario>.<station>.<CIR|DoD|DoA>.mat. Each is one long vector: the number
 * of users; then for each an id, the number of paths, and four numbers for each path. */
#include <stdlib.h>
#include <string.h>

#include "channel/datasets/deepmimo.h"
#include "formats/file.h"

#define MAX_COUNT 1e9

enum { CIR, DOD, DOA, FILES };

typedef struct {
    const char *paths[FILES];
    br_mat_stream *streams[FILES]; /* arrival angles may be missing */
    br_mat_stream *sight;          /* and so may this */
} station_files;

/* The length of "<scenario>." */
static int stem_length(const br_deepmimo *self)
{
    return (int)(strlen(self->params) - strlen("params.mat"));
}

static br_status survey(br_deepmimo *self, bool with_grids, br_error *err)
{
    const size_t stem = (size_t)stem_length(self);
    for (size_t i = 0; i < self->folder->count; i++) {
        const char *name = self->folder->names[i];
        char *end;
        if (strncmp(name, self->params, stem) != 0)
            continue;
        const size_t station = strtoul(name + stem, &end, 10);
        if (!strcmp(end, ".CIR.mat"))
            br_deepmimo_add_station(self, station);
    }
    if (br_deepmimo_read_params(self, with_grids, err))
        return err->status;
    const bool v1 = isnan(self->transmit_power);
    self->source->info.kind = v1 ? "DeepMIMO v1" : "DeepMIMO v2";
    self->source->convention.keeps_late_rays = v1;
    if (v1)
        self->transmit_power = 0;
    return BR_OK;
}

/* `station` may be BR_ALL_STATIONS, for a file that they share. */
static const char *file_path(const br_deepmimo *self, size_t station, const char *kind)
{
    char name[NAME_MAX + 64], number[24] = "";
    if (station != BR_ALL_STATIONS)
        snprintf(number, sizeof number, "%zu.", station);
    snprintf(name, sizeof name, "%.*s%s%s.mat", stem_length(self), self->params, number, kind);
    return br_source_join(self->source, self->folder->path, name);
}

/* Reads a count from each file, after `skip` other numbers. They must all agree. */
static br_status read_count(const station_files *files, size_t skip, size_t *count, br_error *err)
{
    for (size_t file = 0; file < FILES && files->streams[file]; file++) {
        double values[2];
        if (br_mat_stream_numbers(files->streams[file], values, skip + 1, err))
            return err->status;
        if (!(values[skip] >= 0 && values[skip] < MAX_COUNT) ||
            (file != CIR && (size_t)values[skip] != *count))
            return br_fail(err, BR_INPUT,
                           "%s: its counts of users and paths are damaged, or "
                           "differ from those of the station's other files",
                           files->paths[file]);
        *count = (size_t)values[skip];
    }
    return BR_OK;
}

static br_status open_files(const br_deepmimo *self, size_t station, station_files *files,
                            br_error *err)
{
    static const char *const kinds[FILES] = {"CIR", "DoD", "DoA"};
    br_mat_node node;
    for (size_t file = 0; file < FILES; file++) {
        char variable[32];
        snprintf(variable, sizeof variable, "%s_array_full", kinds[file]);
        files->paths[file] = file_path(self, station, kinds[file]);
        if (file == DOA && !br_is_file(files->paths[file]))
            self->source->lacks_arrivals = true;
        else if (br_mat_stream_open(files->paths[file], variable, &files->streams[file], &node,
                                    err))
            return err->status;
    }
    if (read_count(files, 0, &self->source->offered, err))
        return err->status;
    const char *sight = file_path(self, station, "LoS");
    if (!br_is_file(sight))
        return BR_OK;
    if (br_mat_stream_open(sight, "LOS_tag_array_full", &files->sight, &node, err))
        return err->status;
    return br_mat_stream_numbers(files->sight, NULL, node.count > self->source->offered, err);
}

static br_status read_user(const br_deepmimo *self, const station_files *files, br_user user,
                           br_error *err)
{
    size_t stored = 0;
    double sight = NAN, values[FILES][4 * BR_MAX_PATHS];
    if (read_count(files, 1, &stored, err) ||
        (files->sight && br_mat_stream_numbers(files->sight, &sight, 1, err)))
        return err->status;
    const bool wanted = br_store_wants(self->source, user.index);
    const size_t count = wanted ? br_min_size(stored, self->source->options.paths) : 0;
    for (size_t file = 0; file < FILES; file++) {
        memset(values[file], 0, 4 * count * sizeof **values);
        if (files->streams[file] &&
            (br_mat_stream_numbers(files->streams[file], values[file], 4 * count, err) ||
             br_mat_stream_numbers(files->streams[file], NULL, 4 * (stored - count), err)))
            return err->status;
    }
    br_traced_ray rays[BR_MAX_PATHS];
    for (size_t i = 0; i < count; i++) {
        const double *cir = values[CIR] + 4 * i, *dod = values[DOD] + 4 * i;
        const double *doa = values[DOA] + 4 * i;
        const double path[BR_PATH_FIELDS] = {cir[1], cir[2], cir[3], doa[1],
                                             doa[2], dod[1], dod[2]};
        rays[i] = br_deepmimo_ray(self, path);
    }
    user.sight = isnan(sight) ? BR_SIGHT_UNKNOWN : sight == 1 ? BR_SIGHT_CLEAR : BR_SIGHT_BLOCKED;
    return wanted ? br_store_rays(self->source, &user, rays, count, err) : BR_OK;
}

static br_status read_station(br_deepmimo *self, size_t station, br_error *err)
{
    br_source *source = self->source;
    const size_t first_entry = source->info.users;
    station_files files = {0};
    br_status status = open_files(self, station, &files, err);
    for (size_t i = 0; !status && i < br_min_size(source->offered, source->end); i++)
        status = read_user(self, &files, br_plain_user(i, station), err);
    for (size_t file = 0; file < FILES; file++)
        br_mat_stream_destroy(files.streams[file]);
    br_mat_stream_destroy(files.sight);
    if (!status && source->offered < br_min_size(self->stated_users, source->end))
        br_source_note(source, "%s: it has %zu users, but %s gives %zu", files.paths[CIR],
                       source->offered, self->params, self->stated_users);
    const char *positions = file_path(self, BR_ALL_STATIONS, "Loc");
    if (status || !br_is_file(positions))
        return status;
    return br_deepmimo_read_positions(source, first_entry, positions, "Loc_array_full", 0, 1, err);
}

const br_deepmimo_layout br_deepmimo_v2 = {survey, read_station};
