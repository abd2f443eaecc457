#include "methods/train/split.h"

#include <stdlib.h>
#include <string.h>

#include "base/rng_core.h"
#include "channel/spec.h"
#include "formats/csv.h"
#include "formats/file.h"

/* The bits of a sample's fingerprint that depend on its position alone. */
#define POSITION_BITS ((INT64_C(1) << 40) - 1)
#define UNLISTED (-1)

static int64_t position_fingerprint(const double position[3])
{
    uint64_t hash = 0;
    for (size_t axis = 0; axis < 3; axis++)
        hash = br_rng_bits_at(hash, (uint64_t)llrint(1e4 * position[axis]));
    return (int64_t)hash & POSITION_BITS;
}

static int64_t view_fingerprint(const br_labelled_set *set, size_t row)
{
    const size_t cells = br_coverage_cells(&set->coverage);
    /* A parked vehicle has one position, and differs from sample to sample in what it sees. */
    uint64_t seen = 0;
    for (size_t i = 0; i < cells; i++)
        seen += set->grid[row * cells + i] ? i : 0;
    const int64_t rest = (int64_t)br_rng_bits_at((uint64_t)set->best[row], seen);
    return position_fingerprint(set->position + 3 * row) | (rest & ~POSITION_BITS);
}

/* With no scan, only their measured gains tell two passes of one place apart. */
int64_t br_sample_fingerprint(const br_labelled_set *set, size_t row)
{
    const int64_t view = view_fingerprint(set, row);
    if (br_coverage_cells(&set->coverage) || !set->gains || strcmp(set->origin, "hardware") != 0)
        return view;
    const size_t pairs = br_coverage_pairs(&set->coverage);
    uint64_t hash = 0;
    for (size_t i = row * pairs; i < (row + 1) * pairs; i++) {
        uint32_t bits;
        memcpy(&bits, &set->gains[i], sizeof bits);
        hash = br_rng_bits_at(hash, bits);
    }
    return view ^ ((int64_t)hash & ~POSITION_BITS);
}

br_user_id *br_sample_ids(const br_labelled_set *set, br_arena *arena)
{
    br_user_id *ids = BR_NEW(arena, br_user_id, set->count);
    for (size_t row = 0; ids && row < set->count; row++)
        ids[row] =
            (br_user_id){.index = (int64_t)row, .fingerprint = br_sample_fingerprint(set, row)};
    return ids;
}

/* Every row is in the test, and is a place of its own. */
static br_split create(size_t count, br_arena *arena)
{
    br_split split = {arena, .test = BR_NEW(arena, bool, count),
                      .places = BR_NEW(arena, size_t, count),
                      .fingerprints = BR_NEW(arena, int64_t, count), .compared_bits = ~INT64_C(0)};
    split.count = split.place_count = arena->failed ? 0 : count;
    for (size_t row = 0; row < split.count; row++) {
        split.test[row] = true;
        split.places[row] = row;
    }
    return split;
}

br_split br_split_users(const br_channel_set *set, br_arena *arena)
{
    const br_split split = create(set->count, arena);
    for (size_t row = 0; row < split.count; row++)
        split.fingerprints[row] = set->users[row].fingerprint;
    return split;
}

br_split br_split_samples(const br_labelled_set *set, br_arena *arena)
{
    int64_t *without_gains = BR_NEW(arena, int64_t, set->count);
    br_split split = create(set->count, arena);
    split.without_gains = without_gains;
    for (size_t row = 0; row < split.count; row++) {
        split.fingerprints[row] = br_sample_fingerprint(set, row);
        without_gains[row] = view_fingerprint(set, row);
    }
    return split;
}

static size_t count_users(br_source *const *sources, size_t count)
{
    size_t users = 0;
    for (size_t s = 0; s < count; s++)
        users += br_source_describe(sources[s])->users;
    return users;
}

br_split br_split_drives(const br_user_sequence *users, br_arena *arena)
{
    br_source *const *sources = users->sources;
    br_split split = create(count_users(sources, users->source_count), arena);
    split.compared_bits = POSITION_BITS;
    split.place_count = 0;
    for (size_t s = 0, row = 0; row < split.count; s++)
        for (size_t u = 0; u < br_source_describe(sources[s])->users; u++, row++) {
            const br_user *user = br_source_user(sources[s], u);
            const float *at = user->position;
            split.place_count += !u || user->drive != br_source_user(sources[s], u - 1)->drive;
            split.places[row] = split.place_count - 1;
            split.fingerprints[row] = position_fingerprint((double[]){at[0], at[1], at[2]});
        }
    return split;
}

static bool in_held_half(const br_visit *visit, br_rng rng)
{
    const bool drives = br_source_describe(visit->source)->scene;
    const size_t place = drives ? br_visit_user(visit)->drive : visit->user;
    rng = br_rng_fork(rng, place / 2);
    return br_rng_below(&rng, 2) == place % 2;
}

br_status br_split_half(br_user_sequence *users, uint64_t seed, br_error *err)
{
    br_arena scratch = {0};
    br_visit *others = BR_NEW(&scratch, br_visit, users->count);
    if (br_arena_check(&scratch, err))
        return err->status;
    const br_rng rng = br_rng_stream(seed, "users");
    users->apart = 0;
    for (size_t i = 0; i < users->count; i++)
        if (in_held_half(&users->visits[i], rng))
            users->visits[users->apart++] = users->visits[i];
        else
            others[i - users->apart] = users->visits[i];
    memcpy(users->visits + users->apart, others, (users->count - users->apart) * sizeof *others);
    br_arena_free(&scratch);
    br_user_sequence_play(users, users->count, false);
    return BR_OK;
}

/* A user of one source. The key comes first, so that ascending() sorts by it. */
typedef struct {
    int64_t key;
    size_t user;
} keyed_user;

static int ascending(const void *a, const void *b)
{
    const int64_t x = *(const int64_t *)a, y = *(const int64_t *)b;
    return (x > y) - (x < y);
}

/* Finds in a run's frames.csv the position at which each channel was measured. */
typedef struct {
    const keyed_user *users; /* sorted, with their rows of channels.npy as keys */
    size_t count;
    int64_t *positions; /* [count] */
} position_reader;

static br_status read_index(const char *heading, const char *text, int64_t *index, br_error *err)
{
    char *end;
    const double value = strtod(text, &end);
    if (end == text || *end || !(value >= 0 && value < 0x1p53) || value != floor(value))
        return br_fail(err, BR_INPUT, "%s '%.60s' is not a whole number", heading, text);
    *index = (int64_t)value;
    return BR_OK;
}

static const br_csv_wanted position_columns[] = {{.heading = "channel_row"},
                                                 {.heading = "position"}};

static br_status read_row(void *user, const char *const *cells, br_error *err)
{
    position_reader *self = user;
    if (!*cells[0]) /* a frame with a fault has no channel */
        return BR_OK;
    int64_t row = 0, position = 0;
    if (read_index("channel_row", cells[0], &row, err) ||
        read_index("position", cells[1], &position, err))
        return err->status;
    const keyed_user *found = bsearch(&row, self->users, self->count, sizeof *found, ascending);
    if (found)
        self->positions[found - self->users] = position;
    return BR_OK;
}

/* A channel that frames.csv does not list, as after a crash, takes the position before it. */
static br_status key_by_position(const char *path, keyed_user *users, size_t count, br_arena *arena,
                                 br_error *err)
{
    position_reader self = {users, count, .positions = BR_NEW(arena, int64_t, count)};
    if (br_arena_check(arena, err))
        return err->status;
    qsort(users, count, sizeof *users, ascending);
    for (size_t i = 0; i < count; i++)
        self.positions[i] = UNLISTED;
    if (br_csv_scan(path, position_columns, BR_COUNT(position_columns), read_row, &self, err))
        return err->status;
    for (size_t i = 0; i < count; i++)
        users[i].key = self.positions[i] != UNLISTED ? self.positions[i] : i ? users[i - 1].key : 0;
    return BR_OK;
}

/* Numbers the places of a source whose users start at row `first`. */
static br_status add_places(br_split *split, const br_source *source, size_t first, br_error *err)
{
    const br_source_info *info = br_source_describe(source);
    br_spec spec;
    if (br_spec_parse(info->name, split->arena, &spec, err))
        return err->status;
    const char *table = br_arena_printf(split->arena, "%s/frames.csv", spec.path);
    keyed_user *users = BR_NEW(split->arena, keyed_user, info->users);
    if (br_arena_check(split->arena, err))
        return err->status;
    for (size_t u = 0; u < info->users; u++) {
        const br_user *user = br_source_user(source, u);
        users[u] = (keyed_user){info->scene ? (int64_t)user->drive : (int64_t)user->index, u};
    }
    if (br_is_file(table) && key_by_position(table, users, info->users, split->arena, err))
        return err->status;
    qsort(users, info->users, sizeof *users, ascending);
    for (size_t i = 0; i < info->users; i++) {
        split->place_count += i == 0 || users[i].key != users[i - 1].key;
        split->places[first + users[i].user] = split->place_count - 1;
    }
    return BR_OK;
}

static void hold_quarter(size_t *places, size_t count, br_rng *rng, bool *held)
{
    for (size_t left = count; count > 1 && count - left < (count + 3) / 4; left--) {
        const size_t pick = rng ? br_rng_below(rng, left) : left - 1;
        held[places[pick]] = true;
        places[pick] = places[left - 1];
    }
}

static br_status hold_quarters(br_split *split, br_source *const *sources, size_t count,
                               br_rng *rng, br_error *err)
{
    size_t *own = BR_NEW(split->arena, size_t, split->count), lone_count = 0;
    size_t *lone = BR_NEW(split->arena, size_t, count);
    bool *held = BR_NEW(split->arena, bool, split->count); /* by place */
    if (br_arena_check(split->arena, err))
        return err->status;
    split->place_count = 0;
    for (size_t s = 0; s < count; s++) {
        const size_t first = split->place_count;
        if (add_places(split, sources[s], count_users(sources, s), err))
            return err->status;
        for (size_t place = first; place < split->place_count; place++)
            own[place - first] = place;
        hold_quarter(own, split->place_count - first, rng, held);
        if (split->place_count - first == 1)
            lone[lone_count++] = first;
    }
    hold_quarter(lone, lone_count, rng, held);
    for (size_t row = 0; row < split->count; row++)
        split->test[row] = held[split->places[row]];
    return BR_OK;
}

br_status br_split_quarter(const char *const *names, size_t count, br_geometry geometry,
                           br_rng *rng, br_pool *pool, br_arena *arena, br_channel_set **all,
                           br_split *split, br_error *err)
{
    br_source **sources = BR_NEW(arena, br_source *, count);
    if (br_arena_check(arena, err))
        return err->status;
    br_status status = br_channel_set_open(names, count, geometry, pool, sources, all, err);
    if (!status) {
        *split = br_split_users(*all, arena);
        status = hold_quarters(split, sources, count, rng, err);
    }
    for (size_t s = 0; s < count; s++)
        br_source_destroy(sources[s]);
    return status;
}

size_t br_split_exclude(br_split *split, const br_user_id *users, size_t count)
{
    int64_t *known = BR_NEW(split->arena, int64_t, count);
    bool *seen = BR_NEW(split->arena, bool, split->place_count);
    if (split->arena->failed)
        return 0;
    for (size_t i = 0; i < count; i++)
        known[i] = users[i].fingerprint & split->compared_bits;
    qsort(known, count, sizeof *known, ascending);
    for (size_t row = 0; row < split->count; row++)
        if (bsearch(&split->fingerprints[row], known, count, sizeof *known, ascending) ||
            (split->without_gains &&
             bsearch(&split->without_gains[row], known, count, sizeof *known, ascending)))
            seen[split->places[row]] = true;
    size_t rows = 0;
    for (size_t row = 0; row < split->count; row++)
        if (seen[split->places[row]]) {
            split->test[row] = false;
            rows++;
        }
    return rows;
}

size_t br_split_exclude_model(br_split *split, const br_beam_model *model)
{
    return model ? br_split_exclude(split, model->users, model->user_count) : 0;
}

size_t br_split_test_count(const br_split *split)
{
    size_t count = 0;
    for (size_t row = 0; row < split->count; row++)
        count += split->test[row];
    return count;
}

br_status br_split_test_channels(const br_split *split, const br_channel_set *set,
                                 br_channel_set **out, br_error *err)
{
    if (br_arena_check(split->arena, err))
        return err->status;
    return br_channel_set_marked(set, split->test, true, out, err);
}

br_status br_split_test_samples(const br_split *split, const br_labelled_set *set,
                                br_labelled_set **out, br_error *err)
{
    size_t *rows = BR_NEW(split->arena, size_t, split->count), count = 0;
    if (br_arena_check(split->arena, err))
        return err->status;
    for (size_t row = 0; row < split->count; row++)
        if (split->test[row])
            rows[count++] = row;
    return br_labelled_select(set, rows, count, out, err);
}

void br_split_test_visits(const br_split *split, br_user_sequence *users)
{
    size_t kept = 0, apart = 0;
    for (size_t i = 0; i < users->count; i++)
        if (split->test[users->visits[i].row]) {
            users->visits[kept++] = users->visits[i];
            apart += i < users->apart;
        }
    users->count = kept;
    users->apart = apart;
    br_user_sequence_play(users, kept, false);
}
