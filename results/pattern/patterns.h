/* Measured and predicted patterns, with the drift of the gain taken out. */
#ifndef BR_RESULTS_PATTERN_PATTERNS_H
#define BR_RESULTS_PATTERN_PATTERNS_H

#include "results/pattern/readings.h"
#include "results/report/report.h"

extern const char *const br_pattern_files[];

/* Gains are against the mean element at the reference angle, and NaN where they are unknown. */
typedef struct {
    const br_pattern_readings *readings;
    const br_swept_end *beams;
    br_angle_grid grid;
    size_t angles;
    double *measured_db, *predicted_db; /* [beams][angles] */
    double *floor_db;                   /* [angles] */
    br_cf *elements;                    /* [angles][elements] */
    br_cf *weights;                     /* [beams][elements] that go with those */
} br_beam_patterns;

br_status br_patterns_compute(br_beam_patterns *self, const br_pattern_readings *readings,
                              const br_pattern_meter *meter, br_arena *arena, br_error *err);

/* The angle of the highest gain among [angles]. */
size_t br_patterns_peak(const br_beam_patterns *self, const double *gain_db);

/* Writes pattern.npz and pattern.mat. */
br_status br_patterns_save(const br_beam_patterns *self, const br_report *report, br_error *err);

/* plots.c */
br_status br_patterns_plot(const br_beam_patterns *self, const br_report *report, br_error *err);

/* report.c: writes all of the folder's results. `report` gets its page here. */
br_status br_patterns_report(const br_beam_patterns *self, br_report report,
                             const char *configuration, br_error *err);

#endif
