#include "lidar_io/position/pose_files.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "formats/csv_columns.h"
#include "formats/file.h"
#include "formats/text.h"
#include "lidar_io/position/headings.h"
#include "lidar_io/position/nmea_log.h"

#define MOST_BYTES (256 * BR_MIB)
#define FURTHEST_M 1e5 /* from x = y = 0; float32 holds points to 4 mm there */

typedef struct {
    br_csv *csv;
    const br_pose_file *file;
    bool geographic, timed;
    br_heading_convention convention; /* by the settings, or else by the column's name */
    br_csv_field fix;                 /* the receiver's own word on each row */
    br_csv_field place[3], heading;   /* x or latitude, y or longitude, z */
} pose_table;

static br_status find_heading(pose_table *table, br_error *err)
{
    br_csv_field *field = &table->heading;
    if (br_csv_optional(table->csv, "compass|compass_heading|true_heading", BR_UNIT_ANGLE, field,
                        err))
        return err->status;
    table->convention = field->found && table->file->convention == BR_HEADINGS_AUTO
                            ? BR_HEADINGS_COMPASS
                            : table->file->convention;
    if (!field->found && br_csv_expected(table->csv, "heading|yaw", BR_UNIT_ANGLE, field, err))
        return err->status;
    return br_csv_check_degrees(table->csv, field, err);
}

static br_status find_columns(pose_table *table, br_error *err)
{
    const br_csv *csv = table->csv;
    br_csv_field *place = table->place;
    if (br_csv_optional(csv, "x", BR_UNIT_LENGTH, &place[0], err))
        return err->status;
    if (!place[0].found) {
        if (br_csv_optional(csv, "latitude|lat", BR_UNIT_ANGLE, &place[0], err))
            return err->status;
        table->geographic = place[0].found;
    }
    if ((table->geographic
             ? br_csv_required(csv, "longitude|lon|long|lng", BR_UNIT_ANGLE, &place[1], err)
             : br_csv_required(csv, "x", BR_UNIT_LENGTH, &place[0], err) ||
                   br_csv_required(csv, "y", BR_UNIT_LENGTH, &place[1], err)) ||
        br_csv_optional(csv, "z", BR_UNIT_LENGTH, &place[2], err) || find_heading(table, err))
        return err->status;
    if (br_csv_optional(csv, "fix|fix_quality|gps_qual|gps_fix|fix_type|fix_valid|valid",
                        BR_UNIT_PLAIN, &table->fix, err))
        return err->status;
    if (table->geographic && isnan(table->file->datum.latitude + table->file->datum.longitude))
        return br_fail(err, BR_INPUT, "%s: latitudes need site.latitude and site.longitude",
                       table->file->path);
    return br_csv_rows(csv) ? BR_OK : br_fail(err, BR_INPUT, "%s has no rows", table->file->path);
}

static bool is_marked_lost(const pose_table *table, size_t row)
{
    static const char *const marks[] = {"0", "0.0", "false", "no", "no fix", "none", "invalid"};
    for (size_t i = 0; table->fix.found && i < BR_COUNT(marks); i++)
        if (!strcasecmp(br_csv_text(table->csv, row, table->fix.column), marks[i]))
            return true;
    return false;
}

/* Loggers mark a lost fix, leave it empty, or put it at 0, 0. */
static bool is_lost(const pose_table *table, size_t row)
{
    const br_csv_field *place = table->place;
    double latitude = 1, longitude = 1;
    return is_marked_lost(table, row) || br_csv_is_gap(table->csv, &place[0], row) ||
           br_csv_is_gap(table->csv, &place[1], row) ||
           (table->geographic &&
            !br_csv_value(table->csv, &place[0], row, &latitude, &(br_error){0}) &&
            !br_csv_value(table->csv, &place[1], row, &longitude, &(br_error){0}) &&
            latitude == 0 && longitude == 0);
}

/* The heading is as the table has it. */
static br_status read_pose(const pose_table *table, size_t row, br_pose *out, br_error *err)
{
    double value[3] = {0}, degrees = br_degrees(table->file->heading);
    for (size_t i = 0; i < 3; i++)
        if (br_csv_value(table->csv, &table->place[i], row, &value[i], err))
            return err->status;
    if (table->timed && table->heading.found && br_csv_is_gap(table->csv, &table->heading, row))
        degrees = NAN; /* a receiver that stands still gives no course */
    else if (br_csv_value(table->csv, &table->heading, row, &degrees, err))
        return err->status;
    *out = (br_pose){0, value[0], value[1], value[2], br_radians(degrees)};
    if (!table->geographic)
        return BR_OK;
    if (fabs(value[0]) > 90 || fabs(value[1]) > 360)
        return br_fail(err, BR_INPUT,
                       "%s:%zu: %g, %g is no latitude and longitude in decimal degrees",
                       table->file->path, br_csv_line(table->csv, row), value[0], value[1]);
    br_datum_locate(&table->file->datum, br_radians(value[0]), br_radians(value[1]), &out->x,
                    &out->y);
    return BR_OK;
}

static void turn_to_site(const pose_table *table, br_pose *pose)
{
    if (table->heading.found && table->convention == BR_HEADINGS_COMPASS)
        pose->heading = table->file->datum.bearing - pose->heading;
}

static br_status read_time(const pose_table *table, const br_csv_field *field, size_t row,
                           const br_pose *before, br_pose *pose, br_error *err)
{
    const size_t line = br_csv_line(table->csv, row);
    double time = 0;
    if (br_csv_time(table->csv, field, row, &time, err))
        return err->status;
    if (time <= -1e9 || time >= 4e9)
        return br_fail(
            err, BR_INPUT,
            "%s:%zu: %g is no time in seconds; head the column time_ms, time_us or time_ns",
            table->file->path, line, time);
    pose->time_ns = llround(time * 1e9) + (time < 1e9 ? table->file->start_ns : 0);
    if (before && pose->time_ns <= before->time_ns)
        return br_fail(
            err, BR_INPUT, "%s:%zu: the time %s; each row must be later than the one before",
            table->file->path, line, pose->time_ns == before->time_ns ? "repeats" : "steps back");
    return BR_OK;
}

static void drop_jumps(const br_pose_file *file, br_track *track)
{
    const size_t dropped = br_track_drop_jumps(track);
    if (dropped)
        br_note(file->monitor, "%s: left out %zu poses that jump away from the track and back",
                file->path, dropped);
}

static br_status read_timed_rows(pose_table *table, br_arena *arena, br_track *out, br_error *err)
{
    const br_pose_file *file = table->file;
    const size_t rows = br_csv_rows(table->csv);
    br_csv_field time;
    if (find_columns(table, err) ||
        br_csv_required(table->csv, "time|t|timestamp", BR_UNIT_TIME, &time, err))
        return err->status;
    *out = (br_track){BR_NEW(arena, br_pose, rows), .capacity = rows};
    if (br_arena_check(arena, err))
        return err->status;
    for (size_t row = 0; row < rows; row++) {
        br_pose *pose = &out->poses[out->added];
        if (is_lost(table, row))
            continue;
        if (read_pose(table, row, pose, err) ||
            read_time(table, &time, row, br_track_last(out), pose, err))
            return err->status;
        out->added++;
    }
    if (!out->added)
        return br_fail(err, BR_INPUT, "%s: every position is empty, 0, 0 or marked as no fix",
                       file->path);
    if (out->added < rows)
        br_note(file->monitor,
                "%s: left out %zu of %zu rows for a lost fix (empty, at 0, 0, or so marked)",
                file->path, rows - out->added, rows);
    drop_jumps(file, out);
    size_t headless = 0;
    for (size_t i = 0; i < out->added; i++)
        headless += isnan(out->poses[i].heading) != 0;
    if (table->heading.found && headless)
        br_note(file->monitor,
                "%s: %zu rows have no heading, and take the direction of travel, if there is any",
                file->path, headless);
    if (table->heading.found)
        table->convention =
            br_settle_headings(file, table->convention, table->geographic, out->poses, out->added);
    for (size_t i = 0; i < out->added; i++)
        turn_to_site(table, &out->poses[i]);
    br_head_along_track(out->poses, out->added);
    br_csv_finish(table->csv, file->monitor);
    return BR_OK;
}

static bool note_if_far(const br_pose_file *file, const br_pose *pose)
{
    const double distance = hypot(pose->x, pose->y);
    if (distance > FURTHEST_M)
        br_note(file->monitor,
                "%s: a pose lies %.3g km from x = y = 0, where points are rounded by up to %.2g m; "
                "subtract "
                "an origin from x and y, or check site.latitude and site.longitude",
                file->path, distance / 1e3, distance * 0x1p-24);
    return distance > FURTHEST_M;
}

static br_status read_log(const br_pose_file *file, const char *bytes, size_t size, br_arena *arena,
                          br_track *out, br_error *err)
{
    if (br_nmea_log_read(file, bytes, size, arena, out, err))
        return err->status;
    drop_jumps(file, out);
    return BR_OK;
}

br_status br_track_read(const br_pose_file *file, br_arena *arena, br_track *out, br_error *err)
{
    char *bytes;
    size_t size;
    if (!br_text_read(file->path, MOST_BYTES, &bytes, &(br_error){0}))
        size = strlen(bytes);
    else if (br_file_read(file->path, MOST_BYTES, &bytes, &size, err))
        return err->status;
    pose_table table = {.file = file, .timed = true};
    bool failed;
    if (br_is_nmea_log(bytes, size))
        failed = read_log(file, bytes, size, arena, out, err);
    else if (*bytes == '<' || *bytes == '{')
        failed = br_fail(err, BR_INPUT,
                         "%s is XML or JSON, as GPX, KML and GeoJSON are; save it as CSV with the "
                         "columns time, latitude and longitude",
                         file->path);
    else if (strlen(bytes) < size || *bytes == '$')
        failed = br_fail(err, BR_INPUT,
                         "%s is no CSV text, and holds no standard NMEA sentence; have the "
                         "receiver log GGA and RMC",
                         file->path);
    else
        failed =
            br_csv_read(file->path, &table.csv, err) || read_timed_rows(&table, arena, out, err);
    br_csv_destroy(table.csv);
    free(bytes);
    for (size_t i = 0; !failed && i < out->added && !note_if_far(file, &out->poses[i]); i++)
        continue;
    return failed ? err->status : BR_OK;
}

static br_status read_named_rows(pose_table *table, br_arena *arena, br_waypoint **out,
                                 br_error *err)
{
    const br_pose_file *file = table->file;
    br_csv_field name;
    if (find_columns(table, err) ||
        br_csv_optional(table->csv, "name|waypoint|label", BR_UNIT_PLAIN, &name, err))
        return err->status;
    if (table->heading.found)
        table->convention = br_settle_headings(file, table->convention, table->geographic, NULL, 0);
    br_waypoint *waypoints = *out = BR_NEW(arena, br_waypoint, br_csv_rows(table->csv));
    bool far = false;
    for (size_t row = 0; waypoints && row < br_csv_rows(table->csv); row++) {
        if (is_lost(table, row))
            return br_fail(err, BR_INPUT,
                           "%s:%zu: the waypoint's position is empty, 0, 0 or no fix", file->path,
                           br_csv_line(table->csv, row));
        if (read_pose(table, row, &waypoints[row].pose, err))
            return err->status;
        turn_to_site(table, &waypoints[row].pose);
        far = far || note_if_far(file, &waypoints[row].pose);
        waypoints[row].name =
            name.found ? br_arena_printf(arena, "%s", br_csv_text(table->csv, row, name.column))
                       : br_arena_printf(arena, "%zu", row);
    }
    br_csv_finish(table->csv, file->monitor);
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
