#include "results/report/publish.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/arena.h"
#include "formats/csv.h"
#include "formats/json.h"
#include "formats/mat_write.h"
#include "results/output_dir.h"

#define LARGEST_ROWS (2 << 20) /* bytes of CSV; a long run's memory must stay flat */

/* Numbers if every cell that is not empty is one; else texts. */
static json_t *column_json(const br_csv *csv, size_t column)
{
    json_t *cells = json_array();
    bool numeric = true;
    for (size_t row = 0; numeric && row < br_csv_rows(csv); row++) {
        const char *text = br_csv_text(csv, row, column);
        char *end;
        const double value = strtod(text, &end);
        numeric = !*end;
        json_array_append_new(cells, *text ? br_json_real(value) : json_null());
    }
    if (numeric)
        return cells;
    json_array_clear(cells);
    for (size_t row = 0; row < br_csv_rows(csv); row++)
        json_array_append_new(cells, br_json_text(br_csv_text(csv, row, column)));
    return cells;
}

/* NULL if the file is too long, or has no rows. */
static json_t *columns_json(const char *path)
{
    struct stat file;
    br_csv *csv;
    if (stat(path, &file) || file.st_size > LARGEST_ROWS || br_csv_read(path, &csv, &(br_error){0}))
        return NULL;
    json_t *columns = json_object();
    for (size_t column = 0; column < br_csv_columns(csv); column++)
        json_object_set_new(columns, br_csv_heading(csv, column), column_json(csv, column));
    br_csv_destroy(csv);
    return columns;
}

br_status br_publish(br_page *page, const char *path, const json_t *summary, const char *rows,
                     br_error *err)
{
    br_arena arena = {0};
    const char *slash = strrchr(path, '/');
    const int stem = (int)(strlen(path) - strlen(".html")),
              folder = slash ? (int)(slash + 1 - path) : 0;
    const char *latex = br_arena_printf(&arena, "%.*s-tables.tex", stem, path);
    const char *mat = br_arena_printf(&arena, "%.*s.mat", stem, path);
    const char *csv = rows ? br_arena_printf(&arena, "%.*s%s.csv", folder, path, rows) : NULL;
    json_t *variables = json_pack("{sO}", "summary", summary);
    if (csv)
        json_object_set_new(variables, rows, columns_json(csv));
    const bool failed = br_arena_check(&arena, err) || br_output_drop_link(path, err) ||
                        br_output_drop_link(latex, err) || br_output_drop_link(mat, err) ||
                        br_page_save(page, path, err) || br_page_save_latex(page, latex, err) ||
                        br_mat_write(mat, variables, NULL, 0, err);
    json_decref(variables);
    br_arena_free(&arena);
    return failed ? err->status : BR_OK;
}
