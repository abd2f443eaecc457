/* Where the parts of a plot go: title, legend, axes and colour bar. */
#include "base/numeric.h"
#include "results/plot/draw.h"

#define COLUMN_WIDTH 252.0 /* 3.5 in */
#define COLUMN_HEIGHT 180.0
#define LINE (1.45 * BR_FONT_SIZE)
#define SAMPLE 14.0 /* length of a legend's sample */
#define COLOR_BAR 7.0
#define SLANT (BR_PI / 6) /* of names that do not fit side by side */

static void set_font(cairo_t *cr, cairo_font_weight_t weight)
{
    cairo_font_options_t *options = cairo_font_options_create();
    cairo_font_options_set_hint_metrics(options, CAIRO_HINT_METRICS_OFF);
    cairo_font_options_set_hint_style(options, CAIRO_HINT_STYLE_NONE);
    cairo_font_options_set_antialias(options, CAIRO_ANTIALIAS_GRAY);
    cairo_set_font_options(cr, options);
    cairo_font_options_destroy(options);
    cairo_select_font_face(cr, "Arial", CAIRO_FONT_SLANT_NORMAL, weight);
    cairo_set_font_size(cr, BR_FONT_SIZE);
}

/* Flows the entries in rows from `top`, and returns their height. */
static double legend(const br_plot *plot, cairo_t *cr, double width, double top, bool draw)
{
    const double left = 2.5 * LINE;
    double x = left, height = 0;
    for (const br_trace *trace = plot->traces; trace < plot->traces + plot->count; trace++) {
        if (!trace->label)
            continue;
        const double length = SAMPLE + 3 + br_text_width(cr, trace->label);
        if (height == 0 || x + length > width)
            x = left, height += LINE;
        if (draw) {
            br_draw_sample(cr, trace, x, top + height - LINE / 2, SAMPLE);
            br_draw_text(cr, trace->label, x + SAMPLE + 3, top + height - LINE / 2, 0, 0);
        }
        x += length + 8;
    }
    return height;
}

void br_plot_measure(const br_plot *plot, cairo_t *cr, double *width, double *height)
{
    set_font(cr, CAIRO_FONT_WEIGHT_NORMAL);
    *width = plot->width > 0 ? plot->width : COLUMN_WIDTH;
    *height =
        (plot->height > 0 ? plot->height : COLUMN_HEIGHT) + legend(plot, cr, *width, 0, false);
}

static void include_trace(br_canvas *c, const br_trace *trace)
{
    const bool bars = trace->kind == BR_BARS || trace->kind == BR_WATERFALL;
    const double half = !bars              ? 0
                        : trace->count > 1 ? (br_trace_x(trace, 1) - br_trace_x(trace, 0)) / 2
                                           : 0.5;
    for (size_t i = 0; i < trace->count; i++) {
        const double error = trace->error && isfinite(trace->error[i]) ? trace->error[i] : 0;
        br_scale_include(&c->x, br_trace_x(trace, i) - half);
        br_scale_include(&c->x, br_trace_x(trace, i) + half);
        br_scale_include(&c->y, trace->y[i] - error);
        br_scale_include(&c->y, trace->y[i] + error);
        br_scale_include(&c->y, bars ? 0 : trace->y[i]);
    }
}

static void fit_scales(br_canvas *c, double width, double height)
{
    const br_plot *plot = c->plot;
    const br_heat_map *heat = &plot->heat;
    br_scale_start(&c->x, &plot->x);
    br_scale_start(&c->y, &plot->y);
    br_scale_start(&c->colors, &heat->scale);
    if (heat->values) {
        c->x.min = c->y.min = -0.5;
        c->x.max = (double)heat->columns - 0.5;
        c->y.max = (double)heat->rows - 0.5;
        for (size_t i = 0; i < heat->columns * heat->rows; i++)
            br_scale_include(&c->colors, heat->values[i]);
        br_scale_finish(&c->colors, &heat->scale, 0, 4);
    }
    for (size_t i = 0; i < plot->count && !heat->values; i++)
        include_trace(c, &plot->traces[i]);
    size_t across = 2 + (size_t)(width / 60), up = 2 + (size_t)(height / 50);
    if (heat->values && plot->x.min == plot->x.max)
        across = br_min_size(across, heat->columns); /* no ticks between cells */
    if (heat->values && plot->y.min == plot->y.max)
        up = br_min_size(up, heat->rows);
    br_scale_finish(&c->x, &plot->x, heat->values ? 0 : 0.03, across);
    br_scale_finish(&c->y, &plot->y, heat->values ? 0 : 0.06, up);
}

static double widest_tick(cairo_t *cr, const br_scale_axis *scale)
{
    double widest = 0;
    for (size_t i = 0; i < scale->ticks; i++)
        widest = fmax(widest, br_text_width(cr, scale->text[i]));
    return widest;
}

static bool names_slant(const br_canvas *c)
{
    const double room = (c->x.end - c->x.start) / (c->x.max - c->x.min);
    for (size_t i = 1; c->plot->x.name_count && i < c->x.ticks; i++)
        if (br_text_width(c->cr, c->x.text[i - 1]) + br_text_width(c->cr, c->x.text[i]) + 4 >
            2 * room)
            return true;
    return false;
}

/* Shrinks the axis that has more points to a unit. */
static void equalise(br_canvas *c)
{
    const double width = c->x.end - c->x.start, height = c->y.start - c->y.end;
    const double aspect = (c->x.max - c->x.min) / (c->y.max - c->y.min);
    const double spare_x = fmax(width - height * aspect, 0),
                 spare_y = fmax(height - width / aspect, 0);
    c->x.start += spare_x / 2, c->x.end -= spare_x / 2;
    c->y.start -= spare_y / 2, c->y.end += spare_y / 2;
}

static void draw_axes(const br_canvas *c, double y_label_gap, double x_label_gap, bool slant)
{
    cairo_t *cr = c->cr;
    const br_scale_axis *x = &c->x, *y = &c->y;
    const bool grid = !c->plot->heat.values;
    cairo_set_line_width(cr, 0.5);
    br_draw_ink(cr, BR_GREY, grid ? 0.22 : 1);
    for (size_t i = 0; i < x->ticks; i++) {
        const double at = br_scale_place(x, x->tick[i]);
        if (!c->plot->x.name_count)
            br_draw_segment(cr, at, y->start + 2, at, grid ? y->end : y->start);
        br_draw_text(cr, x->text[i], at, y->start + 0.7 * LINE, slant ? 1 : 0.5, slant ? SLANT : 0);
    }
    for (size_t i = 0; i < y->ticks; i++) {
        const double at = br_scale_place(y, y->tick[i]);
        br_draw_segment(cr, x->start - 2, at, grid ? x->end : x->start, at);
        br_draw_text(cr, y->text[i], x->start - 4, at, 1, 0);
    }
    br_draw_ink(cr, BR_GREY, 1);
    cairo_rectangle(cr, x->start, y->end, x->end - x->start, y->start - y->end);
    cairo_stroke(cr);
    br_draw_text(cr, c->plot->x.label, (x->start + x->end) / 2, y->start + x_label_gap, 0.5, 0);
    br_draw_text(cr, c->plot->y.label, x->start - y_label_gap, (y->start + y->end) / 2, 0.5,
                 BR_PI / 2);
}

static void draw_title(const br_plot *plot, cairo_t *cr, double middle)
{
    set_font(cr, CAIRO_FONT_WEIGHT_BOLD);
    br_draw_text(cr, plot->title, middle, 0.6 * LINE, 0.5, 0);
    set_font(cr, CAIRO_FONT_WEIGHT_NORMAL);
}

void br_plot_draw(const br_plot *plot, cairo_t *cr, double width, double height)
{
    br_canvas c = {.cr = cr, .plot = plot};
    cairo_set_source_rgb(cr, 1, 1, 1);
    cairo_paint(cr);
    set_font(cr, CAIRO_FONT_WEIGHT_NORMAL);
    const double top = plot->title ? LINE : 0;
    if (plot->polar) {
        draw_title(plot, cr, width / 2);
        br_draw_polar(plot, cr, top + legend(plot, cr, width, top + 1, true), width, height);
        return;
    }
    fit_scales(&c, width, height);

    const double y_label_gap = widest_tick(cr, &c.y) + 5 + LINE / 2;
    const double key = plot->heat.values ? COLOR_BAR + widest_tick(cr, &c.colors) + LINE + 5 : 0;
    c.x.start = y_label_gap + (plot->y.label ? 0.6 * LINE : 0);
    c.x.end = width - key - 8;
    const bool slant = names_slant(&c);
    const double x_label_gap = 1.75 * LINE + (slant ? widest_tick(cr, &c.x) * sin(SLANT) : 0);
    c.y.end = top + legend(plot, cr, width, top + 1, true) + 5;
    c.y.start = fmax(height - x_label_gap - (plot->x.label ? 0.6 : -0.3) * LINE, c.y.end + LINE);
    if (plot->equal_scales)
        equalise(&c);

    if (plot->heat.values) {
        c.colors.start = c.y.start, c.colors.end = c.y.end;
        br_draw_heat(&c);
        br_draw_color_bar(&c, c.x.end + 6, COLOR_BAR);
        br_draw_text(cr, plot->heat.scale.label, c.x.end + key + 1, (c.y.start + c.y.end) / 2, 0.5,
                     BR_PI / 2);
    }
    draw_axes(&c, y_label_gap, x_label_gap, slant);
    draw_title(plot, cr, (c.x.start + c.x.end) / 2);
    cairo_rectangle(cr, c.x.start, c.y.end, c.x.end - c.x.start, c.y.start - c.y.end);
    cairo_clip(cr);
    for (size_t i = 0; i < plot->count; i++)
        br_draw_trace(&c, &plot->traces[i]);
}
