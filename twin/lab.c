#include "twin/state.h"

/* Each further receive chain has an image of the same size, in another direction. */
static void make_mixers(br_lab *lab)
{
    const br_lab_config *config = &lab->config;
    const br_rng mixers = br_rng_stream(config->seed, "mixer");
    br_rng tx = br_rng_fork(mixers, BR_TX), rx = br_rng_fork(mixers, BR_RX);
    lab->tx_mixer = br_mixer_of(&config->chains[BR_TX], &tx);
    for (size_t chain = 0; chain < config->rx_chains; chain++) {
        lab->rx_mixers[chain] = br_mixer_of(&config->chains[BR_RX], &rx);
        if (chain)
            lab->rx_mixers[chain].image *= br_phasor(2 * BR_PI * br_rng_uniform(&rx));
    }
}

/* A chain's phase acts as an error that all its elements share. */
static void turn_chains(br_lab *lab, float sense)
{
    const br_lab_config *config = &lab->config;
    for (size_t i = 0; i < br_lab_elements(lab, BR_RX); i++) {
        br_rng rng =
            br_rng_fork(br_rng_stream(config->array_seed, "chain phase"), lab->air.chain_of[i]);
        if (lab->air.chain_of[i])
            lab->apertures[BR_RX].errors[i] *=
                br_phasor(sense * config->chain_phase * (2 * br_rng_uniform(&rng) - 1));
    }
}

void br_device_wire_chains(br_lab *lab, const size_t *elements)
{
    const size_t ports = br_lab_elements(lab, BR_RX);
    turn_chains(lab, -1);
    for (size_t port = 0; port < ports; port++)
        lab->air.chain_of[elements ? elements[port] : port] = port * lab->config.rx_chains / ports;
    turn_chains(lab, 1);
}

static br_status equip_end(br_lab *lab, br_end end, br_error *err)
{
    const br_lab_config *config = &lab->config;
    const br_gain_range gain = config->radio.gain[end];
    br_device_set_gain(lab, end, end == BR_TX ? gain.min : (gain.min + gain.max) / 2);

    const bool plain = br_lab_elements(lab, end) == 1;
    const br_lab_array_config antenna = {.geometry = config->arrays[end].geometry};
    if (br_aperture_init(&lab->apertures[end], &lab->arena, plain ? &antenna : &config->arrays[end],
                         br_rng_fork(br_rng_stream(config->array_seed, "array"), end), err))
        return err->status;
    if (end == BR_RX)
        br_device_wire_chains(lab, NULL);
    if (!plain)
        return br_lab_add_array(lab, end, err);
    lab->air.beams[end].weights[0] = 1;
    return BR_OK;
}

br_status br_lab_create(const br_lab_config *config, br_lab **out, br_error *err)
{
    if (br_lab_check(config, err))
        return err->status;
    br_lab *lab = br_arena_object(sizeof *lab, err);
    if (!lab)
        return err->status;
    br_rng delay = br_rng_stream(config->seed, "delay");
    lab->config = *config;
    lab->booked = INFINITY;
    lab->delay = config->delay + config->unknown_delay * br_rng_uniform(&delay);
    lab->carrier.rng = br_rng_stream(config->seed, "phase walk");
    lab->noise = br_rng_stream(config->seed, "thermal noise");
    lab->jitter = br_rng_stream(config->seed, "bus jitter");
    lab->scratch = BR_NEW(&lab->arena, br_cf,
                          (br_lab_elements(lab, BR_TX) + 1) * (br_lab_elements(lab, BR_RX) + 1));
    br_air_allocate(&lab->air, &lab->arena, config);
    make_mixers(lab);
    br_rng direct = br_rng_stream(config->seed, "direct path");
    lab->air.direct = (float)br_db_to_amplitude(config->direct_db) *
                      br_phasor(2 * BR_PI * br_rng_uniform(&direct));
    if (br_arena_check(&lab->arena, err) || equip_end(lab, BR_TX, err) ||
        equip_end(lab, BR_RX, err) || br_lab_add_radio(lab, err)) {
        br_lab_destroy(lab);
        return err->status;
    }
    br_lab_set_source(lab, BR_RX, 0, 0, INFINITY);
    *out = lab;
    return BR_OK;
}

void br_lab_destroy(br_lab *lab)
{
    if (lab)
        br_arena_free(&lab->arena);
}

const br_lab_config *br_lab_configuration(const br_lab *lab)
{
    return &lab->config;
}

br_radio *br_lab_radio(br_lab *lab)
{
    return lab->radio;
}

br_array *br_lab_array(br_lab *lab, br_end end)
{
    return lab->arrays[end];
}

br_status br_lab_set_paths(br_lab *lab, size_t count, const double *delays, const br_cf *gains,
                           br_error *err)
{
    if (br_air_set_paths(&lab->air, lab->config.radio.sample_rate, count, delays, gains, err))
        return err->status;
    lab->motion.scenario = NULL;
    return BR_OK;
}

static void set_source(br_lab *lab, br_end end, double azimuth, double elevation, double distance,
                       float gain)
{
    const size_t senders = br_lab_elements(lab, BR_TX), receivers = br_lab_elements(lab, BR_RX);
    br_cf *seen[BR_ENDS] = {lab->scratch, lab->scratch + senders};
    br_cf *gains = seen[BR_RX] + receivers;
    const br_end other = end == BR_TX ? BR_RX : BR_TX;
    br_aperture_illuminate(&lab->apertures[end], azimuth, elevation,
                           distance * lab->config.carrier / BR_LIGHT_SPEED, seen[end]);
    br_aperture_illuminate(&lab->apertures[other], 0, 0, INFINITY, seen[other]);
    for (size_t r = 0; r < receivers; r++)
        for (size_t t = 0; t < senders; t++)
            gains[r * senders + t] = gain * seen[BR_RX][r] * seen[BR_TX][t];
    /* One path with no delay is within every limit. */
    br_lab_set_paths(lab, 1, &(double){0}, gains, &(br_error){0});
}

void br_lab_set_source(br_lab *lab, br_end end, double azimuth, double elevation, double distance)
{
    set_source(lab, end, azimuth, elevation, distance, 1);
}

void br_lab_turn_array(br_lab *lab, br_end end, double azimuth, double elevation)
{
    set_source(lab, end, azimuth, elevation, INFINITY,
               (float)sqrt(br_aperture_envelope(&lab->apertures[end], azimuth, elevation)));
}

br_status br_lab_plant(br_lab *lab, br_lab_fault fault, br_error *err)
{
    if (lab->faults.count == BR_LAB_MAX_FAULTS)
        return br_fail(err, BR_INPUT, "the twin takes at most %d faults", BR_LAB_MAX_FAULTS);
    const size_t elements = br_lab_elements(lab, fault.end);
    const char *end = fault.end == BR_TX ? "transmit" : "receive";
    if (fault.kind == BR_PLANT_NOTHING)
        return br_fail(err, BR_INPUT, "a fault needs a kind");
    if (elements == 1 && br_fault_needs_array(fault.kind))
        return br_fail(err, BR_INPUT,
                       "the %s end has no array to be %s; give the fault the other `end`", end,
                       br_lab_fault_names[fault.kind]);
    const size_t highest =
        br_max_size(fault.element, fault.kind == BR_PLANT_PERMUTED ? fault.other : 0);
    if (highest >= elements)
        return br_fail(err, BR_INPUT, "a fault names element %zu, but the %s end has only %zu",
                       highest, end, elements);
    lab->faults.planted[lab->faults.count++] = fault;
    return BR_OK;
}

void br_lab_clear_faults(br_lab *lab)
{
    lab->faults.count = 0;
}

size_t br_lab_bursts(const br_lab *lab)
{
    return lab->faults.burst;
}
