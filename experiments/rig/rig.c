#include "experiments/rig/rig.h"

#include "experiments/rig/twin.h"

extern const br_section br_link_section, br_shape_section;

/* With no end named, the one array is the transmitter's. */
static br_status read_shapes(br_job *job, br_geometry shapes[BR_ENDS], br_error *err)
{
    const br_geometry antenna = {1, 1, job->common.array.spacing};
    shapes[BR_TX] = br_job_is_set(job, "rx_array.shape") ? antenna : job->common.array;
    shapes[BR_RX] = antenna;
    if (br_job_read(job, "tx_array", &br_shape_section, &shapes[BR_TX], err))
        return err->status;
    return br_job_read(job, "rx_array", &br_shape_section, &shapes[BR_RX], err);
}

static br_status open_twin(br_job *job, br_rig *rig, br_error *err)
{
    br_geometry shapes[BR_ENDS];
    br_twin_settings twin;
    if (read_shapes(job, shapes, err) || br_twin_read(job, shapes, &twin, err) ||
        br_twin_create(job, &twin, &rig->lab, err))
        return err->status;
    rig->profile = br_lab_profile_names[twin.profile];
    rig->devices = (br_devices){br_lab_radio(rig->lab),
                                {br_lab_array(rig->lab, BR_TX), br_lab_array(rig->lab, BR_RX)}};
    return BR_OK;
}

br_status br_rig_open(br_job *job, br_rig *rig, br_error *err)
{
    br_link_config link = br_link_defaults();
    link.seed = job->common.seed;
    *rig = (br_rig){0};
    if (br_job_read(job, "link", &br_link_section, &link, err) || open_twin(job, rig, err))
        return err->status;
    if (!rig->devices.arrays[BR_TX] && !rig->devices.arrays[BR_RX])
        return br_fail(err, BR_INPUT, "the rig has no array of two elements or more");
    return br_link_create(&link, &rig->devices, &rig->link, err);
}

void br_rig_close(br_rig *rig)
{
    br_link_destroy(rig->link);
    for (br_end end = 0; end < BR_ENDS; end++)
        if (rig->devices.arrays[end])
            rig->devices.arrays[end]->ops->close(rig->devices.arrays[end]);
    if (rig->devices.radio)
        rig->devices.radio->ops->close(rig->devices.radio);
    br_lab_destroy(rig->lab);
    *rig = (br_rig){0};
}

const char *br_rig_origin(const br_rig *rig)
{
    static const char *const names[] = {[BR_ORIGIN_HARDWARE] = "hardware",
                                        [BR_ORIGIN_TWIN] = "twin",
                                        [BR_ORIGIN_REPLAY] = "replay"};
    return names[rig->devices.radio->info.origin];
}
