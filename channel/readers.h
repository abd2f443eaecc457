/* One reader for each kind of data. It takes its own options from the source's spec, ends them with
 * br_spec_finish() before any long work, and adds the wanted users to the store. */
#ifndef BR_CHANNEL_READERS_H
#define BR_CHANNEL_READERS_H

#include "channel/store.h"

/* The visible names in a folder. */
typedef struct {
    const char *path;
    char **names;
    size_t count;
} br_listing;

bool br_listing_has(const br_listing *folder, const char *name);

/* `folder/name`, kept by the source. If memory runs out it is "", which no reader can open. */
const char *br_source_join(br_source *source, const char *folder, const char *name);

/* A .npy, .npz, .mat or HDF5 file of channels. */
br_status br_read_matrix(br_source *source, const char *path, br_error *err);

/* Describes `source->matrix`, once it is read, and checks its limits. */
br_status br_adopt_matrix(br_source *source, br_error *err);

/* `name` is what follows "scene:". */
br_status br_read_scene(br_source *source, const char *name, br_error *err);

bool br_is_run(const br_listing *folder);
br_status br_read_run(br_source *source, const br_listing *folder, br_error *err);

bool br_is_deepmimo(const br_listing *folder);
bool br_is_deepmimo_part(const char *name); /* of a file that means nothing alone */
br_status br_read_deepmimo(br_source *source, const br_listing *folder, br_error *err);

/* A scenario of NIST's Q-D ray tracer, or its folder of rays. */
bool br_is_qd(const br_listing *folder);
br_status br_read_qd(br_source *source, const br_listing *folder, br_error *err);

bool br_is_waird(const br_listing *folder);
br_status br_read_waird(br_source *source, const br_listing *folder, br_error *err);

/* A table of first paths. */
bool br_is_waird_file(const char *path);
br_status br_read_waird_file(br_source *source, const char *path, br_error *err);

/* Episodes of rays: a folder of them, or one .hdf5 file. */
bool br_is_raymobtime(const br_listing *folder);
bool br_is_raymobtime_file(const char *path);
br_status br_read_raymobtime(br_source *source, const br_listing *folder, br_error *err);
br_status br_read_raymobtime_file(br_source *source, const char *path, br_error *err);

#endif
