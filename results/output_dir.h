/* A job's folder of results, which is never overwritten unasked. A job checks it before any slow
 * work, opens it just before the first write, and then either finishes or rolls back. */
#ifndef BR_RESULTS_OUTPUT_DIR_H
#define BR_RESULTS_OUTPUT_DIR_H

#include <stdio.h>

#include "base/arena.h"

/* The names of what a job writes into its folder, ending with NULL. The first is the marker: it is
 * written first, and shows that a folder is that job's. Others may be patterns, such as "rate.*".
 */
typedef const char *const *br_output_files;

#define BR_REPORT_FILES "report.html", "report-tables.tex", "report.mat"

extern const char *const br_run_files[];

typedef struct {
    const char *path; /* borrowed */
    br_output_files files;
    bool overwrite;

    /* Set by br_output_dir_open(). */
    bool opened;
    bool created;  /* the folder was not there */
    size_t backup; /* the subfolder that the earlier results went to */
    FILE *lock;    /* the marker, while br_output_dir_lock() holds it */
} br_output_dir;

/* The path of a file in the folder; "" if the arena runs out. */
const char *br_output_dir_file(const br_output_dir *dir, br_arena *arena, const char *format, ...)
    BR_PRINTF(3, 4);

/* A job that lasts locks its marker, once that is written, to keep other jobs out. If another holds
 * it, the message is "REFUSAL into PATH". */
br_status br_output_dir_lock(br_output_dir *dir, const char *refusal, br_error *err);
void br_output_dir_unlock(br_output_dir *dir);
bool br_output_dir_in_use(const br_output_dir *dir);

/* Whether overwriting would remove what is at `path`: one of the earlier results or their backups,
 * or a folder that holds them. */
bool br_output_dir_replaces(const br_output_dir *dir, const char *path);

/* Changes nothing. Passes if the folder can be made, or is empty, or `overwrite` is set and would
 * remove nothing but this job's earlier results. */
br_status br_output_dir_check(const br_output_dir *dir, br_error *err);

/* A folder may have come from someone else, so nothing in it may lead a write elsewhere. For a job
 * that goes on in its folder, this refuses a link or a device in the place of one of its files. */
br_status br_output_dir_check_links(const br_output_dir *dir, br_error *err);

/* Refuses a link in the place of a subfolder, such as "runs/first", or of one on the way to it. */
br_status br_output_dir_check_subfolder(const char *folder, const char *inner, br_error *err);

/* Removes a link or a device at a path that the job has chosen, and is about to write. */
br_status br_output_drop_link(const char *path, br_error *err);

/* Checks again, makes the folder, and moves the earlier results to a backup subfolder. */
br_status br_output_dir_open(br_output_dir *dir, br_error *err);

/* Keeps what the job wrote, and returns its `status`. After a success the backups are removed;
 * after a failure they stay, and the message says where. */
br_status br_output_dir_finish(const br_output_dir *dir, br_status status, br_error *err);

/* For a job that failed with nothing worth keeping: removes its files and puts the earlier results
 * back. Does nothing to a folder that was not opened. */
void br_output_dir_roll_back(br_output_dir *dir);

/* Removes the job's files, and the folder if that empties it. */
void br_output_dir_remove(const br_output_dir *dir);

#endif
