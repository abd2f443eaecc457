/* Codebooks in files. docs/guides/codebooks.md lists the forms. */
#ifndef BR_FORMATS_CODEBOOK_FILE_H
#define BR_FORMATS_CODEBOOK_FILE_H

#include "formats/codebook.h"

/* The codebook lives in the arena. No beam is all zeros, and every weight is finite. */
br_status br_codebook_read(const char *path, const br_codebook_request *request, br_arena *arena,
                           br_codebook *out, br_error *err);

/* Weights as an .npy file, and codes as a CSV file, which br_codebook_read() gives back exactly. */
br_status br_codebook_write(const br_codebook *book, const char *path, br_error *err);

#endif
