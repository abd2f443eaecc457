/* The CPU seconds that decoding a capture's packets from memory takes at best, and the points.
 * compare.py runs it: bench_lidar_decode CAPTURE SENSOR [METADATA] */
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "base/arena.h"
#include "lidar_io/files/pcap.h"
#include "lidar_io/sensors/decoder.h"

enum { MOST_PACKETS = 1 << 16, REPEATS = 30 };

static void count_points(void *user, const br_scan *scan)
{
    *(size_t *)user += scan->count;
}

static double cpu_seconds(void)
{
    return (double)clock() / CLOCKS_PER_SEC;
}

static br_status measure(char **argv, br_arena *arena, br_error *err)
{
    static br_datagram packets[MOST_PACKETS];
    size_t count = 0, points = 0;
    br_pcap *pcap;
    br_decoder *decoder;
    if (br_pcap_open(argv[1], &pcap, err))
        return err->status;
    for (br_datagram next; count < MOST_PACKETS && br_pcap_next(pcap, &next);) {
        uint8_t *copy = next.size > 512 ? BR_NEW(arena, uint8_t, next.size) : NULL;
        if (copy) {
            next.bytes = memcpy(copy, next.bytes, next.size);
            packets[count++] = next;
        }
    }
    br_pcap_close(pcap);
    if (br_arena_check(arena, err) ||
        br_decoder_create(&(br_decoder_config){argv[2], .metadata = argv[3]}, count_points, &points,
                          &decoder, err))
        return err->status;
    double best = INFINITY;
    for (int repeat = 0; repeat < REPEATS; repeat++) {
        const double start = cpu_seconds();
        for (size_t i = 0; i < count; i++)
            br_decoder_feed(decoder, &packets[i]);
        br_decoder_flush(decoder);
        best = fmin(best, cpu_seconds() - start);
    }
    br_decoder_destroy(decoder);
    printf("%g %zu\n", best, points / REPEATS);
    return BR_OK;
}

int main(int argc, char **argv)
{
    br_arena arena = {0};
    br_error err = {.message = "usage: bench_lidar_decode CAPTURE SENSOR [METADATA]"};
    const bool failed = argc < 3 || measure(argv, &arena, &err);
    if (failed)
        fprintf(stderr, "%s\n", err.message);
    br_arena_free(&arena);
    return failed;
}
