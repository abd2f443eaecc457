/* DeepMIMO v4: <key>_t<set>_tx<point>_r<set>, a [users, paths] matrix for each quantity, padded
 * with NaN. A set's number is not its base station's, which is in its name. */
#include <stdlib.h>
#include <string.h>

#include "channel/datasets/deepmimo.h"
#include "formats/arrays.h"
#include "formats/file.h"
#include "formats/json.h"

#define INTERACTIONS BR_PATH_FIELDS /* 0 marks the direct path */
#define KEYS (BR_PATH_FIELDS + 1)
#define MAX_SETS 1000

static const char *const keys[KEYS] = {
    [BR_PATH_PHASE] = "phase",
    [BR_PATH_DELAY] = "delay",
    [BR_PATH_POWER] = "power",
    [BR_PATH_ARRIVAL_AZIMUTH] = "aoa_az",
    [BR_PATH_ARRIVAL_ZENITH] = "aoa_el",
    [BR_PATH_DEPARTURE_AZIMUTH] = "aod_az",
    [BR_PATH_DEPARTURE_ZENITH] = "aod_el",
    [INTERACTIONS] = "inter",
};

typedef struct {
    size_t number, set, point;
} transmit_point;

typedef struct {
    size_t set, users;
} user_set;

typedef struct {
    transmit_point transmitters[BR_MAX_STATIONS];
    user_set user_sets[BR_MAX_GRIDS]; /* their users are numbered on, from one to the next */
    size_t transmitter_count, user_set_count;
} v4_layout;

/* The file of a key in whichever form is there; else the name that it would have. */
static void find_file(const br_deepmimo *self, const char *key, const transmit_point *from,
                      size_t set, char path[PATH_MAX])
{
    static const char *const forms[] = {"mat", "npy", "npz"};
    for (size_t i = 0; i == 0 || (i < BR_COUNT(forms) && !br_is_file(path)); i++)
        snprintf(path, PATH_MAX, "%s/%s_t%03zu_tx%03zu_r%03zu.%s", self->folder->path, key,
                 from->set, from->point, set, forms[i]);
}

/* The wanted rows and first columns of a matrix, which is whole in memory only for a moment. */
static br_status read_part(const br_deepmimo *self, const char *key, const transmit_point *from,
                           const user_set *to, size_t first, br_tensor *part, br_error *err)
{
    char path[PATH_MAX];
    br_tensor whole;
    find_file(self, key, from, to->set, path);
    if (br_array_read_as(path, key, BR_F32, &whole, err))
        return err->status;
    const bool fits = whole.rank == 2 && whole.shape[0] == to->users;
    const size_t width = part->shape[1];
    for (size_t row = 0; fits && row < part->shape[0]; row++) {
        const float *stored = (const float *)whole.data + (first + row) * whole.shape[1];
        for (size_t i = 0; i < width; i++)
            ((float *)part->data)[row * width + i] = i < whole.shape[1] ? stored[i] : NAN;
    }
    br_tensor_free(&whole);
    if (!fits)
        return br_fail(err, BR_INPUT, "%s: not a matrix of the %zu users that params.json gives",
                       path, to->users);
    return BR_OK;
}

static br_status add_user(const br_deepmimo *self, const br_tensor *parts, size_t row, br_user user,
                          br_error *err)
{
    br_traced_ray rays[BR_MAX_PATHS];
    size_t count = 0;
    user.sight = BR_SIGHT_BLOCKED;
    for (size_t i = 0, width = parts[0].shape[1]; i < width; i++) {
        double path[KEYS];
        for (size_t key = 0; key < KEYS; key++)
            path[key] = ((const float *)parts[key].data)[row * width + i];
        if (isnan(path[BR_PATH_POWER]))
            continue;
        rays[count++] = br_deepmimo_ray(self, path);
        if (path[INTERACTIONS] == 0)
            user.sight = BR_SIGHT_CLEAR;
    }
    memcpy(user.position, (const float *)parts[KEYS].data + 3 * row, sizeof user.position);
    return br_store_rays(self->source, &user, rays, count, err);
}

/* `base` is the index of the set's first user. */
static br_status read_set(const br_deepmimo *self, const transmit_point *from, const user_set *to,
                          size_t base, br_error *err)
{
    const br_source *source = self->source;
    const size_t first = br_max_size(source->first, base);
    const size_t end = br_min_size(source->end, base + to->users);
    if (first >= end)
        return BR_OK;
    br_tensor parts[KEYS + 1] = {0}; /* the last holds positions */
    br_status status = BR_OK;
    for (size_t key = 0; !status && key <= KEYS; key++) {
        const size_t shape[] = {end - first, key < KEYS ? source->options.paths : 3};
        status = br_tensor_create(BR_F32, 2, shape, &parts[key], err);
        if (!status)
            status = read_part(self, key < KEYS ? keys[key] : "rx_pos", from, to, first - base,
                               &parts[key], err);
    }
    for (size_t index = first; !status && index < end; index++)
        status = add_user(self, parts, index - first, br_plain_user(index, from->number), err);
    for (size_t key = 0; key <= KEYS; key++)
        br_tensor_free(&parts[key]);
    return status;
}

static br_status read_station(br_deepmimo *self, size_t station, br_error *err)
{
    const v4_layout *sets = self->layout;
    const transmit_point *from = sets->transmitters;
    while (from->number != station)
        from++;
    for (size_t i = 0, base = 0; i < sets->user_set_count; base += sets->user_sets[i++].users)
        if (read_set(self, from, &sets->user_sets[i], base, err))
            return err->status;
    return BR_OK;
}

/* The files do not give a grid's shape, but a row ends where its users stop moving one way. */
static br_status find_grid(br_deepmimo *self, const transmit_point *from, const user_set *to,
                           br_error *err)
{
    br_tensor positions;
    if (br_tensor_create(BR_F32, 2, (size_t[]){to->users, 2}, &positions, err))
        return err->status;
    br_status status = read_part(self, "rx_pos", from, to, 0, &positions, err);
    const br_cf *at = positions.data; /* x + j y */
    size_t length = br_min_size(2, to->users);
    while (length < to->users && crealf((at[length] - at[length - 1]) * conjf(at[1] - at[0])) > 0)
        length++;
    br_tensor_free(&positions);
    self->grids[self->grid_count++] = (br_user_grid){to->users / length, length};
    if (!status && to->users % length)
        status = br_fail(err, BR_INPUT, "its users do not lie row by row; use range=");
    return status;
}

/* A set of one point takes the number in its name. If any has none, all count from 1 in order. */
static void number_transmitters(v4_layout *sets)
{
    bool named = true;
    for (size_t i = 0; i < sets->transmitter_count; i++) {
        named &= sets->transmitters[i].number != BR_ALL_STATIONS;
        for (size_t j = 0; j < i; j++)
            named &= sets->transmitters[i].number != sets->transmitters[j].number;
    }
    for (size_t i = 0; !named && i < sets->transmitter_count; i++)
        sets->transmitters[i].number = i + 1;
}

static void add_set(v4_layout *sets, const json_t *set, size_t id)
{
    const size_t points = (size_t)br_clamp(br_json_number(set, "num_points", 0), 0, 1e9);
    const char *digits = strpbrk(br_json_string(set, "name", ""), "0123456789");
    const size_t number = digits ? strtoul(digits, NULL, 10) : BR_ALL_STATIONS;
    if (json_is_true(json_object_get(set, "is_tx"))) {
        for (size_t point = 0; point < points && sets->transmitter_count < BR_MAX_STATIONS; point++)
            sets->transmitters[sets->transmitter_count++] = (transmit_point){number, id, point};
    } else if (points && sets->user_set_count < BR_MAX_GRIDS) {
        sets->user_sets[sets->user_set_count++] = (user_set){id, points};
    }
}

static br_status read_params(const br_deepmimo *self, v4_layout *sets, br_error *err)
{
    const char *path = self->params_path;
    json_t *params;
    if (br_json_read(path, &params, err))
        return err->status;
    self->source->info.carrier =
        br_json_number(json_object_get(params, "rt_params"), "frequency", 0);
    for (size_t id = 0; id < MAX_SETS; id++) {
        char key[32];
        snprintf(key, sizeof key, "txrx_set_%zu", id);
        add_set(sets, json_object_get(json_object_get(params, "txrx_sets"), key), id);
    }
    json_decref(params);
    number_transmitters(sets);
    if (!sets->transmitter_count || !sets->user_set_count)
        return br_fail(err, BR_INPUT, "%s: 'txrx_sets' lists no base stations and users", path);
    return BR_OK;
}

static br_status survey(br_deepmimo *self, bool with_grids, br_error *err)
{
    self->source->info.kind = "DeepMIMO v4";
    v4_layout *sets = self->layout = BR_NEW(&self->source->arena, v4_layout, 1);
    if (!sets)
        return br_arena_check(&self->source->arena, err);
    if (read_params(self, sets, err))
        return err->status;
    self->stated_stations = (double)sets->transmitter_count;
    for (size_t set = 0; set < sets->user_set_count; set++) {
        const user_set *to = &sets->user_sets[set];
        const transmit_point *present = NULL;
        self->source->offered += to->users;
        for (size_t i = 0; i < sets->transmitter_count; i++) {
            char path[PATH_MAX];
            find_file(self, keys[BR_PATH_POWER], &sets->transmitters[i], to->set, path);
            if (br_is_file(path)) {
                present = &sets->transmitters[i];
                br_deepmimo_add_station(self, present->number);
            }
        }
        /* Rows can be counted only up to the first set that is missing. */
        if (with_grids && present && self->grid_count == set && find_grid(self, present, to, err))
            return err->status;
    }
    return BR_OK;
}

const br_deepmimo_layout br_deepmimo_v4 = {survey, read_station};
