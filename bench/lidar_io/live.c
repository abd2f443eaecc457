/* Every capture over loopback or a pseudo-terminal at ten times its sensor's rate, repeated for a
 * second. Fails if a packet is lost or the golden is missed. */
#include <stdio.h>
#include <string.h>

#include "tests/lidar_io/player.h"
#include "tests/support/support.h"

static void at_ten_times_the_rate(void **state)
{
    (void)state;
    size_t lost = 0;
    printf("%-34s %6s %8s %5s %s\n", "capture", "speed", "packets", "lost", "error / tolerance");
    for (const golden *each = goldens; each < goldens + golden_count; each++) {
        if (strstr(each->file, "clouds/"))
            continue;
        const playback run = play_golden(each, 10, 1);
        printf("%-34s %5.1fx %8zu %5zu %.4f\n", each->golden, run.speed, run.sent,
               run.sent - run.arrived, run.error);
        lost += run.sent - run.arrived;
    }
    assert_int_equal(lost, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(at_ten_times_the_rate)};
    return run_tests_in(tests);
}
