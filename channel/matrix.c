/* Channels that come as a matrix, whose subcarriers are taken to span the bandwidth evenly. */
#include <string.h>

#include "base/vector.h"
#include "channel/synthesis.h"

#define SHORT_RUN 64    /* taps that hold most channels */
#define MARGIN 16       /* taps round an echo, over which it spreads if it lies between two */
#define NEGLIGIBLE 1e-4 /* of the energy */
#define FAINT 1e-3      /* of the strongest tap's energy */
_Static_assert(BR_MAX_SUBCARRIERS <= BR_MAX_TAPS, "each subcarrier may need a tap");

/* Neighbouring taps on the circle of delays. */
typedef struct {
    size_t start, count;
} tap_window;

static const br_cf *row_of(const br_source *source, const br_entry *entry)
{
    const br_tensor *matrix = &source->matrix;
    return (const br_cf *)matrix->data + entry->first * matrix->shape[1] * matrix->shape[2];
}

void br_matrix_dense(const br_source *source, const br_entry *entry, const br_channel_form *form,
                     br_cf *out)
{
    const br_cf *row = row_of(source, entry);
    const size_t stored = source->info.subcarriers, first = source->from_carrier ? stored / 2 : 0;
    const size_t wanted = form->subcarriers;
    if (wanted == stored && first == 0) {
        memcpy(out, row, source->info.elements * stored * sizeof *out);
        return;
    }
    for (size_t k = 0; k < wanted; k++) {
        const br_cf *from = row + (first + k * stored / wanted) % stored;
        for (size_t element = 0; element < source->info.elements; element++)
            out[element * wanted + k] = from[element * stored];
    }
}

void br_matrix_at_carrier(const br_source *source, size_t row, float gain, br_cf *out)
{
    const br_cf *values = row_of(source, &(br_entry){.first = row});
    const size_t stored = source->info.subcarriers;
    if (stored == 1)
        br_scale(out, values, gain, source->info.elements);
    else
        for (size_t element = 0; element < source->info.elements; element++)
            out[element] = gain * values[element * stored + stored / 2];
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

/* Each tap's share of the energy under a Hann window over the band. Without the window, the band's
 * edges would spread every echo over all taps. `scratch` holds three taps. */
static void find_echoes(const br_source *source, const br_cf *row, br_cf *scratch, double *shares)
{
    const size_t count = source->info.subcarriers, elements = source->info.elements;
    br_cf *before = scratch, *here = before + elements, *after = here + elements;
    double total = 0;
    tap(source, row, count - 1, before);
    tap(source, row, 0, here);
    for (size_t delay = 0; delay < count; delay++) {
        br_cf *sum = before;
        tap(source, row, delay + 1, after);
        br_add_scaled(sum, here, 2, elements);
        br_add_scaled(sum, after, 1, elements);
        shares[delay] = br_energy_wide(sum, elements);
        total += shares[delay];
        before = here;
        here = after;
        after = sum;
    }
    for (size_t delay = 0; total > 0 && delay < count; delay++)
        shares[delay] /= total;
}

/* The first echo is the one after the longest silence. */
static size_t first_echo(const double *shares, size_t count)
{
    double peak = 0;
    for (size_t delay = 0; delay < count; delay++)
        peak = fmax(peak, shares[delay]);
    size_t first = 0, longest = 0, silence = 0;
    for (size_t i = 0; i < 2 * count; i++) {
        const bool heard = shares[i % count] >= FAINT * peak;
        if (heard && silence > longest) {
            longest = silence;
            first = i % count;
        }
        silence = heard ? 0 : silence + 1;
    }
    return first;
}

/* How many taps from `start` leave out a negligible part. */
static size_t taps_needed(const double *shares, size_t count, size_t start)
{
    double left_out = 0;
    for (size_t taps = count; taps > 0; taps--) {
        left_out += shares[(start + taps - 1) % count];
        if (left_out > NEGLIGIBLE)
            return taps;
    }
    return 0;
}

static tap_window choose_taps(const br_source *source, const br_cf *row, br_cf *scratch)
{
    const size_t count = source->info.subcarriers, taps = br_min_size(count, SHORT_RUN);
    const tap_window strongest = {strongest_run(source, row, taps, scratch), taps};
    if (count <= SHORT_RUN)
        return strongest;
    double shares[BR_MAX_SUBCARRIERS];
    find_echoes(source, row, scratch, shares);
    if (taps_needed(shares, count, strongest.start) <= taps)
        return strongest;
    const size_t start = (first_echo(shares, count) + count - MARGIN) % count;
    return (tap_window){start, br_min_size(taps_needed(shares, count, start) + MARGIN, count)};
}

void br_matrix_paths(const br_source *source, const br_entry *entry, br_paths *paths)
{
    const br_cf *row = row_of(source, entry);
    const tap_window window = choose_taps(source, row, paths->gains);
    paths->count = window.count;
    for (size_t i = 0; i < paths->count; i++) {
        tap(source, row, window.start + i, paths->gains + i * source->info.elements);
        paths->delays[i] = (double)i / source->options.bandwidth;
    }
}
