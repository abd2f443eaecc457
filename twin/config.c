#include "twin/config.h"

const char *const br_lab_profile_names[] = {"lab", "ideal", "field", NULL};
const char *const br_lab_model_names[] = {"generic", "x310", "b210", "x410", NULL};

/* Clocks, gains and queue depths follow UHD's manual and FPGA source (the X310 with UBX boards).
 * A B210's depth is that of UHD's host code, which holds a third write until the first has run.
 * The times are typical of 10 GbE and of USB 3, and were not measured. */
static const br_lab_radio_config models[] = {
    {.model = BR_MODEL_GENERIC,
     .sample_rate = 50e6,
     .gain = {{0, 60, 0.5}, {0, 60, 0.5}},
     .lead = 20e-6,
     .latency = 5e-6,
     .command_time = 50e-9,
     .alignment = 1,
     .buffer = 1 << 20,
     .pin_queue = BR_LAB_MAX_PIN_QUEUE},
    {.model = BR_MODEL_X310,
     .sample_rate = 50e6,
     .master_clock = 200e6,
     .gain = {{0, 31.5, 0.5}, {0, 31.5, 0.5}},
     .lead = 500e-6,
     .latency = 50e-6,
     .command_time = 3e-6,
     .alignment = 1,
     .buffer = 1 << 17,
     .pin_queue = 85},
    {.model = BR_MODEL_B210,
     .sample_rate = 25e6,
     .gain = {{0, 89.75, 0.25}, {0, 76, 1}},
     .lead = 2e-3,
     .latency = 250e-6,
     .command_time = 60e-6,
     .alignment = 1,
     .buffer = 1 << 15,
     .pin_queue = 2},
    {.model = BR_MODEL_X410,
     .sample_rate = 61.44e6,
     .master_clock = 245.76e6,
     .gain = {{0, 60, 1}, {0, 60, 1}},
     .lead = 500e-6,
     .latency = 50e-6,
     .command_time = 3e-6,
     .alignment = 4,
     .buffer = 1 << 17,
     .pin_queue = 85},
};

br_lab_radio_config br_lab_radio_defaults(br_lab_model model)
{
    return models[model];
}

static void add_lab_faults(br_lab_config *config)
{
    config->saturation_dbfs = -3;
    config->gain_error_db = 0.1;
    config->carrier_ppm = 1;
    config->phase_walk = br_radians(2);
    config->delay = 24;
    config->unknown_delay = 1;
    config->chain_phase = BR_PI;
    for (br_end end = BR_TX; end < BR_ENDS; end++) {
        config->chains[end] = (br_lab_chain_config){
            .bits = 12, .iq_gain_db = 0.3, .iq_phase = br_radians(2), .dc_dbc = -30};
        br_lab_array_config *array = &config->arrays[end];
        array->bits = 6;
        array->settling = 100e-9;
        array->element_phase = BR_PI;
        array->element_gain_db = 1;
        array->state_gain_db = 1.5;
        array->state_phase = br_radians(5);
    }
}

/* The IQ errors are those of Sivers kits on the COSMOS testbed. The rest is assumed. */
static void add_field_faults(br_lab_config *config)
{
    config->radio = models[BR_MODEL_X310];
    config->step_delay = 400e-9;
    config->phase_walk = 0;
    config->phase_noise = true;
    config->carrier_ppm = 20;
    config->offset_drift = 0.02;
    config->chains[BR_TX].iq_phase = br_radians(15);
    config->chains[BR_RX].iq_gain_db = 0.5;
    config->chains[BR_RX].iq_phase = br_radians(8);
    config->leak_db = -20;
    config->iq_skew = 1e-9;
    config->turn_on = 1e-6;
    config->late_share = 1e-3;
}

br_lab_config br_lab_defaults(br_lab_profile profile)
{
    br_lab_config config = {.seed = 1,
                            .array_seed = 1,
                            .carrier = 28e9,
                            .radio = models[BR_MODEL_GENERIC],
                            .rx_chains = 1,
                            .noise_dbfs = -58,
                            .top_snr_db = 50,
                            .direct_db = -INFINITY,
                            .leak_db = -INFINITY,
                            .late_by = 2e-3,
                            .saturation_dbfs = INFINITY};
    for (br_end end = BR_TX; end < BR_ENDS; end++) {
        config.chains[end].dc_dbc = -INFINITY;
        config.arrays[end] = (br_lab_array_config){.geometry = {end == BR_RX ? 64 : 1, 1, 0.5},
                                                   .bits = 10,
                                                   .can_mute = true,
                                                   .leakage_db = -INFINITY,
                                                   .rows = 256,
                                                   .max_steps = 1024,
                                                   .bus_time = 1e-6};
    }
    if (profile != BR_PROFILE_IDEAL)
        add_lab_faults(&config);
    if (profile == BR_PROFILE_FIELD)
        add_field_faults(&config);
    return config;
}

typedef struct {
    const char *name;
    double value, low, high;
} limit;

static br_status check_limits(const char *part, const limit *limits, size_t count, br_error *err)
{
    for (const limit *l = limits; l < limits + count; l++)
        if (!(l->value >= l->low && l->value <= l->high))
            return br_fail(err, BR_INPUT, "the twin's %s%s is %g, but must be from %g to %g", part,
                           l->name, l->value, l->low, l->high);
    return BR_OK;
}

static br_status check_end(const br_lab_config *config, br_end end, br_error *err)
{
    const br_lab_array_config *array = &config->arrays[end];
    const br_gain_range *gain = &config->radio.gain[end];
    const double elements = (double)array->geometry.columns * (double)array->geometry.rows;
    const double states = (double)array->measured.states;
    const limit limits[] = {
        {"element count", elements, 1, BR_MAX_ELEMENTS},
        {"shifter bits", (double)array->bits, 1, array->vector_modulator ? 6 : 12},
        {"measured state count", array->measured.curve ? states : 2, 2, BR_LAB_MAX_STATES},
        {"measured angle count", array->measured.patterns ? (double)array->measured.angles : 1, 1,
         INFINITY},
        {"beam memory rows", (double)array->rows, 1, 4096},
        {"steps in a burst", (double)array->max_steps, 0, BR_LAB_MAX_STEPS},
        {"settling time", array->settling, 0, 1},
        {"bus time", array->bus_time, 0, 10},
        {"bus jitter", array->bus_jitter, 0, 10},
        {"converter bits", (double)config->chains[end].bits, 0, 24},
        {"gain span", gain->max - gain->min, 0, 200},
        {"gain step", gain->step, gain->max > gain->min ? 0.01 : 0, 200},
    };
    return check_limits(end == BR_TX ? "transmit " : "receive ", limits, BR_COUNT(limits), err);
}

br_status br_lab_check(const br_lab_config *config, br_error *err)
{
    const br_lab_radio_config *radio = &config->radio;
    const limit limits[] = {
        {"carrier", config->carrier, 1e6, 1e12},
        {"sample rate", radio->sample_rate, 1e3, 1e10},
        {"lead", radio->lead, 0, 10},
        {"latency", radio->latency, 0, 10},
        {"command time", radio->command_time, 0, 1},
        {"alignment", (double)radio->alignment, 1, 1024},
        {"transmit buffer", (double)radio->buffer, 1, (double)BR_LAB_MAX_BURST},
        {"pin queue", (double)radio->pin_queue, 1, BR_LAB_MAX_PIN_QUEUE},
        {"noise level", config->noise_dbfs, -200, 0},
        {"direct path", config->direct_db, -INFINITY, 60},
        {"top SNR", config->top_snr_db, -100, 200},
        {"carrier offset in ppm", config->carrier_ppm, -1000, 1000},
        {"offset drift in ppm/s", config->offset_drift, -1000, 1000},
        {"leak", config->leak_db, -INFINITY, 100},
        {"turn-on time", config->turn_on, 0, 1},
        {"I/Q skew", config->iq_skew, -1e-6, 1e-6},
        {"share of late bursts", config->late_share, 0, 1},
        {"lateness of a burst", config->late_by, 0, 10},
        {"clock offset in ppm", config->clock_ppm, -1000, 1000},
        {"clock offset", config->clock_offset, -1e6, 1e6},
        {"PPS offset", config->pps_offset, 0, 1},
        {"delay", config->delay, 0, 1e6},
        {"unknown delay", config->unknown_delay, 0, 1e6},
        {"antenna delay", config->antenna_delay, 0, config->delay / 2},
        {"step delay", config->step_delay, 0, 1e-3},
        {"number of receive chains", (double)config->rx_chains, 1, BR_MAX_CHAINS},
    };
    if (check_limits("", limits, BR_COUNT(limits), err) || check_end(config, BR_TX, err))
        return err->status;
    return check_end(config, BR_RX, err);
}
