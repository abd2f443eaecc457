#include "lidar_io/position/pose_files.h"

#include <stdlib.h>
#include <string.h>

#include "base/numeric.h"
#include "formats/csv.h"
#include "formats/file.h"
#include "formats/text.h"
#include "lidar_io/position/pose_reader.h"

#define ABSENT SIZE_MAX
#define SHORTEST_MOVE_M 0.2 /* that shows a direction */

typedef struct {
    br_csv *csv;
    const br_pose_file *file;
    bool geographic;
    size_t column[4]; /* x or latitude, y or longitude, z, heading */
} pose_table;

static br_status optional_column(const br_csv *csv, const char *names, size_t *column,
                                 br_error *err)
{
    if (br_csv_find(csv, names, column))
        return br_csv_column(csv, names, column, err);
    *column = ABSENT;
    return BR_OK;
}

/* A heading in radians, say, must not pass for one that is absent. */
static br_status refuse_other_units(const pose_table *table, br_error *err)
{
    size_t column;
    if (br_csv_find(table->csv, "heading_rad|yaw_rad|z_mm|z_cm", &column))
        return br_fail(err, BR_INPUT, "%s: column '%s' must be in metres or degrees",
                       table->file->path, br_csv_heading(table->csv, column));
    return BR_OK;
}

static br_status find_columns(pose_table *table, br_error *err)
{
    const char *x = "x_m|x", *latitude = "latitude|lat|latitude_deg|lat_deg";
    const br_csv *csv = table->csv;
    size_t *column = table->column;
    table->geographic = !br_csv_find(csv, x, column) && br_csv_find(csv, latitude, column);
    if (br_csv_column(csv, table->geographic ? latitude : x, &column[0], err) ||
        br_csv_column(csv, table->geographic ? "longitude|lon|longitude_deg|lon_deg" : "y_m|y",
                      &column[1], err) ||
        optional_column(csv, "z_m|z", &column[2], err) ||
        optional_column(csv, "heading_deg|heading|yaw_deg|yaw", &column[3], err) ||
        refuse_other_units(table, err))
        return err->status;
    if (table->geographic && isnan(table->file->datum.latitude + table->file->datum.longitude))
        return br_fail(err, BR_INPUT, "%s: latitudes need site.latitude and site.longitude",
                       table->file->path);
    return br_csv_rows(csv) ? BR_OK : br_fail(err, BR_INPUT, "%s has no rows", table->file->path);
}

static br_status read_pose(const pose_table *table, size_t row, br_pose *out, br_error *err)
{
    double value[4] = {0, 0, 0, br_degrees(table->file->heading)};
    for (size_t i = 0; i < 4; i++)
        if (table->column[i] != ABSENT &&
            br_csv_number(table->csv, row, table->column[i], &value[i], err))
            return err->status;
    *out = (br_pose){0, value[0], value[1], value[2], br_radians(value[3])};
    if (table->geographic)
        br_datum_locate(&table->file->datum, br_radians(value[0]), br_radians(value[1]), &out->x,
                        &out->y);
    return BR_OK;
}

/* Each pose without a heading takes that of the move that it is part of, or the last one. */
static void head_along_track(br_pose *poses, size_t count)
{
    double heading = NAN;
    for (size_t from = 0, to = 0; from < count; to++) {
        if (to < count) {
            const double dx = poses[to].x - poses[from].x, dy = poses[to].y - poses[from].y;
            if (hypot(dx, dy) < SHORTEST_MOVE_M)
                continue;
            heading = atan2(dy, dx);
        }
        for (; from < to; from++)
            poses[from].heading = isnan(poses[from].heading) ? heading : poses[from].heading;
    }
}

static br_status read_timed_rows(pose_table *table, br_arena *arena, br_track *out, br_error *err)
{
    size_t time_column;
    if (find_columns(table, err) ||
        br_csv_column(table->csv, "time_s|time|t|t_s|timestamp", &time_column, err))
        return err->status;
    const size_t rows = br_csv_rows(table->csv);
    *out = (br_track){BR_NEW(arena, br_pose, rows), rows, rows};
    if (br_arena_check(arena, err))
        return err->status;
    for (size_t row = 0; row < rows; row++) {
        br_pose *pose = &out->poses[row];
        double time;
        if (read_pose(table, row, pose, err) ||
            br_csv_number(table->csv, row, time_column, &time, err))
            return err->status;
        const bool in_range = time > -1e9 && time < 4e9;
        pose->time_ns =
            in_range ? llround(time * 1e9) + (time < 1e9 ? table->file->start_ns : 0) : 0;
        if (!in_range || (row && pose->time_ns <= pose[-1].time_ns))
            return br_fail(err, BR_INPUT,
                           "%s:%zu: the time must be in seconds, and later than the row before",
                           table->file->path, br_csv_line(table->csv, row));
    }
    head_along_track(out->poses, rows);
    return BR_OK;
}

static br_status read_log(const br_pose_file *file, const char *text, br_arena *arena,
                          br_track *out, br_error *err)
{
    *out = (br_track){0};
    for (const char *at = text; (at = strchr(at, '$')); at++)
        out->capacity++;
    out->poses = BR_NEW(arena, br_pose, out->capacity);
    if (br_arena_check(arena, err))
        return err->status;
    br_pose_reader reader = {out, file->datum, BR_TIME_AND_DATE, .heading = file->heading};
    br_pose_reader_feed(&reader, &(br_datagram){(const uint8_t *)text, .size = strlen(text) + 1});
    return out->added
               ? BR_OK
               : br_fail(err, BR_INPUT, "%s gives no position: %s", file->path,
                         reader.complaint ? reader.complaint : "it has no GGA or RMC sentence");
}

br_status br_track_read(const br_pose_file *file, br_arena *arena, br_track *out, br_error *err)
{
    char *text;
    if (br_text_read(file->path, 256 * BR_MIB, &text, err))
        return err->status;
    pose_table table = {.file = file};
    br_status status = BR_OK;
    if (strstr(text, "$G"))
        status = read_log(file, text, arena, out, err);
    else if (br_csv_read(file->path, &table.csv, err) || read_timed_rows(&table, arena, out, err))
        status = err->status;
    br_csv_destroy(table.csv);
    free(text);
    return status;
}

static br_status read_named_rows(pose_table *table, br_arena *arena, br_waypoint **out,
                                 br_error *err)
{
    size_t name_column;
    if (find_columns(table, err) ||
        optional_column(table->csv, "name|waypoint|label", &name_column, err))
        return err->status;
    br_waypoint *waypoints = *out = BR_NEW(arena, br_waypoint, br_csv_rows(table->csv));
    for (size_t row = 0; waypoints && row < br_csv_rows(table->csv); row++) {
        if (read_pose(table, row, &waypoints[row].pose, err))
            return err->status;
        waypoints[row].name =
            name_column == ABSENT
                ? br_arena_printf(arena, "%zu", row)
                : br_arena_printf(arena, "%s", br_csv_text(table->csv, row, name_column));
    }
    return br_arena_check(arena, err);
}

br_status br_waypoints_read(const br_pose_file *file, br_arena *arena, br_waypoint **out,
                            size_t *count, br_error *err)
{
    pose_table table = {.file = file};
    if (br_csv_read(file->path, &table.csv, err))
        return err->status;
    *count = br_csv_rows(table.csv);
    const br_status status = read_named_rows(&table, arena, out, err);
    br_csv_destroy(table.csv);
    return status;
}
