/* The live page, fetched while the loop writes to it. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "tests/cli/program.h"
#include "transport/stream.h"

#define PATIENCE 120 /* s */

static double frames_on_page(int port)
{
    static const char request[] = "GET /state.json HTTP/1.0\r\nHost: localhost\r\n\r\n";
    static char reply[1 << 20];
    br_stream *stream = NULL;
    size_t size = 0, count = 0;
    assert_ok(br_stream_open_tcp("127.0.0.1", port, PATIENCE, &stream, err) ||
              br_stream_write(stream, request, strlen(request), PATIENCE, err));
    while (!br_stream_read(stream, reply + size, sizeof reply - 1 - size, &count, PATIENCE,
                           &(br_error){0}))
        size += count;
    br_stream_close(stream);
    reply[size] = '\0';
    assert_contains(reply, "\"lidar\":{");
    return program_number((program_run){.out = strstr(reply, "\r\n\r\n")}, "frames");
}

static void the_page_follows_a_run_that_records_scans(void **state)
{
    (void)state;
    program_run run = beamrig_start("run", "--array=4", "--profile=ideal", "--method=ls", "--lidar",
                                    "--data=scene:street,users=100", "--record", "--live",
                                    "--frames=2000", "--json", "-o", test_scratch("run"));
    const int port = (int)strtol(program_await(run, "http://127.0.0.1:"), NULL, 10);
    double shown = 0;
    for (; shown < 20; br_sleep(0.01)) {
        const double before = shown;
        shown = frames_on_page(port);
        assert_true(shown >= before);
    }
    kill(run.pid, SIGINT);
    run = program_wait(run);
    assert_between(program_number(run, "frames"), shown, 2000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_page_follows_a_run_that_records_scans)};
    return run_tests_in(tests);
}
