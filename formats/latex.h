/* Writes tables for LaTeX's booktabs package to a stream. Failures show in ferror(). */
#ifndef BR_FORMATS_LATEX_H
#define BR_FORMATS_LATEX_H

#include <stdio.h>

void br_latex_comment(FILE *stream, const char *text);

/* Tabs part the cells, and no text becomes a command. */
void br_latex_begin_table(FILE *stream, const char *header);
void br_latex_begin_rows(FILE *stream, const char *cells); /* of a table with no header */
void br_latex_row(FILE *stream, const char *cells);
void br_latex_end_table(FILE *stream);

#endif
