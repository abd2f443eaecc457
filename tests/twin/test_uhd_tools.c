/* Ettus's own programs, unchanged, on the twin's UHD module. */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "radio/module.h"
#include "tests/support/network.h"
#include "tests/support/support.h"
#include "transport/program.h"

#define EXAMPLE(name) ("/usr/libexec/uhd/examples/" name)

static char output[1 << 16];

static void keep(void *context, const char *line)
{
    (void)context;
    snprintf(output + strlen(output), sizeof output - strlen(output), "%s\n", line);
}

static void run(const char *const *argv)
{
#ifdef __SANITIZE_ADDRESS__
    test_skip("a module built with sanitizers cannot load into Ettus's programs");
#endif
    if (access(argv[0], X_OK))
        test_skip("UHD's programs are not installed");
    output[0] = '\0';
    assert_ok(br_program_run(argv, 120, &(br_monitor){.note = keep}, err));
}
#define RUN(program, ...) run((const char *[]){program, "--args", __VA_ARGS__, NULL})

static double number_after(const char *label)
{
    assert_contains(output, label);
    return strtod(strstr(output, label) + strlen(label), NULL);
}

static void probe_lists_the_model(void **state)
{
    (void)state;
    RUN("/usr/bin/uhd_usrp_probe", "type=beamrig,model=b210");
    assert_contains(output, "Mboard: B210 twin");
    assert_contains(output, "Gain range PGA0: 0.0 to 76.0");
}

static void samples_reach_a_file(void **state)
{
    (void)state;
    const char *path = test_scratch("samples.dat");
    RUN(EXAMPLE("rx_samples_to_file"), "type=beamrig,clock=virtual", "--rate", "1e6", "--freq",
        "2e9", "--nsamps", "50000", "--setup", "0", "--file", path);
    size_t size;
    const int16_t *parts = (const int16_t *)(void *)test_read(path, &size);
    assert_int_equal(size, 4 * 50000);
    double power = 0;
    for (size_t i = 0; i < size / 2; i++)
        power += pow(parts[i] / 32767.0, 2) / 50000;
    assert_near(br_db(power), -42, 0.3); /* the DC offset */
}

static void both_directions_stream(void **state)
{
    (void)state;
    RUN(EXAMPLE("benchmark_rate"), "type=beamrig", "--rx_rate", "2e5", "--tx_rate", "2e5",
        "--duration", "0.5");
    assert_between(number_after("Num received samples:"), 1, INFINITY);
    assert_between(number_after("Num transmitted samples:"), 1, INFINITY);
    assert_near(number_after("Num sequence errors (Rx):"), 0, 0);
}

static void pins_follow_the_atr_state(void **state)
{
    (void)state;
    RUN(EXAMPLE("gpio"), "type=beamrig", "--dwell", "0.1");
    assert_contains(output, "All tests passed!");
}

static void timed_commands_wait_for_their_time(void **state)
{
    (void)state;
    RUN(EXAMPLE("test_timed_commands"), "type=beamrig,clock=virtual");
    assert_near(number_after("Difference of response time 1:"), 0, 0.02);
    assert_near(number_after("Difference of response time 2:"), 0, 0.02);
    assert_near(number_after("Difference between stream time and first packet:"), 0, 0.02);
}

int main(void)
{
    char module[PATH_MAX];
    test_isolate_network();
    br_module_path("twin", module, sizeof module);
    setenv("UHD_MODULE_PATH", module, 1);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(probe_lists_the_model),
        cmocka_unit_test(samples_reach_a_file),
        cmocka_unit_test(both_directions_stream),
        cmocka_unit_test(pins_follow_the_atr_state),
        cmocka_unit_test(timed_commands_wait_for_their_time),
    };
    return run_tests_in(tests);
}
