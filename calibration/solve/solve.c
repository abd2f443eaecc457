#include "calibration/solve.h"

#include "base/vector.h"
#include "calibration/solve/fit.h"

size_t br_readings_needed(size_t elements, bool coherent)
{
    return coherent ? elements : 4 * elements;
}

/* The standard deviation of the sum of an element's shapes with these weights. */
static float deviation_of(const br_posterior *known, const br_cf *weights, size_t shapes)
{
    br_cf variance = 0;
    for (size_t k = 0; k < shapes; k++)
        variance += conjf(weights[k]) * br_dot(known->covariance + k * shapes, weights, shapes);
    return sqrtf(fmaxf(crealf(variance), 0));
}

/* A response is what a state gives beyond "off". Returns what "off" gives in the model. */
static br_cf fill_element(const br_fit *fit, size_t element, br_table *table)
{
    const br_posterior *known = &fit->posterior[element];
    const size_t states = table->states, shapes = fit->basis.count;
    br_cf off[BR_MAX_SHAPES], weights[BR_MAX_SHAPES], mean_weights[BR_MAX_SHAPES] = {0};
    for (size_t k = 0; k < shapes; k++)
        off[k] = br_shape(&fit->basis, k)[states];
    const float energy = br_energy(table->nominal, states);
    for (size_t s = 0; s < states; s++) {
        for (size_t k = 0; k < shapes; k++)
            weights[k] = br_shape(&fit->basis, k)[s] - off[k];
        br_add_scaled(mean_weights, weights, conjf(table->nominal[s]) / energy, shapes);
        table->response[element * states + s] = br_dot(known->mean, weights, shapes);
        table->deviation[element * states + s] =
            hypotf(deviation_of(known, weights, shapes),
                   sqrtf(br_power(known->mean[0]) * fit->curve_variance[s]));
    }
    table->error_deviation[element] = deviation_of(known, mean_weights, shapes);
    return br_dot(known->mean, off, shapes);
}

/* The offset is the sum of the elements' constants. It is shared out as if a constant that all
 * elements have were as likely as one of each element's own. */
static void share_offset(const br_fit *fit, br_cf offset, br_table *table)
{
    br_cf sum = 0;
    for (size_t e = 0; e < fit->elements; e++)
        sum += fit->gain[e];
    const float total = br_power(sum) + br_energy(fit->gain, fit->elements);
    for (size_t e = 0; e < fit->elements; e++) {
        const br_cf share = fit->gain[e] * conjf(sum + fit->gain[e]) / total;
        for (size_t s = 0; s < table->states; s++)
            table->response[e * table->states + s] += share * offset;
    }
}

static void fill_table(const br_fit *fit, const br_cf *path, br_table *table)
{
    br_cf offset = fit->offset;
    for (size_t e = 0; e < table->elements; e++)
        offset += fill_element(fit, e, table);
    share_offset(fit, offset, table);
    for (size_t e = 0; e < table->elements; e++)
        br_table_scale(table, e, 1 / path[e]);
}

static br_status check_input(const br_readings *readings, const br_table *table, br_error *err)
{
    const size_t needed = br_readings_needed(table->elements, readings->coherent);
    if (readings->count < needed)
        return br_fail(err, BR_INPUT, "%zu elements need at least %zu %s readings, not %zu",
                       table->elements, needed, readings->coherent ? "coherent" : "power-only",
                       readings->count);
    const float energy = br_energy(readings->values, readings->count);
    if (!(energy > 0 && isfinite(energy)))
        return br_fail(err, BR_INPUT, "the readings are all zero, or not all are numbers");
    return BR_OK;
}

br_status br_solve(br_readings *readings, const br_cf *path, br_table *table,
                   const br_monitor *monitor, br_error *err)
{
    br_fit *fit;
    if (check_input(readings, table, err) || br_fit_create(readings, table, monitor, &fit, err))
        return err->status;
    const bool failed = br_fit_start(fit, path, err) || br_fit_sample(fit, err);
    if (!failed)
        fill_table(fit, path, table);
    readings->coherent = fit->coherent;
    if (readings->noise == 0 && !br_fit_shows_noise(fit))
        br_table_forget_deviations(table);
    br_fit_destroy(fit);
    return failed ? err->status : BR_OK;
}
