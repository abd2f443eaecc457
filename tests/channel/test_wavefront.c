/* Spherical waves and beam squint, against each element's own distance. */
#include <string.h>

#include "base/vector.h"
#include "formats/npy.h"
#include "tests/channel/sources.h"

enum { ELEMENTS = 64, TONES = 4 };
#define CARRIER 28e9
#define ONE_RAY ",carrier=28GHz,steps=1,users=6,paths=1"
static const br_geometry line = {ELEMENTS, 1, 0.5}, single = {1, 1, 0.5};

static br_source *open_scene(const char *options)
{
    char all[200];
    snprintf(all, sizeof all, "%s%s", ONE_RAY, options);
    return open_source("scene:block", all, false);
}

static double sine_of(const br_source *plain, size_t user)
{
    br_cf h[2];
    br_source_fill(plain, &(br_channel_form){{2, 1, 0.25}, 1, true}, user, 1, NULL, h);
    return cargf(h[1] / h[0]) / (BR_PI / 2);
}

/* The channel `offset` Hz from the carrier of a point at this sine and distance. */
static void expect(double sine, double distance, double offset, br_cf *h)
{
    for (size_t i = 0; i < ELEMENTS; i++) {
        const double y = ((double)i - 31.5) * BR_LIGHT_SPEED / CARRIER / 2;
        const double range = hypot(distance * sqrt(1 - sine * sine), distance * sine - y);
        const double turns = (range - distance) * (CARRIER + offset) / BR_LIGHT_SPEED;
        h[i] = (float)(distance / range) * br_phasor(-2 * BR_PI * turns);
    }
}

static double likeness(const br_cf *a, const br_cf *b)
{
    return br_power(br_dot_conj(a, b, ELEMENTS)) / br_energy(a, ELEMENTS) / br_energy(b, ELEMENTS);
}

static void respond(const br_source *source, size_t user, br_end end, double offset, br_cf *h)
{
    br_link_shape shape = {{single, single}, end};
    shape.arrays[end] = line;
    br_arena arena = {0};
    br_paths paths = br_paths_allocate(&arena, &shape, br_source_describe(source)->max_paths);
    assert_ok(br_source_check_link(source, &shape, err));
    br_source_paths(source, user, &shape, &paths);
    memset(h, 0, ELEMENTS * sizeof *h);
    for (size_t p = 0; p < paths.count; p++) {
        assert_true(paths.delays[p] >= 0);
        br_add_scaled(h, paths.gains + p * ELEMENTS,
                      br_phasor(-2 * BR_PI * offset * paths.delays[p]), ELEMENTS);
    }
    br_arena_free(&arena);
}

static void a_near_user_sends_a_spherical_wave(void **state)
{
    (void)state;
    br_source *plain = open_scene(""), *near = open_scene(",distance=1.5");
    br_source *far = open_scene(",distance=1e5");
    for (size_t user = 0; user < br_source_describe(plain)->users; user++) {
        const br_channel_form form = {line, 1, true};
        br_cf h[ELEMENTS], expected[ELEMENTS];
        expect(sine_of(plain, user), 1.5, 0, expected);
        br_source_fill(near, &form, user, 1, NULL, h);
        assert_near(likeness(h, expected), 1, 1e-5);
        respond(near, user, user % 2 ? BR_TX : BR_RX, 0, h);
        assert_near(likeness(h, expected), 1, 1e-5);
        br_source_fill(plain, &form, user, 1, NULL, expected);
        br_source_fill(far, &form, user, 1, NULL, h);
        for (size_t i = 0; i < ELEMENTS; i++)
            assert_near(cabsf(h[i] - expected[i]), 0, 1e-3);
    }
    br_source_destroy(plain);
    br_source_destroy(near);
    br_source_destroy(far);
}

static void the_radio_that_plays_a_source_sets_the_wavelength(void **state)
{
    (void)state;
    br_source *plain = open_scene(""), *near;
    assert_ok(br_source_open("scene:block" ONE_RAY ",distance=3",
                             &(br_source_options){.carrier = CARRIER / 2}, &near, err));
    br_cf h[ELEMENTS], expected[ELEMENTS];
    expect(sine_of(plain, 0), 1.5, 0, expected);
    respond(near, 0, BR_TX, 0, h);
    assert_near(likeness(h, expected), 1, 1e-5);
    br_source_destroy(plain);
    br_source_destroy(near);
}

static void each_element_has_its_own_delay(void **state)
{
    (void)state;
    br_source *plain = open_scene("");
    br_source *wide[] = {open_scene(",squint=1,bandwidth=2GHz,fft=8192"),
                         open_scene(",squint=1,bandwidth=2GHz,fft=8192,distance=1.5")};
    double worst = 1;
    for (size_t user = 0; user < br_source_describe(plain)->users; user++) {
        const br_source *source = wide[user % 2];
        br_cf h[ELEMENTS], expected[ELEMENTS], centre[ELEMENTS], dense[ELEMENTS][TONES];
        const double sine = sine_of(plain, user), distance = user % 2 ? 1.5 : 1e5;
        expect(sine, distance, 0, centre);
        for (int side = -1; side <= 1; side++) {
            expect(sine, distance, side * 1e9, expected);
            respond(source, user, side ? BR_TX : BR_RX, side * 1e9, h);
            assert_near(likeness(h, expected), 1, 1e-5);
        }
        br_source_fill(source, &(br_channel_form){line, TONES, true}, user, 1, NULL, dense[0]);
        for (size_t i = 0; i < ELEMENTS; i++)
            h[i] = dense[i][TONES / 2];
        assert_near(likeness(h, expected), 1, 1e-5);
        worst = fmin(worst, likeness(h, centre));
    }
    assert_true(worst < 0.8);
    br_source_destroy(plain);
    br_source_destroy(wide[0]);
    br_source_destroy(wide[1]);
}

static void options_that_cannot_act_are_refused(void **state)
{
    (void)state;
    const br_tensor matrix = {.dtype = BR_C64, .rank = 2, .shape = {1, 2}, .data = (br_cf[]){1, 1}};
    assert_ok(br_npy_write(test_scratch("h.npy"), &matrix, err));
    assert_source_refused(test_scratch("h.npy"), ",distance=2", "distance= has no effect");
    assert_source_refused(test_scratch("h.npy"), ",squint=1", "squint= has no effect");
    assert_source_refused("scene:block", ",distance=0", "distance=0 is not a number from 0.1");
    br_source *source = open_scene(",squint=1,bandwidth=2GHz,fft=8192");
    assert_fails(
        br_source_check_link(source, &(br_link_shape){{{512, 1, 0.5}, single}, BR_TX}, err),
        BR_INPUT, "too wide");
    br_source_destroy(source);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_near_user_sends_a_spherical_wave),
        cmocka_unit_test(the_radio_that_plays_a_source_sets_the_wavelength),
        cmocka_unit_test(each_element_has_its_own_delay),
        cmocka_unit_test(options_that_cannot_act_are_refused),
    };
    return run_tests_in(tests);
}
