/* The internal state of a source, which the readers of each kind of data fill. */
#ifndef BR_CHANNEL_STORE_H
#define BR_CHANNEL_STORE_H

#include "channel/source.h"
#include "channel/spec.h"

/* A unit vector. */
typedef struct {
    double x, y, z;
} br_direction;

/* Radians: from +x towards +y, and from +z. */
static inline br_direction br_direction_of(double azimuth, double zenith)
{
    return (br_direction){sin(zenith) * cos(azimuth), sin(zenith) * sin(azimuth), cos(zenith)};
}

static inline double br_azimuth_of(br_direction direction)
{
    return atan2(direction.y, direction.x);
}

/* A ray as a dataset or a scene gives it. */
typedef struct {
    br_cd amplitude;                 /* at the frequency of subcarrier 0 */
    double delay;                    /* s */
    br_direction departure, arrival; /* AoD and AoA, each from its end along the ray */
    double doppler;                  /* Hz; only the scenes give it */
} br_traced_ray;

/* A ray as it is kept. Directions are the y and z parts of unit vectors in each array's frame. */
typedef struct {
    br_cf gain;
    float delay; /* s */
    float at_station[2], at_user[2];
    float forward, ahead; /* the x parts, at the station and at the user */
} br_ray;

typedef struct {
    br_user user;
    size_t first, count; /* the user's rays; or the user's row of the matrix, and 1 */
    double amplitude;    /* the rms of that row */
} br_entry;

/* The entries of one trace. */
typedef struct {
    size_t first, steps;
} br_trace_span;

/* Where the generators of the datasets differ. All zeros is DeepMIMO from v2 on. */
typedef struct {
    bool keeps_late_rays; /* even those later than one OFDM symbol */
    bool centres_arrays;  /* phase 0 lies at an array's middle, not at element 0 */
    bool spans_band;      /* the last subcarrier lies on the band's upper edge */
    bool keeps_power;     /* a ray's power is not shared among the subcarriers */
    bool phase_grows;     /* with a ray's delay, so its Doppler shift has the other sign */
} br_convention;

struct br_source {
    br_arena arena;
    br_spec spec;
    br_source_options options;
    br_source_info info;
    br_convention convention;
    double symbol_band;  /* Hz; a ray is late from `fft` samples at this rate */
    size_t first, end;   /* the indices of the users wanted */
    size_t offered;      /* users that the data holds, wanted or not */
    double rotation;     /* rad; the azimuth that the base station's array faces */
    double distance;     /* m to each user, for a spherical wave; else INFINITY */
    bool squint;         /* each element has its own delay */
    double wave_carrier; /* Hz, for those two */
    bool lacks_arrivals; /* so the user can have no array */
    br_entry *entries;   /* [info.users] */
    br_ray *rays;
    size_t entry_room, ray_count, ray_room;
    br_tensor matrix;  /* BR_C64 [rows, elements, subcarriers], in place of rays */
    const char *doubt; /* why the order of its axes is not certain, or NULL */
    bool from_carrier; /* dense channels start at its middle subcarrier, as those of rays do */
    bool limits_paths; /* `options.paths` is the user's choice */
    double step_s;     /* between steps of time; 0 if that is unknown */

    /* The rest is only there over time. */
    const struct br_motion_kind *motion; /* of its episodes; NULL for traces */
    br_trace_span *traces;
    size_t trace_count;
    uint16_t *successors; /* for each ray, its place in the next step */
};

static inline bool br_store_wants(const br_source *self, size_t index)
{
    return index >= self->first && index < self->end;
}

/* A user of whom nothing more is known. */
static inline br_user br_plain_user(size_t index, size_t station)
{
    return (br_user){index, (uint32_t)station, .position = {NAN, NAN, NAN}};
}

/* Adds a line to `info.notes`. */
void br_source_note(br_source *self, const char *format, ...) BR_PRINTF(2, 3);

br_ray br_ray_from_traced(const br_source *self, const br_traced_ray *traced);

/* Adds a user with at most `options.paths` rays, or counts one who is blocked. */
br_status br_store_rays(br_source *self, const br_user *user, const br_traced_ray *rays,
                        size_t count, br_error *err);

/* The same for a row of `matrix`. */
br_status br_store_row(br_source *self, const br_user *user, size_t row, br_error *err);

/* Takes `bs=`: a number, or `all`, which gives BR_ALL_STATIONS. Leaves it alone if absent. */
#define BR_ALL_STATIONS SIZE_MAX
br_status br_store_station(br_source *self, size_t *station, br_error *err);

/* Takes `rotate=`, for sources of rays. */
br_status br_store_rotation(br_source *self, br_error *err);

#endif
