/* Raymobtime comes in parts: positions, grids and beams, each in several forms. */
#ifndef BR_CHANNEL_LABELLED_RAYMOBTIME_H
#define BR_CHANNEL_LABELLED_RAYMOBTIME_H

#include "channel/labelled/readers.h"

/* The street of s008 to s010 as the LIDAR paper grids it, with 32 x 8 beams. */
extern const br_coverage br_raymobtime_coverage;

/* A valid row of a coordinates table. */
typedef struct {
    double position[3];
    size_t episode, scene, receiver;
    size_t run; /* counts the scenes of all episodes */
    int8_t los;
    const char *vehicle;
} br_vehicle_row;

br_status br_vehicle_rows_read(br_labelled_reader *reader, br_vehicle_row **rows, size_t *count,
                               br_error *err);

/* Each fills its part of every row of the reader's set from a folder of files by episode. */
br_status br_episode_grids(br_labelled_reader *reader, const char *folder,
                           const br_vehicle_row *rows, br_error *err);
br_status br_episode_scans(br_labelled_reader *reader, const char *folder,
                           const br_vehicle_row *rows, br_error *err);
br_status br_episode_gains(br_labelled_reader *reader, const char *folder,
                           const br_vehicle_row *rows, br_error *err);

/* The grids of an episode, as [receivers, x, y] or [receivers, x, y, levels]. */
br_status br_episode_grids_read(const char *folder, size_t episode, br_tensor *grids,
                                br_error *err);

/* Fills a row from entry `index` of such grids, which have the set's size. Of a stack of levels the
 * top view shows the station before the vehicle, and both before an obstacle. */
void br_flatten_grid(const br_tensor *grids, size_t index, br_labelled_set *set, size_t row);

/* Where the markers in the grids contradict the set's geometry, takes it from them, and says so. */
bool br_fit_geometry(br_labelled_set *set);

#endif
