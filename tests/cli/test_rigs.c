/* Rigs from YAML: the real drivers, through libuhd and libiio, on the twin. */
#include <glob.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/cli/program.h"
#include "tests/support/network.h"

#define RADIO "radio: {driver: usrp, carrier: 28 GHz, intermediate: 3 GHz}\n"
#define LIMIT "link: {max_tx_gain: 31.5}\n"
#define GPIO "tx_array: {driver: gpio}\n"

#define run_yaml(text, ...)                                                                        \
    beamrig("run", test_write_text("rig.yaml", text), "--overwrite", "-o", test_scratch("run"),    \
            "--json", __VA_ARGS__)

/* Unlike the default twin, a USRP delays its samples against its pins. */
static void every_example_closes_the_loop(void **state)
{
    glob_t found;
    (void)state;
    assert_int_equal(glob(test_source("examples/[bx][234]10-*.yaml"), 0, NULL, &found), 0);
    assert_true(found.gl_pathc >= 7);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        const program_run run =
            beamrig("run", found.gl_pathv[i], "--rehearse", "--profile=ideal", "--frames=4",
                    "--set=twin.delay=80", "--set=twin.antenna_delay=35", "--json", "--overwrite",
                    "-o", test_scratch("run"));
        assert_exit(run, 0);
        assert_contains(run.out, "\"origin\": \"twin\"");
        const double simulated = program_number(run, "methods.sweep.simulated_rate");
        assert_between(simulated, 1.8, 9); /* one antenna would give 1, and four at best 2.3 */
        assert_near(program_number(run, "methods.sweep.measured_rate"), simulated, 0.3);
    }
    globfree(&found);
}

/* Each driver, and the figures that make the twin's own array like it. */
static const struct {
    const char *shape, *driver, *alike, *method;
} arrays[] = {
    {"16x1", "eder60, bus: ftdi, pins: [0, 1, 2]",
     "vector_modulator: true, rows: 64, max_steps: 41", "ls"},
    {"16x1", "eder28, bus: ftdi, pins: [0, 1], first_entry: 1",
     "vector_modulator: true, rows: 64, max_steps: 41", "ls"},
    {"8x1", "adar1000, bus: 'spidev:a', pins: [0]", "bits: 7, rows: 121, max_steps: 2", "ls"},
    {"8x1", "adar1000-iio, bus: 'ip:board'", "bits: 7, rows: 121, max_steps: 0", "sweep"},
    {"16x1", "bbox, beams: 16", "index_only: true, rows: 16, max_steps: 0", "sweep"},
    {"16x1", "gpio", "index_only: true, rows: 64, max_steps: 81", "sweep"},
    {"16x1", "line, bus: 'tcp:board:5600', pins: [0]", "max_steps: 81", "ls"},
    {"16x1", "ris, bus: 'serial:port'", "bits: 1, mute: false, max_steps: 0, element_phase: 0",
     "sweep"},
};

/* BEAMRIG_RIG_FRAMES=500 gives the figures in docs/reference/hardware.md, after a full calibration.
 */
static void each_driver_measures_what_the_twin_alone_does(void **state)
{
    const char *frames = getenv("BEAMRIG_RIG_FRAMES");
    double rates[2] = {0};
    (void)state;
    for (size_t i = 0; i < BR_COUNT(arrays); i++) {
        const bool surface = !strncmp(arrays[i].driver, "ris", 3);
        char yaml[512], key[64];
        snprintf(key, sizeof key, "methods.%s.measured_rate", arrays[i].method);
        const bool twin_as_before = i && !strcmp(arrays[i].alike, arrays[i - 1].alike);
        for (int real = twin_as_before; real < 2; real++) {
            snprintf(yaml, sizeof yaml,
                     "%s" LIMIT "tx_array: {shape: %s, driver: %s}\ncalibrate: {%s}\n"
                     "twin: {model: x310, carrier: 28 GHz, array: {%s}}\n",
                     real ? RADIO "radio.rehearse: true\n" : "", arrays[i].shape,
                     real ? arrays[i].driver : "",
                     surface  ? "first: false"
                     : frames ? ""
                              : "slots: 256",
                     arrays[i].alike);
            const program_run run =
                run_yaml(yaml, "--method", arrays[i].method, "--frames", frames ? frames : "6");
            assert_exit(run, 0);
            rates[real] = program_number(run, key);
        }
        printf("%-12.*s %-5s twin %.3f, through the driver %.3f bit/s/Hz\n",
               (int)strcspn(arrays[i].driver, ","), arrays[i].driver, arrays[i].method, rates[0],
               rates[1]);
        assert_near(rates[1], rates[0], 0.2);
    }
}

static void two_stepping_arrays_share_one_usrp(void **state)
{
    (void)state;
    const program_run run =
        run_yaml(RADIO LIMIT "tx_array: {driver: line, shape: 4, bus: 'tcp:a:1', pins: [0]}\n"
                             "rx_array: {driver: eder28, bus: ftdi, pins: [3, 4, 5]}\n",
                 "--rehearse", "--profile=ideal", "--method=ls", "--frames=4");
    assert_exit(run, 0);
    assert_between(program_number(run, "methods.ls.measured_rate"),
                   0.9 * program_number(run, "bound_rate"), 9);
}

static void spi_on_the_usrp_pins_reaches_a_chip(void **state)
{
    (void)state;
    const program_run run =
        run_yaml(RADIO LIMIT "tx_array: {driver: adar1000, bus: usrp}\n", "--rehearse",
                 "--profile=ideal", "--method=sweep", "--frames=3");
    assert_exit(run, 0);
    assert_near(program_number(run, "methods.sweep.measured_rate"),
                program_number(run, "methods.sweep.simulated_rate"), 0.2);
}

static void mistakes_name_the_file_line_and_key(void **state)
{
    static const char *const cases[][2] = {
        {"radio: {driver: usrp}\n" LIMIT GPIO, "radio.carrier: a run on a USRP needs"},
        {RADIO GPIO, "link.max_tx_gain: a run on a USRP needs"},
        {RADIO LIMIT, "has no array"},
        {RADIO LIMIT GPIO "rx_array:\n  bus: ftdi\n",
         "rig.yaml:5: rx_array.bus: the array has no driver"},
        {RADIO LIMIT "tx_array:\n  driver: eder60\n  bus: usb\n",
         "rig.yaml:5: tx_array.bus: the driver eder60 takes"},
        {RADIO LIMIT GPIO "rx_array: {driver: gpio, pins: [7, 5]}\n",
         "rig.yaml:4: rx_array.pins: pin 5 also serves"},
        {RADIO LIMIT
         "tx_array: {driver: eder60, bus: ftdi}\nrx_array: {driver: eder60, bus: ftdi}\n",
         "both ends"},
        {RADIO LIMIT "tx_array: {driver: gpio, pins: [12]}\n",
         "rig.yaml:3: tx_array.pins: the X310 twin has pins 0 to 11"},
        {RADIO LIMIT GPIO "radio.rx.antenna: J1\n",
         "rig.yaml:4: radio.rx.antenna: the X310 twin has no J1"},
        {RADIO LIMIT GPIO "radio.sample_rate: 48 MHz\n",
         "rig.yaml:4: radio.sample_rate: the X310 twin cannot"},
        {RADIO LIMIT GPIO "tx_array.vendor_beams: true\n",
         "rig.yaml:4: tx_array.vendor_beams: only for the drivers eder60 and eder28"},
        {RADIO LIMIT "tx_array: {driver: eder60, bus: ftdi, beams: 8}\n",
         "rig.yaml:3: tx_array.beams: only for the drivers gpio and bbox"},
        {"pnr: 20\n", "radio.driver: usrp"},
    };
    (void)state;
    for (size_t i = 0; i < BR_COUNT(cases); i++)
        assert_refused(run_yaml(cases[i][0], "--rehearse"), cases[i][1]);
    assert_refused(run_yaml("radio: {args: type=x300}\n", "--frames=1"),
                   "rig.yaml:1: radio.args: needs radio.driver: usrp");
    assert_refused(run_yaml(GPIO, "--frames=1"), "tx_array.driver: needs radio.driver: usrp");

    /* Another driver's key is harmless at its default. */
    assert_exit(
        run_yaml(RADIO LIMIT GPIO "tx_array.vendor_beams: false\n", "--rehearse", "--frames=1"), 0);
}

/* The array is silent, so a run that had sent anything would fail in another way. */
static void a_method_that_the_array_cannot_do_is_refused_before_sending(void **state)
{
    (void)state;
    const char *stored = RADIO LIMIT GPIO "twin: {faults: [{kind: silent, end: tx}]}\n";
    assert_exit(run_yaml(stored, "--rehearse", "--method", "sweep"), 1);
    assert_refused(run_yaml(stored, "--rehearse", "--method", "omp"), "omp");
    assert_refused(run_yaml(RADIO LIMIT "tx_array: {driver: eder28, bus: ftdi}\n"
                                        "twin: {faults: [{kind: silent, end: tx}]}\n",
                            "--rehearse", "--method", "ls"),
                   "ls");
}

static void the_bring_up_runs_first_and_not_in_a_rehearsal(void **state)
{
    const char *yaml =
        RADIO LIMIT "radio.args: type=absent\n"
                    "tx_array: {driver: gpio, bring_up: [sh, -c, 'echo $0; exit $1', 'a; b', 4]}\n";
    (void)state;
    program_run run = run_yaml(yaml, "--frames=1");
    assert_exit(run, 1);
    assert_contains(run.err, "sh: a; b");
    assert_contains(run.err, "tx_array.bring_up: sh: exit status 4");
    assert_null(strstr(run.err, "UHD"));
    run = run_yaml(yaml, "--set", "tx_array.bring_up=true");
    assert_exit(run, 1);
    assert_contains(run.err, "not found");
    assert_exit(run_yaml(yaml, "--frames=1", "--rehearse"), 0);
}

/* Not a rehearsal: libuhd finds the twin's module by itself, and the example is the array. */
static program_run run_until(int signal, const char *on_crash)
{
    char yaml[2048];
    snprintf(yaml, sizeof yaml,
             RADIO LIMIT "radio.args: type=beamrig,clock=virtual\nmethods: sweep\n"
                         "tx_array: {driver: line, timeout: 60, command: ['%s', --elements, 2],\n"
                         "           on_crash: [%s]}\n",
             test_source("examples/line_array.py"), on_crash);
    setenv("UHD_MODULE_PATH", TWIN_MODULE, 1);
    const program_run run = beamrig_start("run", test_write_text("rig.yaml", yaml), "--frames",
                                          "1000000", "--overwrite", "-o", test_scratch("run"));
    unsetenv("UHD_MODULE_PATH");
    if (signal) {
        program_await(run, "running frames");
        kill(run.pid, signal);
    }
    return program_wait(run);
}

static void a_signal_switches_the_array_off(void **state)
{
    const int signals[] = {SIGINT, SIGTERM, SIGHUP, SIGXCPU};
    (void)state;
    for (size_t i = 0; i < BR_COUNT(signals); i++) {
        const program_run run = run_until(signals[i], "echo, crashed");
        assert_contains(run.err, "off\noff\n"); /* for OFF, and then for the end of its input */
        assert_null(strstr(run.err, "crashed"));
    }
}

static void on_crash_runs_after_a_kill(void **state)
{
    (void)state;
    program_await(run_until(SIGKILL, "echo, 'crashed $HOME; *'"), "crashed $HOME; *\n");
    assert_refused(run_until(0, "./absent"), "tx_array.on_crash: ./absent is not a program");
    assert_refused(run_until(0, "/"), "/ is not a program");
}

static void other_runs_do_not_load_libuhd(void **state)
{
    (void)state;
    setenv("LD_DEBUG", "files", 1);
    const program_run run = run_yaml("array: 4\nmethods: sweep\n", "--frames=1");
    unsetenv("LD_DEBUG");
    assert_contains(run.err, "libliquid");
    assert_null(strstr(run.err, "libuhd"));
    assert_null(strstr(run.err, "libiio"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_example_closes_the_loop),
        cmocka_unit_test(each_driver_measures_what_the_twin_alone_does),
        cmocka_unit_test(two_stepping_arrays_share_one_usrp),
        cmocka_unit_test(spi_on_the_usrp_pins_reaches_a_chip),
        cmocka_unit_test(mistakes_name_the_file_line_and_key),
        cmocka_unit_test(a_method_that_the_array_cannot_do_is_refused_before_sending),
        cmocka_unit_test(the_bring_up_runs_first_and_not_in_a_rehearsal),
        cmocka_unit_test(a_signal_switches_the_array_off),
        cmocka_unit_test(on_crash_runs_after_a_kill),
        cmocka_unit_test(other_runs_do_not_load_libuhd),
    };
    test_isolate_network();
    return run_tests_in(tests);
}
