#include <stdio.h>
#include <string.h>

#include "tests/cli/program.h"

static void overview_lists_commands(void **state)
{
    (void)state;
    assert_contains(beamrig("--help").out, "  settings ");
    assert_contains(beamrig("--version").out, "beamrig 0.");
    assert_contains(beamrig("replay", "--help").out, "PNR; unset, as recorded\n");
    assert_refused(beamrig("setings"), "did you mean 'settings'");
}

static void bad_flags_exit_2(void **state)
{
    (void)state;
    assert_refused(beamrig("settings", "--sede", "3"), "did you mean --seed");
    assert_refused(beamrig("settings", "-z"), "unknown flag -z");
    assert_refused(beamrig("settings", "--seed"), "--seed needs a value");
    assert_refused(beamrig("settings", "--seed", "--json"), "--seed needs a value");
    assert_refused(beamrig("settings", "--seed", "-1"), "--seed: '-1' is not a whole number");
    assert_refused(beamrig("settings", "--json=1"), "takes no value");
    assert_refused(beamrig("settings", "--set", "pnr"), "KEY=VALUE");
    assert_refused(beamrig("settings", "--set", "pnr=high"), "--set: pnr: 'high' is not a number");
    assert_refused(beamrig("settings", test_write_text("empty.yaml", ""), "extra"),
                   "unexpected argument 'extra'");
}

static void bad_file_names_line_and_cause(void **state)
{
    (void)state;
    const program_run run = beamrig("settings", "-c", test_write_text("a.yaml", "pnr: 3\nsede: 4"));
    assert_refused(run, "a.yaml:2: unknown key 'sede'; did you mean 'seed'?");
    assert_string_equal(run.out, "");
    assert_refused(beamrig("settings", "-c", test_scratch("none.yaml")), "none.yaml: No such file");
}

static void flags_override_the_file_wherever_they_stand(void **state)
{
    (void)state;
    const char *file = test_write_text("b.yaml", "seed: 5\npnr: 3\nmethods: [ls, omp]");
    const program_run run = beamrig("settings", "--seed", "6", file, "--set", "snr=-4");
    assert_contains(run.out, "seed: 6 ");
    assert_contains(run.out, "pnr: 3 ");
    assert_contains(run.out, "snr: -4 ");
    assert_contains(run.out, "methods: [ls, omp] ");
}

/* Help looks up each flag's key, so this finds a flag whose key does not exist. */
static void every_command_has_whole_help(void **state)
{
    (void)state;
    const char *line = strstr(beamrig("--help").out, "Commands:\n") + strlen("Commands:\n");
    const char *manual = beamrig("--man").out, *completion = beamrig("--bash-completion").out;
    for (; *line == ' '; line = strchr(line, '\n') + 1) {
        char name[32];
        snprintf(name, sizeof name, "%.*s", (int)(strstr(line + 2, "  ") - line - 2), line + 2);
        assert_contains(manual, name);
        assert_contains(completion, name);
        char *second = strchr(name, ' ');
        if (second)
            *second++ = '\0';
        const program_run run = second ? beamrig(name, second, "--help") : beamrig(name, "--help");
        assert_exit(run, 0);
        assert_contains(run.out, "Example:\n  ");
        assert_null(strstr(run.out, "unknown key"));
    }
}

static void names_and_shapes_read_as_people_type_them(void **state)
{
    (void)state;
    const char *file = test_write_text(
        "typed.yaml", "Array: 4 × 2\nMETHODS: [LS, Omp]\nData: Scene:Block,Users=4\n");
    const program_run run = beamrig("eval", "-c", file, "--json");
    assert_exit(run, 0);
    assert_near(program_number(run, "methods.ls.probes"), 8, 0);
    assert_between(program_number(run, "methods.omp.share"), 0.5, 1);
}

static void settings_show_the_chosen_drivers_defaults(void **state)
{
    (void)state;
    const char *out = beamrig("settings", "--set", "radio.driver=usrp", "--set",
                              "rx_array.driver=eder60", "--set", "radio.timeout=5")
                          .out;
    assert_contains(out, "\nradio.lock_interval: 0.05  (");
    assert_contains(out, "\nradio.tx.invert: false  (");
    assert_contains(out, "\nradio.timeout: 5  (as set");
    assert_contains(out, "\nrx_array.first_entry: 0  (");
    assert_contains(out, "\ntx_array.first_entry:  (");
    /* The device or the chip chooses these. */
    assert_contains(out, "\nradio.sample_rate:  (");
    assert_contains(out, "\nrx_array.step_config:  (");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_and_shapes_read_as_people_type_them),
        cmocka_unit_test(overview_lists_commands),
        cmocka_unit_test(bad_flags_exit_2),
        cmocka_unit_test(flags_override_the_file_wherever_they_stand),
        cmocka_unit_test(every_command_has_whole_help),
        cmocka_unit_test(bad_file_names_line_and_cause),
        cmocka_unit_test(settings_show_the_chosen_drivers_defaults),
    };
    return run_tests_in(tests);
}
