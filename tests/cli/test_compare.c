#include <stdio.h>
#include <string.h>

#include "formats/csv.h"
#include "formats/file.h"
#include "tests/cli/program.h"

/* A run folder of format version 1, which every later release must open. */
#define STORED test_source("tests/cli/fixtures/run-v1")
#define STORED_RATE 2.1954

static program_run short_run(const char *folder, const char *flag, const char *value)
{
    return beamrig("run", "-o", test_scratch(folder), "--array", "4", "--frames", "4", "--method",
                   "ls", "--profile", "ideal", "--overwrite", flag, value);
}

static void runs_stand_side_by_side(void **state)
{
    (void)state;
    assert_exit(short_run("strong", "--snr", "10"), 0);
    const program_run run =
        beamrig("compare", STORED, test_scratch("strong/"), "--json", "-o", test_scratch("both"));
    assert_exit(run, 0);
    assert_near(program_number(run, "runs.run-v1.methods.ls.measured_rate"), STORED_RATE, 1e-4);
    assert_true(program_number(run, "runs.strong.methods.ls.measured_rate") > STORED_RATE + 2);
    const char *page = test_read(test_scratch("both/compare.html"), NULL);
    assert_contains(page, "<td>snr</td><td>run-v1</td><td>0</td>");
    assert_null(strstr(page, "<td>seed</td>"));
    assert_contains(test_read(test_scratch("both/compare-snr-1.pdf"), NULL), "%PDF");

    br_csv *csv;
    size_t column;
    double rate;
    assert_ok(br_csv_read(test_scratch("both/compare.csv"), &csv, err));
    assert_ok(br_csv_column(csv, "measured_rate", &column, err));
    assert_ok(br_csv_number(csv, 0, column, &rate, err));
    assert_near(rate, STORED_RATE, 1e-4);
    br_csv_destroy(csv);
    assert_refused(beamrig("compare", STORED, "-o", test_scratch("both")), "--overwrite");
}

static void labels_stay_text(void **state)
{
    (void)state;
    assert_exit(beamrig("compare", STORED, "--label", "=<script>", "-o", test_scratch("one")), 0);
    assert_null(strstr(test_read(test_scratch("one/compare.html"), NULL), "<script>"));
    assert_contains(test_read(test_scratch("one/compare.csv"), NULL), "'=<script>");
}

static void other_files_are_refused_or_survived(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"{\n\"format\": ", "s.json:2"},
        {"[1]", "not the summary of a beamrig run"},
        {"{\"format\": \"beamrig-run\", \"format_version\": 2}", "needs a newer beamrig"},
    };
    for (size_t i = 0; i < BR_COUNT(cases); i++)
        assert_refused(beamrig("compare", test_write_text("s.json", cases[i][0])), cases[i][1]);
    assert_refused(beamrig("compare", test_scratch("")), "no summary.json");
    assert_refused(beamrig("compare", STORED, STORED), "two runs are named");
    assert_refused(beamrig("compare", STORED, STORED, "--label", "a"), "as many labels");
    const char *bare = test_write_text(
        "bare.json", "{\"format\": \"beamrig-run\", \"format_version\": 1, \"notes\": [1], "
                     "\"methods\": {\"ls\": 3}, \"curve\": {\"snr_db\": [\"x\"]}}");
    const program_run run = beamrig("compare", bare, "-o", test_scratch("bare"));
    assert_exit(run, 0);
    assert_contains(run.out, "did not finish");
}

static void a_run_does_not_overwrite_its_own_input(void **state)
{
    (void)state;
    char source[PATH_MAX];
    assert_exit(short_run("again", "--data", STORED), 0);
    snprintf(source, sizeof source, "%s,range=0:2", test_scratch("again/channels.npy"));
    assert_refused(short_run("again", "--data", source), "would remove this input");
    assert_refused(short_run("again", "--data", test_scratch("again")), "would remove this input");
    assert_exit(short_run("again", "--config", test_scratch("again/config.yaml")), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(runs_stand_side_by_side),
        cmocka_unit_test(labels_stay_text),
        cmocka_unit_test(other_files_are_refused_or_survived),
        cmocka_unit_test(a_run_does_not_overwrite_its_own_input),
    };
    return run_tests_in(tests);
}
