/* Sivers' beam books for the Eder chips. A beam is 16 pairs of Q and I, from 0 to 63, with the last
 * port first. A code is Q * 64 + I. */
#ifndef BR_FORMATS_SIVERS_BOOK_H
#define BR_FORMATS_SIVERS_BOOK_H

#include "formats/codebook.h"
#include "formats/csv.h"

#define BR_SIVERS_STATES 4096

/* True of the text of a C header with tags, or of older tables between START_TABLE and END_TABLE.
 */
bool br_is_sivers_text(const char *text);
br_status br_sivers_read_text(const char *text, const br_codebook_request *request, br_arena *arena,
                              br_codebook *out, br_error *err);

/* The same rows under the headings a0, b0 to a15, b15, and perhaps a frequency. */
bool br_is_sivers_table(const br_csv *csv);
br_status br_sivers_read_table(const br_csv *csv, const br_codebook_request *request,
                               br_arena *arena, br_codebook *out, br_error *err);

/* The image of each chip's beam RAM, one after another. */
br_status br_sivers_read_ram(const uint8_t *bytes, size_t size, br_arena *arena, br_codebook *out,
                             br_error *err);

#endif
