#include "calibration/check.h"

#include "calibration/pattern.h"

#define NOISY 0.1           /* noise over signal */
#define CLEAR_CONSTANT 12.0 /* times what random probes give by chance */

const br_check_figure br_check_figures[] = {
    {"pnr_db", offsetof(br_check, pnr_db)},
    {"error_db", offsetof(br_check, error_db)},
    {"uncalibrated_error_db", offsetof(br_check, uncalibrated_error_db)},
    {"loss_db", offsetof(br_check, loss_db)},
    {"loss_interval_db", offsetof(br_check, loss_interval)},
    {"predicted_beam_db", offsetof(br_check, predicted_beam_db)},
    {"measured_beam_db", offsetof(br_check, measured_beam_db)},
    {"uncalibrated_beam_db", offsetof(br_check, uncalibrated_beam_db)},
    {NULL, 0},
};

static double energy_of(const br_cf *values, size_t count)
{
    double sum = 0;
    for (size_t m = 0; m < count; m++)
        sum += pow(cabs(values[m]), 2);
    return sum;
}

br_agreement br_readings_agree(const br_readings *readings, const br_cf *predicted)
{
    const double count = (double)readings->count;
    const double energy = energy_of(readings->values, readings->count);
    const double signal = fmax(energy / count - readings->noise, energy / count / 100);
    /* Magnitudes show a table's errors just as well, and are blind to the oscillators' phase noise.
     * In much noise they understate the misfit. */
    const bool with_phase = readings->coherent && readings->noise > NOISY * signal;
    br_cd product = 0;
    for (size_t m = 0; m < readings->count; m++) {
        const br_cd both = (br_cd)readings->values[m] * conj(predicted[m]);
        product += with_phase ? both : cabs(both);
    }
    const double predicted_energy = energy_of(predicted, readings->count);
    const double gain = cabs(product) / predicted_energy;
    /* Magnitudes show half of an error, with half as many degrees of freedom. */
    const double hidden = with_phase ? 1 : 2;
    const double misfit = hidden * fmax(energy - gain * cabs(product), 0) / (count - 1) / signal;
    return (br_agreement){gain, misfit, readings->noise / signal, misfit * sqrt(hidden / count)};
}

/* A direct path that the table has taken in adds the same to all probes, and would hide the
 * table's errors. This gives the share of their power that follows the codes. */
static double steered_share(const br_cf *predicted, size_t count)
{
    br_cd sum = 0;
    for (size_t m = 0; m < count; m++)
        sum += predicted[m];
    const double constant = pow(cabs(sum), 2) / (double)count / energy_of(predicted, count);
    return constant * (double)count > CLEAR_CONSTANT ? fmax(1 - constant, 0.001) : 1;
}

static br_agreement agree(const br_table *table, const br_cf *path, const br_readings *readings,
                          br_cf *predicted)
{
    for (size_t m = 0; m < readings->count; m++)
        predicted[m] = br_table_predict(table, path, readings->codes + m * table->elements);
    const br_agreement whole = br_readings_agree(readings, predicted);
    const double share = steered_share(predicted, readings->count);
    return (br_agreement){whole.gain, whole.misfit / share, whole.noise / share,
                          whole.spread / share};
}

/* Errors that make up a share of random probes' power take the same share from a beam. */
static double loss_db(double share)
{
    return br_db(1 / (1 - br_clamp(share, 0, 0.99)));
}

br_status br_check_table(const br_table *table, const br_cf *path, const br_readings *readings,
                         br_check *check, br_error *err)
{
    br_table *plain;
    if (br_table_create(table->elements, table->states, table->nominal, &plain, err))
        return err->status;
    br_cf *predicted = BR_NEW(&plain->arena, br_cf, readings->count);
    const br_status status = br_arena_check(&plain->arena, err);
    if (!status) {
        const br_agreement after = agree(table, path, readings, predicted);
        const double excess = after.misfit - after.noise;
        /* The power of these probes, relative to the mean of the array's full-strength probes. */
        const double relative_power = steered_share(predicted, readings->count) *
                                      energy_of(predicted, readings->count) /
                                      (double)readings->count * (double)table->elements *
                                      energy_of(table->nominal, table->states) /
                                      energy_of(table->response, table->elements * table->states);
        *check = (br_check){
            .probes = readings->count,
            .pnr_db = after.noise > 0 ? -br_db(after.noise * relative_power) : NAN,
            .error_db = br_db(after.misfit),
            .uncalibrated_error_db = br_db(agree(plain, path, readings, predicted).misfit),
            .loss_db = loss_db(excess),
            .loss_interval = 2 * after.spread * 10 / log(10),
            .gain = after.gain,
            .predicted_beam_db = NAN,
            .measured_beam_db = NAN,
            .uncalibrated_beam_db = NAN,
        };
    }
    br_table_destroy(plain);
    return status;
}

br_verdict br_check_verdict(const br_check *check, double limit_db)
{
    if (check->loss_db + check->loss_interval <= limit_db)
        return BR_CHECK_GOOD;
    return check->loss_db - check->loss_interval > limit_db ? BR_CHECK_RECALIBRATE
                                                            : BR_CHECK_UNSURE;
}

const char *br_verdict_name(br_verdict verdict)
{
    static const char *const names[] = {"good", "unsure", "recalibrate"};
    return names[verdict];
}
