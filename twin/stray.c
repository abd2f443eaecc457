/* Signals that reach the receiver through neither array: the radio's own leak, and interference. */
#include "twin/state.h"

#define INTERFERENCE_SLOT 100e-6 /* s */

/* The leak shares one oscillator with the receiver, so its phase stands still. */
void br_lab_add_leak(br_lab *lab, size_t chain, int64_t at, br_cf *x, size_t count)
{
    if (lab->config.leak_db == -INFINITY)
        return;
    br_rng rng = br_rng_stream(lab->config.array_seed, "leak");
    if (chain)
        rng = br_rng_fork(rng, chain);
    const double amplitude =
        br_db_to_amplitude(lab->config.leak_db) * br_lab_path_gain(lab) * lab->gain[BR_RX];
    const br_cf gain = (float)amplitude * br_phasor(2 * BR_PI * br_rng_uniform(&rng));
    br_air_add_bypass(&lab->air, gain, br_device_delay(lab, (double)at + (double)count / 2),
                      (br_span){at, at + (int64_t)count}, x);
}

/* Time is cut into slots, and chance fills each with white noise or leaves it clear. */
void br_lab_add_interference(const br_lab *lab, int64_t at, br_cf *x, size_t count)
{
    const br_lab_fault *fault = br_faults_find(&lab->faults, BR_PLANT_INTERFERENCE, BR_ENDS);
    if (!fault)
        return;
    const br_lab_config *config = &lab->config;
    const double power =
        br_db_to_power(config->noise_dbfs + fault->db) * lab->gain[BR_RX] * lab->gain[BR_RX];
    const uint64_t slot = (uint64_t)fmax(1, round(INTERFERENCE_SLOT * config->radio.sample_rate));
    const br_rng slots = br_rng_stream(config->seed, "interference");
    for (size_t done = 0; done < count;) {
        const uint64_t time = (uint64_t)at + done;
        const size_t size = br_min_size(count - done, slot - time % slot);
        br_rng chance = br_rng_fork(slots, time / slot), noise = br_rng_fork(chance, time);
        if (br_rng_uniform(&chance) < fault->share)
            br_rng_add_noise(&noise, x + done, size, (float)power);
        done += size;
    }
}
