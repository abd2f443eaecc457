#include "tests/cli/program.h"

#include "base/rng.h"
#include "formats/npy.h"

static br_cf first_sample(const char *path, const char *type)
{
    const char *out = test_scratch("out.npy");
    assert_exit(
        type ? beamrig("iq", path, "--type", type, "-o", out) : beamrig("iq", path, "-o", out), 0);
    br_tensor samples;
    assert_ok(br_npy_read(out, &samples, err));
    const br_cf first = *(br_cf *)samples.data;
    br_tensor_free(&samples);
    return first;
}

static void sample_types_read_alike(void **state)
{
    (void)state;
    const br_cf expected = br_complex(0.5f, -0.25f);
    assert_true(first_sample(test_write("a.cf32", &expected, sizeof expected), NULL) == expected);
    assert_true(first_sample(test_write("b.dat", "\x00\x40\x00\xE0\x01", 5), "sc16") == expected);
    assert_true(first_sample(test_write("c.dat", "\x40\x00\xE0\x00", 4), "ci16_be") == expected);
    test_write_text(
        "d.sigmf-meta",
        "{\"global\": {\"core:datatype\": \"ci8\"}, \"captures\": [{\"core:header_bytes\": 3}]}");
    assert_true(first_sample(test_write("d.sigmf-data", "hdr\x40\xE0", 5), NULL) == expected);
    test_write_text("d.sigmf-meta",
                    "{\"global\": {\"core:datatype\": \"ci8\", \"core:num_channels\": \"2\"}}");
    assert_refused(beamrig("iq", test_scratch("d.sigmf-meta")),
                   "core:num_channels must be a number");
    assert_refused(beamrig("iq", test_scratch("b.dat")), "sample type");
    assert_refused(beamrig("iq", test_write_text("e.sigmf-meta", "{\n\"global\":")),
                   "e.sigmf-meta:2");
}

/* SDRangel's files break the schema, and keep 24 bits in 32. */
static void another_tools_sigmf_opens(void **state)
{
    (void)state;
    const char *meta = test_read(test_data("iq/763450KHz_7680KSPS_low_gain.sigmf-meta"), NULL);
    const int32_t samples[] = {1 << 22, 0};
    test_write("other.sigmf-data", samples, sizeof samples);
    const program_run run = beamrig("iq", test_write_text("other.sigmf-meta", meta), "--json");
    assert_near(program_number(run, "sample_rate_hz"), 7.68e6, 0);
    assert_near(program_number(run, "carrier_hz"), 763.45e6, 0);
    assert_near(program_number(run, "peak"), 0.5, 0);
}

static void preambles_are_found_once_across_blocks(void **state)
{
    (void)state;
    enum { LENGTH = 100, SAMPLES = 270000 };
    static br_cf preamble[LENGTH], stream[SAMPLES];
    const size_t starts[] = {5, 261800, 261950, 262100, SAMPLES - LENGTH};
    br_rng rng = br_rng_stream(1, "test");
    br_rng_add_noise(&rng, preamble, LENGTH, 1);
    br_rng_add_noise(&rng, stream, SAMPLES, 0.01f);
    for (size_t i = 0; i < BR_COUNT(starts); i++)
        for (size_t n = 0; n < LENGTH; n++)
            stream[starts[i] + n] += preamble[n] * br_phasor(2 * BR_PI * 0.004 * (double)n);
    assert_ok(
        br_npy_write(test_scratch("p.npy"), &(br_tensor){BR_C64, 1, {LENGTH}, preamble}, err));
    const program_run run = beamrig("iq", test_write("long.cf32", stream, sizeof stream), "--rate",
                                    "1 MHz", "--preamble", test_scratch("p.npy"), "--json");
    assert_near(program_number(run, "detections.0.offset_hz"), 4000, 100);
    assert_near(program_number(run, "detections.3.sample"), starts[3], 0);
    assert_near(program_number(run, "detections.4.sample"), starts[4], 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sample_types_read_alike),
        cmocka_unit_test(another_tools_sigmf_opens),
        cmocka_unit_test(preambles_are_found_once_across_blocks),
    };
    return run_tests_in(tests);
}
