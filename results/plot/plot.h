/* Plots, drawn by Cairo. A plot is a plain description that borrows its numbers:
 *
 *     br_plot plot = {.x.label = "SNR (dB)", .y.label = "rate (bit/s/Hz)"};
 *     br_plot_add(&plot, (br_trace){.label = "ls", .count = n, .x = snr, .y = rate, .error = ci});
 *     br_plot_save(&plot, "rate.pdf", err);
 *
 * A point that is not a number is left out. */
#ifndef BR_RESULTS_PLOT_PLOT_H
#define BR_RESULTS_PLOT_PLOT_H

#include <stdbool.h>
#include <stdio.h>

#include "base/error.h"

#define BR_MAX_TRACES 64

typedef enum {
    BR_LINE,        /* intervals are a band */
    BR_LINE_POINTS, /* intervals are error bars, here and below */
    BR_POINTS,
    BR_DOTS,      /* small and translucent, for clouds */
    BR_BARS,      /* several traces stand side by side */
    BR_WATERFALL, /* y is a running level: bars for the first and last, and steps between */
} br_trace_kind;

/* Colours from 0 up go round a palette that is safe for the colour-blind, and vary the marker. */
enum { BR_BLACK = -1, BR_GREY = -2 };

typedef struct {
    br_trace_kind kind;
    const char *label; /* in the legend, or NULL. A trace with no points is only a legend entry */
    size_t count;
    const double *x; /* NULL is 0, 1, 2, ... */
    const double *y;
    const double *error; /* half the width of each point's interval, or NULL */
    int color;
    bool dashed;
} br_trace;

typedef struct {
    const char *label;
    double min, max; /* equal values fit the axis to the data */
    bool log;
    const char *const *names; /* x only: labels for 0, 1, 2, ... in place of numbers */
    size_t name_count;
} br_axis;

/* Cells that fill the axes, under any trace. With no limits on the axes, the cell in column i and
 * row j is centred on (i, j). Row 0 is at the bottom. */
typedef struct {
    const double *values; /* [rows][columns]; NULL for no heat map */
    size_t columns, rows;
    br_axis scale; /* label and limits of the colours */
    bool cyclic;   /* for phases: both ends have one colour */
    bool grey;     /* from white, so that coloured traces stand out on it */
} br_heat_map;

typedef struct {
    const char *title; /* or NULL */
    br_axis x, y;
    double width, height; /* points; 0 gives a paper's column, 252 by 180 and the legend */
    bool equal_scales;    /* a unit is as long on both axes */
    bool polar;           /* lines only: x is an angle in degrees, and both axes need limits */
    br_heat_map heat;
    size_t count;
    br_trace traces[BR_MAX_TRACES];
} br_plot;

/* Adding more than BR_MAX_TRACES makes the plot fail when it is written. */
void br_plot_add(br_plot *plot, br_trace trace);

/* Writes .svg, .pdf or .png (300 dpi), by the path's suffix, atomically. */
br_status br_plot_save(const br_plot *plot, const char *path, br_error *err);

br_status br_plot_write_svg(const br_plot *plot, FILE *stream, br_error *err);

#endif
