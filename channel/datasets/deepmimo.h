/* What the readers of DeepMIMO's four file layouts share. */
#ifndef BR_CHANNEL_DATASETS_DEEPMIMO_H
#define BR_CHANNEL_DATASETS_DEEPMIMO_H

#include "channel/readers.h"
#include "formats/mat_stream.h"

#define BR_MAX_STATIONS 1024
#define BR_MAX_GRIDS 64

typedef struct {
    size_t rows, users_per_row;
} br_user_grid;

typedef struct {
    br_source *source;
    const br_listing *folder;
    const char *params;      /* the name of the parameter file */
    const char *params_path; /* in a dynamic scenario, it may lie above `folder` */
    double transmit_power;   /* dB, which the stored powers include */
    br_user_grid grids[BR_MAX_GRIDS];
    size_t grid_count;
    size_t stations[BR_MAX_STATIONS]; /* those whose files are there, rising */
    size_t station_count;
    size_t stated_users; /* for each station, by the parameter file */
    double stated_stations;
    void *layout; /* the reader's own */
} br_deepmimo;

typedef struct {
    /* Reads the parameters and finds the stations; and the grids, if they are wanted. */
    br_status (*survey)(br_deepmimo *self, bool with_grids, br_error *err);
    br_status (*read_station)(br_deepmimo *self, size_t station, br_error *err);
} br_deepmimo_layout;

extern const br_deepmimo_layout br_deepmimo_v2, br_deepmimo_v3, br_deepmimo_v4;

/* The numbers of one path, in the files' units: degrees, seconds and dB. */
enum {
    BR_PATH_PHASE,
    BR_PATH_DELAY,
    BR_PATH_POWER,
    BR_PATH_ARRIVAL_AZIMUTH,
    BR_PATH_ARRIVAL_ZENITH,
    BR_PATH_DEPARTURE_AZIMUTH,
    BR_PATH_DEPARTURE_ZENITH,
    BR_PATH_FIELDS
};

br_traced_ray br_deepmimo_ray(const br_deepmimo *self, const double *path);

void br_deepmimo_add_station(br_deepmimo *self, size_t station);

/* The parameter file of v1 to v3. `transmit_power` is NaN if the file has none. */
br_status br_deepmimo_read_params(br_deepmimo *self, bool with_grids, br_error *err);

/* Sets the positions of the entries from `first_entry` on. The variable's row 0 is user
 * `first_user`, and x, y and z are its columns from `first_column`. */
br_status br_deepmimo_read_positions(br_source *source, size_t first_entry, const char *path,
                                     const char *variable, size_t first_user, size_t first_column,
                                     br_error *err);

#endif
