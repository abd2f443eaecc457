/* Channels that come as a matrix, whose subcarriers are taken to span the bandwidth evenly. */
#include "base/vector.h"
#include "channel/synthesis.h"

static const br_cf *row_of(const br_source *source, const br_entry *entry)
{
    const br_tensor *matrix = &source->matrix;
    return (const br_cf *)matrix->data + entry->first * matrix->shape[1] * matrix->shape[2];
}

void br_matrix_dense(const br_source *source, const br_entry *entry, const br_channel_form *form,
                     br_cf *out)
{
    const br_cf *row = row_of(source, entry);
    const size_t stored = source->info.subcarriers;
    for (size_t element = 0; element < source->info.elements; element++)
        for (size_t k = 0; k < form->subcarriers; k++)
            *out++ = row[element * stored + k * stored / form->subcarriers];
}

/* One tap of the inverse DFT, with the middle subcarrier at the carrier, for every element. */
static void tap(const br_source *source, const br_cf *row, size_t delay, br_cf *gains)
{
    const size_t count = source->info.subcarriers, middle = count / 2;
    const double turn = 2 * BR_PI * (double)delay / (double)count;
    const br_cd step = cexp(I * turn);
    br_cd tone = cexp(-I * turn * (double)middle) / (double)count;
    br_cf tones[BR_MAX_SUBCARRIERS];
    for (size_t k = 0; k < count; k++, tone *= step)
        tones[k] = (br_cf)tone;
    for (size_t element = 0; element < source->info.elements; element++)
        gains[element] = br_dot(row + element * count, tones, count);
}

/* Where the run of taps with the most energy begins, on the circle of delays. Taps count a little
 * more the nearer they are to the end of the run's first quarter. So a short channel lies there,
 * and what it leaks into earlier taps does not wrap round into a late echo. */
static size_t strongest_run(const br_source *source, const br_cf *row, size_t taps, br_cf *scratch)
{
    const size_t count = source->info.subcarriers;
    double energy[BR_MAX_SUBCARRIERS], most = 0;
    for (size_t delay = 0; delay < count; delay++) {
        tap(source, row, delay, scratch);
        energy[delay] = br_energy_wide(scratch, source->info.elements);
    }
    size_t best = 0;
    for (size_t start = 0; start < count; start++) {
        double sum = 0;
        for (size_t i = 0; i < taps; i++)
            sum += energy[(start + i) % count] * (1 - 1e-3 * fabs((double)i - (double)taps / 4));
        if (sum > most) {
            most = sum;
            best = start;
        }
    }
    return best;
}

void br_matrix_paths(const br_source *source, const br_entry *entry, br_paths *paths)
{
    const br_cf *row = row_of(source, entry);
    paths->count = source->info.max_paths;
    const size_t start = strongest_run(source, row, paths->count, paths->gains);
    for (size_t i = 0; i < paths->count; i++) {
        tap(source, row, start + i, paths->gains + i * source->info.elements);
        paths->delays[i] = (double)i / source->options.bandwidth;
    }
}
