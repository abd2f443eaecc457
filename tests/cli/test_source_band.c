/* What jobs do with the band that a source names. */
#include <string.h>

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

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_run_refuses_a_band_that_it_does_not_play),
        cmocka_unit_test(late_rays_are_counted_aloud),
    };
    return run_tests_in(tests);
}
