/* Text files as editors and spreadsheets save them. */
#ifndef BR_FORMATS_TEXT_H
#define BR_FORMATS_TEXT_H

#include <stddef.h>

#include "base/error.h"

/* A file of at most `limit` bytes as one string with no BOM and "\n" for every line ending. UTF-16
 * with a BOM becomes UTF-8. The caller frees the text. */
br_status br_text_read(const char *path, size_t limit, char **text, br_error *err);

#endif
