/* A labelled set on disk: an .npz file, or a folder with the same arrays as NAME.npy files, which
 * can grow row by row. docs/guides/lidar-data.md lists the arrays. */
#ifndef BR_CHANNEL_LABELLED_STORED_H
#define BR_CHANNEL_LABELLED_STORED_H

#include "channel/labelled/set.h"

/* Writes an .npz file atomically. */
br_status br_labelled_write(const br_labelled_set *set, const char *path, br_error *err);

/* Writes the three files that describe a folder: labelled_version.npy, coverage.npy and origin.npy.
 * The caller then appends to a file for each of br_labelled_arrays(). */
br_status br_labelled_describe_folder(const br_labelled_set *set, const char *folder,
                                      br_error *err);

bool br_is_stored_labelled(const char *path);

/* Of a folder it takes the rows that every file has, so one whose writer was killed reads. */
br_status br_labelled_read(const char *path, br_labelled_set **out, br_error *err);

#endif
