#include "base/stats.h"

#include <stdlib.h>

#include "base/numeric.h"

void br_tally_add(br_tally *tally, double value)
{
    const double deviation = value - tally->mean;
    tally->mean += deviation / (double)++tally->count;
    tally->squares += deviation * (value - tally->mean);
}

double br_tally_mean(const br_tally *tally)
{
    return tally->count ? tally->mean : NAN;
}

static double student_975(size_t freedom)
{
    static const double exact[] = {12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365, 2.306, 2.262};
    if (freedom <= BR_COUNT(exact))
        return exact[freedom - 1];
    const double n = (double)freedom;
    return 1.95996 + 2.3723 / n + 2.8225 / (n * n); /* Cornish-Fisher expansion */
}

double br_tally_interval(const br_tally *tally)
{
    if (tally->count < 2)
        return NAN;
    const double n = (double)tally->count;
    return student_975(tally->count - 1) * sqrt(tally->squares / (n - 1) / n);
}

static int ascending(const void *a, const void *b)
{
    const float x = *(const float *)a, y = *(const float *)b;
    return (x > y) - (x < y);
}

double br_median(float *values, size_t count)
{
    qsort(values, count, sizeof *values, ascending);
    return ((double)values[(count - 1) / 2] + values[count / 2]) / 2;
}
