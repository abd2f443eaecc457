#include "results/output_dir.h"

#include <errno.h>
#include <fnmatch.h>
#include <libgen.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/numeric.h"
#include "formats/file.h"

const char *const br_run_files[] = {
    "frames.csv",
    "summary.json",
    "channels.npy",
    "config.yaml",
    BR_REPORT_FILES,
    "trained-*.safetensors",
    "copied-*.safetensors",
    "iq.sigmf-*",
    "iq-journal.jsonl",
    "iq-codes.npy",
    "iq-weights.npy",
    "scans-*.npy",
    "calibration.json",
    "codebook-?x.npy",
    "codebook-?x.csv",
    "spectra.npy",
    "spectra.csv",
    "spectra-hz.npy",
    NULL,
};

/* The subfolders in which earlier results wait while a job overwrites them. */
static const char *const backups[] = {"before-overwrite", "before-overwrite-2"};

#define LONGEST_PATH (PATH_MAX + NAME_MAX)

static const char *join(const char *folder, const char *name, char out[LONGEST_PATH])
{
    return snprintf(out, LONGEST_PATH, "%s/%s", folder, name) < LONGEST_PATH ? out : "";
}

const char *br_output_dir_file(const br_output_dir *dir, br_arena *arena, const char *format, ...)
{
    char name[NAME_MAX + 1];
    va_list args;
    va_start(args, format);
    vsnprintf(name, sizeof name, format, args);
    va_end(args);
    const char *path = br_arena_printf(arena, "%s/%s", dir->path, name);
    return path ? path : "";
}

static bool is_listed(br_output_files files, const char *name)
{
    while (*files && fnmatch(*files, name, 0) != 0)
        files++;
    return *files;
}

static bool is_marked(const char *folder, br_output_files files)
{
    char marker[LONGEST_PATH];
    return br_is_file(join(folder, files[0], marker));
}

br_status br_output_dir_lock(br_output_dir *dir, const char *refusal, br_error *err)
{
    char marker[LONGEST_PATH];
    if (br_file_open(join(dir->path, dir->files[0], marker), &dir->lock, &(size_t){0}, err))
        return err->status;
    if (flock(fileno(dir->lock), LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK)
        return br_fail(err, BR_INPUT, "%s into %s", refusal, dir->path);
    return BR_OK;
}

void br_output_dir_unlock(br_output_dir *dir)
{
    if (dir->lock)
        fclose(dir->lock);
    dir->lock = NULL;
}

bool br_output_dir_in_use(const br_output_dir *dir)
{
    char marker[LONGEST_PATH];
    FILE *stream = fopen(join(dir->path, dir->files[0], marker), "re");
    const bool locked = stream && flock(fileno(stream), LOCK_SH | LOCK_NB) && errno == EWOULDBLOCK;
    if (stream)
        fclose(stream);
    return locked;
}

static bool leads_elsewhere(const char *path)
{
    struct stat info;
    return !lstat(path, &info) && !S_ISREG(info.st_mode) && !S_ISDIR(info.st_mode);
}

static br_status refuse_link(const char *folder, const char *name, br_error *err)
{
    char path[LONGEST_PATH];
    if (!leads_elsewhere(join(folder, name, path)))
        return BR_OK;
    return br_fail(err, BR_INPUT,
                   "%s is a link or a device, and results are never written through one; remove "
                   "it, or put a copy in its place",
                   path);
}

static br_status refuse_linked_backups(const char *folder, br_error *err)
{
    for (size_t i = 0; i < BR_COUNT(backups); i++)
        if (refuse_link(folder, backups[i], err))
            return err->status;
    return BR_OK;
}

br_status br_output_dir_check_links(const br_output_dir *dir, br_error *err)
{
    br_arena arena = {0};
    char **names = NULL;
    size_t count = 0;
    br_status status = br_folder_list(dir->path, &arena, &names, &count, err);
    for (size_t i = 0; !status && i < count; i++)
        if (is_listed(dir->files, names[i]))
            status = refuse_link(dir->path, names[i], err);
    br_arena_free(&arena);
    return status ? status : refuse_linked_backups(dir->path, err);
}

br_status br_output_dir_check_subfolder(const char *folder, const char *inner, br_error *err)
{
    char part[PATH_MAX];
    for (size_t end = 1; end <= strlen(inner); end++) {
        snprintf(part, sizeof part, "%.*s", (int)end, inner);
        if ((!inner[end] || inner[end] == '/') && refuse_link(folder, part, err))
            return err->status;
    }
    return BR_OK;
}

br_status br_output_drop_link(const char *path, br_error *err)
{
    if (leads_elsewhere(path) && unlink(path))
        return br_fail(err, BR_IO, "cannot replace the link %s: %s", path, strerror(errno));
    return BR_OK;
}

/* Both paths are free of links. */
static bool is_result(const char *path, const char *folder, br_output_files files)
{
    const size_t length = strlen(folder);
    if (strncmp(path, folder, length) != 0)
        return false;
    if (!path[length])
        return is_marked(folder, files);
    return path[length] == '/' && is_listed(files, path + length + 1);
}

bool br_output_dir_replaces(const br_output_dir *dir, const char *path)
{
    char real[PATH_MAX], folder[PATH_MAX], backup[LONGEST_PATH];
    if (!realpath(path, real) || !realpath(dir->path, folder))
        return false;
    for (size_t i = 0; i < BR_COUNT(backups); i++)
        if (is_result(real, join(folder, backups[i], backup), dir->files))
            return true;
    return is_result(real, folder, dir->files);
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

static br_status check_contents(const br_output_dir *dir, char **names, size_t count, br_error *err)
{
    const char *path = dir->path, *clash = NULL;
    const bool marked = is_marked(path, dir->files);
    for (size_t i = 0; i < count; i++)
        clash = is_listed(dir->files, names[i]) ? names[i] : clash;
    if (clash && !marked)
        return br_fail(err, BR_INPUT,
                       "%s holds %s but no earlier results of this command, so it is left alone; "
                       "choose another folder",
                       path, clash);
    /* Other links are moved to the backup, like the files that they stand for. */
    if (refuse_link(path, dir->files[0], err) || refuse_linked_backups(path, err))
        return err->status;
    if (marked && br_output_dir_in_use(dir))
        return br_fail(err, BR_INPUT, "another job is still writing into %s", path);
    if (count && !dir->overwrite)
        return br_fail(err, BR_INPUT,
                       "%s is not empty; choose another folder, or add --overwrite%s", path,
                       marked ? " to replace the results in it" : " to write beside its files");
    return BR_OK;
}

br_status br_output_dir_check(const br_output_dir *dir, br_error *err)
{
    br_arena arena = {0};
    char **names = NULL;
    size_t count = 0;
    const bool failed =
        check_writable(dir->path, err) ||
        (br_is_folder(dir->path) && br_folder_list(dir->path, &arena, &names, &count, err)) ||
        check_contents(dir, names, count, err);
    br_arena_free(&arena);
    return failed ? err->status : BR_OK;
}

/* Moves a file to another folder, or removes it if `to` is NULL. */
static br_status move_file(const char *from, const char *name, const char *to, br_error *err)
{
    char source[LONGEST_PATH], target[LONGEST_PATH];
    const char *old = join(from, name, source);
    if ((to ? rename(old, join(to, name, target)) : unlink(old)) && errno != ENOENT)
        return br_fail(err, BR_IO, "cannot %s %s: %s", to ? "move" : "remove", old,
                       strerror(errno));
    return BR_OK;
}

/* Moves all files but the marker. Callers move that before or after the others, so that a kill
 * never leaves a marked folder that lacks files and would be trusted. */
static br_status move_others(const char *from, br_output_files files, const char *to, br_error *err)
{
    br_arena arena = {0};
    char **names = NULL;
    size_t count = 0;
    br_status status = br_folder_list(from, &arena, &names, &count, err);
    for (size_t i = 0; !status && i < count; i++)
        if (is_listed(files + 1, names[i]))
            status = move_file(from, names[i], to, err);
    br_arena_free(&arena);
    return status;
}

static br_status move_all(const char *from, br_output_files files, const char *to, br_error *err)
{
    return move_others(from, files, to, err) ? err->status : move_file(from, files[0], to, err);
}

static void remove_all(const char *folder, br_output_files files)
{
    br_error ignored;
    move_file(folder, files[0], NULL, &ignored);
    move_others(folder, files, NULL, &ignored);
    rmdir(folder);
}

/* Jobs that fail in a row take turns in the second backup, and leave the first as it is. */
static br_status back_up(br_output_dir *dir, br_error *err)
{
    char buffer[LONGEST_PATH];
    dir->backup = is_marked(join(dir->path, backups[0], buffer), dir->files);
    const char *backup = join(dir->path, backups[dir->backup], buffer);
    if (is_marked(backup, dir->files))
        remove_all(backup, dir->files);
    return br_folder_create(backup, err) ? err->status
                                         : move_all(dir->path, dir->files, backup, err);
}

br_status br_output_dir_open(br_output_dir *dir, br_error *err)
{
    dir->created = !br_is_folder(dir->path);
    if (br_output_dir_check(dir, err) || br_folder_create(dir->path, err) ||
        (is_marked(dir->path, dir->files) && back_up(dir, err)))
        return err->status;
    dir->opened = true;
    return BR_OK;
}

br_status br_output_dir_finish(const br_output_dir *dir, br_status status, br_error *err)
{
    char backup[LONGEST_PATH];
    if (!status) {
        for (size_t i = 0; i < BR_COUNT(backups); i++)
            remove_all(join(dir->path, backups[i], backup), dir->files);
    } else if (is_marked(join(dir->path, backups[0], backup), dir->files)) {
        const size_t length = strlen(err->message);
        snprintf(err->message + length, sizeof err->message - length,
                 "; the earlier results are kept in %s/%s", dir->path, backups[0]);
    }
    return status;
}

void br_output_dir_roll_back(br_output_dir *dir)
{
    if (!dir->opened)
        return;
    dir->opened = false;
    br_output_dir_unlock(dir);
    br_error ignored;
    /* Another job may have opened the folder in the same instant. */
    if (br_output_dir_in_use(dir) || move_all(dir->path, dir->files, NULL, &ignored))
        return;
    char buffer[LONGEST_PATH];
    const char *backup = join(dir->path, backups[dir->backup], buffer);
    if (is_marked(backup, dir->files) && !move_file(backup, dir->files[0], dir->path, &ignored))
        move_others(backup, dir->files, dir->path, &ignored);
    rmdir(backup);
    if (dir->created)
        rmdir(dir->path);
}

void br_output_dir_remove(const br_output_dir *dir)
{
    remove_all(dir->path, dir->files);
}
