/* IQ that other tools recorded: SigMF, a sound file, an array, or a plain file of samples. */
#ifndef BR_RADIO_CAPTURE_H
#define BR_RADIO_CAPTURE_H

#include <stdbool.h>

#include "base/error.h"
#include "base/numeric.h"

#define BR_MAX_CAPTURE_CHANNELS 1024

/* Each may be NULL. One that the file contradicts, or has no use for, is refused. */
typedef struct {
    const char *type; /* such as "cf32" or "ci16_be"; a plain file needs it or such a suffix */
    const char *name; /* of an array, or of a recording in an archive */
    const char *axes; /* of an array, such as "channels:samples" */
} br_capture_options;

typedef struct {
    char type[16];               /* as SigMF names it, such as "ci16_le" */
    size_t samples, channels;    /* samples of each channel */
    double sample_rate, carrier; /* Hz; NaN if the file does not say */
    bool cut;                    /* the file ends before it should, as a note says */
    bool gaps;                   /* samples are missing within it, as a note says */
    const char *read_as;         /* what it was taken for */
    const char *notes;           /* lines for br_note_lines(), or NULL */
} br_capture_info;

typedef struct br_capture br_capture;

/* The file's contents tell its format. `path` may be either file of a SigMF pair. */
br_status br_capture_open(const char *path, const br_capture_options *options, br_capture **out,
                          br_error *err);
void br_capture_close(br_capture *capture);

const br_capture_info *br_capture_describe(const br_capture *capture);

/* Reads samples that the capture has. Whole numbers are scaled so that full scale is 1. */
br_status br_capture_read(br_capture *capture, size_t channel, size_t first, size_t count,
                          br_cf *samples, br_error *err);

#endif
