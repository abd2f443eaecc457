#include <stdlib.h>

#include "tests/support/support.h"

#include "base/fast_math.h"
#include "base/geometry.h"
#include "base/rng.h"
#include "base/stats.h"
#include "base/vector.h"

static void fast_functions_match_libm(void **state)
{
    (void)state;
    for (int i = -500; i <= 500; i++) {
        float cosine, sine;
        br_fast_sincos((float)i / 1000, &cosine, &sine);
        assert_near(cosine, cos(2 * BR_PI * i / 1000), 1e-6);
        assert_near(sine, sin(2 * BR_PI * i / 1000), 1e-6);
        assert_near(remainder(br_fast_phase(3 * cosine, 3 * sine) - BR_PI * i / 500, 2 * BR_PI), 0,
                    2e-5);
        const float x = expf((float)i / 25);
        assert_near(br_fast_log(x), log((double)x), 3e-6);
    }
}

static void noise_is_gaussian_and_streams_are_independent(void **state)
{
    (void)state;
    enum { COUNT = 100000 };
    static br_cf a[COUNT], b[COUNT];
    const br_rng root = br_rng_stream(1, "test");
    br_rng first = br_rng_fork(root, 0), second = br_rng_fork(root, 1);
    br_rng_add_noise(&first, a, COUNT, 2);
    br_rng_add_noise(&second, b, COUNT, 2);
    size_t beyond = 0;
    for (size_t i = 0; i < COUNT; i++)
        beyond += fabsf(crealf(a[i])) > 2;
    assert_near(br_energy(a, COUNT) / COUNT, 2, 0.03);
    assert_near((double)beyond / COUNT, 0.0455, 0.003);
    assert_near(cabsf(br_dot_conj(a, b, COUNT)) / COUNT, 0, 0.03);
    assert_near(cabsf(br_dot(a, a, COUNT)) / COUNT, 0, 0.03);
}

static void kernels_match_plain_loops(void **state)
{
    (void)state;
    enum { COUNT = 37 };
    br_cf a[COUNT] = {0}, b[COUNT] = {0}, product[COUNT], phases[COUNT], sum[COUNT];
    br_rng rng = br_rng_stream(2, "test");
    br_rng_add_noise(&rng, a, COUNT, 1);
    br_rng_add_noise(&rng, b, COUNT, 1);
    br_multiply(product, a, b, COUNT);
    br_phase_only(phases, a, COUNT);
    br_scale(sum, a, b[0], COUNT);
    br_add_scaled(sum, b, a[0], COUNT);
    br_cf dot = 0, dot_conj = 0;
    for (size_t i = 0; i < COUNT; i++) {
        dot += a[i] * b[i];
        dot_conj += a[i] * conjf(b[i]);
        assert_near(cabsf(product[i] - a[i] * b[i]), 0, 1e-6);
        assert_near(cabsf(sum[i] - a[i] * b[0] - b[i] * a[0]), 0, 1e-6);
        assert_near(cabsf(phases[i] - a[i] / cabsf(a[i]) / sqrtf(COUNT)), 0, 1e-6);
    }
    assert_near(cabsf(br_dot(a, b, COUNT) - dot), 0, 1e-5);
    assert_near(cabsf(br_dot_conj(a, b, COUNT) - dot_conj), 0, 1e-5);
}

static void planar_response_runs_along_y_first(void **state)
{
    (void)state;
    br_geometry geometry;
    br_cf response[6];
    assert_ok(br_geometry_parse("3x2", &geometry, err));
    br_array_response(geometry, 0.5, 0.25, response);
    assert_near(cargf(response[1]), BR_PI / 2, 1e-6);
    assert_near(cargf(response[3]), BR_PI / 4, 1e-6);
    assert_fails(br_geometry_parse("8by8", &geometry, err), BR_INPUT, "8by8");
    assert_fails(br_geometry_parse("4096x2", &geometry, err), BR_INPUT, "more than");
}

static void tally_gives_students_interval(void **state)
{
    (void)state;
    br_tally tally = {0};
    for (int i = 1; i <= 21; i++)
        br_tally_add(&tally, i);
    assert_near(br_tally_mean(&tally), 11, 1e-12);
    assert_near(br_tally_interval(&tally), 2.086 * sqrt(38.5 / 21), 1e-3);
}

static int ascending(const void *a, const void *b)
{
    return (*(const float *)a > *(const float *)b) - (*(const float *)a < *(const float *)b);
}

static void the_median_is_that_of_the_sorted_values(void **state)
{
    (void)state;
    br_rng rng = br_rng_stream(1, "median");
    for (size_t trial = 0; trial < 2000; trial++) {
        const size_t count = 1 + trial % 67, levels = trial % 3 ? 1000 : 3; /* few give many ties */
        float values[67], sorted[67];
        for (size_t i = 0; i < count; i++)
            values[i] = sorted[i] = (float)br_rng_below(&rng, levels);
        qsort(sorted, count, sizeof *sorted, ascending);
        assert_near(br_median(values, count), (sorted[(count - 1) / 2] + sorted[count / 2]) / 2, 0);
    }
    assert_true(isnan(br_median((float[]){NAN, NAN, NAN, NAN}, 4)));
}

static void a_long_response_is_as_exact_as_a_short_one(void **state)
{
    (void)state;
    br_cf response[BR_MAX_ELEMENTS];
    for (size_t columns = 1; columns <= BR_MAX_ELEMENTS; columns = 3 * columns + 1) {
        br_array_response((br_geometry){columns, 1, 0.47}, -0.83, 0, response);
        for (size_t i = 0; i < columns; i++)
            assert_near(cabsf(response[i] - br_phasor(-2 * BR_PI * 0.47 * 0.83 * (double)i)), 0,
                        2e-6);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fast_functions_match_libm),
        cmocka_unit_test(noise_is_gaussian_and_streams_are_independent),
        cmocka_unit_test(kernels_match_plain_loops),
        cmocka_unit_test(planar_response_runs_along_y_first),
        cmocka_unit_test(the_median_is_that_of_the_sorted_values),
        cmocka_unit_test(a_long_response_is_as_exact_as_a_short_one),
        cmocka_unit_test(tally_gives_students_interval),
    };
    return run_tests_in(tests);
}
