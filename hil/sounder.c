#include "hil/sounder.h"

#include <string.h>

#include "base/clock.h"

const br_array_setup *br_sounder_arrays(const br_sounder *sounder)
{
    return &sounder->model->steering->array_setup;
}

br_rng br_sounder_rng(const br_sounder *sounder, const char *purpose)
{
    return br_rng_fork(br_rng_stream(sounder->config.seed, purpose), sounder->state->frame->number);
}

void br_turn_state_init(br_turn_state *turn, const br_sounder *sounder, br_arena *arena)
{
    for (br_end end = 0; end < BR_ENDS; end++) {
        const size_t elements = br_elements(br_sounder_arrays(sounder)->geometry[end]);
        turn->wanted[end] = BR_NEW(arena, br_cf, elements);
        turn->weights[end] = BR_NEW(arena, br_cf, elements);
    }
}

void br_frame_state_init(br_frame_state *state, const br_sounder *sounder, br_arena *arena)
{
    for (size_t i = 0; i < BR_MAX_METHODS; i++)
        br_turn_state_init(&state->turns[i], sounder, arena);
}

br_status br_sounder_begin(br_sounder *sounder, br_frame_state *state, br_frame *frame,
                           size_t turns, br_error *err)
{
    const br_sounder_config *config = &sounder->config;
    const br_survey *survey = sounder->model->survey;
    const size_t point = config->curve_points ? frame->number % config->curve_points : 0;
    *frame = (br_frame){.number = frame->number,
                        .position = frame->position,
                        .time_s = frame->time_s,
                        .episode = frame->episode,
                        .curve_point = point,
                        .channel = survey ? survey->narrow : NULL,
                        .entries = survey ? survey->entries : 0,
                        .methods = turns};
    state->frame = frame;
    state->ended = false;
    state->turns_started = 0;
    state->curve_db = config->curve_points ? config->curve_db[point] : NAN;
    sounder->state = state;
    return sounder->ops->begin(sounder, state, err);
}

br_turn_state *br_turn_start(br_frame_state *state, size_t number, const char *method)
{
    br_turn_state *turn = &state->turns[number];
    state->turns_started++;
    turn->method = method;
    turn->result = &state->frame->turns[number];
    turn->curve_db = state->curve_db;
    turn->usage = (br_usage){0};
    turn->unclocked = (br_unclocked){0};
    turn->started_ns = br_clock_ns();
    turn->probed = 0;
    turn->advance = 0;
    turn->beam.count = 0;
    turn->transmitted = turn->unsimulated = turn->reassembled = false;
    turn->result->rates.simulated = turn->result->curve.simulated = NAN;
    for (size_t i = 0; i < BR_COUNT(turn->result->metrics); i++)
        turn->result->metrics[i] = NAN;
    return turn;
}

static br_status sound_into_sink(br_sounder *sounder, br_turn_state *turn, br_beams probes,
                                 br_cf *values, br_error *err)
{
    const br_spectra_sink *sink = &sounder->sink;
    if (probes.count > BR_MAX_PROBES)
        return br_fail(err, BR_INPUT, "spectra are kept of up to %d probes at once", BR_MAX_PROBES);
    probes.spectra = probes.spectra ? probes.spectra : sink->room;
    if (sounder->ops->sound(sounder, turn, &probes, values, err))
        return err->status;
    return sink->take(sink->user, sounder->state->frame->number, turn->method, &probes, err);
}

br_status br_sounder_sound(br_sounder *sounder, br_turn_state *turn, const br_beams *probes,
                           br_cf *values, br_error *err)
{
    turn->result->probes += probes->count;
    turn->result->values = probes->by_chain ? NULL : values;
    turn->result->left_codebook |= br_steering_leaves_codebook(sounder->model->steering, probes);
    if (br_beams_finite(br_sounder_arrays(sounder), probes))
        return sounder->sink.take && !probes->by_chain
                   ? sound_into_sink(sounder, turn, *probes, values, err)
                   : sounder->ops->sound(sounder, turn, probes, values, err);
    turn->usage.faults |= BR_FAULT_BAD_BEAM; /* a network may choose the probes */
    memset(values, 0, br_values_of(br_sounder_arrays(sounder), probes) * sizeof *values);
    return BR_OK;
}

void br_turn_keep_beam(br_turn_state *turn, const br_array_setup *arrays, const br_beams *beam)
{
    turn->beam = (br_beams){.count = 1, .amplitudes = beam->amplitudes};
    for (br_end end = 0; end < BR_ENDS; end++) {
        const size_t bytes = br_elements(arrays->geometry[end]) * sizeof(br_cf);
        if (beam->weights[end])
            turn->beam.weights[end] = memcpy(turn->wanted[end], beam->weights[end], bytes);
        if (beam->index[end])
            turn->beam.index[end] = memcpy(&turn->index[end], beam->index[end], sizeof(br_code));
    }
}

br_status br_sounder_transmit(br_sounder *sounder, br_turn_state *turn, const br_beams *beam,
                              br_error *err)
{
    turn->result->left_codebook |= br_steering_leaves_codebook(sounder->model->steering, beam);
    if (sounder->ops->transmit(sounder, turn, beam, err))
        return err->status;
    br_turn_keep_beam(turn, br_sounder_arrays(sounder), beam);
    turn->transmitted = true;
    return BR_OK;
}

void br_frame_charge(br_frame *frame, const br_usage *usage)
{
    frame->faults |= usage->faults;
    frame->shortfall_db = fmax(frame->shortfall_db, usage->shortfall_db);
    frame->noise_added |= usage->noise_added;
}

br_measurement br_turn_measurement(const br_turn *turn, double snr_db, unsigned faults)
{
    return (br_measurement){.fault = br_first_fault(faults),
                            .rate = turn->rates.measured,
                            .predicted_rate = turn->budget[BR_AFTER_QUANTISATION],
                            .snr_db = snr_db,
                            .bits_sent = turn->delivery.bits_sent,
                            .bits_passed = turn->delivery.bits_passed};
}

br_status br_sounder_end(br_sounder *sounder, br_error *err)
{
    br_frame_state *state = sounder->state;
    const br_status status = sounder->ops->end(sounder, state, err);
    state->ended = true;
    for (size_t i = 0; i < state->frame->methods; i++)
        state->turns[i].transmitted = false;
    return status;
}

void br_sounder_destroy(br_sounder *sounder)
{
    if (sounder)
        sounder->ops->destroy(sounder);
}
