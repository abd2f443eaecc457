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

/* A cheap question, where the module would load all of cuBLAS. */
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
        return br_fail(err, BR_DEVICE, "this beamrig lacks its CUDA module, %s; see docs/gpu.md",
                       path);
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

static br_status choose(const br_job *job, bool training, br_compute *compute, br_error *err)
{
    const char *asked = job->common.compute;
    br_error reason;
    *compute = (br_compute){.pool = job->pool};
    if (strcmp(asked, "cuda") == 0 && open_gpu(job, &compute->backend, &reason)) {
        br_error_set(err, BR_DEVICE, "no usable GPU: %s", reason.message);
        return br_job_blame(job, "compute", err);
    }
    if (strcmp(asked, "auto") == 0 && training && has_nvidia_driver() &&
        open_gpu(job, &compute->backend, &reason))
        br_note(job->monitor, "training on the CPU: %s", reason.message);
    json_object_set_new(record_of(job), training ? "training" : "inference",
                        json_string(br_compute_backend(*compute)->name));
    return BR_OK;
}

br_status br_job_compute(const br_job *job, br_compute *compute, br_error *err)
{
    return choose(job, true, compute, err);
}

br_status br_job_inference(const br_job *job, br_compute *compute, br_error *err)
{
    return choose(job, false, compute, err);
}
