#include <string.h>

#include "tests/support/support.h"

#include "base/vector.h"
#include "dsp/estimate/codebook.h"
#include "dsp/estimate/least_squares.h"
#include "dsp/estimate/pair.h"
#include "dsp/estimate/rate.h"
#include "dsp/estimate/walsh.h"

#define MOST 64

static void random_channel(br_cf *channel, size_t count)
{
    br_rng rng = br_rng_stream(1, "channel");
    for (size_t i = 0; i < count; i++)
        channel[i] = 0;
    br_rng_add_noise(&rng, channel, count, 1);
}

static void the_basis_is_orthogonal_and_wide(void **state)
{
    (void)state;
    const struct {
        br_geometry geometry;
        double peak;
    } cases[] = {{{64, 1, 0.5}, 2}, {{8, 8, 0.5}, 2}, {{12, 1, 0.5}, 2},
                 {{7, 1, 0.5}, 2},  {{6, 5, 0.5}, 4}, {{1, 1, 0.5}, 1}};
    static br_cf basis[MOST * MOST], ray[MOST];
    for (size_t c = 0; c < BR_COUNT(cases); c++) {
        const size_t n = br_elements(cases[c].geometry);
        br_sounding_basis(cases[c].geometry, n, basis);
        for (size_t i = 0; i < n * n; i++)
            assert_near(cabsf(br_dot_conj(basis + i / n * n, basis + i % n * n, n)), i / n == i % n,
                        1e-5);
        for (size_t direction = 0; direction < 101 * 13; direction++) {
            br_ray_response(cases[c].geometry, br_grid_steps(101, 13, direction), ray);
            for (size_t i = 0; i < n; i++)
                assert_between(br_power(br_dot(ray, basis + i * n, n)), 0, cases[c].peak + 1e-3);
        }
    }
}

static void a_dft_beam_has_full_gain_on_its_ray(void **state)
{
    (void)state;
    const br_geometry geometry = {4, 2, 0.5};
    br_cf beams[32 * 8], ray[8];
    br_dft_codebook(geometry, 8, 4, beams);
    br_array_response(geometry, 0.75, -0.5, ray);
    assert_near(br_power(br_dot(ray, beams + (3 + 3 * 8) * 8, 8)), 8, 1e-4);
}

static void least_squares_solves_two_arrays_on_many_subcarriers(void **state)
{
    (void)state;
    enum { TX = 40, RX = 3, TX_PROBES = 120, CARRIERS = 2 };
    static br_cf tx[TX_PROBES * TX], rx[RX * RX], channel[RX * TX],
        values[RX * TX_PROBES * CARRIERS], estimate[RX * TX * CARRIERS];
    br_random_probes(TX, TX_PROBES, br_rng_stream(1, "probes"), tx);
    br_sounding_basis((br_geometry){RX, 1, 0.5}, RX, rx);
    random_channel(channel, RX * TX);
    const br_probe_set probes[] = {{TX_PROBES, TX, tx}, {RX, RX, rx}};
    br_least_squares *solver;
    assert_ok(br_least_squares_create(probes, CARRIERS, &solver, err));
    for (size_t carriers = 1; carriers <= CARRIERS; carriers++) {
        for (size_t i = 0; i < RX * TX_PROBES * carriers; i++) {
            const size_t pair = i / carriers;
            values[i] = (float)(1 + i % carriers) * br_beam_value(channel, (size_t[]){TX, RX},
                                                                  tx + pair % TX_PROBES * TX,
                                                                  rx + pair / TX_PROBES * RX);
        }
        br_least_squares_solve(solver, values, carriers, estimate);
        for (size_t i = 0; i < RX * TX * carriers; i++)
            assert_near(cabsf(estimate[i] / (float)(1 + i % carriers) - channel[i / carriers]), 0,
                        0.01);
    }
    br_least_squares_destroy(solver);
}

static void least_squares_gives_zero_for_a_dead_element(void **state)
{
    (void)state;
    br_cf basis[8 * 8], channel[8], values[8], estimate[8];
    br_sounding_basis((br_geometry){8, 1, 0.5}, 8, basis);
    random_channel(channel, 8);
    for (size_t i = 0; i < 8; i++) {
        basis[i * 8 + 5] = 0;
        values[i] = br_dot(channel, basis + i * 8, 8);
    }
    br_least_squares *solver;
    assert_ok(br_least_squares_create((br_probe_set[]){{0}, {8, 8, basis}}, 1, &solver, err));
    br_least_squares_solve(solver, values, 1, estimate);
    for (size_t i = 0; i < 8; i++)
        assert_near(cabsf(estimate[i] - (i == 5 ? 0 : channel[i])), 0, 1e-3);
    br_least_squares_destroy(solver);
}

/* The same probes in another order are no Walsh set, and go through the matrix. */
static void the_walsh_solver_agrees_with_the_matrix(void **state)
{
    (void)state;
    enum { CARRIERS = 3 };
    static br_cf weights[2][MOST * MOST], errors[2 * MOST], values[2][MOST * CARRIERS],
        estimates[2][MOST * CARRIERS];
    br_sounding_basis((br_geometry){8, 8, 0.5}, MOST, weights[0]);
    random_channel(errors, 2 * MOST);
    random_channel(values[0], MOST * CARRIERS);
    for (size_t k = 0; k < MOST; k++) {
        for (size_t n = 0; n < MOST; n++) {
            br_cf *weight = &weights[0][k * MOST + n];
            *weight += 0.03f * errors[2 * n + (crealf(*weight) > 0)];
            *weight = n == 5 ? 0 : n == 9 ? 0.1f : *weight; /* one is dead, one stuck */
            weights[1][(k + 1) % MOST * MOST + n] = *weight;
        }
        memcpy(values[1] + (k + 1) % MOST * CARRIERS, values[0] + k * CARRIERS,
               CARRIERS * sizeof(br_cf));
    }
    for (size_t i = 0; i < 2; i++) {
        const br_probe_set sets[] = {{MOST, MOST, weights[i]}, {0}};
        br_least_squares *solver;
        assert_int_equal(br_is_walsh(sets), i == 0);
        assert_ok(br_least_squares_create(sets, CARRIERS, &solver, err));
        br_least_squares_solve(solver, values[i], CARRIERS, estimates[i]);
        br_least_squares_destroy(solver);
    }
    for (size_t i = 0; i < MOST * CARRIERS; i++)
        assert_near(cabsf(estimates[0][i] - estimates[1][i]), 0, 1e-3);
}

static void the_best_weights_reach_the_closed_form(void **state)
{
    (void)state;
    br_cf sides[12], channel[4 * 8], tx[8], rx[4];
    random_channel(sides, 12);
    double sums[2] = {0};
    for (size_t i = 0; i < 12; i++)
        sums[i >= 8] += cabsf(sides[i]);
    const double tx_gain = sums[0] * sums[0] / 8, rx_gain = sums[1] * sums[1] / 4;
    assert_near(br_best_weights(sides, (size_t[]){8, 1}, tx, rx), tx_gain, 1e-4);
    assert_near(br_best_weights(sides + 8, (size_t[]){1, 4}, tx, rx), rx_gain, 1e-4);
    for (size_t i = 0; i < 4 * 8; i++)
        channel[i] = sides[8 + i / 8] * sides[i % 8];
    assert_near(br_best_weights(channel, (size_t[]){8, 4}, tx, rx), tx_gain * rx_gain, 1e-3);
}

static void check_pair_kernels(size_t columns, size_t rows, br_rng *rng)
{
    enum { WIDEST = 37, TRIED = 4 };
    const size_t elements[BR_ENDS] = {columns, rows};
    br_cf channel[WIDEST * WIDEST] = {0}, tx[TRIED * WIDEST] = {0}, rx[TRIED * WIDEST] = {0},
                           values[TRIED];
    br_rng_add_noise(rng, channel, rows * columns, 1);
    br_rng_add_noise(rng, tx + 1, TRIED * columns - 1, 1); /* a zero counts as phase 0 */
    br_rng_add_noise(rng, rx, TRIED * rows, 1);
    memcpy(rx + 2 * rows, rx + rows, rows * sizeof *rx);
    const br_cf *const weights[BR_ENDS] = {columns > 1 ? tx : NULL, rows > 1 ? rx : NULL};
    br_pair_values(channel, elements, weights, TRIED, values);
    for (size_t i = 0; i < TRIED; i++) {
        br_cf unit[BR_ENDS][WIDEST] = {{1}, {1}};
        for (br_end end = 0; end < BR_ENDS; end++)
            if (weights[end])
                br_phase_only(unit[end], weights[end] + i * elements[end], elements[end]);
        const br_cf plain = br_beam_value(channel, elements, unit[BR_TX], unit[BR_RX]);
        assert_near(cabsf(values[i] - plain), 0, 1e-5);
        assert_near(cabsf(br_pair_value(channel, elements, unit[BR_TX], unit[BR_RX]) - plain), 0,
                    1e-5);
    }
    for (size_t i = 0; i < rows * columns; i++) /* one strong ray, so that both settle */
        channel[i] +=
            2 * br_phasor(0.7 * (double)(i % columns) - 1.9 * floor((double)i / (double)columns));
    assert_near(br_climb_gain(channel, elements) / br_best_weights(channel, elements, tx, rx), 1,
                2e-3);
}

static void the_pair_kernels_match_the_plain_ones(void **state)
{
    static const size_t sizes[] = {1, 2, 4, 7, 16, 18, 37};
    (void)state;
    br_rng rng = br_rng_stream(1, "pairs");
    for (size_t i = 0; i < BR_COUNT(sizes) * BR_COUNT(sizes); i++)
        check_pair_kernels(sizes[i % BR_COUNT(sizes)], sizes[i / BR_COUNT(sizes)], &rng);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_basis_is_orthogonal_and_wide),
        cmocka_unit_test(a_dft_beam_has_full_gain_on_its_ray),
        cmocka_unit_test(least_squares_solves_two_arrays_on_many_subcarriers),
        cmocka_unit_test(least_squares_gives_zero_for_a_dead_element),
        cmocka_unit_test(the_walsh_solver_agrees_with_the_matrix),
        cmocka_unit_test(the_pair_kernels_match_the_plain_ones),
        cmocka_unit_test(the_best_weights_reach_the_closed_form),
    };
    return run_tests_in(tests);
}
