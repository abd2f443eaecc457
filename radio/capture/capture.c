/* Finds out what a capture is, and has it read. */
#include "radio/capture.h"

#include <string.h>

#include "formats/arrays.h"
#include "formats/container.h"
#include "formats/file.h"
#include "radio/capture/readers.h"

/* A container that has lost its signature is still no plain file. */
static br_container_kind kind_by_name(const char *path)
{
    if (br_is_array_file(path) || br_has_suffix(path, ".h5") || br_has_suffix(path, ".hdf5"))
        return BR_HOLDS_NPY;
    return br_has_suffix(path, ".wav")                                    ? BR_HOLDS_SOUND
           : br_has_suffix(path, ".sigmf") || br_has_suffix(path, ".tar") ? BR_HOLDS_ARCHIVE
                                                                          : BR_HOLDS_UNKNOWN;
}

static br_status open_file(br_capture *self, br_error *err)
{
    br_container container;
    const char *path = self->path, *meta_path = br_capture_find_meta(self, path);
    if (meta_path)
        return br_capture_open_sigmf(self, meta_path, err);
    if (br_container_identify(path, &container, err))
        return err->status;
    if (br_has_suffix(path, ".sigmf-collection"))
        return br_fail(err, BR_INPUT,
                       "%s: a collection only lists recordings; name one's .sigmf-meta", path);
    self->info.read_as = container.name;
    switch (container.kind ? container.kind : kind_by_name(path)) {
    case BR_HOLDS_UNKNOWN:
        return br_capture_open_plain(self, err);
    case BR_HOLDS_ZIP:
        return br_has_suffix(path, ".npz") ? br_capture_open_array(self, err)
                                           : br_capture_open_archive(self, err);
    case BR_HOLDS_ARCHIVE:
        return br_capture_open_archive(self, err);
    case BR_HOLDS_SOUND:
        return br_capture_open_sound(self, err);
    case BR_HOLDS_OTHER:
        return br_fail(err, BR_INPUT,
                       "%s is %s, not plain samples; save them as SigMF, WAV, .npy or .mat", path,
                       container.name);
    default:
        return br_capture_open_array(self, err);
    }
}

static br_status check_options(const br_capture *self, br_error *err)
{
    br_capture stated = {0};
    if (self->options.axes && !self->array.data)
        return br_fail(err, BR_INPUT, "%s holds no array; leave out --axes", self->path);
    if (self->options.name)
        return br_fail(err, BR_INPUT, "%s has nothing to choose by name; leave out --var",
                       self->path);
    if (!self->options.type)
        return BR_OK;
    if (br_capture_set_type(&stated, self->options.type, err))
        return err->status;
    const bool has_order = strchr(self->options.type, '_') && self->stream;
    if (stated.type.dtype != self->type.dtype ||
        (has_order && strcmp(stated.info.type, self->info.type) != 0))
        return br_fail(err, BR_INPUT, "%s states that its samples are %s, not %s; leave out --type",
                       self->path, self->info.type, self->options.type);
    return BR_OK;
}

static br_status set_up(br_capture *self, const char *path, br_error *err)
{
    self->info = (br_capture_info){.channels = 1, .sample_rate = NAN, .carrier = NAN};
    self->path = br_arena_printf(&self->arena, "%s", path);
    self->block = BR_NEW(&self->arena, br_cd, BR_CAPTURE_BLOCK);
    if (br_arena_check(&self->arena, err) || open_file(self, err) || check_options(self, err))
        return err->status;
    if (!self->info.samples)
        return br_fail(err, BR_INPUT, "%s holds no samples", self->path);
    return br_arena_check(&self->arena, err);
}

br_status br_capture_open(const char *path, const br_capture_options *options, br_capture **out,
                          br_error *err)
{
    br_capture *self = br_arena_object(sizeof *self, err);
    if (!self)
        return err->status;
    self->options = *options;
    if (set_up(self, path, err)) {
        br_capture_close(self);
        return err->status;
    }
    *out = self;
    return BR_OK;
}

void br_capture_close(br_capture *capture)
{
    if (!capture)
        return;
    if (capture->stream)
        fclose(capture->stream);
    br_capture_close_sound(capture);
    br_tensor_free(&capture->array);
    br_arena_free(&capture->arena);
}

const br_capture_info *br_capture_describe(const br_capture *capture)
{
    return &capture->info;
}

br_status br_capture_read(br_capture *capture, size_t channel, size_t first, size_t count,
                          br_cf *samples, br_error *err)
{
    return capture->read(capture, channel, first, count, samples, err);
}
