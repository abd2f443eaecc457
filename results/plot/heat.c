/* Heat maps and their colour bar. */
#include <stdint.h>

#include "base/numeric.h"
#include "results/plot/draw.h"

#define STOPS 7
#define SHARP_PIXELS                                                                               \
    800 /* viewers blur an image that they enlarge, so cells are repeated to this */

/* Dark blue through green to yellow with rising lightness, and a ring for phases. */
static const unsigned ramps[][STOPS] = {
    {0x440154, 0x443983, 0x31688E, 0x21918C, 0x35B779, 0x90D743, 0xFDE725},
    {0x301437, 0x5E43A5, 0x7BA1C2, 0xE2D9E2, 0xC6896C, 0x8D2B50, 0x301437},
    {0xFFFFFF, 0xF4F4F4, 0xE4E4E4, 0xCFCFCF, 0xB4B4B4, 0x939393, 0x6B6B6B},
};

static const unsigned *ramp_of(const br_heat_map *map)
{
    return ramps[map->grey ? 2 : map->cyclic];
}

static uint32_t shade(double share, const unsigned *ramp)
{
    if (isnan(share))
        return 0;
    const double at = br_clamp(share, 0, 1) * (STOPS - 1);
    const size_t stop = br_min_size((size_t)at, STOPS - 2);
    const unsigned *pair = &ramp[stop];
    uint32_t pixel = 0xFF000000;
    for (int shift = 0; shift < 24; shift += 8) {
        const double from = pair[0] >> shift & 255, to = pair[1] >> shift & 255;
        pixel |= (uint32_t)lround(from + (at - (double)stop) * (to - from)) << shift;
    }
    return pixel;
}

static void paint_cells(const br_canvas *c, const br_heat_map *map, double left, double right)
{
    const size_t across = 1 + SHARP_PIXELS / (map->columns + 1),
                 down = 1 + SHARP_PIXELS / map->rows;
    const size_t width = map->columns * across, height = map->rows * down;
    cairo_surface_t *image =
        cairo_image_surface_create(CAIRO_FORMAT_ARGB32, (int)width, (int)height);
    uint32_t *pixels = (uint32_t *)cairo_image_surface_get_data(image);
    br_scale_axis shares = c->colors;
    shares.start = 0, shares.end = 1;
    for (size_t cell = 0; pixels && cell < map->rows * map->columns; cell++) {
        const uint32_t color = shade(br_scale_place(&shares, map->values[cell]), ramp_of(map));
        uint32_t *corner = pixels + (map->rows - 1 - cell / map->columns) * down * width +
                           cell % map->columns * across;
        for (size_t i = 0; i < across * down; i++)
            corner[i / across * width + i % across] = color;
    }
    cairo_surface_mark_dirty(image);
    cairo_save(c->cr);
    cairo_translate(c->cr, left, c->y.end);
    cairo_scale(c->cr, (right - left) / (double)width, (c->y.start - c->y.end) / (double)height);
    cairo_set_source_surface(c->cr, image, 0, 0);
    cairo_paint(c->cr);
    cairo_restore(c->cr);
    cairo_surface_destroy(image);
}

void br_draw_heat(const br_canvas *canvas)
{
    paint_cells(canvas, &canvas->plot->heat, canvas->x.start, canvas->x.end);
}

void br_draw_color_bar(const br_canvas *canvas, double left, double width)
{
    cairo_t *cr = canvas->cr;
    cairo_pattern_t *ramp = cairo_pattern_create_linear(0, canvas->y.start, 0, canvas->y.end);
    for (int stop = 0; stop < STOPS; stop++) {
        const unsigned rgb = ramp_of(&canvas->plot->heat)[stop];
        cairo_pattern_add_color_stop_rgb(ramp, stop / (STOPS - 1.0), (rgb >> 16) / 255.0,
                                         (rgb >> 8 & 255) / 255.0, (rgb & 255) / 255.0);
    }
    cairo_set_source(cr, ramp);
    cairo_rectangle(cr, left, canvas->y.end, width, canvas->y.start - canvas->y.end);
    cairo_fill(cr);
    cairo_pattern_destroy(ramp);
    const br_scale_axis *colors = &canvas->colors;
    for (size_t i = 0; i < colors->ticks; i++)
        br_draw_text(cr, colors->text[i], left + width + 3, br_scale_place(colors, colors->tick[i]),
                     0, 0);
}
