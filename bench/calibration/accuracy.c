/* The `calibrate` job against the twin's truth, over many arrays. Every slot is counted.
 *
 *     bench_calibration [FOLDER_OF_MEASURED_ARRAYS [NAME]]
 *
 * NAME runs only the cases whose names hold it. The Sivers case goes through libuhd, so run it with
 * no network, as under `unshare -rn`. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "beamrig.h"

#define SEEDS 20
#define MOST_KEYS 4

typedef struct {
    const char *name;
    const char *keys[MOST_KEYS][2];
    const char *worn[2]; /* a key, and a file in the folder of measured arrays */
    const char *yaml;
} accuracy_case;

static const accuracy_case trials[] = {
    {"coherent, 1,024 slots", .keys = {{"calibrate.slots", "1024"}}},
    {"the same on field", .keys = {{"calibrate.slots", "1024"}, {"twin.profile", "field"}}},
    {"rotating, 1,024 slots",
     .keys = {{"calibrate.slots", "1024"}, {"calibrate.method", "rotating"}}},
    {"power only, 2,048 slots", .keys = {{"calibrate.slots", "2048"},
                                         {"twin.array.max_steps", "0"},
                                         {"twin.array.bus_jitter", "1e-4"}}},
    {"rotating, 2,048 slots",
     .keys = {{"calibrate.slots", "2048"}, {"calibrate.method", "rotating"}}},
    {"coherent, 4,096 slots", .keys = {{"calibrate.slots", "4096"}}},
    {"the same, nothing off", .keys = {{"calibrate.slots", "4096"}, {"calibrate.off_share", "0"}}},
    {"4,096 probes, no phase walk", .keys = {{"twin.phase_walk", "0"}}},
    {"coherent, 16,384 slots", .keys = {{"calibrate.slots", "16384"}}},
    {"Talon patterns", .keys = {{"array", "32"}},
     .worn = {"twin.array.patterns", "talon/array_factor_planar.csv"}},
    {"Talon patterns at 30 deg", .keys = {{"array", "32"}, {"calibrate.azimuth", "30"}},
     .worn = {"twin.array.patterns", "talon/array_factor_planar.csv"}},
    {"QCA6310 offsets", .keys = {{"array", "32"}},
     .worn = {"twin.array.offsets", "qca6310/phase_offset_rad.csv"}},
    {"analog shifter", .worn = {"twin.array.curve", "phase_shifter/s21_5p8GHz.csv"}},
    {"Sivers over USB", .yaml = RIGS "/sivers-usb.yaml"},
    {"256 elements", .keys = {{"array", "16x16"}}},
};

enum { SLOTS, PHASE, GAIN, COVERAGE, STATE_COVERAGE, MEAN_LOSS, WORST_LOSS, SECONDS, FIGURES };
static const char *const paths[SECONDS] = {
    "slots",          "phase_rms_deg",     "gain_rms_db",       "coverage",
    "state_coverage", "mean_beam_loss_db", "worst_beam_loss_db"};

static br_status configure(br_settings *settings, const accuracy_case *one, const char *arrays,
                           int seed, br_error *err)
{
    char text[4096];
    if ((one->yaml && br_settings_load(settings, one->yaml, err)) ||
        br_settings_set(settings, "twin.profile", "lab", NULL, err))
        return err->status;
    for (size_t k = 0; k < MOST_KEYS && one->keys[k][0]; k++)
        if (br_settings_set(settings, one->keys[k][0], one->keys[k][1], NULL, err))
            return err->status;
    snprintf(text, sizeof text, "%d", seed);
    if (br_settings_set(settings, "seed", text, NULL, err) ||
        br_settings_set(settings, "twin.array_seed", text, NULL, err) ||
        br_settings_set(settings, "overwrite", "true", NULL, err))
        return err->status;
    if (!one->worn[0])
        return BR_OK;
    snprintf(text, sizeof text, "%s/%s", arrays, one->worn[1]);
    return br_settings_set(settings, one->worn[0], text, NULL, err);
}

static br_status run_once(const accuracy_case *one, const char *arrays, const char *output,
                          int seed, double figures[FIGURES], br_error *err)
{
    br_settings *settings = NULL;
    br_result *result = NULL;
    const clock_t start = clock();
    /* A calibration that fails its own check still has a result, and counts. */
    const bool failed = br_settings_create(&settings, err) ||
                        configure(settings, one, arrays, seed, err) ||
                        br_settings_set(settings, "output", output, NULL, err) ||
                        (br_job_calibrate(settings, NULL, &result, err) && !result);
    figures[SECONDS] = (double)(clock() - start) / CLOCKS_PER_SEC;
    for (size_t f = 0; f < SECONDS && !failed; f++)
        figures[f] = br_result_number(result, paths[f]);
    if (!failed) {
        remove(br_result_text(result, "file"));
        remove(br_result_text(result, "report"));
    }
    br_result_destroy(result);
    br_settings_destroy(settings);
    return failed ? err->status : BR_OK;
}

static br_status run_trial(const accuracy_case *one, const char *arrays, const char *output,
                           br_error *err)
{
    double mean[FIGURES] = {0}, most[FIGURES] = {0};
    for (int seed = 1; seed <= SEEDS; seed++) {
        double figures[FIGURES] = {0};
        if (run_once(one, arrays, output, seed, figures, err))
            return err->status;
        for (size_t f = 0; f < FIGURES; f++) {
            mean[f] += figures[f] / SEEDS;
            most[f] = fmax(most[f], figures[f]);
        }
    }
    printf("%-28s %6.0f %6.2f %5.2f %6.3f %5.3f %8.1f %6.1f %6.3f %5.3f %6.2f\n", one->name,
           most[SLOTS], mean[PHASE], most[PHASE], mean[GAIN], most[GAIN], 100 * mean[COVERAGE],
           100 * mean[STATE_COVERAGE], mean[MEAN_LOSS], most[WORST_LOSS], mean[SECONDS]);
    fflush(stdout);
    return BR_OK;
}

int main(int argc, char **argv)
{
    const char *arrays = argc > 1 ? argv[1] : NULL;
    char folder[] = "/tmp/beamrig-bench-XXXXXX", output[64];
    if (!mkdtemp(folder))
        return 1;
    snprintf(output, sizeof output, "%s/array.json", folder);
    printf("The lab twin at PNR 20, %d arrays a line; 64 elements unless a line says otherwise.\n",
           SEEDS);
    printf("%-28s %6s %12s %12s %15s %12s %6s\n", "", "", "phase, deg", "gain, dB",
           "in 95% range, %", "beam loss, dB", "CPU");
    printf("%-28s %6s %6s %5s %6s %5s %8s %6s %6s %5s %6s\n", "", "slots", "mean", "worst", "mean",
           "worst", "elements", "states", "mean", "worst", "s");
    int failures = 0;
    for (const accuracy_case *one = trials; one < trials + sizeof trials / sizeof *trials; one++) {
        br_error err;
        if ((one->worn[0] && !arrays) || (argc > 2 && !strstr(one->name, argv[2])))
            continue;
        if (run_trial(one, arrays, output, &err)) {
            printf("%-28s %s\n", one->name, err.message);
            failures++;
        }
    }
    rmdir(folder);
    return failures > 0;
}
