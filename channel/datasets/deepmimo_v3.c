/* DeepMIMO v3: BS<station>_UE_<first>-<end>.mat, with a cell for each user. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "channel/datasets/deepmimo.h"
#include "formats/mat.h"

#define SIGHT_ROW BR_PATH_FIELDS
#define MAX_ROWS 16 /* 8, and 2 more in scenes with Doppler */

typedef struct {
    size_t station, first, end;
} part;

static bool parse_name(const char *name, part *out)
{
    int length = 0;
    char numbers[3][10];
    sscanf(name, "BS%9[0-9]_UE_%9[0-9]-%9[0-9].mat%n", numbers[0], numbers[1], numbers[2], &length);
    if (!length || name[length])
        return false;
    *out = (part){strtoul(numbers[0], NULL, 10), strtoul(numbers[1], NULL, 10),
                  strtoul(numbers[2], NULL, 10)};
    return true;
}

static br_status survey(br_deepmimo *self, bool with_grids, br_error *err)
{
    br_source *source = self->source;
    source->info.kind = "DeepMIMO v3";
    part file;
    for (size_t i = 0; i < self->folder->count; i++)
        if (parse_name(self->folder->names[i], &file))
            br_deepmimo_add_station(self, file.station);
    double dual = 0;
    if (br_deepmimo_read_params(self, with_grids, err) ||
        br_mat_scalar(self->params_path, "dual_polar_available", &dual, err))
        return err->status;
    if (isnan(self->transmit_power))
        self->transmit_power = 0;
    if (dual != 0)
        br_source_note(source, "%s: of its four polarisations, VV is read", source->spec.path);
    self->layout = dual != 0 ? "channels_VV" : "channels";
    return BR_OK;
}

/* Moves to the matrix of paths in the next cell, which is a struct with it as the only field. */
static br_status next_paths(br_mat_stream *stream, br_mat_node *paths, br_error *err)
{
    if (br_mat_stream_next(stream, paths, err))
        return err->status;
    if (paths->kind == BR_MAT_STRUCT && paths->count == 1 && paths->fields == 1 &&
        br_mat_stream_next(stream, paths, err))
        return err->status;
    if (paths->kind != BR_MAT_NUMBERS ||
        (paths->count && (paths->rows < BR_PATH_FIELDS || paths->rows > MAX_ROWS)))
        return br_fail(err, BR_INPUT, "a user's cell holds no matrix of paths");
    return BR_OK;
}

static br_status read_user(br_deepmimo *self, br_mat_stream *stream, br_user user, br_error *err)
{
    br_mat_node paths;
    if (next_paths(stream, &paths, err))
        return err->status;
    if (!br_store_wants(self->source, user.index))
        return BR_OK;
    br_traced_ray rays[BR_MAX_PATHS];
    const size_t stored = paths.count ? paths.count / paths.rows : 0;
    const size_t count = br_min_size(stored, self->source->options.paths);
    user.sight = paths.rows > SIGHT_ROW || !count ? BR_SIGHT_BLOCKED : BR_SIGHT_UNKNOWN;
    for (size_t i = 0; i < count; i++) {
        double path[MAX_ROWS] = {0};
        if (br_mat_stream_numbers(stream, path, paths.rows, err))
            return err->status;
        rays[i] = br_deepmimo_ray(self, path);
        if (path[SIGHT_ROW] == 1)
            user.sight = BR_SIGHT_CLEAR;
    }
    return br_store_rays(self->source, &user, rays, count, err);
}

static br_status read_part(br_deepmimo *self, const char *path, const part *file, br_error *err)
{
    br_source *source = self->source;
    const size_t first_entry = source->info.users;
    br_mat_stream *stream;
    br_mat_node cells;
    br_status status = br_mat_stream_open(path, self->layout, &stream, &cells, err);
    if (!status && (cells.kind != BR_MAT_CELL || cells.count != file->end - file->first))
        status = br_fail(err, BR_INPUT, "%s: does not hold the users that its name gives", path);
    for (size_t i = file->first; !status && i < br_min_size(file->end, source->end); i++)
        status = read_user(self, stream, br_plain_user(i, file->station), err);
    br_mat_stream_destroy(stream);
    if (status)
        return status;
    return br_deepmimo_read_positions(source, first_entry, path, "rx_locs", file->first, 0, err);
}

/* No file has users `first` to `end - 1`. */
static br_status check_gap(const br_source *source, size_t station, size_t first, size_t end,
                           br_error *err)
{
    if (br_max_size(first, source->first) >= br_min_size(end, source->end))
        return BR_OK;
    return br_fail(err, BR_INPUT,
                   "users %zu to %zu of base station %zu are missing; add BS%zu_UE_%zu-%zu.mat or "
                   "its parts, or choose a range= without them",
                   first, end - 1, station, station, first, end);
}

static br_status read_station(br_deepmimo *self, size_t station, br_error *err)
{
    br_source *source = self->source;
    size_t covered = 0;
    for (size_t i = 0; i < self->folder->count; i++) {
        part file;
        if (!parse_name(self->folder->names[i], &file) || file.station != station)
            continue;
        if (file.first < covered)
            return br_fail(err, BR_INPUT, "%s repeats users of another file",
                           self->folder->names[i]);
        if (check_gap(source, station, covered, file.first, err))
            return err->status;
        covered = source->offered = file.end;
        if (file.first < source->end && file.end > source->first &&
            read_part(self, br_source_join(source, self->folder->path, self->folder->names[i]),
                      &file, err))
            return err->status;
    }
    return check_gap(source, station, covered, self->stated_users, err);
}

const br_deepmimo_layout br_deepmimo_v3 = {survey, read_station};
