#include "formats/cell.h"

#include <stdlib.h>
#include <string.h>

#include "formats/number.h"

#define MAX_NUMBER_BYTES 64

bool br_cell_to_number(const char *text, double *value)
{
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
