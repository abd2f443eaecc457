/* IQ that other tools recorded: SigMF, or a plain file of samples. */
#ifndef BR_RADIO_CAPTURE_H
#define BR_RADIO_CAPTURE_H

#include "base/error.h"
#include "base/numeric.h"

typedef struct {
    char type[16]; /* as SigMF names it, such as "ci16_le" */
    size_t samples;
    double sample_rate, carrier; /* Hz; NaN if the file does not say */
} br_capture_info;

typedef struct br_capture br_capture;

/* `path` is either file of a SigMF pair, or a plain file. A plain file's `type`, such as "cf32" or
 * "ci16_be", may be NULL if its suffix tells it. */
br_status br_capture_open(const char *path, const char *type, br_capture **out, br_error *err);
void br_capture_close(br_capture *capture);

const br_capture_info *br_capture_describe(const br_capture *capture);

/* Reads samples that the capture has. Whole numbers are scaled so that full scale is 1. */
br_status br_capture_read(br_capture *capture, size_t first, size_t count, br_cf *samples,
                          br_error *err);

#endif
