#include "base/rng.h"
#include "tests/twin/fixture.h"

#define RATE 50e6

static void delays_are_clean_over_the_used_band(void **state)
{
    (void)state;
    const br_lab_config config = quiet_config(1, 1);
    br_lab *lab = open_lab(&config);
    br_cf sent[512], heard[512];
    double worst = 0;
    for (int step = 0; step <= 23; step++) {
        const double delay = 200 + step / 23.0;
        assert_ok(br_lab_set_paths(lab, 1, &(double){delay / RATE}, &(br_cf){1}, err));
        for (int bin = -52; bin <= 52; bin++) {
            fill_tone(sent, 512, 1, bin / 128.0);
            exchange(br_lab_radio(lab), sent, heard, 512);
            const br_cf wanted = br_phasor(-2 * BR_PI * bin / 128.0 * delay);
            worst = fmax(worst, br_power(tone_in(heard, 256, 288, bin / 128.0) - wanted));
        }
    }
    assert_between(br_db(worst), -70, -55);
    br_lab_destroy(lab);
}

enum { SENDERS = 3, RECEIVERS = 4, PATHS = 4, BEAMS = 40, LENGTH = 5000 };

typedef struct {
    br_ticks at[BEAMS]; /* from the burst's start */
    br_code codes[BEAMS][RECEIVERS];
} beam_schedule;

/* An element's weight at a sample: each step fades in over the settling time. */
static br_cd weight_at(const beam_schedule *s, size_t elements, size_t element, long n,
                       double settling)
{
    br_cd weight = 0, before = 0;
    for (size_t b = 0; b < BEAMS; b++) {
        const br_cd set = br_phasor(2 * BR_PI * s->codes[b][element] / 1024);
        weight += (set - before) * (b ? br_clamp((double)(n - s->at[b]) / settling, 0, 1) : 1);
        before = set;
    }
    return weight / sqrt((double)elements);
}

static void prepare_sweep(br_array *array, br_rng *rng, beam_schedule *s)
{
    size_t rows[BEAMS];
    for (size_t b = 0; b < BEAMS; b++) {
        rows[b] = b;
        /* Some steps come before the last has settled. */
        s->at[b] = b ? s->at[b - 1] + 1 + (br_ticks)br_rng_below(rng, b % 4 ? 300 : 4) : 0;
        for (size_t i = 0; i < RECEIVERS; i++)
            s->codes[b][i] = (br_code)br_rng_below(rng, 1024);
        assert_ok(array->ops->load(array, b, s->codes[b], err));
    }
    assert_ok(array->ops->prepare(array, rows, BEAMS, err));
}

static void schedule_sweep(br_array *array, const beam_schedule *s, br_ticks start)
{
    br_ticks at[BEAMS];
    for (size_t b = 0; b < BEAMS; b++)
        at[b] = start + s->at[b];
    assert_ok(array->ops->schedule(array, at, BEAMS, err));
}

/* The plain sum over elements and paths, sample by sample, for whole delays. */
static void beams_at_both_ends_match_the_plain_sum(void **state)
{
    (void)state;
    br_lab_config config = quiet_config(SENDERS, RECEIVERS);
    config.arrays[BR_TX].settling = 5 / RATE;
    config.arrays[BR_RX].settling = 7.5 / RATE;
    config.delay = 11;
    br_lab *lab = open_lab(&config);
    br_rng rng = br_rng_stream(1, "test");
    const long lags[PATHS] = {0, 1, 60, 333};
    double delays[PATHS];
    br_cf gains[PATHS][RECEIVERS][SENDERS] = {0};
    static br_cf sent[LENGTH], heard[LENGTH];
    for (size_t p = 0; p < PATHS; p++)
        delays[p] = (double)lags[p] / RATE;
    br_rng_add_noise(&rng, gains[0][0], sizeof gains / sizeof(br_cf), 1);
    br_rng_add_noise(&rng, sent, LENGTH, 1);
    assert_ok(br_lab_set_paths(lab, PATHS, delays, gains[0][0], err));

    beam_schedule sweeps[BR_ENDS];
    for (br_end end = BR_TX; end < BR_ENDS; end++)
        prepare_sweep(br_lab_array(lab, end), &rng, &sweeps[end]);
    const br_ticks start = next_start(br_lab_radio(lab));
    for (br_end end = BR_TX; end < BR_ENDS; end++)
        schedule_sweep(br_lab_array(lab, end), &sweeps[end], start);
    assert_int_equal(exchange_at(br_lab_radio(lab), start, sent, heard, LENGTH), 0);

    for (long n = 0; n < LENGTH; n++) {
        br_cd sum = 0;
        for (size_t r = 0; r < RECEIVERS; r++) {
            br_cd at_antenna = 0;
            for (size_t p = 0; p < PATHS; p++)
                for (size_t t = 0; t < SENDERS && n >= 11 + lags[p]; t++)
                    at_antenna += gains[p][r][t] * sent[n - 11 - lags[p]] *
                                  weight_at(&sweeps[BR_TX], SENDERS, t, n - 11 - lags[p], 5);
            sum += at_antenna * weight_at(&sweeps[BR_RX], RECEIVERS, r, n, 7.5);
        }
        assert_near(cabs(heard[n] - sum), 0, 1e-4);
    }
    br_lab_destroy(lab);
}

static void overlapping_fractional_paths_match_the_truth(void **state)
{
    (void)state;
    br_lab_config config = quiet_config(2, 8);
    config.arrays[BR_RX] = br_lab_defaults(BR_PROFILE_LAB).arrays[BR_RX];
    config.arrays[BR_RX].geometry.columns = 8;
    br_lab *lab = open_lab(&config);
    br_rng rng = br_rng_stream(2, "test");
    double delays[12];
    br_cf gains[12 * 16] = {0}, sent[1024], heard[1024];
    for (size_t p = 0; p < 12; p++)
        delays[p] = 3e-6 * br_rng_uniform(&rng);
    br_rng_add_noise(&rng, gains, BR_COUNT(gains), 1.f / 12);
    assert_ok(br_lab_set_paths(lab, 12, delays, gains, err));
    const br_code tx[] = {100, 900}, rx[] = {1, 60, 7, 33, 2, 19, 40, 5};
    const br_code *const codes[] = {tx, rx};
    for (br_end end = BR_TX; end < BR_ENDS; end++) {
        br_array *array = br_lab_array(lab, end);
        assert_ok(array->ops->load(array, 3, codes[end], err));
        assert_ok(array->ops->select(array, 3, err));
    }
    for (int bin = -26; bin <= 26; bin += 13) {
        fill_tone(sent, 1024, 1, bin / 64.0);
        exchange(br_lab_radio(lab), sent, heard, 1024);
        const br_cf truth = br_lab_true_gain(lab, codes, bin / 64.0 * RATE);
        assert_near(cabsf(tone_in(heard, 256, 768, bin / 64.0) - truth), 0, 3e-3);
    }
    br_lab_destroy(lab);
}

static void steps_lead_the_timestamps_by_the_antenna_delay(void **state)
{
    (void)state;
    for (size_t i = 0; i < 3 * BR_ENDS; i++) {
        const br_end end = i % BR_ENDS;
        const size_t timed = 5 * (i / BR_ENDS); /* samples that are given in seconds */
        br_lab_config config = quiet_config(end == BR_TX ? 2 : 1, end == BR_RX ? 2 : 1);
        config.delay = 30 - 2 * (double)timed;
        config.antenna_delay = 10 - (double)timed;
        config.step_delay = timed ? 5 * 0x1p-24 : 0;
        config.radio.sample_rate = timed == 10 ? 0x1p25 : 0x1p24;
        br_lab *lab = open_lab(&config);
        br_array *array = br_lab_array(lab, end);
        assert_ok(array->ops->load(array, 1, (br_code[]){0, 0}, err));
        assert_ok(array->ops->prepare(array, (size_t[]){0, 1}, 2, err));
        const br_ticks start = next_start(br_lab_radio(lab));
        assert_ok(array->ops->schedule(array, (br_ticks[]){start, start + 100}, 2, err));
        br_cf sent[200], heard[200];
        fill_tone(sent, 200, 1, 0);
        exchange_at(br_lab_radio(lab), start, sent, heard, 200);
        const size_t first = end == BR_TX ? 120 : 110;
        assert_near(cabsf(heard[first - 1]), 0, 1e-5);
        assert_near(cabsf(heard[first]), sqrt(2), 1e-5);
        br_lab_destroy(lab);
    }
}

static void free_clocks_shift_and_stretch_the_signal(void **state)
{
    (void)state;
    br_lab_config config = quiet_config(1, 1);
    config.clock_offset = 100.25 / RATE;
    config.clock_ppm = 20;
    br_lab *lab = open_lab(&config);
    br_radio *radio = br_lab_radio(lab);
    br_lab_wait(lab, 0.1);
    assert_near(br_lab_true_delay(lab), 200.25, 0.01);
    static br_cf sent[20000], heard[20000];
    fill_tone(sent, 20000, 1, 0.25);
    const br_ticks at = next_start(radio);
    assert_int_equal(exchange_at(radio, at, sent, heard, 20000), 0);
    for (size_t n = 300; n < 20000; n += 7) {
        const double position = ((double)at + (double)n - 100.25) / (1 + 20e-6) - (double)at;
        assert_near(cabsf(heard[n] - br_phasor(2 * BR_PI * 0.25 * position)), 0, 4e-3);
    }
    br_lab_destroy(lab);
}

static void bad_channels_are_refused_and_change_nothing(void **state)
{
    (void)state;
    const br_lab_config config = quiet_config(1, 1);
    br_lab *lab = open_lab(&config);
    assert_fails(br_lab_set_paths(lab, 1, &(double){1e-3}, &(br_cf){2}, err), BR_INPUT, "delay");
    assert_fails(br_lab_set_paths(lab, 1, &(double){NAN}, &(br_cf){2}, err), BR_INPUT, "delay");
    assert_fails(br_lab_set_paths(lab, 9999, NULL, NULL, err), BR_INPUT, "at most 4096");
    assert_near(cabsf(loop_gain(br_lab_radio(lab))), 1, 1e-5);
    assert_ok(br_lab_set_paths(lab, 0, NULL, NULL, err));
    assert_near(cabsf(loop_gain(br_lab_radio(lab))), 0, 1e-5);
    br_lab_destroy(lab);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(delays_are_clean_over_the_used_band),
        cmocka_unit_test(beams_at_both_ends_match_the_plain_sum),
        cmocka_unit_test(overlapping_fractional_paths_match_the_truth),
        cmocka_unit_test(steps_lead_the_timestamps_by_the_antenna_delay),
        cmocka_unit_test(free_clocks_shift_and_stretch_the_signal),
        cmocka_unit_test(bad_channels_are_refused_and_change_nothing),
    };
    return run_tests_in(tests);
}
