#include "hil/track/bound.h"

#include "base/vector.h"
#include "dsp/estimate/rate.h"
#include "hil/link/internal.h"

#define DIRECTIONS 37

/* With stored beams at `end`: the best gain through one of them. */
static double gain_through(const br_steering *steering, const br_cf *channel, br_end end,
                           size_t beam)
{
    const size_t columns = steering->size[BR_TX], count = steering->size[!end];
    double sum = 0, most = 0;
    for (size_t i = 0; i < count; i++) {
        const double power =
            br_power(channel[end == BR_TX ? i * columns + beam : beam * columns + i]);
        sum += sqrt(power);
        most = fmax(most, power);
    }
    return steering->array_setup.stored_beams[!end] ? most : sum * sum / (double)count;
}

double br_best_gain(br_steering *steering, const br_cf *channel)
{
    const size_t *stored = steering->array_setup.stored_beams;
    if (!stored[BR_TX] && !stored[BR_RX])
        return br_best_weights(channel, steering->size, steering->ends[BR_TX].weights,
                               steering->ends[BR_RX].weights);
    const br_end end = stored[BR_TX] ? BR_TX : BR_RX;
    double best = 0;
    for (size_t beam = 0; beam < stored[end]; beam++)
        best = fmax(best, gain_through(steering, channel, end, beam));
    return best;
}

double br_shifters_gain(br_steering *steering)
{
    const br_code first = 0;
    br_cf wanted[BR_MAX_ELEMENTS];
    br_beams beam = {.count = 1};
    double means[BR_ENDS] = {0};
    for (br_end end = 0; end < BR_ENDS; end++)
        if (steering->array_setup.stored_beams[end])
            beam.index[end] = &first;
        else if (steering->ends[end].width)
            beam.weights[end] = wanted;
    for (size_t direction = 0; direction < DIRECTIONS; direction++) {
        for (size_t i = 0; i < BR_MAX_ELEMENTS; i++)
            wanted[i] = br_phasor(2 * BR_PI * (double)(i * direction) / DIRECTIONS);
        for (br_end end = 0; end < BR_ENDS; end++) {
            if (!beam.weights[end])
                continue;
            const br_cf *set = br_steering_weights(steering, &beam, 0, end, BR_AS_PAYLOAD);
            const size_t size = steering->size[end];
            means[end] += br_power(br_dot_conj(set, wanted, size)) / (double)size / DIRECTIONS;
        }
    }
    return fmax(means[BR_TX], 1) * fmax(means[BR_RX], 1);
}

br_status br_track_survey(br_fixed_link *fixed, br_survey *survey, br_steering *steering,
                          double *gain, br_error *err)
{
    br_link *link = fixed->link;
    const br_level level = link->level;
    br_usage usage = {0};
    if (br_fixed_link_sync(fixed, &usage, err))
        return err->status;
    if (usage.faults == BR_FAULT_NO_SYNC)
        *gain = 0;
    if (usage.faults)
        return BR_OK;
    const double offset = link->state.carrier_offset;
    const br_status status = br_survey_spare(survey, fixed->pnr_db, &usage, err);
    link->level = level;
    link->state.carrier_offset = offset; /* the reference may have faded */
    if (!status && !(usage.faults & ~(unsigned)BR_FAULT_UNSTEADY))
        *gain = br_best_gain(steering, survey->spare);
    return status;
}
