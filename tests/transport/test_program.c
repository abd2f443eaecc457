#include <stdio.h>
#include <string.h>

#include "tests/support/support.h"
#include "transport/program.h"

#define ARGV(...) ((const char *const[]){__VA_ARGS__, NULL})

static void keep(void *user, const char *text)
{
    sprintf((char *)user + strlen(user), "%s|", text);
}

static bool always(void *user)
{
    return !user;
}

static void arguments_stay_text_and_output_becomes_notes(void **state)
{
    char notes[256] = "";
    (void)state;
    assert_ok(br_program_run(ARGV("printf", "%s\\n", "$HOME; *", "two"), 60,
                             &(br_monitor){.note = keep, .user = notes}, err));
    assert_string_equal(notes, "printf: $HOME; *|printf: two|");
    assert_ok(br_program_run(ARGV("cat"), 60, NULL, err));
}

static void each_way_to_fail_is_named(void **state)
{
    (void)state;
    assert_fails(br_program_run(ARGV("sh", "-c", "exit 3"), 60, NULL, err), BR_DEVICE,
                 "exit status 3");
    assert_fails(br_program_run(ARGV("sh", "-c", "kill $$"), 60, NULL, err), BR_DEVICE,
                 "Terminated");
    assert_fails(br_program_run(ARGV(test_scratch("absent")), 60, NULL, err), BR_DEVICE, "absent");
    assert_fails(br_program_run(ARGV("sleep", "60"), 0.05, NULL, err), BR_TIMEOUT, "still running");
    assert_fails(br_program_run(ARGV("sleep", "60"), 60, &(br_monitor){.should_stop = always}, err),
                 BR_STOPPED, "stopped");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(arguments_stay_text_and_output_becomes_notes),
        cmocka_unit_test(each_way_to_fail_is_named),
    };
    return run_tests_in(tests);
}
