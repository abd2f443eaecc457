#include "experiments/rig/twin.h"

#include "experiments/rig/measured.h"

static br_status read_array(br_job *job, br_end end, br_lab_array_config *config, br_error *err)
{
    br_twin_array_settings s = {.array = *config};
    if (br_job_read(job, "twin.array", &br_twin_array_section, &s, err) ||
        (end == BR_TX && br_job_read(job, "twin.tx_array", &br_twin_array_section, &s, err)))
        return err->status;
    *config = s.array;
    const size_t elements = br_elements(config->geometry);
    br_lab_measured *measured = &config->measured;
    if (elements > 1 &&
        ((s.offsets && br_measured_read_offsets(s.offsets, elements, &job->arena, measured, err)) ||
         (s.curve && br_measured_read_curve(s.curve, &job->arena, measured, err)) ||
         (s.patterns &&
          br_measured_read_patterns(s.patterns, elements, &job->arena, measured, err))))
        return err->status;
    return BR_OK;
}

br_status br_twin_defaults(br_job *job, br_lab_model usual, br_twin_settings *twin, br_error *err)
{
    *twin = (br_twin_settings){.lab.radio.model = usual};
    if (br_job_read(job, "twin", &br_twin_section, twin, err))
        return err->status;
    const br_lab_model model = twin->lab.radio.model;
    twin->lab = br_lab_defaults(twin->profile);
    twin->lab.radio = br_lab_radio_defaults(model);
    twin->lab.seed = job->common.seed;
    return BR_OK;
}

br_status br_twin_read(br_job *job, br_twin_settings *twin, br_error *err)
{
    if (br_job_read(job, "twin", &br_twin_section, twin, err))
        return err->status;
    for (br_end end = BR_TX; end < BR_ENDS; end++) {
        if (!twin->analog_gain)
            twin->lab.radio.gain[end] = (br_gain_range){0, 0, 0};
        if (read_array(job, end, &twin->lab.arrays[end], err))
            return err->status;
    }
    return BR_OK;
}

br_status br_twin_create(const br_job *job, const br_twin_settings *twin, br_lab **out,
                         br_error *err)
{
    br_lab *lab;
    if (br_lab_create(&twin->lab, &lab, err))
        return err->status;
    const br_lab_fault *faults = twin->faults.items;
    for (size_t i = 0; i < twin->faults.count; i++)
        if (br_lab_plant(lab, faults[i], err)) {
            br_lab_destroy(lab);
            return br_job_blame(job, "twin.faults", err);
        }
    *out = lab;
    return BR_OK;
}
