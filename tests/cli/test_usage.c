#include <string.h>

#include "tests/cli/program.h"

static void overview_lists_commands(void **state)
{
    (void)state;
    assert_contains(beamrig("--help").out, "  settings ");
    assert_contains(beamrig("--version").out, "beamrig 0.");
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
    assert_refused(beamrig("settings", "extra"), "unexpected argument 'extra'");
}

static void bad_file_names_line_and_cause(void **state)
{
    (void)state;
    const program_run run = beamrig("settings", "-c", test_write_text("a.yaml", "pnr: 3\nsede: 4"));
    assert_refused(run, "a.yaml:2: unknown key 'sede'; did you mean 'seed'?");
    assert_string_equal(run.out, "");
    assert_refused(beamrig("settings", "-c", test_scratch("none.yaml")), "none.yaml: No such file");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(overview_lists_commands),
        cmocka_unit_test(bad_flags_exit_2),
        cmocka_unit_test(bad_file_names_line_and_cause),
    };
    return run_tests_in(tests);
}
