#include "results/report/page.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "formats/file.h"
#include "formats/latex.h"

typedef enum { PLAIN, TILES, TABLE, PLOTS } block;

struct br_page {
    FILE *out, *tables;
    char *html, *latex;
    size_t size, latex_size;
    block open;
    size_t plots;
    br_error failure;
};

static const char style[] =
    "body{margin:0;background:#fff;color:#1a1a1a;font:15px/1.5 Arial,Helvetica,sans-serif}"
    "main{max-width:1120px;margin:auto;padding:28px 24px 60px}"
    "h1{font-size:26px;margin:0 0 14px;overflow-wrap:anywhere}"
    "h2{font-size:19px;margin:36px 0 8px;padding-bottom:4px;border-bottom:1px solid #d9dce1}"
    "p{margin:8px 0;overflow-wrap:anywhere}"
    ".notice,.warning{padding:9px 14px;border-left:4px solid #0072b2;background:#eaf4fa}"
    ".warning{border-color:#d55e00;background:#fdf1e7}"
    ".tiles{display:flex;flex-wrap:wrap;gap:12px;margin:16px 0}"
    ".tiles div{flex:1 1 140px;padding:10px 14px;border:1px solid #d9dce1;border-radius:6px}"
    ".tiles b{display:block;white-space:nowrap;font-size:21px;font-weight:600}"
    ".tiles span,figcaption,th{color:#555b66;font-size:13px}"
    ".table{overflow-x:auto;margin:12px 0}"
    "table{border-collapse:collapse;font-variant-numeric:tabular-nums;font-size:14px}"
    "td,th{padding:5px 20px 5px 0;text-align:left;border-bottom:1px solid #e6e8ec}"
    "th{vertical-align:bottom;border-color:#8a8f98}td:first-child{font-weight:600}"
    ".plots{display:flex;flex-wrap:wrap}"
    "figure{margin:8px 0;padding:0 6px;box-sizing:border-box;break-inside:avoid}"
    "figure svg{width:100%;height:auto;display:block}figcaption{padding:2px 12px}"
    "summary{cursor:pointer;margin:8px 0}"
    "pre{background:#f5f6f8;padding:12px;overflow-x:auto;font-size:13px}"
    "@media screen and (max-width:700px){figure{width:100%!important}}";

/* With `cell`, a tab ends one such element and starts the next. */
static void escape(br_page *self, const char *text, const char *cell)
{
    for (; *text; text++) {
        if (strchr("&<>\"'", *text))
            fprintf(self->out, "&#%d;", *text);
        else if (*text == '\t' && cell)
            fprintf(self->out, "</%s><%s>", cell, cell);
        else
            fputc(*text, self->out);
    }
}

static void enter(br_page *self, block next)
{
    static const char *const tags[][2] = {
        [PLAIN] = {"", ""},
        [TILES] = {"<div class=\"tiles\">\n", "</div>\n"},
        [TABLE] = {"<div class=\"table\"><table>\n", "</table></div>\n"},
        [PLOTS] = {"<div class=\"plots\">\n", "</div>\n"},
    };
    if (self->open == TABLE && next != TABLE)
        br_latex_end_table(self->tables);
    if (self->open != next)
        fprintf(self->out, "%s%s", tags[self->open][1], tags[next][0]);
    self->open = next;
}

static void element(br_page *self, const char *start, const char *text, const char *end)
{
    fputs(start, self->out);
    escape(self, text, NULL);
    fputs(end, self->out);
}

/* `to_latex` may be NULL. */
static void formatted(br_page *self, const char *start, const char *cell, const char *end,
                      void (*to_latex)(FILE *, const char *), const char *format, va_list args)
{
    char *text;
    if (vasprintf(&text, format, args) < 0) {
        br_error_set(&self->failure, BR_MEMORY, "out of memory");
        return;
    }
    fputs(start, self->out);
    escape(self, text, cell);
    fputs(end, self->out);
    if (to_latex)
        to_latex(self->tables, text);
    free(text);
}

br_status br_page_create(const char *title, br_page **out, br_error *err)
{
    br_page *self = calloc(1, sizeof *self);
    if (!self || !(self->out = open_memstream(&self->html, &self->size)) ||
        !(self->tables = open_memstream(&self->latex, &self->latex_size))) {
        br_page_destroy(self);
        return br_fail(err, BR_MEMORY, "out of memory");
    }
    fputs("<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
          "<meta name=\"viewport\" content=\"width=device-width,initial-scale=1\">\n",
          self->out);
    element(self, "<title>", title, "</title>\n");
    fprintf(self->out, "<style>%s</style></head>\n<body><main>\n", style);
    element(self, "<h1>", title, "</h1>\n");
    br_latex_comment(self->tables, title);
    br_latex_comment(self->tables, "These tables need \\usepackage{booktabs}.");
    *out = self;
    return BR_OK;
}

void br_page_destroy(br_page *page)
{
    if (!page)
        return;
    if (page->out)
        fclose(page->out);
    if (page->tables)
        fclose(page->tables);
    free(page->latex);
    free(page->html);
    free(page);
}

br_status br_page_finish(br_page *page, const char **html, br_error *err)
{
    enter(page, PLAIN);
    fputs("</main></body></html>\n", page->out);
    if (fflush(page->out) || ferror(page->out))
        return br_fail(err, BR_MEMORY, "out of memory");
    *html = page->html;
    return page->failure.status ? (*err = page->failure).status : BR_OK;
}

br_status br_page_save(br_page *page, const char *path, br_error *err)
{
    const char *html;
    if (br_page_finish(page, &html, err))
        return br_error_prefix(err, "%s", path);
    return br_file_write(path, html, page->size, err);
}

br_status br_page_save_latex(br_page *page, const char *path, br_error *err)
{
    enter(page, PLAIN);
    if (fflush(page->tables) || ferror(page->tables))
        return br_fail(err, BR_MEMORY, "%s: out of memory", path);
    return br_file_write(path, page->latex, page->latex_size, err);
}

void br_page_heading(br_page *page, const char *text)
{
    enter(page, PLAIN);
    br_latex_comment(page->tables, text);
    element(page, "<h2>", text, "</h2>\n");
}

void br_page_text(br_page *page, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    enter(page, PLAIN);
    formatted(page, "<p>", NULL, "</p>\n", NULL, format, args);
    va_end(args);
}

void br_page_notice(br_page *page, bool warning, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    enter(page, PLAIN);
    formatted(page, warning ? "<p class=\"warning\">" : "<p class=\"notice\">", NULL, "</p>\n",
              br_latex_comment, format, args);
    va_end(args);
}

void br_page_tile(br_page *page, const char *label, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    enter(page, TILES);
    element(page, "<div><span>", label, "</span>");
    formatted(page, "<b>", NULL, "</b></div>\n", NULL, format, args);
    va_end(args);
}

void br_page_header(br_page *page, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    enter(page, PLAIN);
    enter(page, TABLE);
    formatted(page, "<tr><th>", "th", "</th></tr>\n", br_latex_begin_table, format, args);
    va_end(args);
}

void br_page_row(br_page *page, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    const bool first = page->open != TABLE;
    enter(page, TABLE);
    formatted(page, "<tr><td>", "td", "</td></tr>\n", first ? br_latex_begin_rows : br_latex_row,
              format, args);
    va_end(args);
}

/* Cairo numbers glyphs and clips from 0 in every file, so each plot's names get its own prefix. Its
 * text is all outlines, so nothing else can look like a name. */
static void inline_svg(br_page *self, const char *svg)
{
    static const char *const marks[] = {" id=\"", "href=\"#", "url(#"};
    for (const char *at = strstr(svg, "<svg"); at && *at;) {
        size_t length = 1;
        for (size_t i = 0; i < 3; i++)
            if (*at == *marks[i] && !strncmp(at, marks[i], strlen(marks[i])))
                length = strlen(marks[i]);
        fwrite_unlocked(at, 1, length, self->out);
        if (length > 1)
            fprintf(self->out, "p%zu-", self->plots);
        at += length;
    }
    self->plots++;
}

void br_page_plot(br_page *page, const br_plot *plot, const char *caption)
{
    br_plot sized = *plot;
    sized.width = plot->width > 0 ? plot->width : BR_PAGE_WIDTH / 2;
    sized.height = plot->height > 0 ? plot->height : 220;
    char *svg = NULL;
    size_t size;
    FILE *stream = open_memstream(&svg, &size);
    if (stream) {
        br_plot_write_svg(&sized, stream, &page->failure);
        fclose(stream);
    }
    if (!svg) {
        br_error_set(&page->failure, BR_MEMORY, "out of memory");
        return;
    }
    enter(page, PLOTS);
    fprintf(page->out, "<figure style=\"width:%d%%\">", (int)(100 * sized.width / BR_PAGE_WIDTH));
    inline_svg(page, svg);
    if (caption)
        element(page, "<figcaption>", caption, "</figcaption>");
    fputs("</figure>\n", page->out);
    free(svg);
}

void br_page_listing(br_page *page, const char *title, const char *text)
{
    enter(page, PLAIN);
    element(page, "<details><summary>", title, "</summary>");
    element(page, "<pre>", text, "</pre></details>\n");
}
