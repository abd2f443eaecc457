/* A SOURCE of channels, as users name it: a dataset, a matrix file, a run folder or `scene:NAME`,
 * with options after commas. docs/guides/data.md lists them. An open source never changes, so
 * threads may share it. */
#ifndef BR_CHANNEL_SOURCE_H
#define BR_CHANNEL_SOURCE_H

#include "base/log.h"
#include "base/pool.h"
#include "base/tensor.h"
#include "channel/paths.h"
#include "channel/user.h"

#define BR_MAX_SUBCARRIERS 4096
#define BR_MAX_FFT 65536

#define BR_USUAL_BANDWIDTH 50e6 /* Hz */

/* A zero takes the default. Options in the SOURCE itself override these. */
typedef struct {
    size_t paths;      /* kept for each user; 5, or all of a Q-D trace and over time */
    double bandwidth;  /* Hz; 50e6 */
    size_t fft;        /* subcarriers across the bandwidth; 512 */
    bool keep_blocked; /* users with no path stay, with a channel of zeros */
    /* Hz, of a radio that plays the channels. It stands in for a `bandwidth` that is not given,
     * but makes no ray late, so that all jobs see the same users. */
    double sample_rate;
    double carrier; /* Hz, of that radio; it sets the arrays' size for `distance` and `squint` */
    bool over_time; /* these two are set by br_episodes_open() */
    uint64_t seed;
} br_source_options;

typedef struct {
    const char *name;     /* the SOURCE as given */
    const char *kind;     /* for reports, such as "DeepMIMO v3" or "WAIR-D, single-path" */
    size_t users;         /* at least 1 */
    size_t blocked;       /* users with no path, who are not among `users` unless kept */
    size_t late_rays;     /* dropped for arriving after one symbol, fft / bandwidth */
    size_t late_users;    /* who have only such rays; they are dropped or kept as the blocked are */
    const char *notes;    /* lines for br_note_lines(), or NULL */
    const char *read_as;  /* a user's matrix: the name and axes that were taken; else NULL */
    double bandwidth;     /* Hz; 0 unless one is given that is not the usual one */
    size_t elements;      /* a matrix fixes these two; they are 0 for rays, which suit any array */
    size_t subcarriers;   /* of a matrix */
    size_t ends[BR_ENDS]; /* its elements at each end, where `axes=` names them; else 0 */
    br_geometry array;    /* that a run measured with; zeros if the source does not say */
    size_t max_paths;     /* the capacity that br_source_paths() needs */
    double carrier;       /* Hz; 0 if the source does not say */
    bool stepped;         /* its users are steps of time */
    const struct br_scene *scene; /* of a built-in scene, or NULL */
} br_source_info;

typedef struct br_source br_source;

/* `options` may be NULL. */
br_status br_source_open(const char *name, const br_source_options *options, br_source **out,
                         br_error *err);
void br_source_destroy(br_source *self);

const br_source_info *br_source_describe(const br_source *self);

/* Fails if a matrix's axes are in doubt. Call it if the user names no array, whose size would
 * settle them. */
br_status br_sources_check_axes(br_source *const *sources, size_t count, br_error *err);

/* The array to take when the user names none: that of the first run or matrix among the sources,
 * else `usual`. A matrix is assumed to be for a ULA with the usual spacing. */
br_geometry br_sources_array(br_source *const *sources, size_t count, br_geometry usual);

/* Here and below, `user` is less than the source's `users`. */
const br_user *br_source_user(const br_source *self, size_t user);

/* Dense channels from an array at the base station to single antennas. */
typedef struct {
    br_geometry array;
    size_t subcarriers; /* spread evenly over the band from subcarrier 0; 1 is narrowband */
    bool scaled;        /* to mean |h|^2 = 1 an entry, user by user */
} br_channel_form;

/* Fails if the source cannot give this form, as with a matrix of another size. */
br_status br_source_check_form(const br_source *self, const br_channel_form *form, br_error *err);

/* Users `first` to `first + count - 1` of a checked form as [count][elements][subcarriers].
 * Allocates nothing. `pool` may be NULL. */
void br_source_fill(const br_source *self, const br_channel_form *form, size_t first, size_t count,
                    br_pool *pool, br_cf *out);

/* Fails if the source cannot serve these arrays. A matrix must have an entry for each pair. */
br_status br_source_check_link(const br_source *self, const br_link_shape *shape, br_error *err);

/* One user of a checked link, into paths from br_paths_allocate(). Allocates nothing. */
void br_source_paths(const br_source *self, size_t user, const br_link_shape *shape,
                     br_paths *paths);

#endif
