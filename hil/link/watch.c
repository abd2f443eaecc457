#include "hil/link/watch.h"

#include "base/vector.h"
#include "dsp/frame/ofdm.h"
#include "hil/fault.h"

#define EDGE_BINS 5      /* around half the sample rate, clear of the used subcarriers */
#define EDGE_FREEDOM 3.0 /* so many independent values are among them, under the window */
#define BLOCK 8          /* windows that are averaged */
#define DISTORTION 0.005 /* of a signal's density, which its own faults may spread to the edges */
#define SPLATTER 0.1     /* the same in windows that hold the ends of two symbols */
#define HARMLESS 0.15    /* of a probe's power */
#define LOST_SHARE 0.2   /* if less of the power repeats, sync has missed the strongest path */
#define WHOLE_SHARE 0.93 /* that repeats in each slot, if no echo is to blame */
#define LATE_SHARE 0.25  /* of the power; a few users in 100 of a street have 0.15 */

br_status br_watch_init(br_watch *watch, br_arena *arena, br_error *err)
{
    for (size_t i = 0; i < BR_WATCH_BINS; i++) /* Hann's, with a mean square of 1 */
        watch->window[i] =
            (float)(sqrt(8.0 / 3) * pow(sin(BR_PI * ((double)i + 0.5) / BR_WATCH_BINS), 2));
    return br_fft_init(&watch->fft, BR_WATCH_BINS, arena, err);
}

void br_watch_release(br_watch *watch)
{
    br_fft_release(&watch->fft);
}

/* Variances of a sample, if the whole band were like these parts of it. */
typedef struct {
    double edges, whole, windows;
} densities;

static void add_window(br_watch *self, const br_cf *samples, densities *sums)
{
    for (size_t i = 0; i < BR_WATCH_BINS; i++)
        self->fft.time[i] = samples[i] * self->window[i];
    sums->whole += br_energy(self->fft.time, BR_WATCH_BINS) / BR_WATCH_BINS;
    br_fft_forward(&self->fft);
    sums->edges += br_energy(self->fft.frequency + (BR_WATCH_BINS - EDGE_BINS + 1) / 2, EDGE_BINS) /
                   (EDGE_BINS * BR_WATCH_BINS);
    sums->windows++;
}

static double sample_variance(br_numerology shape, double of_subcarrier)
{
    return of_subcarrier * (double)shape.fft / (double)br_subcarriers(shape);
}

/* Noise alone passes this once in ten million blocks. */
static bool is_interfered(const br_watched *capture, densities sums)
{
    const double freedom = EDGE_FREEDOM * sums.windows;
    const double usual = sample_variance(capture->shape, capture->noise) * sums.windows;
    const double own = (capture->unaligned ? SPLATTER : DISTORTION) * sums.whole;
    return sums.edges > (usual + own) * (1 + 5 / sqrt(freedom) + 10 / freedom) +
                            HARMLESS * capture->signal * sums.windows;
}

/* Nothing is sent at the band's edges, so what is heard there is not the link's. */
static bool finds_interference(br_watch *self, const br_watched *capture)
{
    const br_numerology shape = capture->shape;
    const size_t length = br_symbol_length(shape), start = shape.guard - br_ofdm_early(shape);
    densities sums = {0};
    for (size_t symbol = 0; symbol + length <= capture->count; symbol += length)
        for (size_t at = 0; at + BR_WATCH_BINS <= shape.fft; at += BR_WATCH_BINS) {
            add_window(self, capture->samples + symbol + start + at, &sums);
            if (sums.windows < BLOCK)
                continue;
            if (is_interfered(capture, sums))
                return true;
            sums = (densities){0};
        }
    return sums.windows > 0 && is_interfered(capture, sums);
}

/* Sample n of a symbol comes again one FFT later on every path whose delay lies between n less the
 * guard and n. The power that does not come again is on other paths. */
static void compare_prefixes(const br_watched *capture, br_prefix_sums *sums)
{
    const br_numerology shape = capture->shape;
    const size_t length = br_symbol_length(shape), count = br_ofdm_early(shape) / 2;
    /* The repeats end just inside the FFT window, clear of an early beam step. */
    const size_t first = shape.guard - 7 * br_ofdm_early(shape) / 4;
    const size_t slots = capture->count / length, group = capture->group;
    for (size_t slot = 0; slot < slots; slot++) {
        if (group && (slot % (group + 1) == 0 || slot + 1 == slots))
            continue; /* a reference favours the strongest path */
        const br_cf *prefix = capture->samples + slot * length + first, *again = prefix + shape.fft;
        const br_cf product = br_dot_conj(prefix, again, count);
        sums->product += product;
        sums->sizes += cabsf(product);
        sums->energy += (br_energy(prefix, count) + br_energy(again, count)) / 2;
        sums->noise += sample_variance(shape, capture->noise) * (double)count;
        sums->count += (double)count;
    }
}

static bool repeats_under(br_prefix_sums sums, double share)
{
    const double doubt = sums.noise * (1 + 10 / sqrt(sums.count + 1));
    return cabs(sums.product) + doubt < share * (sums.energy - sums.noise);
}

bool br_watch_is_spoiled(br_watch *watch, double noise)
{
    br_watched capture = watch->capture;
    capture.noise = noise;
    return capture.samples && finds_interference(watch, &capture);
}

void br_watch_read(br_watch *watch)
{
    br_watched *capture = &watch->capture;
    if (!capture->samples)
        return;
    if (capture->front_end.offset != 0 || capture->front_end.dc != 0)
        br_correct(&capture->front_end, capture->samples, capture->count);
    watch->interfered |= finds_interference(watch, capture);
    watch->ever_interfered |= watch->interfered;
    if (capture->signal > 0)
        compare_prefixes(capture, &watch->prefixes);
    capture->samples = NULL;
}

static unsigned prefix_faults(br_prefix_sums sums)
{
    if (!repeats_under(sums, 1 - LATE_SHARE))
        return 0;
    if (sums.sizes > WHOLE_SHARE * (sums.energy - sums.noise)) /* only the phase has wandered */
        return BR_FAULT_UNSTEADY;
    return repeats_under(sums, LOST_SHARE) ? BR_FAULT_NO_SYNC : BR_FAULT_ECHO;
}

unsigned br_watch_faults(br_watch *watch)
{
    br_watch_read(watch);
    const unsigned found = prefix_faults(watch->prefixes);
    const unsigned faults = watch->interfered           ? BR_FAULT_INTERFERENCE
                            : !found && watch->far_echo ? BR_FAULT_ECHO
                                                        : found;
    watch->interfered = watch->far_echo = false;
    watch->prefixes = (br_prefix_sums){0};
    return faults;
}
