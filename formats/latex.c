#include "formats/latex.h"

#include <string.h>

#include "base/numeric.h"

/* After a row's end, a bracket or a star would be read as an argument. */
static const char *const escapes[][2] = {
    {"\t", " & "},
    {"\n", " "},
    {"\r", " "},
    {"\\", "\\textbackslash{}"},
    {"~", "\\textasciitilde{}"},
    {"^", "\\textasciicircum{}"},
    {"<", "\\textless{}"},
    {">", "\\textgreater{}"},
    {"|", "\\textbar{}"},
    {"[", "{[}"},
    {"*", "{*}"},
    {"±", "$\\pm$"},
    {"−", "$-$"},
    {"–", "--"},
    {"×", "$\\times$"},
    {"µ", "$\\mu$"},
    {"°", "$^\\circ$"},
};

void br_latex_comment(FILE *stream, const char *text)
{
    fputs("% ", stream);
    for (; *text; text++)
        fputc((unsigned char)*text < ' ' ? ' ' : *text, stream);
    fputc('\n', stream);
}

/* Gives the bytes that it took. */
static size_t put_character(FILE *stream, const char *text)
{
    for (size_t i = 0; i < BR_COUNT(escapes); i++)
        if (!strncmp(text, escapes[i][0], strlen(escapes[i][0]))) {
            fputs(escapes[i][1], stream);
            return strlen(escapes[i][0]);
        }
    if (strchr("#$%&_{}", *text))
        fputc('\\', stream);
    fputc(*text, stream);
    return 1;
}

void br_latex_row(FILE *stream, const char *cells)
{
    while (*cells)
        cells += put_character(stream, cells);
    fputs(" \\\\\n", stream);
}

void br_latex_begin_rows(FILE *stream, const char *cells)
{
    fputs("\\begin{tabular}{l", stream);
    for (const char *tab = cells; (tab = strchr(tab, '\t')); tab++)
        fputc('r', stream);
    fputs("}\n\\toprule\n", stream);
    br_latex_row(stream, cells);
}

void br_latex_begin_table(FILE *stream, const char *header)
{
    br_latex_begin_rows(stream, header);
    fputs("\\midrule\n", stream);
}

void br_latex_end_table(FILE *stream)
{
    fputs("\\bottomrule\n\\end{tabular}\n\n", stream);
}
