/* A beam method as a class. The built-in methods, those that a program adds with
 * br_settings_add_method_class() and plug-ins all have this form.
 *
 * A run makes two instances of a class: one on the air and one for the simulated rate. Each gets
 * one step a frame, in time order, so an instance may keep state from step to step. `eval` makes
 * one for each of its threads, and they step at the same time. */
#ifndef BEAMRIG_METHOD_H
#define BEAMRIG_METHOD_H

#include "beamrig/port.h"
#include "beamrig/testbed.h"

#ifdef __cplusplus
extern "C" {
#endif

/* It goes up when a class that was compiled against an older header can no longer be used. */
#define BR_METHOD_ABI 1

#define BR_MAX_METRICS 8 /* of one class */

enum {
    BR_NEEDS_MODEL = 1,   /* it is given as NAME=FILE; only for built-in methods */
    BR_NEEDS_WEIGHTS = 2, /* it cannot use an array that steers only by index */
    BR_NEEDS_SCAN = 4,    /* a run opens the LIDAR and the position source for it */

    /* No step depends on an earlier one, so a run uses one instance for both of its rates. */
    BR_STATELESS = 8,

    /* Its instances may share state that no reset reaches, as those of a plain function do. No
     * simulated step then comes between two steps on the air. A class without create() has this
     * flag unless it is BR_STATELESS. */
    BR_HIDDEN_STATE = 16,

    /* It uses the phases of its probes' values, so it cannot use an array with no timed steps. */
    BR_NEEDS_PHASE = 32,
};

typedef enum {
    BR_OPTION_NUMBER,
    BR_OPTION_COUNT,  /* a whole number from 0 */
    BR_OPTION_SWITCH, /* true or false */
    BR_OPTION_TEXT,
    BR_OPTION_PATH, /* made absolute */
} br_option_type;

/* A key of the settings, which users write as NAME.key. */
typedef struct {
    const char *key;
    br_option_type type;
    const char *fallback; /* the default as a user would type it, or NULL */
    const char *help;
    const char *unit; /* or NULL; Hz, s, m and V take SI prefixes */
    double low, high; /* both 0 allow any value */
} br_option;

/* The member of the option's type holds its value. With no value and no default it is zero. */
typedef union {
    double number;
    size_t count;
    bool on;
    const char *text; /* also a path */
} br_option_value;

typedef struct {
    size_t probes; /* the most that one step sends */
    size_t rounds; /* the most calls of br_port_sound() in one step */
} br_probe_budget;

/* It lasts as long as the instance. */
typedef struct {
    void *user; /* the class's */
    br_port_array arrays[2];
    size_t probes; /* the most that the user allows a step; 0 leaves it to the method */
    double pnr_db;
    uint64_t seed;
    const br_option_value *options; /* in the order of the class's options */
    struct br_method *instance;     /* internal */
} br_method_setup;

/* Only `abi`, `name` and `step` are needed. */
typedef struct {
    uint32_t abi; /* BR_METHOD_ABI */
    const char *name, *summary;
    unsigned flags;
    const br_option *options;   /* ends with a zeroed row */
    const char *option_prefix;  /* stands for `name` in the keys, where classes share options */
    const char *const *metrics; /* names of its own columns, for br_port_report(); ends with NULL */
    void *user;                 /* for create(); without one, it is every instance's `self` */

    /* If it fails after it has set `*self`, destroy() is still called. */
    br_status (*create)(const br_method_setup *setup, void **self, br_error *err);

    /* Asked once, after create(). `most` comes in as the setup's `probes`, or else 16384, which is
     * also the budget of a class without this function. */
    void (*budget)(const void *self, br_probe_budget *most);

    /* Forgets the channel: a new user or drive begins, or the link has restarted. */
    void (*reset)(void *self);

    /* One frame. It sounds within its budget, or not at all, and points `beam` at its choice, which
     * is copied. Left alone, `beam` stays as it was: after a reset, equal weights or index 0. */
    br_status (*step)(void *self, br_port *port, br_port_beams *beam, br_error *err);

    /* What the payload gave that was sent through the beam of the last step. */
    void (*feedback)(void *self, const br_measurement *payload);

    /* Frees what create() made, so it is not called for a class without one. */
    void (*destroy)(void *self);

    const struct br_model_ops *model; /* internal: how its model is trained; else NULL */
} br_method_class;

/* A plug-in is a shared object that defines this. */
BR_API extern const br_method_class beamrig_method;

#ifdef __cplusplus
}
#endif

#endif
