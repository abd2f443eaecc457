/* The trackers on two moving rays, with every kind of array. */
#include "tests/support/support.h"

#include <string.h>

#include "base/vector.h"
#include "dsp/estimate/codebook.h"
#include "methods/method.h"
#include "methods/tracking/doppler.h"

#define MOST 64
#define INTERVAL 5e-3
#define BACK_UP 0.35 /* the second ray's amplitude */

static const br_geometry plain = {1, 1, 0.5}, line = {16, 1, 0.5}, square = {4, 4, 0.5};

typedef struct {
    br_array_setup arrays;
    br_tracked_link tracked;
    br_rng rng;
    double blocked[2]; /* s, from and until which the first ray is blocked */
    bool dark;         /* and the second with it */
    double fan;        /* rad to each side, of an array's own beams */
    double jump; /* rad by which the first ray has moved at the receiver, once it is blocked */
    size_t probes;
} two_rays;

static br_cf through_end(const two_rays *self, const br_beams *beams, size_t row, br_end end,
                         size_t ray)
{
    const br_geometry array = self->arrays.geometry[end];
    const size_t n = br_elements(array);
    if (n == 1)
        return 1;
    const double time = self->tracked.link.now_s, turn = end == BR_RX ? 0.4 * sin(3 * time) : 0;
    const double jump = end == BR_RX && !ray && time > self->blocked[0] ? self->jump : 0;
    const double azimuth = (ray ? -0.6 : 0.2) + 0.05 * time + turn + jump;
    br_cf response[MOST], weights[MOST];
    br_array_response(array, sin(azimuth), ray ? 0.2 : -0.1, response);
    if (beams->index[end]) {
        const size_t beam = beams->index[end][row], stored = self->arrays.stored_beams[end];
        assert_true(beam < stored);
        const double sine = sin(self->fan) * (2 * (double)beam / (double)(stored - 1) - 1);
        br_sector_beam(array,
                       self->arrays.untimed[end] ? br_grid_steps(array.columns, array.rows, beam)
                                                 : (br_steps){sine * array.spacing, 0},
                       (br_steps){0, 0}, weights);
    } else {
        br_phase_only(weights, beams->weights[end] + row * n, n);
    }
    return br_dot(response, weights, n);
}

static double amplitude_of(const two_rays *self, size_t ray)
{
    const double time = self->tracked.link.now_s;
    const double inside = fmin(time - self->blocked[0], self->blocked[1] - time);
    const double open = br_clamp(-inside / 0.1, 0, 1);
    return ray ? BACK_UP * (self->dark ? open : 1) : open;
}

static br_cf value_of(const two_rays *self, const br_beams *beams, size_t row)
{
    br_cf value = 0;
    for (size_t ray = 0; ray < 2; ray++)
        value += (float)amplitude_of(self, ray) * through_end(self, beams, row, BR_TX, ray) *
                 through_end(self, beams, row, BR_RX, ray) *
                 br_phasor(900 * (double)ray * self->tracked.link.now_s);
    return value;
}

static br_status sound(void *context, const br_beams *probes, br_cf *values, br_error *err)
{
    (void)err;
    two_rays *self = context;
    br_port_link *link = &self->tracked.link;
    const br_cf phase = br_phasor(7 * br_rng_uniform(&self->rng));
    for (size_t i = 0; i < probes->count; i++)
        values[i] = phase * value_of(self, probes, i);
    br_rng_add_noise(&self->rng, values, probes->count, (float)link->noise);
    for (size_t i = 0; !link->phases && i < probes->count; i++)
        values[i] = cabsf(values[i]);
    link->now_s += (double)probes->count * link->probe_s + link->latency_s;
    self->probes += probes->count;
    return BR_OK;
}

/* Only the beam at the end of a step is scored here. */
static br_status steer(void *context, const br_beams *beam, br_error *err)
{
    (void)context, (void)beam, (void)err;
    return BR_OK;
}

static two_rays rays_for(br_geometry tx, br_geometry rx, bool phases)
{
    const double noise = (double)(br_elements(tx) * br_elements(rx)) / 800;
    return (two_rays){
        {.geometry = {tx, rx}},
        {.link = {0, INTERVAL, 20e-6, 1e-3, noise, 0.1 / noise, .phases = phases}, .steer = steer},
        br_rng_stream(1, "noise"),
        .blocked = {1, 1.3}};
}

static br_method_config config_of(const char *name, two_rays *self, size_t probes)
{
    return (br_method_config){name, self->arrays, probes, -br_db(self->tracked.link.noise),
                              .tracked = &self->tracked};
}

/* The mean power that the beam gets from `from_s` on, over that of the stronger ray. */
static double follow(const char *name, two_rays *self, size_t probes, double from_s, double until_s)
{
    const br_method_config config = config_of(name, self, probes);
    const double gain = (double)(br_elements(self->arrays.geometry[BR_TX]) *
                                 br_elements(self->arrays.geometry[BR_RX]));
    double *now = &self->tracked.link.now_s, sum = 0, count = 0;
    br_method *method;
    assert_ok(br_method_create(&config, &method, err));
    for (*now = 0; *now < until_s; *now = INTERVAL * (floor(*now / INTERVAL + 1e-6) + 1)) {
        br_choice choice;
        assert_ok(br_method_step(method, &(br_probe_callback){sound, self}, *now, &choice, err));
        if (*now < from_s)
            continue;
        const double best = fmax(amplitude_of(self, 0), amplitude_of(self, 1));
        sum += br_power(value_of(self, &choice.beam, 0)) / (gain * best * best);
        count++;
    }
    br_method_destroy(method);
    return sum / count;
}

static void trackers_follow_any_arrays_through_a_fade(void **state)
{
    (void)state;
    const br_geometry arrays[][BR_ENDS] = {{line, line},         {line, plain},
                                           {plain, line},        {square, square},
                                           {{8, 8, 0.5}, plain}, {{5, 1, 0.4}, {4, 2, 0.6}}};
    const char *const names[] = {"neighbour", "kalman", "multitrack"};
    for (size_t i = 0; i < BR_COUNT(arrays); i++)
        for (size_t k = 0; k < BR_COUNT(names); k++) {
            two_rays self = rays_for(arrays[i][BR_TX], arrays[i][BR_RX], (i + k) % 2);
            const double share = follow(names[k], &self, 0, 0.1, 1.8);
            if (!(share > (k == 2 ? 0.9 : 0.8)) ||
                (double)self.probes * self.tracked.link.probe_s > 0.1 * 1.8)
                fail_msg("%s on arrays %zu: %.2f of the power, %zu probes", names[k], i, share,
                         self.probes);
        }
}

static void multitrack_has_the_back_up_ready(void **state)
{
    (void)state;
    two_rays self = rays_for(line, line, false);
    assert_true(follow("multitrack", &self, 0, 0.95, 1.05) > 0.85);
}

static void multitrack_finds_a_path_that_moved_while_it_was_blocked(void **state)
{
    (void)state;
    two_rays self = rays_for(line, line, false);
    self.jump = 0.7;
    assert_true(follow("multitrack", &self, 0, 1.6, 1.8) > 0.9);
}

/* At one phase in 5 ms, 330 Hz looks like 130 Hz and like -70 Hz. */
static void a_doppler_shift_is_forecast_once_it_is_unambiguous(void **state)
{
    (void)state;
    const double turning = 2 * BR_PI * 330;
    br_doppler doppler;
    br_doppler_reset(&doppler, 0, 1000);
    for (int ms = 0; ms <= 30; ms += 5)
        br_doppler_observe(&doppler, ms * 1e-3, br_phasor(turning * ms * 1e-3), 0.02);
    assert_between(cabsf(br_doppler_forecast(&doppler, 0.032, 0.032)), 0, 0.2);
    br_doppler_observe(&doppler, 0.031, br_phasor(turning * 0.031), 0.02);
    const br_cf mean = br_phasor(turning * 0.033) * (float)(sin(turning * 1e-3) / (turning * 1e-3));
    assert_near(cabsf(br_doppler_forecast(&doppler, 0.032, 0.034) - mean), 0, 0.05);
    assert_between(br_doppler_trust(&doppler, 0.031), 0.9, 1);

    br_rng rng = br_rng_stream(1, "phases");
    for (int ms = 32; ms < 400; ms++)
        br_doppler_observe(&doppler, ms * 1e-3, br_phasor(2 * BR_PI * br_rng_uniform(&rng)), 0.02);
    assert_between(br_doppler_trust(&doppler, 0.4), 0, 0.3);
}

static void trackers_keep_to_few_probes(void **state)
{
    (void)state;
    const char *const names[] = {"neighbour", "kalman", "multitrack"};
    for (size_t k = 0; k < BR_COUNT(names); k++) {
        two_rays self = rays_for(line, line, true);
        assert_true(follow(names[k], &self, 32, 0.2, 0.8) > 0.8);
        follow(names[k], &self, 1, 0, 0.1); /* a step that passed its budget would fail */
    }
}

static void trackers_use_stored_beams(void **state)
{
    (void)state;
    const char *const names[] = {"neighbour", "kalman", "multitrack"};
    for (size_t k = 0; k < BR_COUNT(names); k++) {
        two_rays untimed = rays_for(line, square, false);
        for (br_end end = 0; end < BR_ENDS; end++) {
            untimed.arrays.stored_beams[end] = 16;
            untimed.arrays.untimed[end] = true;
        }
        assert_true(follow(names[k], &untimed, 0, 0.1, 1.8) > 0.45);
        for (int degrees = 45; degrees <= 60; degrees += 15) { /* neither is the default fan */
            two_rays own = rays_for(line, line, true);
            own.arrays.stored_beams[BR_TX] = own.arrays.stored_beams[BR_RX] = 64;
            own.fan = br_radians(degrees);
            const double share = follow(names[k], &own, 0, 0.1, 1.3);
            if (!(share > 0.65))
                fail_msg("%s on a fan of %d degrees: %.2f of the power", names[k], degrees, share);
        }
    }
}

static void a_planar_fan_needs_its_rows(void **state)
{
    (void)state;
    two_rays self = rays_for(square, plain, true);
    self.arrays.stored_beams[BR_TX] = 64;
    const br_method_config config = config_of("kalman", &self, 0);
    br_method *method;
    br_error error;
    assert_int_equal(br_method_create(&config, &method, &error), BR_INPUT);
    assert_non_null(strstr(error.message, "kalman.fan_rows"));
}

static void trackers_are_back_soon_after_a_long_outage(void **state)
{
    (void)state;
    const char *const names[] = {"neighbour", "kalman", "multitrack"};
    for (size_t k = 0; k < BR_COUNT(names); k++) {
        two_rays self = rays_for(line, plain, true);
        self.blocked[1] = 11;
        self.dark = true;
        assert_true(follow(names[k], &self, 0, 11.1, 11.2) > 0.85);
    }
}

static void periodic_methods_leave_most_of_the_airtime(void **state)
{
    (void)state;
    const char *const names[] = {"sweep", "omp"};
    for (size_t i = 0; i < 4; i++) {
        two_rays self = rays_for((br_geometry){64, 1, 0.5}, plain, i / 2);
        assert_true(follow(names[i % 2], &self, 0, 0.1, 0.8) > 0.9);
        assert_true((double)self.probes * self.tracked.link.probe_s < 0.15 * 0.8);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(trackers_follow_any_arrays_through_a_fade),
        cmocka_unit_test(multitrack_has_the_back_up_ready),
        cmocka_unit_test(multitrack_finds_a_path_that_moved_while_it_was_blocked),
        cmocka_unit_test(a_doppler_shift_is_forecast_once_it_is_unambiguous),
        cmocka_unit_test(trackers_keep_to_few_probes),
        cmocka_unit_test(trackers_use_stored_beams),
        cmocka_unit_test(a_planar_fan_needs_its_rows),
        cmocka_unit_test(trackers_are_back_soon_after_a_long_outage),
        cmocka_unit_test(periodic_methods_leave_most_of_the_airtime),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
