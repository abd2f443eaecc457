/* Every column, unit and index of a table is used, or named. */
#include <stdio.h>

#include "formats/csv_response.h"
#include "tests/support/notes.h"

static br_status read_two(const char *text, br_cf values[2], test_notes *notes, br_error *err)
{
    br_csv *csv;
    if (br_csv_read(test_write_text("a.csv", text), &csv, err))
        return err->status;
    assert_int_equal(br_csv_rows(csv), 2);
    const br_status status = br_responses_read(csv, BR_CSV_ELEMENT, values, err);
    br_csv_finish(csv, test_listen(notes));
    br_csv_destroy(csv);
    return status;
}

static void units_count_wherever_they_stand(void **state)
{
    (void)state;
    const char *const tables[] = {
        "gain_db,phase_deg\n0,0\n-20,90\n",
        "element,amplitude,phase_deg\n-,dB,deg\n0,0,0\n1,-20,90\n",
        "Element,Gain Error (dB),Phase [degrees]\n2,-20,90\n1,0,0\n",
        "Port #,S21,S21\n,[dB],[rad]\n1,-20,1.5707963\n0,0,0\n",
        "Amplitude / mV,Phase (\u00B0)\n1000,0\n100,90\n",
        "Element No.,power_mW,PhaseRad\n1,1000,0\n2,10,1.5707963\n",
        "Real (V),Imag (mV)\n1,0\n0,100\n",
    };
    for (size_t i = 0; i < BR_COUNT(tables); i++) {
        br_cf values[2];
        test_notes notes;
        assert_ok(read_two(tables[i], values, &notes, err));
        assert_near(cabsf(values[0] - 1), 0, 1e-6);
        assert_near(cabsf(values[1] - br_complex(0, 0.1f)), 0, 1e-6);
        assert_string_equal(notes.text, "");
    }
}

static void unused_columns_are_named(void **state)
{
    (void)state;
    br_cf values[2];
    test_notes notes;
    assert_ok(read_two(",gain,power_dbm,phase_deg,Temp\n0,7,0,0,20\n1,7,-20,9,21\n", values, &notes,
                       err));
    assert_near(cabsf(values[1]), 0.1, 1e-6);
    assert_contains(notes.text, "3 unused columns: number 1, which has no heading, 'gain', 'Temp'");
}

static void a_doubtful_column_is_refused_by_name(void **state)
{
    (void)state;
    const char *const cases[][2] = {
        {"Gain correction (dB),phase_deg\n0,0\n1,9\n", "'Gain correction (dB)' may be the gain"},
        {"phase_deg\nrad\n0\n1\n", "'phase_deg' has the unit 'rad' below it"},
        {"element,gain,phase\n-,dB,grad\n0,0,0\n1,0,50\n", "column 'phase (grad)' is not known"},
        {"amplitude,phase_deg\n0,0\n-9,9\n", "'amplitude' is negative on line 3"},
        {"element,phase_deg\n1,0\n1,9\n", "each of 1 to 2 once, but line 3 has 1"},
        {"element,phase_deg\n0,0\n2,9\n", "each of 0 to 1 once"},
        {"phase,Phase\n0,0\n9,9\n", "more than one"},
        {"gain_db,angle\n0,0\n1,9\n", "the table has gain_db, angle"},
    };
    br_cf values[2];
    test_notes notes;
    for (size_t i = 0; i < BR_COUNT(cases); i++)
        assert_fails(read_two(cases[i][0], values, &notes, err), BR_INPUT, cases[i][1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(units_count_wherever_they_stand),
        cmocka_unit_test(unused_columns_are_named),
        cmocka_unit_test(a_doubtful_column_is_refused_by_name),
    };
    return run_tests_in(tests);
}
