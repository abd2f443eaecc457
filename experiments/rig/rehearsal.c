#include "experiments/rig/rehearsal.h"

#include <string.h>
#include <unistd.h>

#include "experiments/rig/twin.h"
#include "radio/array/driver.h"
#include "twin/lab_handle.h"

#define FREE_CLOCK_PPM 2 /* between two USRPs with no common reference */

/* In samples. A longer link.step_delay is a mistake, and the twin does not follow it. */
#define LONGEST_FILTERS 500

/* Typical seconds for one exchange, and the most that chance adds. */
static const struct {
    const char *start;
    double time, jitter;
} bus_times[] = {
    {"ftdi", 250e-6, 250e-6}, {"spidev", 20e-6, 20e-6}, {"serial", 5e-3, 1e-3},
    {"tcp", 200e-6, 200e-6},  {"ip", 500e-6, 500e-6},
};

/* Gives the lab the rig's carrier, clocks, array shapes and bus times. */
static br_lab_config match_hardware(const br_hardware *hardware, const br_radio_twin *radio,
                                    br_lab_config config)
{
    if (!isnan(hardware->radio.carrier))
        config.carrier = hardware->radio.carrier;
    config.rx_chains = br_max_size(radio->rx_chains, 1);
    config.clock_ppm =
        br_radio_is_shared(&hardware->radio) || radio->common_reference ? 0 : FREE_CLOCK_PPM;
    for (br_end end = BR_TX; end < BR_ENDS; end++) {
        br_lab_array_config *array = &config.arrays[end];
        const char *bus = hardware->arrays[end].bus;
        array->geometry = (br_geometry){1, 1, 0.5};
        if (hardware->arrays[end].driver)
            array->geometry = br_array_geometry(&hardware->arrays[end]);
        if (!br_elements(array->geometry)) /* a real device would report its own */
            array->geometry = (br_geometry){16, 1, array->geometry.spacing};
        for (size_t i = 0; bus && i < BR_COUNT(bus_times); i++)
            if (!strncmp(bus, bus_times[i].start, strlen(bus_times[i].start))) {
                array->bus_time = bus_times[i].time;
                array->bus_jitter = bus_times[i].jitter;
            }
    }
    return config;
}

/* The twin's samples take as long to reach an array as the settings say that the USRP's do. */
static br_status delay_samples(br_job *job, const br_radio_twin *radio, br_lab_config *lab,
                               br_error *err)
{
    br_link_config link = br_link_defaults();
    if (br_job_read(job, "link", &br_link_section, &link, err))
        return err->status;
    if (br_job_is_set(job, "twin.antenna_delay"))
        return BR_OK;
    const double rate = radio->sample_rate > 0 ? radio->sample_rate : lab->radio.sample_rate;
    const double samples = br_clamp(round(link.step_delay * rate), 0, LONGEST_FILTERS);
    if (!br_job_is_set(job, "twin.delay"))
        lab->delay += 2 * samples;
    lab->antenna_delay = fmin(lab->antenna_delay + samples, lab->delay / 2);
    return BR_OK;
}

static br_chip_pins chip_pins(br_pins pins)
{
    br_chip_pins wired = {.count = pins.count};
    memcpy(wired.numbers, pins.numbers, pins.count);
    return wired;
}

static br_array_twin twin_of(const br_array_config *array)
{
    br_array_twin twin = {.model = array->driver ? array->driver->twin_model : NULL};
    if (twin.model && array->driver->adjust_twin)
        array->driver->adjust_twin(array, &twin);
    return twin;
}

/* Creates the model of the array's chips, and points the array's bus at it. */
static br_status connect_chips(br_rehearsal *self, br_array_config *array, double intermediate,
                               br_arena *arena, br_error *err)
{
    const br_end end = array->end;
    const br_array_twin twin = twin_of(array);
    const br_chips_config chips = {.model = twin.model,
                                   .end = end,
                                   .element_map =
                                       array->element_map.count ? array->element_map.items : NULL,
                                   .conjugate = array->conjugate,
                                   .pins = chip_pins(br_array_own_pins(array)),
                                   .spi_pins = chip_pins(br_array_spi_pins(array)),
                                   .enable = chip_pins(br_array_enable_pin(array)),
                                   .spi_clock = array->spi_clock,
                                   .mpsse = array->bus && !strncmp(array->bus, "ftdi", 4),
                                   .beams = twin.beams,
                                   .first_entry = twin.first_entry,
                                   .intermediate = intermediate};
    if (br_chips_create(self->lab, &chips, &self->chips[end], err))
        return err->status;

    const int port = br_chips_port(self->chips[end]);
    if (port)
        array->bus = br_arena_printf(arena, "%s:127.0.0.1:%d",
                                     array->driver->family == BR_BUS_IIO ? "ip" : "tcp", port);
    if (!chips.spi_pins.count)
        self->buses[end].spi = br_chips_spi(self->chips[end]);
    array->command = array->devices = (br_texts){0};
    return br_arena_check(arena, err);
}

static br_status connect_radio(br_rehearsal *self, br_hardware *hardware,
                               const br_radio_twin *radio, br_arena *arena, br_error *err)
{
    if (br_lab_handle_create(self->lab, &self->lab_handle, err))
        return err->status;
    self->has_handle = true;
    /* The twin mirrors the spectrum wherever the settings undo that, unless a chip model does. */
    for (br_end end = BR_TX; end < BR_ENDS; end++)
        if (radio->inverts[end] && !twin_of(&hardware->arrays[end]).mirrors_spectrum &&
            br_lab_plant(self->lab, (br_lab_fault){.kind = BR_PLANT_SWAPPED_IQ, .end = end}, err))
            return err->status;
    return hardware->radio.driver->use_twin(&hardware->radio, self->lab_handle, arena, err);
}

static br_status refuse_driver(const br_job *job, const char *key, const char *driver,
                               br_error *err)
{
    br_error_set(err, BR_INPUT, "the twin has no model of %s, so this rig cannot be rehearsed",
                 driver);
    return br_job_blame(job, key, err);
}

static br_status require_models(const br_job *job, const br_hardware *hardware, br_error *err)
{
    if (!hardware->radio.driver->twin)
        return refuse_driver(job, "radio.driver", hardware->radio.name, err);
    for (br_end end = BR_TX; end < BR_ENDS; end++) {
        const br_array_config *array = &hardware->arrays[end];
        if (array->driver && !array->driver->twin_model)
            return refuse_driver(job, end == BR_TX ? "tx_array.driver" : "rx_array.driver",
                                 array->name, err);
    }
    return BR_OK;
}

static br_lab_model lab_model_named(const char *name)
{
    for (br_lab_model model = 0; br_lab_model_names[model]; model++)
        if (!strcmp(br_lab_model_names[model], name))
            return model;
    return BR_MODEL_GENERIC;
}

br_status br_rehearsal_begin(br_job *job, br_hardware *hardware, br_rehearsal *rehearsal,
                             br_error *err)
{
    if (require_models(job, hardware, err))
        return err->status;
    const br_radio_twin radio = hardware->radio.driver->twin(&hardware->radio);
    br_twin_settings twin;
    if (br_twin_defaults(job, lab_model_named(radio.model), &twin, err))
        return err->status;
    twin.lab = match_hardware(hardware, &radio, twin.lab);
    if (br_twin_read(job, &twin, err) || delay_samples(job, &radio, &twin.lab, err) ||
        br_twin_create(job, &twin, &rehearsal->lab, err))
        return err->status;
    rehearsal->profile = twin.profile;
    for (br_end end = BR_TX; end < BR_ENDS; end++)
        if (hardware->arrays[end].driver &&
            connect_chips(rehearsal, &hardware->arrays[end], hardware->radio.intermediate,
                          &job->arena, err))
            return err->status;
    return connect_radio(rehearsal, hardware, &radio, &job->arena, err);
}

void br_rehearsal_end(br_rehearsal *rehearsal)
{
    for (br_end end = BR_TX; end < BR_ENDS; end++)
        br_chips_destroy(rehearsal->chips[end]);
    if (rehearsal->has_handle)
        close(rehearsal->lab_handle);
    *rehearsal = (br_rehearsal){0};
}
