#include "formats/cell.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "formats/number.h"

#define MAX_NUMBER_BYTES 64

/* The digits and the power of ten are both exact, so their quotient rounds as strtod() does. */
bool br_cell_to_plain_number(const char *text, double *value)
{
    static const double powers[] = {1,   1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                    1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
    const bool negative = *text == '-';
    const char *at = text + negative, *point = NULL;
    int64_t whole = 0;
    size_t digits = 0;
    for (; *at; at++) {
        if (*at == '.' && !point)
            point = at;
        else if (*at >= '0' && *at <= '9' && ++digits < BR_COUNT(powers))
            whole = 10 * whole + (*at - '0');
        else
            return false;
    }
    const double size = (double)whole / powers[point ? at - point - 1 : 0];
    *value = negative ? -size : size;
    return digits > 0;
}

bool br_cell_to_number(const char *text, double *value)
{
    if (br_cell_to_plain_number(text, value))
        return true;
    char plain[MAX_NUMBER_BYTES], *end;
    const bool minus = !strncmp(text, "\xE2\x88\x92", 3);
    const size_t length = strlen(text += minus ? 2 : 0);
    if (!length || length >= sizeof plain)
        return false;
    memcpy(plain, text, length + 1);
    if (minus)
        plain[0] = '-';
    br_ungroup_digits(plain);
    if (plain[strspn(plain, "0123456789+-.,eE")])
        return false;
    char *comma = strchr(plain, ',');
    if (comma)
        *comma = '.';
    *value = strtod(plain, &end);
    return !*end && isfinite(*value);
}

bool br_cell_to_complex(const char *text, br_cf *value)
{
    char plain[2 * MAX_NUMBER_BYTES], *rest, *end;
    size_t length = 0;
    for (; *text && length + 1 < sizeof plain; text++)
        if (!strchr("() ", *text) && !(*text == '+' && text[1] == '-'))
            plain[length++] = *text;
    plain[length] = '\0';
    if (*text || length < 2 || !strchr("ijIJ", plain[length - 1]) ||
        strspn(plain, "0123456789+-.eE") != length - 1)
        return false;
    const double first = strtod(plain, &rest), second = strtod(rest, &end);
    *value = end > rest ? br_complex((float)first, (float)second) : br_complex(0, (float)first);
    return rest > plain && end == plain + length - 1 && (end == rest || strchr("+-", *rest));
}

bool br_cell_could_group(const char *text, char mark)
{
    text += strcspn(text, "0123456789.,");
    const size_t digits = strspn(text, "0123456789");
    return digits >= 1 && digits <= 3 && *text != '0' && text[digits] == mark &&
           strspn(text + digits + 1, "0123456789") == 3 && !text[digits + 4];
}
