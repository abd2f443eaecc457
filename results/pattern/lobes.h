/* The figures of one cut through a beam's pattern. */
#ifndef BR_RESULTS_PATTERN_LOBES_H
#define BR_RESULTS_PATTERN_LOBES_H

#include <stddef.h>

/* Point i is at index i * stride. A gain of NaN was not measured. */
typedef struct {
    const double *angle_deg, *gain_db;
    size_t count, stride;
} br_pattern_cut;

/* A figure that the cut does not reach is NaN. */
typedef struct {
    double gain_db, angle_deg; /* of the peak, between the points */
    double width_deg;          /* at half its power */
    double sidelobe_db;        /* the highest point past the main lobe's nulls, against the peak */
} br_lobe_figures;

br_lobe_figures br_measure_lobe(br_pattern_cut cut, size_t peak);

#endif
