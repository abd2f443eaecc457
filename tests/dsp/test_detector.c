#include "tests/support/support.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/rng.h"
#include "dsp/frame/correction.h"
#include "dsp/frame/detector.h"
#include "formats/json.h"

enum { LENGTH = 200, STREAM = 9000 };

/* A random preamble with no period, at 0 dB, far off in frequency, across a block's edge. */
static void finds_any_preamble_and_its_offset(void **state)
{
    (void)state;
    static br_cf preamble[LENGTH], stream[STREAM];
    br_rng rng = br_rng_stream(1, "test");
    br_rng_add_noise(&rng, preamble, LENGTH, 1);
    br_detector *detector = NULL;
    assert_ok(
        br_detector_create(&(br_detector_config){preamble, LENGTH, 0, 0.03, 0.4}, &detector, err));
    br_detection found;
    assert_false(br_detector_find(detector, stream, STREAM, &found));

    const size_t starts[] = {0, 820, 4321, STREAM - LENGTH};
    for (size_t i = 0; i < BR_COUNT(starts); i++) {
        const double offset = 0.0171 * (double)i - 0.027;
        memset(stream, 0, sizeof stream);
        br_rng_add_noise(&rng, stream, STREAM, 1);
        assert_false(br_detector_find(detector, stream, STREAM, &found));
        for (size_t n = 0; n < LENGTH; n++)
            stream[starts[i] + n] += preamble[n] * br_phasor(2 * BR_PI * offset * (double)n);
        assert_true(br_detector_find(detector, stream, STREAM, &found));
        assert_int_equal(found.sample, starts[i]);
        assert_near(found.offset, offset, 5e-4);
        assert_near(found.match, sqrt(0.5), 0.1);
    }
    br_detector_destroy(detector);
}

/* The two symbols of 802.11's long training field. */
static br_detector *wifi_detector(double threshold)
{
    const char *signs = "++--++-+-++++++--++-+-++++0+--++-+-+-----++--+-+-++++";
    br_cf field[128] = {0};
    for (int n = 0; n < 128; n++)
        for (int bin = -26; bin <= 26; bin++)
            if (bin)
                field[n] +=
                    (signs[bin + 26] == '+' ? 1.f : -1.f) * br_phasor(2 * BR_PI * bin * n / 64);
    br_detector *detector = NULL;
    assert_ok(
        br_detector_create(&(br_detector_config){field, 128, 64, 0.01, threshold}, &detector, err));
    return detector;
}

static br_cf *read_capture(const char *name, size_t *count)
{
    char relative[128];
    snprintf(relative, sizeof relative, "iq/%s", name);
    const int16_t *parts = (const int16_t *)test_read(test_data(relative), count);
    *count /= 2 * sizeof *parts;
    br_cf *samples = calloc(*count, sizeof *samples);
    assert_non_null(samples);
    for (size_t i = 0; i < *count; i++)
        samples[i] = br_complex(parts[2 * i], parts[2 * i + 1]);
    br_correct(&(br_front_end){.dc = br_mean(samples, *count)}, samples, *count);
    return samples;
}

static double number(const json_t *object, const char *key)
{
    return json_number_value(json_object_get(object, key));
}

static void agrees_on_real_wifi_captures(void **state)
{
    (void)state;
    json_t *expected = json_load_file(test_data("iq/expected.json"), 0, NULL), *file;
    br_detector *detector = wifi_detector(number(expected, "ltf_threshold"));
    const char *name;
    assert_int_equal(json_object_size(json_object_get(expected, "files")), 3);
    json_object_foreach (json_object_get(expected, "files"), name, file) {
        size_t count;
        br_cf *samples = read_capture(name, &count);
        br_detection found;
        assert_true(br_detector_find(detector, samples, count, &found));
        const double khz = found.offset * number(expected, "sample_rate_hz") / 1e3;
        print_message("%s: sample %zu, %.2f kHz\n", name, found.sample, khz);
        assert_int_equal(found.sample, (size_t)number(file, "first_ltf_sample"));
        assert_near(khz, number(file, "cfo_khz"), 0.2);
        free(samples);
    }
    br_detector_destroy(detector);
    json_decref(expected);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(finds_any_preamble_and_its_offset),
        cmocka_unit_test(agrees_on_real_wifi_captures),
    };
    return run_tests_in(tests);
}
