#include "formats/number.h"
#include "tests/support/support.h"

static void units_give_exactly_the_plain_number(void **state)
{
    (void)state;
    static const struct {
        const char *text, *unit;
        double value;
    } cases[] = {
        {"60 GHz", "Hz", 60e9},  {"8.2G", "Hz", 8.2e9},  {"50 mhz", "Hz", 50e6},
        {"50 MS/s", "Hz", 50e6}, {"1e3 kHz", "Hz", 1e6}, {"100 ns", "s", 100e-9},
        {"2 µs", "s", 2e-6},     {"5 m", "m", 5},        {"5 mm", "m", 5e-3},
        {" −3 dB ", "dB", -3},   {"1_000", NULL, 1000},  {"30°", "deg", 30},
    };
    for (size_t i = 0; i < BR_COUNT(cases); i++) {
        double value;
        assert_ok(br_quantity_parse(cases[i].text, cases[i].unit, &value, err));
        assert_near(value, cases[i].value, 0);
    }
}

static void doubtful_numbers_are_refused(void **state)
{
    (void)state;
    double value;
    assert_fails(br_quantity_parse("1,500", "Hz", &value, err), BR_INPUT, "comma");
    assert_fails(br_quantity_parse("1 500", "Hz", &value, err), BR_INPUT, "number of Hz");
    assert_fails(br_quantity_parse("10 dBm", "dB", &value, err), BR_INPUT, "number of dB");
    assert_fails(br_quantity_parse("3k", NULL, &value, err), BR_INPUT, "plain number");
    assert_fails(br_quantity_parse("inf", NULL, &value, err), BR_INPUT, "not a number");
    assert_fails(br_quantity_parse("1e308 GHz", "Hz", &value, err), BR_INPUT, "too large");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(units_give_exactly_the_plain_number),
        cmocka_unit_test(doubtful_numbers_are_refused),
    };
    return run_tests_in(tests);
}
