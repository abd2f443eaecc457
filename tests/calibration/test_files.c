#include <stdio.h>
#include <string.h>

#include "base/rng.h"
#include "base/vector.h"
#include "calibration/export.h"
#include "calibration/import.h"
#include "formats/file.h"
#include "formats/touchstone.h"
#include "tests/calibration/arrays.h"
#include "tests/support/support.h"

static br_calibrations all, again; /* too large for the stack of a sanitizer build */
static const double frequency = 28e9;

static int empty(void **state)
{
    (void)state;
    br_calibrations_free(&all);
    br_calibrations_free(&again);
    return 0;
}

static br_conditions conditions_of(size_t elements, size_t states)
{
    return (br_conditions){"chip",  "7", {elements, 1, 0.5}, states, BR_RX, frequency, "51",
                           "plain", 25};
}

static br_import_config plain_import(size_t elements, size_t states)
{
    return (br_import_config){.entry.conditions = conditions_of(elements, states),
                              .frequency_count = 1,
                              .frequencies = &frequency,
                              .health = br_health_defaults()};
}

static const br_table *import_text(const char *text, br_import_config config)
{
    empty(NULL);
    assert_ok(br_import(test_write_text("lab.csv", text), &config, &all, err));
    return all.entries[0].result.table;
}

static void refuse_text(const char *text, const char *message)
{
    const br_import_config config = plain_import(2, 4);
    assert_fails(br_import(test_write_text("bad.csv", text), &config, &all, err), BR_INPUT,
                 message);
}

static void add_faulty(br_end end, double hertz, size_t states)
{
    br_calibration entry = {.conditions = conditions_of(4, states),
                            .result.table = faulty_array(4, states, 1, end)};
    entry.conditions.end = end;
    entry.conditions.frequency = hertz;
    br_table_scale(entry.result.table, 2, 0);
    entry.result.table->deviation[1] = 0.02f;
    assert_ok(br_table_finish(entry.result.table, br_health_defaults(), err));
    assert_ok(br_calibrations_put(&all, &entry, err));
}

static void assert_same_tables(double tolerance)
{
    assert_int_equal(again.count, all.count);
    for (size_t i = 0; i < all.count; i++) {
        const br_table *a = all.entries[i].result.table, *b = again.entries[i].result.table;
        assert_int_equal(again.entries[i].conditions.end, all.entries[i].conditions.end);
        assert_near(again.entries[i].conditions.frequency, all.entries[i].conditions.frequency, 0);
        assert_int_equal(b->health[2], BR_ELEMENT_DEAD);
        assert_near(b->deviation[1], a->deviation[1], tolerance);
        for (size_t s = 0; s < a->elements * a->states; s++)
            assert_near(cabsf(a->response[s] - b->response[s]), 0, tolerance);
    }
}

static void tables_survive_the_file_and_the_csv(void **state)
{
    add_faulty(BR_TX, 58.32e9, 64);
    add_faulty(BR_RX, 58.32e9, 4096);
    add_faulty(BR_TX, 60.48e9, 64);
    assert_ok(br_calibrations_write(test_scratch("a.json"), &all, err));
    assert_ok(br_calibrations_read(test_scratch("a.json"), &again, err));
    assert_same_tables(2e-6);
    br_calibrations_free(&again);

    const br_import_config config = plain_import(1, 2);
    assert_ok(br_export_csv(test_scratch("a.csv"), all.entries, all.count, err));
    assert_ok(br_import(test_scratch("a.csv"), &config, &again, err));
    assert_same_tables(1e-4);
    assert_true(br_is_vector_modulator(again.entries[1].result.table->nominal, 4096));
    empty(state);
}

static void the_first_format_still_opens(void **state)
{
    assert_ok(
        br_calibrations_read(test_source("tests/calibration/fixtures/version1.json"), &all, err));
    const br_calibration *entry = all.entries;
    assert_string_equal(entry->conditions.model, "twin");
    assert_near(entry->conditions.temperature, 31, 0);
    assert_int_equal(entry->result.table->states, 4);
    assert_near(br_degrees(cargf(entry->result.table->error[1])), 77.8, 0.01);
    empty(state);
}

static void damaged_files_are_refused(void **state)
{
    const char *const changes[][3] = {
        {"\"version\": 1", "\"version\": 2", "format version 2"},
        {"\"columns\": 2", "\"columns\": 3", "lists 2 elements for an array of 3"},
        {"\"states\": 4", "\"states\": 5", "\"nominal\" is missing"},
        {"\"good\"", "\"fine\"", "element 0: \"health\""},
        {"beamrig cal", "another cal", "not a calibration file"},
    };
    for (size_t i = 0; i < BR_COUNT(changes); i++) {
        char *text = test_read(test_source("tests/calibration/fixtures/version1.json"), NULL);
        memcpy(strstr(text, changes[i][0]), changes[i][1], strlen(changes[i][1]));
        assert_fails(br_calibrations_read(test_write_text("bad.json", text), &all, err), BR_INPUT,
                     changes[i][2]);
    }
    empty(state);
}

static void a_surface_fits_its_serial_number_with_the_label_too(void **state)
{
    const br_calibration *found;
    const char *path = test_scratch("surface.json");
    add_faulty(BR_RX, 28e9, 8);
    br_conditions rig = conditions_of(4, 8), *held = &all.entries[0].conditions;
    snprintf(held->serial, sizeof held->serial, "SerNo:  12");
    assert_ok(br_calibrations_write(path, &all, err));
    br_calibrations_free(&all);
    assert_ok(br_calibrations_read(path, &all, err));
    snprintf(rig.serial, sizeof rig.serial, "12");
    assert_ok(br_calibrations_find(&all, &rig, (br_tolerance){0, 10}, &found, err));
    snprintf(rig.serial, sizeof rig.serial, "2");
    assert_fails(br_calibrations_find(&all, &rig, (br_tolerance){0, 10}, &found, err), BR_INPUT,
                 "serial");
    empty(state);
}

static void only_a_calibration_that_fits_is_found(void **state)
{
    add_faulty(BR_RX, 27e9, 8);
    add_faulty(BR_RX, 28e9, 8);
    br_conditions rigs[9];
    for (size_t i = 0; i < BR_COUNT(rigs); i++)
        rigs[i] = conditions_of(4, 8);
    rigs[0].end = BR_TX;
    rigs[1].geometry = (br_geometry){2, 2, 0.5};
    rigs[2].states = 64;
    rigs[3].serial[0] = '8';
    rigs[4].frequency = 28.1e9;
    rigs[5].gain[0] = '6';
    rigs[6].temperature = 40;
    rigs[7].wiring[0] = 'm';
    const char *const causes[] = {"direction tx", "4x1 array",    "8 states", "serial",
                                  "28 GHz",       "gain setting", "25 C",     "wiring"};
    const br_tolerance tolerance = {1e-3, 10};
    const br_calibration *found;
    for (size_t i = 0; i < BR_COUNT(causes); i++)
        assert_fails(br_calibrations_find(&all, &rigs[i], tolerance, &found, err), BR_INPUT,
                     causes[i]);
    rigs[8].frequency = 28.01e9;
    rigs[8].temperature = NAN;
    assert_ok(br_calibrations_find(&all, &rigs[8], tolerance, &found, err));
    assert_ptr_equal(found, &all.entries[1]);
    empty(state);
}

static void tables_are_read_as_labs_write_them(void **state)
{
    const br_table *table = import_text(
        "\xEF\xBB\xBFOffsets\r\nElement;Gain (dB);Phase (deg)\r\n2;0,0;90,5\r\n\r\n1;0;0\r\n",
        plain_import(9, 4));
    assert_int_equal(table->elements, 2);
    assert_near(br_degrees(cargf(table->response[4 + 1])), -179.5, 1e-3);

    table = import_text("state,phase_deg\n0,0\n1,-90\n2,-180\n3,-270\n", plain_import(3, 64));
    assert_int_equal(table->elements * table->states, 12);
    assert_near(cabsf(table->error[2]), 1, 1e-5); /* a phase that falls with the code is no fault */

    table = import_text("element,amplitude,phase\n-,dB,rad\n0,0,0\n1,-20,1\n", plain_import(2, 4));
    assert_near(cabsf(table->error[1] / table->error[0] - 0.1f * br_phasor(1)), 0, 1e-5);

    refuse_text("element,phase_deg\n0,1\n2,5\n", "element 1 is missing");
    refuse_text("element,phase_deg\n0,1\n1,5\n1,6\n", "repeats an element");
    refuse_text("element,state,phase_deg\n0,0,1\n0,1,1\n1,0,5\n", "need 4");
    refuse_text("element,gain,phase_deg\n0,1,0\n1,1,0\n", "needs a unit");
    refuse_text("element,phase_deg\n0,1\n1,x\n", "bad.csv:3");
    refuse_text("frequency,element,phase_deg\n28,0,1\n28,1,2\n", "frequency_ghz");
    refuse_text("element,phase\n0,0\n1,1.57\n", "degrees or radians");
    refuse_text("re0,im0,re1,im1,db\n1,0,0.5,0,1\n", "all of one size");
    refuse_text("code0,code1,db\n0,0,1\n0,2,2\n2,0,2\n2,2,1\n0,0,1\n0,2,2\n2,0,2\n2,2,1\n",
                "mirror image");
    refuse_text("code0,code1,db\n0,9,1\n", "bad.csv:2: 9 is no code");
    refuse_text("code0,code2,db\n0,1,1\n", "element 1 has no column");
    empty(state);
}

static void one_hadamard_set_from_a_network_analyser_is_enough(void **state)
{
    const br_table *table = import_text("Phase 1 (deg),Phase 2 (deg),re,im\n0,0,1,1\n0,180,1,-1\n",
                                        plain_import(1, 64));
    assert_near(br_degrees(cargf(table->error[1] / table->error[0])), 90, 0.01);
    assert_true(isnan(table->error_deviation[0]));
    empty(state);
}

static void power_meter_readings_are_solved_despite_a_typing_error(void **state)
{
    enum { ELEMENTS = 4, PROBES = 160 };
    br_table *truth = faulty_array(ELEMENTS, 16, 0, 5);
    br_code codes[PROBES * ELEMENTS];
    br_cf values[PROBES];
    br_readings readings = {.elements = ELEMENTS, .codes = codes, .values = values};
    br_rng rng = br_rng_stream(1, "codes");
    for (size_t i = 0; i < BR_COUNT(codes); i++)
        codes[i] = (br_code)br_rng_below(&rng, 16);
    measure(truth, (slot_rig){.probes = PROBES, .pnr_db = 35, .slip_deg = -1}, &readings);
    values[10] *= 3;
    char text[PROBES * 32] = "code0,code1,code2,code3,Power (dBm)\n";
    for (const br_code *c = codes; c < codes + BR_COUNT(codes); c += ELEMENTS)
        sprintf(strchr(text, 0), "%d,%d,%d,%d,%.2f\n", c[0], c[1], c[2], c[3],
                br_db(br_power(values[(c - codes) / ELEMENTS])) - 70);
    assert_between(
        br_table_mismatch(import_text(text, plain_import(1, 16)), truth->error).phase_rms_deg, 0,
        0.5);
    assert_between(all.entries[0].result.check.error_db, -40, -28);
    br_table_destroy(truth);
    empty(state);
}

static void touchstone_forms_agree(void **state)
{
    const char *const forms[] = {
        "! VNA\n# Hz S RI R 50\n1e9 0 0 1 0 9 9 0 0\n3e9 0 0 0 0.5 9 9 0 0 ! end\n",
        "#mhz s db r 50\r\n1000 0 0 0 0\r\n 9 9 0 0\r\n3000 0 0 -6.0206 90 9 9 0 0\r\n1000 1 2 3 "
        "4\r\n",
        "[Version] 2.0\n#\n[Two-Port Data Order] 12_21\n[Network Data]\n1 0 0 9 9 1 0 0 0\n3 0 0 9 "
        "9 .5 90 0 0\n[End]\n",
    };
    br_cf s21;
    for (size_t i = 0; i < BR_COUNT(forms); i++) {
        assert_ok(
            br_touchstone_s21(test_write_text("a.s2p", forms[i]), &(double){2e9}, 1, &s21, err));
        assert_near(cabsf(s21 - 0.75f * br_phasor(BR_PI / 4)), 0, 1e-5);
    }
    assert_fails(br_touchstone_s21(test_scratch("a.s2p"), &frequency, 1, &s21, err), BR_INPUT,
                 "sweeps 1 to 3 GHz");
    assert_fails(
        br_touchstone_s21(test_write_text("b.s2p", "#\n1 2 x\n"), &frequency, 1, &s21, err),
        BR_INPUT, "b.s2p:2");

    assert_ok(br_folder_create(test_scratch("vna"), err));
    for (int i = 0; i < 4; i++) {
        char name[64], text[64];
        snprintf(name, sizeof name, "vna/28GHz_ch%de%d.s2p", 1 + i / 2, i % 2);
        snprintf(text, sizeof text, "28 0 0 1 %d 0 0 0 0\n", 180 * (i % 2) + 30 * (i / 2));
        test_write_text(name, text);
    }
    const br_import_config config = plain_import(1, 64);
    assert_ok(br_import(test_scratch("vna"), &config, &all, err));
    assert_near(br_degrees(cargf(all.entries[0].result.table->response[3])), -150, 1e-3);
    empty(state);
}

static void the_measured_shifters_two_forms_agree(void **state)
{
    br_import_config config = plain_import(1, 64);
    config.frequencies = &(double){5.8e9};
    assert_ok(br_import(test_data("arrays/phase_shifter"), &config, &all, err));
    assert_ok(br_import(test_data("arrays/phase_shifter/s21_5p8GHz.csv"), &config, &again, err));
    const br_cf *swept = all.entries[0].result.table->response,
                *listed = again.entries[0].result.table->response;
    assert_near(cabsf(swept[1] / swept[0] - listed[21] / listed[0]), 0, 0.02);
    assert_near(cabsf(swept[2] / swept[0] - listed[43] / listed[0]), 0, 0.02);
    empty(state);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tables_survive_the_file_and_the_csv),
        cmocka_unit_test(the_first_format_still_opens),
        cmocka_unit_test(damaged_files_are_refused),
        cmocka_unit_test(only_a_calibration_that_fits_is_found),
        cmocka_unit_test(a_surface_fits_its_serial_number_with_the_label_too),
        cmocka_unit_test(tables_are_read_as_labs_write_them),
        cmocka_unit_test(one_hadamard_set_from_a_network_analyser_is_enough),
        cmocka_unit_test(power_meter_readings_are_solved_despite_a_typing_error),
        cmocka_unit_test(touchstone_forms_agree),
        cmocka_unit_test(the_measured_shifters_two_forms_agree),
    };
    return run_tests_in(tests);
}
