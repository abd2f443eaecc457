/* The marks of a plot: text, lines, markers, intervals and bars. */
#include <string.h>

#include "base/numeric.h"
#include "results/plot/draw.h"

#define LOSS_COLOR 1
#define GAIN_COLOR 2

void br_draw_ink(cairo_t *cr, int color, double opacity)
{
    /* After Okabe and Ito, with darker colours in place of their yellow. */
    static const unsigned palette[] = {0x0072B2, 0xD55E00, 0x009E73, 0xCC79A7,
                                       0xE69F00, 0x56B4E9, 0x5D3A9B, 0x7F6A00};
    const unsigned rgb = color == BR_BLACK ? 0x1A1A1A
                         : color < 0       ? 0x8A8F98
                                           : palette[(size_t)color % BR_COUNT(palette)];
    cairo_set_source_rgba(cr, (rgb >> 16) / 255.0, (rgb >> 8 & 255) / 255.0, (rgb & 255) / 255.0,
                          opacity);
}

/* Text that is not UTF-8 would put Cairo into an error state for good, so it is tested on its own
 * first. */
static const char *showable(cairo_t *cr, const char *text)
{
    cairo_glyph_t *glyphs = NULL;
    int count = 0;
    const cairo_status_t status = cairo_scaled_font_text_to_glyphs(
        cairo_get_scaled_font(cr), 0, 0, text, -1, &glyphs, &count, NULL, NULL, NULL);
    cairo_glyph_free(glyphs);
    return status ? "?" : text;
}

double br_text_width(cairo_t *cr, const char *text)
{
    cairo_text_extents_t extents;
    cairo_text_extents(cr, showable(cr, text), &extents);
    return extents.x_advance;
}

void br_draw_text(cairo_t *cr, const char *text, double x, double y, double align, double angle)
{
    if (!text)
        return;
    const double width = br_text_width(cr, text);
    cairo_save(cr);
    br_draw_ink(cr, BR_BLACK, 1);
    cairo_translate(cr, x, y);
    cairo_rotate(cr, -angle);
    cairo_move_to(cr, -align * width, 0.35 * BR_FONT_SIZE);
    cairo_show_text(cr, showable(cr, text));
    cairo_restore(cr);
    cairo_new_path(cr);
}

void br_draw_segment(cairo_t *cr, double x0, double y0, double x1, double y1)
{
    if (isnan(x0 + y0 + x1 + y1))
        return;
    cairo_move_to(cr, x0, y0);
    cairo_line_to(cr, x1, y1);
    cairo_stroke(cr);
}

/* Adds a circle, square, triangle or diamond to the path. */
static void marker(cairo_t *cr, int color, double x, double y)
{
    static const struct {
        int corners;
        double turn, radius;
    } shapes[] = {{16, 0, 2.1}, {4, 0.125, 2.6}, {3, -0.25, 2.8}, {4, 0, 2.7}, {3, 0.25, 2.8}};
    const size_t shape = color < 0 ? 0 : (size_t)color % BR_COUNT(shapes);
    cairo_new_sub_path(cr);
    for (int i = 0; i < shapes[shape].corners; i++) {
        const double angle = 2 * BR_PI * (shapes[shape].turn + (double)i / shapes[shape].corners);
        cairo_line_to(cr, x + shapes[shape].radius * cos(angle),
                      y + shapes[shape].radius * sin(angle));
    }
    cairo_close_path(cr);
}

void br_stroke_line(cairo_t *cr, const br_trace *trace)
{
    cairo_save(cr);
    br_draw_ink(cr, trace->color, 1);
    cairo_set_line_width(cr, trace->dashed ? 0.9 : 1.1);
    cairo_set_line_join(cr, CAIRO_LINE_JOIN_ROUND);
    cairo_set_dash(cr, (const double[]){3.5, 2}, trace->dashed ? 2 : 0, 0);
    cairo_stroke(cr);
    cairo_restore(cr);
}

/* Point i, moved by `errors` times its error. False if it cannot be shown. */
static bool place(const br_canvas *c, const br_trace *s, size_t i, double errors, double *x,
                  double *y)
{
    double value = s->y[i] + (errors != 0 && s->error ? errors * s->error[i] : 0);
    if (c->y.log && errors < 0 && value <= 0)
        value = c->y.min;
    *x = br_scale_place(&c->x, br_trace_x(s, i));
    *y = br_scale_place(&c->y, value);
    return !isnan(*x + *y);
}

static void draw_line(const br_canvas *c, const br_trace *s)
{
    double x, y;
    if (s->error && s->kind == BR_LINE) {
        for (size_t i = 0; i < 2 * s->count; i++)
            if (place(c, s, i < s->count ? i : 2 * s->count - 1 - i, i < s->count ? 1 : -1, &x, &y))
                cairo_line_to(c->cr, x, y);
        br_draw_ink(c->cr, s->color, 0.16);
        cairo_fill(c->cr);
    }
    for (size_t i = 0; i < s->count; i++) {
        if (place(c, s, i, 0, &x, &y))
            cairo_line_to(c->cr, x, y);
        else
            cairo_new_sub_path(c->cr);
    }
    br_stroke_line(c->cr, s);
}

static void draw_error_bar(const br_canvas *c, const br_trace *s, size_t i, double x)
{
    double unused, low, high;
    if (!s->error || !place(c, s, i, -1, &unused, &low) || !place(c, s, i, 1, &unused, &high))
        return;
    br_draw_segment(c->cr, x, low, x, high);
    br_draw_segment(c->cr, x - 1.8, low, x + 1.8, low);
    br_draw_segment(c->cr, x - 1.8, high, x + 1.8, high);
}

static void draw_points(const br_canvas *c, const br_trace *s)
{
    const bool dots = s->kind == BR_DOTS;
    double x, y;
    br_draw_ink(c->cr, s->color, dots ? 0.65 : 1);
    for (size_t i = 0; i < s->count; i++)
        if (place(c, s, i, 0, &x, &y))
            draw_error_bar(c, s, i, x);
    cairo_save(c->cr);
    cairo_set_line_cap(c->cr, CAIRO_LINE_CAP_ROUND);
    cairo_set_line_width(c->cr, s->count > 2000 ? 1 : 2);
    for (size_t i = 0; i < s->count; i++) {
        if (!place(c, s, i, 0, &x, &y))
            continue;
        if (dots) {
            cairo_move_to(c->cr, x, y);
            cairo_rel_line_to(c->cr, 0.01, 0); /* its round caps make the dot, in few bytes */
        } else {
            marker(c->cr, s->color, x, y);
        }
    }
    (dots ? cairo_stroke : cairo_fill)(c->cr);
    cairo_restore(c->cr);
}

static void draw_bar(const br_canvas *c, int color, double middle, double width, double from,
                     double to)
{
    br_draw_ink(c->cr, color, 0.9);
    cairo_rectangle(c->cr, middle - width / 2, fmin(from, to), width, fmax(fabs(to - from), 0.5));
    cairo_fill(c->cr);
    br_draw_ink(c->cr, BR_BLACK, 1);
}

/* The distance from one bar's place to the next, in points. */
static double pitch(const br_canvas *c, const br_trace *s)
{
    const double first = br_trace_x(s, 0), second = s->count > 1 ? br_trace_x(s, 1) : first + 1;
    return fabs(br_scale_place(&c->x, second) - br_scale_place(&c->x, first));
}

static void draw_bars(const br_canvas *c, const br_trace *s)
{
    double groups = 0, slot = 0, x, y;
    for (const br_trace *other = c->plot->traces; other < c->plot->traces + c->plot->count; other++)
        if (other->kind == BR_BARS && other->count)
            groups++, slot += other < s;
    const double width = 0.76 * pitch(c, s) / groups;
    const double ground = br_scale_place(&c->y, br_clamp(0, c->y.min, c->y.max));
    for (size_t i = 0; i < s->count; i++) {
        if (!place(c, s, i, 0, &x, &y))
            continue;
        x += (slot - (groups - 1) / 2) * width;
        draw_bar(c, s->color, x, 0.94 * width, ground, y);
        draw_error_bar(c, s, i, x);
    }
}

static void draw_waterfall(const br_canvas *c, const br_trace *s)
{
    const double step = pitch(c, s), width = 0.66 * step;
    double level = NAN, x, y;
    for (size_t i = 0; i < s->count; i++) {
        if (!place(c, s, i, 0, &x, &y))
            continue;
        const bool total = isnan(level) || i == s->count - 1;
        const double from = total ? c->y.start : br_scale_place(&c->y, level);
        const double change = s->y[i] - level;
        const int color = i == 0       ? BR_GREY
                          : total      ? s->color
                          : change < 0 ? LOSS_COLOR
                                       : GAIN_COLOR;
        char text[32];
        snprintf(text, sizeof text, "%s%.2f",
                 total || fabs(change) < 0.005 ? ""
                 : change < 0                  ? "−"
                                               : "+",
                 total ? s->y[i] : fabs(change));
        draw_bar(c, color, x, width, from, y);
        br_draw_text(c->cr, text, x, fmin(from, y) - 0.75 * BR_FONT_SIZE, 0.5, 0);
        br_draw_ink(c->cr, BR_GREY, 1);
        if (i + 1 < s->count)
            br_draw_segment(c->cr, x + width / 2, y, x + step - width / 2, y);
        level = s->y[i];
    }
}

void br_draw_trace(const br_canvas *canvas, const br_trace *trace)
{
    const br_trace_kind kind = trace->kind;
    if (!trace->count)
        return;
    cairo_set_line_width(canvas->cr, 0.6);
    if (kind == BR_LINE || kind == BR_LINE_POINTS)
        draw_line(canvas, trace);
    if (kind == BR_BARS)
        draw_bars(canvas, trace);
    else if (kind == BR_WATERFALL)
        draw_waterfall(canvas, trace);
    else if (kind != BR_LINE)
        draw_points(canvas, trace);
}

void br_draw_sample(cairo_t *cr, const br_trace *trace, double x, double y, double length)
{
    const br_trace_kind kind = trace->kind;
    if (kind == BR_LINE || kind == BR_LINE_POINTS) {
        cairo_move_to(cr, x, y);
        cairo_line_to(cr, x + length, y);
        br_stroke_line(cr, trace);
    }
    if (kind == BR_BARS || kind == BR_WATERFALL)
        cairo_rectangle(cr, x + length - 9, y - 3, 9, 6);
    else if (kind != BR_LINE)
        marker(cr, kind == BR_DOTS ? 0 : trace->color, x + length / 2, y);
    br_draw_ink(cr, trace->color, 1);
    cairo_fill(cr);
}
