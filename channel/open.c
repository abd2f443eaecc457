/* Finds out what kind of data a SOURCE names, and has it read. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "base/rng.h"
#include "channel/motion/trace.h"
#include "channel/readers.h"
#include "channel/wavefront.h"
#include "formats/arrays.h"
#include "formats/container.h"
#include "formats/file.h"

#define SCENE_PREFIX "scene:"
#define USUAL_PATHS 5
#define USUAL_FFT 512

static const struct {
    bool (*holds)(const br_listing *folder);
    br_status (*read)(br_source *source, const br_listing *folder, br_error *err);
} folder_kinds[] = {
    {br_is_deepmimo, br_read_deepmimo},     {br_is_run, br_read_run}, {br_is_waird, br_read_waird},
    {br_is_raymobtime, br_read_raymobtime}, {br_is_qd, br_read_qd},
};

/* A random part of the users, or all but that part. */
typedef struct {
    size_t pick, omit, seed;
} user_split;

bool br_listing_has(const br_listing *folder, const char *name)
{
    for (size_t i = 0; i < folder->count; i++)
        if (!strcmp(folder->names[i], name))
            return true;
    return false;
}

const char *br_source_join(br_source *source, const char *folder, const char *name)
{
    const char *path = br_arena_printf(&source->arena, "%s/%s", folder, name);
    return path ? path : "";
}

static br_status read_folder(br_source *self, const char *path, br_error *err)
{
    br_listing folder = {.path = path};
    if (br_folder_list(path, &self->arena, &folder.names, &folder.count, err))
        return err->status;
    for (size_t i = 0; i < BR_COUNT(folder_kinds); i++)
        if (folder_kinds[i].holds(&folder))
            return folder_kinds[i].read(self, &folder, err);
    return br_fail(err, BR_INPUT,
                   "not the folder of a DeepMIMO scenario (which has a params file), of a WAIR-D "
                   "scenario or map, of Raymobtime's rays, of a Q-D trace, or of a run");
}

static br_status read_file(br_source *self, const char *path, br_error *err)
{
    br_container container;
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    if (br_container_identify(path, &container, err))
        return err->status;
    if (br_is_deepmimo_part(name))
        return br_fail(err, BR_INPUT, "this is one file of a DeepMIMO scenario; name its folder");
    if (!container.kind && br_has_suffix(name, ".hdf5"))
        return br_fail(err, BR_INPUT, "not an HDF5 file, or one that has lost its start");
    if (!br_is_array_file(path) && container.kind != BR_HOLDS_HDF5 &&
        container.kind != BR_HOLDS_NPY && container.kind != BR_HOLDS_MAT &&
        container.kind != BR_HOLDS_ZIP)
        return br_fail(err, BR_INPUT,
                       "not a .npy, .npz, .mat or HDF5 file: it is %s; for a dataset, name its "
                       "unpacked folder",
                       container.name);
    return br_read_matrix(self, path, err);
}

static br_status read_data(br_source *self, br_error *err)
{
    const char *path = self->spec.path;
    if (!strncasecmp(path, SCENE_PREFIX, strlen(SCENE_PREFIX)))
        return br_read_scene(self, path + strlen(SCENE_PREFIX), err);
    if (access(path, F_OK))
        return br_fail(err, BR_INPUT, "%s", strerror(errno));
    if (br_is_folder(path))
        return read_folder(self, path, err);
    if (br_is_waird_file(path))
        return br_read_waird_file(self, path, err);
    if (br_is_raymobtime_file(path))
        return br_read_raymobtime_file(self, path, err);
    return read_file(self, path, err);
}

/* Over time, a ray that left the strongest few would make the channel jump. */
static size_t usual_paths(const br_source_options *options)
{
    return options->over_time ? BR_MAX_PATHS : USUAL_PATHS;
}

static br_status take_options(br_source *self, user_split *split, br_error *err)
{
    br_spec *spec = &self->spec;
    br_source_options *options = &self->options;
    self->limits_paths = options->paths != 0;
    options->paths = options->paths ? options->paths : usual_paths(options);
    options->fft = options->fft ? options->fft : USUAL_FFT;
    if (options->paths > BR_MAX_PATHS || options->fft > BR_MAX_FFT || !(options->bandwidth >= 0))
        return br_fail(err, BR_INPUT,
                       "the limits are %d paths, an FFT of %d and a bandwidth above 0",
                       BR_MAX_PATHS, BR_MAX_FFT);
    self->end = SIZE_MAX;
    if (br_spec_range(spec, "range", &self->first, &self->end, err) ||
        br_spec_size(spec, "pick", 1, UINT32_MAX, &split->pick, err) ||
        br_spec_size(spec, "omit", 1, UINT32_MAX, &split->omit, err) ||
        br_spec_size(spec, "split", 0, UINT32_MAX, &split->seed, err) ||
        br_spec_size(spec, "paths", 1, BR_MAX_PATHS, &options->paths, err) ||
        br_spec_number(spec, "bandwidth", "Hz", 1e3, 1e11, &options->bandwidth, err) ||
        br_spec_size(spec, "fft", 1, BR_MAX_FFT, &options->fft, err) ||
        br_wavefront_take_options(self, err))
        return err->status;
    self->limits_paths |= br_spec_text(spec, "paths") != NULL;
    self->info.bandwidth = options->bandwidth != BR_USUAL_BANDWIDTH ? options->bandwidth : 0;
    self->symbol_band = options->bandwidth != 0 ? options->bandwidth : BR_USUAL_BANDWIDTH;
    if (options->bandwidth == 0)
        options->bandwidth = options->sample_rate > 0 ? options->sample_rate : BR_USUAL_BANDWIDTH;
    return BR_OK;
}

/* The defaults pass, since saved settings state them. */
static br_status check_matrix_options(const br_source *self, br_error *err)
{
    const br_source_options *options = &self->options;
    const size_t subcarriers = self->info.subcarriers;
    if (!self->matrix.data)
        return BR_OK;
    if (options->paths != usual_paths(options))
        return br_fail(err, BR_INPUT,
                       "paths=%zu has no effect on a channel matrix, which holds no rays; leave it "
                       "out",
                       options->paths);
    if (options->fft != USUAL_FFT && options->fft != subcarriers)
        return br_fail(err, BR_INPUT,
                       "fft=%zu has no effect on a channel matrix, whose shape gives its "
                       "subcarriers; leave it out, or set channels.subcarriers to write fewer",
                       options->fft);
    if (self->info.bandwidth != 0 && subcarriers == 1)
        return br_fail(err, BR_INPUT,
                       "bandwidth=%gMHz has no effect on a narrowband matrix; leave it out, and "
                       "set twin.sample_rate for the band of a run",
                       self->info.bandwidth / 1e6);
    return BR_OK;
}

static br_status check_users(const br_source *self, br_error *err)
{
    if (self->info.users)
        return BR_OK;
    if (self->info.late_users)
        return br_fail(err, BR_INPUT,
                       "none of the %zu users selected has a path that arrives within one symbol, "
                       "fft / bandwidth; give a larger fft=",
                       self->info.blocked + self->info.late_users);
    if (self->info.blocked)
        return br_fail(err, BR_INPUT, "none of the %zu users selected has a path",
                       self->info.blocked);
    return br_fail(err, BR_INPUT, "no user is selected, of the %zu that it holds", self->offered);
}

static br_status note_late_rays(br_source *self, br_error *err)
{
    const br_source_info *info = &self->info;
    if (info->late_rays)
        br_source_note(self,
                       "%zu rays are dropped for arriving after one symbol, fft / bandwidth; a "
                       "larger fft= in the source keeps them",
                       info->late_rays);
    if (info->late_users)
        br_source_note(self, "%zu users lost all their paths to fft / bandwidth, and are %s",
                       info->late_users, self->options.keep_blocked ? "kept as zeros" : "dropped");
    return br_arena_check(&self->arena, err);
}

/* In one seeded order of the users, `omit` drops the first ones and `pick` keeps the next. */
static br_status apply_split(br_source *self, const user_split *split, br_error *err)
{
    const size_t users = self->info.users;
    if (!split->pick && !split->omit)
        return BR_OK;
    if (self->motion || (self->info.stepped && self->options.over_time))
        return br_fail(err, BR_INPUT,
                       "pick= and omit= choose users at random, who make no episode");
    if (split->omit + br_max_size(split->pick, 1) > users)
        return br_fail(err, BR_INPUT, "it has only %zu users to pick from or omit", users);
    size_t *rank = calloc(users, sizeof *rank);
    if (!rank)
        return br_fail(err, BR_MEMORY, "out of memory");
    br_rng rng = br_rng_stream(split->seed, "user split");
    br_rng_permutation(&rng, rank, users);
    self->info.users = 0;
    for (size_t i = 0; i < users; i++)
        if (rank[i] >= split->omit && (!split->pick || rank[i] < split->omit + split->pick))
            self->entries[self->info.users++] = self->entries[i];
    free(rank);
    return BR_OK;
}

br_status br_source_open(const char *name, const br_source_options *options, br_source **out,
                         br_error *err)
{
    *out = NULL;
    br_source *self = br_arena_object(sizeof *self, err);
    if (!self)
        return err->status;
    if (options)
        self->options = *options;
    self->info.name = br_arena_printf(&self->arena, "%s", name);
    user_split split = {0};
    if (br_spec_parse(name, &self->arena, &self->spec, err) || take_options(self, &split, err) ||
        read_data(self, err) || br_arena_check(&self->arena, err) ||
        check_matrix_options(self, err) || br_wavefront_finish(self, err) ||
        check_users(self, err) || note_late_rays(self, err) || apply_split(self, &split, err) ||
        (self->options.over_time && !self->motion && br_trace_link(self, err))) {
        const char *path = self->spec.path;
        if (!path || !*path || strncmp(err->message, path, strlen(path)) != 0)
            br_error_prefix(err, "%s", *name ? name : "the empty source name");
        br_source_destroy(self);
        return err->status;
    }
    *out = self;
    return BR_OK;
}

void br_source_destroy(br_source *self)
{
    if (!self)
        return;
    free(self->entries);
    free(self->rays);
    br_tensor_free(&self->matrix);
    br_arena_free(&self->arena);
}
