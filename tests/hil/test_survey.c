/* The channel within a frame: motion, fades, dropouts, interference and late echoes. */
#include "base/vector.h"
#include "channel/walk.h"
#include "tests/hil/station.h"

enum { ELEMENTS = 16, PAYLOAD_BURST = 5, FRAME_BURSTS = 8, SETTLING_FRAMES = 10 };

static void plant(station *self, br_lab_fault fault)
{
    br_lab_clear_faults(self->lab);
    fault.first += br_lab_bursts(self->lab);
    assert_ok(br_lab_plant(self->lab, fault, err));
}

static void settle(station *self)
{
    br_lab_clear_faults(self->lab);
    for (int i = 0; i < SETTLING_FRAMES; i++)
        station_frame(self);
}

static void move_to(const station *self, br_ticks time)
{
    br_lab_move_to(self->lab, (double)time / self->lab_config.radio.sample_rate);
}

/* The level was set on the channel of the frame's first survey. */
static double true_bound(const station *self, size_t turn)
{
    double bound;
    move_to(self, self->sounder->resurvey->snapshots->time);
    const double snr_db = self->sounder_config.snr_db - br_db(br_lab_true_power(self->lab));
    move_to(self, self->sounder->state->turns[turn].payloads.start);
    assert_ok(br_lab_true_bound(self->lab, snr_db, &bound, err));
    return bound;
}

typedef struct {
    double counted, near_truth; /* shares of the frames, and of their payloads */
    double error;               /* the first method's mean */
    double share, unexplained;  /* its share of the bound, and the budget's step for the array */
    double misfit;              /* the mean size of that step */
} walk_result;

static walk_result walk(station *self, double speed, size_t frames)
{
    const br_lab_array_config *arrays = self->lab_config.arrays;
    const br_link_shape shape = {{arrays[BR_TX].geometry, arrays[BR_RX].geometry}, BR_TX};
    br_arena arena = {0};
    br_paths room = br_paths_allocate(&arena, &shape, BR_MAX_PATHS);
    br_source *source;
    assert_ok(br_source_open("scene:street,users=400", NULL, &source, err));
    walk_result sums = {0};
    for (size_t i = 0; i < frames; i++) {
        const br_walk user = br_walk_of(source, i * 400 / frames, &shape,
                                        speed * self->lab_config.carrier / BR_LIGHT_SPEED, 1);
        assert_ok(br_lab_follow(self->lab, &user.scenario, 0, &room, err));
        const br_frame *frame = station_repeat(self);
        if (frame->faults)
            continue;
        sums.counted++;
        for (size_t m = 0; m < frame->methods; m++)
            sums.near_truth += fabs(frame->turns[m].rates.bound - true_bound(self, m)) < 0.3;
        const br_turn *turn = frame->turns;
        sums.error += turn->estimate_error;
        sums.share += turn->rates.measured / turn->rates.bound;
        sums.unexplained += turn->budget[BR_AFTER_AGEING] - turn->budget[BR_AFTER_ARRAY];
        sums.misfit += fabs(turn->budget[BR_AFTER_AGEING] - turn->budget[BR_AFTER_ARRAY]);
    }
    const walk_result found = {sums.counted / (double)frames,
                               sums.near_truth / sums.counted / (double)self->method_count,
                               sums.error / sums.counted,
                               sums.share / sums.counted,
                               sums.unexplained / sums.counted,
                               sums.misfit / sums.counted};
    print_message("%g m/s: %.1f%% count, %.1f%% near the truth, error %.1f dB, misfit %.2f\n",
                  speed, 100 * found.counted, 100 * found.near_truth, br_db(found.error),
                  found.misfit);
    station_close(self);
    br_source_destroy(source);
    br_arena_free(&arena);
    return found;
}

static station x310_plan(br_lab_profile profile, size_t elements)
{
    station self = station_plan(profile, BR_TX, elements);
    self.lab_config.radio = br_lab_radio_defaults(BR_MODEL_X310);
    return self;
}

static void each_payload_of_a_walking_user_has_its_own_bound(void **state)
{
    (void)state;
    station self = x310_plan(BR_PROFILE_LAB, 64);
    station_start(&self, STATION_METHODS("ls", "sweep"));
    const walk_result found = walk(&self, 1.4, 100);
    assert_between(found.counted, 0.97, 1);
    assert_between(found.near_truth, 0.95, 1);
    assert_between(br_db(found.error), -20, -17);
}

/* Two equal rays of one delay, which turn against each other. */
typedef struct {
    br_scenario scenario;
    double doppler;
} ray_pair;

static br_status two_rays_at(const br_scenario *scenario, double time_s, br_paths *paths,
                             size_t *episode, br_error *err)
{
    (void)err;
    *episode = 0;
    paths->count = 2;
    paths->power = 1;
    for (size_t ray = 0; ray < 2; ray++) {
        br_cf *gains = paths->gains + ray * ELEMENTS;
        paths->delays[ray] = 0;
        paths->dopplers[ray] = (double)ray * ((const ray_pair *)scenario)->doppler;
        br_array_response((br_geometry){ELEMENTS, 1, 0.5}, ray ? 0.6 : -0.2, 0, gains);
        br_scale(gains, gains, sqrtf(0.5f) * br_phasor(2 * BR_PI * paths->dopplers[ray] * time_s),
                 ELEMENTS);
    }
    return BR_OK;
}

static void what_a_stale_beam_loses_is_booked_as_ageing(void **state)
{
    (void)state;
    static const br_scenario_ops ops = {two_rays_at, NULL};
    const br_link_shape shape = {{{ELEMENTS, 1, 0.5}, {1, 1, 0.5}}, BR_TX};
    br_cf gains[2 * ELEMENTS];
    br_paths room = {.elements = {ELEMENTS, 1}, .gains = gains};
    for (int moving = 0; moving < 2; moving++) {
        const ray_pair user = {{&ops, shape, 2, NULL}, 130.0 * moving};
        station self = x310_plan(BR_PROFILE_IDEAL, ELEMENTS);
        station_start(&self, STATION_METHODS("ls"));
        assert_ok(br_lab_follow(self.lab, &user.scenario, 0, &room, err));
        double ageing = 0, array = 0, error = 0;
        for (int i = 0; i < 20; i++) {
            const br_frame *frame = station_repeat(&self);
            const double *left = frame->turns->budget;
            assert_int_equal(frame->faults, 0);
            ageing += (left[BR_AFTER_QUANTISATION] - left[BR_AFTER_AGEING]) / 20;
            array += (left[BR_AFTER_AGEING] - left[BR_AFTER_ARRAY]) / 20;
            error += frame->turns->estimate_error / 20;
        }
        print_message("ageing %.3f, array %.3f, error %.1f dB\n", ageing, array, br_db(error));
        assert_between(ageing, moving ? 0.03 : -0.01, moving ? 0.3 : 0.01);
        assert_near(array, 0, 0.1);
        assert_between(br_db(error), -21, -15);
        station_close(&self);
    }
}

static void a_still_rig_is_surveyed_again_once_a_frame(void **state)
{
    (void)state;
    station self = station_plan(BR_PROFILE_LAB, BR_TX, ELEMENTS);
    station_start(&self, STATION_METHODS("ls", "sweep", "omp"));
    settle(&self);
    for (int i = 0; i < 20; i++) {
        assert_int_equal(station_frame(&self)->faults, 0);
        assert_int_equal(self.sounder->resurvey->count, 2);
    }
    station_close(&self);
}

/* A fade begins, or ends, at each burst of a frame. */
static void fades_up_and_down_leave_no_wrong_rate(void **state)
{
    (void)state;
    station self = station_plan(BR_PROFILE_LAB, BR_TX, ELEMENTS);
    station_start(&self, STATION_METHODS("ls"));
    for (int db = 4; db <= 12; db += 4) {
        size_t marked[2] = {0};
        for (size_t trial = 0; trial < 2 * FRAME_BURSTS; trial++) {
            const size_t burst = 1 + trial / 2, up = trial % 2;
            settle(&self);
            plant(&self, (br_lab_fault){BR_PLANT_FADE, .db = db, .first = up ? 0 : burst,
                                        .bursts = up ? burst : 0});
            const br_frame *frame = station_frame(&self);
            marked[up] += frame->faults != 0;
            if (frame->faults)
                assert_int_equal(frame->faults, BR_FAULT_UNSTEADY);
            else
                assert_near(frame->turns[0].rates.measured, frame->bound, 0.4);
        }
        assert_true(marked[0] >= 4 && marked[1] >= 4);
    }
    station_close(&self);
}

static void a_fade_over_the_payload_alone_is_marked(void **state)
{
    (void)state;
    station self = station_plan(BR_PROFILE_LAB, BR_TX, ELEMENTS);
    station_start(&self, STATION_METHODS("ls"));
    for (int db = -4; db <= 4; db += 8) {
        settle(&self);
        plant(&self, (br_lab_fault){BR_PLANT_FADE, .db = db, .first = PAYLOAD_BURST, .bursts = 1});
        assert_int_equal(station_frame(&self)->faults, BR_FAULT_UNSTEADY);
    }
    station_close(&self);
}

static void a_dropout_of_one_burst_is_marked_at_a_low_pnr(void **state)
{
    (void)state;
    station self = station_plan(BR_PROFILE_IDEAL, BR_TX, ELEMENTS);
    self.sounder_config.pnr_db = 3;
    station_start(&self, STATION_METHODS("ls"));
    size_t marked = 0;
    for (size_t trial = 0; trial < 5 * FRAME_BURSTS; trial++) {
        settle(&self);
        plant(&self, (br_lab_fault){BR_PLANT_SILENT, .first = trial % FRAME_BURSTS, .bursts = 1});
        const br_frame *frame = station_frame(&self);
        marked += frame->faults != 0;
        if (!frame->faults)
            assert_true(frame->turns[0].rates.measured > frame->bound / 2);
    }
    assert_true(marked >= 10);
    station_close(&self);
}

static void no_frame_that_interference_spoils_counts(void **state)
{
    (void)state;
    for (int sweep = 0; sweep < 2; sweep++) {
        station self = station_plan(BR_PROFILE_LAB, BR_TX, 64);
        station_start(&self, STATION_METHODS(sweep ? "sweep" : "ls"));
        plant(&self, (br_lab_fault){BR_PLANT_INTERFERENCE, .db = 15, .share = 0.05});
        size_t marked = 0, spoiled = 0, unnamed = 0;
        for (int i = 0; i < 80; i++) {
            const br_frame *frame = station_frame(&self);
            const br_turn *turn = frame->turns;
            if (frame->faults) {
                unnamed += !(frame->faults & BR_FAULT_INTERFERENCE);
                marked++;
            } else {
                spoiled += turn->rates.measured < turn->budget[BR_AFTER_AGEING] - 0.4 ||
                           turn->estimate_error > br_db_to_power(-15);
            }
        }
        print_message("%zu of 80 marked, %zu spoiled and not marked\n", marked, spoiled);
        assert_between(marked, 0, 3); /* once it is heard, spoiled bursts are sent again */
        assert_int_equal(spoiled, 0);
        assert_int_equal(unnamed, 0);
        station_close(&self);
    }
}

static void interference_in_a_weak_sync_is_not_taken_for_a_fade(void **state)
{
    (void)state;
    station self = x310_plan(BR_PROFILE_LAB, ELEMENTS);
    self.sounder_config.pnr_db = 0;
    station_start(&self, STATION_METHODS("ls"));
    plant(&self, (br_lab_fault){BR_PLANT_INTERFERENCE, .db = 20, .share = 0.05});
    for (int i = 0; i < 150; i++)
        assert_int_equal(station_frame(&self)->faults & ~(unsigned)BR_FAULT_INTERFERENCE, 0);
    station_close(&self);
}

static void one_ray_on_a_flawless_array_is_not_taken_for_a_dead_array(void **state)
{
    (void)state;
    station self = station_plan(BR_PROFILE_IDEAL, BR_TX, ELEMENTS);
    station_start(&self, STATION_METHODS("ls"));
    for (int beam = 0; beam < ELEMENTS; beam++) {
        br_lab_set_source(self.lab, BR_TX, asin((double)beam / ELEMENTS), 0, INFINITY);
        assert_int_equal(station_repeat(&self)->faults, 0);
    }
    station_close(&self);
}

static void beams_add_to_a_direct_path_while_the_user_walks(void **state)
{
    (void)state;
    station self = x310_plan(BR_PROFILE_LAB, 64);
    self.lab_config.direct_db = 10;
    station_start(&self, STATION_METHODS("ls"));
    const walk_result found = walk(&self, 1.4, 40);
    assert_between(found.counted, 0.95, 1);
    assert_between(found.unexplained, -0.1, 0.1);
    assert_between(found.share, 0.95, 1);
}

static void a_stored_beam_that_beats_against_a_direct_path_has_the_payloads_bound(void **state)
{
    (void)state;
    for (int timed = 0; timed < 2; timed++) {
        station self = x310_plan(BR_PROFILE_LAB, ELEMENTS);
        br_lab_array_config *array = &self.lab_config.arrays[BR_TX];
        array->index_only = true;
        array->rows = ELEMENTS;
        array->max_steps = timed ? array->max_steps : 0;
        self.lab_config.carrier = 60e9;
        self.lab_config.direct_db = 5;
        station_start(&self, STATION_METHODS("sweep"));
        const walk_result found = walk(&self, 1.4, 30);
        assert_between(found.counted, 0.8, 1);
        assert_between(found.misfit, 0, 0.15);
    }
}

static void an_echo_past_the_guard_is_marked_until_the_guard_holds_it(void **state)
{
    (void)state;
    br_cf gains[2 * ELEMENTS];
    for (size_t ray = 0; ray < 2; ray++) {
        br_array_response((br_geometry){ELEMENTS, 1, 0.5}, ray ? -0.2 : 0.6, 0,
                          gains + ray * ELEMENTS);
        br_scale(gains + ray * ELEMENTS, gains + ray * ELEMENTS, ray ? 0.6f : 0.8f, ELEMENTS);
    }
    /* An echo that is a whole slot late repeats as the prefixes do. */
    for (int i = 0; i < 4; i++) {
        const bool longer = i % 2;
        const double delays[] = {0, (i < 2 ? 90 : 130) / 50e6};
        station self = station_plan(BR_PROFILE_IDEAL, BR_TX, ELEMENTS);
        if (longer)
            self.link_config.sounding = self.link_config.payload = (br_numerology){256, 256};
        station_start(&self, STATION_METHODS("ls"));
        assert_ok(br_lab_set_paths(self.lab, 2, delays, gains, err));
        const br_frame *frame = station_repeat(&self);
        assert_int_equal(frame->faults, longer ? 0 : BR_FAULT_ECHO);
        if (longer)
            assert_near(frame->bound, true_bound(&self, 0), 0.1);
        station_close(&self);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_payload_of_a_walking_user_has_its_own_bound),
        cmocka_unit_test(what_a_stale_beam_loses_is_booked_as_ageing),
        cmocka_unit_test(a_still_rig_is_surveyed_again_once_a_frame),
        cmocka_unit_test(fades_up_and_down_leave_no_wrong_rate),
        cmocka_unit_test(a_fade_over_the_payload_alone_is_marked),
        cmocka_unit_test(a_dropout_of_one_burst_is_marked_at_a_low_pnr),
        cmocka_unit_test(no_frame_that_interference_spoils_counts),
        cmocka_unit_test(interference_in_a_weak_sync_is_not_taken_for_a_fade),
        cmocka_unit_test(one_ray_on_a_flawless_array_is_not_taken_for_a_dead_array),
        cmocka_unit_test(beams_add_to_a_direct_path_while_the_user_walks),
        cmocka_unit_test(a_stored_beam_that_beats_against_a_direct_path_has_the_payloads_bound),
        cmocka_unit_test(an_echo_past_the_guard_is_marked_until_the_guard_holds_it),
    };
    return run_tests_in(tests);
}
