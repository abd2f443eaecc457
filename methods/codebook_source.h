/* A codebook as users name it: a file, then perhaps `,var=NAME` and `,axes=...`. */
#ifndef BR_METHODS_CODEBOOK_SOURCE_H
#define BR_METHODS_CODEBOOK_SOURCE_H

#include "formats/codebook.h"

/* Adds the options to `request`. The texts live in the arena. */
br_status br_codebook_source_parse(const char *text, br_arena *arena, const char **path,
                                   br_codebook_request *request, br_error *err);

#endif
