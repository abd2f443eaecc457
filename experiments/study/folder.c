/* Ties a study to its job, and to the folder that holds its trials and its report. */
#include <dlfcn.h>
#include <inttypes.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>

#include "experiments/output.h"
#include "experiments/study/study.h"
#include "formats/checkpoint.h"
#include "formats/file.h"
#include "formats/json.h"
#include "methods/train/resume.h"
#include "results/report/publish.h"

#define FORMAT_VERSION 1
#define BUSY "another job is still writing"

static const char *const files[] = {
    "study.yaml",   "trials.npy",   "summary.json", BR_REPORT_FILES,      "table-*.csv",
    "figure-*.csv", "figure-*.svg", "figure-*.pdf", BR_STUDY_CHECKPOINTS, NULL};

br_status br_study_open(br_job *job, const char *title, br_study *study, br_error *err)
{
    study->job = job;
    study->arena = &job->arena;
    study->first_seed = job->common.seed;
    study->pool = job->pool;
    study->monitor = job->monitor;
    study->dir = br_job_output_dir(job, files);
    study->report = (br_report){&job->arena, &study->dir, NULL, job->table, job->json};
    return br_page_create(title, &study->report.page, err);
}

void br_study_close(br_study *study)
{
    br_output_dir_unlock(&study->dir);
    br_page_destroy(study->report.page);
}

static bool file_holds(const char *path, const char *text)
{
    char *old = NULL;
    size_t size;
    const bool same =
        !br_file_read(path, BR_MIB, &old, &size, &(br_error){0}) && !strcmp(old, text);
    free(old);
    return same;
}

/* Trials of a plug-in's earlier build must not be averaged with those of its present one. */
static uint64_t digest_plugins(uint64_t digest, const br_plugins *plugins)
{
    struct link_map *library;
    for (size_t i = 0; i < plugins->count; i++)
        if (!dlinfo(plugins->libraries[i], RTLD_DI_LINKMAP, &library))
            digest = br_digest_file(digest, library->l_name);
    return digest;
}

br_status br_study_open_folder(br_study *study, uint64_t fingerprint, br_error *err)
{
    br_output_dir *dir = &study->dir;
    const char *settings;
    if (br_job_configuration(study->job, &settings, err))
        return err->status;
    fingerprint = digest_plugins(fingerprint, &study->job->plugins);
    const char *marker = br_output_dir_file(dir, study->arena, "%s", files[0]);
    const char *text = br_arena_printf(study->arena, "# study format %d, data %016" PRIx64 "\n%s",
                                       FORMAT_VERSION, fingerprint, settings);
    if (br_arena_check(study->arena, err))
        return err->status;
    if (!dir->overwrite && br_is_file(marker)) {
        if (file_holds(marker, text))
            return br_output_dir_check_links(dir, err) ? err->status
                                                       : br_output_dir_lock(dir, BUSY, err);
        return br_fail(err, BR_INPUT,
                       "%s holds a study with other settings or data; choose another folder, or "
                       "add --overwrite",
                       dir->path);
    }
    if (br_job_check_output(study->job, files, err) || br_output_dir_open(dir, err))
        return err->status;
    if (!br_file_write(marker, text, strlen(text), err))
        return br_output_dir_lock(dir, BUSY, err);
    br_output_dir_roll_back(dir);
    return err->status;
}

br_status br_study_save(br_study *study, br_error *err)
{
    br_job *job = study->job;
    const char *settings;
    const char *page = br_output_dir_file(&study->dir, study->arena, "report.html");
    const char *summary = br_output_dir_file(&study->dir, study->arena, "summary.json");
    if (br_arena_check(study->arena, err) || br_job_configuration(job, &settings, err))
        return err->status;
    br_page_listing(study->report.page, "Settings", settings);
    br_job_print(job, "Report: %s\n", page);
    if (br_publish(study->report.page, page, job->json, NULL, err) ||
        br_json_write(summary, job->json, err))
        return err->status;
    br_resume_clear(job->resume);
    return br_output_dir_finish(&study->dir, BR_OK, err);
}
