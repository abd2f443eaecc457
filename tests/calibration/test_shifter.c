#include "base/rng.h"
#include "base/vector.h"
#include "calibration/shifter.h"
#include "tests/calibration/arrays.h"
#include "tests/support/support.h"

enum { MOST = 300 };

static void draw(br_rng *rng, br_cf *wanted, size_t count)
{
    br_rng_normals(rng, (float *)wanted, 2 * count);
}

static double gain_db(const br_shifter *shifter, const br_cf *wanted, const br_code *codes,
                      size_t elements)
{
    br_cf weights[MOST];
    br_shifter_weights(shifter, codes, weights);
    return br_db(br_power(br_dot_conj(weights, wanted, elements)));
}

static double exhaustive_db(const br_shifter *shifter, const br_cf *wanted, size_t elements,
                            size_t states)
{
    br_code codes[MOST] = {0};
    double best = -INFINITY;
    for (size_t e = 0; e < elements;) {
        best = fmax(best, gain_db(shifter, wanted, codes, elements));
        for (e = 0; e < elements && ++codes[e] == states; e++)
            codes[e] = 0;
    }
    return best;
}

static void best_codes_match_an_exhaustive_search(void **state)
{
    (void)state;
    const size_t cases[][2] = {{10, 2}, {6, 4}, {4, 8}, {2, 64}, {1, 1024}, {1, 4096}};
    br_rng rng = br_rng_stream(1, "wanted");
    for (size_t c = 0; c < BR_COUNT(cases); c++) {
        const size_t elements = cases[c][0], states = cases[c][1];
        br_table *table = faulty_array(elements, states, 1, c);
        br_shifter *shifter;
        assert_ok(br_shifter_create(table, &shifter, err));
        for (int trial = 0; trial < 20; trial++) {
            br_cf wanted[MOST];
            br_code codes[MOST];
            draw(&rng, wanted, elements);
            br_shifter_best(shifter, wanted, codes);
            assert_near(gain_db(shifter, wanted, codes, elements),
                        exhaustive_db(shifter, wanted, elements, states), 0.01);
        }
        br_shifter_destroy(shifter);
        br_table_destroy(table);
    }
}

/* Its table has fewer sectors. All weights in one phase are the case that the common phase decides.
 */
static void a_large_array_gets_the_best_common_phase(void **state)
{
    (void)state;
    br_rng rng = br_rng_stream(2, "wanted");
    for (size_t states = 2; states <= 64; states *= 2) {
        br_table *table = faulty_array(MOST, states, 1, states);
        br_shifter *shifter;
        assert_ok(br_shifter_create(table, &shifter, err));
        for (int trial = 0; trial < 8; trial++) {
            br_cf wanted[MOST], turned[MOST];
            br_code codes[MOST];
            draw(&rng, wanted, MOST);
            for (size_t e = 0; e < MOST && trial % 2; e++)
                wanted[e] = table->response[e * states] * br_phasor(trial);
            double best = -INFINITY;
            for (int degrees = 0; degrees < 360; degrees++) {
                br_scale(turned, wanted, br_phasor(br_radians(degrees)), MOST);
                br_shifter_best_in_phase(shifter, turned, codes);
                best = fmax(best, gain_db(shifter, wanted, codes, MOST));
            }
            br_shifter_best(shifter, wanted, codes);
            assert_near(gain_db(shifter, wanted, codes, MOST), best, 0.02);
        }
        br_shifter_destroy(shifter);
        br_table_destroy(table);
    }
}

static void nearest_codes_are_within_half_a_step(void **state)
{
    (void)state;
    br_rng rng = br_rng_stream(2, "wanted");
    for (size_t states = 2; states <= 1024; states *= 2) {
        br_table *table = perfect_array(1, states);
        br_shifter *shifter;
        assert_ok(br_shifter_create_nominal(MOST, states, table->nominal, &shifter, err));
        br_cf wanted[MOST], weights[MOST];
        br_code codes[MOST];
        draw(&rng, wanted, MOST);
        br_shifter_nearest(shifter, wanted, codes);
        br_shifter_weights(shifter, codes, weights);
        assert_near(br_energy(weights, MOST), 1, 1e-5);
        for (size_t e = 0; e < MOST; e++)
            assert_near(cargf(weights[e] / wanted[e]), 0, BR_PI / (double)states + 1e-4);
        br_shifter_destroy(shifter);
        br_table_destroy(table);
    }
}

static void a_modulators_probes_lie_on_one_circle(void **state)
{
    (void)state;
    br_table *table = perfect_array(1, 4096);
    br_shifter *shifter;
    assert_ok(br_shifter_create_nominal(MOST, 4096, table->nominal, &shifter, err));
    br_cf wanted[MOST], weights[MOST], smooth[MOST];
    br_code codes[MOST];
    br_rng rng = br_rng_stream(3, "wanted");
    draw(&rng, wanted, MOST);
    br_shifter_nearest(shifter, wanted, codes);
    br_shifter_weights(shifter, codes, weights);
    br_shifter_unquantised(shifter, wanted, smooth);
    for (size_t e = 0; e < MOST; e++) {
        assert_near(cabsf(table->nominal[codes[e]]), 1, 0.03);
        assert_near(cabsf(weights[e] / smooth[e] - 1), 0, 0.03);
    }
    br_shifter_destroy(shifter);
    br_table_destroy(table);
}

static void dead_elements_are_switched_off_and_nan_gives_valid_codes(void **state)
{
    (void)state;
    br_table *table = faulty_array(4, 64, 1, 4);
    table->can_mute = true;
    table->left_out[2] = true;
    br_shifter *shifter;
    assert_ok(br_shifter_create(table, &shifter, err));
    const br_cf wanted[] = {NAN, 0, 1, INFINITY};
    br_code codes[4];
    br_cf weights[4];
    br_shifter_best(shifter, wanted, codes);
    br_shifter_weights(shifter, codes, weights);
    assert_int_equal(codes[2], BR_CODE_OFF);
    assert_true(weights[2] == 0 && codes[0] < 64 && codes[1] < 64 && codes[3] < 64);
    br_shifter_destroy(shifter);
    br_table_destroy(table);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(best_codes_match_an_exhaustive_search),
        cmocka_unit_test(a_large_array_gets_the_best_common_phase),
        cmocka_unit_test(nearest_codes_are_within_half_a_step),
        cmocka_unit_test(a_modulators_probes_lie_on_one_circle),
        cmocka_unit_test(dead_elements_are_switched_off_and_nan_gives_valid_codes),
    };
    return run_tests_in(tests);
}
