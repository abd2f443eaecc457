/* What a file is, by its first bytes and whatever its name. */
#ifndef BR_FORMATS_CONTAINER_H
#define BR_FORMATS_CONTAINER_H

#include "base/error.h"

typedef enum {
    BR_HOLDS_UNKNOWN, /* such as raw samples */
    BR_HOLDS_NPY,
    BR_HOLDS_MAT,
    BR_HOLDS_HDF5,
    BR_HOLDS_ZIP,
    BR_HOLDS_ARCHIVE, /* tar, or any compressed stream */
    BR_HOLDS_SOUND,
    BR_HOLDS_OTHER,
} br_container_kind;

typedef struct {
    br_container_kind kind;
    const char *name; /* for messages, such as "a WAV file" */
} br_container;

br_status br_container_identify(const char *path, br_container *out, br_error *err);

#endif
