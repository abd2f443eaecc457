/* Faults that are planted under the loop, at each burst of a frame. */
#include "tests/hil/station.h"

#define ELEMENTS 16
#define BURSTS                                                                                     \
    9 /* sync, survey, sync, level check, probes, known symbols, data, survey; one more */

static void plant(station *self, br_lab_fault_kind kind, size_t after, size_t bursts, double db)
{
    const br_lab_fault fault = {
        .kind = kind, .first = br_lab_bursts(self->lab) + after, .bursts = bursts, .db = db};
    assert_ok(br_lab_plant(self->lab, fault, err));
}

static void assert_sound(const br_frame *frame)
{
    assert_int_equal(frame->faults, 0);
    assert_between(frame->turns[0].rates.measured / frame->bound, 0.85, 1.15);
    assert_true(frame->turns[0].delivery.bits_passed > 0);
    assert_near(br_db(frame->pnr), 20, 1.5);
}

static void a_frame_is_marked_or_sound_wherever_a_fault_strikes(void **state)
{
    (void)state;
    const struct {
        br_lab_fault_kind planted;
        unsigned mark;
        double db;
    } cases[] = {{BR_PLANT_OVERFLOW, BR_FAULT_OVERFLOW, 0},
                 {BR_PLANT_UNDERFLOW, BR_FAULT_UNDERFLOW, 0},
                 {BR_PLANT_LATE, BR_FAULT_LATE, 0},
                 {BR_PLANT_UNLOCKED, BR_FAULT_UNLOCKED, 0},
                 {BR_PLANT_NOISE, BR_FAULT_CLIPPED, 60},
                 {BR_PLANT_SILENT, BR_FAULT_NO_SYNC | BR_FAULT_UNSTEADY, 0}};
    station self = station_plan(BR_PROFILE_LAB, BR_TX, ELEMENTS);
    station_start(&self, STATION_METHODS("ls"));
    for (size_t i = 0; i < BR_COUNT(cases); i++) {
        unsigned marks = 0;
        for (size_t trial = 0; trial < 2 * BURSTS; trial++) {
            plant(&self, cases[i].planted, trial / 2, trial % 2 ? 4 : 1, cases[i].db);
            const br_frame *frame = NULL;
            for (int frames = 0; frames < 7; frames++) {
                frame = station_frame(&self);
                marks |= frame->faults;
                if (!frame->faults)
                    assert_sound(frame);
            }
            assert_sound(frame);
            br_lab_clear_faults(self.lab);
        }
        assert_int_equal(marks, cases[i].mark);
    }
    station_close(&self);
}

static void noise_in_the_silent_slots_leaves_no_wrong_level_behind(void **state)
{
    (void)state;
    station self = station_plan(BR_PROFILE_LAB, BR_TX, ELEMENTS);
    station_start(&self, STATION_METHODS("ls"));
    assert_sound(station_frame(&self));
    plant(&self, BR_PLANT_NOISE, 3, 1, 25);
    assert_int_equal(station_frame(&self)->faults, BR_FAULT_INTERFERENCE);
    for (int i = 0; i < 3; i++)
        assert_sound(station_frame(&self));
    station_close(&self);
}

/* Conjugated shifters turn a beam that the survey predicts to be good into a bad one. */
static void a_bad_beam_counts_as_a_poor_rate(void **state)
{
    (void)state;
    for (int weak_probes = 0; weak_probes < 2; weak_probes++) {
        station self = station_plan(BR_PROFILE_LAB, BR_TX, ELEMENTS);
        self.sounder_config.pnr_db = weak_probes ? -5 : 20;
        station_start(&self, STATION_METHODS("hierarchical", "ls"));
        if (!weak_probes)
            plant(&self, BR_PLANT_CONJUGATED, 0, 0, 0);
        size_t poor = 0;
        for (int i = 0; i < 60; i++) {
            const br_frame *frame = station_frame(&self);
            assert_int_equal(frame->faults, 0);
            for (size_t m = 0; m < 2; m++)
                poor +=
                    br_falls_short(frame->turns[m].rates.measured, frame->turns[m].rates.simulated);
        }
        assert_true(poor >= 5);
        station_close(&self);
    }
}

static void a_lasting_fault_is_outlived_or_stops_the_loop(void **state)
{
    (void)state;
    const struct {
        br_lab_fault_kind planted;
        size_t frames;
        const char *message;
    } cases[] = {{BR_PLANT_SILENT, 22, "nothing is heard"},
                 {BR_PLANT_LATE, 1000, "late: the host missed its deadline"}};
    for (size_t i = 0; i < BR_COUNT(cases); i++) {
        station self = station_plan(BR_PROFILE_LAB, BR_TX, 4);
        station_start(&self, STATION_METHODS("ls"));
        plant(&self, cases[i].planted, 0, 0, 0);
        for (int frames = 0; frames < 5; frames++)
            assert_int_not_equal(station_frame(&self)->faults, 0);
        br_lab_clear_faults(self.lab);
        assert_sound(station_frame(&self));

        plant(&self, cases[i].planted, 0, 0, 0);
        br_frame frame = {0};
        br_error err = {0};
        size_t marked = 0, frames = 0;
        for (; frames < 2000 && !br_loop_step(self.loop, &frame, &err); frames++)
            marked += frame.faults != 0;
        assert_contains(err.message, cases[i].message);
        assert_int_equal(frames, cases[i].frames);
        assert_int_equal(marked, frames);
        station_close(&self);
    }
}

/* The twin's own array cannot say that it has lost its lock. */
static void a_lock_that_no_device_reports_is_mostly_seen_and_outlived(void **state)
{
    (void)state;
    station self = station_plan(BR_PROFILE_LAB, BR_TX, ELEMENTS);
    station_start(&self, STATION_METHODS("ls"));
    size_t marked = 0;
    for (int outage = 0; outage < 5; outage++) {
        plant(&self, BR_PLANT_CHIP_UNLOCKED, 0, 0, 0);
        for (int i = 0; i < 10; i++)
            marked += station_frame(&self)->faults != 0;
        br_lab_clear_faults(self.lab);
        for (int i = 0; i < 3; i++)
            assert_sound(station_frame(&self));
    }
    assert_between(marked, 45, 50);
    station_close(&self);
}

static void nothing_is_sent_while_the_radio_is_unlocked(void **state)
{
    (void)state;
    station self = station_plan(BR_PROFILE_LAB, BR_TX, 4);
    station_start(&self, STATION_METHODS("ls"));
    plant(&self, BR_PLANT_UNLOCKED, 0, 0, 0);
    station_frame(&self);
    for (int frames = 0; frames < 25; frames++) { /* more than a silent array is given */
        const br_frame *frame = station_frame(&self);
        assert_int_equal(frame->faults, BR_FAULT_UNLOCKED);
        assert_int_equal(frame->time, 0); /* that of its first burst */
    }
    br_lab_clear_faults(self.lab);
    assert_sound(station_frame(&self));
    station_close(&self);
}

/* Its soundings have no references, and a collected sweep has no payload. */
static void silence_is_found_on_an_array_with_no_timed_steps(void **state)
{
    (void)state;
    station self = station_plan(BR_PROFILE_LAB, BR_TX, 8);
    self.lab_config.arrays[BR_TX].max_steps = 0;
    station_start(&self, STATION_METHODS("sweep"));
    station_probe_only(&self);
    assert_int_equal(station_frame(&self)->faults, 0);
    br_frame_state *frame = self.sounder->state;
    for (int silent = 0; silent < 2; silent++) {
        assert_ok(br_sounder_begin(self.sounder, frame, frame->frame, 1, err));
        assert_int_equal(frame->frame->faults, 0);
        br_turn_start(frame, 0, "")->unsimulated = true;
        if (silent)
            plant(&self, BR_PLANT_SILENT, 0, 0, 0);
        assert_ok(br_sounder_end(self.sounder, err));
        assert_int_equal(frame->frame->faults, silent ? BR_FAULT_UNSTEADY : 0);
    }
    station_close(&self);
}

static void probes_that_are_not_numbers_are_marked_and_not_sent(void **state)
{
    (void)state;
    station self = station_plan(BR_PROFILE_LAB, BR_TX, 4);
    station_start(&self, STATION_METHODS("ls"));
    station_frame(&self);
    const br_cf weights[4] = {1, 1, NAN, 1};
    br_turn_state *turn = br_turn_start(self.sounder->state, 0, "");
    const size_t bursts = br_lab_bursts(self.lab);
    assert_ok(br_sounder_sound(self.sounder, turn, &(br_beams){.count = 1, .weights = {weights}},
                               &(br_cf){0}, err));
    assert_int_equal(turn->usage.faults, BR_FAULT_BAD_BEAM);
    assert_int_equal(br_lab_bursts(self.lab), bursts);
    station_close(&self);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_frame_is_marked_or_sound_wherever_a_fault_strikes),
        cmocka_unit_test(noise_in_the_silent_slots_leaves_no_wrong_level_behind),
        cmocka_unit_test(a_bad_beam_counts_as_a_poor_rate),
        cmocka_unit_test(a_lasting_fault_is_outlived_or_stops_the_loop),
        cmocka_unit_test(a_lock_that_no_device_reports_is_mostly_seen_and_outlived),
        cmocka_unit_test(nothing_is_sent_while_the_radio_is_unlocked),
        cmocka_unit_test(silence_is_found_on_an_array_with_no_timed_steps),
        cmocka_unit_test(probes_that_are_not_numbers_are_marked_and_not_sent),
    };
    return run_tests_in(tests);
}
