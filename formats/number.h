/* Numbers as people type them, in any locale. */
#ifndef BR_FORMATS_NUMBER_H
#define BR_FORMATS_NUMBER_H

#include "base/error.h"

/* Reads a finite number that may end in `unit`, which may be NULL. Hz, s, m and V take SI prefixes:
 * "60 GHz", "60G" and "60e9" are the same. "deg" may be written as a degree sign. A comma is
 * refused, since "1,500" has two readings. */
br_status br_quantity_parse(const char *text, const char *unit, double *value, br_error *err);

/* The first byte of the mark that groups a number's thousands where it can mean nothing else, as in
 * "1,234.5" and "1.234.567" but not "1,234"; or 0. */
char br_digit_grouping(const char *text);

/* Takes those marks out. */
void br_ungroup_digits(char *text);

#endif
