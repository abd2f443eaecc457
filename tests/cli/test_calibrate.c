#include <stdio.h>
#include <string.h>

#include "beamrig.h"
#include "formats/file.h"
#include "tests/cli/program.h"

#define calibrate(name, ...) beamrig("calibrate", "--json", "-o", test_scratch(name), __VA_ARGS__)
#define SMALL "--array", "8", "--slots", "512"

static void sixteen_slots_an_element_give_two_degrees(void **state)
{
    (void)state;
    const program_run run = calibrate("a.json", "--slots", "1024");
    assert_exit(run, 0);
    assert_between(program_number(run, "slots"), 1000, 1024);
    assert_between(program_number(run, "phase_rms_deg"), 1, 2);
    assert_between(program_number(run, "gain_rms_db"), 0.1, 0.3);
    assert_near(program_number(run, "measured_pnr_db"), 20, 0.5);
    assert_near(program_number(run, "check.measured_beam_db"),
                program_number(run, "check.predicted_beam_db"), 0.7);
    const char *page = test_read(test_scratch("a.html"), NULL);
    assert_contains(page, "predicted from the table");
    assert_contains(page, "emulated lab");

    const program_run baseline = calibrate("b.json", "--slots", "1024", "--method", "rotating");
    assert_between(program_number(baseline, "phase_rms_deg"),
                   4 * program_number(run, "phase_rms_deg"), 16);
}

static void the_default_twin_gives_two_degrees_on_any_array(void **state)
{
    (void)state;
    for (int seed = 10; seed < 14; seed++) {
        char noise[32], array[32];
        snprintf(noise, sizeof noise, "--seed=%d", seed);
        snprintf(array, sizeof array, "--set=twin.array_seed=%d", seed);
        const program_run run = calibrate("field.json", "--slots=1024", "--overwrite", noise, array,
                                          "--set=twin.late_share=0.05");
        assert_exit(run, 0);
        assert_between(program_number(run, "slots"), 1000, 1024);
        assert_between(program_number(run, "phase_rms_deg"), 1, 2);
    }
}

static void a_direct_path_does_not_flatter_a_calibration_by_power(void **state)
{
    (void)state;
    const program_run run = calibrate("direct.json", "--array=32", "--set=twin.direct=10",
                                      "--set=twin.array.max_steps=0");
    assert_exit(run, 0);
    assert_between(program_number(run, "phase_rms_deg"), 0, 2.5);
    /* The noise is 20 dB under what follows the beam, and 30 dB under all that is heard. */
    assert_between(program_number(run, "calibrations.0.check.error_db"), -22, -16);
}

static void a_rig_that_cannot_hold_phase_gets_power_only(void **state)
{
    (void)state;
    const char *rig = test_write_text(
        "usb.yaml",
        "array: 8\ntwin:\n  carrier_offset: 20\n  clock_offset: 1e-5\n  clock_drift: 20\n"
        "  array: {max_steps: 0, bus_jitter: 2 ms, vector_modulator: true, bits: 4}\n");
    const program_run run = calibrate("usb.json", rig, "--slots", "640");
    assert_exit(run, 0);
    assert_contains(run.out, "\"power-only\"");
    assert_between(program_number(run, "slots"), 600, 640);
    assert_between(program_number(run, "phase_rms_deg"), 0, 2);
    /* Syncs that slip against the drifting clocks would double this. */
    assert_between(program_number(run, "phase_uncertainty_deg"), 0.5, 1.3);
    const program_run stepped =
        calibrate("steps.json", rig, "--slots", "1500", "--seed", "5", "--set",
                  "twin.array.max_steps=4", "--set", "twin.array.bus_jitter=1 ms");
    assert_near(program_number(stepped, "measured_pnr_db"), 20, 0.7);
    assert_refused(calibrate("coherent.json", rig, "--method", "coherent"), "power only");

    const program_run noisy =
        calibrate("walk.json", SMALL, "--profile=lab", "--set", "twin.phase_walk=50");
    assert_contains(noisy.out, "\"power-only\"");
    assert_between(program_number(noisy, "phase_rms_deg"), 0, 2.5);
}

static void both_ends_at_two_frequencies_from_the_near_field(void **state)
{
    (void)state;
    const program_run run =
        calibrate("both.json", "--set", "tx_array.shape=4x2", "--set", "rx_array.shape=4",
                  "--slots", "400", "--frequency", "26 GHz", "--frequency", "30e9", "--azimuth",
                  "35", "--elevation", "-20", "--distance", "0.05");
    assert_exit(run, 0);
    assert_near(program_number(run, "calibrations.3.frequency_hz"), 30e9, 0);
    assert_between(program_number(run, "phase_rms_deg"), 0, 2); /* the worst of the four */
    assert_refused(calibrate("both.json", SMALL), "--append");
    assert_exit(calibrate("both.json", SMALL, "--append"), 0);
    assert_contains(test_read(test_scratch("both.json"), NULL), "26000000000");
    assert_refused(
        beamrig("export", test_scratch("both.json"), "--book", "-o", test_scratch("x.csv")),
        "holds 5 calibrations");
}

static void a_run_takes_only_a_calibration_that_fits(void **state)
{
    (void)state;
    const char *file = test_scratch("fit.json");
    assert_exit(calibrate("fit.json", SMALL, "--temperature", "25"), 0);
#define run_with(...)                                                                              \
    beamrig("run", "--json", "--overwrite", "-o", test_scratch("run"), "--method", "sweep",        \
            "--frames", "20", "--array", "8", __VA_ARGS__)
    const program_run with = run_with("--calibration", file),
                      without = run_with("--set", "calibrate.first=false");
    assert_exit(with, 0);
    assert_between(program_number(with, "methods.sweep.measured_rate") -
                       program_number(without, "methods.sweep.measured_rate"),
                   0.3, 5);
    assert_contains(without.out, "not calibrated");
    assert_refused(run_with("--calibration", file, "--set", "twin.array_seed=2"), "serial");
    assert_refused(run_with("--calibration", file, "--set", "twin.carrier=29e9"), "28 GHz");
    assert_refused(run_with("--calibration", file, "--set", "temperature=50"), "25 C");
    assert_refused(run_with("--calibration", file, "--set", "spacing=0.6"), "spacing of 0.5");
}

static void a_run_refuses_a_table_that_the_air_or_its_own_check_contradicts(void **state)
{
    (void)state;
#define SIXTEEN "--array", "16"
#define run_on(name, ...)                                                                          \
    beamrig("run", "--overwrite", "-o", test_scratch("air"), "--method", "sweep", "--frames", "3", \
            SIXTEEN, "--calibration", test_scratch(name), __VA_ARGS__)
    calibrate("weak.json", SIXTEEN, "--pnr", "0", "--slots", "240");
    assert_refused(run_on("weak.json", "-q"), "too poor");
    assert_exit(run_on("weak.json", "--set", "calibrate.max_loss=3"), 0);

    /* An imported table names no serial, so only the air can tell whose it is. */
    assert_exit(calibrate("own.json", SIXTEEN, "--slots", "512"), 0);
    assert_exit(beamrig("export", test_scratch("own.json"), "-o", test_scratch("own.csv")), 0);
    assert_exit(calibrate("any.json", "--import", test_scratch("own.csv")), 0);
    assert_exit(run_on("any.json", "-q"), 0);
    assert_refused(run_on("any.json", "--set", "twin.array_seed=3"), "on the air");
    assert_exit(run_on("any.json", "--set", "twin.array.max_steps=0"), 0);
    assert_refused(
        run_on("any.json", "--set", "twin.array.max_steps=0", "--set", "twin.array_seed=3"),
        "on the air");
}

static void an_array_that_is_mostly_dead_gets_no_table(void **state)
{
    (void)state;
    char faults[512] = "twin.faults=[";
    for (int e = 1; e < 8; e++)
        snprintf(faults + strlen(faults), sizeof faults - strlen(faults),
                 "{kind: dead, end: tx, element: %d}%c", e, e < 7 ? ',' : ']');
    const program_run run = calibrate("dead.json", SMALL, "--set", faults);
    assert_exit(run, 1);
    assert_contains(run.err, "7 of the 8 elements are dead");
}

static void the_check_finds_drift(void **state)
{
    (void)state;
    const char *file = test_scratch("drift.json");
    assert_exit(calibrate("drift.json", SMALL, "--azimuth", "20"), 0);
    const program_run same =
        beamrig("calibrate", "--check", file, "--array", "8", "--json", "--seed", "2");
    assert_exit(same, 0);
    assert_contains(same.out, "\"good\"");
    assert_between(program_number(same, "slots"), 100, 250);
    const program_run drifted = beamrig("calibrate", "--check", file, "--array", "8", "--json",
                                        "--set", "twin.array.element_phase=150");
    assert_exit(drifted, 1);
    assert_contains(drifted.err, "recalibrate");
    assert_between(program_number(drifted, "check.loss_db"), 0.15, 0.8);
}

static void faults_are_found_survived_or_reported(void **state)
{
    (void)state;
    const char *faults = "twin.faults=[{kind: dead, end: tx, element: 3}, {kind: weak, end: tx, "
                         "element: 9}, {kind: overflow, first: 49, bursts: 1}]";
    const program_run run =
        calibrate("faults.json", "--array", "16", "--slots", "1500", "--set", faults);
    assert_exit(run, 0);
    assert_near(program_number(run, "dead.0"), 3, 0);
    assert_near(program_number(run, "weak.0"), 9, 0);
    assert_between(program_number(run, "slots"), 1450, 1500);
    assert_between(program_number(run, "phase_rms_deg"), 0, 1.5);

    const char *before = test_read(test_scratch("faults.json"), NULL);
    const program_run silent = calibrate("faults.json", "--overwrite", "--array", "16", "--set",
                                         "twin.faults=[{kind: silent, end: tx, first: 51}]");
    assert_exit(silent, 1);
    assert_contains(silent.err, "signal has gone");
    assert_string_equal(test_read(test_scratch("faults.json"), NULL), before);
    assert_refused(calibrate("few.json", "--slots", "64"), "need at least 64");
    assert_refused(beamrig("calibrate", "-o", test_write_text("notes.txt", "mine")), "--overwrite");
}

static void stored_beams_are_measured(void **state)
{
    (void)state;
    const program_run run =
        calibrate("rows.json", "--profile", "ideal", "--array", "16", "--azimuth", "-60", "--set",
                  "twin.array.index_only=true", "--set", "twin.array.rows=32");
    assert_exit(run, 0);
    assert_near(program_number(run, "strongest_beam"), 0, 0);
    assert_between(program_number(run, "beam_gains_db.0") - program_number(run, "beam_gains_db.16"),
                   15, 60);
    assert_exit(beamrig("export", test_scratch("rows.json"), "-o", test_scratch("rows.csv")), 0);
    assert_contains(test_read(test_scratch("rows.csv"), NULL), "tx,28000000000,31,");
}

static void count_batch(void *user, const char *task, size_t done, size_t total)
{
    (void)done, (void)total;
    *(int *)user -= strcmp(task, "calibrating") == 0;
}

static bool after_some_batches(void *user)
{
    return *(int *)user < 0;
}

static br_status stop_after(int batches, const char *path, br_error *err)
{
    const char *const keys[][2] = {{"array", "8"},
                                   {"calibrate.slots", "1200"},
                                   {"output", path},
                                   {"calibrate.frequencies", "[27e9, 28e9]"}};
    br_settings *settings;
    br_result *result = NULL;
    br_status status = br_settings_create(&settings, err);
    for (size_t i = 0; i < BR_COUNT(keys) && !status; i++)
        status = br_settings_set(settings, keys[i][0], keys[i][1], NULL, err);
    if (!status)
        status = br_job_calibrate(settings,
                                  &(br_monitor){.progress = count_batch,
                                                .should_stop = after_some_batches,
                                                .user = &batches},
                                  &result, err);
    br_result_destroy(result);
    br_settings_destroy(settings);
    return status;
}

static void an_interrupted_calibration_goes_on(void **state)
{
    (void)state;
    assert_fails(stop_after(10, test_scratch("long.json"), err), BR_STOPPED, "");
    assert_false(br_is_file(test_scratch("long.json")));
    assert_true(br_is_file(test_scratch("long.json.partial")));
    assert_refused(calibrate("long.json", SMALL), "--resume");
#define resume(...)                                                                                \
    calibrate("long.json", "--array", "8", "--set", "calibrate.frequencies=[27e9, 28e9]",          \
              "--resume", __VA_ARGS__)
    assert_refused(resume("--slots", "1300"), "other settings");
    const program_run run = resume("--slots", "1200");
    assert_exit(run, 0);
    assert_null(strstr(run.err, "27 GHz"));
    assert_between(program_number(run, "calibrations.1.slots"), 1150, 1200);
    /* The second start is paid for from the same budget. */
    assert_between(program_number(run, "calibrations.0.probes") -
                       program_number(run, "calibrations.1.probes"),
                   40, 120);
    assert_between(program_number(run, "phase_rms_deg"), 0, 1);
    assert_false(br_is_file(test_scratch("long.json.journal")));
}

/* Element 1 is inverted, so the boresight beam turns it by 180 degrees against the others. */
static const char *import_offsets(const char *name, const char *shifter)
{
    char text[256] = "element,phase_deg\n";
    for (int e = 0; e < 16; e++)
        sprintf(strchr(text, 0), "%d,%d\n", e, e == 1 ? 180 : 0);
    assert_exit(calibrate(name, "--import", test_write_text("offsets.csv", text), "--frequency",
                          "60.48GHz", "--set", shifter),
                0);
    return test_scratch(name);
}

static void beam_books_have_the_chips_layout(void **state)
{
    (void)state;
    const char *book = test_scratch("book.bin");
    const char *eder = import_offsets("eder.json", "calibrate.vector_modulator=true");
    assert_refused(beamrig("export", eder, "-o", book), "tx_array.driver");
    assert_refused(beamrig("export", eder, "-o", book, "--set", "tx_array.driver=adar1000"),
                   "4096 states");
    assert_exit(beamrig("export", eder, "-o", book, "--set", "tx_array.driver=eder60"), 0);
    size_t size;
    const uint8_t *ram = (uint8_t *)test_read(book, &size), *row = ram + 32 * 32;
    assert_int_equal(size, 2048);
    assert_int_equal(ram[0] << 8 | ram[1], 0x7DF); /* the wide beam has port 15 off */
    assert_int_equal((row[28] << 8 | row[29]) ^ (row[30] << 8 | row[31]), 0xFFF);
    assert_memory_equal(row, row + 30, 2);

    const char *adar = import_offsets("adar.json", "calibrate.states=128");
    assert_exit(
        beamrig("export", adar, "-o", book, "--beams", "1", "--set", "tx_array.driver=adar1000"),
        0);
    ram = (uint8_t *)test_read(book, &size);
    assert_int_equal(size, 4 * 2048);
    assert_int_equal(ram[0], 0xFF);
    assert_memory_equal(ram, ram + 3 * 2048 + 12, 3);
    assert_memory_not_equal(ram, ram + 4, 3);
    assert_exit(beamrig("export", adar, "--book", "-o", test_scratch("book.csv")), 0);
    assert_contains(test_read(test_scratch("book.csv"), NULL), "\n62,45,");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sixteen_slots_an_element_give_two_degrees),
        cmocka_unit_test(the_default_twin_gives_two_degrees_on_any_array),
        cmocka_unit_test(a_direct_path_does_not_flatter_a_calibration_by_power),
        cmocka_unit_test(a_rig_that_cannot_hold_phase_gets_power_only),
        cmocka_unit_test(both_ends_at_two_frequencies_from_the_near_field),
        cmocka_unit_test(a_run_takes_only_a_calibration_that_fits),
        cmocka_unit_test(a_run_refuses_a_table_that_the_air_or_its_own_check_contradicts),
        cmocka_unit_test(an_array_that_is_mostly_dead_gets_no_table),
        cmocka_unit_test(the_check_finds_drift),
        cmocka_unit_test(faults_are_found_survived_or_reported),
        cmocka_unit_test(stored_beams_are_measured),
        cmocka_unit_test(an_interrupted_calibration_goes_on),
        cmocka_unit_test(beam_books_have_the_chips_layout),
    };
    return run_tests_in(tests);
}
