/* Opening sources and comparing their channels, for the tests of this folder. */
#ifndef BR_TESTS_CHANNEL_SOURCES_H
#define BR_TESTS_CHANNEL_SOURCES_H

#include "channel/source.h"
#include "tests/support/support.h"

#define ULA64 ((br_geometry){64, 1, 0.5})

/* `path` and then `options`, such as ",bs=2". The text lasts until the next call. */
const char *source_name(const char *path, const char *options);

br_source *open_source(const char *path, const char *options, bool keep_blocked);

/* Destroys the source. */
br_tensor take_channels(br_source *source, br_geometry array, size_t subcarriers);

/* |a - b| / |b|, and 0 if both are all zeros. */
double relative_error(const br_cf *a, const br_cf *b, size_t count);

/* The largest relative error of any user. Frees `a`. */
double worst_user(br_tensor a, const br_tensor *b);

void assert_source_refused(const char *path, const char *options, const char *message);

#endif
