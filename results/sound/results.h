/* What `sound` keeps of its frames, and the folder that it writes. */
#ifndef BR_RESULTS_SOUND_RESULTS_H
#define BR_RESULTS_SOUND_RESULTS_H

#include "formats/npy.h"
#include "hil/wideband.h"
#include "results/report/report.h"

extern const char *const br_sound_files[];

/* Frames with a fault are counted, and have no row. */
typedef struct {
    br_arena arena;
    br_output_dir dir;
    const br_wideband *sounder; /* only its sweep and sizes are read after the last frame */
    br_numerology shape;
    double sample_rate;
    bool one_room; /* all frames see the same place, so their powers may be averaged */
    br_npy_appender *channels;
    size_t frames, faulty, faults[BR_FAULT_KINDS];
    br_ticks start;
    br_cf *cir;                /* [frames][beams][taps] */
    br_cf *spectra;            /* [frames][beams][subcarriers] */
    br_delay_figures *figures; /* [frames], like those below */
    int64_t *frame, *position, *repeats;
    double *time_s, *pnr_db, *path_gain_db;
} br_sound_results;

/* Refuses more frames than memory may hold. */
br_status br_sound_results_check(size_t frames, size_t beams, br_numerology shape, br_error *err);

/* Opens the folder, and starts the source in it. `summary` gains what that source's reader needs.
 * Close the results even after a failure. */
br_status br_sound_results_open(br_sound_results *self, br_output_dir dir,
                                const br_wideband *sounder, size_t frames,
                                const char *configuration, json_t *summary, br_error *err);
void br_sound_results_close(br_sound_results *self);

/* Takes the sounder's last frame. */
br_status br_sound_results_add(br_sound_results *self, size_t position, br_error *err);

/* Writes cir.npz and cir.mat. */
br_status br_sound_results_save(br_sound_results *self, br_error *err);

#endif
