/* TxNRxM.txt: for each step and each pair of arrays, a line with the number of rays, and then,
 * unless that is 0, a line of values with commas for each field. */
#include <locale.h>
#include <stdlib.h>
#include <string.h>

#include "channel/datasets/qd.h"

typedef struct {
    const char *at;
    size_t line;
    locale_t locale; /* with a decimal point, whatever the program's has */
} cursor;

static bool skip_blank_lines(cursor *text)
{
    for (; *text->at == '\n' || *text->at == ' ' || *text->at == '\t'; text->at++)
        text->line += *text->at == '\n';
    return *text->at != '\0';
}

/* With NULL for `first`, skips the line. Values go BR_QD_FIELDS apart. */
static br_status read_line(cursor *text, size_t count, double *first, br_error *err)
{
    if (!skip_blank_lines(text))
        return br_fail(err, BR_INPUT, "ends within a step, at line %zu", text->line);
    const char *line_end = strchrnul(text->at, '\n');
    for (size_t i = 0; first && i < count; i++) {
        char *end;
        first[i * BR_QD_FIELDS] = strtod_l(text->at, &end, text->locale);
        const bool read = end > text->at && end <= line_end;
        text->at = end + strspn(end, " \t,");
        if (!read || (i + 1 == count) != (text->at == line_end))
            return br_fail(err, BR_INPUT, "line %zu should hold %zu number%s", text->line, count,
                           count == 1 ? "" : "s");
    }
    text->at = line_end;
    return BR_OK;
}

static br_status read_block(br_qd *self, cursor *text, bool wanted, br_error *err)
{
    double count = 0;
    if (read_line(text, 1, &count, err))
        return err->status;
    if (!(count >= 0 && count <= BR_QD_MAX_RAYS) || count != floor(count))
        return br_fail(err, BR_INPUT, "line %zu should count a step's rays, from 0 to %d",
                       text->line, BR_QD_MAX_RAYS);
    for (size_t field = 0; count > 0 && field < BR_QD_FIELDS; field++)
        if (read_line(text, (size_t)count, wanted ? (double *)self->rays + field : NULL, err))
            return err->status;
    return wanted ? br_qd_add_step(self, (size_t)count, err) : BR_OK;
}

/* A scenario in which nothing moves has one block, and older tracers write one step more than they
 * count. Any other odd number of blocks may mix up the pairs of arrays. */
static br_status check_length(const br_qd *self, size_t blocks, br_error *err)
{
    const size_t steps = self->divisions;
    if (!blocks)
        return br_fail(err, BR_INPUT, "is empty");
    if (!steps || blocks == 1 || blocks == steps + 1 || blocks % steps == 0)
        return BR_OK;
    return br_fail(err, BR_INPUT,
                   "has %zu steps, but numberOfTimeDivisions is %zu. If it was cut short on "
                   "purpose, correct that and totalTimeDuration in the configuration",
                   blocks, steps);
}

/* Only the number of blocks shows how many pairs of arrays take turns. */
static br_status read_blocks(br_qd *self, cursor start, br_error *err)
{
    size_t blocks = 0;
    for (cursor text = start; skip_blank_lines(&text); blocks++)
        if (read_block(self, &text, false, err))
            return err->status;
    if (check_length(self, blocks, err))
        return err->status;
    const size_t pairs =
        self->divisions && blocks % self->divisions == 0 ? blocks / self->divisions : 1;
    if (self->pair >= pairs)
        return br_fail(err, BR_INPUT, "pair= can be 0 to %zu for these nodes", pairs - 1);
    for (size_t block = 0; block < blocks; block++)
        if (read_block(self, &start, block % pairs == self->pair, err))
            return err->status;
    return BR_OK;
}

br_status br_qd_parse_text(br_qd *self, const char *text, br_error *err)
{
    const cursor start = {text, 1, newlocale(LC_ALL_MASK, "C", NULL)};
    if (!start.locale)
        return br_fail(err, BR_MEMORY, "out of memory");
    const br_status status = read_blocks(self, start, err);
    freelocale(start.locale);
    return status;
}
