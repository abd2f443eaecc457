/* Finds the parts of a Raymobtime set, and puts them together. */
#include "channel/labelled/raymobtime.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/log.h"
#include "formats/arrays.h"
#include "formats/csv_columns.h"
#include "formats/file.h"
#include "formats/npz.h"

const br_coverage br_raymobtime_coverage = {.beams = {32, 8},
                                            .station = {746, 560, 4},
                                            .cells = {20, 200},
                                            .levels = 10,
                                            .origin = {744, 429, 0},
                                            .cell = {1.15, 1.25, 1}};

typedef struct {
    br_labelled_reader *reader;
    br_coverage coverage;
    bool site_stated;
    const char *stated_order, *layout_order; /* of a flat list of classes; either may be NULL */
    br_pair_order order;
    size_t stated_pairs;                                          /* or 0 */
    const char *grids_path, *scans_path, *beams_path, *rays_path; /* or NULL */
    size_t count;
    br_vehicle_row *rows; /* of a coordinates table, or NULL */
    br_tensor positions, los, grids, beams;
} parts;

/* From the working folder if it is there, else from the source's own. */
static const char *path_option(br_labelled_reader *reader, const char *key)
{
    const char *path = br_spec_text(&reader->spec, key);
    return path && access(path, F_OK) ? br_path_beside(reader, reader->spec.path, path) : path;
}

static br_status triple_option(parts *p, const char *key, double *values, br_error *err)
{
    const char *text = br_spec_text(&p->reader->spec, key), *next = text;
    p->site_stated |= text != NULL;
    for (size_t i = 0; text && i < 3; i++) {
        char *end;
        values[i] = strtod(next, &end);
        if (end == next || *end != (i < 2 ? ':' : '\0'))
            return br_fail(err, BR_INPUT, "%s=%s is not X:Y:Z in metres", key, text);
        next = end + 1;
    }
    return BR_OK;
}

/* The challenge's scripts write coord_PART.npz, lidar_PART.npz and beams_output_PART.npz, either
 * side by side or each in a folder of its own. */
static const char *baseline_file(br_labelled_reader *reader, const char *stem, const char *part)
{
    static const char *const folders[] = {".", "coord_input", "lidar_input", "beam_output"};
    static const char *const infixes[] = {"", "_input", "_output"};
    for (size_t f = 0; f < BR_COUNT(folders); f++)
        for (size_t i = 0; i < BR_COUNT(infixes); i++) {
            const char *path =
                br_arena_printf(&reader->arena, "%s/%s/%s%s_%s.npz", reader->spec.path, folders[f],
                                stem, infixes[i], part);
            if (path && br_is_file(path))
                return path;
        }
    return NULL;
}

static br_status read_baseline(parts *p, br_error *err)
{
    const char *part = br_spec_text(&p->reader->spec, "part");
    const char *coordinates = baseline_file(p->reader, "coord", part ? part : "train");
    if (!part && (coordinates || baseline_file(p->reader, "coord", "test")))
        return br_fail(err, BR_INPUT, "add part=train, part=validation or part=test");
    if (!coordinates)
        return br_fail(
            err, BR_INPUT,
            "not a collected set, a DeepSense scenario, or a folder with Raymobtime's coord_%s.npz",
            part ? part : "train");
    p->grids_path = p->grids_path ? p->grids_path : baseline_file(p->reader, "lidar", part);
    p->beams_path = p->beams_path ? p->beams_path : baseline_file(p->reader, "beams", part);
    return br_spec_finish(&p->reader->spec, err)
               ? err->status
               : br_npz_read(coordinates, NULL, &p->positions, err);
}

static br_status read_packed(parts *p, const char *path, br_error *err)
{
    if (!br_npz_has(path, "POS") || !br_npz_has(path, "Y"))
        return br_fail(err, BR_INPUT,
                       "not a collected set, a Raymobtime .npz with POS, LIDAR and Y, or a table "
                       "of coordinates; "
                       "for the challenge's separate .npz files, name their folder");
    p->layout_order = p->beams_path ? NULL : "tx*8+rx";
    if (br_npz_read(path, "POS", &p->positions, err) ||
        (!p->beams_path && br_npz_read(path, "Y", &p->beams, err)) ||
        (!p->grids_path && br_npz_has(path, "LIDAR") &&
         br_npz_read(path, "LIDAR", &p->grids, err)) ||
        (br_npz_has(path, "LOS") && br_npz_read(path, "LOS", &p->los, err)))
        return err->status;
    return BR_OK;
}

static br_status read_positions(parts *p, br_error *err)
{
    br_spec *spec = &p->reader->spec;
    if (!br_is_folder(spec->path) && br_has_suffix(spec->path, ".csv")) {
        p->scans_path = path_option(p->reader, "scans");
        p->rays_path = path_option(p->reader, "rays");
        if ((p->scans_path && p->grids_path) || (p->rays_path && p->beams_path))
            return br_fail(err, BR_INPUT,
                           "give one of grids= and scans=, and one of beams= and rays=");
        return br_spec_finish(spec, err)
                   ? err->status
                   : br_vehicle_rows_read(p->reader, &p->rows, &p->count, err);
    }
    if (br_is_folder(spec->path) ? read_baseline(p, err)
                                 : br_spec_finish(spec, err) || read_packed(p, spec->path, err))
        return err->status;
    p->count = p->positions.shape[0];
    if (p->positions.rank != 2 || !p->count || p->positions.shape[1] < 2 ||
        p->positions.shape[1] > 3)
        return br_fail(err, BR_INPUT, "the positions are not [samples, 2 or 3]");
    if (p->los.data && br_tensor_count(&p->los) != p->count)
        return br_fail(err, BR_INPUT, "LOS does not have one value for each of %zu samples",
                       p->count);
    return BR_OK;
}

/* A column of row numbers, as pandas writes with no heading, must not pass for a class. */
static br_status read_label_rows(const br_csv *csv, br_tensor *labels, br_error *err)
{
    br_csv_field index;
    if (!br_csv_rows(csv))
        return br_fail(err, BR_INPUT, "%s: the table has no rows", br_csv_place(csv));
    if (br_csv_optional(csv, "index|sample|row|id|unnamed_0", BR_UNIT_PLAIN, &index, err))
        return err->status;
    index.found |=
        !*br_csv_heading(csv, 0) && (*br_csv_heading(csv, 1) || !*br_csv_text(csv, 0, 0));
    index.found &= br_csv_columns(csv) > 1;
    const size_t header = index.found && !*br_csv_text(csv, 0, index.column); /* as in ",0,1,2" */
    const size_t shape[] = {br_csv_rows(csv) - header, br_csv_columns(csv) - index.found};
    br_status status = br_tensor_create(BR_F64, 2, shape, labels, err);
    for (size_t row = 0; !status && index.found && row < shape[0]; row++) {
        double first = 0, number = 0;
        if (br_csv_value(csv, &index, header, &first, err) ||
            br_csv_value(csv, &index, header + row, &number, err))
            return err->status;
        if (number != first + (double)row)
            return br_fail(err, BR_INPUT,
                           "%s: the index does not count on at line %zu; sort the rows by it",
                           br_csv_place(csv), br_csv_line(csv, header + row));
    }
    for (size_t i = 0; !status && i < shape[0] * shape[1]; i++) {
        const size_t column = i % shape[1];
        status = br_csv_number(csv, header + i / shape[1],
                               column + (index.found && column >= index.column),
                               (double *)labels->data + i, err);
    }
    return status;
}

static br_status read_label_table(const char *path, br_tensor *labels, br_error *err)
{
    br_csv *csv;
    if (br_csv_read(path, &csv, err))
        return err->status;
    const br_status status = read_label_rows(csv, labels, err);
    br_csv_destroy(csv);
    return status;
}

/* Labels do not show the size of the codebook, so any but Raymobtime's own must be stated. */
static br_status size_codebook(parts *p, const char *order, size_t width, br_error *err)
{
    const br_coverage *usual = &br_raymobtime_coverage;
    const size_t pairs = width > 1         ? width
                         : p->stated_pairs ? p->stated_pairs
                                           : br_coverage_pairs(usual);
    if (br_pair_order_parse(order, pairs, &p->order, p->coverage.beams, err))
        return err->status;
    if (width == 1 && !p->stated_pairs && p->coverage.beams[BR_TX] != usual->beams[BR_TX])
        return br_fail(err, BR_INPUT,
                       "labels do not say how many pairs of beams there are; add pairs=N");
    return BR_OK;
}

/* The order is that of the matrix's flat entries, so its count must be the last axis. */
static br_status check_matrix_order(const parts *p, br_error *err)
{
    const size_t rows = p->beams.shape[1], columns = p->beams.shape[2];
    if (p->beams.rank != 3 || rows == 1 || columns == 1 ||
        p->coverage.beams[p->order == BR_TX_MAJOR ? BR_RX : BR_TX] == columns)
        return BR_OK;
    return br_fail(err, BR_INPUT,
                   "order=%s does not fit a matrix of %zu x %zu for each sample; leave it out if "
                   "the axes are [rx, tx], or give order=tx*%zu+rx if they are [tx, rx]",
                   p->stated_order, rows, columns, columns);
}

/* A matrix for each sample is [rx, tx]. A row, or a label, has its order from the user or the
 * layout. */
static br_status read_beams(parts *p, br_error *err)
{
    br_tensor *beams = &p->beams;
    if (p->beams_path &&
        (br_is_array_file(p->beams_path) ? br_array_read(p->beams_path, NULL, beams, err)
                                         : read_label_table(p->beams_path, beams, err)))
        return err->status;
    if (p->rays_path)
        return BR_OK;
    if (!beams->data)
        return br_fail(err, BR_INPUT,
                       "there are no beams; add beams=FILE, or to a table rays=FOLDER");
    if (!beams->rank || beams->rank > 3 || beams->shape[0] != p->count)
        return br_fail(err, BR_INPUT, "the beams have %zu rows and %zu axes, for %zu samples",
                       beams->shape[0], beams->rank, p->count);
    if (beams->rank == 3 && !p->stated_order) {
        p->order = BR_RX_MAJOR;
        p->coverage.beams[BR_RX] = beams->shape[1];
        p->coverage.beams[BR_TX] = beams->shape[2];
        return BR_OK;
    }
    const size_t width = br_tensor_count(beams) / p->count;
    const char *order = p->stated_order ? p->stated_order : width == 256 ? p->layout_order : NULL;
    if (!order)
        return br_fail(err, BR_INPUT,
                       "nothing says how its classes are numbered; add order=tx*8+rx, as in the "
                       "challenge's labels, or order=rx*32+tx");
    return size_codebook(p, order, width, err) ? err->status : check_matrix_order(p, err);
}

static br_status size_grids(parts *p, br_error *err)
{
    const bool by_episode = p->grids_path && p->rows && br_is_folder(p->grids_path);
    br_tensor *grids = &p->grids;
    if (p->grids_path &&
        (by_episode ? br_episode_grids_read(p->grids_path, p->rows[0].episode, grids, err)
                    : br_array_read(p->grids_path, NULL, grids, err)))
        return err->status;
    if (grids->data && (grids->rank < 3 || grids->rank > 4 || !br_tensor_count(grids) ||
                        (!by_episode && grids->shape[0] != p->count)))
        return br_fail(err, BR_INPUT,
                       "the grids are not [%zu samples, x, y] or [%zu samples, x, y, levels]",
                       p->count, p->count);
    if (!p->scans_path) {
        memcpy(p->coverage.cells, grids->shape + 1, sizeof p->coverage.cells);
        p->coverage.levels = grids->rank == 4 ? grids->shape[3] : 0;
    }
    if (by_episode)
        br_tensor_free(grids);
    return BR_OK;
}

static double entry(const br_tensor *tensor, size_t i)
{
    const br_cd value = br_tensor_at(tensor, i);
    return br_dtype_is_complex(tensor->dtype) ? cabs(value) : creal(value);
}

/* One value in every row that is not zero says which pair was best, and nothing of the others. */
static bool has_gains(const parts *p)
{
    size_t nonzero = 0;
    for (size_t i = 0, count = p->beams.data ? br_tensor_count(&p->beams) : 0;
         i < count && nonzero <= p->count; i++)
        nonzero += entry(&p->beams, i) != 0;
    return p->rays_path || nonzero > p->count;
}

static br_status fill_beams(const parts *p, br_labelled_set *set, size_t row, br_error *err)
{
    const size_t pairs = br_coverage_pairs(&set->coverage),
                 width = br_tensor_count(&p->beams) / p->count;
    double label = width == 1 ? entry(&p->beams, row) : -1, most = 0;
    for (size_t i = 0; width > 1 && i < pairs; i++) {
        const double gain = entry(&p->beams, row * pairs + i);
        label = gain > most ? (double)i : label;
        most = fmax(most, gain);
        if (set->gains)
            set->gains[row * pairs + br_pair_of(&set->coverage, p->order, i)] = (float)gain;
    }
    if (!(label >= 0 && label < (double)pairs) || label != floor(label))
        return br_fail(err, BR_INPUT,
                       "sample %zu has neither a label below %zu nor a magnitude above 0", row,
                       pairs);
    set->best[row] = (int32_t)br_pair_of(&set->coverage, p->order, (size_t)label);
    return BR_OK;
}

static br_status fill(const parts *p, br_labelled_set *set, br_error *err)
{
    for (size_t row = 0; row < set->count; row++) {
        double *position = set->position + 3 * row;
        const size_t axes = p->rows ? 3 : p->positions.shape[1];
        for (size_t axis = 0; axis < 3; axis++)
            position[axis] = p->rows       ? p->rows[row].position[axis]
                             : axis < axes ? entry(&p->positions, row * axes + axis)
                                           : NAN;
        if (p->rows) {
            set->los[row] = p->rows[row].los;
            set->drive[row] = (int32_t)p->rows[row].episode;
        } else if (p->los.data)
            set->los[row] = (int8_t)(entry(&p->los, row) != 0);
        if (p->grids.data)
            br_flatten_grid(&p->grids, row, set, row);
        if (axes == 2 && isnan(position[2]))
            position[2] = set->coverage.station[2];
        if (p->beams.data && fill_beams(p, set, row, err))
            return err->status;
    }
    if ((p->rows && p->grids_path && !p->grids.data &&
         br_episode_grids(p->reader, p->grids_path, p->rows, err)) ||
        (p->scans_path && br_episode_scans(p->reader, p->scans_path, p->rows, err)))
        return err->status;
    return p->rays_path ? br_episode_gains(p->reader, p->rays_path, p->rows, err) : BR_OK;
}

/* On the published street the transmit beam follows the bearing, which shows a file whose order is
 * not its layout's. Which order it has is still for the user to say. */
static br_status check_order(const br_labelled_set *set, br_error *err)
{
    const br_coverage *c = &set->coverage;
    size_t agree[2] = {0};
    for (size_t row = 0; row < set->count; row++) {
        const double *position = set->position + 3 * row;
        const double bearing = atan2(position[1] - c->station[1], position[0] - c->station[0]);
        const long beam = lround(32 - 16 * cos(bearing)) % 32;
        agree[BR_TX_MAJOR] += set->best[row] / 8 == beam;
        agree[BR_RX_MAJOR] += set->best[row] % 32 == beam;
    }
    if (agree[BR_RX_MAJOR] > 20 + 4 * agree[BR_TX_MAJOR] && agree[BR_RX_MAJOR] > set->count / 4)
        return br_fail(err, BR_INPUT,
                       "this layout has the class order tx*8+rx, but the labels contradict the "
                       "vehicles' bearings; "
                       "state the order with order=rx*32+tx or order=tx*8+rx");
    return BR_OK;
}

static br_status assemble(parts *p, br_error *err)
{
    br_labelled_reader *reader = p->reader;
    if (br_spec_size(&reader->spec, "pairs", 1, BR_MAX_PAIRS, &p->stated_pairs, err) ||
        triple_option(p, "station", p->coverage.station, err) ||
        triple_option(p, "origin", p->coverage.origin, err) ||
        triple_option(p, "cell", p->coverage.cell, err) || read_positions(p, err) ||
        read_beams(p, err) || size_grids(p, err) ||
        br_labelled_create(&p->coverage, p->count, has_gains(p), "simulation", &reader->set, err) ||
        fill(p, reader->set, err))
        return err->status;
    const br_coverage *c = &reader->set->coverage;
    if (!p->site_stated && br_fit_geometry(reader->set))
        br_note(reader->monitor,
                "%s is not the street of s008 to s010: its markers give "
                "station=%.1f:%.1f:%g,origin=%.1f:%.1f:0,cell=%.3f:%.3f:1; "
                "state these options if you know them better",
                reader->spec.path, c->station[0], c->station[1], c->station[2], c->origin[0],
                c->origin[1], c->cell[0], c->cell[1]);
    if (br_coverage_check(c, err))
        return err->status;
    if (reader->set->grid &&
        !memchr(reader->set->grid, BR_MARK_VEHICLE, p->count * br_coverage_cells(c)))
        br_note(reader->monitor,
                "%s: no grid marks its vehicle with -2, which is how the paper's networks know "
                "where it is",
                reader->spec.path);
    return p->layout_order && !p->stated_order && p->beams.rank == 2 ? check_order(reader->set, err)
                                                                     : BR_OK;
}

br_status br_read_raymobtime_set(br_labelled_reader *reader, br_error *err)
{
    parts p = {reader, br_raymobtime_coverage,
               .stated_order = br_spec_text(&reader->spec, "order")};
    p.grids_path = path_option(reader, "grids");
    p.beams_path = path_option(reader, "beams");
    const br_status status = assemble(&p, err);
    br_tensor_free(&p.positions);
    br_tensor_free(&p.los);
    br_tensor_free(&p.grids);
    br_tensor_free(&p.beams);
    return status;
}
