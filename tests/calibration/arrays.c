#include "tests/calibration/arrays.h"

#include "base/rng.h"
#include "tests/support/support.h"

br_table *perfect_array(size_t elements, size_t states)
{
    br_cf nominal[BR_MAX_STATES];
    for (size_t s = 0; s < states; s++)
        nominal[s] = states == 4096
                         ? br_complex((float)(s & 63) / 31.5f - 1, (float)(s >> 6) / 31.5f - 1)
                         : br_phasor(2 * BR_PI * (double)s / (double)states);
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
