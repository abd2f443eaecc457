#include "base/stats.h"

#include "base/numeric.h"
#include "base/rng_core.h"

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

/* Hoare's selection: puts the value of this rank in its place, and no larger one before it. */
static void select_rank(float *values, size_t count, size_t rank)
{
    for (ptrdiff_t low = 0, high = (ptrdiff_t)count - 1, k = (ptrdiff_t)rank; low < high;) {
        const float pivot = values[low + (ptrdiff_t)(br_rng_bits_at((uint64_t)low, (uint64_t)high) %
                                                     (uint64_t)(high - low + 1))];
        ptrdiff_t i = low, j = high;
        while (i <= j) {
            while (values[i] < pivot)
                i++;
            while (pivot < values[j])
                j--;
            if (i <= j) {
                const float kept = values[i];
                values[i++] = values[j];
                values[j--] = kept;
            }
        }
        low = j < k ? i : low;
        high = k < i ? j : high;
    }
}

double br_median(float *values, size_t count)
{
    select_rank(values, count, count / 2);
    float below = values[(count - 1) / 2];
    for (size_t i = 0; count % 2 == 0 && i < count / 2; i++)
        below = values[i] > below ? values[i] : below;
    return ((double)below + values[count / 2]) / 2;
}
