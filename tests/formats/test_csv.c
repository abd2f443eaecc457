#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/rng.h"
#include "formats/cell.h"
#include "formats/csv.h"
#include "tests/formats/samples.h"

/* Gives the sum over rows of state * phase. */
static br_status total(const char *path, double *sum, br_error *err)
{
    br_csv *table;
    size_t columns[2];
    *sum = 0;
    if (br_csv_read(path, &table, err))
        return err->status;
    bool failed = br_csv_column(table, "state", &columns[0], err) ||
                  br_csv_column(table, "phase|phase_deg", &columns[1], err);
    for (size_t row = 0; !failed && row < br_csv_rows(table); row++) {
        double state = 0, phase = 0;
        failed = br_csv_number(table, row, columns[0], &state, err) ||
                 br_csv_number(table, row, columns[1], &phase, err);
        *sum += state * phase;
    }
    br_csv_destroy(table);
    return failed ? err->status : BR_OK;
}

static void tables_read_as_people_save_them(void **state)
{
    (void)state;
    static const char *const files[] = {
        "state,phase_deg\n1,1.125\n2,-0.5\n",
        "\xEF\xBB\xBFState,Phase (deg)\r\n1,1.125\r\n2,-0.5",
        "state;phase\r1;1,125\r2;-0,5\r",
        "sep=;\nstate;phase\n1;1.125\n2;-5E-1\n",
        "phase\tstate\n1,125\t1\n\u22120,5\t2\n",
        "\"state\",\"phase\"\n\"1\",\"1,125\"\n\"2\",\"-0,5\"\n",
        "A 2, B\n\n# C, \"D\n,state, phase ,\n,1, 1.125,\n,,,\n\n,2,-0.5\xC2\xA0,\n",
        "Run;3\n;;\nstate;phase;note\n1;1,125;\"a;\nb\"\n2;-0,5\n",
        "# saved by NumPy\n# state,phase\n1,1.125\n2,-0.5\n",
        "Run,3\nstate,phase\n1,1.125\n2,-0.5\n",
        "state,phase\n\"1,000,000\",0.001\n1,\"-1,000.125\"\n1,0.25\n",
        "state;phase\n1.000.000;0,001\n1;\u22121.000,125\n1;0,25\n",
        "state;phase\n1\u00A0000;1\n1;-1\u202F000,125\n1;0,25\n",
        "state,phase\n,deg\n1,1.125\n2,-0.5\n",
    };
    double sum;
    for (size_t i = 0; i < BR_COUNT(files); i++) {
        assert_ok(total(test_write_text("a.csv", files[i]), &sum, err));
        assert_near(sum, 0.125, 0);
    }
    char wide[128] = "\xFF\xFE";
    for (size_t i = 0; files[0][i]; i++)
        wide[2 + 2 * i] = files[0][i];
    assert_ok(total(test_write("wide.csv", wide, 2 + 2 * strlen(files[0])), &sum, err));
    assert_near(sum, 0.125, 0);
}

static void doubts_get_a_message_with_the_line(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"state,phase\n\n1,2\n2,x\n", "a.csv:4: 'x' in column 2 (phase) is not a number"},
        {"state,phase\n1,2\n#REF!,3\n", "a.csv:3: '#REF!'"},
        {"state,phase\n1,\n", "a.csv:2: ''"},
        {"state,phase\nNaN,NaN\n1,2\n", "a.csv:2: 'NaN'"},
        {"state,phase\n1,\"1,234\"\n", "thousands"},
        {"state;phase\n1;0,5\n2;1.234\n", "a.csv:3: '1.234'"},
        {"state;phase\n1.000.000;1.234\n", "thousands"},
        {"state;phase\n1;12,34,567\n", "not a number"},
        {"state,phase\n1,2\n2,1,5\n", "a.csv:3: the row has 3 cells"},
        {"state,phase\n1,\"2\n3,4\n", "a.csv:2: a quote is never closed"},
        {"Title\nstate,gain\n1,2\n", "a.csv:2: no column is headed 'phase'"},
        {"state,phase,Phase\n1,2,3\n", "more than one"},
        {"\n,,\n", "empty"},
    };
    double sum;
    for (size_t i = 0; i < BR_COUNT(cases); i++)
        assert_fails(total(test_write_text("a.csv", cases[i][0]), &sum, err), BR_INPUT,
                     cases[i][1]);
}

static void a_table_may_have_no_header(void **state)
{
    (void)state;
    br_csv *table;
    assert_ok(br_csv_read(test_write_text("a.csv", "Sweep\n1,2,\n3,4,5\n"), &table, err));
    assert_int_equal(br_csv_rows(table), 2);
    assert_int_equal(br_csv_columns(table), 3);
    assert_string_equal(br_csv_heading(table, 0), "");
    assert_string_equal(br_csv_text(table, 0, 2), "");
    br_csv_destroy(table);
}

static void written_text_stays_text(void **state)
{
    (void)state;
    char *text;
    size_t size;
    br_csv_writer writer = {.stream = open_memstream(&text, &size)};
    br_csv_put_text(&writer, "=1+2");
    br_csv_put_text(&writer, "a,\"b\"");
    br_csv_put_text(&writer, "plain");
    br_csv_put_number(&writer, -0.25);
    br_csv_put_number(&writer, NAN);
    br_csv_put_integer(&writer, -12345678901);
    br_csv_end_row(&writer);
    fclose(writer.stream);
    assert_string_equal(text, "\"'=1+2\",\"a,\"\"b\"\"\",plain,-0.25,,-12345678901\n");
    free(text);
}

static br_status read_total(const char *path, br_error *err)
{
    return total(path, &(double){0}, err);
}

static void damaged_tables_do_no_harm(void **state)
{
    (void)state;
    const char *path = test_write_text("b.csv", "T\r\nstate;phase\r\n1;\"1,5\"\r\n#\r\n2;3\r\n");
    read_damaged_copies(path, "d.csv", read_total);
}

static void plain_numbers_are_read_to_the_last_bit(void **state)
{
    static const char *const others[] = {"",   "-",   ".",   "-.",  "1.2.3",
                                         "1-", "--1", "1e3", "1,5", "1234567890.123456"};
    (void)state;
    br_rng rng = br_rng_stream(1, "cells");
    double value;
    for (int i = 0; i < 20000; i++) {
        char text[40];
        snprintf(text, sizeof text, "%.*f", i % 9, (br_rng_uniform(&rng) - 0.5) * pow(10, i % 8));
        assert_true(br_cell_to_plain_number(text, &value));
        assert_memory_equal(&value, &(double){strtod(text, NULL)}, sizeof value);
    }
    for (size_t i = 0; i < BR_COUNT(others); i++)
        assert_false(br_cell_to_plain_number(others[i], &value));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tables_read_as_people_save_them),
        cmocka_unit_test(doubts_get_a_message_with_the_line),
        cmocka_unit_test(a_table_may_have_no_header),
        cmocka_unit_test(plain_numbers_are_read_to_the_last_bit),
        cmocka_unit_test(written_text_stays_text),
        cmocka_unit_test(damaged_tables_do_no_harm),
    };
    return run_tests_in(tests);
}
