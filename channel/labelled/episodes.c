/* Raymobtime as it is first downloaded: a coordinates table, and a file for each episode. */
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/log.h"
#include "base/vector.h"
#include "channel/datasets/raymobtime.h"
#include "channel/labelled/raymobtime.h"
#include "formats/csv_columns.h"
#include "formats/file.h"
#include "formats/npz.h"

#define MAX_CLOUD_BYTES (256 * BR_MIB)

enum { X, Y, Z, EPISODE, SCENE, RECEIVER, NUMBERS, VALID = NUMBERS, VEHICLE, LOS, COLUMNS };
static const char *const headings[COLUMNS] = {
    "x", "y", "z", "EpisodeID", "SceneID", "VehicleArrayID", "Val", "VehicleName", "LOS"};

static br_status read_row(const br_csv *csv, size_t line, const br_csv_field *columns,
                          br_arena *arena, br_vehicle_row *row, br_error *err)
{
    double n[NUMBERS] = {0};
    for (size_t i = 0; i < NUMBERS; i++) {
        if (br_csv_value(csv, &columns[i], line, &n[i], err))
            return err->status;
        if (i >= EPISODE && (n[i] < 0 || n[i] > 1e6 || n[i] != floor(n[i])))
            return br_fail(err, BR_INPUT, "line %zu: %s is not a count", br_csv_line(csv, line),
                           headings[i]);
    }
    const char *los = br_csv_text(csv, line, columns[LOS].column);
    los += strncasecmp(los, "LOS=", 4) ? 0 : 4;
    if (strcmp(los, "0") != 0 && strcmp(los, "1") != 0)
        return br_fail(err, BR_INPUT, "line %zu: LOS is neither LOS=0 nor LOS=1",
                       br_csv_line(csv, line));
    *row = (br_vehicle_row){
        {n[X], n[Y], n[Z]},
        (size_t)n[EPISODE],
        (size_t)n[SCENE],
        (size_t)n[RECEIVER],
        .los = (int8_t)(*los == '1'),
        .vehicle = br_arena_printf(arena, "%s", br_csv_text(csv, line, columns[VEHICLE].column))};
    return br_arena_check(arena, err);
}

static br_status read_rows(const br_csv *csv, br_arena *arena, br_vehicle_row *rows, size_t *count,
                           br_error *err)
{
    br_csv_field columns[COLUMNS];
    size_t scenes = 1;
    for (size_t i = 0; i < COLUMNS; i++)
        if (br_csv_required(csv, headings[i], i <= Z ? BR_UNIT_LENGTH : BR_UNIT_PLAIN, &columns[i],
                            err))
            return br_error_prefix(
                err, "neither a DeepSense index nor Raymobtime's table of coordinates");
    for (size_t line = 0; line < br_csv_rows(csv); line++) {
        const char *valid = br_csv_text(csv, line, columns[VALID].column);
        if (!strcasecmp(valid, "I"))
            continue;
        if (strcasecmp(valid, "V") != 0)
            return br_fail(err, BR_INPUT, "line %zu: Val is neither V nor I",
                           br_csv_line(csv, line));
        if (read_row(csv, line, columns, arena, &rows[*count], err))
            return err->status;
        scenes = br_max_size(scenes, rows[(*count)++].scene + 1);
    }
    for (size_t i = 0; i < *count; i++)
        rows[i].run = rows[i].episode * scenes + rows[i].scene;
    return *count ? BR_OK : br_fail(err, BR_INPUT, "no row is valid");
}

br_status br_vehicle_rows_read(br_labelled_reader *reader, br_vehicle_row **rows, size_t *count,
                               br_error *err)
{
    br_arena *arena = &reader->arena;
    br_csv *csv;
    if (br_csv_read(reader->spec.path, &csv, err))
        return err->status;
    *rows = BR_NEW(arena, br_vehicle_row, br_csv_rows(csv));
    *count = 0;
    const bool failed = br_arena_check(arena, err) || read_rows(csv, arena, *rows, count, err);
    if (!failed)
        br_csv_finish(csv, reader->monitor);
    br_csv_destroy(csv);
    return failed ? err->status : BR_OK;
}

static bool starts_episode(const br_vehicle_row *rows, size_t row)
{
    return !row || rows[row].episode != rows[row - 1].episode;
}

br_status br_episode_grids_read(const char *folder, size_t episode, br_tensor *grids, br_error *err)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/obstacles_e_%zu.npz", folder, episode);
    br_tensor_free(grids);
    return br_npz_read(path, "obstacles_matrix_array", grids, err);
}

br_status br_episode_grids(br_labelled_reader *reader, const char *folder,
                           const br_vehicle_row *rows, br_error *err)
{
    br_labelled_set *set = reader->set;
    const br_coverage *c = &set->coverage;
    br_tensor grids = {0};
    br_status status = BR_OK;
    for (size_t row = 0; !status && row < set->count; row++) {
        if (starts_episode(rows, row) &&
            (br_progress(reader->monitor, "reading grids", row, set->count, err) ||
             br_episode_grids_read(folder, rows[row].episode, &grids, err)))
            status = err->status;
        else if (grids.rank != (c->levels ? 4 : 3) || grids.shape[1] != c->cells[0] ||
                 grids.shape[2] != c->cells[1] || (c->levels && grids.shape[3] != c->levels) ||
                 rows[row].receiver >= grids.shape[0] || rows[row].scene)
            status = br_fail(err, BR_INPUT,
                             "the grids of episode %zu have none of the first episode's size for "
                             "scene %zu, receiver %zu",
                             rows[row].episode, rows[row].scene, rows[row].receiver);
        else
            br_flatten_grid(&grids, rows[row].receiver, set, row);
    }
    br_tensor_free(&grids);
    return status;
}

/* The vehicle flow11.0 has the cloud flow11.000000.pcd, and flow2.10 has flow2.100000.pcd.
 * Raymobtime's own script pads with five zeros, so flow2.12 may also be flow2.1200000.pcd. */
static br_status read_cloud(const char *folder, const br_vehicle_row *row, char **data,
                            size_t *size, br_error *err)
{
    char archive[PATH_MAX], name[128];
    const double number = strtod(row->vehicle + strcspn(row->vehicle, "0123456789"), NULL);
    snprintf(archive, sizeof archive, "%s/scans_run%05zu.zip", folder, row->run);
    snprintf(name, sizeof name, "flow%.6f.pcd", number);
    if (!br_zip_read(archive, name, MAX_CLOUD_BYTES, data, size, err))
        return BR_OK;
    snprintf(name, sizeof name, "flow%.9g00000.pcd", number);
    return br_zip_read(archive, name, MAX_CLOUD_BYTES, data, size, &(br_error){0}) ? err->status
                                                                                   : BR_OK;
}

br_status br_episode_scans(br_labelled_reader *reader, const char *folder,
                           const br_vehicle_row *rows, br_error *err)
{
    if (!reader->gridder)
        return br_fail(err, BR_INPUT, "scans cannot be read here");
    for (size_t row = 0; row < reader->set->count; row++) {
        char *data;
        size_t size;
        if (br_progress(reader->monitor, "gridding scans", row, reader->set->count, err) ||
            read_cloud(folder, &rows[row], &data, &size, err))
            return err->status;
        const br_status status = reader->gridder(data, size, reader->set, row, err);
        free(data);
        if (status)
            return br_error_prefix(err, "the scan of %s in run %zu", rows[row].vehicle,
                                   rows[row].run);
    }
    return BR_OK;
}

/* The response of each DFT beam of a half-wave ULA to a ray at this cosine to its axis. */
static void dft_response(double cosine, size_t beams, br_cf *response)
{
    for (size_t beam = 0; beam < beams; beam++) {
        const br_cd turn = cexp(-I * BR_PI * (cosine + 2.0 * (double)beam / (double)beams));
        br_cd sum = 0;
        for (size_t element = 0; element < beams; element++)
            sum = sum * turn + 1;
        response[beam] = (br_cf)(sum / sqrt((double)beams));
    }
}

/* As Raymobtime defines its beams: by azimuth alone, with the station's array along x and the
 * vehicle's across its heading. `scratch` holds the pairs and then the beams of both ends. */
static void sweep(const br_episode_link *link, const size_t *beams, br_cf *scratch, float *gains)
{
    const size_t pairs = beams[BR_TX] * beams[BR_RX];
    br_cf *tx = scratch + pairs, *rx = tx + beams[BR_TX];
    memset(scratch, 0, pairs * sizeof *scratch);
    for (const br_traced_ray *ray = link->rays; ray < link->rays + link->count; ray++) {
        dft_response(cos(br_azimuth_of(ray->departure)), beams[BR_TX], tx);
        dft_response(sin(br_azimuth_of(ray->arrival)), beams[BR_RX], rx);
        br_conjugate(rx, rx, beams[BR_RX]);
        for (size_t beam = 0; beam < beams[BR_TX]; beam++)
            br_add_scaled(scratch + beam * beams[BR_RX], rx, (br_cf)ray->amplitude * tx[beam],
                          beams[BR_RX]);
    }
    for (size_t pair = 0; pair < pairs; pair++)
        gains[pair] = cabsf(scratch[pair]);
}

static br_status load_episode(br_labelled_reader *reader, const br_listing *folder, size_t number,
                              br_tensor *episode, br_error *err)
{
    br_tensor_free(episode);
    for (size_t i = 0; i < folder->count; i++)
        if (br_episode_number(folder->names[i]) == number) {
            const char *path =
                br_arena_printf(&reader->arena, "%s/%s", folder->path, folder->names[i]);
            return path ? br_episode_read(path, episode, err) : br_arena_check(&reader->arena, err);
        }
    return br_fail(err, BR_INPUT, "%s has no file *_e%zu.hdf5", folder->path, number);
}

br_status br_episode_gains(br_labelled_reader *reader, const char *folder,
                           const br_vehicle_row *rows, br_error *err)
{
    br_labelled_set *set = reader->set;
    const size_t pairs = br_coverage_pairs(&set->coverage);
    br_listing listing = {.path = folder};
    br_cf *scratch = BR_NEW(&reader->arena, br_cf, 2 * pairs + 1);
    if (br_arena_check(&reader->arena, err) ||
        br_folder_list(folder, &reader->arena, &listing.names, &listing.count, err))
        return err->status;
    br_tensor episode = {0};
    br_status status = BR_OK;
    for (size_t row = 0; !status && row < set->count; row++) {
        const br_vehicle_row *at = &rows[row];
        if (starts_episode(rows, row) &&
            (br_progress(reader->monitor, "sweeping beams", row, set->count, err) ||
             load_episode(reader, &listing, at->episode, &episode, err)))
            status = err->status;
        else if (at->scene >= episode.shape[0] || at->receiver >= episode.shape[1])
            status = br_fail(err, BR_INPUT, "the rays of episode %zu lack scene %zu, receiver %zu",
                             at->episode, at->scene, at->receiver);
        else {
            br_episode_link link;
            br_episode_link_at(&episode, at->scene * episode.shape[1] + at->receiver, BR_MAX_PATHS,
                               &link);
            sweep(&link, set->coverage.beams, scratch, set->gains + row * pairs);
            set->best[row] = (int32_t)br_argmax(set->gains + row * pairs, pairs);
            set->heading[row] = link.heading;
        }
    }
    br_tensor_free(&episode);
    return status;
}
