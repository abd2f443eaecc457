/* What jobs do with the band that a source names. */
#include <string.h>

#include "base/numeric.h"
#include "formats/npy.h"
#include "tests/cli/program.h"

static program_run run_on(const char *source, const char *rate, const char *folder)
{
    return beamrig("run", "--data", source, "--set", rate, "--array", "4", "--profile", "ideal",
                   "--frames", "1", "--method", "ls", "-o", test_scratch(folder));
}

static void a_run_refuses_a_band_that_it_does_not_play(void **state)
{
    (void)state;
    const char *wide = "scene:street,users=2,bandwidth=100MHz";
    const program_run refused = run_on(wide, "twin.sample_rate=50MHz", "refused");
    assert_refused(refused, "set twin.sample_rate=100MHz");
    assert_exit(run_on(wide, "twin.sample_rate=100MHz", "same"), 0);
    assert_exit(run_on("scene:street,users=2,bandwidth=50MHz", "twin.sample_rate=25MHz", "usual"),
                0);
}

static void late_rays_are_counted_aloud(void **state)
{
    (void)state;
    const char *source = "scene:block,steps=1,users=40,fft=8", *said = "rays are dropped";
    assert_non_null(strstr(run_on(source, "twin.sample_rate=50MHz", "late").err, said));
    assert_non_null(strstr(beamrig("channels", source, "-o", test_scratch("a.npy")).err, said));
    assert_non_null(strstr(beamrig("eval", "--data", source, "--method", "ls").err, said));
    assert_null(strstr(beamrig("channels", "scene:block", "-o", test_scratch("b.npy")).err, said));
}

/* Two equal rays from two directions, 90 samples apart. */
static const char *write_echo(void)
{
    enum { ELEMENTS = 8, TONES = 256 };
    static br_cf channel[ELEMENTS * TONES];
    for (size_t e = 0; e < ELEMENTS; e++)
        for (size_t k = 0; k < TONES; k++)
            channel[e * TONES + k] =
                1 + 0.8f * br_phasor(2 * BR_PI * (0.25 * (double)e - 90.0 * (double)k / TONES));
    const char *path = test_scratch("echo.npy");
    const br_tensor tensor = {
        .dtype = BR_C64, .rank = 3, .shape = {1, ELEMENTS, TONES}, .data = channel};
    assert_ok(br_npy_write(path, &tensor, err));
    return path;
}

static void guards_grow_to_hold_the_echoes_unless_they_are_set(void **state)
{
    (void)state;
#define RUN                                                                                        \
    "run", "--data", write_echo(), "--profile=ideal", "--snr=20", "--frames=3", "--method=ls"
    const program_run run = beamrig(RUN, "--record", "--json", "-o", test_scratch("echo"));
    assert_exit(run, 0);
    assert_near(program_number(run, "faulty_frames"), 0, 0);
    assert_near(program_number(run, "methods.ls.measured_rate"),
                program_number(run, "methods.ls.simulated_rate"), 0.3);
    const program_run again =
        beamrig("replay", test_scratch("echo"), "--json", "-o", test_scratch("again"));
    assert_near(program_number(again, "methods.ls.measured_rate"),
                program_number(run, "methods.ls.measured_rate"), 1e-6);
    assert_contains(beamrig(RUN, "--set=link.slot_guard=64", "-o", test_scratch("set")).out,
                    "echo 3");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_run_refuses_a_band_that_it_does_not_play),
        cmocka_unit_test(late_rays_are_counted_aloud),
        cmocka_unit_test(guards_grow_to_hold_the_echoes_unless_they_are_set),
    };
    return run_tests_in(tests);
}
