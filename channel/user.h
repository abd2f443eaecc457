/* What a source knows about one of its users. */
#ifndef BR_CHANNEL_USER_H
#define BR_CHANNEL_USER_H

#include <stddef.h>
#include <stdint.h>

typedef enum { BR_SIGHT_UNKNOWN, BR_SIGHT_CLEAR, BR_SIGHT_BLOCKED } br_sight;

typedef struct {
    size_t index;      /* in the dataset or scene, from 0, as `range=` counts */
    uint32_t station;  /* as `bs=` names it */
    br_sight sight;    /* line of sight */
    float position[3]; /* m; NaN if unknown */
    uint32_t drive;    /* of a built-in scene; in a source with steps, the trace */
    uint32_t step;     /* in a source with steps of time */
    float time;        /* s since the drive or the trace began */
    float heading;     /* rad from +x towards +y, in a built-in scene */
} br_user;

#endif
