/* The C side of overhead.py: the mean time of a frame that is stepped through the testbed. */
#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/geometry.h"
#include "beamrig.h"

static br_status step(br_testbed *testbed, const br_cf *probes, size_t count, br_error *err)
{
    static br_cf values[BR_MAX_ELEMENTS];
    br_frame_info frame;
    br_measurement measurement;
    if (br_testbed_next(testbed, &frame, err) ||
        br_port_sound(br_testbed_port(testbed),
                      &(br_port_beams){count, {(const float *)probes}, {0}}, (float *)values,
                      err) ||
        br_testbed_steer(testbed, &(br_port_beams){1, {(const float *)probes}, {0}}, err))
        return err->status;
    return br_testbed_measure(testbed, &measurement, err);
}

static br_status time_frames(br_testbed *testbed, long frames, br_error *err)
{
    static br_cf probes[256 * 256];
    const size_t count = br_port_describe(br_testbed_port(testbed), 0).columns;
    if (count * count > BR_COUNT(probes))
        return br_fail(err, BR_INPUT, "at most 256 elements");
    for (size_t probe = 0; probe < count; probe++)
        for (size_t i = 0; i < count; i++)
            probes[probe * count + i] =
                br_phasor(-2 * BR_PI * (double)probe * (double)i / (double)count);
    const int64_t start = br_clock_ns();
    for (long i = 0; i < frames; i++)
        if (step(testbed, probes, count, err))
            return err->status;
    printf("%.9f\n", br_seconds_since(start) / (double)frames);
    return BR_OK;
}

int main(int argc, char **argv)
{
    br_error err = {BR_INPUT, "usage: bench_frame ELEMENTS FRAMES"};
    br_settings *settings = NULL;
    br_testbed *testbed = NULL;
    const bool failed = argc != 3 || br_settings_create(&settings, &err) ||
                        br_settings_set(settings, "array", argv[1], NULL, &err) ||
                        br_testbed_open(settings, NULL, &testbed, &err) ||
                        time_frames(testbed, strtol(argv[2], NULL, 10), &err);
    if (failed)
        fprintf(stderr, "%s\n", err.message);
    br_testbed_close(testbed);
    br_settings_destroy(settings);
    return failed;
}
