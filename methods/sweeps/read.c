/* Opens a SOURCE of sweeps, and cuts it as its options say. */
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/rng_core.h"
#include "base/vector.h"
#include "channel/labelled/readers.h"
#include "channel/labelled/stored.h"
#include "channel/source.h"
#include "dsp/estimate/codebook.h"
#include "formats/arrays.h"
#include "formats/codebook_file.h"
#include "formats/file.h"
#include "formats/json.h"
#include "formats/npz.h"
#include "methods/codebook_source.h"
#include "methods/lidar/data.h"
#include "methods/sweeps/set.h"

#define USUAL_FLOOR_DB (-92.0)
#define WIDEST_DB 500.0f /* of a power from the floor */

typedef struct {
    br_arena arena;
    br_spec spec;
    const br_monitor *monitor;
    double floor_db, own_floor_db;
    br_sweeps *set;
} sweeps_reader;

static bool is_layout(const char *path)
{
    return br_npz_has(path, "power_db");
}

static bool is_deepsense(const char *path)
{
    br_labelled_reader labelled = {.spec.path = path};
    const bool found = br_is_deepsense(&labelled);
    br_arena_free(&labelled.arena);
    return found;
}

static bool is_table(const char *path)
{
    return br_has_suffix(path, ".csv") || br_has_suffix(path, ".tsv");
}

bool br_names_sweeps(const char *source)
{
    br_arena arena = {0};
    br_spec spec;
    const bool found = !br_spec_parse(source, &arena, &spec, &(br_error){0}) &&
                       (br_spec_text(&spec, "as") || is_layout(spec.path) || is_table(spec.path) ||
                        br_is_stored_labelled(spec.path) || is_deepsense(spec.path));
    br_arena_free(&arena);
    return found;
}

/* An array of `count` numbers, in the arena; NULL if the file lacks it. */
static br_status read_optional(const char *path, const char *name, size_t count, br_arena *arena,
                               double **values, br_error *err)
{
    br_tensor array = {0};
    *values = NULL;
    if (!br_npz_has(path, name))
        return BR_OK;
    br_status status = br_array_read_as(path, name, BR_F64, &array, err);
    if (!status && br_tensor_count(&array) != count)
        status = br_fail(err, BR_INPUT, "`%s` has %zu entries, not %zu", name,
                         br_tensor_count(&array), count);
    if (!status && array.rank == 2 && count > 4 && array.shape[0] == 2 && array.shape[1] > 1)
        status = br_fail(err, BR_INPUT, "`%s` is [2, %zu]; transpose it, to a row for each sweep",
                         name, array.shape[1]);
    if (!status && (*values = BR_NEW(arena, double, count)))
        memcpy(*values, array.data, count * sizeof **values);
    br_tensor_free(&array);
    return status ? status : br_arena_check(arena, err);
}

static br_status read_candidates(const char *path, br_arena *arena, br_sweep_book *book,
                                 br_error *err)
{
    double *marks;
    if (read_optional(path, "candidate", book->count, arena, &marks, err))
        return err->status;
    for (size_t beam = 0; beam < book->count; beam++)
        book->candidate[beam] = !marks || marks[beam] != 0;
    return br_sweep_candidates(book) ? BR_OK : br_fail(err, BR_INPUT, "no beam is a candidate");
}

br_status br_sweep_book_of(const br_codebook *codebook, br_arena *arena, br_sweep_book *book,
                           br_error *err)
{
    const size_t count = codebook->count, elements = codebook->elements;
    if (!codebook->weights)
        return br_fail(err, BR_INPUT,
                       "a beam book holds a chip's codes, whose patterns are not known; train on "
                       "sweeps that were measured through it");
    if (count < 2 || count > BR_MAX_SWEEP_BEAMS || elements < 2)
        return br_fail(err, BR_INPUT, "its weights are not [beams, elements], with 2 to %d beams",
                       BR_MAX_SWEEP_BEAMS);
    *book = (br_sweep_book){count, BR_NEW(arena, uint8_t, count),
                            BR_NEW(arena, br_cf, count * elements), .geometry = {elements, 1, 0.5}};
    if (br_arena_check(arena, err))
        return err->status;
    memset(book->candidate, 1, count);
    for (size_t beam = 0; beam < count; beam++) {
        const br_cf *given = codebook->weights + beam * elements;
        const float peak = br_power(given[br_strongest(given, elements)]);
        br_scale(book->weights + beam * elements, given, 1 / sqrtf(peak * (float)elements),
                 elements);
    }
    return BR_OK;
}

br_status br_sweep_book_read(const char *text, br_codebook_request request, br_arena *arena,
                             br_sweep_book *book, br_error *err)
{
    br_arena scratch = {0};
    br_codebook codebook;
    const char *path;
    const bool failed = br_codebook_source_parse(text, &scratch, &path, &request, err) ||
                        br_codebook_read(path, &request, &scratch, &codebook, err) ||
                        br_sweep_book_of(&codebook, arena, book, err) ||
                        read_candidates(path, arena, book, err);
    br_arena_free(&scratch);
    return failed ? err->status : BR_OK;
}

static br_status read_annotations(sweeps_reader *self, br_error *err)
{
    br_sweeps *set = self->set;
    const char *path = self->spec.path;
    const size_t beams = set->book.count;
    double *groups, *positions;
    if (read_optional(path, "group", set->count, &self->arena, &groups, err) ||
        read_optional(path, "position", 2 * set->count, &self->arena, &positions, err) ||
        (br_npz_has(path, "weights")
             ? br_sweep_book_read(path, (br_codebook_request){0}, &set->arena, &set->book, err)
             : read_candidates(path, &self->arena, &set->book, err)))
        return err->status;
    if (set->book.count != beams)
        return br_fail(err, BR_INPUT, "it has the powers of %zu beams and the weights of %zu",
                       beams, set->book.count);
    for (size_t row = 0; groups && row < set->count; row++) {
        if (!(groups[row] >= 0 && groups[row] <= INT32_MAX) || groups[row] != floor(groups[row]))
            return br_fail(err, BR_INPUT, "the group of sweep %zu is no whole number from 0", row);
        set->group[row] = (int32_t)groups[row];
    }
    if (positions)
        memcpy(set->position, positions, 2 * set->count * sizeof *positions);
    return BR_OK;
}

static br_status read_layout(sweeps_reader *self, br_error *err)
{
    br_tensor power = {0};
    br_status status = br_array_read_as(self->spec.path, "power_db", BR_F32, &power, err);
    if (!status && power.rank != 2)
        status = br_fail(err, BR_INPUT, "`power_db` is not [samples, beams]");
    if (!status)
        status = br_sweeps_create(power.shape[0], power.shape[1], &self->set, err);
    if (!status)
        memcpy(self->set->power, power.data, br_tensor_bytes(&power));
    br_tensor_free(&power);
    return status ? status : read_annotations(self, err);
}

static br_status read_table(sweeps_reader *self, br_error *err)
{
    const char *unit = br_spec_text(&self->spec, "unit");
    const bool linear = unit && !strcmp(unit, "linear");
    if (unit && !linear && strcmp(unit, "db") != 0 && strcmp(unit, "dB") != 0)
        return br_fail(err, BR_INPUT, "unit=%s: the units are db and linear", unit);
    if (br_sweeps_read_csv(self->spec.path, self->monitor, &self->set, err))
        return err->status;
    bool fractions = true;
    for (size_t i = 0; i < self->set->count * self->set->book.count; i++) {
        float *power = &self->set->power[i];
        if (linear && *power < 0)
            return br_fail(err, BR_INPUT, "it holds a negative power, so its unit is not linear");
        fractions &= !(*power < 0 || *power > 2);
        *power = linear ? (float)br_db(*power) : *power;
    }
    return fractions && !unit ? br_fail(err, BR_INPUT,
                                        "no power is below 0 or above 2, so they may not be in "
                                        "dB; add unit=linear or unit=db")
                              : BR_OK;
}

static br_status take_labelled(sweeps_reader *self, const br_labelled_set *from, br_error *err)
{
    const br_coverage *coverage = &from->coverage;
    const size_t beams = br_coverage_pairs(coverage);
    if (!from->gains)
        return br_fail(err, BR_INPUT, "it has each sample's best beam, but no powers");
    if (br_sweeps_create(from->count, beams, &self->set, err))
        return err->status;
    br_sweeps *set = self->set;
    set->origin = br_arena_printf(&set->arena, "%s", from->origin);
    for (size_t i = 0; i < from->count * beams; i++)
        set->power[i] = 20 * log10f(from->gains[i]);
    for (size_t row = 0; row < from->count; row++) {
        set->group[row] = from->drive[row] < 0 ? 0 : from->drive[row];
        memcpy(set->position + 2 * row, from->position + 3 * row, 2 * sizeof(double));
    }
    if (coverage->arrays[BR_TX].columns) {
        memcpy(set->book.dft, coverage->beams, sizeof set->book.dft);
        self->floor_db = self->own_floor_db;
    }
    return br_arena_check(&set->arena, err);
}

static br_status read_labelled(sweeps_reader *self, br_error *err)
{
    static const char *const keys[] = {"scenario", "position"};
    const char *name = self->spec.path;
    for (size_t i = 0; name && i < BR_COUNT(keys); i++) {
        const char *value = br_spec_text(&self->spec, keys[i]);
        name = value ? br_arena_printf(&self->arena, "%s,%s=%s", name, keys[i], value) : name;
    }
    br_labelled_set *labelled = NULL;
    const bool failed = br_arena_check(&self->arena, err) ||
                        br_labelled_load((br_texts){1, &name}, self->monitor, &labelled, err) ||
                        take_labelled(self, labelled, err);
    br_labelled_destroy(labelled);
    return failed ? err->status : BR_OK;
}

/* A run surveys each frame's channel, which gives the power of every DFT beam. */
static br_status sweep_channels(sweeps_reader *self, const br_source *source, br_error *err)
{
    const br_source_info *info = br_source_describe(source);
    const br_channel_form form = {info->array, 1, true};
    const size_t n = br_elements(info->array);
    if (!n)
        return br_fail(err, BR_INPUT, "it holds channels, but not those that a run measured");
    if (br_source_check_form(source, &form, err) ||
        br_sweeps_create(info->users, n, &self->set, err))
        return err->status;
    br_sweeps *set = self->set;
    br_cf *channel = BR_NEW(&set->arena, br_cf, n), *beams = BR_NEW(&set->arena, br_cf, n * n);
    if (br_arena_check(&set->arena, err))
        return err->status;
    br_dft_codebook(info->array, info->array.columns, info->array.rows, beams);
    set->book = (br_sweep_book){n, set->book.candidate, beams, info->array, {n, 1}};
    for (size_t row = 0; row < set->count; row++) {
        br_source_fill(source, &form, row, 1, NULL, channel);
        for (size_t beam = 0; beam < n; beam++)
            set->power[row * n + beam] =
                (float)br_db(br_power(br_dot(beams + beam * n, channel, n)));
    }
    self->floor_db = self->own_floor_db;
    return BR_OK;
}

static br_status read_run(sweeps_reader *self, br_error *err)
{
    const char *file = br_arena_printf(&self->arena, "%s/summary.json", self->spec.path);
    if (!file || !br_is_file(file))
        return br_fail(err, BR_INPUT,
                       "it holds no sweeps. They are in an .npz file with `power_db`, a CSV file, "
                       "DeepSense's files, a collected set or a run folder");
    br_source *source = NULL;
    json_t *summary = NULL;
    const bool failed = br_json_read(file, &summary, err) ||
                        br_source_open(self->spec.path, NULL, &source, err) ||
                        sweep_channels(self, source, err);
    if (!failed)
        self->set->origin =
            br_arena_printf(&self->set->arena, "%s", br_json_string(summary, "origin", "replay"));
    json_decref(summary);
    br_source_destroy(source);
    return failed ? err->status : br_arena_check(&self->set->arena, err);
}

static br_status read_any(sweeps_reader *self, br_error *err)
{
    const char *path = self->spec.path, *as = br_spec_text(&self->spec, "as");
    if (as && strcmp(as, "sweeps") != 0)
        return br_fail(err, BR_INPUT, "as=%s: the only form is as=sweeps", as);
    if (strncmp(path, "scene:", 6) != 0 && access(path, F_OK))
        return br_fail(err, BR_INPUT, "%s", strerror(errno));
    if (is_layout(path))
        return read_layout(self, err);
    if (br_is_stored_labelled(path) || is_deepsense(path))
        return read_labelled(self, err);
    return is_table(path) ? read_table(self, err) : read_run(self, err);
}

/* Each stretch of one group is known by its powers. */
static void take_fingerprints(br_sweeps *set)
{
    const size_t beams = set->book.count;
    for (size_t first = 0, end; first < set->count; first = end) {
        uint64_t hash = 0;
        for (end = first; end < set->count && set->group[end] == set->group[first]; end++)
            for (const float *p = set->power + end * beams; p < set->power + (end + 1) * beams; p++)
                hash = br_rng_bits_at(hash, fabsf(*p) < 1e6f ? (uint64_t)lrintf(16 * *p) : 0);
        for (size_t row = first; row < end; row++)
            set->fingerprint[row] = (uint32_t)hash;
    }
}

/* A missed probe is scored by the floor, so that must not be one that the readings rule out. */
static br_status check_floor(sweeps_reader *self, br_error *err)
{
    const br_sweeps *set = self->set;
    size_t missed = 0, under = 0;
    for (size_t row = 0; row < set->count; row++) {
        float peak = -INFINITY;
        for (size_t i = row * set->book.count; i < (row + 1) * set->book.count; i++) {
            peak = set->power[i] > peak ? set->power[i] : peak;
            missed += isnan(set->power[i]) != 0;
        }
        under += isfinite(peak) && peak < 0;
    }
    if (missed && under > set->count / 2 && self->floor_db == USUAL_FLOOR_DB &&
        !br_spec_text(&self->spec, "floor"))
        return br_fail(err, BR_INPUT,
                       "it has missed probes, and most sweeps peak under the noise floor of %g; "
                       "state the receiver's own with floor=DB after the source",
                       self->floor_db);
    return BR_OK;
}

static br_status refer_to_floor(sweeps_reader *self, br_error *err)
{
    br_sweeps *set = self->set;
    if (br_spec_number(&self->spec, "floor", "dB", -300, 300, &self->floor_db, err))
        return err->status;
    for (size_t i = 0; i < set->count * set->book.count; i++) {
        const float power = set->power[i] - (float)self->floor_db;
        if (power > WIDEST_DB)
            return br_fail(err, BR_INPUT, "sweep %zu has a power of %g, which cannot be in dB",
                           i / set->book.count, set->power[i]);
        set->power[i] = power >= -WIDEST_DB ? power : NAN;
    }
    return check_floor(self, err);
}

static br_status limit_candidates(sweeps_reader *self, br_error *err)
{
    br_sweep_book *book = &self->set->book;
    size_t first = 0, end = SIZE_MAX;
    if (br_spec_range(&self->spec, "candidates", &first, &end, err))
        return err->status;
    for (size_t beam = 0; beam < book->count; beam++)
        book->candidate[beam] &= beam >= first && beam < end;
    return br_sweep_candidates(book) ? BR_OK : br_fail(err, BR_INPUT, "no beam is a candidate");
}

/* `range` counts among the samples of the groups, and `every` among those of the range. */
static br_status cut(sweeps_reader *self, br_error *err)
{
    br_sweeps *set = self->set;
    size_t low = 0, high = SIZE_MAX, first = 0, end = SIZE_MAX, every = 1;
    bool *marks = BR_NEW(&self->arena, bool, set->count);
    if (br_arena_check(&self->arena, err) ||
        br_spec_range(&self->spec, "groups", &low, &high, err) ||
        br_spec_range(&self->spec, "range", &first, &end, err) ||
        br_spec_size(&self->spec, "every", 1, 1000000000, &every, err) ||
        br_spec_finish(&self->spec, err))
        return err->status;
    const size_t all = set->count;
    int32_t lowest = INT32_MAX, highest = 0;
    for (size_t row = 0, place = 0; row < all; row++) {
        const int32_t group = set->group[row];
        lowest = group < lowest ? group : lowest;
        highest = group > highest ? group : highest;
        if ((size_t)group < low || (size_t)group >= high)
            continue;
        marks[row] = place >= first && place < end && (place - first) % every == 0;
        place++;
    }
    br_sweeps_keep(set, marks);
    return set->count ? BR_OK
                      : br_fail(err, BR_INPUT,
                                "no sweep is selected, of the %zu in its groups %d to %d; A:B "
                                "means A to B-1",
                                all, lowest, highest);
}

static br_status open_one(const char *name, double pnr_db, const br_monitor *monitor,
                          br_sweeps **out, br_error *err)
{
    sweeps_reader self = {.monitor = monitor, .floor_db = USUAL_FLOOR_DB, .own_floor_db = -pnr_db};
    bool failed = br_spec_parse(name, &self.arena, &self.spec, err) || read_any(&self, err);
    if (!failed && self.set) {
        take_fingerprints(self.set);
        failed = refer_to_floor(&self, err) || limit_candidates(&self, err) || cut(&self, err);
    }
    const char *path = self.spec.path;
    if (failed && (!path || strncmp(err->message, path, strlen(path)) != 0))
        br_error_prefix(err, "%s", name);
    *out = self.set;
    br_arena_free(&self.arena);
    return failed ? err->status : BR_OK;
}

br_status br_sweeps_load(br_texts sources, double pnr_db, const br_monitor *monitor,
                         br_sweeps **out, br_error *err)
{
    br_arena arena = {0};
    br_sweeps **sets = BR_NEW(&arena, br_sweeps *, sources.count);
    br_status status = br_arena_check(&arena, err);
    for (size_t i = 0; !status && i < sources.count; i++)
        status = open_one(sources.items[i], pnr_db, monitor, &sets[i], err);
    if (!status)
        status = br_sweeps_join(sets, sources.count, out, err);
    for (size_t i = 0; sets && i < sources.count; i++)
        br_sweeps_destroy(sets[i]);
    br_arena_free(&arena);
    return status;
}
