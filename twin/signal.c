/* The signal path from the transmitter's converter to the receiver's. */
#include <string.h>

#include "twin/state.h"

/* An oscillator that has lost its lock. */
#define UNLOCKED_PPM 60
#define UNLOCKED_WALK 0.02 /* turns rms a sample */

bool br_device_has_fault(const br_lab *lab, br_lab_fault_kind kind, br_end end)
{
    return br_faults_find(&lab->faults, kind, end) != NULL;
}

double br_device_set_gain(br_lab *lab, br_end end, double db)
{
    const br_gain_range range = lab->config.radio.gain[end];
    lab->gain_db[end] = range.min;
    lab->gain[end] = 1;
    if (range.max > range.min) {
        const double steps = floor((range.max - range.min) / range.step + 1e-9);
        const double step = br_clamp(round((db - range.min) / range.step), 0, steps);
        const br_rng steps_rng = br_rng_fork(br_rng_stream(lab->config.array_seed, "gain"), end);
        br_rng rng = br_rng_fork(steps_rng, (uint64_t)step);
        const double error = lab->config.gain_error_db * br_rng_normal(&rng);
        const double budget = end == BR_TX ? range.max : (range.min + range.max) / 2;
        lab->gain_db[end] += step * range.step;
        lab->gain[end] = br_db_to_amplitude(lab->gain_db[end] + error - budget);
    }
    return lab->gain_db[end];
}

static br_mixer as_cabled(const br_lab *lab, br_mixer mixer, br_end end)
{
    return br_device_has_fault(lab, BR_PLANT_SWAPPED_IQ, end) ? br_mixer_swapped(mixer, end)
                                                              : mixer;
}

static void forget_the_past(br_lab *lab)
{
    const double time = fmin(lab->booked, br_device_now(lab, BR_RX));
    br_air_forget(&lab->air, time, br_device_delay(lab, time));
}

/* Sends the `count` samples from `first` on of a burst of `length`, the first of them at `at`. */
static bool radiate(br_lab *lab, int64_t at, const br_cf *burst, size_t length, size_t first,
                    size_t count)
{
    const double rate = lab->config.radio.sample_rate;
    br_cf *x = br_air_append(&lab->air, at, count);
    if (!x)
        return false;
    memcpy(x, burst + first, count * sizeof *x);
    if (lab->config.iq_skew != 0) {
        br_delay_filter skew;
        br_interpolator_design(&lab->air.interpolator, lab->config.iq_skew * rate, &skew);
        br_chain_skew(x, count, burst, first, length, &skew);
    }
    br_chain_convert(x, count, lab->config.chains[BR_TX].bits);
    br_chain_mix(x, count, as_cabled(lab, lab->tx_mixer, BR_TX));
    br_chain_amplify(x, count, (float)lab->gain[BR_TX],
                     (float)br_db_to_amplitude(lab->config.saturation_dbfs));
    lab->on = (br_span){at == lab->on.end ? lab->on.start : at, at + (int64_t)count};
    br_chain_turn_on(x, count, (double)(at - lab->on.start), lab->config.turn_on * rate);
    return true;
}

/* The host may be held up between choosing a burst's time and sending its first samples. */
static void stall_host(br_lab *lab, int64_t at, size_t count)
{
    br_rng rng = br_rng_fork(br_rng_stream(lab->config.seed, "host jitter"), (uint64_t)at);
    if (at != lab->queued_until && br_rng_uniform(&rng) < lab->config.late_share)
        br_lab_wait(lab, lab->config.late_by);
    lab->queued_until = at + (int64_t)count;
}

unsigned br_device_transmit(br_lab *lab, int64_t at, const br_cf *samples, size_t count)
{
    const br_air_state *air = &lab->air;
    stall_host(lab, at, count);
    double earliest = br_device_command(lab, BR_TX);
    if (air->burst_count)
        earliest = fmax(earliest, (double)air->bursts[air->burst_count - 1].end);
    if (br_device_has_fault(lab, BR_PLANT_LATE, BR_ENDS))
        earliest = fmax(earliest, (double)at + (double)count / 2);
    const bool starved = br_device_has_fault(lab, BR_PLANT_UNDERFLOW, BR_ENDS);
    forget_the_past(lab);

    unsigned faults = 0;
    for (size_t done = 0; done < count; done += BR_DEVICE_PACKET) {
        const size_t size = br_min_size(count - done, BR_DEVICE_PACKET);
        const int64_t time = at + (int64_t)done;
        if ((double)time < earliest)
            faults |= BR_FAULT_LATE;
        else if ((starved && done <= count / 2 && count / 2 < done + size) ||
                 !radiate(lab, time, samples, count, done, size))
            faults |= BR_FAULT_UNDERFLOW;
    }
    if (count > lab->config.radio.buffer)
        br_device_wait_until(lab, BR_TX, (double)at + (double)(count - lab->config.radio.buffer));
    return faults;
}

void br_device_stop_transmitting(br_lab *lab)
{
    lab->air.burst_count = lab->air.sample_count = 0;
}

void br_device_book(br_lab *lab, int64_t at)
{
    lab->booked = (double)at;
    forget_the_past(lab);
}

double br_lab_thermal_noise(const br_lab *lab)
{
    const br_lab_fault *raised = br_faults_find(&lab->faults, BR_PLANT_NOISE, BR_ENDS);
    return br_db_to_power(lab->config.noise_dbfs + (raised ? raised->db : 0)) * lab->gain[BR_RX] *
           lab->gain[BR_RX];
}

/* The parts of the carrier's phase that depend on the time alone: drift and pole-zero noise. */
static void add_drift_and_noise(br_lab *lab, int64_t at, br_cf *x, size_t count)
{
    const br_lab_config *config = &lab->config;
    if (config->offset_drift == 0 && !config->phase_noise)
        return;
    const double rate = config->radio.sample_rate;
    const double chirp = 1e-6 * config->offset_drift * config->carrier; /* Hz/s */
    br_chain_chirp(lab->walked, count, (double)at - config->clock_offset * rate,
                   chirp / (rate * rate));
    if (config->phase_noise) {
        if (lab->oscillators.sample_rate != rate)
            br_oscillators_init(&lab->oscillators, config);
        br_oscillators_add(&lab->oscillators, at, lab->walked, count);
    }
    br_chain_turn(x, count, lab->walked);
}

/* A path has one delay and one phase at a time. So it is taken in parts that end before the clocks
 * slip, or this Doppler shift turns it, by more than the filters' error. */
static size_t steady_samples(const br_lab *lab, double doppler)
{
    const double slip =
        fmax(1e-6 * fabs(lab->config.clock_ppm), 2 * doppler / lab->config.radio.sample_rate);
    return slip > 0 ? (size_t)br_clamp(0.002 / slip, 16, BR_AIR_BLOCK) : BR_AIR_BLOCK;
}

static void receive_air(br_lab *lab, size_t chain, int64_t at, br_cf *x, size_t count)
{
    const double rate = lab->config.radio.sample_rate;
    const size_t part = steady_samples(lab, lab->motion.scenario ? lab->motion.fastest : 0);
    for (size_t done = 0; done < count; done += part) {
        const size_t size = br_min_size(part, count - done);
        const int64_t start = at + (int64_t)done;
        const double middle = (double)start + (double)size / 2,
                     delay = br_device_delay(lab, middle);
        br_lab_move_to(lab, (middle - delay) / rate);
        br_air_receive(&lab->air, &lab->faults, chain, delay,
                       (br_span){start, start + (int64_t)size}, x + done);
    }
}

static double warm_up_gain(const br_lab *lab)
{
    const br_lab_config *config = &lab->config;
    if (config->gain_drift_db == 0)
        return 1;
    return br_db_to_amplitude(config->gain_drift_db *
                              -expm1(-br_lab_seconds(lab) / config->warm_up));
}

/* Applies the gain of the air, and the phase between the two carriers. */
static void apply_carrier(br_lab *lab, int64_t at, br_cf *x, size_t count)
{
    const br_lab_config *config = &lab->config;
    const double rate = config->radio.sample_rate;
    const bool unlocked = br_device_has_fault(lab, BR_PLANT_UNLOCKED, BR_ENDS) ||
                          br_device_has_fault(lab, BR_PLANT_CHIP_UNLOCKED, BR_ENDS);
    const double ppm = config->carrier_ppm + (unlocked ? UNLOCKED_PPM : 0);
    const double offset = 1e-6 * ppm * config->carrier + br_faults_carrier_jump(&lab->faults);
    const double walk =
        unlocked ? UNLOCKED_WALK : config->phase_walk / (2 * BR_PI) / sqrt(2e-6 * rate);
    const double gain =
        br_lab_path_gain(lab) * lab->gain[BR_RX] * br_faults_fade(&lab->faults) * warm_up_gain(lab);

    br_chain_rotate(x, count, at, (float)gain, &lab->carrier, offset / rate, walk, lab->walked);
    add_drift_and_noise(lab, at, x, count);
}

static void digitise(br_lab *lab, size_t chain, int64_t at, br_cf *x, size_t count)
{
    const size_t part = steady_samples(lab, 0);
    for (size_t done = 0; done < count; done += part)
        br_lab_add_leak(lab, chain, at + (int64_t)done, x + done, br_min_size(part, count - done));
    br_lab_add_interference(lab, at, x, count);
    br_rng_add_noise(&lab->noise, x, count, (float)br_lab_thermal_noise(lab));
    br_chain_mix(x, count, as_cabled(lab, lab->rx_mixers[chain], BR_RX));
    br_chain_convert(x, count, lab->config.chains[BR_RX].bits);
}

/* Several chains share one oscillator, so its phase is drawn once for them all. */
static void capture_block(br_lab *lab, int64_t at, br_cf *const chains[], size_t first,
                          size_t count)
{
    const bool several = lab->config.rx_chains > 1;
    for (size_t n = 0; several && n < count; n++)
        lab->turned[n] = 1;
    if (several)
        apply_carrier(lab, at, lab->turned, count);
    for (size_t chain = 0; chain < lab->config.rx_chains; chain++) {
        if (!chains[chain])
            continue;
        br_cf *x = chains[chain] + first;
        receive_air(lab, chain, at, x, count);
        for (size_t n = 0; several && n < count; n++)
            x[n] *= lab->turned[n];
        if (!several)
            apply_carrier(lab, at, x, count);
        digitise(lab, chain, at, x, count);
    }
}

void br_device_capture(br_lab *lab, int64_t at, br_cf *const samples[], size_t count)
{
    br_device_wait_until(lab, BR_RX, (double)at + (double)count);
    for (size_t done = 0; done < count; done += BR_AIR_BLOCK)
        capture_block(lab, at + (int64_t)done, samples, done,
                      br_min_size(BR_AIR_BLOCK, count - done));
    br_device_book(lab, at + (int64_t)count);
}

void br_device_end_capture(br_lab *lab)
{
    lab->booked = INFINITY;
    lab->faults.burst++;
}

br_cf *br_device_steer(br_lab *lab, br_end end, double time)
{
    const double delay = lab->config.antenna_delay + br_lab_step_delay(lab);
    return br_timeline_append(&lab->air.beams[end], end == BR_TX ? time - delay : time + delay);
}

br_cf br_device_weight(const br_lab *lab, br_end end, size_t element, br_cf setting)
{
    return br_aperture_response(&lab->apertures[end], element, setting) /
           sqrtf((float)br_lab_elements(lab, end));
}
