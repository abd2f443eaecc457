#include "formats/number.h"

#include <locale.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/numeric.h"

#define MAX_LENGTH 80

typedef struct {
    const char *symbol;
    int exponent;
} prefix;

/* Nobody means millihertz, so a frequency's prefixes are all large and may be in either case. */
static const prefix large[] = {{"k", 3}, {"K", 3}, {"M", 6},  {"m", 6},
                               {"G", 9}, {"g", 9}, {"T", 12}, {NULL, 0}};
static const prefix small[] = {{"k", 3},  {"c", -2}, {"m", -3},  {"u", -6}, {"µ", -6},
                               {"μ", -6}, {"n", -9}, {"p", -12}, {NULL, 0}};

static const struct {
    const char *unit, *spelling;
} spellings[] = {
    {"deg", "°"}, {"deg", "degrees"}, {"deg", "degree"}, {"Hz", "S/s"},    {"Hz", "sps"},
    {"s", "sec"}, {"dB", "dBc"},      {"dBc", "dB"},     {"C", "°C"},      {"C", "° C"},
    {"C", "ºC"},  {"C", "℃"},         {"C", "degC"},     {"C", "Celsius"},
};

static bool names_unit(const char *text, const char *unit)
{
    for (size_t i = 0; i < BR_COUNT(spellings); i++)
        if (!strcmp(unit, spellings[i].unit) && !strcasecmp(text, spellings[i].spelling))
            return true;
    return !*text || !strcasecmp(text, unit);
}

/* The power of ten that a suffix such as "GHz" stands for. */
static bool read_suffix(const char *suffix, const char *unit, int *exponent)
{
    *exponent = 0;
    if (names_unit(suffix, unit))
        return true;
    const bool scales_down = !strcmp(unit, "s") || !strcmp(unit, "m") || !strcmp(unit, "V");
    if (!scales_down && strcmp(unit, "Hz") != 0)
        return false;
    for (const prefix *p = scales_down ? small : large; p->symbol; p++) {
        const size_t length = strlen(p->symbol);
        *exponent = p->exponent;
        if (!strncmp(suffix, p->symbol, length) && names_unit(suffix + length, unit))
            return true;
    }
    return false;
}

/* Drops digit separators and the space at both ends, and replaces a word processor's characters. */
static void tidy(const char *text, char *out)
{
    static const struct {
        const char *from;
        char to;
    } swaps[] = {{"−", '-'}, {"–", '-'}, {"\u00A0", ' '}, {"\u202F", ' '}, {"\t", ' '}};
    char *end = out;
    while (*text) {
        char c = *text;
        size_t length = 1;
        for (size_t i = 0; i < BR_COUNT(swaps); i++)
            if (!strncmp(text, swaps[i].from, strlen(swaps[i].from)))
                c = swaps[i].to, length = strlen(swaps[i].from);
        text += length;
        if (c != '_' && (c != ' ' || end > out))
            *end++ = c;
    }
    while (end > out && end[-1] == ' ')
        end--;
    *end = '\0';
}

static double read_double(const char *text, char **end)
{
    const locale_t c_locale = newlocale(LC_NUMERIC_MASK, "C", (locale_t)0);
    const double value = strtod_l(text, end, c_locale);
    freelocale(c_locale);
    return value;
}

br_status br_quantity_parse(const char *text, const char *unit, double *value, br_error *err)
{
    char clean[MAX_LENGTH + 8], *end;
    if (strlen(text) > MAX_LENGTH)
        return br_fail(err, BR_INPUT, "'%.20s...' is too long for a number", text);
    tidy(text, clean);
    double number = read_double(clean, &end);
    if (end == clean || !isfinite(number))
        return br_fail(err, BR_INPUT, "'%s' is not a number", text);
    if (*end == ',')
        return br_fail(err, BR_INPUT,
                       "'%s' has a comma; write one number, with a decimal point and no "
                       "thousands separator",
                       text);
    int exponent;
    const char *suffix = end + strspn(end, " ");
    if (!read_suffix(suffix, unit ? unit : "", &exponent))
        return br_fail(err, BR_INPUT, "'%s' is not a %s%s", text,
                       unit ? "number of " : "plain number", unit ? unit : "");
    *end = '\0';
    if (exponent && !strpbrk(clean, "eExX")) {
        /* Read again with the exponent, so that 2.4 GHz rounds as 2.4e9 does. */
        snprintf(end, 8, "e%d", exponent);
        number = read_double(clean, NULL);
    } else {
        number *= pow(10, exponent);
    }
    if (!isfinite(number))
        return br_fail(err, BR_INPUT, "'%s' is too large", text);
    *value = number;
    return BR_OK;
}

#define DIGITS "0123456789"

/* The length of the mark at `text`, if three digits and no more follow it. */
static size_t group_mark(const char *text, char first_byte)
{
    static const char *const marks[] = {",", ".", "'", "\u00A0", "\u202F"};
    for (size_t i = 0; *text == first_byte && i < BR_COUNT(marks); i++) {
        const size_t length = strlen(marks[i]);
        if (!strncmp(text, marks[i], length) && strspn(text + length, DIGITS) == 3)
            return length;
    }
    return 0;
}

char br_digit_grouping(const char *text)
{
    text += strncmp(text, "−", strlen("−")) ? *text == '-' || *text == '+' : strlen("−");
    const size_t lead = strspn(text, DIGITS);
    const char mark = text[lead];
    if (lead < 1 || lead > 3 || *text == '0')
        return 0;
    size_t groups = 0;
    for (text += lead; group_mark(text, mark); groups++)
        text += group_mark(text, mark) + 3;
    const bool decimals = (*text == '.' || *text == ',') && *text != mark;
    if (!groups || text[decimals ? 1 + strspn(text + 1, DIGITS) : 0])
        return 0;
    if (groups == 1 && !decimals && (mark == '.' || mark == ','))
        return 0;
    return mark;
}

void br_ungroup_digits(char *text)
{
    const char mark = br_digit_grouping(text);
    for (char *at; mark && (at = strchr(text, mark));) {
        const char *rest = at + group_mark(at, mark);
        memmove(at, rest, strlen(rest) + 1);
    }
}
