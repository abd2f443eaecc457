/* The keys under `collect.`. */
#ifndef BR_METHODS_LIDAR_SETTINGS_H
#define BR_METHODS_LIDAR_SETTINGS_H

#include "config/schema.h"
#include "methods/method.h"

typedef struct {
    size_t frames, drive;
    bool append, points;
} br_collect_settings;

extern const br_section br_collect_section;

#endif
