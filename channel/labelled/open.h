/* A SOURCE of labelled samples, as users name it: a collected set, Raymobtime or DeepSense, with
 * options after commas. docs/guides/lidar-data.md lists them. */
#ifndef BR_CHANNEL_LABELLED_OPEN_H
#define BR_CHANNEL_LABELLED_OPEN_H

#include "beamrig/monitor.h"
#include "channel/labelled/set.h"

/* Fills a row's grid and heights from a PCD file in site coordinates; its position is set. `data`
 * has a NUL after its end. */
typedef br_status br_cloud_gridder(const char *data, size_t size, br_labelled_set *set, size_t row,
                                   br_error *err);

/* Without a gridder, scans cannot be read. */
br_status br_labelled_open(const char *name, br_cloud_gridder *gridder, const br_monitor *monitor,
                           br_labelled_set **out, br_error *err);

#endif
