/* The text of a SOURCE: `PATH,key=value,key=value`. A reader takes the options that it knows, and
 * br_spec_finish() refuses the rest. Messages name the option but not the source. */
#ifndef BR_CHANNEL_SPEC_H
#define BR_CHANNEL_SPEC_H

#include "base/arena.h"

#define BR_MAX_SPEC_OPTIONS 16

typedef struct {
    const char *path;
    struct {
        const char *key, *value;
        bool taken;
    } options[BR_MAX_SPEC_OPTIONS];
    size_t count;
    char known[256]; /* the keys asked for so far */
} br_spec;

/* The path may itself hold commas. The strings are kept in `arena`. */
br_status br_spec_parse(const char *text, br_arena *arena, br_spec *out, br_error *err);

/* NULL if the option is absent. */
const char *br_spec_text(br_spec *self, const char *key);

/* These leave the value alone if the option is absent. */
br_status br_spec_size(br_spec *self, const char *key, size_t low, size_t high, size_t *value,
                       br_error *err);
br_status br_spec_number(br_spec *self, const char *key, const char *unit, double low, double high,
                         double *value, br_error *err);

/* `A:B`; an end that is left out keeps its value. Fails if B is less than A. */
br_status br_spec_range(br_spec *self, const char *key, size_t *first, size_t *last, br_error *err);

br_status br_spec_finish(const br_spec *self, br_error *err);

#endif
