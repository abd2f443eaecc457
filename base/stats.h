/* Running means with confidence intervals, in constant memory. */
#ifndef BR_BASE_STATS_H
#define BR_BASE_STATS_H

#include <stddef.h>

/* All zeros is an empty tally. */
typedef struct {
    size_t count;
    double mean;
    double squares; /* sum of squared deviations from the mean */
} br_tally;

void br_tally_add(br_tally *tally, double value);

/* NaN for an empty tally. */
double br_tally_mean(const br_tally *tally);

/* Half the width of the mean's 95% interval (Student's t); NaN below two values. */
double br_tally_interval(const br_tally *tally);

/* Needs at least one value, and changes their order. */
double br_median(float *values, size_t count);

#endif
