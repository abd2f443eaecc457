#include "hil/loop.h"

#include <assert.h>
#include <string.h>

#include "hil/ageing.h"
#include "hil/sounders/simulated.h"

/* The methods are reset when either count changes. */
typedef struct {
    bool begun;
    size_t episode, restarts;
} reset_state;

struct br_loop {
    br_arena arena;
    br_loop_config config;
    br_frame_state state;
    br_simulation simulation;
    br_sounder *simulated;
    struct {
        br_frame_observer *on_frame;
        void *user;
    } observers[BR_MAX_OBSERVERS];
    size_t observer_count;
    bool left_codebook[BR_MAX_METHODS]; /* once, after which its copy would lack a step */
    reset_state on_air, spooled;        /* where each pass through the frames has got to */
};

static unsigned flags_of(const br_loop_method *method)
{
    return br_method_class_of(method->on_air)->flags;
}

br_status br_loop_create(const br_loop_config *config, br_loop **out, br_error *err)
{
    br_loop *self = br_arena_object(sizeof *self, err);
    if (!self)
        return err->status;
    self->config = *config;
    if (br_sounder_surveys(config->sounder))
        self->simulated = br_simulate_beside(&self->simulation, config->sounder);
    br_frame_state_init(&self->state, config->sounder, &self->arena);
    for (size_t i = 0; i < config->count; i++)
        self->state.stateful |= !(flags_of(&config->methods[i]) & BR_STATELESS);
    if (br_arena_check(&self->arena, err)) {
        br_loop_destroy(self);
        return err->status;
    }
    *out = self;
    return BR_OK;
}

void br_loop_destroy(br_loop *loop)
{
    if (loop)
        br_arena_free(&loop->arena);
}

void br_loop_observe(br_loop *loop, br_frame_observer *on_frame, void *user)
{
    assert(loop->observer_count < BR_MAX_OBSERVERS);
    loop->observers[loop->observer_count].on_frame = on_frame;
    loop->observers[loop->observer_count++].user = user;
}

/* What a method's probes are sent through. */
typedef struct {
    br_sounder *sounder;
    br_turn_state *turn;
} probe_route;

static br_status sound(void *context, const br_beams *probes, br_cf *values, br_error *err)
{
    probe_route *route = context;
    return br_sounder_sound(route->sounder, route->turn, probes, values, err);
}

static br_status step(br_method *method, probe_route *route, br_choice *choice, br_error *err)
{
    const double time_s = route->sounder->state->frame->time_s;
    if (br_method_step(method, &(br_probe_callback){sound, route}, time_s, choice, err))
        return err->status;
    if (choice->not_a_number || !br_beams_finite(br_sounder_arrays(route->sounder), &choice->beam))
        route->turn->usage.faults |= BR_FAULT_BAD_BEAM;
    return BR_OK;
}

static void feed_back(const br_loop *self, br_method *method, const br_turn_state *turn)
{
    const br_measurement payload =
        br_turn_measurement(turn->result, self->state.frame->snr_db, turn->usage.faults);
    br_method_feedback(method, &payload);
}

static br_status measure(br_loop *self, br_method *method, br_turn_state *turn, br_error *err)
{
    br_sounder *sounder = self->config.sounder;
    br_choice choice;
    if (step(method, &(probe_route){sounder, turn}, &choice, err))
        return err->status;
    if (turn->usage.faults || self->config.probes_only)
        return BR_OK;
    if (br_sounder_transmit(sounder, turn, &choice.beam, err))
        return err->status;
    turn->result->shortlist = choice.shortlist;
    turn->result->fallback = choice.fallback;
    memcpy(turn->result->metrics, choice.metrics, BR_MAX_METRICS * sizeof *choice.metrics);
    if (br_sounder_surveys(sounder))
        br_judge_turn(sounder, turn, choice.estimate);
    if (!self->config.no_feedback)
        feed_back(self, method, turn);
    return BR_OK;
}

/* Gives `result` its simulated rates, or adds to `faults`. */
static br_status simulate(br_loop *self, br_method *method, br_turn *result, unsigned *faults,
                          br_error *err)
{
    br_sounder *sounder = self->simulated;
    br_turn own = {0};
    br_turn_state turn = {.result = &own, .curve_db = self->state.curve_db};
    br_choice choice;
    if (sounder->ops->begin(sounder, &self->state, err) ||
        step(method, &(probe_route){sounder, &turn}, &choice, err))
        return err->status;
    if (own.left_codebook) /* its probes had no values to simulate */
        return BR_OK;
    *faults |= turn.usage.faults;
    if (turn.usage.faults)
        return BR_OK;
    if (sounder->ops->transmit(sounder, &turn, &choice.beam, err))
        return err->status;
    result->rates.simulated = own.rates.measured;
    result->curve.simulated = own.curve.measured;
    feed_back(self, method, &turn);
    return BR_OK;
}

static br_status take_turn(br_loop *self, size_t number, br_error *err)
{
    const br_loop_method *method = &self->config.methods[number];
    br_sounder *sounder = self->config.sounder;
    if (sounder->ops->admit ? !sounder->ops->admit(sounder, method->name)
                            : !br_turns_go_on(&self->state))
        return BR_OK;
    br_turn_state *turn = br_turn_start(&self->state, number, method->name);
    turn->unsimulated = !method->simulated || flags_of(method) & BR_HIDDEN_STATE;
    if (measure(self, method->on_air, turn, err))
        return err->status;
    self->left_codebook[number] |= turn->result->left_codebook;
    turn->unsimulated |= self->left_codebook[number];
    if (!turn->usage.faults && !turn->unsimulated &&
        simulate(self, method->simulated, turn->result, &turn->usage.faults, err))
        return err->status;
    br_frame_charge(self->state.frame, &turn->usage);
    return BR_OK;
}

/* Moves on to a frame. True if the methods must be reset for it. */
static bool needs_reset(reset_state *last, const br_frame *frame)
{
    const bool same =
        last->begun && frame->episode == last->episode && frame->restarts == last->restarts;
    *last = (reset_state){true, frame->episode, frame->restarts};
    return !same;
}

static void reset_methods(const br_loop *self)
{
    for (size_t i = 0; i < self->config.count; i++) {
        const br_loop_method *method = &self->config.methods[i];
        br_method_reset(method->on_air);
        if (method->simulated && method->simulated != method->on_air &&
            !(flags_of(method) & BR_HIDDEN_STATE))
            br_method_reset(method->simulated);
    }
}

br_status br_loop_step(br_loop *loop, br_frame *frame, br_error *err)
{
    const br_loop_config *config = &loop->config;
    const unsigned no_scan = frame->faults & BR_FAULT_NO_SCAN;
    if (br_sounder_begin(config->sounder, &loop->state, frame, config->count, err))
        return err->status;
    if (needs_reset(&loop->on_air, frame))
        reset_methods(loop);
    /* The order rotates, so that no method always meets the channel furthest from its survey. */
    for (size_t i = 0; i < config->count; i++)
        if (take_turn(loop, (frame->number + i) % config->count, err))
            return err->status;
    if (br_sounder_end(config->sounder, err))
        return err->status;
    if (config->spool && !frame->faults)
        br_spool_write(config->spool, &loop->state);
    frame->faults |= no_scan;
    for (size_t i = 0; i < loop->observer_count; i++)
        if (loop->observers[i].on_frame(loop->observers[i].user, frame, err))
            return err->status;
    return BR_OK;
}

br_status br_loop_simulate_spooled(br_loop *loop, br_frame *frame, br_error *err)
{
    if (!br_turns_were_taken(frame))
        return BR_OK;
    loop->state.frame = frame;
    if (br_spool_read(loop->config.spool, &loop->state, err))
        return err->status;
    const bool resets = needs_reset(&loop->spooled, frame);
    for (size_t i = 0; i < loop->config.count; i++) {
        const br_loop_method *method = &loop->config.methods[i];
        if (!(flags_of(method) & BR_HIDDEN_STATE) || loop->left_codebook[i])
            continue;
        if (resets)
            br_method_reset(method->simulated);
        if (simulate(loop, method->simulated, &frame->turns[i], &(unsigned){0}, err))
            return err->status;
    }
    return BR_OK;
}
