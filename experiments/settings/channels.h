/* The keys of `beamrig channels`. */
#ifndef BR_EXPERIMENTS_SETTINGS_CHANNELS_H
#define BR_EXPERIMENTS_SETTINGS_CHANNELS_H

#include "channel/source.h"
#include "experiments/settings/schema.h"

typedef struct {
    const char *source;
    const char *users_path; /* NULL if unset */
    br_source_options options;
    size_t subcarriers;
    bool scaled;
} br_channels_settings;

extern const br_section br_channels_section;

#endif
