/* What the readers of labelled samples share. Each takes its own options from the spec, and ends
 * them with br_spec_finish() before any long work. */
#ifndef BR_CHANNEL_LABELLED_READERS_H
#define BR_CHANNEL_LABELLED_READERS_H

#include "channel/labelled/open.h"
#include "channel/spec.h"

typedef struct {
    br_arena arena;
    br_spec spec;
    br_cloud_gridder *gridder;
    const br_monitor *monitor;
    br_labelled_set *set; /* the result; its opener destroys it on failure */
    bool *lost_fix;       /* [set->count] samples with no position, to leave out; or NULL */
} br_labelled_reader;

/* A name that is not absolute counts from the folder that holds `file`. "" when out of memory. */
const char *br_path_beside(br_labelled_reader *reader, const char *file, const char *name);

bool br_is_deepsense(br_labelled_reader *reader);
br_status br_read_deepsense(br_labelled_reader *reader, br_error *err);

/* Whatever no other reader takes. */
br_status br_read_raymobtime_set(br_labelled_reader *reader, br_error *err);

#endif
