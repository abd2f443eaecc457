/* WAIR-D's rays. Path.npy maps each link to its delays (ns) and angles (rad; zenith, azimuth), and
 * H_<GHz>_<tenths>_G.npy to a gain for each path, which lacks the carrier's phase. */
#include <stdio.h>
#include <stdlib.h>

#include "channel/datasets/waird.h"
#include "formats/arrays.h"
#include "formats/file.h"
#include "formats/pickle.h"

#define STATION_HEIGHT 6.0 /* m */
#define USER_HEIGHT 1.5
#define MAP_UNIT 0.5    /* m, in Info.npy */
#define LIGHT_SPEED 0.3 /* m/ns, as the dataset takes it */

enum { GAINS, DELAYS, DEPARTURES, ARRIVALS, PARTS };

typedef struct {
    br_waird_link link;
    const br_pickled *value;
} keyed;

typedef struct {
    keyed *items; /* by station, then user */
    size_t count;
} link_table;

/* The generator's subcarrier 0 is the band's lower edge. `delay` is in nanoseconds. */
static br_cd carrier_phase(const br_source *source, double delay)
{
    const double edge = source->info.carrier - source->options.bandwidth / 2;
    return cexp(-2 * BR_PI * I * delay * 1e-9 * edge);
}

static int compare_links(const void *left, const void *right)
{
    const br_waird_link *a = left, *b = right;
    if (a->station != b->station)
        return a->station < b->station ? -1 : 1;
    return a->user < b->user ? -1 : a->user > b->user;
}

static br_status read_links(const br_waird *self, const char *path, br_arena *arena,
                            link_table *table, br_error *err)
{
    const br_pickled *dict;
    if (br_pickle_read(path, arena, &dict, err))
        return err->status;
    if (dict->kind != BR_PICKLE_DICT)
        return br_fail(err, BR_INPUT, "%s: holds no dict of links", path);
    table->items = BR_NEW(arena, keyed, dict->size / 2);
    if (!table->items)
        return br_arena_check(arena, err);
    for (size_t i = 0; i < dict->size; i += 2) {
        const br_pickled *key = dict->items[i];
        keyed next = {.value = dict->items[i + 1]};
        if ((key->kind == BR_PICKLE_TEXT || key->kind == BR_PICKLE_BYTES) && key->size &&
            br_waird_parse_link(key->bytes, key->size, &next.link) == key->size &&
            br_waird_wants(self, next.link))
            table->items[table->count++] = next;
    }
    qsort(table->items, table->count, sizeof *table->items, compare_links);
    return BR_OK;
}

/* Keeps the earliest paths, as the generator does. */
static br_status add_link(br_source *source, const br_user *user, const br_tensor *parts,
                          br_error *err)
{
    const size_t stored = br_tensor_count(&parts[GAINS]);
    const br_cd *gains = parts[GAINS].data, *delays = parts[DELAYS].data;
    const br_cd *departures = parts[DEPARTURES].data, *arrivals = parts[ARRIVALS].data;
    for (size_t part = DELAYS; part < PARTS; part++)
        if (br_tensor_count(&parts[part]) != (part == DELAYS ? stored : 2 * stored) ||
            (stored > 1 && parts[part].shape[0] != stored))
            return br_fail(err, BR_INPUT, "its gains, delays and angles differ in number");
    br_traced_ray rays[BR_MAX_PATHS + 1];
    size_t count = 0;
    for (size_t i = 0; i < stored; i++) {
        const double delay = creal(delays[i]);
        size_t at = count;
        for (; at > 0 && rays[at - 1].delay > delay * 1e-9; at--)
            rays[at] = rays[at - 1];
        if (at < source->options.paths)
            rays[at] = (br_traced_ray){
                gains[i] * carrier_phase(source, delay), delay * 1e-9,
                .departure =
                    br_direction_of(creal(departures[2 * i + 1]), creal(departures[2 * i])),
                .arrival = br_direction_of(creal(arrivals[2 * i + 1]), creal(arrivals[2 * i]))};
        count = br_min_size(count + 1, source->options.paths);
    }
    return br_store_rays(source, user, rays, count, err);
}

static br_status read_link(br_source *source, const br_user *user, const br_pickled *geometry,
                           const br_pickled *gains, br_error *err)
{
    static const char *const keys[PARTS] = {"the gains", "taud", "dod", "doa"};
    br_tensor parts[PARTS] = {0};
    br_status status = BR_OK;
    for (size_t part = 0; !status && part < PARTS; part++)
        if (br_pickle_tensor(part == GAINS ? gains : br_pickle_get(geometry, keys[part]),
                             &parts[part], err))
            status = br_error_prefix(err, "%s", keys[part]);
    if (!status)
        status = add_link(source, user, parts, err);
    for (size_t part = 0; part < PARTS; part++)
        br_tensor_free(&parts[part]);
    return status;
}

/* `info` is the map's size, its one station's place and then its users', if it has that length. */
static br_status add_links(br_source *source, const link_table *paths, const link_table *gains,
                           const br_tensor *info, br_error *err)
{
    const bool placed = paths->count && !paths->items[paths->count - 1].link.station &&
                        br_tensor_count(info) == 6 + 2 * paths->items[paths->count - 1].link.user;
    for (const keyed *item = paths->items; item < paths->items + paths->count; item++) {
        br_user user = br_plain_user(source->offered++, item->link.station);
        if (!br_store_wants(source, user.index))
            continue;
        for (size_t axis = 0; placed && axis < 3; axis++)
            user.position[axis] =
                (float)(axis == 2
                            ? USER_HEIGHT
                            : MAP_UNIT * creal(br_tensor_at(info, 4 + 2 * item->link.user + axis)));
        const keyed *gain = bsearch(item, gains->items, gains->count, sizeof *item, compare_links);
        if (!gain)
            return br_fail(err, BR_INPUT,
                           "link bs%zu_ue%zu has paths, but the H file lacks its gains",
                           item->link.station, item->link.user);
        if (read_link(source, &user, item->value, gain->value, err))
            return br_error_prefix(err, "link bs%zu_ue%zu", item->link.station, item->link.user);
    }
    return BR_OK;
}

br_status br_waird_read_rays(br_waird *self, const char *folder, br_error *err)
{
    br_source *source = self->source;
    const long tenths = lround(source->info.carrier / 1e8);
    char name[64];
    snprintf(name, sizeof name, "H_%ld_%ld_G.npy", tenths / 10, tenths % 10);
    const char *gain_path = br_source_join(source, folder, name);
    const char *info_path = br_source_join(source, folder, "Info.npy");
    if (!br_is_file(gain_path))
        return br_fail(err, BR_INPUT, "%s: no such file; carrier= chooses among the H files",
                       gain_path);
    br_arena arena = {0};
    link_table paths = {0}, gains = {0};
    br_tensor info = {0};
    br_status status = BR_OK;
    if (read_links(self, br_source_join(source, folder, BR_WAIRD_RAYS), &arena, &paths, err) ||
        read_links(self, gain_path, &arena, &gains, err) ||
        (br_is_file(info_path) && br_array_read(info_path, NULL, &info, err)))
        status = err->status;
    else if (add_links(source, &paths, &gains, &info, err))
        status = br_error_prefix(err, "%s", folder);
    br_tensor_free(&info);
    br_arena_free(&arena);
    return status;
}

/* x and y from the station (m), line of sight, departure and arrival azimuth, delay and gain (dB)
 */
static br_status add_first_path(br_source *source, const double *row, br_error *err)
{
    br_user user = {source->offered++, 0, row[2] != 0 ? BR_SIGHT_CLEAR : BR_SIGHT_BLOCKED,
                    .position = {(float)row[0], (float)row[1], USER_HEIGHT}};
    if (!br_store_wants(source, user.index))
        return BR_OK;
    /* Upright walls leave a ray's slope alone, so its length gives its zenith angles. */
    const double fall = asin(fmin(1, (STATION_HEIGHT - USER_HEIGHT) / (LIGHT_SPEED * row[5])));
    const br_traced_ray ray = {br_db_to_amplitude(row[6]) * carrier_phase(source, row[5]),
                               row[5] * 1e-9,
                               .departure = br_direction_of(row[3], BR_PI / 2 + fall),
                               .arrival = br_direction_of(row[4], BR_PI / 2 - fall)};
    return br_store_rays(source, &user, &ray, 1, err);
}

br_status br_waird_read_first_paths(br_waird *self, const char *path, br_error *err)
{
    br_tensor table;
    if (!br_waird_wants(self, (br_waird_link){0}))
        return br_fail(err, BR_INPUT, "it has only base station 0");
    br_status status = br_array_read_as(path, NULL, BR_F64, &table, err);
    if (!status && (table.rank != 2 || table.shape[1] != 7))
        status = br_fail(err, BR_INPUT, "%s: first paths are a table of 7 columns", path);
    for (size_t row = 0; !status && row < table.shape[0]; row++)
        status = add_first_path(self->source, (const double *)table.data + 7 * row, err);
    br_tensor_free(&table);
    return status;
}
