#include "experiments/collect/dataset_writer.h"

#include <string.h>

#include "channel/labelled/stored.h"
#include "formats/file.h"

#define BUSY "another process is collecting"

const char *const br_dataset_files[] = {"labelled_version.npy",
                                        "coverage.npy",
                                        "origin.npy",
                                        "position.npy",
                                        "heading.npy",
                                        "time.npy",
                                        "drive.npy",
                                        "los.npy",
                                        "best.npy",
                                        "gains.npy",
                                        "grid.npy",
                                        "heights.npy",
                                        "scans-*.npy",
                                        "config-*.yaml",
                                        NULL};

static br_status check_existing(br_dataset_writer *self, const br_labelled_set *old, br_error *err)
{
    const br_coverage *then = &old->coverage, *now = &self->sample->coverage;
    const bool same_grid = !memcmp(then->cells, now->cells, sizeof now->cells) &&
                           then->levels == now->levels && then->cell[2] == now->cell[2];
    const char *other = strcmp(old->origin, self->sample->origin)         ? "kind of rig"
                        : !br_coverage_same_beams(then, now)              ? "array or codebook"
                        : !br_coverage_same_site(then, now) || !same_grid ? "station or grid"
                                                                          : NULL;
    if (other)
        return br_fail(err, BR_INPUT,
                       "%s was collected with another %s, so it cannot be added to; choose another "
                       "folder",
                       self->dir.path, other);
    self->count = old->count;
    for (size_t row = 0; row < old->count; row++)
        if (old->drive[row] >= self->next_drive && old->drive[row] < INT32_MAX)
            self->next_drive = old->drive[row] + 1;
    return BR_OK;
}

br_status br_dataset_writer_open(const char *folder, const br_coverage *coverage,
                                 const char *origin, bool append, br_dataset_writer *writer,
                                 br_error *err)
{
    const bool found = br_is_folder(folder) && br_is_stored_labelled(folder);
    *writer = (br_dataset_writer){
        .dir = {folder, .files = br_dataset_files}, .found = found, .resumed = append && found};
    if (br_labelled_create(coverage, 1, true, origin, &writer->sample, err) ||
        (writer->resumed && (br_output_dir_check_links(&writer->dir, err) ||
                             br_output_dir_lock(&writer->dir, BUSY, err))))
        return err->status;
    br_labelled_set *old = NULL;
    const bool failed = writer->resumed &&
                        (br_labelled_read(folder, &old, err) || check_existing(writer, old, err));
    br_labelled_destroy(old);
    return failed ? err->status : BR_OK;
}

void br_dataset_writer_close(br_dataset_writer *writer)
{
    for (size_t i = 0; i < BR_LABELLED_ARRAYS; i++)
        br_npy_appender_destroy(writer->files[i]);
    br_labelled_destroy(writer->sample);
    br_output_dir_unlock(&writer->dir);
    if (!writer->count)
        br_output_dir_roll_back(&writer->dir);
}

br_status br_dataset_writer_start(br_dataset_writer *writer, bool overwrite, br_error *err)
{
    writer->dir.overwrite = overwrite;
    if (!writer->resumed && (br_output_dir_open(&writer->dir, err) ||
                             br_labelled_describe_folder(writer->sample, writer->dir.path, err) ||
                             br_output_dir_lock(&writer->dir, BUSY, err)))
        return err->status;
    br_named_tensor arrays[BR_LABELLED_ARRAYS];
    const size_t count = br_labelled_arrays(writer->sample, arrays);
    for (size_t i = 0; i < count; i++) {
        char path[PATH_MAX];
        br_tensor *kept = &arrays[i].tensor;
        kept->shape[0] = writer->count;
        snprintf(path, sizeof path, "%s/%s.npy", writer->dir.path, arrays[i].name);
        if (writer->resumed ? br_npy_appender_resume(path, kept, &writer->files[i], err)
                            : br_npy_appender_create(path, kept->dtype, kept->rank - 1,
                                                     kept->shape + 1, &writer->files[i], err))
            return err->status;
    }
    return BR_OK;
}

br_status br_dataset_writer_add(br_dataset_writer *writer, br_error *err)
{
    br_named_tensor arrays[BR_LABELLED_ARRAYS];
    const size_t count = br_labelled_arrays(writer->sample, arrays);
    for (size_t i = 0; i < count; i++)
        if (br_npy_append(writer->files[i], arrays[i].tensor.data, 1, err))
            return err->status;
    writer->count++;
    return BR_OK;
}

br_status br_dataset_writer_sync(br_dataset_writer *writer, br_error *err)
{
    for (size_t i = 0; i < BR_LABELLED_ARRAYS && writer->files[i]; i++)
        if (br_npy_appender_sync(writer->files[i], err))
            return err->status;
    return BR_OK;
}
