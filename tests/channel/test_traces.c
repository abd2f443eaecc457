#include <stdio.h>

#include "base/vector.h"
#include "channel/episodes.h"
#include "formats/arrays.h"
#include "formats/file.h"
#include "formats/npy.h"
#include "tests/channel/sources.h"

#define MOST_RAYS 128

static const br_link_shape single = {{{1, 1, 0.5}, {1, 1, 0.5}}, BR_TX};

typedef struct {
    br_source *source;
    br_episode episode;
} played;

static played play(const char *path, const char *options, size_t number, const br_link_shape *shape)
{
    played self;
    assert_ok(br_episodes_open(source_name(path, options), NULL, 0, &self.source, err));
    assert_ok(br_episode_init(self.source, number, shape, &self.episode, err));
    return self;
}

static br_cf value_at(const played *self, double time_s)
{
    br_cf value;
    br_episode_channel(&self->episode, time_s, &value);
    return value;
}

/* It lasts until the next call. */
static const br_paths *paths_at(const played *self, double time_s)
{
    static br_cf gains[MOST_RAYS * 256];
    static br_paths paths;
    const br_scenario *scenario = &self->episode.scenario;
    assert_between(scenario->max_paths, 1, MOST_RAYS);
    paths = (br_paths){.elements = {br_elements(scenario->shape.arrays[BR_TX]),
                                    br_elements(scenario->shape.arrays[BR_RX])},
                       .gains = gains};
    assert_ok(scenario->ops->paths_at(scenario, time_s, &paths, &(size_t){0}, err));
    return &paths;
}

static br_tensor golden(const char *trace, const char *key, br_dtype dtype)
{
    char name[64];
    br_tensor tensor;
    snprintf(name, sizeof name, "%s_%s", trace, key);
    assert_ok(br_array_read_as(test_data("qd/golden.npz"), name, dtype, &tensor, err));
    return tensor;
}

static void check_goldens(const char *folder, const char *trace)
{
    const br_link_shape lines = {{{16, 1, 0.5}, {16, 1, 0.5}}, BR_TX};
    const br_link_shape short_lines = {{{8, 1, 0.5}, {4, 1, 0.5}}, BR_TX};
    br_tensor steps = golden(trace, "steps", BR_F64), step_s = golden(trace, "step_s", BR_F64),
              plain = golden(trace, "H", BR_C64), turned = golden(trace, "H_turned", BR_C64);
    const char *path = test_data(folder);
    const played ahead = play(path, "", 0, &lines),
                 aside = play(path, ",rotate=30,yaw=-110", 0, &short_lines);
    br_tensor users = take_channels(open_source(path, "", true), lines.arrays[BR_TX], 1);
    for (size_t i = 0; i < steps.shape[0]; i++) {
        const double step = ((double *)steps.data)[i], time_s = step * *(double *)step_s.data;
        const br_cf *wanted = (br_cf *)plain.data + 256 * i;
        br_cf channel[256];
        br_episode_channel(&ahead.episode, time_s, channel);
        br_scale(channel, channel, (float)(1 / ahead.episode.scale), 256);
        assert_between(relative_error(channel, wanted, 256), 0, 1e-5);
        assert_between(relative_error((br_cf *)users.data + 16 * (size_t)step, wanted, 16), 0,
                       1e-5);

        /* Paths count their delays from the first, which leaves one phase to align. */
        const br_paths *paths = paths_at(&aside, time_s);
        br_cf above[32] = {0};
        wanted = (br_cf *)turned.data + 32 * i;
        for (size_t p = 0; p < paths->count; p++)
            br_add_scaled(above, paths->gains + 32 * p,
                          br_phasor(-2 * BR_PI * 10e6 * paths->delays[p]), 32);
        br_scale(above, above,
                 br_phasor(cargf(br_dot_conj(wanted, above, 32))) / (float)aside.episode.scale, 32);
        assert_between(relative_error(above, wanted, 32), 0, 1e-5);
    }
    br_source_destroy(ahead.source);
    br_source_destroy(aside.source);
    br_tensor *tensors[] = {&steps, &step_s, &plain, &turned, &users};
    for (size_t i = 0; i < BR_COUNT(tensors); i++)
        br_tensor_free(tensors[i]);
}

static void qd_channels_match_an_independent_reader(void **state)
{
    (void)state;
    check_goldens("qd/L-Room", "L_Room");
    check_goldens("qd/StreetCanyon", "StreetCanyon");
    check_goldens("qd/Indoor1", "Indoor1");
}

static const char *write_in(const char *folder, const char *below, const char *name,
                            const char *text)
{
    char path[256];
    snprintf(path, sizeof path, "%s/%s", folder, below);
    assert_ok(br_folder_create(test_scratch(path), err));
    snprintf(path, sizeof path, "%s/%s/%s", folder, below, name);
    test_write_text(path, text);
    return test_scratch(folder);
}

static const char *write_qd(const char *folder, const char *configuration, const char *name,
                            const char *rays)
{
    write_in(folder, "Input", "paraCfgCurrent.txt", configuration);
    return write_in(folder, "Output/Ns3/QdFiles", name, rays);
}

#define TWO_STEPS "ParameterName\tParameterValue\nnumberOfTimeDivisions\t2\ntotalTimeDuration\t2\n"

/* A blend of the two steps' values would fade in between, and pairing by order would mix the rays.
 */
static void paired_rays_turn_with_their_delays_and_others_fade(void **state)
{
    (void)state;
    const char *folder = write_qd("pairs", TWO_STEPS, "Tx0Rx1.txt",
                                  "2\n1e-8,5e-8\n-80,-86.0206\n0,0\n90,90\n0,60\n90,90\n0,0\n"
                                  "2\n9e-8,1.0125e-8\n-100,-80\n0,0\n90,90\n-70,1\n90,90\n0,0\n");
    const played self = play(folder, ",step=100ms", 0, &single);
    assert_near(self.episode.usual_s, 0.1, 1e-12);
    for (size_t i = 1; i < 10; i++) {
        const double part = (double)i / 10;
        const br_paths *paths = paths_at(&self, 0.1 * part);
        assert_int_equal(paths->count, 3);
        assert_near(cabsf(paths->gains[0] - br_phasor(-2 * BR_PI * 7.5 * part)), 0, 1e-4);
        assert_near(paths->dopplers[0], -75, 1e-3);
        assert_near(cabsf(paths->gains[1]), 0.5 * (1 - part), 1e-5);
        assert_near(cabsf(paths->gains[2]), 0.1 * part, 1e-5);
    }
    br_source_destroy(self.source);
}

static void phases_that_include_the_way_are_followed_with_either_sign(void **state)
{
    (void)state;
    for (int sign = -1; sign <= 1; sign += 2) {
        char rays[256];
        snprintf(rays, sizeof rays,
                 "1\n1e-8\n-80\n0\n90\n0\n90\n0\n1\n1.0105e-8\n-80\n%.9f\n90\n0\n90\n0\n",
                 sign * 2 * BR_PI * 0.3);
        const played self =
            play(write_qd("phases", TWO_STEPS "enablePhaseOutput\t1\n", "Tx0Rx1.txt", rays), "", 0,
                 &single);
        assert_near(cabsf(value_at(&self, 0.4) - br_phasor(sign * 2 * BR_PI * 6.3 * 0.4)), 0, 1e-4);
        br_source_destroy(self.source);
    }
}

#define JSON_LINK(nodes, gains)                                                                    \
    "{" nodes ",\"Delay\":[1e-8,[],[1e-8],[1e-8],1e-8],\"Gain\":" gains                            \
    ",\"Phase\":[0,[],[0],[0],0],"                                                                 \
    "\"AODEL\":[90,[],[90],[90],90],\"AODAZ\":[0,[],[0],[0],0],\"AOAEL\":[90,[],[90],[90],90],"    \
    "\"AOAAZ\":[0,[],[0],[0],0]}\n"

static void fades_and_outages_keep_their_depth(void **state)
{
    (void)state;
    const char *folder =
        write_qd("fades", "numberOfTimeDivisions 5\r\ntotalTimeDuration 5\r\n", "qdOutput.json",
                 JSON_LINK("\"TX\":1,\"RX\":0", "[-70,[],[-70],[-70],-70]")
                     JSON_LINK("\"TX\":0,\"RX\":1", "[-80,[],[-95],[-80],-80]")
                         JSON_LINK("\"TX\":0,\"RX\":1", "[-80,[],[-90],[-80],-80]"));
    static const struct {
        const char *options;
        double fade_db;
    } links[] = {{"", -15}, {",pair=1", -10}, {",tx=1,rx=0", 0}};
    for (size_t i = 0; i < BR_COUNT(links); i++) {
        const played self = play(folder, links[i].options, 0, &single);
        assert_near(cabsf(value_at(&self, 0)), 1, 1e-6);
        assert_int_equal(paths_at(&self, 1)->count, 0);
        assert_near(br_db(br_power(value_at(&self, 2))), links[i].fade_db, 1e-4);
        assert_near(cabsf(paths_at(&self, 5)->gains[0]), 1, 1e-6);
        br_source_destroy(self.source);
    }
    assert_source_refused(folder, ",pair=2", "pair= can be 0 to 1");
    assert_source_refused(folder, ",rx=2", "no link from node 0 to node 2");
}

static void a_configuration_may_come_from_a_spreadsheet(void **state)
{
    (void)state;
    static const char *const forms[] = {"carrierFrequency\t28e9\n", "carrierFrequency,28e9,,\n",
                                        "\"CarrierFrequency\";\"28e9\"\n"};
    const char *rays = "1\n1e-8\n-80\n0\n90\n0\n90\n0\n";
    for (size_t i = 0; i < BR_COUNT(forms); i++) {
        br_source *source = open_source(write_qd("sheet", forms[i], "Tx0Rx1.txt", rays), "", false);
        assert_near(br_source_describe(source)->carrier, 28e9, 0);
        br_source_destroy(source);
    }
    assert_source_refused(write_qd("sheet", "carrierFrequency\t\n", "Tx0Rx1.txt", rays), "",
                          "carrierFrequency is ''");
}

static void damaged_traces_are_refused_by_line(void **state)
{
    (void)state;
    static const char *const cases[][3] = {
        {"Tx0Rx1.txt", "1\n1e-8\n-80\n0\n", "ends within a step"},
        {"Tx0Rx1.txt", "2\n1e-8,2e-8\n-80\n0,0\n90,90\n0,0\n90,90\n0,0\n",
         "line 3 should hold 2 numbers"},
        {"Tx0Rx1.txt", "-1\n", "line 1 should count"},
        {"Tx0Rx1.txt", "1\nNaN\n-80\n0\n90\n0\n90\n0\n", "not finite"},
        {"Tx0Rx1.txt", "", "is empty"},
        {"qdOutput.json", "{\"TX\":0,\"RX\":1,\"Delay\":[[1e-8", "cut short"},
        {"qdOutput.json", JSON_LINK("\"TX\":0,\"RX\":1", "[-80,[-3],[-9],[-9],-9]"),
         "step 1 has 0 values of Delay, but 1 of Gain"},
    };
    for (size_t i = 0; i < BR_COUNT(cases); i++)
        assert_source_refused(write_qd("damaged", TWO_STEPS, cases[i][0], cases[i][1]), "",
                              cases[i][2]);
    assert_source_refused(write_qd("short", "numberOfTimeDivisions 3\n", "Tx0Rx1.txt",
                                   "0\n1\n1e-8\n-80\n0\n90\n0\n90\n0\n"),
                          "", "has 2 steps, but numberOfTimeDivisions is 3");
    br_source *source;
    const char *untimed =
        write_qd("untimed", "", "Tx0Rx1.txt", "0\n1\n1e-8\n-80\n0\n90\n0\n90\n0\n");
    assert_fails(br_episodes_open(untimed, NULL, 0, &source, err), BR_INPUT, "step=100ms");
}

static void a_matrix_holds_each_step_whatever_the_order_of_its_axes(void **state)
{
    (void)state;
    br_cf values[3][2][4][2]; /* tx, user, time, rx */
    for (size_t i = 0; i < 48; i++)
        values[i / 16][i / 8 % 2][i / 2 % 4][i % 2] = i / 2 % 4 == 2 ? 0 : 5 * br_phasor((double)i);
    const char *path = test_scratch("timed.npy");
    assert_ok(br_npy_write(path, &(br_tensor){BR_C64, 4, {3, 2, 4, 2}, values}, err));
    const br_link_shape shape = {{{3, 1, 0.5}, {2, 1, 0.5}}, BR_TX},
                        swapped = {{{2, 1, 0.5}, {3, 1, 0.5}}, BR_TX};
    played self = play(path, ",axes=tx:user:time:rx,step=10ms", 1, &shape);
    assert_int_equal(br_episode_count(self.source), 2);
    assert_near(self.episode.usual_s, 0.04, 1e-12);
    for (size_t i = 0; i < 8; i++) {
        br_cf channel[6];
        br_episode_channel(&self.episode, 0.005 * (double)i, channel);
        const br_paths *paths = paths_at(&self, 0.005 * (double)i);
        assert_int_equal(paths->count, i / 2 != 2);
        for (size_t k = 0; k < 6; k++)
            assert_near(cabsf(5 * channel[k] - values[k % 3][1][i / 2][k / 3]), 0, 1e-5);
        assert_true(!paths->count || relative_error(paths->gains, channel, 6) < 1e-6);
    }
    assert_fails(br_episode_init(self.source, 0, &swapped, &self.episode, err), BR_INPUT,
                 "tx axis has 3");
    br_source_destroy(self.source);
    assert_source_refused(path, ",axes=time:rx:tx", "names 3 axes, but the array has 4");
    assert_source_refused(path, ",axes=tx:user:subcarrier:rx,step=1ms", "has no time");
}

static void a_step_alone_makes_the_first_axis_time(void **state)
{
    (void)state;
    br_cf values[] = {2, 2 * I, 0.2f};
    const char *path = test_scratch("rows.npy");
    assert_ok(br_npy_write(path, &(br_tensor){BR_C64, 2, {3, 1}, values}, err));
    const played timed = play(path, ",step=1s", 0, &single), still = play(path, "", 2, &single);
    assert_int_equal(br_episode_count(timed.source), 1);
    assert_near(crealf(value_at(&timed, 2.5)), 0.1, 1e-6);
    assert_int_equal(br_episode_count(still.source), 3);
    assert_near(crealf(value_at(&still, 100)), 1, 1e-6);
    br_source_destroy(timed.source);
    br_source_destroy(still.source);
}

/* Two users with one ray each. The first is 6 dB weaker in each scene, and the second has no path
 * in the middle one. */
static void write_v4_scene(size_t number, size_t step)
{
    static const char *const keys[] = {"power",  "phase",  "delay", "aoa_az", "aoa_el",
                                       "aod_az", "aod_el", "inter", "rx_pos"};
    char name[64];
    snprintf(name, sizeof name, "v4/scene_%zu", number);
    assert_ok(br_folder_create(test_scratch(name), err));
    for (size_t key = 0; key < BR_COUNT(keys); key++) {
        float values[] = {key ? 0 : -80 - 6.0206f * (float)step, key ? 0 : step == 1 ? NAN : -90};
        snprintf(name, sizeof name, "v4/scene_%zu/%s_t001_tx000_r000.npy", number, keys[key]);
        assert_ok(br_npy_write(test_scratch(name), &(br_tensor){BR_F32, 2, {2, 1}, values}, err));
    }
}

static void each_user_of_a_dynamic_v4_scenario_is_an_episode(void **state)
{
    (void)state;
    for (size_t step = 0; step < 3; step++)
        write_v4_scene(9 + step, step);
    const char *folder = write_in(
        "v4", ".", "params.json",
        "{\"rt_params\":{\"frequency\":28e9},\"txrx_sets\":{\"txrx_set_0\":{\"num_points\":2},"
        "\"txrx_set_1\":{\"name\":\"BS1\",\"is_tx\":true,\"num_points\":1}}}");
    const played first = play(folder, "", 0, &single),
                 second = play(folder, ",step=1s", 1, &single);
    assert_int_equal(br_episode_count(first.source), 2);
    assert_near(cabsf(value_at(&first, 0.05)), 1.5, 1e-4);
    assert_near(cabsf(value_at(&first, 0.2)), 0.5, 1e-4);
    assert_near(cabsf(value_at(&second, 1)), 0, 0);
    assert_near(cabsf(value_at(&second, 1.25)), 0.25, 1e-4);
    br_source_destroy(first.source);
    br_source_destroy(second.source);
    br_source *users = open_source(folder, ",scenes=1:", false);
    assert_int_equal(br_source_describe(users)->users, 3);
    br_source_destroy(users);
    assert_source_refused(folder, ",scenes=3:", "none of its 3 scenes");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(qd_channels_match_an_independent_reader),
        cmocka_unit_test(paired_rays_turn_with_their_delays_and_others_fade),
        cmocka_unit_test(phases_that_include_the_way_are_followed_with_either_sign),
        cmocka_unit_test(fades_and_outages_keep_their_depth),
        cmocka_unit_test(a_configuration_may_come_from_a_spreadsheet),
        cmocka_unit_test(damaged_traces_are_refused_by_line),
        cmocka_unit_test(a_matrix_holds_each_step_whatever_the_order_of_its_axes),
        cmocka_unit_test(a_step_alone_makes_the_first_axis_time),
        cmocka_unit_test(each_user_of_a_dynamic_v4_scenario_is_an_episode),
    };
    return run_tests_in(tests);
}
