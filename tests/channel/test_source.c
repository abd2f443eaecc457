#include "base/rng.h"
#include "base/vector.h"
#include "formats/file.h"
#include "formats/npy.h"
#include "tests/channel/sources.h"

#define SINGLE ((br_geometry){1, 1, 0.5})

static const char *write_matrix(const char *name, size_t rank, const size_t *shape, br_cf *values)
{
    br_tensor tensor = {.dtype = BR_C64, .rank = rank, .data = values};
    for (size_t axis = 0; axis < rank; axis++)
        tensor.shape[axis] = shape[axis];
    assert_ok(br_npy_write(test_scratch(name), &tensor, err));
    return test_scratch(name);
}

/* H at `frequency`, with `stride` between entries. */
static void respond(const br_paths *paths, double frequency, br_cf *out, size_t stride)
{
    const size_t pairs = paths->elements[BR_TX] * paths->elements[BR_RX];
    for (size_t pair = 0; pair < pairs; pair++) {
        out[pair * stride] = 0;
        for (size_t i = 0; i < paths->count; i++)
            out[pair * stride] += paths->gains[i * pairs + pair] *
                                  br_phasor(-2 * BR_PI * frequency * paths->delays[i]);
    }
}

/* 1 if the two differ only by a complex factor. */
static double likeness(const br_cf *a, const br_cf *b, size_t count)
{
    return br_power(br_dot_conj(a, b, count)) / br_energy(a, count) / br_energy(b, count);
}

static void paths_are_the_dense_channel(void **state)
{
    (void)state;
    br_source *source = open_source("scene:block", ",steps=1,users=40", false);
    const br_geometry panel = {4, 4, 0.5};
    const br_link_shape down = {{panel, SINGLE}, BR_TX};
    br_arena arena = {0};
    br_paths paths = br_paths_allocate(&arena, &down, br_source_describe(source)->max_paths);
    for (size_t user = 0; user < br_source_describe(source)->users; user++) {
        br_cf dense[16][3], narrow[16], expected[16], h[16];
        br_source_paths(source, user, &down, &paths);
        br_source_fill(source, &(br_channel_form){panel, 1, true}, user, 1, NULL, narrow);
        respond(&paths, 0, h, 1);
        assert_between(relative_error(h, narrow, 16), 0, 1e-5);
        assert_near(br_energy(h, 16), 16, 1e-3);

        br_source_fill(source, &(br_channel_form){panel, 3, true}, user, 1, NULL, *dense);
        for (size_t element = 0; element < 16; element++)
            expected[element] = dense[element][2];
        respond(&paths, 50e6 * 341 / 512, h, 1);
        assert_near(likeness(h, expected, 16), 1, 1e-5);
    }
    br_arena_free(&arena);
    br_source_destroy(source);
}

static void the_uplink_is_the_downlink_transposed(void **state)
{
    (void)state;
    br_source *source = open_source("scene:street", ",range=20:21,paths=1", false);
    const br_geometry station = {8, 1, 0.5}, user = {3, 1, 0.5};
    const br_link_shape down = {{station, user}, BR_TX}, up = {{user, station}, BR_RX};
    br_arena arena = {0};
    br_paths a = br_paths_allocate(&arena, &down, 1), b = br_paths_allocate(&arena, &up, 1);
    br_source_paths(source, 0, &down, &a);
    br_source_paths(source, 0, &up, &b);
    for (size_t s = 0; s < 8; s++)
        for (size_t u = 0; u < 3; u++)
            assert_near(cabsf(a.gains[u * 8 + s] - b.gains[s * 3 + u]), 0, 1e-5);
    /* The direct ray arrives from where it left for. */
    assert_int_equal(br_source_user(source, 0)->sight, BR_SIGHT_CLEAR);
    assert_near(cargf(a.gains[8] / a.gains[0]), -cargf(a.gains[1] / a.gains[0]), 1e-4);
    br_arena_free(&arena);
    br_source_destroy(source);
}

static void turning_the_array_round_mirrors_it(void **state)
{
    (void)state;
    const char *options[] = {",users=1,paths=1", ",users=1,paths=1,rotate=180"};
    br_tensor h[2];
    for (size_t i = 0; i < 2; i++)
        h[i] = take_channels(open_source("scene:block", options[i], false), ULA64, 1);
    const br_cf *front = h[0].data, *back = h[1].data;
    assert_near(cargf(front[1] / front[0]), -cargf(back[1] / back[0]), 1e-4);
    br_tensor_free(&h[0]);
    br_tensor_free(&h[1]);
}

static void a_matrix_fixes_its_size_and_drops_empty_rows(void **state)
{
    (void)state;
    br_cf values[3][2] = {{3e-25f, 4e-25f * I}, {0, 0}, {1, -1}}, h[2][2];
    const size_t shapes[][4] = {{3, 2}, {3, 2, 1}, {3, 1, 2}, {3, 1, 2, 1}}, ranks[] = {2, 3, 3, 4};
    for (size_t i = 0; i < BR_COUNT(shapes); i++) {
        const char *path = write_matrix("a,b.npy", ranks[i], shapes[i], *values);
        br_source *source = open_source(path, i ? "" : ",range=0:3", false);
        const br_source_info *info = br_source_describe(source);
        assert_true(info->users == 2 && info->blocked == 1 && info->elements == 2);
        assert_int_equal(br_source_user(source, 1)->index, 2);
        br_source_fill(source, &(br_channel_form){{2, 1, 0.5}, 1, true}, 0, 2, NULL, *h);
        assert_near(cimagf(h[0][1]), 0.8 * sqrt(2), 1e-6);
        assert_fails(br_source_check_form(source, &(br_channel_form){ULA64, 1, true}, err),
                     BR_INPUT, "for 2 elements, but the array has 64");
        br_source_destroy(source);
    }
    values[2][1] = NAN;
    assert_source_refused(write_matrix("nan.npy", 2, shapes[0], *values), "", "user 2 holds NaN");
    assert_source_refused(write_matrix("flat.npy", 1, shapes[0], *values), "", "rank 1");

    assert_ok(br_folder_create(test_scratch("run"), err));
    write_matrix("run/channels.npy", 2, shapes[0], *values);
    br_source *run = open_source(test_scratch("run"), "", false);
    assert_int_equal(br_source_describe(run)->blocked, 2);
    br_source_destroy(run);
}

static void a_wideband_matrix_becomes_taps(void **state)
{
    (void)state;
    enum { ELEMENTS = 4, TONES = 104 };
    br_cf gains[2 * ELEMENTS] = {0}, matrix[ELEMENTS * TONES], rebuilt[ELEMENTS * TONES];
    br_rng rng = br_rng_stream(1, "taps");
    br_rng_add_noise(&rng, gains, BR_COUNT(gains), 1);
    br_paths truth = {2, {ELEMENTS, 1}, {94 / 50e6, 134 / 50e6}, .gains = gains}; /* wraps round */
    for (size_t k = 0; k < TONES; k++)
        respond(&truth, 50e6 * ((double)k / TONES - 0.5), matrix + k, TONES);
    const char *path = write_matrix("wide.npy", 3, (size_t[]){1, ELEMENTS, TONES}, matrix);

    br_source *source = open_source(path, "", false);
    const br_link_shape link = {{{ELEMENTS, 1, 0.5}, SINGLE}, BR_TX};
    br_arena arena = {0};
    br_paths paths = br_paths_allocate(&arena, &link, br_source_describe(source)->max_paths);
    assert_ok(br_source_check_link(source, &link, err));
    br_source_paths(source, 0, &link, &paths);
    size_t first = 0;
    while (br_energy(paths.gains + first * ELEMENTS, ELEMENTS) < 1e-6)
        first++;
    const double earlier = truth.delays[0] - paths.delays[first];
    for (size_t k = 0; k < TONES; k++) {
        const double frequency = 50e6 * ((double)k / TONES - 0.5);
        respond(&paths, frequency, rebuilt + k, TONES);
        for (size_t element = 0; element < ELEMENTS; element++)
            rebuilt[element * TONES + k] *= br_phasor(-2 * BR_PI * frequency * earlier);
    }
    assert_near(likeness(rebuilt, matrix, BR_COUNT(matrix)), 1, 1e-5);
    br_arena_free(&arena);
    br_source_destroy(source);
}

/* Two echoes at these taps, of which the later is the stronger, come back whole and in order. */
static void check_echoes(size_t tones, double first, double second)
{
    br_arena arena = {0};
    br_cf gains[] = {0.6f, 0, 0, 0.8f * I}, *matrix = BR_NEW(&arena, br_cf, 2 * tones);
    const br_paths truth = {2, {2, 1}, {first / 50e6, second / 50e6}, .gains = gains};
    for (size_t k = 0; k < tones; k++)
        respond(&truth, 50e6 * ((double)k / (double)tones - 0.5), matrix + k, tones);
    br_source *source =
        open_source(write_matrix("echoes.npy", 3, (size_t[]){1, 2, tones}, matrix), "", false);
    const br_link_shape link = {{{2, 1, 0.5}, SINGLE}, BR_TX};
    br_paths paths = br_paths_allocate(&arena, &link, br_source_describe(source)->max_paths);
    br_source_paths(source, 0, &link, &paths);
    for (int step = -4; step <= 4; step++) { /* off the matrix's own subcarriers */
        br_cf here[2], near[2];
        respond(&paths, step * 4.321e6, here, 1);
        assert_near(cabsf(here[0]) / cabsf(here[1]), 0.75, 0.04);
        respond(&paths, step * 4.321e6 + 50e6 / (second - first) / 4, near, 1);
        assert_near(cargf(near[1] / near[0] * here[0] / here[1]), -BR_PI / 2, 0.08);
    }
    br_arena_free(&arena);
    br_source_destroy(source);
}

static void echoes_far_apart_are_all_played(void **state)
{
    (void)state;
    check_echoes(512, 0, 100);
    check_echoes(512, 450.5, 620.3);
    check_echoes(2048, 3, 703);
}

static void a_matrix_refuses_options_that_cannot_act(void **state)
{
    (void)state;
    br_cf values[] = {1, 2, 3, 4};
    const char *narrow = write_matrix("narrow.npy", 2, (size_t[]){2, 2}, values);
    assert_source_refused(narrow, ",paths=2", "paths=2 has no effect");
    assert_source_refused(narrow, ",fft=64", "fft=64 has no effect");
    assert_source_refused(narrow, ",bandwidth=400MHz", "bandwidth=400MHz has no effect");
    br_source_destroy(open_source(narrow, ",paths=5,fft=512,bandwidth=50MHz", false));
    const char *wide = write_matrix("two.npy", 3, (size_t[]){1, 2, 2}, values);
    br_source_destroy(open_source(wide, ",fft=2,bandwidth=400MHz", false));
}

static void mistakes_in_options_are_named(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {",range=9:3", "range=9:3 is not a range"},
        {",range=-1:3", "not a range"},
        {",paths=0", "from 1 to 64"},
        {",seed=1,seed=2", "twice"},
        {",bs=", "no value"},
        {",bs=one", "nor 'all'"},
        {",users=5,pick=6", "only 5 users"},
        {",rows=1:2", "takes range, pick"},
    };
    for (size_t i = 0; i < BR_COUNT(cases); i++)
        assert_source_refused("scene:street", cases[i][0], cases[i][1]);
    assert_source_refused(test_write_text("h.txt", "1"), "", "h.txt: not a .npy");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(paths_are_the_dense_channel),
        cmocka_unit_test(the_uplink_is_the_downlink_transposed),
        cmocka_unit_test(turning_the_array_round_mirrors_it),
        cmocka_unit_test(a_matrix_fixes_its_size_and_drops_empty_rows),
        cmocka_unit_test(a_wideband_matrix_becomes_taps),
        cmocka_unit_test(echoes_far_apart_are_all_played),
        cmocka_unit_test(a_matrix_refuses_options_that_cannot_act),
        cmocka_unit_test(mistakes_in_options_are_named),
    };
    return run_tests_in(tests);
}
