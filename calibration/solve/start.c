/* The first stage of a fit: a gain for each element and one curve for all, by alternating least
 * squares. Readings without phase take the model's phase at each pass (Gerchberg and Saxton). */
#include <string.h>

#include "base/vector.h"
#include "calibration/solve.h"
#include "calibration/solve/fit.h"

#define MOST_PASSES 400
#define SETTLED 1e-3f    /* a pass that lowers the misfit by a smaller share ends the search */
#define SEARCH_PASSES 30 /* phase retrieval needs these to get away from a random start */
#define MOST_STARTS 8
#define FOUND 0.06f   /* a misfit that no false solution reaches */
#define UNSTEADY 0.1f /* a misfit beyond noise that may come from the oscillators */
#define ALIKE 0.5f    /* the share of the gains' power that follows the path */
#define CURVE_PASSES 24
#define SIGNIFICANCE 3 /* times its noise power, for a shape to enter the curve */

static void add_gain(br_fit *fit, size_t element, br_cf step)
{
    fit->gain[element] += step;
    br_scale(fit->change, fit->curve, step, fit->length);
    br_fit_apply(fit, element);
}

static void take_model_phases(br_fit *fit)
{
    for (size_t m = 0; m < fit->count; m++) {
        const br_cf model = fit->aligned[m] - fit->residual[m];
        const float ratio = sqrtf(br_power(fit->readings[m]) / (br_power(model) + 1e-20f));
        fit->aligned[m] = ratio * model;
        fit->residual[m] = fit->aligned[m] - model;
    }
}

static void refine_gains(br_fit *fit)
{
    if (!fit->coherent) {
        take_model_phases(fit);
        br_fit_centre(fit); /* a direct path stays in such readings */
    }
    for (size_t e = 0; e < fit->elements; e++) {
        float energy = 0;
#pragma omp simd reduction(+ : energy)
        for (size_t s = 0; s < fit->length; s++)
            energy += fit->visits[e * fit->length + s] * br_power(fit->curve[s]);
        br_fit_gather(fit, e);
        if (energy > 0)
            add_gain(fit, e, br_dot_conj(fit->sums, fit->curve, fit->length) / energy);
    }
}

/* Returns the misfit at which the gains settle. */
static float descend_from(br_fit *fit, const br_cf *gains)
{
    memcpy(fit->aligned, fit->readings, fit->count * sizeof *fit->aligned);
    memcpy(fit->residual, fit->readings, fit->count * sizeof *fit->residual);
    fit->offset = 0;
    memset(fit->gain, 0, fit->elements * sizeof *fit->gain);
    for (size_t e = 0; e < fit->elements; e++)
        add_gain(fit, e, gains[e]);
    float misfit = INFINITY;
    for (size_t pass = 0; pass < MOST_PASSES && !br_should_stop(fit->monitor); pass++) {
        refine_gains(fit);
        const float before = misfit;
        misfit = br_fit_misfit(fit);
        if (misfit >= before * (1 - SETTLED) && (fit->coherent || pass >= SEARCH_PASSES))
            break;
    }
    return misfit;
}

/* Phase retrieval can settle on a false solution, so a poor fit is tried again from elsewhere.
 * Returns the least misfit. */
static float retrieve(br_fit *fit, br_cf *start, br_cf *best)
{
    float least = INFINITY;
    for (size_t attempt = 0; attempt < MOST_STARTS; attempt++) {
        br_phase_only(start, start, fit->elements);
        const float misfit = descend_from(fit, start);
        if (misfit < FOUND)
            return misfit;
        if (misfit < least) {
            least = misfit;
            memcpy(best, fit->gain, fit->elements * sizeof *best);
        }
        br_rng_normals(&fit->rng, (float *)start, 2 * fit->elements);
    }
    return descend_from(fit, best);
}

static float likeness(const br_cf *gains, const br_cf *path, size_t elements)
{
    return br_power(br_dot_conj(gains, path, elements)) /
           (br_energy(gains, elements) * br_energy(path, elements));
}

/* Of a solution and its mirror image, takes the one that looks like the path, if only one does. */
static br_status choose_image(br_fit *fit, const br_cf *path, br_cf *image, br_error *err)
{
    memcpy(image, fit->gain, fit->elements * sizeof *image);
    if (!br_fit_mirror(fit, image))
        return BR_OK;
    const float own = likeness(fit->gain, path, fit->elements),
                other = likeness(image, path, fit->elements);
    if (!(fmaxf(own, other) > ALIKE && fminf(own, other) < ALIKE / 4))
        return br_fail(
            err, BR_INPUT,
            "with phases of only 0 and 180 degrees, power alone cannot tell an array from "
            "its mirror image, unless its errors are under some 40 degrees and the "
            "reference antenna is well off boresight");
    if (other > own)
        descend_from(fit, image);
    return BR_OK;
}

/* Phases are dropped if the magnitudes alone, which show half of a misfit, fit far better. */
static br_status find_gains(br_fit *fit, const br_cf *path, br_cf *start, br_cf *best,
                            br_error *err)
{
    br_phase_only(start, path, fit->elements);
    if (!fit->coherent) {
        retrieve(fit, start, best);
        return choose_image(fit, path, best, err);
    }
    const float excess = descend_from(fit, start) - fit->least_noise - UNSTEADY;
    if (excess < 0 || fit->count < br_readings_needed(fit->elements, false))
        return BR_OK;
    fit->coherent = false;
    memcpy(start, fit->gain, fit->elements * sizeof *start);
    if (4 * retrieve(fit, start, best) < excess)
        return choose_image(fit, path, best, err);
    fit->coherent = true;
    descend_from(fit, start);
    return BR_OK;
}

typedef struct {
    br_cf *rest;    /* [length] the curve's departure from nominal that is not yet explained */
    br_cf *next;    /* [length] the new curve */
    float *weight;  /* [length] the power that the readings put through each state */
    br_cf *earlier; /* [count] */
} curve_work;

/* Each state's own least-squares estimate. */
static void estimate_states(br_fit *fit, curve_work *work)
{
    memset(work->rest, 0, fit->length * sizeof *work->rest);
    memset(work->weight, 0, fit->length * sizeof *work->weight);
    for (size_t e = 0; e < fit->elements; e++) {
        br_fit_gather(fit, e);
        br_add_scaled(work->rest, fit->sums, conjf(fit->gain[e]), fit->length);
        for (size_t s = 0; s < fit->length; s++)
            work->weight[s] += br_power(fit->gain[e]) * fit->visits[e * fit->length + s];
    }
    for (size_t s = 0; s < fit->length; s++) {
        work->next[s] = br_shape(&fit->basis, 0)[s];
        const br_cf step = work->weight[s] > 0 ? work->rest[s] / work->weight[s] : 0;
        work->rest[s] = fit->curve[s] + step - work->next[s];
        fit->curve_variance[s] = 0;
    }
}

/* Shrinks each shape's coefficient according to its SNR. The nominal curve itself, shape 0, belongs
 * to the gains. */
static void keep_shapes(br_fit *fit, curve_work *work, float noise)
{
    for (size_t k = 0; k < fit->basis.count; k++) {
        const br_cf *shape = br_shape(&fit->basis, k);
        br_cf size = 0;
        float energy = 0;
        for (size_t s = 0; s < fit->length; s++) {
            size += work->weight[s] * work->rest[s] * conjf(shape[s]);
            energy += work->weight[s] * br_power(shape[s]);
        }
        if (!(energy > 0))
            continue;
        size /= energy;
        br_add_scaled(work->rest, shape, -size, fit->length);
        const float variance = noise / energy;
        if (k == 0 || br_power(size) < SIGNIFICANCE * variance)
            continue;
        const float kept = 1 - variance / br_power(size);
        br_add_scaled(work->next, shape, kept * size, fit->length);
        for (size_t s = 0; s < fit->length; s++)
            fit->curve_variance[s] += kept * variance * br_power(shape[s]);
    }
}

/* What no shape describes is kept state by state, as far as there is more of it than noise. */
static void keep_roughness(br_fit *fit, curve_work *work, float noise)
{
    float energy = 0, weight = 0, freedom = -(float)fit->basis.count;
    for (size_t s = 0; s + 1 < fit->length; s++) {
        energy += work->weight[s] * br_power(work->rest[s]);
        weight += work->weight[s];
        freedom += work->weight[s] > 0;
    }
    if (freedom < 1 || energy < noise * (freedom + SIGNIFICANCE * sqrtf(freedom)))
        return;
    const float roughness = (energy - noise * freedom) / weight;
    for (size_t s = 0; s + 1 < fit->length; s++) {
        const float kept = roughness * work->weight[s] / (roughness * work->weight[s] + noise);
        work->next[s] += kept * work->rest[s];
        fit->curve_variance[s] += (1 - kept) * roughness;
    }
}

/* The states were estimated as if they were independent. If the readings move more than that
 * predicts, the step is shortened. */
static void move_curve(br_fit *fit, curve_work *work)
{
    br_cf *step = work->next;
    br_add_scaled(step, fit->curve, -1, fit->length);
    float predicted = 0;
    for (size_t s = 0; s < fit->length; s++)
        predicted += work->weight[s] * br_power(step[s]);
    memcpy(work->earlier, fit->residual, fit->count * sizeof *work->earlier);
    for (size_t e = 0; e < fit->elements; e++) {
        br_scale(fit->change, step, fit->gain[e], fit->length);
        br_fit_apply(fit, e);
    }
    br_add_scaled(work->earlier, fit->residual, -1, fit->count);
    const float moved = br_energy(work->earlier, fit->count);
    const float share = moved > predicted ? predicted / moved : 1;
    br_add_scaled(fit->residual, work->earlier, 1 - share, fit->count);
    br_add_scaled(fit->curve, step, share, fit->length);
}

br_status br_fit_start(br_fit *fit, const br_cf *path, br_error *err)
{
    br_cf *start = BR_NEW(&fit->arena, br_cf, fit->elements);
    br_cf *best = BR_NEW(&fit->arena, br_cf, fit->elements);
    curve_work work = {.rest = BR_NEW(&fit->arena, br_cf, fit->length),
                       .next = BR_NEW(&fit->arena, br_cf, fit->length),
                       .weight = BR_NEW(&fit->arena, float, fit->length),
                       .earlier = BR_NEW(&fit->arena, br_cf, fit->count)};
    if (br_arena_check(&fit->arena, err) || find_gains(fit, path, start, best, err))
        return err->status;
    if (br_fit_shapes_affordable(fit) == 1)
        return BR_OK;

    br_basis_build(&fit->basis, fit->curve, fit->nominal, fit->usage, fit->count / 8);
    for (size_t pass = 0; pass < CURVE_PASSES && !br_should_stop(fit->monitor); pass++) {
        br_fit_centre(fit);
        /* Without phases the residual holds half of the noise, and the estimates have twice the
         * variance. */
        const float noise = br_fit_misfit(fit) * (fit->coherent ? 1 : 4);
        estimate_states(fit, &work);
        keep_shapes(fit, &work, noise);
        keep_roughness(fit, &work, noise);
        move_curve(fit, &work);
        br_fit_centre(fit);
        refine_gains(fit);
    }
    return BR_OK;
}
