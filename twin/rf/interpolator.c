#include "twin/rf/interpolator.h"

#include <string.h>

#include "base/vector.h"

enum { TAPS = BR_DELAY_TAPS, BEFORE = TAPS / 2 - 1 /* taps ahead of the whole delay */ };

/* Least squares with Chebyshev's weight over the band comes within a dB of the minimax filter, and
 * its correlations are Bessel functions. */
static double correlation(double lag)
{
    return j0(BR_PI * 13 / 16 * lag);
}

/* Cholesky's factor of the correlations between taps. */
static void factor(double lower[TAPS][TAPS])
{
    for (int row = 0; row < TAPS; row++)
        for (int column = 0; column <= row; column++) {
            double sum = correlation(row - column);
            for (int k = 0; k < column; k++)
                sum -= lower[row][k] * lower[column][k];
            lower[row][column] = row == column ? sqrt(sum) : sum / lower[column][column];
        }
}

static void solve(double lower[TAPS][TAPS], double fraction, float *taps)
{
    double x[TAPS];
    for (int row = 0; row < TAPS; row++) {
        x[row] = correlation(row - BEFORE - fraction);
        for (int k = 0; k < row; k++)
            x[row] -= lower[row][k] * x[k];
        x[row] /= lower[row][row];
    }
    for (int row = TAPS - 1; row >= 0; row--) {
        for (int k = row + 1; k < TAPS; k++)
            x[row] -= lower[k][row] * x[k];
        x[row] /= lower[row][row];
        taps[row] = (float)x[row];
    }
}

void br_interpolator_init(br_interpolator *interpolator)
{
    double lower[TAPS][TAPS];
    factor(lower);
    for (int phase = 0; phase <= BR_DELAY_PHASES; phase++)
        solve(lower, (double)phase / BR_DELAY_PHASES, interpolator->taps[phase]);
}

void br_interpolator_design(const br_interpolator *interpolator, double delay,
                            br_delay_filter *filter)
{
    if (fabs(delay - round(delay)) < 1e-5) {
        *filter = (br_delay_filter){.first = llround(delay), .count = 1, .taps = {1}};
        return;
    }
    const double position = (delay - floor(delay)) * BR_DELAY_PHASES;
    const float *below = interpolator->taps[(size_t)position];
    const float *above = interpolator->taps[(size_t)position + 1];
    const float part = (float)(position - floor(position));
    filter->first = (int64_t)floor(delay) - BEFORE;
    filter->count = TAPS;
    for (size_t k = 0; k < TAPS; k++)
        filter->taps[k] = below[k] + part * (above[k] - below[k]);
}

BR_VECTORIZED void br_delay_filter_apply(const br_delay_filter *filter, const float *in,
                                         size_t width, float *out, size_t count)
{
    if (filter->count == 1) {
        memcpy(out, in, count * width * sizeof *out);
        return;
    }
    const br_delay_filter own = *filter; /* which `out` cannot alias */
#pragma omp simd
    for (size_t i = 0; i < count * width; i++) {
        float sum = 0;
#pragma GCC unroll 20
        for (size_t k = 0; k < TAPS; k++)
            sum += own.taps[TAPS - 1 - k] * in[i + k * width];
        out[i] = sum;
    }
}
