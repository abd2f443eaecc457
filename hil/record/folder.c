#include "hil/record/folder.h"

#include <errno.h>
#include <fnmatch.h>
#include <libgen.h>
#include <string.h>
#include <unistd.h>

#include "formats/file.h"

const char *const br_run_files[] = {
    "frames.csv",           "summary.json",
    "channels.npy",         "config.yaml",
    "report.html",          "trained-*.safetensors",
    "copied-*.safetensors", "iq.sigmf-*",
    "iq-journal.jsonl",     "iq-codes.npy",
    "iq-weights.npy",       "scans-*.npy",
    "calibration.json",     NULL,
};

bool br_folder_owns(br_folder_files files, const char *name)
{
    while (*files && fnmatch(*files, name, 0) != 0)
        files++;
    return *files;
}

/* The folder, or the nearest one above it that exists, must take new files. */
static br_status check_writable(const char *path, br_error *err)
{
    char copy[PATH_MAX], *folder = copy;
    if (snprintf(copy, sizeof copy, "%s", path) > PATH_MAX - 256)
        return br_fail(err, BR_INPUT, "%.60s...: the path is too long", path);
    while (access(folder, F_OK) && strcmp(folder, ".") != 0)
        folder = dirname(folder);
    if (!br_is_folder(folder))
        return br_fail(err, BR_INPUT, "cannot write into %s: %s is not a folder", path, folder);
    if (access(folder, W_OK | X_OK))
        return br_fail(err, BR_INPUT, "cannot write into %s: %s", folder, strerror(errno));
    return BR_OK;
}

static br_status check_contents(const char *path, br_folder_files files, bool overwrite,
                                char **names, size_t count, br_error *err)
{
    const char *clash = NULL;
    bool marked = false;
    for (size_t i = 0; i < count; i++) {
        marked |= !strcmp(names[i], files[0]);
        clash = br_folder_owns(files, names[i]) ? names[i] : clash;
    }
    if (clash && !marked)
        return br_fail(err, BR_INPUT,
                       "%s holds %s but no earlier results of this command, so it is left alone; "
                       "choose another folder",
                       path, clash);
    if (count && !overwrite)
        return br_fail(err, BR_INPUT,
                       "%s is not empty; choose another folder, or add --overwrite%s", path,
                       marked ? " to replace the results in it" : " to write beside its files");
    return BR_OK;
}

static br_status visit(const char *path, br_folder_files files, bool overwrite, bool clear,
                       br_error *err)
{
    br_arena arena = {0};
    char **names = NULL;
    size_t count = 0;
    br_status status = check_writable(path, err);
    if (!status && br_is_folder(path))
        status = br_folder_list(path, &arena, &names, &count, err);
    if (!status)
        status = check_contents(path, files, overwrite, names, count, err);
    for (size_t i = 0; clear && !status && i < count; i++) {
        char file[PATH_MAX];
        snprintf(file, sizeof file, "%s/%s", path, names[i]);
        if (br_folder_owns(files, names[i]) && unlink(file))
            status = br_fail(err, BR_IO, "cannot remove %s: %s", file, strerror(errno));
    }
    br_arena_free(&arena);
    return status;
}

br_status br_folder_check(const char *path, br_folder_files files, bool overwrite, br_error *err)
{
    return visit(path, files, overwrite, false, err);
}

br_status br_folder_prepare(const char *path, br_folder_files files, bool overwrite, br_error *err)
{
    return visit(path, files, overwrite, true, err) ? err->status : br_folder_create(path, err);
}
