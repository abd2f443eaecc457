#include "tests/calibration/arrays.h"

#include "base/vector.h"
#include "calibration/pattern.h"
#include "calibration/plan.h"
#include "calibration/solve.h"
#include "tests/support/support.h"

br_table *perfect_array(size_t elements, size_t states)
{
    br_cf nominal[BR_MAX_STATES];
    br_usual_nominal(states, states == 4096, nominal);
    br_table *table;
    assert_ok(br_table_create(elements, states, nominal, &table, err));
    return table;
}

static double harmonics(const double *offsets, double phase)
{
    return (cos(phase + offsets[0]) + cos(2 * phase + offsets[1])) / 2;
}

br_table *faulty_array(size_t elements, size_t states, double ripple, uint64_t seed)
{
    br_table *table = perfect_array(elements, states);
    br_rng rng = br_rng_stream(seed, "array");
    for (size_t e = 0; e < elements; e++) {
        double offsets[5];
        for (size_t i = 0; i < BR_COUNT(offsets); i++)
            offsets[i] = 2 * BR_PI * br_rng_uniform(&rng);
        const double gain_db = br_rng_normal(&rng);
        br_cd sum = 0;
        for (size_t s = 0; s < states; s++) {
            const double phase = cargf(table->nominal[s]);
            const br_cf error =
                (float)br_db_to_amplitude(gain_db + ripple * 1.5 * harmonics(offsets, phase)) *
                br_phasor(offsets[4] + ripple * br_radians(5) * harmonics(offsets + 2, phase));
            table->response[e * states + s] *= error;
            sum += error;
        }
        table->error[e] = (br_cf)(sum / (double)states);
    }
    return table;
}

void measure(const br_table *truth, slot_rig rig, br_readings *readings)
{
    br_rng rng = br_rng_stream(rig.seed, "slots");
    const size_t elements = truth->elements;
    readings->count = rig.probes;
    readings->coherent = rig.slip_deg >= 0;
    readings->noise = br_db_to_power(-rig.pnr_db);
    for (size_t m = 0; m < rig.probes; m++) {
        br_cf sum = 0;
        for (size_t e = 0; e < elements; e++) {
            const br_code code = readings->codes[m * elements + e];
            if (code != BR_CODE_OFF)
                sum += (rig.path ? rig.path[e] : 1) * truth->response[e * truth->states + code];
        }
        const double slip = readings->coherent ? br_radians(rig.slip_deg) * br_rng_normal(&rng)
                                               : 2 * BR_PI * br_rng_uniform(&rng);
        readings->values[m] = sum * br_phasor(slip) / sqrtf(br_energy(truth->error, elements));
    }
    br_rng_add_noise(&rng, readings->values, rig.probes, (float)readings->noise);
}

br_table *calibrate(const br_table *truth, slot_rig rig)
{
    br_arena arena = {0};
    br_readings readings;
    br_plan *plan;
    br_table *table;
    br_cf boresight[BR_MAX_ELEMENTS];
    br_array_response((br_geometry){truth->elements, 1, 0.5}, 0, 0, boresight);
    assert_ok(br_readings_reserve(&arena, truth->elements, rig.probes, &readings, err));
    assert_ok(br_plan_create(truth->elements, truth->states, truth->nominal, &plan, err));
    const br_series series = {br_rng_stream(rig.seed, "probes"), true, rig.off_share};
    br_plan_probes(plan, series, 0, rig.probes, readings.codes);
    measure(truth, rig, &readings);
    assert_ok(br_table_create(truth->elements, truth->states, truth->nominal, &table, err));
    assert_ok(br_solve(&readings, rig.path ? rig.path : boresight, table, NULL, err));
    assert_ok(br_table_finish(table, br_health_defaults(), err));
    br_plan_destroy(plan);
    br_arena_free(&arena);
    return table;
}

double worst_loss_db(const br_table *table, const br_table *truth)
{
    br_beam_loss loss;
    assert_ok(br_compare_beams(table, truth, (br_geometry){truth->elements, 1, 0.5}, &loss, err));
    return loss.worst_db;
}
