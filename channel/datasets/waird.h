/* What the readers of WAIR-D's three forms share: rays, generated CSI and first paths. */
#ifndef BR_CHANNEL_DATASETS_WAIRD_H
#define BR_CHANNEL_DATASETS_WAIRD_H

#include "channel/readers.h"

#define BR_WAIRD_RAYS "Path.npy"
#define BR_WAIRD_FIRST_PATHS "first_path.npy"

/* A link is named bs<station>_ue<user>. */
typedef struct {
    size_t station, user;
} br_waird_link;

typedef struct {
    br_source *source;
    size_t station;     /* from 0, or BR_ALL_STATIONS */
    size_t antennas;    /* of each user, in generated CSI */
    size_t row_room;    /* of the source's matrix */
    br_waird_link next; /* that should follow the last one counted */
    size_t missing;     /* links that were skipped */
} br_waird;

/* Gives the length of the link's name that starts `text`, or 0. */
size_t br_waird_parse_link(const char *text, size_t size, br_waird_link *link);

/* Takes a map's links in order, to find those that are missing. */
void br_waird_count_link(br_waird *self, br_waird_link link);

static inline bool br_waird_wants(const br_waird *self, br_waird_link link)
{
    return self->station == BR_ALL_STATIONS || self->station == link.station;
}

/* Each reads one folder, and numbers its links on from the source's `offered`. */
br_status br_waird_read_rays(br_waird *self, const char *folder, br_error *err);
br_status br_waird_read_first_paths(br_waird *self, const char *path, br_error *err);
br_status br_waird_read_csi(br_waird *self, const char *folder, br_error *err);

#endif
