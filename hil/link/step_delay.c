/* Measures when each array really steps. A tone changes its sign, and later its beam. The change of
 * sign takes the same paths as the step of a transmit array, so echoes cancel between the two. */
#include "hil/link/internal.h"

#include "base/vector.h"

#define PERIOD 16 /* samples; a mean over one period of the tone is free of its image and of DC */
#define SAMPLES 4096
#define FLIP 512  /* the sample at which the sign changes, */
#define STEP 2560 /* and the one at which the beam would with no step delay */
#define ECHOES 64 /* samples on each side of the strongest path */
#define TRIALS 8
#define SNR_DB 20.0
#define HELD_PNR_DB 30.0
#define CLEAR_STEP 5.0 /* over the mean change; noise alone reaches 3 */
#define SLACK 3.0      /* samples that the measurement may be off */

/* Adds, for each sample, the power of the change from the period before it to the one after. */
static void add_changes(br_cf *samples, float changes[SAMPLES])
{
    br_correct(&(br_front_end){.offset = 1.0 / PERIOD}, samples, SAMPLES);
    br_cd change = 0;
    for (size_t n = 0; n < PERIOD; n++)
        change += samples[n + PERIOD] - samples[n];
    for (size_t n = PERIOD; n + PERIOD < SAMPLES; n++) {
        changes[n] += br_power((br_cf)change);
        change += samples[n + PERIOD] - 2 * samples[n] + samples[n - PERIOD];
    }
}

/* Steps one end between the reference and a sync beam, either way round. */
static br_status send_step(br_link *self, br_end end, size_t trial, br_burst *burst,
                           br_usage *usage, br_error *err)
{
    const br_beam_codes reference = br_link_reference(self), wide = br_link_wide_beams(self);
    *burst = (br_burst){.samples = SAMPLES,
                        .beams = 2,
                        .hold = STEP - br_symbol_length(self->config.sounding),
                        .drive = br_level_plan(&self->level, SNR_DB, 0)};
    br_link_assign(self, 0, &reference, 0);
    br_link_assign(self, 1, &reference, 0);
    self->ends[end].beams[trial % 2] = br_link_beam(self, &wide, trial).codes[end];
    for (size_t n = 0; n < SAMPLES; n++)
        self->tx[n] = (n < FLIP ? 1.0f : -1.0f) * burst->drive.amplitude *
                      br_phasor(2 * BR_PI * (double)(n % PERIOD) / PERIOD);
    return br_link_burst(self, burst, usage, err);
}

/* The samples by which the step came after its time, or NaN if none stands out. */
static double find_step(const float changes[SAMPLES], br_end end)
{
    const float *around = changes + STEP - BR_STEP_REACH;
    float matches[2 * BR_STEP_REACH];
    double sum = 0;
    for (size_t n = 0; n < BR_COUNT(matches); n++) {
        sum += around[n];
        matches[n] = end == BR_RX ? around[n] : 0;
        for (long echo = -ECHOES; echo <= ECHOES && end == BR_TX; echo++)
            matches[n] += changes[FLIP + echo] * (around + n)[echo];
    }
    if (!(around[br_argmax(around, BR_COUNT(matches))] > CLEAR_STEP * sum / (2 * BR_STEP_REACH)))
        return NAN;
    return (double)br_argmax(matches, BR_COUNT(matches)) - BR_STEP_REACH;
}

static br_status measure_end(br_link *self, br_end end, br_usage *usage, br_error *err)
{
    const double rate = self->devices.radio->info.sample_rate, set = self->config.step_delay;
    float changes[SAMPLES] = {0};
    size_t heard = 0;
    self->state.step_delay[end] = 0;
    for (size_t trial = 0; heard < TRIALS && trial < BR_TIMING_SLOTS / 2; trial++) {
        br_burst burst;
        if (send_step(self, end, trial, &burst, usage, err))
            return err->status;
        if (burst.faults & BR_DEVICE_FAULTS)
            continue;
        add_changes(burst.arrived, changes);
        heard++;
    }
    const double settling = self->devices.arrays[end]->info.settling * rate;
    const double late = heard == TRIALS ? find_step(changes, end) - settling / 2 : NAN;
    const double measured = round(end == BR_TX ? -late : late) / rate;
    self->state.steps_seen[end] = !isnan(late);
    self->state.step_delay[end] = fabs(measured - set) * rate > SLACK ? measured : set;
    return BR_OK;
}

/* A sync whose steps were out of place takes one beam's power for another's, so its reference may
 * be a poor one. Beams that are held for a whole burst cannot be mixed up. */
static br_status choose_held_reference(br_link *self, br_error *err)
{
    const br_beam_codes wide = br_link_wide_beams(self);
    br_cf values[BR_TIMING_SLOTS];
    if (br_link_sync(self, HELD_PNR_DB, &(br_usage){0}, err)) /* a jump also hides the steps */
        return err->status;
    for (size_t i = 0; i < BR_TIMING_SLOTS; i++) {
        const br_beam_codes beam = br_link_beam(self, &wide, i);
        br_sounding sounding = {.pnr_db = HELD_PNR_DB, .power_only = true, .values = values + i};
        if (br_link_sound_all_paths(self, &beam, &sounding, &(br_usage){0}, err))
            return err->status;
    }
    const br_beam_codes best = br_link_beam(self, &wide, br_strongest(values, BR_TIMING_SLOTS));
    br_link_set_reference(self, &best);
    return BR_OK;
}

br_status br_link_measure_step_delay(br_link *link, br_usage *usage, br_error *err)
{
    for (br_end end = 0; end < BR_ENDS && br_link_coherent(link); end++) {
        if (!link->devices.arrays[end])
            continue;
        if (measure_end(link, end, usage, err) ||
            (!link->state.steps_seen[end] &&
             (choose_held_reference(link, err) || measure_end(link, end, usage, err))))
            return err->status;
    }
    return BR_OK;
}
