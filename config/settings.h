/* What jobs need of the settings beyond the public header. */
#ifndef BR_CONFIG_SETTINGS_H
#define BR_CONFIG_SETTINGS_H

#include <stdatomic.h>

#include "beamrig.h"
#include "config/schema.h"
#include "formats/yaml.h"

#define BR_MAX_ADDED_METHODS 16
#define BR_SAVED_SETTINGS_HEAD "# The settings of `beamrig"

typedef struct {
    const char *key; /* whole, with its prefix */
    const br_field *field;
    const br_mount *mount;
    size_t offset;      /* in the mounted section's struct */
    const char *values; /* what it accepts, for help */
    br_yaml *node;      /* checked; NULL while unset */
} br_setting;

/* A value under a section that does not exist yet, since its method may still be added. */
typedef struct br_early_value {
    const char *key, *folder;
    const br_yaml *node;
    const struct br_early_value *older;
} br_early_value;

struct br_settings {
    br_arena arena;
    size_t count, capacity;
    br_setting *all;
    const br_job_default *job_defaults;
    const br_method_class *added[BR_MAX_ADDED_METHODS]; /* by the caller, or as plug-ins */
    size_t added_count;
    br_executor executor;  /* zeros if there is none */
    const char *arguments; /* of the command line, each after a space; or NULL */
    bool expects_methods;
    const br_early_value *early; /* the newest; a copy shares the older ones */
    atomic_int *amplified_rigs;  /* open rigs with amplifiers on; copies share the counter */
};

/* Both tables must outlive the settings. `job_defaults` may be NULL. */
br_status br_settings_create_from(const br_mount *mounts, const br_job_default *job_defaults,
                                  br_settings **out, br_error *err);

/* Settings to change without touching the original, which must outlive them. */
br_status br_settings_copy(const br_settings *settings, br_settings **out, br_error *err);

/* Adds a flat section under a new prefix, and gives its keys the values that were set early. The
 * mount must outlive the settings. */
br_status br_settings_mount(br_settings *settings, const br_mount *mount, br_error *err);

/* Refuses a key that was set early and that no method has declared since. */
br_status br_settings_check(const br_settings *settings, br_error *err);

/* NULL for an unknown key. */
br_setting *br_settings_find(const br_settings *settings, const char *key);

/* The value as set, else the job's default, else NULL. */
br_status br_setting_node(const br_settings *settings, const br_setting *setting, const char *job,
                          br_arena *arena, br_yaml **node, br_error *err);

#endif
