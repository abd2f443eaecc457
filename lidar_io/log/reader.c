#include "lidar_io/log/log.h"

#include <string.h>

#include "base/numeric.h"
#include "formats/file.h"
#include "formats/npy.h"
#include "lidar_io/log/format.h"

#define MOST_POINTS ((size_t)1 << 22) /* of one scan */
#define MOST_CELLS 2048               /* along one axis */

struct br_log_reader {
    br_arena arena;
    char path[PATH_MAX]; /* of the points, once it is open */
    br_tensor frames;
    FILE *points;
    size_t next; /* row */
    br_scan scan;
    br_point *obstacles;
    br_view view;
};

bool br_log_exists(const char *stem)
{
    char path[PATH_MAX];
    return br_is_file(br_log_file(path, stem, "site"));
}

static bool is_whole(double number, size_t most)
{
    return number >= 0 && number <= (double)most && number == floor(number);
}

static br_status take_site(const char *path, const br_tensor *stored, br_site *site, br_error *err)
{
    const br_log_site *s = stored->data;
    if (stored->dtype != BR_F64 || br_tensor_count(stored) != BR_LOG_SITE_NUMBERS ||
        s->version != BR_LOG_VERSION)
        return br_fail(err, BR_INPUT, "%s: this release reads scans of format version %d only",
                       path, BR_LOG_VERSION);
    *site = (br_site){.station = {s->station[0], s->station[1], s->station[2]},
                      .floor = s->floor,
                      .ceiling = s->ceiling,
                      .reach = s->reach,
                      .drop_outside = s->drop_outside != 0};
    for (size_t axis = 0; axis < 2; axis++) {
        if (!is_whole(s->cells[axis] - 1, MOST_CELLS - 1) || !(s->cell[axis] > 0) ||
            !isfinite(s->origin[axis] + s->cell[axis]))
            return br_fail(err, BR_INPUT, "%s: its grid is impossible", path);
        site->origin[axis] = s->origin[axis];
        site->cell[axis] = s->cell[axis];
        site->cells[axis] = (size_t)s->cells[axis];
    }
    return BR_OK;
}

static br_status read_site(const char *path, br_site *site, br_error *err)
{
    br_tensor stored = {0};
    const bool failed = br_npy_read(path, &stored, err) || take_site(path, &stored, site, err);
    br_tensor_free(&stored);
    return failed ? err->status : BR_OK;
}

static bool is_placed(const br_log_pose *pose)
{
    return fabs(pose->time_s) < 9e9 && fabs(pose->x) + fabs(pose->y) + fabs(pose->z) < 1e8;
}

static bool is_possible(const br_log_row *row)
{
    const bool seen = is_placed(&row->pose) && is_placed(&row->scan_pose);
    return is_whole(row->verdict, BR_VIEW_VERDICTS - 1) && is_whole(row->count, MOST_POINTS) &&
           is_whole(row->first, (size_t)1 << 48) && (seen || row->verdict != BR_VIEW_OK);
}

static br_status read_frames(br_log_reader *self, const char *path, br_error *err)
{
    const br_tensor *frames = &self->frames;
    if (br_npy_read(path, &self->frames, err))
        return err->status;
    if (frames->dtype != BR_F64 || frames->rank != 2 || frames->shape[1] != BR_LOG_ROW_NUMBERS)
        return br_fail(err, BR_INPUT, "%s is not float64 [frames, %d]", path, BR_LOG_ROW_NUMBERS);
    size_t capacity = 0;
    for (size_t i = 0; i < frames->shape[0]; i++) {
        const br_log_row *row = (const br_log_row *)frames->data + i;
        if (!is_possible(row))
            return br_fail(err, BR_INPUT, "%s: row %zu is impossible", path, i);
        capacity = br_max_size(capacity, (size_t)row->count);
    }
    self->scan.points = BR_NEW(&self->arena, br_point, capacity);
    self->obstacles = BR_NEW(&self->arena, br_point, capacity);
    return br_arena_check(&self->arena, err);
}

static br_status open_points(br_log_reader *self, br_error *err)
{
    size_t size;
    if (br_file_open(self->path, &self->points, &size, err))
        return err->status;
    setvbuf(self->points, NULL, _IONBF, 0);
    return br_npy_appended_rows(self->path, &(br_tensor){BR_F32, 2, {0, 3}, NULL}, &size, err);
}

br_status br_log_reader_open(const char *stem, br_site *site, br_log_reader **out, br_error *err)
{
    br_log_reader *self = br_arena_object(sizeof *self, err);
    char path[PATH_MAX];
    if (!self)
        return err->status;
    br_log_file(self->path, stem, "points");
    if (read_site(br_log_file(path, stem, "site"), site, err) ||
        read_frames(self, br_log_file(path, stem, "frames"), err) || open_points(self, err)) {
        br_log_reader_destroy(self);
        return err->status;
    }
    *out = self;
    return BR_OK;
}

void br_log_reader_destroy(br_log_reader *reader)
{
    if (!reader)
        return;
    if (reader->points)
        fclose(reader->points);
    br_tensor_free(&reader->frames);
    br_arena_free(&reader->arena);
}

static br_pose pose_of(const br_log_pose *pose)
{
    if (!is_placed(pose))
        return (br_pose){0};
    return (br_pose){llround(pose->time_s * 1e9), pose->x, pose->y, pose->z, pose->heading};
}

static br_status read_scan(br_log_reader *self, const br_log_row *row, const br_site *site,
                           int8_t *grid, br_error *err)
{
    br_scan *scan = &self->scan;
    br_view *view = &self->view;
    const size_t offset = BR_NPY_HEADER_BYTES + (size_t)row->first * sizeof(br_point);
    scan->count = (size_t)row->count;
    if (fseeko(self->points, (off_t)offset, SEEK_SET) ||
        fread(scan->points, sizeof(br_point), scan->count, self->points) != scan->count)
        return br_fail(err, BR_INPUT, "%s lacks the points of frame %.0f", self->path, row->frame);
    view->scan = scan;
    view->scan_pose = pose_of(&row->scan_pose);
    view->obstacles = self->obstacles;
    view->obstacle_count = br_site_place(site, &row->mounting, &view->scan_pose, scan->points,
                                         scan->count, self->obstacles);
    br_site_grid(site, &view->pose, view->obstacles, view->obstacle_count, grid);
    view->grid = grid;
    return BR_OK;
}

br_status br_log_read(br_log_reader *reader, size_t frame, const br_site *site, int8_t *grid,
                      const br_view **view, br_error *err)
{
    const br_log_row *rows = reader->frames.data;
    const size_t count = reader->frames.shape[0];
    *view = NULL;
    while (reader->next < count && rows[reader->next].frame < (double)frame)
        reader->next++;
    if (reader->next == count || rows[reader->next].frame != (double)frame)
        return BR_OK;
    const br_log_row *row = &rows[reader->next];
    reader->view = (br_view){.verdict = (br_view_verdict)row->verdict,
                             .age_s = row->age_s,
                             .has_pose = is_placed(&row->pose),
                             .pose = pose_of(&row->pose)};
    *view = &reader->view;
    if (reader->view.verdict == BR_VIEW_OK)
        return read_scan(reader, row, site, grid, err);
    snprintf(reader->view.why, sizeof reader->view.why, "the LIDAR scan was recorded as '%s'",
             br_view_verdict_name(reader->view.verdict));
    return BR_OK;
}
