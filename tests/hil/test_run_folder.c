#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/rng.h"
#include "formats/csv.h"
#include "formats/file.h"
#include "formats/json.h"
#include "formats/npy.h"
#include "results/output_dir.h"
#include "results/report/run.h"
#include "results/run/folder.h"
#include "results/run/interval.h"
#include "tests/support/support.h"

#define RUN_DIR(path, replace) (&(br_output_dir){path, br_run_files, .overwrite = (replace)})

static br_run_folder_config configure(const char *folder, bool overwrite)
{
    static const char *const names[] = {"=ls"};
    static const double curve[] = {0, 10};
    return (br_run_folder_config){
        .folder = folder ? test_scratch(folder) : NULL,
        .overwrite = overwrite,
        .version = "0.0",
        .origin = "twin",
        .configuration = "seed: 1\n",
        .methods = 1,
        .names = names,
        .curve_points = 2,
        .curve_snr_db = curve,
        .geometry = {{4, 1, 0.5}, {1, 1, 0.5}},
        .tick_rate = 1e6,
    };
}

static br_run_folder *start(const char *folder, bool overwrite)
{
    const br_run_folder_config config = configure(folder, overwrite);
    br_run_folder *run;
    assert_ok(br_run_folder_create(&config, &run, err));
    return run;
}

/* Even and odd frames differ so that a mean of ratios is not the ratio of means. */
static br_frame make_frame(size_t number, unsigned faults)
{
    static br_cf channel[4];
    channel[0] = (float)number;
    const bool odd = number % 2;
    const double bound = odd ? 8 : 2, rate = faults ? 1000 : odd ? 6 : 2;
    br_frame frame = {.number = number,
                      .position = number,
                      .faults = faults,
                      .pnr = odd ? 201 : -1,
                      .bound = bound,
                      .noise_added = odd,
                      .curve_point = odd,
                      .channel = channel,
                      .entries = 4,
                      .methods = 1};
    frame.turns[0] = (br_turn){.rates = {bound, rate, rate + 0.5},
                               .curve = {bound, rate, rate},
                               .budget = {bound, NAN, NAN, rate, rate},
                               .estimate_error = 0.01,
                               .airtime = odd ? 3e-3 : 1e-3,
                               .latency = 1e-6 * (double)(number + 1),
                               .delivery = {"qpsk", 100, odd ? 100 : 0},
                               .index = {-1, -1}};
    return frame;
}

static br_status add(br_run_folder *run, size_t number, unsigned faults, br_error *err)
{
    const br_frame frame = make_frame(number, faults);
    return br_run_folder_on_frame(run, &frame, err);
}

static void summary_follows_the_definitions(void **state)
{
    (void)state;
    br_run_folder *run = start(NULL, false);
    for (size_t i = 0; i < 103; i++)
        assert_ok(add(run, i, i < 100 ? 0 : BR_FAULT_CLIPPED, err));
    json_t *summary = json_object();
    assert_ok(br_run_folder_finish(run, true, summary, err));
    const json_t *method = json_object_get(json_object_get(summary, "methods"), "=ls");
    const json_t *latency = json_object_get(method, "latency");
    assert_near(br_json_number(summary, "measured_pnr_db", NAN), 20, 1e-9);
    assert_near(br_json_number(json_object_get(summary, "faults"), "clipped", NAN), 3, 0);
    assert_near(br_json_number(method, "measured_rate", NAN), 4, 1e-9);
    assert_near(br_json_number(method, "measured_rate_ci", NAN), 1.984 * 2 / sqrt(99), 1e-3);
    assert_near(br_json_number(method, "share", NAN), 0.8, 1e-9);
    assert_near(br_json_number(method, "goodput_bps", NAN), 100 / 4e-3, 1e-6);
    assert_near(br_json_number(method, "estimate_error_db", NAN), -20, 1e-9);
    assert_near(br_json_number(json_object_get(method, "loss"), "array", NAN), 1, 1e-9);
    assert_near(br_json_number(latency, "p50_s", NAN), 50e-6, 0.6e-6);
    assert_near(br_json_number(latency, "p99_s", NAN), 99e-6, 1.2e-6);
    const json_t *notes = json_object_get(summary, "notes");
    assert_contains(json_string_value(json_array_get(notes, 0)), "3 of 103 frames had faults");
    assert_contains(json_string_value(json_array_get(notes, 1)), "adding noise");
    json_decref(summary);
    br_run_folder_destroy(run);
}

/* Intervals over frames would cover the true mean, 0, in about half of these runs. */
static void intervals_cover_although_frames_repeat_positions(void **state)
{
    (void)state;
    static const size_t position_counts[] = {6, 400};
    br_rng rng = br_rng_stream(1, "positions");
    for (size_t size = 0; size < BR_COUNT(position_counts); size++) {
        const size_t positions = position_counts[size];
        double covered = 0;
        for (int run = 0; run < 300; run++) {
            br_grouping grouping = {0};
            br_ratio ratio = {0};
            float levels[400];
            br_rng_normals(&rng, levels, positions);
            for (size_t frame = 0; frame < 8 * positions; frame++) {
                br_grouping_next(&grouping, frame % positions);
                br_ratio_add(&ratio, &grouping, levels[frame % positions], 1);
            }
            const br_figure mean = br_ratio_figure(&ratio, &grouping);
            covered += fabs(mean.value) <= mean.interval;
        }
        assert_between(covered / 300, 0.91, 0.985);
    }
}

/* Checks that the last row is whole and points at its channel. Returns the number of rows. */
static size_t check_files(const char *table, const char *array)
{
    br_csv *csv;
    br_tensor channels;
    size_t column;
    double value;
    assert_ok(br_csv_read(test_scratch(table), &csv, err));
    assert_ok(br_npy_read(test_scratch(array), &channels, err));
    const size_t last = br_csv_rows(csv) - 1;
    assert_ok(br_csv_column(csv, "measured_rate", &column, err));
    assert_string_equal(br_csv_text(csv, 1, column), "");
    assert_string_equal(br_csv_text(csv, 0, 3), "'=ls");
    assert_ok(br_csv_column(csv, "latency_s", &column, err));
    assert_ok(br_csv_number(csv, last, column, &value, err));
    assert_near(value, 1e-6 * (double)(last + 1), 1e-12);
    assert_ok(br_csv_column(csv, "channel_row", &column, err));
    assert_ok(br_csv_number(csv, last, column, &value, err));
    assert_true(value < (double)channels.shape[0]);
    assert_near(crealf(((br_cf *)channels.data)[4 * (size_t)value]), last, 0);
    br_tensor_free(&channels);
    br_csv_destroy(csv);
    return last + 1;
}

/* A child records 50 frames, or as many as a file of `limit` bytes takes, and is killed. */
static void run_and_die(const char *folder, rlim_t limit)
{
    assert_non_null(test_scratch(folder)); /* the child must share the scratch folder */
    const pid_t child = fork();
    if (!child) {
        br_run_folder *run = start(folder, false);
        br_error err;
        signal(SIGXFSZ, SIG_IGN);
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){limit, limit});
        for (size_t i = 0; i < 50 && !add(run, i, i == 1 ? BR_FAULT_NO_SYNC : 0, &err);)
            i++;
        raise(SIGKILL);
    }
    assert_int_equal(waitpid(child, NULL, 0), child);
}

static void finished_frames_survive_a_kill_and_a_full_disk(void **state)
{
    (void)state;
    run_and_die("killed", 1 << 20);
    assert_int_equal(check_files("killed/frames.csv", "killed/channels.npy"), 50);
    json_t *summary;
    assert_ok(br_run_folder_read_summary(test_scratch("killed"), &summary, err));
    assert_true(json_is_false(json_object_get(summary, "complete")));
    assert_near(br_json_number(summary, "frames", 0), 50, 0);
    assert_near(br_json_number(json_object_get(summary, "faults"), "no_sync", 0), 1, 0);
    assert_true(json_is_null(json_object_get(summary, "measured_pnr_db"))); /* some were below 0 */
    json_decref(summary);
    run_and_die("full", 2000);
    assert_between(check_files("full/frames.csv", "full/channels.npy"), 5, 40);
}

static json_t *summary_of(const char *folder)
{
    json_t *summary = NULL;
    assert_ok(br_run_folder_read_summary(test_scratch(folder), &summary, err));
    return summary;
}

static void finish(br_run_folder *run)
{
    json_t *summary = json_object();
    assert_ok(br_run_folder_finish(run, true, summary, err));
    json_decref(summary);
    br_run_folder_destroy(run);
}

/* Two methods share one metric, in different places of their lists. */
static br_run_folder *run_with_metrics(const char *folder)
{
    static const char *const names[] = {"a", "b"};
    static const char *const first[] = {"-A1", "age", NULL};
    static const char *const second[] = {"age", NULL};
    br_run_folder_config config = configure(folder, false);
    config.methods = 2;
    config.names = names;
    config.metrics[0] = first;
    config.metrics[1] = second;
    br_run_folder *run;
    assert_ok(br_run_folder_create(&config, &run, err));
    for (size_t i = 0; i < 5; i++) {
        br_frame frame = make_frame(i, i == 4 ? BR_FAULT_CLIPPED : 0);
        frame.turns[frame.methods++] = frame.turns[0];
        frame.turns[0].metrics[0] = i ? (double)i : NAN;
        frame.turns[0].metrics[1] = 10;
        frame.turns[1].metrics[0] = 20;
        assert_ok(br_run_folder_on_frame(run, &frame, err));
    }
    return run;
}

static void metrics_get_columns_and_means_and_are_rebuilt(void **state)
{
    (void)state;
    finish(run_with_metrics("metrics"));
    br_run_folder_destroy(run_with_metrics("unfinished"));
    const char *table = test_read(test_scratch("metrics/frames.csv"), NULL);
    assert_contains(table, ",latency_s,\"'-A1\",age\n");
    assert_contains(table, ",2e-06,1,10\n");
    assert_contains(table, ",2e-06,,20\n");
    for (int rebuilt = 0; rebuilt < 2; rebuilt++) {
        json_t *summary = summary_of(rebuilt ? "unfinished" : "metrics");
        const json_t *a = br_json_at(summary, "methods.a"), *b = br_json_at(summary, "methods.b");
        assert_near(br_json_number(a, "-A1", NAN), 2, 1e-9);
        assert_near(br_json_number(a, "-A1_ci", NAN), 4.303 / sqrt(3), 0.02);
        assert_near(br_json_number(a, "age", NAN), 10, 1e-9);
        assert_near(br_json_number(b, "age", NAN), 20, 1e-9);
        assert_null(json_object_get(b, "-A1"));
        assert_int_equal(json_array_size(json_object_get(a, "metrics")), 2);
        FILE *text = fopen(test_scratch("table.txt"), "w");
        json_t *result = json_object();
        assert_non_null(text);
        assert_ok(br_run_report(summary, test_scratch("metrics"), text, result, err));
        fclose(text);
        assert_contains(test_read(test_scratch("table.txt"), NULL), "b\tage\t20 ± 0\n");
        assert_contains(test_read(test_scratch("metrics/report.html"), NULL),
                        "<td>a</td><td>-A1</td><td>2 ± 2.5</td>");
        json_decref(result);
        json_decref(summary);
    }
}

static void a_metric_cannot_take_a_name_that_is_in_use(void **state)
{
    (void)state;
    static const struct {
        const char *names[3], *message;
    } cases[] = {
        {{"tx_index"}, "built-in"}, {{"share"}, "built-in"},   {{"share_ci"}, "built-in"},
        {{"loss"}, "built-in"},     {{"metrics"}, "built-in"}, {{"a", "a"}, "clash"},
        {{"a_ci", "a"}, "clash"},   {{"a\tb"}, "letters"},     {{""}, "letters"},
        {{"<b>"}, "letters"},
    };
    for (size_t i = 0; i < BR_COUNT(cases); i++) {
        br_run_folder_config config = configure("refused", false);
        br_run_folder *run;
        config.metrics[0] = cases[i].names;
        assert_fails(br_run_folder_create(&config, &run, err), BR_INPUT, cases[i].message);
    }
    assert_false(br_is_folder(test_scratch("refused")));
}

#define LATE_FRAMES 40

/* Nine digits, as in frames.csv, do not hold its measured rates. */
static br_run_folder *run_with_late_rates(const char *folder, bool late)
{
    br_run_folder_config config = configure(folder, false);
    config.amended = late;
    br_run_folder *run;
    assert_ok(br_run_folder_create(&config, &run, err));
    for (size_t i = 0; i < LATE_FRAMES; i++) {
        br_frame frame = make_frame(i, i == 3 ? BR_FAULT_CLIPPED : 0);
        frame.turns[0].rates.measured += 1 / (3 + (double)i);
        if (late)
            frame.turns[0].rates.simulated = frame.turns[0].curve.simulated = NAN;
        assert_ok(br_run_folder_on_frame(run, &frame, err));
    }
    return run;
}

/* Raises that signal at the last frame, or with 0 fails there. NULL lets it finish. */
static br_status simulate(void *signal_number, br_frame *frame, br_error *err)
{
    if (signal_number && frame->number == LATE_FRAMES - 1) {
        raise(*(int *)signal_number);
        return br_fail(err, BR_INPUT, "the method failed");
    }
    const br_turn turn = make_frame(frame->number, frame->faults).turns[0];
    frame->turns[0].rates.simulated = turn.rates.simulated;
    frame->turns[0].curve.simulated = turn.curve.simulated;
    return BR_OK;
}

static void assert_same_file(const char *a, const char *b)
{
    assert_string_equal(test_read(test_scratch(a), NULL), test_read(test_scratch(b), NULL));
}

static void late_rates_give_the_same_files(void **state)
{
    (void)state;
    finish(run_with_late_rates("in-time", false));
    br_run_folder *run = run_with_late_rates("late", true);
    assert_ok(br_run_folder_amend(run, simulate, NULL, err));
    assert_true(br_output_dir_in_use(RUN_DIR(test_scratch("late"), false)));
    finish(run);
    assert_same_file("late/frames.csv", "in-time/frames.csv");
    assert_same_file("late/summary.json", "in-time/summary.json");
}

static void a_kill_or_failure_leaves_late_rates_empty_and_the_rest_whole(void **state)
{
    (void)state;
    finish(run_with_late_rates("never", true));
    br_run_folder *run = run_with_late_rates("failed", true);
    assert_fails(br_run_folder_amend(run, simulate, &(int){0}, err), BR_INPUT, "the method failed");
    finish(run);
    assert_same_file("failed/frames.csv", "never/frames.csv");
    assert_same_file("failed/summary.json", "never/summary.json");

    const pid_t child = fork();
    if (!child)
        _exit((int)br_run_folder_amend(run_with_late_rates("cut", true), simulate, &(int){SIGKILL},
                                       &(br_error){0}));
    int status;
    assert_true(waitpid(child, &status, 0) == child && WIFSIGNALED(status));
    assert_same_file("cut/frames.csv", "never/frames.csv");
    json_t *summary = summary_of("cut");
    assert_near(br_json_number(summary, "frames", 0), LATE_FRAMES, 0);
    assert_true(json_is_null(br_json_at(summary, "methods.=ls.simulated_rate")));
    assert_contains(json_string_value(json_array_get(json_object_get(summary, "notes"), 2)),
                    "simulated rate was not measured");
    json_decref(summary);
}

static void only_own_files_are_overwritten_and_only_when_asked(void **state)
{
    (void)state;
    run_and_die("run", 1 << 20);
    const char *notes = test_write_text("run/notes.txt", "mine");
    const char *report = test_write_text("run/report.html", "old");
    assert_fails(br_output_dir_check(RUN_DIR(test_scratch("run"), false), err), BR_INPUT,
                 "--overwrite");
    assert_ok(br_output_dir_check(RUN_DIR(test_scratch("run"), true), err));
    assert_true(br_is_file(report));
    br_run_folder *run = start("run", true);
    assert_true(br_is_file(notes) && !br_is_file(report));
    br_run_folder_destroy(run);
    assert_string_equal(test_read(report, NULL), "old");

    assert_ok(br_folder_create(test_scratch("project"), err));
    const char *own = test_write_text("project/config.yaml", "pnr: 3");
    assert_fails(br_output_dir_open(RUN_DIR(test_scratch("project"), true), err), BR_INPUT,
                 "left alone");
    assert_string_equal(test_read(own, NULL), "pnr: 3");
    assert_fails(br_output_dir_check(RUN_DIR(test_scratch("run/notes.txt/a"), true), err), BR_INPUT,
                 "not a folder");
}

static void a_run_that_is_going_on_is_left_alone(void **state)
{
    (void)state;
    br_output_dir *rival = RUN_DIR(test_scratch("busy"), false);
    assert_ok(br_output_dir_open(rival, err));
    br_run_folder *run = start("busy", false);
    br_output_dir_roll_back(rival);
    assert_true(br_is_file(test_scratch("busy/frames.csv")));
    assert_fails(br_output_dir_check(RUN_DIR(test_scratch("busy"), true), err), BR_INPUT,
                 "still writing");
    br_run_folder_destroy(run);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(summary_follows_the_definitions),
        cmocka_unit_test(intervals_cover_although_frames_repeat_positions),
        cmocka_unit_test(finished_frames_survive_a_kill_and_a_full_disk),
        cmocka_unit_test(metrics_get_columns_and_means_and_are_rebuilt),
        cmocka_unit_test(a_metric_cannot_take_a_name_that_is_in_use),
        cmocka_unit_test(late_rates_give_the_same_files),
        cmocka_unit_test(a_kill_or_failure_leaves_late_rates_empty_and_the_rest_whole),
        cmocka_unit_test(only_own_files_are_overwritten_and_only_when_asked),
        cmocka_unit_test(a_run_that_is_going_on_is_left_alone),
    };
    return run_tests_in(tests);
}
