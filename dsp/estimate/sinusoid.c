#include "dsp/estimate/sinusoid.h"

#include "base/numeric.h"

/* Noise over a sinusoid's power. It steadies fits to a small part of a cycle. */
#define RIDGE 0.02
#define STEPS_A_CYCLE 32.0 /* frequencies that are tried, for each cycle more in the samples */
#define MOST_STEPS 1024.0

/* The fit at one frequency, which is linear in the values. */
typedef struct {
    double waves[2][BR_SINUSOID_TIMES]; /* the cosine and the sine, less their means */
    double gains[2][BR_SINUSOID_TIMES]; /* which give their amplitudes from a series */
    double at_zero[2];
} sinusoid_fit;

static sinusoid_fit fit_at(const br_sinusoid_samples *samples, double frequency)
{
    const size_t count = samples->count;
    sinusoid_fit fit;
    double *cosine = fit.waves[0], *sine = fit.waves[1], cc = RIDGE, cs = 0, ss = RIDGE;
    br_cd mean = 0;
    for (size_t i = 0; i < count; i++) {
        cosine[i] = cos(2 * BR_PI * frequency * samples->times[i]);
        sine[i] = sin(2 * BR_PI * frequency * samples->times[i]);
        mean += (cosine[i] + I * sine[i]) / (double)count;
    }
    for (size_t i = 0; i < count; i++) {
        cosine[i] -= creal(mean);
        sine[i] -= cimag(mean);
        cc += cosine[i] * cosine[i];
        cs += cosine[i] * sine[i];
        ss += sine[i] * sine[i];
    }
    for (size_t i = 0; i < count; i++) {
        fit.gains[0][i] = (ss * cosine[i] - cs * sine[i]) / (cc * ss - cs * cs);
        fit.gains[1][i] = (cc * sine[i] - cs * cosine[i]) / (cc * ss - cs * cs);
    }
    fit.at_zero[0] = 1 - creal(mean);
    fit.at_zero[1] = -cimag(mean);
    return fit;
}

/* [count][count] the products of each two times' values, summed over the series. */
static void correlate(const br_sinusoid_samples *samples, double *products)
{
    const size_t count = samples->count, width = samples->width;
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < count; j++) {
            double sum = 0;
            for (size_t k = 0; k < width; k++)
                sum += (double)samples->values[i * width + k] * samples->values[j * width + k];
            products[i * count + j] = sum;
        }
}

static double explained_energy(const sinusoid_fit *fit, const double *products, size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < count; j++)
            sum += products[i * count + j] *
                   (fit->waves[0][i] * fit->gains[0][j] + fit->waves[1][i] * fit->gains[1][j]);
    return sum;
}

void br_sinusoid_at_zero(const br_sinusoid_samples *samples, float *out)
{
    const size_t count = samples->count, width = samples->width;
    const double cycles = samples->highest * (samples->times[count - 1] - samples->times[0]);
    const size_t steps = (size_t)br_clamp(STEPS_A_CYCLE * cycles, STEPS_A_CYCLE, MOST_STEPS);
    double products[BR_SINUSOID_TIMES * BR_SINUSOID_TIMES], most = 0;
    correlate(samples, products);
    sinusoid_fit best = fit_at(samples, 0);
    for (size_t step = 1; step <= steps; step++) {
        const sinusoid_fit fit = fit_at(samples, samples->highest * (double)step / (double)steps);
        const double energy = explained_energy(&fit, products, count);
        if (energy > most) {
            most = energy;
            best = fit;
        }
    }
    for (size_t k = 0; k < width; k++) {
        double sum = 0;
        for (size_t i = 0; i < count; i++)
            sum += samples->values[i * width + k] *
                   (1 / (double)count + best.at_zero[0] * best.gains[0][i] +
                    best.at_zero[1] * best.gains[1][i]);
        out[k] = (float)sum;
    }
}
