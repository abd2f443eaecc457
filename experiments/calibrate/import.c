/* The part of `calibrate` that takes a lab's own measurements. It opens no device. */
#include "calibration/import.h"
#include "experiments/calibrate/job.h"
#include "experiments/rig/hardware_settings.h"
#include "radio/array/driver.h"
#include "radio/drivers.h"

#define USUAL_STATES 64

static void choose_shifter(const br_calibrate_settings *settings, const br_array_config *array,
                           br_import_config *config)
{
    br_conditions *conditions = &config->entry.conditions;
    const br_array_class *driver = array->driver ? array->driver : &(br_array_class){0};
    config->vector_modulator = settings->vector_modulator || driver->vector_modulator;
    config->conjugate = array->conjugate != (driver->tx_conjugate && conditions->end == BR_TX);
    config->states_stated = settings->states > 0;
    conditions->states = config->vector_modulator ? BR_MAX_STATES
                         : driver->states         ? driver->states
                                                  : USUAL_STATES;
    if (config->states_stated)
        conditions->states = settings->states;
}

/* The direction and shape come from the rig's settings, if they name an array. */
static br_status read_array(br_calibrate_job *self, br_import_config *config, br_error *err)
{
    br_job *job = self->job;
    br_conditions *conditions = &config->entry.conditions;
    const bool has_tx =
        br_job_is_set(job, "tx_array.shape") || br_job_is_set(job, "tx_array.driver");
    const bool has_rx =
        br_job_is_set(job, "rx_array.shape") || br_job_is_set(job, "rx_array.driver");
    conditions->end = self->settings.direction != BR_ENDS ? self->settings.direction
                      : has_rx && !has_tx                 ? BR_RX
                                                          : BR_TX;
    const bool sends = conditions->end == BR_TX;
    br_array_config array;
    if (br_array_settings_read(job, conditions->end, &array, err))
        return err->status;
    conditions->geometry = br_elements(array.geometry) ? array.geometry : job->common.array;
    conditions->geometry.spacing = array.geometry.spacing;
    choose_shifter(&self->settings, &array, config);
    config->geometry_stated = br_job_is_set(job, "array") ||
                              br_job_is_set(job, sends ? "tx_array.shape" : "rx_array.shape");
    return BR_OK;
}

br_status br_calibrate_job_import(br_calibrate_job *self, br_error *err)
{
    br_job *job = self->job;
    const br_calibrate_settings *settings = &self->settings;
    const br_calibrate_config *procedure = &self->setup.procedure.config;
    br_radio_config radio = {0};
    br_import_config config = {
        .entry = {.conditions = {.temperature = self->setup.use.temperature},
                  .reference = procedure->reference,
                  .radio_gain_db = {NAN, NAN}},
        .frequency_count = br_max_size(settings->frequencies.count, 1),
        .frequencies = settings->frequencies.count ? settings->frequencies.items : &radio.carrier,
        .health = procedure->health,
        .monitor = job->monitor,
    };
    br_calibration_stamp(&config.entry, "import");
    if (br_job_read(job, "radio", &br_radio_section, &radio, err) ||
        read_array(self, &config, err) || br_import(settings->import, &config, &self->made, err))
        return err->status;

    br_conditions planned[BR_MAX_CALIBRATIONS];
    for (size_t i = 0; i < self->made.count; i++) {
        const br_calibration *entry = &self->made.entries[i];
        if (br_check_accept(&entry->result.check, BR_INPUT, err))
            return br_error_prefix(err, "%s", settings->import);
        planned[i] = entry->conditions;
        br_calibrate_job_add(self, entry);
    }
    return br_calibrate_job_guard(self, planned, self->made.count, err);
}
