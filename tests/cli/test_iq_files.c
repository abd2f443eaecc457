/* IQ as other tools save it. make_array_fixtures.py says what the files hold. */
#include <stdio.h>
#include <string.h>

#include "base/rng.h"
#include "formats/npy.h"
#include "tests/cli/program.h"

#define SAMPLES 20
#define OUT test_scratch("out.npy")
#define iq(...) beamrig("iq", __VA_ARGS__, "--json", "-o", fresh_output())

static const char *fresh_output(void)
{
    remove(OUT);
    return OUT;
}

static const char *fixture(const char *name)
{
    char path[100];
    snprintf(path, sizeof path, "tests/cli/fixtures/iq/%s", name);
    return test_source(path);
}

/* A copy without its last `lost` bytes. */
static const char *copy_of(const char *name, const char *new_name, size_t lost)
{
    size_t size;
    const char *bytes = test_read(fixture(name), &size);
    return test_write(new_name, bytes, size - lost);
}

static void assert_channels(program_run run, size_t first, size_t count)
{
    br_tensor samples;
    assert_exit(run, 0);
    assert_contains(run.out, "\"complete\": true");
    assert_ok(br_npy_read(OUT, &samples, err));
    assert_int_equal(br_tensor_count(&samples), count * SAMPLES);
    for (size_t i = 0; i < count * SAMPLES; i++) {
        const size_t n = i % SAMPLES, channel = first + i / SAMPLES;
        assert_true(br_tensor_at(&samples, i) * 256 == (double)(n + 100 * channel) - I * (double)n);
    }
    br_tensor_free(&samples);
}

static void every_container_gives_the_same_samples(void **state)
{
    (void)state;
    const char *const singles[] = {"one.sigmf", "one.sigmf.gz", "one.wav",
                                   "one.flac",  "one.npy",      "records.npy"};
    const char *const pairs[] = {"two.sigmf-meta", "two.sigmf-data", "two.wav", "two.mat",
                                 "two.h5"};
    for (size_t i = 0; i < BR_COUNT(singles); i++)
        assert_channels(iq(fixture(singles[i])), 0, 1);
    for (size_t i = 0; i < BR_COUNT(pairs); i++) {
        const char *axes = i == 4 ? "channels:samples:iq" : NULL;
        assert_channels(axes ? iq(fixture(pairs[i]), "--axes", axes) : iq(fixture(pairs[i])), 0, 2);
    }
    assert_channels(iq(fixture("two.sigmf-meta"), "--channel", "1"), 1, 1);
    assert_channels(iq(fixture("parts.mat"), "--var", "I+Q"), 0, 1);
    assert_channels(iq(fixture("interleaved.npy"), "--type", "ci16"), 0, 1);
    const program_run archive = iq(fixture("one.sigmf"));
    assert_near(program_number(archive, "sample_rate_hz"), 1e6, 0);
    assert_near(program_number(archive, "carrier_hz"), 28e9, 0);
}

static void a_container_is_never_plain_samples(void **state)
{
    (void)state;
    assert_channels(iq(copy_of("one.sigmf", "archive.dat", 0), "--type", "ci16"), 0, 1);
    assert_channels(iq(copy_of("one.wav", "sound.cf32", 0)), 0, 1);
    assert_channels(iq(copy_of("one.npy", "array.cs16", 0)), 0, 1);
    assert_refused(iq(test_write_text("table.cf32", "i,q\n0.5,0.25\n0.5,0.25\n")), "is text");
    assert_refused(iq(test_write_text("units.ci16", "I (µV),Q\n0.500,0.250\n0.500,0.250\n0,0\n")),
                   "is text");
    static const char wide[] = "\xFF\xFEi\0,\0q\0\n\0I\0,\0Q\0\n";
    assert_refused(iq(test_write("wide.ci16", wide, sizeof wide)), "is text");
    assert_refused(iq(test_write("pickle.ci16", "\x80\3cnumpy", 8)), "pickle");
    static const char au[] = ".snd\0\0\0\30\0\0\0\4\0\0\0\3\0\0\1\0\0\0\0\2\100\0\0";
    assert_near(program_number(iq(test_write("au.ci16", au, sizeof au)), "peak"), 0.5, 0);
}

static void doubt_and_contradiction_are_refused(void **state)
{
    (void)state;
    assert_refused(iq(fixture("two.h5")), "--axes");
    assert_refused(iq(fixture("parts.mat")), "--var");
    assert_refused(iq(fixture("preamble.mat")), "REAL+IMAGINARY");
    assert_refused(iq(fixture("interleaved.npy")), "--type ci16");
    assert_refused(iq(fixture("mono.wav")), "has 1 track");
    assert_refused(iq(fixture("one.sigmf"), "--type", "cf32"), "are ci16_le, not cf32");
    assert_refused(iq(fixture("one.wav"), "--rate", "2e6"), "states 1000000 Hz");
    assert_refused(iq(fixture("two.wav"), "--channel", "2"), "channels 0 to 1");
    br_cf noise[1000] = {0};
    br_rng rng = br_rng_stream(1, "test");
    br_rng_add_noise(&rng, noise, BR_COUNT(noise), 0.01f);
    assert_refused(iq(test_write("floats.dat", noise, sizeof noise), "--type", "ci16"),
                   "look like cf32");
}

static void a_plain_files_numbers_must_fit_its_type(void **state)
{
    (void)state;
    enum { NUMBERS = 2000 };
    static float singles[NUMBERS], counts[NUMBERS];
    static double doubles[NUMBERS];
    static int16_t shorts[NUMBERS], rails[NUMBERS];
    static uint8_t bytes[NUMBERS];
    br_rng rng = br_rng_stream(2, "test");
    br_rng_add_noise(&rng, (br_cf *)singles, NUMBERS / 2, 0.005f);
    for (size_t i = 0; i < NUMBERS; i++) {
        doubles[i] = singles[i] / 3.0;
        counts[i] = roundf(singles[i] * 512) / 128;
        shorts[i] = (int16_t)(singles[i] * 32768);
        rails[i] = (int16_t)br_clamp(singles[i] * 1e7, INT16_MIN, INT16_MAX);
        bytes[i] = (uint8_t)(128 + singles[i] * 128);
    }
    const char *const cases[][3] = {
        {test_write("singles", singles, sizeof singles), "cf64", "cf32"},
        {test_write("counts", counts, sizeof counts), "ci16", "cf32"},
        {test_scratch("counts"), "cf64", "cf32"},
        {test_write("doubles", doubles, sizeof doubles), "ci16", "cf64"},
        {test_scratch("doubles"), "cf32", "cf64"},
        {test_write("shorts", shorts, sizeof shorts), "ci16_be", "ci16_le"},
        {test_scratch("shorts"), "cu16", "ci16_le"},
        {test_write("bytes", bytes, sizeof bytes), "ci8", "cu8"},
    };
    for (size_t i = 0; i < BR_COUNT(cases); i++) {
        char advice[40];
        snprintf(advice, sizeof advice, "look like %s", cases[i][2]);
        assert_refused(iq(cases[i][0], "--type", cases[i][1]), advice);
        assert_near(program_number(iq(cases[i][0], "--type", cases[i][2]), "samples"), 1000, 0);
    }
    assert_exit(iq(test_write("clipped.ci16", rails, sizeof rails)), 0);
    assert_contains(iq(test_scratch("clipped.ci16"), "--type", "ci32").err, "its name says ci16");
}

static void a_sigmf_pair_goes_by_its_stem_and_its_samples_need_no_metadata(void **state)
{
    (void)state;
    assert_channels(iq(fixture("two")), 0, 2);
    const char *alone = copy_of("two.sigmf-data", "alone.sigmf-data", 0);
    assert_refused(iq(alone), "or give --type");
    assert_near(program_number(iq(alone, "--type", "ci16"), "samples"), 2 * SAMPLES, 0);
}

static void gaps_and_unfinished_headers_are_told(void **state)
{
    (void)state;
    test_write("gap.sigmf-data", "\1\2\3\4\5\6", 6);
    const program_run gap = iq(test_write_text(
        "gap.sigmf-meta", "{\"global\": {\"core:datatype\": \"ci8\"}, \"captures\": ["
                          "{\"core:sample_start\": 0, \"core:global_index\": 50},"
                          "{\"core:sample_start\": 2, \"core:global_index\": 59}]}"));
    assert_contains(gap.err, "7 samples are missing");
    assert_contains(gap.out, "\"complete\": false");
    size_t size;
    char sound[1000] = {0};
    const char *header = test_read(fixture("one.wav"), &size);
    memcpy(sound, header, size);
    const program_run stale = iq(test_write("stale.wav", sound, sizeof sound));
    assert_contains(stale.err, "876 bytes lie past the end");
    assert_contains(stale.out, "\"complete\": false");
    sound[4] = sound[40] = 0;
    assert_refused(iq(test_write("open.wav", sound, sizeof sound)), "never finished");
}

static void headers_between_captures_are_skipped(void **state)
{
    (void)state;
    int16_t words[2 + 2 * SAMPLES + 1], *next = words;
    memset(words, 0x7F, sizeof words);
    for (int n = 0; n < SAMPLES; n++) {
        next += n == 0 ? 2 : n == 7;
        *next++ = (int16_t)(128 * n);
        *next++ = (int16_t)(-128 * n);
    }
    test_write("headed.bin", words, sizeof words);
    const char *meta = test_write_text(
        "headed.sigmf-meta",
        "{\"global\": {\"core:datatype\": \"ci16_le\", \"core:dataset\": \"headed.bin\"},"
        " \"captures\": [{\"core:sample_start\": 0, \"core:header_bytes\": 4},"
        " {\"core:sample_start\": 7, \"core:header_bytes\": 2}]}");
    assert_channels(iq(meta), 0, 1);
    assert_channels(iq(test_scratch("headed.bin")), 0, 1);
}

static void damage_never_passes_for_whole(void **state)
{
    (void)state;
    copy_of("two.sigmf-data", "cut.sigmf-data", 8);
    assert_refused(iq(copy_of("two.sigmf-meta", "cut.sigmf-meta", 0)), "checksum");
    assert_refused(iq(copy_of("one.sigmf.gz", "cut.sigmf.gz", 200)), "not a whole SigMF archive");
    size_t size;
    char *packed = (char *)test_read(fixture("one.sigmf.gz"), &size);
    packed[size - 6] ^= 1;
    assert_refused(iq(test_write("flipped.sigmf.gz", packed, size)), "gzip checksum");
    static const char au[] = ".snd\0\0\0\30\0\0\1\0\0\0\0\3\0\0\1\0\0\0\0\2\100\0\0";
    assert_contains(iq(test_write("cut.au", au, sizeof au)).out, "\"complete\": false");
    assert_refused(iq(copy_of("one.npy", "cut.npy", 16)), "promises");
    assert_refused(iq(copy_of("two.mat", "cut.mat", 16)), "cut short");
    assert_refused(iq(copy_of("two.h5", "cut.h5", 16)), "cut short");
    assert_contains(iq(copy_of("one.wav", "cut.wav", 8)).out, "\"complete\": false");
    assert_contains(iq(test_write("cut.cs16", "\1\0\2\0\3", 5)).out, "\"complete\": false");
    test_write("short.sigmf-data", "\1\2\3\4", 4);
    const char *meta = test_write_text(
        "short.sigmf-meta", "{\"global\": {\"core:datatype\": \"ci8\"}, \"annotations\": "
                            "[{\"core:sample_start\": 1, \"core:sample_count\": 5}]}");
    assert_contains(iq(meta).err, "it has 2 samples, and its metadata speaks of 6");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_container_gives_the_same_samples),
        cmocka_unit_test(a_container_is_never_plain_samples),
        cmocka_unit_test(doubt_and_contradiction_are_refused),
        cmocka_unit_test(a_plain_files_numbers_must_fit_its_type),
        cmocka_unit_test(a_sigmf_pair_goes_by_its_stem_and_its_samples_need_no_metadata),
        cmocka_unit_test(gaps_and_unfinished_headers_are_told),
        cmocka_unit_test(headers_between_captures_are_skipped),
        cmocka_unit_test(damage_never_passes_for_whole),
    };
    return run_tests_in(tests);
}
