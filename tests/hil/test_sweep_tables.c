/* Tables of sweeps with more in them than powers. */
#include "methods/sweeps/set.h"
#include "tests/support/notes.h"

static void beams_go_by_their_numbers_and_other_columns_are_named(void **state)
{
    (void)state;
    static const char *const tables[][2] = {
        {"b0,b1,b2\n-50,-51,-52\n", NULL},
        {"left,middle,right\n-50,-51,-52\n", NULL},
        {"at -30 deg,at 0 deg,at 30 deg\n-50,-51,-52\n", NULL},
        {"beam 3,beam 1,beam 2\n-52,-50,-51\n", NULL},
        {"Time (ms),b0,b1,b2,temp1\n7,-50,-51,-52,21\n", "unused: Time (ms), temp1"},
        {"rssi,0,1,2\n-40,-50,-51,-52\n", "3 columns are beams; unused: rssi"},
    };
    for (size_t i = 0; i < BR_COUNT(tables); i++) {
        test_notes notes;
        br_sweeps *set;
        assert_ok(br_sweeps_read_csv(test_write_text("a.csv", tables[i][0]), test_listen(&notes),
                                     &set, err));
        assert_int_equal(set->book.count, 3);
        assert_memory_equal(set->power, ((float[]){-50, -51, -52}), 3 * sizeof(float));
        if (tables[i][1])
            assert_contains(notes.text, tables[i][1]);
        else
            assert_string_equal(notes.text, "");
        br_sweeps_destroy(set);
    }
}

static void a_cut_row_is_no_row_of_missed_probes(void **state)
{
    (void)state;
    br_sweeps *set = NULL;
    assert_ok(br_sweeps_read_csv(test_write_text("a.csv", "b0,b1\n-50,\n"), NULL, &set, err));
    assert_true(isnan(set->power[1]));
    br_sweeps_destroy(set);
    assert_fails(
        br_sweeps_read_csv(test_write_text("a.csv", "b0,b1\n-50,-51\n-5"), NULL, &set, err),
        BR_INPUT, "line 3 has fewer than 2 cells");
    br_sweeps_destroy(set);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(beams_go_by_their_numbers_and_other_columns_are_named),
        cmocka_unit_test(a_cut_row_is_no_row_of_missed_probes),
    };
    return run_tests_in(tests);
}
