#include "tests/support/support.h"

#include "base/vector.h"
#include "dsp/estimate/rate.h"
#include "hil/sounders/simulated.h"

#define MOST 64
#define USERS 60

static const br_geometry single = {1, 1, 0.5};

typedef struct {
    double share, error; /* error: mean |estimate - channel|^2 of an entry */
    size_t probes;
} result;

/* The exact wave at a line of elements from a point `range` wavelengths from its middle. A
 * range below 0 gives the conjugate. */
static void spherical_response(br_geometry line, double sine, double range, br_cf *response)
{
    for (size_t i = 0; i < line.columns; i++) {
        const double x = ((double)i - (double)(line.columns - 1) / 2) * line.spacing;
        response[i] = br_phasor(copysign(2 * BR_PI, -range) *
                                sqrt(range * range - 2 * range * x * sine + x * x));
    }
}

/* With a `range`, the transmitter is a line, and each later ray comes from further away. */
static void draw_channel(const br_array_setup *array_setup, size_t rays, double range, br_rng *rng,
                         br_cf *channel)
{
    const size_t tx = br_elements(array_setup->geometry[BR_TX]);
    const size_t entries = tx * br_elements(array_setup->geometry[BR_RX]);
    br_cf response[BR_ENDS][MOST];
    for (size_t i = 0; i < entries; i++)
        channel[i] = 0;
    for (size_t ray = 0; ray < rays; ray++) {
        for (br_end end = 0; end < BR_ENDS; end++)
            br_array_response(array_setup->geometry[end], 2 * br_rng_uniform(rng) - 1,
                              2 * br_rng_uniform(rng) - 1, response[end]);
        if (range != 0)
            spherical_response(array_setup->geometry[BR_TX], sin(2 * br_rng_uniform(rng) - 1),
                               range * (double)(1 + ray), response[BR_TX]);
        const br_cf gain = br_phasor(7 * br_rng_uniform(rng)) / (float)(1 + ray);
        for (size_t i = 0; i < entries; i++)
            channel[i] += gain * response[BR_TX][i % tx] * response[BR_RX][i / tx];
    }
    br_scale(channel, channel, sqrtf((float)entries / br_energy(channel, entries)), entries);
}

static result score_at(br_method_config config, size_t rays, double range)
{
    br_method *method;
    assert_ok(br_method_create(&config, &method, err));
    br_cf channel[MOST], tx[MOST], rx[MOST];
    br_simulation simulation = {config.array_setup, channel, br_db_to_power(-config.pnr_db),
                                .rng = br_rng_stream(1, "noise")};
    const br_probe_callback sounder = br_simulated_sounder(&simulation);
    const size_t elements[] = {br_elements(config.array_setup.geometry[BR_TX]),
                               br_elements(config.array_setup.geometry[BR_RX])};
    const size_t entries = elements[BR_TX] * elements[BR_RX];
    br_rng rng = br_rng_stream(1, "users");
    result out = {0};
    double bound = 0;
    for (size_t user = 0; user < USERS; user++) {
        draw_channel(&config.array_setup, rays, range, &rng, channel);
        br_choice choice;
        assert_ok(br_method_step(method, &sounder, 0, &choice, err));
        out.share += br_rate(br_simulated_gain(&simulation, &choice.beam, (br_cf *[]){tx, rx}), 10);
        bound += br_rate(br_best_weights(channel, elements, tx, rx), 10);
        for (size_t i = 0; choice.estimate && i < entries; i++)
            out.error += br_power(choice.estimate[i] - channel[i]) / (double)(USERS * entries);
        out.probes = choice.probes;
    }
    br_method_destroy(method);
    out.share /= bound;
    return out;
}

static result score(br_method_config config, size_t rays)
{
    return score_at(config, rays, 0);
}

static const br_array_setup array_setups[] = {
    {.geometry = {{64, 1, 0.5}, {1, 1, 0.5}}}, {.geometry = {{1, 1, 0.5}, {8, 8, 0.5}}},
    {.geometry = {{6, 5, 0.5}, {1, 1, 0.5}}},  {.geometry = {{4, 4, 0.5}, {4, 1, 0.5}}},
    {.geometry = {{3, 1, 0.5}, {1, 12, 0.5}}},
};

static void every_method_finds_a_ray_on_every_array(void **state)
{
    (void)state;
    const struct {
        const char *name;
        double share;
    } methods[] = {
        {"ls", 0.995}, {"omp", 0.995}, {"bayes", 0.97}, {"sweep", 0.85}, {"hierarchical", 0.88}};
    for (size_t a = 0; a < BR_COUNT(array_setups); a++)
        for (size_t m = 0; m < BR_COUNT(methods); m++) {
            const br_method_config config = {methods[m].name, array_setups[a], .pnr_db = 20};
            assert_between(score(config, 1).share, methods[m].share, 1.0001);
        }
}

static void no_method_sends_more_probes_than_it_may(void **state)
{
    (void)state;
    const char *names[] = {"ls", "omp", "bayes", "sweep", "hierarchical"};
    const size_t budgets[] = {1, 2, 5, 16, 100};
    for (size_t i = 0; i < BR_COUNT(names) * BR_COUNT(budgets) * 2; i++) {
        const br_method_config config = {names[i % 5], array_setups[i / 25 * 3], budgets[i / 5 % 5],
                                         .pnr_db = 10};
        const result r = score(config, 2);
        assert_true(r.probes <= config.probes);
        assert_between(r.share, 0.05, 1.0001);
    }
}

static void the_least_squares_error_is_what_the_pnr_predicts(void **state)
{
    (void)state;
    for (int pnr_db = 0; pnr_db <= 30; pnr_db += 30)
        for (size_t repeats = 1; repeats <= 2; repeats++) {
            const br_method_config config = {"ls", array_setups[0], 64 * repeats, .pnr_db = pnr_db};
            assert_near(br_db(score(config, 3).error * (double)repeats), -pnr_db, 0.2);
        }
}

static void omp_resolves_rays_off_the_grid(void **state)
{
    (void)state;
    for (size_t a = 0; a < BR_COUNT(array_setups); a++) {
        const br_method_config config = {"omp", array_setups[a], 24, .pnr_db = 40};
        assert_between(br_db(score(config, 2).error), -60, -25);
    }
}

static void omp_and_bayes_focus_on_a_user_close_by(void **state)
{
    (void)state;
    const double ranges[] = {140, 280, 560, -140}; /* 1.5 to 6 m at 28 GHz */
    for (size_t i = 0; i < BR_COUNT(ranges); i++) {
        br_method_config config = {"omp", array_setups[0], .pnr_db = 20};
        assert_between(score_at(config, 1, ranges[i]).share, 0.995, 1.0001);
        assert_between(score_at(config, 2, ranges[i]).share, 0.97, 1.0001);
        config.name = "bayes";
        assert_between(score_at(config, 1, ranges[i]).share, 0.98, 1.0001);
    }
}

static void interpolating_a_sweep_wins_back_the_loss_between_beams(void **state)
{
    (void)state;
    for (size_t a = 0; a < BR_COUNT(array_setups); a++) {
        br_method_config config = {"sweep", array_setups[a], .pnr_db = 20};
        const result plain = score(config, 1);
        config.name = "sweep-interpolated";
        const result between = score(config, 1);
        assert_int_equal(between.probes, plain.probes);
        assert_between(plain.share, 0.85, 0.96);
        assert_between(between.share, 0.99, 1.0001);
    }
    const size_t budgets[] = {1, 16, 100, 128};
    for (size_t i = 0; i < BR_COUNT(budgets); i++) {
        br_method_config config = {"sweep", array_setups[0], budgets[i], .pnr_db = 20};
        const double plain = score(config, 2).share;
        config.name = "sweep-interpolated";
        assert_between(score(config, 2).share, plain - 1e-5, 1.0001);
    }
}

/* One bit of phase, and an element that is dead. */
static void realise_coarsely(const void *context, br_end end, const br_cf *wanted, br_cf *weights)
{
    (void)context;
    (void)end;
    for (size_t i = 0; i < 64; i++)
        weights[i] = i == 9 ? 0 : copysignf(0.125f, crealf(wanted[i] * br_phasor((double)i)));
}

static void estimators_use_the_probes_that_the_array_really_gives(void **state)
{
    (void)state;
    br_method_config config = {"omp", array_setups[0], .pnr_db = 30};
    config.array_setup.realise = realise_coarsely;
    assert_between(br_db(score(config, 1).error), -60, -30);
}

static br_status hear_row_five(void *context, const br_beams *probes, br_cf *values, br_error *err)
{
    (void)context;
    (void)err;
    assert_null(probes->weights[BR_TX]);
    for (size_t i = 0; i < probes->count; i++)
        values[i] = probes->index[BR_TX][i] == 5 ? 2 : 1;
    return BR_OK;
}

static void stored_beams_allow_only_a_sweep(void **state)
{
    (void)state;
    br_method_config config = {"omp", {{{8, 2, 0.5}, single}, .stored_beams = {21}}, .probes = 64};
    br_method *method;
    assert_fails(br_method_create(&config, &method, err), BR_INPUT, "only steers by beam index");
    config.name = "sweep-interpolated";
    assert_fails(br_method_create(&config, &method, err), BR_INPUT, "only steers by beam index");
    config.name = "pursuit";
    assert_fails(br_method_create(&config, &method, err), BR_INPUT, "the methods are sweep, ");
    config.name = "sweep";
    assert_ok(br_method_create(&config, &method, err));
    br_choice choice;
    assert_ok(br_method_step(method, &(br_probe_callback){hear_row_five, NULL}, 0, &choice, err));
    assert_int_equal(choice.probes, 21);
    assert_int_equal(choice.beam.index[BR_TX][0], 5);
    br_method_destroy(method);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_method_finds_a_ray_on_every_array),
        cmocka_unit_test(no_method_sends_more_probes_than_it_may),
        cmocka_unit_test(the_least_squares_error_is_what_the_pnr_predicts),
        cmocka_unit_test(omp_resolves_rays_off_the_grid),
        cmocka_unit_test(omp_and_bayes_focus_on_a_user_close_by),
        cmocka_unit_test(interpolating_a_sweep_wins_back_the_loss_between_beams),
        cmocka_unit_test(estimators_use_the_probes_that_the_array_really_gives),
        cmocka_unit_test(stored_beams_allow_only_a_sweep),
    };
    return run_tests_in(tests);
}
