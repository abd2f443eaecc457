/* Checks that what the receiver hears depends on the beam. Level control would otherwise raise a
 * leak or a direct path to the PNR that is asked for, and every method would seem to work. */
#include "hil/link/internal.h"

#include <string.h>

#define PNR_DB 35.0
#define FEW_BEAMS 8
#define MANY_BEAMS 32
#define WIDE_SPREAD 0.05 /* random beams give 0.27, as does noise */
#define BYPASSED_SPREAD 0.12
#define CHANCE 4.0        /* by which two spreads of one kind differ, once in 10,000 */
#define LEAST_SPREAD 1e-4 /* of a direct path 37 dB over an element's */

double br_amplitude_spread(const br_cf *values, size_t count)
{
    double sum = 0, squares = 0;
    for (size_t i = 0; i < count; i++) {
        const double power = br_power(values[i]);
        sum += sqrt(power);
        squares += power;
    }
    return squares * (double)count / (sum * sum) - 1;
}

/* A spoiled sounding gives NaN. */
static br_status measure_spread(br_link *self, br_beam_codes beams, size_t count, double *spread,
                                br_error *err)
{
    br_cf values[MANY_BEAMS];
    br_sounding sounding = {.pnr_db = PNR_DB, .power_only = true, .values = values};
    br_usage usage = {0};
    beams.count = count;
    if (br_link_sound_all_paths(self, &beams, &sounding, &usage, err))
        return err->status;
    *spread = usage.faults ? NAN : sounding.spread;
    return BR_OK;
}

br_status br_link_prepare_beam_check(br_link *link, br_error *err)
{
    for (br_end end = 0; end < BR_ENDS; end++) {
        const size_t width = link->ends[end].rows.width;
        br_code *codes = BR_NEW(&link->arena, br_code, MANY_BEAMS * width);
        if (br_arena_check(&link->arena, err))
            return err->status;
        for (size_t beam = 0; width && beam < MANY_BEAMS; beam++)
            memcpy(codes + beam * width, link->ends[end].wide, width * sizeof *codes);
        link->one_beam.codes[end] = codes;
    }
    return BR_OK;
}

static bool has_beams(const br_array *array)
{
    return array &&
           (array->info.index_only ? array->info.rows : br_elements(array->info.geometry)) > 1;
}

br_status br_link_check_beams(br_link *link, br_error *err)
{
    double spread = NAN, of_one_beam = NAN;
    if (link->config.cabled ||
        (!has_beams(link->devices.arrays[BR_TX]) && !has_beams(link->devices.arrays[BR_RX])))
        return BR_OK;
    if (measure_spread(link, br_link_wide_beams(link), FEW_BEAMS, &spread, err))
        return err->status;
    link->bypassed = spread < BYPASSED_SPREAD;
    if (spread > WIDE_SPREAD)
        return BR_OK;
    if (measure_spread(link, br_link_wide_beams(link), MANY_BEAMS, &spread, err) ||
        measure_spread(link, link->one_beam, MANY_BEAMS, &of_one_beam, err))
        return err->status;
    if (!(spread < WIDE_SPREAD && spread < CHANCE * of_one_beam + LEAST_SPREAD))
        return BR_OK;
    return br_fail(
        err, BR_DEVICE,
        "the link does not depend on the beam: %d beams give the same power. An array is "
        "silent or ignores its codes, and what arrives is %s; run `beamrig doctor`",
        MANY_BEAMS,
        br_link_tells_leak_apart(link) ? "a direct path round it"
                                       : "the radio's own leak or a direct path");
}
