/* A refusal names its true cause and the key at fault, and a rig's file gives its array. */
#include <string.h>

#include "tests/cli/program.h"

#define run_ls(...)                                                                                \
    beamrig("run", "--array=16", "--method=ls", "--frames=2", "--overwrite", "-o",                 \
            test_scratch("run"), __VA_ARGS__)

static void an_offset_past_the_search_is_not_called_silence(void **state)
{
    (void)state;
    const program_run run = run_ls("--set=twin.carrier=60e9", "--set=twin.carrier_offset=40");
    assert_exit(run, 1);
    assert_contains(run.err, "a signal arrives");
    assert_contains(run.err, "link.max_offset");
    assert_exit(run_ls("--set=twin.carrier=60e9", "--set=twin.carrier_offset=40",
                       "--set=link.max_offset=50"),
                0);
}

static void a_slot_that_does_not_fit_names_keys_that_work(void **state)
{
    (void)state;
    const char *rate = "--set=twin.sample_rate=1.005e9";
    assert_refused(run_ls(rate), "set link.slot_guard to 134 and link.slot_fft to 160");
    assert_exit(run_ls(rate, "--set=link.slot_guard=134", "--set=link.slot_fft=160"), 0);
    assert_refused(run_ls("--set=link.slot_guard=100"), "raise link.slot_fft to 128");
    assert_refused(run_ls("--set=link.slot_fft=100"), "link.slot_fft is 100");
    assert_refused(run_ls("--set=link.payload_guard=300"), "raise link.payload_fft to 320");
}

static void an_array_without_timed_steps_is_said_to_lack_them(void **state)
{
    (void)state;
    assert_refused(run_ls("--set=twin.array.max_steps=0"), "cannot change beams within a burst");
    assert_refused(run_ls("--set=twin.array.max_steps=0", "--profile=ideal"),
                   "cannot change beams within a burst");
}

static void degrees_may_be_written_with_their_sign(void **state)
{
    (void)state;
    assert_exit(beamrig("settings", test_write_text("warm.yaml", "temperature: 31 °C\n")), 0);
    assert_refused(beamrig("settings", test_write_text("warm.yaml", "temperature: 88 °F\n")),
                   "temperature: '88 °F'");
}

static void train_and_eval_take_the_array_of_the_rig(void **state)
{
    (void)state;
    const char *data = "--data=scene:street,users=20", *model = test_scratch("m.safetensors");
    const char *rig = test_write_text("rig.yaml", "rx_array: {shape: 4x2}\n");
    assert_contains(beamrig("train", "hybrid", "-c", rig, data, "--steps=2", "-o", model).out,
                    "4x2, 8 probes");
    assert_contains(beamrig("eval", "-c", rig, data, "--method=ls").out, " 4x2 array");
    assert_contains(beamrig("eval", "-c", rig, data, "--method=ls", "--array=8").out, " 8x1 array");
    rig = test_write_text("rig.yaml", "tx_array: {driver: bbox}\n");
    assert_contains(beamrig("eval", "-c", rig, data, "--method=ls").out, " 4x4 array");
    rig = test_write_text("rig.yaml", "tx_array: {shape: 4}\nrun.emulate: 16\n");
    assert_contains(beamrig("eval", "-c", rig, data, "--method=ls").out, " 16x1 array");
    rig = test_write_text("rig.yaml", "tx_array: {shape: 4x2}\nrx_array: {shape: 8}\n");
    assert_refused(beamrig("eval", "-c", rig, data, "--method=ls"), "choose one with `array`");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_offset_past_the_search_is_not_called_silence),
        cmocka_unit_test(a_slot_that_does_not_fit_names_keys_that_work),
        cmocka_unit_test(an_array_without_timed_steps_is_said_to_lack_them),
        cmocka_unit_test(degrees_may_be_written_with_their_sign),
        cmocka_unit_test(train_and_eval_take_the_array_of_the_rig),
    };
    return run_tests_in(tests);
}
