#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "formats/file.h"
#include "formats/json.h"
#include "formats/npy.h"
#include "tests/support/support.h"

/* A limit on file size fails writes as a full disk does. */
static void limit_files(rlim_t bytes)
{
    struct rlimit limit;
    signal(SIGXFSZ, SIG_IGN);
    getrlimit(RLIMIT_FSIZE, &limit);
    limit.rlim_cur = bytes ? bytes : limit.rlim_max;
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &limit), 0);
}

static void reads_stop_at_their_limit(void **state)
{
    (void)state;
    char *data;
    size_t size;
    const char *path = test_write_text("five", "12345");
    assert_ok(br_file_read(path, 5, &data, &size, err));
    assert_string_equal(data, "12345");
    free(data);
    assert_fails(br_file_read(path, 4, &data, &size, err), BR_INPUT, "five: larger than");
    assert_fails(br_file_read("/dev/zero", BR_MIB, &data, &size, err), BR_INPUT, "1 MiB");
    assert_fails(br_file_read(test_scratch(""), 9, &data, &size, err), BR_INPUT, "directory");
}

static void a_failed_write_leaves_the_old_file_alone(void **state)
{
    (void)state;
    static const char large[20000];
    assert_ok(br_folder_create(test_scratch("deep/er"), err));
    const char *path = test_write_text("deep/er/model", "old");
    limit_files(1000);
    br_error error;
    const br_status status = br_file_write(path, large, sizeof large, &error);
    limit_files(0);
    assert_int_equal(status, BR_IO);
    assert_string_equal(test_read(path, NULL), "old");

    br_arena arena = {0};
    char **names;
    size_t count;
    assert_ok(br_folder_list(test_scratch("deep/er"), &arena, &names, &count, err));
    assert_int_equal(count, 1);
    br_arena_free(&arena);
    assert_fails(br_file_write(test_scratch("none/a"), "", 0, err), BR_INPUT, "none/a");
}

static void a_write_follows_a_link(void **state)
{
    (void)state;
    const char *target = test_write_text("target", "old"), *link = test_scratch("link");
    assert_int_equal(symlink(target, link), 0);
    assert_ok(br_file_write(link, "new", 3, err));
    assert_string_equal(test_read(target, NULL), "new");
    assert_true(br_same_file(link, target));
}

static void appended_rows_outlive_a_full_disk_and_a_kill(void **state)
{
    (void)state;
    const char *path = test_scratch("rows.npy");
    const pid_t child = fork();
    if (!child) {
        br_npy_appender *appender;
        br_error err;
        limit_files(BR_NPY_HEADER_BYTES + 100 * 12 + 7);
        br_status status = br_npy_appender_create(path, BR_F32, 1, (size_t[]){3}, &appender, &err);
        for (int row = 0; !status; row++)
            status = br_npy_append(appender, (float[]){0, 0, (float)row}, 1, &err);
        raise(SIGKILL);
    }
    assert_int_equal(waitpid(child, NULL, 0), child);
    br_tensor rows;
    assert_ok(br_npy_read(path, &rows, err));
    assert_int_equal(rows.shape[0], 100);
    assert_near(((float *)rows.data)[299], 99, 0);
    br_tensor_free(&rows);
}

static void json_holds_any_number_and_name(void **state)
{
    (void)state;
    const char *path = test_scratch("a.json");
    json_t *value = json_pack("{s:o, s:o, s:o}", "nan", br_json_real(NAN), "x", br_json_real(0.1),
                              "name", br_json_text("caf\xE9"));
    assert_ok(br_json_write(path, value, err));
    json_decref(value);
    assert_ok(br_json_read(path, &value, err));
    assert_near(br_json_number(value, "x", 0), 0.1, 0);
    assert_near(br_json_number(value, "nan", 7), 7, 0);
    assert_string_equal(br_json_string(value, "name", ""), "caf?");
    json_decref(value);
    path = test_write_text("bad.json", "\xEF\xBB\xBF{\r\n\"a\": 1,\r\n}");
    assert_fails(br_json_read(path, &value, err), BR_INPUT, "bad.json:3:");
}

static void json_reads_as_windows_saves_it(void **state)
{
    (void)state;
    json_t *json;
    assert_ok(br_json_read(test_write("wide.json", "\xFF\xFE[\0\r\0\n\0]\0", 10), &json, err));
    assert_true(json_is_array(json));
    json_decref(json);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_stop_at_their_limit),
        cmocka_unit_test(a_failed_write_leaves_the_old_file_alone),
        cmocka_unit_test(a_write_follows_a_link),
        cmocka_unit_test(appended_rows_outlive_a_full_disk_and_a_kill),
        cmocka_unit_test(json_reads_as_windows_saves_it),
        cmocka_unit_test(json_holds_any_number_and_name),
    };
    return run_tests_in(tests);
}
