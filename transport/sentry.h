/* A program that runs if this process dies without warning: by kill -9, a crash or _exit(). */
#ifndef BR_TRANSPORT_SENTRY_H
#define BR_TRANSPORT_SENTRY_H

#include "base/error.h"

typedef struct br_stream br_sentry;

/* `argv` ends with NULL, and its words stay text. Fails if there is no such program. */
br_status br_sentry_post(const char *const *argv, br_sentry **out, br_error *err);

/* The program is not run. Takes NULL. */
void br_sentry_dismiss(br_sentry *sentry);

#endif
