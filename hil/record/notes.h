/* Sentences for the reader of a summary, which reports and tables show. */
#ifndef BR_HIL_RECORD_NOTES_H
#define BR_HIL_RECORD_NOTES_H

#include <jansson.h>

#include "base/error.h"

/* Adds to the summary's "notes". */
void br_summary_note(json_t *summary, const char *format, ...) BR_PRINTF(2, 3);

#endif
