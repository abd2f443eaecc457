#include "dsp/frame/impulse.h"

#include <lapacke.h>
#include <string.h>

#include "base/stats.h"
#include "base/vector.h"
#include "dsp/frame/fft.h"
#include "dsp/frame/ofdm.h"

#define FLOOR_CLIP 10.0   /* times the median; a stronger tap is no part of the floor */
#define FLOOR_SIGMAS 8.0  /* noise in a single beam passes this in one tap of 8,000 */
#define FIRST_PATH 0.01   /* of the strongest path's power */
#define PRIOR_DECAY 0.4   /* a tap, of the power that a path between two taps may give to others */
#define LEAST_NOISE 1e-9  /* of the strongest tap; it keeps the fit well conditioned */
#define FITTED_AT_ONCE 64 /* spectra */

struct br_impulse {
    br_arena arena;
    br_numerology shape;
    size_t subcarriers;
    br_fft fft, band; /* over the symbol, and over the guard */
    float *window;    /* [subcarriers / 2 + 1] from DC outwards; it sums to 1 over the band */
    double window_variance, window_noise; /* samples^2; a tap's noise over a subcarrier's */
    br_cf *turned;                        /* [subcarriers] takes out the delay of the origin */
    br_cf *windowed;                      /* [subcarriers] the same, times the window */
    double origin;                        /* for which those two are made */
    double *profile;                      /* [fft] */
    float *powers;                        /* [fft] */
    double *gram;    /* [guard][guard]; it is real, since the subcarriers lie evenly about DC */
    double *taps;    /* [FITTED_AT_ONCE][2][guard] real parts, then imaginary parts */
    double *overlap; /* [guard] of two taps' spectra, by their distance */
};

static void make_window(br_impulse *self)
{
    const size_t half = self->subcarriers / 2;
    double sum = 0, squares = 0, slopes = 0;
    for (size_t bin = 0; bin <= half; bin++) {
        const double x = BR_PI * (double)bin / (double)(half + 1), both = bin ? 2 : 1;
        const double w = 0.42 + 0.5 * cos(x) + 0.08 * cos(2 * x);
        const double slope = (0.5 * sin(x) + 0.16 * sin(2 * x)) * BR_PI / (double)(half + 1);
        self->window[bin] = (float)w;
        sum += both * w;
        squares += both * w * w;
        slopes += both * slope * slope;
    }
    for (size_t bin = 0; bin <= half; bin++)
        self->window[bin] /= (float)sum;
    self->window_noise = squares / (sum * sum);
    self->window_variance = slopes / squares * pow((double)self->shape.fft / (2 * BR_PI), 2);
}

br_status br_impulse_create(br_numerology shape, br_impulse **out, br_error *err)
{
    br_impulse *self = br_arena_object(sizeof *self, err);
    if (!self)
        return err->status;
    self->shape = shape;
    self->subcarriers = br_subcarriers(shape);
    self->window = BR_NEW(&self->arena, float, self->subcarriers / 2 + 1);
    self->turned = BR_NEW(&self->arena, br_cf, self->subcarriers);
    self->windowed = BR_NEW(&self->arena, br_cf, self->subcarriers);
    self->origin = NAN;
    self->profile = BR_NEW(&self->arena, double, shape.fft);
    self->powers = BR_NEW(&self->arena, float, shape.fft);
    self->gram = BR_NEW(&self->arena, double, shape.guard *shape.guard);
    self->taps = BR_NEW(&self->arena, double, 2 * FITTED_AT_ONCE * shape.guard);
    self->overlap = BR_NEW(&self->arena, double, shape.guard);
    if (br_fft_init(&self->fft, shape.fft, &self->arena, err) ||
        br_fft_init(&self->band, shape.guard, &self->arena, err)) {
        br_impulse_destroy(self);
        return err->status;
    }
    make_window(self);
    for (size_t lag = 0; lag < shape.guard; lag++)
        for (size_t bin = 1; bin <= self->subcarriers / 2; bin++)
            self->overlap[lag] += 2 * cos(2 * BR_PI * (double)(lag * bin) / (double)shape.fft);
    *out = self;
    return BR_OK;
}

void br_impulse_destroy(br_impulse *self)
{
    if (!self)
        return;
    br_fft_release(&self->fft);
    br_fft_release(&self->band);
    br_arena_free(&self->arena);
}

static void set_origin(br_impulse *self, double origin)
{
    const size_t half = self->subcarriers / 2;
    if (origin == self->origin)
        return;
    self->origin = origin;
    br_ofdm_delay(self->shape, -origin, 1, self->turned);
    for (size_t k = 0; k < self->subcarriers; k++)
        self->windowed[k] = self->turned[k] * self->window[k < half ? half - k : k + 1 - half];
}

/* Leaves in fft.time the transform of a spectrum times `factors`. */
static void transform(br_impulse *self, const br_cf *spectrum, const br_cf *factors)
{
    const size_t half = self->subcarriers / 2, size = self->shape.fft;
    br_cf *bins = self->fft.frequency;
    bins[0] = 0;
    br_multiply(bins + 1, spectrum + half, factors + half, half);
    memset(bins + 1 + half, 0, (size - 2 * half - 1) * sizeof *bins);
    br_multiply(bins + size - half, spectrum, factors, half);
    br_fft_inverse(&self->fft);
}

BR_VECTORIZED static size_t strongest_tap(const br_cf *taps, size_t count, float *powers)
{
#pragma omp simd
    for (size_t tap = 0; tap < count; tap++)
        powers[tap] = br_power(taps[tap]);
    return br_argmax(powers, count);
}

/* An empty subcarrier at DC would put a floor under all taps. It is interpolated where the
 * strongest tap has no delay, so that the spectrum is smoothest. */
BR_VECTORIZED static void fill_dc(br_impulse *self)
{
    const size_t size = self->shape.fft;
    const br_cf *bins = self->fft.frequency;
    const double peak = (double)strongest_tap(self->fft.time, size, self->powers);
    const br_cf one = br_phasor(2 * BR_PI * peak / (double)size), two = one * one;
    const br_cf near = (bins[1] * one + bins[size - 1] * conjf(one)) / self->window[1];
    const br_cf far = (bins[2] * two + bins[size - 2] * conjf(two)) / self->window[2];
    const br_cf dc = self->window[0] * (4 * near - far) / 6;
    br_cf *taps = self->fft.time;
#pragma omp simd
    for (size_t tap = 0; tap < size; tap++)
        taps[tap] += dc;
}

const br_cf *br_impulse_response(br_impulse *self, const br_cf *spectrum, double origin)
{
    set_origin(self, origin);
    transform(self, spectrum, self->windowed);
    fill_dc(self);
    return self->fft.time;
}

BR_VECTORIZED static void add_powers(double *profile, const br_cf *taps, size_t count, double share)
{
#pragma omp simd
    for (size_t tap = 0; tap < count; tap++)
        profile[tap] += share * br_power(taps[tap]);
}

/* Gives the power of the strongest tap. */
static double take_profile(br_impulse *self, const br_cf *spectra, size_t count, double origin)
{
    double peak = 0;
    memset(self->profile, 0, self->shape.fft * sizeof *self->profile);
    for (size_t i = 0; i < count; i++)
        add_powers(self->profile,
                   br_impulse_response(self, spectra + i * self->subcarriers, origin),
                   self->shape.fft, 1 / (double)count);
    for (size_t tap = 0; tap < self->shape.fft; tap++)
        peak = fmax(peak, self->profile[tap]);
    return peak;
}

/* The floor is smooth where noise makes it, and rough where the phase noise of one beam does. */
static void find_floor(br_impulse *self, double peak, br_delay_figures *figures)
{
    for (size_t tap = 0; tap < self->shape.fft; tap++)
        self->powers[tap] = (float)self->profile[tap];
    const double clip = FLOOR_CLIP * br_median(self->powers, self->shape.fft);
    br_tally quiet = {0};
    for (size_t tap = 0; tap < self->shape.fft; tap++)
        if (self->powers[tap] <= clip)
            br_tally_add(&quiet, self->powers[tap]);
    figures->floor = quiet.mean;
    figures->threshold = fmax(quiet.mean + FLOOR_SIGMAS * sqrt(quiet.squares / (double)quiet.count),
                              peak * br_db_to_power(-BR_PROFILE_RANGE_DB));
}

/* The window's main lobe is close to a parabola in dB. */
static br_arrival refine(const double *profile, size_t tap, double floor)
{
    const double before = log(profile[tap - 1]), here = log(profile[tap]);
    const double after = log(profile[tap + 1]);
    const double shift = (after - before) / (2 * (2 * here - before - after));
    if (!isfinite(shift))
        return (br_arrival){(double)tap, profile[tap] - floor};
    return (br_arrival){(double)tap + shift, exp(here + (after - before) * shift / 4) - floor};
}

static void add_arrival(br_delay_figures *figures, br_arrival arrival)
{
    br_arrival *all = figures->arrivals;
    if (figures->count == BR_MAX_ARRIVALS) {
        size_t weakest = 0;
        for (size_t i = 1; i < figures->count; i++)
            weakest = all[i].power < all[weakest].power ? i : weakest;
        if (arrival.power < all[weakest].power)
            return;
        memmove(all + weakest, all + weakest + 1, (--figures->count - weakest) * sizeof *all);
    }
    all[figures->count++] = arrival;
}

br_delay_figures br_impulse_figures(br_impulse *self, const br_cf *spectra, size_t count,
                                    double origin)
{
    const double *profile = self->profile, peak = take_profile(self, spectra, count, origin);
    br_delay_figures figures = {.first = NAN};
    double power = 0, moment = 0, square = 0;
    find_floor(self, peak, &figures);
    for (size_t tap = 1; tap + 1 < self->shape.fft; tap++) {
        if (!(profile[tap] > figures.threshold))
            continue;
        const double own = profile[tap] - figures.floor;
        power += own;
        moment += own * (double)tap;
        square += own * (double)(tap * tap);
        if (profile[tap] <= profile[tap - 1] || profile[tap] < profile[tap + 1])
            continue;
        const br_arrival arrival = refine(profile, tap, figures.floor);
        add_arrival(&figures, arrival);
        if (isnan(figures.first) && arrival.power >= FIRST_PATH * (peak - figures.floor))
            figures.first = arrival.delay;
    }
    figures.mean = moment / power;
    const double variance = square / power - figures.mean * figures.mean - self->window_variance;
    figures.spread = variance < 0 ? 0 : sqrt(variance);
    return figures;
}

/* A tap's prior is the most that the profile near it gives, which two passes find. */
static void find_priors(const br_impulse *self, double floor, double *priors)
{
    const size_t taps = self->shape.guard;
    for (size_t i = 0; i < taps; i++)
        priors[i] = fmax(self->profile[i] - 2 * floor, i ? PRIOR_DECAY * priors[i - 1] : 0);
    for (size_t i = taps; i-- > 0;)
        priors[i] =
            fmax(fmax(priors[i], floor / 100), i + 1 < taps ? PRIOR_DECAY * priors[i + 1] : 0);
}

/* The normal equations of a Wiener fit, factored. */
static br_status prepare_fit(br_impulse *self, double peak, br_error *err)
{
    const size_t taps = self->shape.guard;
    br_delay_figures figures;
    find_floor(self, peak, &figures);
    const double floor = fmax(figures.floor, LEAST_NOISE * peak);
    double *priors = self->taps;
    find_priors(self, floor, priors);
    for (size_t i = 0; i < taps; i++) {
        memcpy(self->gram + i * taps + i, self->overlap, (taps - i) * sizeof *self->gram);
        self->gram[i * taps + i] += floor / self->window_noise / priors[i];
    }
    if (!(peak > 0) || LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'L', (int)taps, self->gram, (int)taps))
        return br_fail(err, BR_DEVICE, "the probes' spectra are empty, or not numbers");
    return BR_OK;
}

static void fit_some(br_impulse *self, const br_cf *spectra, size_t count, br_cf *responses)
{
    const size_t taps = self->shape.guard, half = taps / 2;
    for (size_t i = 0; i < count; i++) {
        double *re = self->taps + 2 * i * taps, *im = re + taps;
        transform(self, spectra + i * self->subcarriers, self->turned);
        for (size_t tap = 0; tap < taps; tap++)
            re[tap] = crealf(self->fft.time[tap]), im[tap] = cimagf(self->fft.time[tap]);
    }
    LAPACKE_dpotrs_work(LAPACK_COL_MAJOR, 'L', (int)taps, 2 * (int)count, self->gram, (int)taps,
                        self->taps, (int)taps);
    for (size_t i = 0; i < count; i++, responses += taps) {
        const double *re = self->taps + 2 * i * taps, *im = re + taps;
        for (size_t tap = 0; tap < taps; tap++)
            self->band.time[tap] = br_complex((float)re[tap], (float)im[tap]);
        br_fft_forward(&self->band);
        memcpy(responses + half, self->band.frequency, (taps - half) * sizeof *responses);
        memcpy(responses, self->band.frequency + taps - half, half * sizeof *responses);
    }
}

br_status br_impulse_fit(br_impulse *self, const br_cf *spectra, size_t count, double origin,
                         br_cf *responses, br_error *err)
{
    if (prepare_fit(self, take_profile(self, spectra, count, origin), err))
        return err->status;
    for (size_t first = 0; first < count; first += FITTED_AT_ONCE)
        fit_some(self, spectra + first * self->subcarriers,
                 br_min_size(FITTED_AT_ONCE, count - first), responses + first * self->shape.guard);
    return BR_OK;
}
