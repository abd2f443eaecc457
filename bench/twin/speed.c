/* The twin's cost for each sample of a sounding that has a new beam in every slot. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "base/rng.h"
#include "twin/lab.h"

enum { SLOT = 128, SLOTS = 128, LENGTH = SLOT * SLOTS, BURSTS = 200, MAX_GAINS = 25 * 1024 };

typedef struct {
    br_lab_profile profile;
    size_t senders, receivers, paths;
} scenario;

static double cpu_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static br_status prepare(br_array *array, br_error *err)
{
    static br_code codes[BR_MAX_ELEMENTS];
    size_t rows[SLOTS];
    for (size_t row = 0; row < SLOTS; row++) {
        rows[row] = row;
        codes[row] = (br_code)(row % array->info.states);
        if (array->ops->load(array, row, codes, err))
            return err->status;
    }
    return array->ops->prepare(array, rows, SLOTS, err);
}

static br_status sound(br_lab *lab, const br_cf *sent, br_error *err)
{
    static br_cf heard[LENGTH];
    br_radio *radio = br_lab_radio(lab);
    br_ticks at[SLOTS];
    unsigned faults;
    for (br_end end = BR_TX; end < BR_ENDS; end++)
        if (br_lab_array(lab, end) && prepare(br_lab_array(lab, end), err))
            return err->status;
    if (radio->ops->now(radio, &at[0], err))
        return err->status;
    at[0] += radio->info.lead;
    for (size_t slot = 1; slot < SLOTS; slot++)
        at[slot] = at[slot - 1] + SLOT;
    if (radio->ops->listen(radio, at[0], LENGTH, err) ||
        radio->ops->send(radio, at[0], (const br_cf *[]){sent}, LENGTH, err))
        return err->status;
    for (br_end end = BR_TX; end < BR_ENDS; end++) {
        br_array *array = br_lab_array(lab, end);
        if (array && array->ops->schedule(array, at, SLOTS, err))
            return err->status;
    }
    return radio->ops->receive(radio, (br_cf *[]){heard}, LENGTH, &faults, err);
}

static br_status measure(scenario s, br_error *err)
{
    static br_cf sent[LENGTH], gains[MAX_GAINS];
    double delays[BR_LAB_MAX_PATHS];
    br_rng rng = br_rng_stream(1, "benchmark");
    br_rng_add_noise(&rng, sent, LENGTH, 0.01f);
    br_rng_add_noise(&rng, gains, MAX_GAINS, 0.01f);
    for (size_t p = 0; p < s.paths; p++)
        delays[p] = p ? 2e-6 * br_rng_uniform(&rng) : 0;

    br_lab_config config = br_lab_defaults(s.profile);
    config.arrays[BR_TX].geometry.columns = s.senders;
    config.arrays[BR_RX].geometry.columns = s.receivers;
    br_lab *lab;
    if (br_lab_create(&config, &lab, err))
        return err->status;
    br_status status = br_lab_set_paths(lab, s.paths, delays, gains, err);
    const double start = cpu_seconds();
    for (size_t burst = 0; burst < BURSTS && !status; burst++)
        status = sound(lab, sent, err);
    printf("%-7s %4zu %4zu %5zu %9.1f\n", br_lab_profile_names[s.profile], s.senders, s.receivers,
           s.paths, 1e9 * (cpu_seconds() - start) / BURSTS / LENGTH);
    br_lab_destroy(lab);
    return status;
}

int main(void)
{
    const scenario scenarios[] = {
        {BR_PROFILE_IDEAL, 1, 64, 5}, {BR_PROFILE_LAB, 1, 64, 1},   {BR_PROFILE_LAB, 1, 64, 5},
        {BR_PROFILE_LAB, 64, 1, 5},   {BR_PROFILE_LAB, 1, 64, 25},  {BR_PROFILE_LAB, 16, 64, 5},
        {BR_PROFILE_LAB, 1, 1024, 5}, {BR_PROFILE_FIELD, 1, 64, 5}, {BR_PROFILE_FIELD, 64, 1, 5},
    };
    br_error err;
    printf("profile   tx   rx paths ns/sample\n");
    for (size_t i = 0; i < BR_COUNT(scenarios); i++)
        if (measure(scenarios[i], &err)) {
            fprintf(stderr, "%s\n", err.message);
            return EXIT_FAILURE;
        }
    return EXIT_SUCCESS;
}
