#include "experiments/campaign/digest.h"

#include <string.h>
#include <sys/stat.h>

#include "experiments/inputs.h"
#include "formats/checkpoint.h"
#include "formats/file.h"

#define BLOCK 65536
#define SAMPLED_BLOCKS 64 /* of a large file in a folder, since a dataset may hold 100 GB */
#define MOST_LEVELS 6     /* of folders; links may form a loop */

typedef struct {
    uint64_t digest;
    br_digest_basis basis;
    const char *output;
} input_digest;

static void add_content(input_digest *self, const char *path, bool sampled)
{
    char block[BLOCK];
    FILE *file;
    size_t size;
    if (br_file_open(path, &file, &size, &(br_error){0}))
        return;
    const size_t stride = BLOCK * (sampled ? size / BLOCK / SAMPLED_BLOCKS + 1 : 1);
    self->digest = br_digest(self->digest, &size, sizeof size);
    for (size_t at = 0; at < size && !fseeko(file, (off_t)at, SEEK_SET); at += stride)
        self->digest = br_digest(self->digest, block, fread(block, 1, BLOCK, file));
    fclose(file);
}

static void add_entry(input_digest *self, const char *path, size_t level)
{
    struct stat info;
    if (stat(path, &info) || br_same_file(path, self->output))
        return;
    const int64_t stamp[] = {info.st_size, info.st_ctim.tv_sec, info.st_ctim.tv_nsec};
    if (S_ISREG(info.st_mode) && self->basis == BR_BY_TIME)
        self->digest = br_digest(self->digest, stamp, sizeof stamp);
    else if (S_ISREG(info.st_mode))
        add_content(self, path, level > 0);
    br_arena arena = {0};
    char **names;
    size_t count;
    if (S_ISDIR(info.st_mode) && level < MOST_LEVELS &&
        !br_folder_list(path, &arena, &names, &count, &(br_error){0}))
        for (size_t i = 0; i < count; i++) {
            const char *inner = br_arena_printf(&arena, "%s/%s", path, names[i]);
            if (inner && !br_has_suffix(inner, ".html"))
                add_entry(self, inner, level + 1);
        }
    br_arena_free(&arena);
}

static bool add_path(const char *path, void *self)
{
    char weights[PATH_MAX]; /* where PyTorch puts an ONNX model's */
    snprintf(weights, sizeof weights, "%s.data", path);
    add_entry(self, path, 0);
    add_entry(self, weights, 0);
    return false;
}

uint64_t br_digest_inputs(uint64_t digest, const br_job *job, br_digest_basis basis)
{
    const br_settings *settings = job->settings;
    input_digest self = {digest, basis, job->common.output};
    for (const br_setting *s = settings->all; s < settings->all + settings->count; s++)
        if (!s->field->transient && strcmp(s->key, "calibration") != 0)
            br_any_path(s, add_path, &self);
    return self.digest;
}
