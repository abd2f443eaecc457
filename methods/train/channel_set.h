/* Narrowband channels in memory, scaled to mean |h|^2 = 1, each with the user that it belongs to.
 */
#ifndef BR_METHODS_TRAIN_CHANNEL_SET_H
#define BR_METHODS_TRAIN_CHANNEL_SET_H

#include "channel/source.h"
#include "methods/model/model.h"

/* Where a user is on a drive through a scene. */
typedef struct {
    int64_t drive; /* within its source; -1 if the source has no drives */
    double time_s;
} br_route_point;

typedef struct {
    br_arena arena;
    br_geometry geometry;
    size_t source_count;
    const char **sources; /* their names */
    const char **kinds;   /* what each is, such as "WAIR-D, single-path" */
    size_t blocked;       /* users that the sources dropped for having no path */
    const char *notes;    /* the sources' own, for br_note_lines() */
    size_t count;
    br_cf *channels;        /* [count][elements] */
    br_user_id *users;      /* [count] */
    br_route_point *points; /* [count] */
} br_channel_set;

/* Every user of each SOURCE, in order. A geometry of 0 columns is a line of as many elements as a
 * matrix among the sources has, or else 64. */
br_status br_channel_set_load(const char *const *names, size_t count, br_geometry geometry,
                              br_pool *pool, br_channel_set **out, br_error *err);

/* The same, leaving the sources in `sources` for the caller to destroy, even after a failure. */
br_status br_channel_set_open(const char *const *names, size_t count, br_geometry geometry,
                              br_pool *pool, br_source **sources, br_channel_set **out,
                              br_error *err);

/* The same from open sources. */
br_status br_channel_set_create(br_source *const *sources, size_t count, br_geometry geometry,
                                br_pool *pool, br_channel_set **out, br_error *err);
void br_channel_set_destroy(br_channel_set *set);

size_t br_channel_set_users_of(const br_channel_set *set, size_t source);

/* A list with each source's `name`, `kind` and count of `users`. */
json_t *br_channel_set_describe(const br_channel_set *set);

/* A new set of these rows. */
br_status br_channel_set_select(const br_channel_set *set, const size_t *rows, size_t count,
                                br_channel_set **out, br_error *err);

/* A new set of the rows whose mark is `wanted`. */
br_status br_channel_set_marked(const br_channel_set *set, const bool *marks, bool wanted,
                                br_channel_set **out, br_error *err);

/* A new set of `users` random users, in their old order and without repeats. `mix` gives each
 * source's proportion, on any scale; NULL draws from all alike. 0 users is as many as there can be.
 */
br_status br_channel_set_draw(const br_channel_set *set, size_t users, const double *mix,
                              uint64_t seed, br_channel_set **out, br_error *err);

#endif
