/* A run's spectra.npy, with a row for each probe, and the files that name its rows and columns. */
#ifndef BR_RESULTS_RUN_SPECTRA_H
#define BR_RESULTS_RUN_SPECTRA_H

#include "formats/npy.h"
#include "hil/sounder.h"

/* All zeros is closed. It must not move in memory. */
typedef struct {
    br_npy_appender *spectra;
    FILE *rounds;
    size_t rows;
} br_spectra_log;

/* Makes the log the sounder's sink. Close it even after a failure. */
br_status br_spectra_log_open(br_spectra_log *self, const char *folder, br_sounder *sounder,
                              br_arena *arena, br_error *err);
void br_spectra_log_close(br_spectra_log *self);

#endif
