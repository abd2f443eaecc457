/* Polar plots. An angle of 0 points up, and angles grow clockwise. */
#include "base/numeric.h"
#include "results/plot/draw.h"

#define SPOKE_DEG 30.0
#define MARGIN (2.6 * BR_FONT_SIZE) /* for the spokes' labels */

typedef struct {
    double x, y, radius; /* points */
    double reach_deg;    /* on each side: 90 or 180 */
    br_scale_axis rings;
} polar_frame;

static void line_to(cairo_t *cr, const polar_frame *frame, double angle_deg, double radius)
{
    const double angle = br_radians(angle_deg);
    cairo_line_to(cr, frame->x + radius * sin(angle), frame->y - radius * cos(angle));
}

static void draw_grid(cairo_t *cr, const polar_frame *frame)
{
    const double reach = br_radians(frame->reach_deg);
    const long spokes = lround(frame->reach_deg / SPOKE_DEG);
    cairo_set_line_width(cr, 0.5);
    br_draw_ink(cr, BR_GREY, 0.4);
    for (size_t i = 0; i <= frame->rings.ticks; i++) {
        const bool rim = i == frame->rings.ticks;
        const double radius =
            rim ? frame->radius : br_scale_place(&frame->rings, frame->rings.tick[i]);
        cairo_arc(cr, frame->x, frame->y, radius, -BR_PI / 2 - reach, -BR_PI / 2 + reach);
        cairo_stroke(cr);
        if (!rim && frame->reach_deg < 180)
            br_draw_text(cr, frame->rings.text[i], frame->x + radius, frame->y + BR_FONT_SIZE, 0.5,
                         0);
        else if (!rim)
            br_draw_text(cr, frame->rings.text[i], frame->x, frame->y + radius, 0.5, 0);
    }
    for (long spoke = frame->reach_deg < 180 ? -spokes : 1 - spokes; spoke <= spokes; spoke++) {
        const double degrees = SPOKE_DEG * (double)spoke, angle = br_radians(degrees);
        const double out = frame->radius + BR_FONT_SIZE / 2;
        char label[16];
        snprintf(label, sizeof label, "%s%.0f°", spoke < 0 ? "−" : "", fabs(degrees));
        line_to(cr, frame, degrees, 0);
        line_to(cr, frame, degrees, frame->radius);
        cairo_stroke(cr);
        br_draw_text(cr, label, frame->x + out * sin(angle), frame->y - (out + 3) * cos(angle),
                     (1 - sin(angle)) / 2, 0);
    }
}

void br_draw_polar(const br_plot *plot, cairo_t *cr, double top, double width, double height)
{
    const bool half = plot->x.min >= -90 && plot->x.max <= 90;
    const double above = top + 1.5 * BR_FONT_SIZE, room = height - above - 3 * BR_FONT_SIZE;
    polar_frame frame = {.x = width / 2,
                         .radius = fmin(width / 2 - MARGIN, half ? room : room / 2),
                         .reach_deg = half ? 90 : 180};
    frame.y = above + frame.radius;
    br_scale_start(&frame.rings, &plot->y);
    br_scale_finish(&frame.rings, &plot->y, 0, half ? 5 : 3);
    frame.rings.start = 0;
    frame.rings.end = frame.radius;
    draw_grid(cr, &frame);
    br_draw_text(cr, plot->y.label, width - MARGIN,
                 half ? frame.y + 2.3 * BR_FONT_SIZE : height - 2 * BR_FONT_SIZE, 1, 0);
    for (const br_trace *trace = plot->traces; trace < plot->traces + plot->count; trace++) {
        for (size_t i = 0; i < trace->count; i++)
            if (isnan(trace->y[i]))
                cairo_new_sub_path(cr);
            else
                line_to(
                    cr, &frame, br_trace_x(trace, i),
                    br_scale_place(&frame.rings, br_clamp(trace->y[i], plot->y.min, plot->y.max)));
        br_stroke_line(cr, trace);
    }
}
