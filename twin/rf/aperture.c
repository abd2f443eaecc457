#include "twin/rf/aperture.h"

#include <string.h>

#include "base/vector.h"

#define PHASES 64 /* over which means and peaks are taken */

static float ripple_at(br_ripple ripple, br_cf u)
{
    return crealf((ripple.first + ripple.second * u) * u);
}

static br_ripple draw_ripple(br_rng *rng, double peak)
{
    const float split = (float)br_rng_uniform(rng);
    br_ripple ripple = {.first = split * br_phasor(2 * BR_PI * br_rng_uniform(rng))};
    ripple.second = (1 - split) * br_phasor(2 * BR_PI * br_rng_uniform(rng));
    const br_cf step = br_phasor(2 * BR_PI / PHASES);
    br_cf u = 1;
    float largest = 0;
    for (size_t k = 0; k < PHASES; k++, u *= step)
        largest = fmaxf(largest, fabsf(ripple_at(ripple, u)));
    const float scale = (float)peak / largest;
    return (br_ripple){scale * ripple.first, scale * ripple.second};
}

br_cf br_aperture_response(const br_aperture *self, size_t element, br_cf setting)
{
    const float strength = sqrtf(br_power(setting));
    if (strength == 0)
        return 0;
    if (self->measured.curve) { /* its states stand for equal steps of phase */
        const long states = (long)self->measured.states;
        const long state = lround(cargf(setting) / (2 * BR_PI) * (double)states);
        return self->errors[element] * strength * self->measured.curve[(state + states) % states];
    }
    const br_cf u = setting / strength;
    return self->errors[element] * setting *
           cexpf(br_complex(ripple_at(self->gain[element], u), ripple_at(self->phase[element], u)));
}

static size_t phases_of(const br_aperture *self)
{
    return self->measured.curve ? self->measured.states : PHASES;
}

/* An element's response over its setting, at one of phases_of() equal steps. */
static br_cf error_at(const br_aperture *self, size_t element, size_t step)
{
    const br_cf setting = br_phasor(2 * BR_PI * (double)step / (double)phases_of(self));
    return br_aperture_response(self, element, setting) * conjf(setting);
}

br_cf br_aperture_mean_error(const br_aperture *self, size_t element)
{
    br_cf sum = 0;
    for (size_t k = 0; k < phases_of(self); k++)
        sum += error_at(self, element, k);
    return sum / (float)phases_of(self);
}

/* One scale for all elements and states keeps the array linear in its weights. */
static br_status normalise(br_aperture *self, br_error *err)
{
    const size_t elements = br_elements(self->geometry);
    double power = 0;
    for (size_t i = 0; i < elements; i++)
        for (size_t k = 0; k < phases_of(self); k++)
            power += br_power(error_at(self, i, k)) / (double)(elements * phases_of(self));
    if (!(power > 0 && isfinite(power)))
        return br_fail(err, BR_INPUT,
                       "the twin's array has responses that are all 0 or not finite");
    br_scale(self->errors, self->errors, (float)(1 / sqrt(power)), elements);
    return BR_OK;
}

static void *copy_of(br_arena *arena, const void *source, size_t count, size_t size)
{
    void *copy = source ? br_arena_alloc(arena, count, size) : NULL;
    return copy ? memcpy(copy, source, count * size) : NULL;
}

br_status br_aperture_init(br_aperture *self, br_arena *arena, const br_lab_array_config *config,
                           br_rng rng, br_error *err)
{
    const size_t elements = br_elements(config->geometry);
    const br_lab_measured *given = &config->measured;
    *self = (br_aperture){
        .geometry = config->geometry,
        .errors = BR_NEW(arena, br_cf, elements),
        .gain = BR_NEW(arena, br_ripple, elements),
        .phase = BR_NEW(arena, br_ripple, elements),
        .measured = {.curve = copy_of(arena, given->curve, given->states, sizeof(br_cf)),
                     .states = given->states,
                     .patterns =
                         copy_of(arena, given->patterns, given->angles * elements, sizeof(br_cf)),
                     .azimuths = copy_of(arena, given->azimuths, given->angles, sizeof(double)),
                     .elevations = copy_of(arena, given->elevations, given->angles, sizeof(double)),
                     .angles = given->angles}};
    if (br_arena_check(arena, err))
        return err->status;

    for (size_t i = 0; i < elements; i++) {
        br_rng own = br_rng_fork(rng, i);
        const double phase = config->element_phase * (2 * br_rng_uniform(&own) - 1);
        const double gain = br_db_to_amplitude(config->element_gain_db * br_rng_normal(&own));
        self->errors[i] = given->offsets    ? given->offsets[i]
                          : given->patterns ? 1
                                            : (float)gain * br_phasor(phase);
        self->gain[i] = draw_ripple(&own, log(br_db_to_amplitude(config->state_gain_db)));
        self->phase[i] = draw_ripple(&own, config->state_phase);
    }
    return normalise(self, err);
}

/* Patterns are used at the nearest measured angle, since neighbours need not share a phase. */
static const br_cf *pattern_at(const br_aperture *self, double azimuth, double elevation)
{
    const br_lab_measured *m = &self->measured;
    size_t nearest = 0;
    double least = INFINITY;
    for (size_t a = 0; a < m->angles; a++) {
        const double distance = hypot(remainder(m->azimuths[a] - azimuth, 2 * BR_PI),
                                      m->elevations ? m->elevations[a] - elevation : 0);
        nearest = distance < least ? a : nearest;
        least = fmin(least, distance);
    }
    return m->patterns + nearest * br_elements(self->geometry);
}

double br_aperture_envelope(const br_aperture *self, double azimuth, double elevation)
{
    const size_t elements = br_elements(self->geometry);
    const double ahead = self->measured.patterns ? br_energy(pattern_at(self, 0, 0), elements) : 0;
    return ahead > 0 ? br_energy(pattern_at(self, azimuth, elevation), elements) / ahead : 1;
}

void br_aperture_illuminate(const br_aperture *self, double azimuth, double elevation,
                            double distance, br_cf *channel)
{
    const br_geometry g = self->geometry;
    const size_t elements = br_elements(g);
    const double along_y = cos(elevation) * sin(azimuth), along_z = sin(elevation);
    if (self->measured.patterns)
        memcpy(channel, pattern_at(self, azimuth, elevation), elements * sizeof *channel);
    else if (isinf(distance))
        br_array_response(g, along_y, along_z, channel);
    else
        br_array_response_near(g, along_y, along_z, distance, channel);
    const float power = br_energy(channel, elements) / (float)elements;
    if (power > 0)
        br_scale(channel, channel, 1 / sqrtf(power), elements);
}
