#include "experiments/compute.h"

#include <dlfcn.h>
#include <limits.h>
#include <string.h>

#include "formats/file.h"
#include "formats/json.h"
#include "nn/backend.h"
#include "nn/self_check.h"
#include "radio/module.h"

static json_t *record_of(const br_job *job)
{
    if (!json_object_get(job->json, "compute"))
        json_object_set_new(job->json, "compute", json_object());
    return json_object_get(job->json, "compute");
}

/* Checked first because it is cheap: loading the CUDA module loads all of cuBLAS. */
static bool has_nvidia_driver(void)
{
    void *driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NODELETE);
    if (driver)
        dlclose(driver);
    return driver != NULL;
}

static br_status open_gpu(const br_job *job, const br_backend **out, br_error *err)
{
    char path[PATH_MAX], name[BR_DEVICE_NAME];
    const void *symbol;
    if (!has_nvidia_driver())
        return br_fail(err, BR_DEVICE, "no NVIDIA driver is installed");
    br_module_path("cuda", path, sizeof path);
    if (!br_is_file(path))
        return br_fail(err, BR_DEVICE,
                       "this beamrig lacks its CUDA module, %s; see docs/guides/gpu.md", path);
    if (br_module_find("cuda", "br_cuda_backend", &symbol, err))
        return err->status;
    const br_backend *backend = symbol;
    if (!json_object_get(record_of(job), "gpu")) {
        if (backend->find(name, err))
            return err->status;
        if (br_backend_self_check(backend, err))
            return br_error_prefix(err, "%s failed its self check", name);
        json_object_set_new(record_of(job), "gpu", br_json_text(name));
    }
    *out = backend;
    return BR_OK;
}

static void record(const br_job *job, bool training, const br_backend *backend)
{
    const char *role = training ? "training" : "inference";
    if (backend || !json_object_get(record_of(job), role))
        json_object_set_new(record_of(job), role,
                            json_string(br_compute_backend((br_compute){backend, NULL})->name));
}

/* The back end for `auto` on a host with an NVIDIA driver. It opens the GPU only for large work. */
typedef struct {
    br_backend table;
    const br_job *job;
    bool refused;
} auto_backend;

static const br_backend *choose(const br_backend *table, bool training, bool large)
{
    auto_backend *self = (auto_backend *)table;
    const br_backend *backend = NULL;
    br_error reason;
    if (large && !self->refused && open_gpu(self->job, &backend, &reason)) {
        br_note(self->job->monitor, "staying on the CPU: %s", reason.message);
        self->refused = true;
    }
    record(self->job, training, backend);
    return backend;
}

static br_status ask(br_job *job, bool training, br_compute *compute, br_error *err)
{
    const char *asked = job->common.compute;
    br_error reason;
    *compute = (br_compute){.pool = job->pool};
    if (strcmp(asked, "cuda") == 0 && open_gpu(job, &compute->backend, &reason)) {
        br_error_set(err, BR_DEVICE, "no usable GPU: %s", reason.message);
        return br_job_blame(job, "compute", err);
    }
    record(job, training, compute->backend);
    if (strcmp(asked, "auto") != 0 || !has_nvidia_driver())
        return BR_OK;
    auto_backend *choice = BR_NEW(&job->arena, auto_backend, 1);
    if (br_arena_check(&job->arena, err))
        return err->status;
    *choice = (auto_backend){br_cpu_backend, job, false};
    choice->table.choose = choose;
    compute->backend = &choice->table;
    return BR_OK;
}

br_status br_job_compute(br_job *job, br_compute *compute, br_error *err)
{
    return ask(job, true, compute, err);
}

br_status br_job_inference(br_job *job, br_compute *compute, br_error *err)
{
    return ask(job, false, compute, err);
}

br_status br_job_study_compute(br_job *job, br_compute *compute, br_error *err)
{
    if (ask(job, true, compute, err))
        return err->status;
    if (br_compute_backend(*compute)->choose)
        compute->backend = choose(compute->backend, true, true);
    return BR_OK;
}

const br_backend *br_method_backend(const br_backend *asked, const br_beam_model *model,
                                    size_t frames)
{
    if (!model || !model->network)
        return NULL;
    const br_work work = {&model->network->graph, false, 1, 1, frames};
    return br_compute_for((br_compute){asked, NULL}, work).backend;
}
