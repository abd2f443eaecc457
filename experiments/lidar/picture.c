#include "experiments/lidar/picture.h"

#include "base/numeric.h"

enum { MOST_DOTS = 20000 };

typedef struct {
    br_plot *plot;
    br_arena *arena;
    bool turned; /* a site that is long in y is drawn with y across and x down, as a map would be */
} canvas;

typedef struct {
    double *across, *up;
    size_t count;
} path;

static path new_path(const canvas *self, size_t capacity)
{
    return (path){BR_NEW(self->arena, double, capacity), BR_NEW(self->arena, double, capacity), 0};
}

static void extend(const canvas *self, path *line, double x, double y)
{
    if (!line->across || !line->up)
        return;
    line->across[line->count] = self->turned ? y : x;
    line->up[line->count++] = self->turned ? -x : y;
}

static void draw(const canvas *self, path line, br_trace_kind kind, const char *label, int color)
{
    br_plot_add(self->plot,
                (br_trace){kind, label, line.count, line.across, line.up, .color = color});
}

static void draw_cells(const canvas *self, const br_site *site, const int8_t *grid)
{
    static const double corners[][2] = {{-0.5, -0.5}, {0.5, -0.5},  {0.5, 0.5},
                                        {-0.5, 0.5},  {-0.5, -0.5}, {NAN, NAN}};
    size_t occupied = 0;
    for (size_t cell = 0; cell < br_site_cells(site); cell++)
        occupied += grid[cell] == BR_CELL_OBSTACLE;
    path outlines = new_path(self, occupied * BR_COUNT(corners));
    for (size_t i = 0; i < site->cells[0]; i++)
        for (size_t j = 0; j < site->cells[1]; j++)
            for (size_t k = 0;
                 k < BR_COUNT(corners) && grid[i * site->cells[1] + j] == BR_CELL_OBSTACLE; k++)
                extend(self, &outlines,
                       site->origin[0] + ((double)i + corners[k][0]) * site->cell[0],
                       site->origin[1] + ((double)j + corners[k][1]) * site->cell[1]);
    draw(self, outlines, BR_LINE, "occupied cells", BR_GREY);
}

static void draw_mark(const canvas *self, double x, double y, const char *label, int color)
{
    path mark = new_path(self, 1);
    extend(self, &mark, x, y);
    if (!isnan(x))
        draw(self, mark, BR_POINTS, label, color);
}

/* The grid, with a margin for what lies just outside. */
static br_axis axis_along(const br_site *site, size_t axis, const char *label, double sign)
{
    const double length = site->cell[axis] * (double)site->cells[axis];
    const double middle = sign * (site->origin[axis] + (length - site->cell[axis]) / 2);
    const double half = length / 2 + 4 * site->cell[axis];
    return (br_axis){label, middle - half, .max = middle + half};
}

br_status br_lidar_picture(const br_site *site, const br_view *view, br_arena *arena, br_plot *out,
                           br_error *err)
{
    const double shape =
        site->cell[1] * (double)site->cells[1] / (site->cell[0] * (double)site->cells[0]);
    const canvas self = {out, arena, .turned = shape > 2};
    *out = (br_plot){
        .x = self.turned ? axis_along(site, 1, "y (m)", 1) : axis_along(site, 0, "x (m)", 1),
        .y = self.turned ? axis_along(site, 0, "−x (m)", -1) : axis_along(site, 1, "y (m)", 1),
        .width = self.turned ? 900 : 480,
        .equal_scales = true};
    out->height = 60 + (out->width - 40) * (out->y.max - out->y.min) / (out->x.max - out->x.min);
    draw_cells(&self, site, view->grid);
    path dots = new_path(&self, MOST_DOTS);
    for (size_t i = 0; i < view->obstacle_count; i += view->obstacle_count / MOST_DOTS + 1)
        extend(&self, &dots, view->obstacles[i].x, view->obstacles[i].y);
    draw(&self, dots, BR_DOTS, "returns", 0);
    draw_mark(&self, view->pose.x, view->pose.y, "vehicle", 1);
    draw_mark(&self, site->station[0], site->station[1], "base station", 2);
    return br_arena_check(arena, err);
}
