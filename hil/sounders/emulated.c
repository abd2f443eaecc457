#include "hil/sounders/emulated.h"

#include "hil/budget.h"
#include "hil/sounders/emulation.h"
#include "hil/sounders/live.h"

#define LEAST_STATES 8
#define MOST_SUB_ARRAYS 128

typedef struct {
    br_live_sounder live;
    br_emulation emulation;
    br_steering steering; /* these three are of the emulated array */
    br_survey survey;
    br_rate_model model;
} emulated_sounder;

static emulated_sounder *emulated_of(br_sounder *sounder)
{
    return (emulated_sounder *)br_live_sounder_of(sounder);
}

static br_status begin(br_sounder *sounder, br_frame_state *state, br_error *err)
{
    emulated_sounder *self = emulated_of(sounder);
    const double pnr_db = sounder->config.pnr_db;
    br_frame *frame = state->frame;
    if (br_live_restart_if_lost(&self->live, err) || br_live_survey(&self->live, pnr_db, err))
        return err->status;
    if (!frame->faults && !br_emulation_fold(&self->emulation, &self->survey))
        frame->faults = BR_FAULT_UNSTEADY;
    if (br_live_level(&self->live, pnr_db, self->emulation.offset_db, err))
        return err->status;
    if (!frame->faults)
        br_budget_set_bounds(sounder, br_emulation_highest_snr(&self->emulation));
    return BR_OK;
}

static br_status sound(br_sounder *sounder, br_turn_state *turn, const br_beams *probes,
                       br_cf *values, br_error *err)
{
    emulated_sounder *self = emulated_of(sounder);
    for (size_t first = 0; first < probes->count; first += BR_STEERING_BEAMS) {
        const br_beam_codes codes = br_steering_codes(&self->steering, probes, first, BR_AS_PROBE);
        br_live_count_computing(&self->live, turn);
        if (br_emulation_sound(&self->emulation, &codes, sounder->config.pnr_db, values + first,
                               &turn->usage, err))
            return err->status;
    }
    return BR_OK;
}

/* Whatever the emulated beam, the best real one carries the payload. */
static br_status steer(br_sounder *sounder, const br_beams *beam, br_error *err)
{
    (void)beam;
    const emulated_sounder *self = emulated_of(sounder);
    return br_link_steer(self->live.link, &self->emulation.best, err);
}

static br_status transmit(br_sounder *sounder, br_turn_state *turn, const br_beams *beam,
                          br_error *err)
{
    emulated_sounder *self = emulated_of(sounder);
    const br_beam_codes codes = br_live_encode(&self->live, turn, beam);
    double gain_db;
    if (br_emulation_gain(&self->emulation, &codes, &gain_db, &turn->usage.faults, err) ||
        br_live_send(self->live.link, &self->emulation.best, sounder->config.snr_db + gain_db,
                     &turn->payloads, &turn->usage, err))
        return err->status;
    self->live.interfered |= br_link_watched(self->live.link) & BR_FAULT_INTERFERENCE;
    if (br_live_send_curve(self->live.link, &self->emulation.best, turn->curve_db + gain_db,
                           &turn->payloads, &turn->usage, err))
        return err->status;
    br_live_fill_turn(&self->live, turn, beam, &codes);
    return BR_OK;
}

static void destroy(br_sounder *sounder)
{
    emulated_sounder *self = emulated_of(sounder);
    br_survey_release(&self->survey);
    br_steering_release(&self->steering);
    br_live_sounder_destroy(sounder);
}

static size_t elements_at(const br_devices *devices, br_end end)
{
    return devices->arrays[end] ? br_elements(devices->arrays[end]->info.geometry) : 0;
}

br_end br_emulated_end(const br_devices *devices)
{
    return elements_at(devices, BR_RX) > elements_at(devices, BR_TX) ? BR_RX : BR_TX;
}

br_status br_emulated_sounder_describe(const br_link *link, br_geometry array,
                                       br_array_setup *arrays, br_error *err)
{
    const br_end end = br_emulated_end(br_link_devices(link));
    const br_array_info *real = &br_link_devices(link)->arrays[end]->info;
    const size_t width = br_elements(real->geometry);
    if (real->index_only || real->states < LEAST_STATES || !br_link_coherent(link))
        return br_fail(err, BR_INPUT,
                       "channel emulation needs an array that takes each element's phase, in 3 "
                       "bits or more, and changes beams within a burst; this %s does not",
                       real->model);
    if (br_elements(array) > MOST_SUB_ARRAYS * width)
        return br_fail(err, BR_INPUT, "an array of %zu elements can emulate at most %zu", width,
                       MOST_SUB_ARRAYS * width);
    if (br_live_sounder_describe(link, (const br_codebook *[BR_ENDS]){0}, arrays, err))
        return err->status;
    *arrays = (br_array_setup){.geometry = {{1, 1, 0.5}, {1, 1, 0.5}}};
    arrays->geometry[end] = array;
    return BR_OK;
}

static br_status init(emulated_sounder *self, br_geometry array, const br_cf *channel,
                      br_error *err)
{
    br_live_sounder *live = &self->live;
    const br_end end = br_emulated_end(br_link_devices(live->link));
    const size_t states = br_link_devices(live->link)->arrays[end]->info.states;
    if (br_steering_init_ideal(&self->steering, end, array, states, &live->arena, err) ||
        br_survey_init(&self->survey, live->link, &self->steering, &live->arena, err))
        return err->status;
    br_rate_model_init(&self->model, &self->survey, &self->steering, &live->arena);
    br_emulation_init(&self->emulation, &live->model, end, &self->steering, channel, &live->arena);
    live->sounder.model = &self->model;
    live->sounder.resurvey = NULL;
    /* Here an unsteady frame is an array that does not follow its codes, which no restart cures. */
    live->restart_faults = BR_FAULT_UNLOCKED;
    return br_arena_check(&live->arena, err);
}

br_status br_emulated_sounder_create(const br_sounder_config *config, br_link *link,
                                     br_geometry array, const br_cf *channel, br_sounder **out,
                                     br_error *err)
{
    static const br_sounder_ops ops = {.begin = begin,
                                       .sound = sound,
                                       .steer = steer,
                                       .transmit = transmit,
                                       .end = br_live_end,
                                       .destroy = destroy};
    emulated_sounder *self = br_arena_object(sizeof *self, err);
    if (!self)
        return err->status;
    if (br_live_sounder_init(&self->live, &ops, config, link, err) ||
        init(self, array, channel, err)) {
        destroy(&self->live.sounder);
        return err->status;
    }
    *out = &self->live.sounder;
    return BR_OK;
}
