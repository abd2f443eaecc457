#include "tests/support/support.h"

#include <string.h>

#include "base/rng.h"
#include "base/vector.h"
#include "dsp/frame/modem.h"
#include "dsp/frame/timing.h"
#include "dsp/frame/training.h"

enum { SLOT = 128, SUBCARRIERS = 52, PROBES = 63, ROOM = 16384 };
static const br_numerology sounding = {64, 64}, payload = {256, 64};
static br_cf samples[ROOM];

static void correction_inverts_a_plain_front_end(void **state)
{
    (void)state;
    const br_front_end faults = {br_complex(0.03f, -0.02f), br_complex(0.017f, 0.018f), 0.0123};
    br_cf sent[1000] = {0};
    br_rng rng = br_rng_stream(1, "test");
    br_rng_add_noise(&rng, sent, BR_COUNT(sent), 1);
    for (size_t n = 0; n < BR_COUNT(sent); n++) {
        const br_cf turned = sent[n] * br_phasor(2 * BR_PI * faults.offset * (double)n);
        samples[n] = turned + faults.image * conjf(turned) + faults.dc;
    }
    br_correct(&faults, samples, BR_COUNT(sent));
    for (size_t n = 0; n < BR_COUNT(sent); n++)
        assert_near(cabsf(samples[n] - (1 - br_power(faults.image)) * sent[n]), 0, 1e-5);
}

static void layouts_fit_their_slots(void **state)
{
    (void)state;
    for (size_t group = 0; group < 6; group++)
        for (size_t slots = 3; slots < 40; slots++) {
            const size_t probes = br_slot_layout_capacity(group, slots);
            assert_in_range(br_slot_layout_slots((br_slot_layout){0, probes, group, false}), 1,
                            slots);
            assert_true(br_slot_layout_slots((br_slot_layout){0, probes + 1, group, false}) >
                        slots);
        }
}

/* Each probe has a gain of its own, and the carrier is 10 kHz off at 50 MS/s. */
static void references_take_the_carrier_out_of_probes(void **state)
{
    (void)state;
    const br_slot_layout layout = {2, PROBES, 4, false};
    const double offset = 2e-4, noise = 0.01;
    br_slots *slots = NULL;
    assert_ok(br_slots_create(sounding, &slots, err));
    br_slots_write(slots, layout, 1, 10, samples);
    br_cf gains[PROBES] = {0}, values[PROBES], again[PROBES], spectra[PROBES * SUBCARRIERS];
    br_rng rng = br_rng_stream(2, "test");
    br_rng_add_noise(&rng, gains, PROBES, 1);
    for (size_t probe = 0; probe < PROBES; probe++) {
        br_cf *slot = samples + br_slot_layout_slot(layout, probe) * SLOT;
        br_scale(slot, slot, gains[probe], SLOT);
    }
    br_correct(&(br_front_end){.offset = -offset}, samples, ROOM);
    br_rng_add_noise(&rng, samples, ROOM, (float)(noise * 64));

    br_slot_reading reading = {.values = values};
    br_slots_aim(slots, layout, &(br_slot_aim){.gain = 1});
    br_slots_read(slots, samples, &reading);
    br_slots_spectra(slots, samples, 3.5, spectra);
    br_slots_narrowband(slots, spectra, PROBES, 3.5, again);
    br_add_scaled(again, values, -1, PROBES);
    br_add_scaled(values, gains, -1, PROBES);
    assert_near(br_db(br_energy(values, PROBES) / PROBES / noise), 0, 1.2);
    assert_near(br_energy(again, PROBES), 0, 1e-8);
    assert_near(reading.offset, offset, 1e-6);
    assert_near(reading.reference, 100, 1);
    assert_near(br_db(br_slots_noise(slots, samples, 2) / (noise * SUBCARRIERS)), 0, 1.2);
    br_slots_destroy(slots);
}

/* The reference is the long way: correct every sample, take each slot's FFT, and sum. */
static void raw_samples_give_the_values_of_corrected_ones(void **state)
{
    (void)state;
    const br_slot_layout layouts[] = {{0, 21, 4, false}, {2, 9, 0, false}, {0, 1, 1, true}};
    br_slots *slots = NULL;
    assert_ok(br_slots_create(sounding, &slots, err));
    br_rng rng = br_rng_stream(4, "test");
    for (size_t i = 0; i < BR_COUNT(layouts); i++) {
        const size_t probes = layouts[i].probes;
        br_slot_aim aim = {-0.3, 2, {0.2f - 0.1f * I, 0.03f + 0.05f * I, 3e-3}};
        br_cf raw[PROBES], plain[PROBES], spectra[PROBES * SUBCARRIERS];
        br_slot_reading fast = {.values = raw}, slow = {.values = plain};
        memset(samples, 0, sizeof samples);
        br_rng_add_noise(&rng, samples, ROOM, 1);
        br_slots_aim(slots, layouts[i], &aim);
        br_slots_read(slots, samples, &fast);

        br_correct(&aim.front_end, samples, ROOM);
        aim.front_end = (br_front_end){0};
        br_slots_aim(slots, layouts[i], &aim);
        br_slots_read(slots, samples, &slow);
        br_slots_spectra(slots, samples, 7, spectra);
        br_slots_narrowband(slots, spectra, probes, 7, plain);
        for (size_t probe = 0; probe < probes; probe++)
            assert_near(cabsf(raw[probe] - plain[probe]), 0, 1e-5);
        assert_near(fast.offset, slow.offset, 1e-8);
    }
    br_slots_destroy(slots);
}

static void timing_finds_a_fractional_delay_and_the_best_slot(void **state)
{
    (void)state;
    enum { SLOTS = 8, LAG = -200 };
    br_cf frame[SLOTS * SLOT];
    br_slots *slots = NULL;
    br_timing *timing = NULL;
    assert_ok(br_slots_create(sounding, &slots, err));
    assert_ok(br_timing_create(slots, sounding, &timing, err));
    br_slots_write(slots, (br_slot_layout){.probes = SLOTS}, 1, 1, frame);
    br_scale(frame + 5 * SLOT, frame + 5 * SLOT, 2, SLOT);
    br_rng rng = br_rng_stream(3, "test");
    for (int present = 0; present < 2; present++) {
        memset(samples, 0, sizeof samples);
        br_rng_add_noise(&rng, samples, ROOM, 1);
        br_cf *expected = samples + 1000;
        for (int tap = -30; tap <= 30 && present; tap++)
            br_add_scaled(expected + LAG + tap, frame,
                          (float)(sin(BR_PI * (tap - 0.3)) / (BR_PI * (tap - 0.3))), SLOTS * SLOT);
        br_timing_reset(timing);
        for (size_t slot = 0; slot < SLOTS; slot++)
            br_timing_add(timing, expected, slot);
        br_timing_result found;
        assert_int_equal(br_timing_find(timing, &found), present);
        if (present) {
            assert_near(found.lag, LAG + 0.3, 0.04);
            assert_near(found.power, 11. / 8, 0.15);
            assert_int_equal(found.strongest, 5);
        }
    }
    br_timing_destroy(timing);
    br_slots_destroy(slots);
}

static void receive(const br_cf *sent, size_t count, double snr_db, br_rng *rng)
{
    br_scale(samples, sent, br_phasor(1), count);
    br_rng_add_noise(rng, samples, count, (float)(br_db_to_power(-snr_db) * 16 / 13));
}

static void known_symbols_give_an_unbiased_rate(void **state)
{
    (void)state;
    br_known_symbols *training = NULL;
    assert_ok(br_known_symbols_create(payload, 12, &training, err));
    size_t count;
    const br_cf *sent = br_known_symbols_samples(training, &count);
    br_rng rng = br_rng_stream(4, "test");
    for (int snr_db = -20; snr_db <= 40; snr_db += 10) {
        double rate = 0, clean = 0;
        for (int i = 0; i < 20; i++) {
            receive(sent, count, snr_db, &rng);
            br_known_symbols_read(training, samples);
            rate += br_known_symbols_rate(training) / 20;
            clean += br_known_symbols_clean_rate(training, br_db_to_power(-snr_db - 3)) / 20;
        }
        assert_near(rate, log2(1 + br_db_to_power(snr_db)), 0.035);
        assert_near(clean, log2(1 + br_db_to_power(snr_db + 3)), 0.07);
    }
    br_known_symbols_destroy(training);
}

static void a_faint_signals_rate_has_no_floor(void **state)
{
    (void)state;
    enum { DRAWS = 400 };
    br_known_symbols *training = NULL;
    assert_ok(br_known_symbols_create(payload, 12, &training, err));
    size_t count;
    const br_cf *sent = br_known_symbols_samples(training, &count);
    br_rng rng = br_rng_stream(5, "test");
    for (int snr_db = -40; snr_db <= 0; snr_db += 8) {
        double rate = 0;
        for (int i = 0; i < DRAWS; i++) {
            receive(sent, count, snr_db, &rng);
            br_known_symbols_read(training, samples);
            assert_true(br_known_symbols_rough_rate(training, 0) >= 0);
            br_known_symbols_reread_if_faint(training, samples);
            rate += br_known_symbols_rate(training) / DRAWS;
        }
        const double truth = log2(1 + br_db_to_power(snr_db));
        assert_near(rate, truth, 0.0015 + 0.01 * truth);
    }
    br_known_symbols_destroy(training);
}

static void images_are_found_and_not_imagined(void **state)
{
    (void)state;
    br_known_symbols *training = NULL;
    assert_ok(br_known_symbols_create(payload, 12, &training, err));
    size_t count;
    const br_cf *sent = br_known_symbols_samples(training, &count);
    br_rng rng = br_rng_stream(5, "test");
    for (int size = 0; size < 2; size++) {
        const br_cf image = (float)size * br_complex(0.03f, -0.04f);
        br_image_evidence of_receiver = {0}, of_transmitter = {0};
        memset(samples, 0, sizeof samples);
        br_rng_add_noise(&rng, samples, ROOM, 1);
        br_correct(&(br_front_end){.image = -image}, samples, ROOM);
        br_image_from_noise(&of_receiver, samples, ROOM);
        assert_near(cabsf(br_image_estimate(&of_receiver) - image), 0, size * 0.012);

        memcpy(samples, sent, count * sizeof *sent);
        br_correct(&(br_front_end){.image = -image}, samples, count);
        receive(samples, count, 25, &rng);
        br_known_symbols_read(training, samples);
        br_known_symbols_image(training, &of_transmitter);
        assert_near(cabsf(br_image_estimate(&of_transmitter) - image), 0, size * 0.003);
    }
    br_known_symbols_destroy(training);
}

static void chosen_schemes_carry_their_packets(void **state)
{
    (void)state;
    br_modem *modem = NULL;
    assert_ok(br_modem_create(payload, 32, &modem, err));
    br_rng rng = br_rng_stream(6, "test");
    size_t last_bits = 0;
    for (int snr_db = 6; snr_db <= 34; snr_db++) {
        const size_t scheme = br_modem_scheme(log2(1 + br_db_to_power(snr_db)));
        size_t count, bits;
        const br_cf *sent = br_modem_samples(modem, scheme, &count, &bits);
        receive(sent, count, snr_db, &rng);
        const double passed = (double)br_modem_read(modem, scheme, samples) / (double)bits;
        assert_between(passed, 0.7, 1);
        receive(sent, count, snr_db - 12, &rng);
        assert_int_equal(br_modem_read(modem, scheme, samples), 0);
        assert_true(bits >= last_bits);
        last_bits = bits;
    }
    assert_string_equal(br_modem_scheme_name(br_modem_scheme(12)), "256-QAM 8/9");
    br_modem_destroy(modem);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(correction_inverts_a_plain_front_end),
        cmocka_unit_test(layouts_fit_their_slots),
        cmocka_unit_test(references_take_the_carrier_out_of_probes),
        cmocka_unit_test(raw_samples_give_the_values_of_corrected_ones),
        cmocka_unit_test(timing_finds_a_fractional_delay_and_the_best_slot),
        cmocka_unit_test(known_symbols_give_an_unbiased_rate),
        cmocka_unit_test(a_faint_signals_rate_has_no_floor),
        cmocka_unit_test(images_are_found_and_not_imagined),
        cmocka_unit_test(chosen_schemes_carry_their_packets),
    };
    return run_tests_in(tests);
}
