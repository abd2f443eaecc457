/* Timed bursts and pin writes through libuhd, and each way in which they go wrong. */
#include <malloc.h>

#include "base/vector.h"
#include "tests/support/analyser.h"
#include "tests/support/network.h"
#include "tests/usrp/cable.h"
#include "twin/device.h"

static cable *open_model(br_lab_model model)
{
    cable *c = cable_lay(cable_plan(model));
    c->config.lock_interval = 0;
    cable_open(c);
    spy.calls[0] = '\0';
    return c;
}

/* The X410 takes only whole clock cycles, and seconds in a double would lose them. */
static void bursts_keep_their_tick_after_a_month(void **state)
{
    (void)state;
    for (br_lab_model model = BR_MODEL_X310; model <= BR_MODEL_X410; model++) {
        cable *c = open_model(model);
        for (int burst = 0; burst < 4; burst++) {
            cable_begin(c, 1);
            assert_int_equal(cable_end(c), 0);
            assert_between(cable_likeness(c), 0.99, 1.001);
            br_lab_wait(c->lab, 900000.123456);
        }
        cable_close(c);
    }
}

static void pin_writes_go_last_sorted_and_merged(void **state)
{
    cable *c = open_model(BR_MODEL_X310);
    br_radio *radio = c->radio;
    analyser pins = {.listener.changed = analyser_note};
    uint32_t levels;
    (void)state;
    assert_ok(radio->ops->write_pins(radio, BR_TX, BR_AT_ONCE, 0, 7, err));
    br_device_connect(c->lab, BR_TX, &pins.listener);
    spy.calls[0] = '\0';
    const br_ticks at = cable_begin(c, 1);
    assert_ok(radio->ops->write_pins(radio, BR_TX, at + 100, 1, 1, err));
    assert_ok(radio->ops->write_pins(radio, BR_TX, at + 300, 0, 1, err));
    assert_ok(radio->ops->write_pins(radio, BR_RX, at + 7, 4, 4, err));
    assert_ok(radio->ops->write_pins(radio, BR_RX, at + 100, 2, 2, err));
    assert_fails(radio->ops->write_pins(radio, BR_RX, 0, 2, 2, err), BR_INPUT, "after 0");
    assert_int_equal(cable_end(c), 0);
    assert_string_equal(spy.calls, "nlstgtgtgcr");
    assert_ok(radio->ops->read_pins(radio, BR_TX, &levels, err));
    assert_true(pins.count == 3 && pins.levels[0] == 4 && pins.levels[1] == 7 && levels == 6);
    assert_near(pins.times[1] - pins.times[0], 93, 1e-6);
    assert_near(pins.times[2] - pins.times[1], 200, 1e-6);
    br_device_disconnect(c->lab, BR_TX, &pins.listener);
    cable_close(c);
}

static void the_queue_is_never_overfilled(void **state)
{
    cable *c = open_model(BR_MODEL_B210);
    (void)state;
    const br_ticks at = cable_begin(c, 1);
    for (uint32_t i = 0; i < c->radio->info.pin_queue; i++)
        assert_ok(c->radio->ops->write_pins(c->radio, BR_TX, at + 10 * (br_ticks)i, i, 1, err));
    assert_fails(c->radio->ops->write_pins(c->radio, BR_TX, at + 99, 1, 1, err), BR_INPUT,
                 "more than 2");
    assert_int_equal(cable_end(c), 0);
    cable_close(c);
}

static void a_write_that_waits_for_room_in_the_queue_is_late(void **state)
{
    br_lab_config plan = cable_plan(BR_MODEL_X310);
    (void)state;
    plan.radio.pin_queue = 2;
    cable *c = cable_lay(plan);
    cable_open(c);
    assert_ok(c->radio->ops->write_pins(c->radio, BR_TX, BR_AT_ONCE, 0, 1, err));
    const br_ticks at = cable_begin(c, 1);
    for (uint32_t i = 1; i <= 3; i++)
        assert_ok(c->radio->ops->write_pins(c->radio, BR_TX, at + 128 * (br_ticks)i, i, 1, err));
    assert_int_equal(cable_end(c), BR_FAULT_LATE);
    cable_close(c);
}

static void a_late_capture_costs_little_more_than_a_good_one(void **state)
{
    (void)state;
    for (br_lab_model model = BR_MODEL_X310; model <= BR_MODEL_X410; model++) {
        cable *c = open_model(model);
        const double start = br_lab_seconds(c->lab);
        cable_begin(c, 0);
        assert_int_equal(cable_end(c), BR_FAULT_LATE);
        assert_between(br_lab_seconds(c->lab) - start, 0, 0.2);
        cable_close(c);
    }
}

static void a_capture_far_ahead_is_waited_for(void **state)
{
    cable *c = open_model(BR_MODEL_X310);
    (void)state;
    cable_begin(c, 8000); /* 4 s, which is past the timeout */
    assert_int_equal(cable_end(c), 0);
    assert_between(cable_likeness(c), 0.99, 1.001);
    cable_close(c);
}

static void an_ok_event_does_not_hide_the_acknowledgement(void **state)
{
    cable *c = open_model(BR_MODEL_X310);
    (void)state;
    spy.ok_event = true;
    cable_begin(c, 1);
    assert_int_equal(cable_end(c), 0);
    assert_false(spy.ok_event);
    cable_close(c);
}

static void each_fault_marks_its_burst_and_no_other(void **state)
{
    static const struct {
        br_lab_fault_kind kind;
        unsigned fault;
    } cases[] = {{BR_PLANT_LATE, BR_FAULT_LATE},
                 {BR_PLANT_OVERFLOW, BR_FAULT_OVERFLOW},
                 {BR_PLANT_UNDERFLOW, BR_FAULT_UNDERFLOW},
                 {BR_PLANT_UNLOCKED, BR_FAULT_UNLOCKED}};
    cable *c = open_model(BR_MODEL_X310);
    (void)state;
    for (size_t i = 0; i < BR_COUNT(cases); i++) {
        assert_ok(br_lab_plant(c->lab, (br_lab_fault){.kind = cases[i].kind}, err));
        cable_begin(c, 1);
        assert_int_equal(cable_end(c), cases[i].fault);
        if (cases[i].kind == BR_PLANT_OVERFLOW) { /* what follows the gap keeps its place */
            assert_near(br_energy(c->heard + 1500, 750), 0, 0);
            assert_between(cable_likeness(c), 0.7, 0.8);
        }
        br_lab_clear_faults(c->lab);
        cable_begin(c, 1);
        assert_int_equal(cable_end(c), 0);
        assert_between(cable_likeness(c), 0.99, 1.001);
    }
    cable_close(c);
}

static void flushed_pin_writes_go_at_once_and_their_lateness_is_kept(void **state)
{
    cable *c = open_model(BR_MODEL_X310);
    br_radio *radio = c->radio;
    (void)state;
    for (int late = 1; late >= 0; late--) {
        const br_ticks at = cable_begin(c, 1);
        assert_ok(radio->ops->write_pins(radio, BR_TX, at - late * radio->info.lead, 1, 1, err));
        spy.calls[0] = '\0';
        assert_ok(radio->ops->flush(radio, err));
        assert_contains(spy.calls, "tg");
        assert_int_equal(cable_end(c), late ? BR_FAULT_LATE : 0);
    }
    cable_close(c);
}

static void lateness_lengthens_the_lead_for_a_while(void **state)
{
    cable *c = open_model(BR_MODEL_X310);
    const br_ticks lead = c->radio->info.lead;
    (void)state;
    for (int burst = 0; burst <= 120; burst++) {
        cable_begin(c, burst % 60 != 0);
        assert_int_equal(cable_end(c), burst % 60 ? 0 : BR_FAULT_LATE);
        assert_int_equal(c->radio->info.lead, lead);
    }
    cable_begin(c, 0);
    assert_int_equal(cable_end(c), BR_FAULT_LATE);
    assert_int_equal(c->radio->info.lead, 2 * lead);

    const br_ticks at = cable_begin(c, 1);
    assert_ok(c->radio->ops->write_pins(c->radio, BR_TX, at - 2 * lead, 1, 1, err));
    assert_int_equal(cable_end(c), BR_FAULT_LATE);
    assert_int_equal(c->radio->info.lead, 4 * lead);

    size_t memory = 0;
    for (int burst = 0; burst < 1000; burst++) {
        cable_begin(c, 1);
        assert_int_equal(cable_end(c), 0);
        memory = burst == 10 ? mallinfo2().uordblks : memory;
    }
    assert_between(mallinfo2().uordblks, 0, (double)memory + 4096);
    assert_int_equal(c->radio->info.lead, 3 * lead);
    cable_close(c);
}

/* As on hardware. The burst is far enough ahead for any host; a write for the time just read is
 * not. */
static void the_host_clock_shows_a_late_pin_without_reading_the_device(void **state)
{
    cable *c = cable_lay(cable_plan(BR_MODEL_X310));
    (void)state;
    c->config.args = "type=beamrig,clock=host,profile=ideal";
    c->config.lead = 0.2;
    cable_open(c);
    assert_ok(c->radio->ops->write_pins(c->radio, BR_TX, BR_AT_ONCE, 0, 1, err));
    spy.calls[0] = '\0';
    const br_ticks at = cable_begin(c, 1);
    assert_ok(c->radio->ops->write_pins(c->radio, BR_TX, at - c->radio->info.lead, 1, 1, err));
    assert_true(cable_end(c) & BR_FAULT_LATE);
    assert_memory_equal(spy.calls, "nlstgcr", 7);
    cable_close(c);
}

/* An AD9361 that tracks takes any likeness of I and Q for its own fault, and removes it. */
static void a_b210_hears_a_burst_alike_whatever_came_before(void **state)
{
    cable *c = open_model(BR_MODEL_B210);
    (void)state;
    for (size_t n = 0; n < CABLE_BURST; n++)
        c->sent[n] += 0.1f * conjf(c->sent[n]);
    for (int burst = 0; burst < 10; burst++) {
        cable_begin(c, 1);
        assert_int_equal(cable_end(c), 0);
        assert_between(cable_likeness(c), 0.998, 1.001);
    }
    cable_close(c);
}

static void a_mirrored_spectrum_is_undone(void **state)
{
    (void)state;
    for (br_end end = 0; end < BR_ENDS; end++) {
        cable *c = cable_lay(cable_plan(BR_MODEL_X310));
        c->config.chains[end].invert = true;
        cable_open(c);
        assert_ok(
            br_lab_plant(c->lab, (br_lab_fault){.kind = BR_PLANT_SWAPPED_IQ, .end = end}, err));
        cable_begin(c, 1);
        assert_int_equal(cable_end(c), 0);
        assert_between(cable_likeness(c), 0.99, 1.001);
        cable_close(c);
    }
}

/* UHD's send and recv return success in all of these. */
static void a_silent_device_times_out_and_the_burst_is_ended(void **state)
{
    unsigned faults;
    (void)state;
    cable *c = open_model(BR_MODEL_X310);
    spy.no_events = true;
    cable_begin(c, 1);
    assert_fails(c->radio->ops->receive(c->radio, (br_cf *[]){c->heard}, CABLE_BURST, &faults, err),
                 BR_TIMEOUT, "not confirmed");
    spy.no_samples = true;
    const br_ticks at = cable_begin(c, 1);
    assert_fails(c->radio->ops->receive(c->radio, (br_cf *[]){c->heard}, CABLE_BURST, &faults, err),
                 BR_TIMEOUT, "no samples");
    spy = (uhd_spy){.send_stalls = true};
    assert_fails(c->radio->ops->send(c->radio, at, (const br_cf *[]){c->sent}, 100, err),
                 BR_TIMEOUT, "only 50 of 100");
    assert_string_equal(spy.calls, "se");
    cable_close(c);

    c = open_model(BR_MODEL_X310);
    cable_begin(c, 1);
    cable_close(c);
    assert_string_equal(spy.calls, "nlsel");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bursts_keep_their_tick_after_a_month),
        cmocka_unit_test(pin_writes_go_last_sorted_and_merged),
        cmocka_unit_test(the_queue_is_never_overfilled),
        cmocka_unit_test(a_write_that_waits_for_room_in_the_queue_is_late),
        cmocka_unit_test(a_late_capture_costs_little_more_than_a_good_one),
        cmocka_unit_test(a_capture_far_ahead_is_waited_for),
        cmocka_unit_test(an_ok_event_does_not_hide_the_acknowledgement),
        cmocka_unit_test(each_fault_marks_its_burst_and_no_other),
        cmocka_unit_test(flushed_pin_writes_go_at_once_and_their_lateness_is_kept),
        cmocka_unit_test(lateness_lengthens_the_lead_for_a_while),
        cmocka_unit_test(the_host_clock_shows_a_late_pin_without_reading_the_device),
        cmocka_unit_test(a_b210_hears_a_burst_alike_whatever_came_before),
        cmocka_unit_test(a_mirrored_spectrum_is_undone),
        cmocka_unit_test(a_silent_device_times_out_and_the_burst_is_ended),
    };
    test_isolate_network();
    return run_tests_in(tests);
}
