/* Numbers as spreadsheets and scripts write them into a table's cells. */
#ifndef BR_FORMATS_CELL_H
#define BR_FORMATS_CELL_H

#include <stdbool.h>

#include "base/numeric.h"

/* Most cells: at most 15 digits, perhaps with a hyphen before them and one point among them. */
bool br_cell_to_plain_number(const char *text, double *value);

/* Takes a comma or a point as the decimal mark, and the typographic minus as a minus. */
bool br_cell_to_number(const char *text, double *value);

/* False unless it has an imaginary part. NumPy once wrote a negative one after "+-". */
bool br_cell_to_complex(const char *text, br_cf *value);

/* Whether the mark in a number could as well group thousands, as in 1,234. */
bool br_cell_could_group(const char *text, char mark);

#endif
