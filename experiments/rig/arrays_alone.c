#include "experiments/rig/arrays_alone.h"

#include "experiments/rig/hardware_settings.h"
#include "radio/drivers.h"

bool br_arrays_are_alone(br_job *job)
{
    br_radio_config radio;
    if (!br_job_is_set(job, "radio.driver"))
        return br_job_is_set(job, "tx_array.driver") || br_job_is_set(job, "rx_array.driver");
    return !br_radio_settings_read(job, &radio, &(br_error){0}) &&
           radio.driver == &br_no_radio_driver;
}

/* With no carrier set, a calibration that is for one frequency only is taken at that. */
static br_status take_carrier(br_job *job, br_radio_config *radio, br_error *err)
{
    br_calibration_setup settings;
    br_calibrations *all = BR_NEW(&job->arena, br_calibrations, 1);
    if (br_arena_check(&job->arena, err) ||
        br_calibration_setup_read(job, br_calibrate_defaults().pnr_db, &settings, err))
        return err->status;
    if (!isnan(radio->carrier) || !settings.use.file)
        return BR_OK;
    br_status status = br_calibrations_read(settings.use.file, all, err);
    for (size_t i = 0; !status && i < all->count; i++) {
        radio->carrier = all->entries[i].conditions.frequency;
        if (radio->carrier != all->entries->conditions.frequency)
            status = br_fail(err, BR_INPUT,
                             "%s holds several frequencies; choose one with radio.carrier",
                             settings.use.file);
    }
    br_calibrations_free(all);
    return status;
}

static br_status set_up_end(br_arrays_alone *self, br_end end, br_arena *arena, br_error *err)
{
    br_array *array = self->rig.devices.arrays[end];
    self->setup.geometry[end] = array ? array->info.geometry : (br_geometry){1, 1, 0.5};
    if (!array)
        return BR_OK;
    const br_array_info *info = &array->info;
    self->setup.stored_beams[end] = info->index_only ? info->rows : 0;
    br_beam_memory_init(&self->rows[end], array, arena);
    if (br_arena_check(arena, err))
        return err->status;
    if (info->index_only || self->calibration.shifters[end])
        return BR_OK;
    self->calibration.lacking = true;
    return br_shifter_create_nominal(br_elements(info->geometry), info->states, info->nominal,
                                     &self->nominal[end], err);
}

br_status br_arrays_alone_open(br_job *job, br_arrays_alone *self, br_error *err)
{
    const br_link_config link = br_link_defaults();
    br_hardware hardware;
    if ((!br_job_is_set(job, "radio.driver") && br_job_set(job, "radio.driver", "none", err)) ||
        br_hardware_read(job, &link, &hardware, err) || take_carrier(job, &hardware.radio, err) ||
        br_rig_open_hardware(job, &hardware, &self->rig, err) ||
        br_applied_load(job, &self->rig, &self->calibration, err) ||
        br_applied_check_verdicts(&self->calibration, err) ||
        set_up_end(self, BR_TX, &job->arena, err) || set_up_end(self, BR_RX, &job->arena, err))
        return err->status;
    if (self->calibration.lacking)
        br_note(job->monitor, BR_UNCALIBRATED_BEAM);
    return BR_OK;
}

void br_arrays_alone_close(br_arrays_alone *self)
{
    br_rig_close(&self->rig);
    br_applied_free(&self->calibration);
    for (br_end end = 0; end < BR_ENDS; end++)
        br_shifter_destroy(self->nominal[end]);
    *self = (br_arrays_alone){0};
}

br_status br_arrays_alone_set(br_arrays_alone *self, br_code *const codes[BR_ENDS], br_error *err)
{
    for (br_end end = 0; end < BR_ENDS; end++) {
        br_array *array = self->rig.devices.arrays[end];
        const br_code *beam = codes[end];
        size_t row = 0;
        if (array && (br_beam_memory_place(&self->rows[end], &beam, 1, &row, err) ||
                      array->ops->select(array, row, err)))
            return err->status;
    }
    return br_hardware_check(self->rig.guard, err);
}

br_status br_arrays_alone_steer(br_arrays_alone *self, const br_beams *beam, br_error *err)
{
    br_code codes[BR_ENDS][BR_MAX_ELEMENTS];
    for (br_end end = 0; end < BR_ENDS; end++) {
        const br_shifter *shifter =
            self->nominal[end] ? self->nominal[end] : self->calibration.shifters[end];
        if (beam->index[end])
            *codes[end] = *beam->index[end];
        else if (beam->weights[end])
            br_shifter_best(shifter, beam->weights[end], codes[end]);
    }
    return br_arrays_alone_set(self, (br_code *[]){codes[BR_TX], codes[BR_RX]}, err);
}
