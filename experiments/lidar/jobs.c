/* The jobs of the `lidar` command. */
#include "channel/source.h"
#include "experiments/lidar/picture.h"
#include "experiments/lidar/sensing.h"
#include "experiments/lidar/settings.h"
#include "experiments/output.h"
#include "formats/file.h"
#include "formats/json.h"
#include "formats/npy.h"
#include "lidar_io/files/capture.h"

/* Map coordinates that the file itself holds as float32, and degrees, are beyond an offset's help.
 */
static void note_coarse_steps(br_job *job, const br_scan *scan)
{
    float low[2] = {INFINITY, INFINITY}, high[2] = {-INFINITY, -INFINITY}, furthest = 0;
    for (const br_point *point = scan->points; point < scan->points + scan->count; point++) {
        const float xy[] = {point->x, point->y};
        for (size_t axis = 0; axis < 2; axis++) {
            low[axis] = fminf(low[axis], xy[axis]);
            high[axis] = fmaxf(high[axis], xy[axis]);
            furthest = fmaxf(furthest, fabsf(xy[axis]));
        }
    }
    const float step = nextafterf(furthest, INFINITY) - furthest;
    const float width = fmaxf(high[0] - low[0], high[1] - low[1]);
    if (width > 0 && step > 1e-4f * width)
        br_note(job->monitor,
                "x and y reach %.3g, where float32 has steps of %.2g, in a cloud only %.3g wide; "
                "save it from its source in metres from a point nearby",
                furthest, step, width);
}

static void describe_cloud(br_job *job, const br_cloud *cloud)
{
    const double *origin = cloud->origin;
    if (cloud->open_end)
        br_note(job->monitor,
                "the file's last line has no end, so its last number may be cut short");
    if (cloud->unused[0])
        br_note(job->monitor, "only x, y and z are kept; unused: %s", cloud->unused);
    if (cloud->dropped)
        br_note(job->monitor, "left out %zu points that are not finite", cloud->dropped);
    if (cloud->rounding > BR_CLOUD_MOST_ROUNDING)
        br_note(job->monitor,
                "float32 rounds these coordinates by up to %.2g m, and they lie too far apart for "
                "one offset; crop the cloud",
                cloud->rounding);
    if (origin[0] == 0 && origin[1] == 0 && origin[2] == 0)
        return;
    br_note(job->monitor,
            "float32 cannot hold these coordinates, so the offset (%.0f, %.0f, %.0f) is subtracted "
            "from them",
            origin[0], origin[1], origin[2]);
    br_job_print(job, "offset\t%.0f %.0f %.0f\n", origin[0], origin[1], origin[2]);
    json_object_set_new(job->json, "offset_m", json_pack("[fff]", origin[0], origin[1], origin[2]));
}

static br_status read_scan(br_job *job, const br_decoder_config *decoder, size_t number,
                           br_captured_scan *out, br_error *err)
{
    if (br_capture_read_scan(job->common.input, decoder, number, out, err))
        return err->status;
    const br_scan *scan = &out->scan;
    if (!scan->full)
        br_note(job->monitor, "the file holds no full turn, so scan 0 is all of its points");
    if (scan->lost)
        br_note(job->monitor, "this scan lacks %zu of %zu packets", scan->lost,
                scan->lost + scan->packets);
    if (!scan->lost && out->counts.damaged)
        br_note(job->monitor,
                "left out %zu damaged packets or stretches of noise, up to the end of this scan",
                out->counts.damaged);
    if (out->defect[0])
        br_note(job->monitor, "the file could not be read to its end: %s", out->defect);
    json_object_update_new(
        job->json, json_pack("{ss so sI sb sI sI so}", "origin", "file", "sensor",
                             br_json_text(out->sensor), "scan", (json_int_t)number, "full",
                             scan->full, "points", (json_int_t)scan->count, "lost_in_scan",
                             (json_int_t)scan->lost, "packets", br_lidar_counts_json(out->counts)));
    br_job_print(job, "sensor\t%s\nscan\t%zu%s\npoints\t%zu\n", out->sensor, number,
                 scan->full ? "" : " (the whole file)", scan->count);
    describe_cloud(job, &out->cloud);
    note_coarse_steps(job, scan);
    return BR_OK;
}

/* A mistyped output name must never replace the capture. */
static br_status check_npy_name(const br_job *job, const char *key, const char *path, br_error *err)
{
    if (!path || br_has_suffix(path, ".npy"))
        return BR_OK;
    br_error_set(err, BR_INPUT, "the name must end in .npy");
    return br_job_blame(job, key, err);
}

static br_status read_settings(br_job *job, br_observer_config *config,
                               br_lidar_file_settings *file, br_error *err)
{
    *config = br_lidar_blank_config();
    *file = (br_lidar_file_settings){0};
    if (br_lidar_settings_read(job, config, err))
        return err->status;
    return br_job_read(job, "lidar", &br_lidar_file_section, file, err);
}

static br_status convert(br_job *job, br_error *err)
{
    br_observer_config config;
    br_lidar_file_settings file;
    br_captured_scan captured;
    if (br_job_require(job, "input", err) || read_settings(job, &config, &file, err))
        return err->status;
    if (check_npy_name(job, "output", job->common.output, err))
        return err->status;
    if (read_scan(job, &config.lidar.decoder, file.scan, &captured, err))
        return err->status;
    return br_job_give_array(job, &captured.points, err);
}
BR_DEFINE_JOB(br_job_lidar_convert, "lidar convert", convert)

static br_status save_view(br_job *job, const br_site *site, const br_view *view,
                           const char *grid_output, br_error *err)
{
    size_t occupied = 0;
    for (size_t cell = 0; cell < br_site_cells(site); cell++)
        occupied += view->grid[cell] == BR_CELL_OBSTACLE;
    json_object_update_new(job->json,
                           json_pack("{sI sI}", "obstacle_points", (json_int_t)view->obstacle_count,
                                     "occupied_cells", (json_int_t)occupied));
    br_job_print(job, "after cropping\t%zu\noccupied cells\t%zu of %zu x %zu\n",
                 view->obstacle_count, occupied, site->cells[0], site->cells[1]);
    if (view->obstacle_count == 0)
        br_note(job->monitor,
                "every point was cropped; check lidar.offset, site.floor and site.ceiling");
    br_plot plot;
    const br_tensor grid = {BR_I8, 2, {site->cells[0], site->cells[1]}, (void *)view->grid};
    if (br_lidar_picture(site, view, &job->arena, &plot, err) ||
        br_plot_save(&plot, job->common.output, err))
        return err->status;
    return grid_output ? br_npy_write(grid_output, &grid, err) : BR_OK;
}

/* With no grid in the settings, a square one that holds most of the points. */
static void frame_points(const br_job *job, const br_view *view, br_site *site)
{
    if (br_job_is_set(job, "site.origin") || br_job_is_set(job, "site.cell") ||
        br_job_is_set(job, "site.cells"))
        return;
    double sum = 0;
    for (const br_point *point = view->obstacles; point < view->obstacles + view->obstacle_count;
         point++)
        sum += hypot(point->x - view->pose.x, point->y - view->pose.y);
    const double radius = sum > 0 ? 3 * sum / (double)view->obstacle_count : 1;
    site->cells[0] = site->cells[1] = 61;
    site->cell[0] = site->cell[1] = radius / 30;
    site->origin[0] = view->pose.x - radius;
    site->origin[1] = view->pose.y - radius;
    site->drop_outside = true;
}

static br_status pose_of_scan(const br_observer_config *config, const br_scan *scan, br_pose *pose,
                              br_error *err)
{
    if (config->position.source != BR_POSITION_FIXED &&
        config->position.source != BR_POSITION_TRACK)
        return br_fail(err, BR_INPUT,
                       "a file's scan takes its pose from position.source fixed or track");
    br_position *position;
    if (br_position_create(&config->position, &position, err))
        return err->status;
    const char *why =
        br_position_at(position, br_scan_time(scan) + llround(config->time_offset_s * 1e9), pose);
    if (!why && isnan(pose->heading))
        why = "the heading is unknown; set position.heading";
    if (why)
        br_error_set(err, BR_INPUT, "no pose at the scan's time, %.3f s: %s",
                     (double)br_scan_time(scan) * 1e-9, why);
    br_position_destroy(position);
    return why ? BR_INPUT : BR_OK;
}

static br_status view_scan(br_job *job, br_observer_config *config, br_scan *scan,
                           const char *grid_output, br_error *err)
{
    br_site *site = &config->site;
    br_view view = {.obstacles = scan->points};
    if (pose_of_scan(config, scan, &view.pose, err))
        return err->status;
    json_object_set_new(job->json, "pose",
                        json_pack("{sf sf sf sf}", "x_m", view.pose.x, "y_m", view.pose.y, "z_m",
                                  view.pose.z, "heading_deg", br_degrees(view.pose.heading)));
    if (!br_job_is_set(job, "lidar.offset") && !br_job_is_set(job, "site.floor")) {
        site->floor = -INFINITY;
        br_note(job->monitor,
                "the floor stays in; lidar.offset, with the sensor's height, crops it");
    }
    view.obstacle_count =
        br_site_place(site, &config->mounting, &view.pose, scan->points, scan->count, scan->points);
    frame_points(job, &view, site);
    int8_t *grid = BR_NEW(&job->arena, int8_t, br_site_cells(site));
    if (br_arena_check(&job->arena, err))
        return err->status;
    br_site_grid(site, &view.pose, view.obstacles, view.obstacle_count, grid);
    view.grid = grid;
    return save_view(job, site, &view, grid_output, err);
}

static br_status view_sensor(br_job *job, const br_scene *scene, const br_lidar_file_settings *file,
                             br_error *err)
{
    br_sensing *sensing;
    const br_view *view;
    if (br_sensing_create(job, scene, &sensing, err))
        return err->status;
    br_status status = br_sensing_observe(sensing, file->scan, &view, err);
    if (!status && view->verdict != BR_VIEW_OK)
        status = br_fail(err, BR_DEVICE, "%s", view->why);
    if (!status) {
        json_object_update_new(job->json, br_sensing_summary(sensing));
        br_job_print(job, "from\t%s\npoints\t%zu\n", scene ? "the twin" : "hardware",
                     view->scan->count);
        status = save_view(job, &br_sensing_config(sensing)->site, view, file->grid_output, err);
    }
    br_sensing_destroy(sensing);
    return status;
}

static br_status view_scene(br_job *job, const br_lidar_file_settings *file, br_error *err)
{
    br_source *source;
    if (br_source_open(job->common.data.items[0], NULL, &source, err))
        return err->status;
    const br_scene *scene = br_source_describe(source)->scene;
    br_status status = BR_INPUT;
    if (scene)
        status = view_sensor(job, scene, file, err);
    else
        br_error_set(err, status, "only a built-in scene, such as scene:street, has a LIDAR");
    br_source_destroy(source);
    return status;
}

static br_status show(br_job *job, br_error *err)
{
    br_observer_config config;
    br_lidar_file_settings file;
    br_captured_scan captured;
    if (br_job_require(job, "output", err) || read_settings(job, &config, &file, err) ||
        check_npy_name(job, "lidar.grid_output", file.grid_output, err))
        return err->status;
    if (!job->common.input)
        return job->common.data.count ? view_scene(job, &file, err)
                                      : view_sensor(job, NULL, &file, err);
    if (read_scan(job, &config.lidar.decoder, file.scan, &captured, err))
        return err->status;
    const br_status status = view_scan(job, &config, &captured.scan, file.grid_output, err);
    br_tensor_free(&captured.points);
    return status;
}
BR_DEFINE_JOB(br_job_lidar_view, "lidar view", show)
