/* What the files that draw a plot share. Lengths are in points, and y runs down. */
#ifndef BR_RESULTS_PLOT_DRAW_H
#define BR_RESULTS_PLOT_DRAW_H

#include <cairo.h>

#include "results/plot/scale.h"

#define BR_FONT_SIZE 8.0

typedef struct {
    cairo_t *cr;
    const br_plot *plot;
    br_scale_axis x, y, colors;
} br_canvas;

/* layout.c: a plot's size, for which `cr` only measures text, and the whole of its drawing. */
void br_plot_measure(const br_plot *plot, cairo_t *cr, double *width, double *height);
void br_plot_draw(const br_plot *plot, cairo_t *cr, double width, double height);

/* marks.c */
void br_draw_ink(cairo_t *cr, int color, double opacity);
double br_text_width(cairo_t *cr, const char *text);
/* Centred on y. `align` 0 starts the text at x, and 1 ends it there. */
void br_draw_text(cairo_t *cr, const char *text, double x, double y, double align, double angle);
void br_draw_segment(cairo_t *cr, double x0, double y0, double x1, double y1);
void br_draw_trace(const br_canvas *canvas, const br_trace *trace);
/* Strokes the current path as the trace's line. */
void br_stroke_line(cairo_t *cr, const br_trace *trace);
/* A legend's sample of a trace, `length` long from x. */
void br_draw_sample(cairo_t *cr, const br_trace *trace, double x, double y, double length);

/* polar.c: all of the plot under `top`. */
void br_draw_polar(const br_plot *plot, cairo_t *cr, double top, double width, double height);

/* heat.c */
void br_draw_heat(const br_canvas *canvas);
void br_draw_color_bar(const br_canvas *canvas, double left, double width);

static inline double br_trace_x(const br_trace *trace, size_t i)
{
    return trace->x ? trace->x[i] : (double)i;
}

#endif
