#include "methods/instance.h"

#include <string.h>

#include "base/vector.h"
#include "methods/options.h"

static br_status check_weights(const br_array_setup *arrays, br_error *err)
{
    if (arrays->recorded)
        return br_fail(
            err, BR_INPUT,
            "it sets each element's phase, but sweeps hold only the powers of their own "
            "beams; use sweep, sweep-interpolated, knn, gmm, or onnx with codebook=stored");
    for (br_end end = 0; end < BR_ENDS; end++)
        if (arrays->stored_beams[end] && !arrays->untimed[end])
            return br_fail(err, BR_INPUT,
                           "it sets each element's phase, but the %s array only steers by beam "
                           "index; use sweep",
                           end == BR_TX ? "transmit" : "receive");
    return BR_OK;
}

br_status br_check_arrays(unsigned flags, const br_array_setup *arrays, br_error *err)
{
    if (flags & BR_NEEDS_WEIGHTS && check_weights(arrays, err))
        return err->status;
    if (!(flags & BR_NEEDS_PHASE) || !(arrays->untimed[BR_TX] || arrays->untimed[BR_RX]))
        return BR_OK;
    return br_fail(err, BR_INPUT,
                   "it needs probes that share one phase, but %s array cannot change beams within "
                   "a burst; use a method that needs only powers, such as sweep, hierarchical or "
                   "gmm, or give the array timed steps",
                   arrays->untimed[BR_TX] && arrays->untimed[BR_RX] ? "an" : "the");
}

static br_status check_config(const br_method_class *method_class, const br_method_config *config,
                              br_error *err)
{
    const bool needs_model = method_class->flags & BR_NEEDS_MODEL;
    if (br_check_arrays(method_class->flags, &config->array_setup, err))
        return err->status;
    if (needs_model != (config->model != NULL))
        return br_fail(err, BR_INPUT, "it %s model file", needs_model ? "needs a" : "takes no");
    if (config->probes > BR_MAX_PROBES)
        return br_fail(err, BR_INPUT, "%zu probes a frame are past the limit of %d", config->probes,
                       BR_MAX_PROBES);
    if (isnan(config->pnr_db))
        return br_fail(err, BR_INPUT, "the PNR is not a number");
    return BR_OK;
}

br_status br_method_check(const br_method_config *config, br_error *err)
{
    const br_method_class *method_class;
    if (br_method_lookup(config->settings, config->name, &method_class, err))
        return err->status;
    if (check_config(br_method_class_for(method_class, config->model), config, err))
        return br_error_prefix(err, "method %s", method_class->name);
    return BR_OK;
}

/* Passes on the failure of a class's function, which may have left no message. */
static br_status pass_on(br_status status, const br_error *cause, br_error *err)
{
    return br_fail(err, status, "%s",
                   *cause->message ? cause->message : "it failed without saying why");
}

static br_status create_self(br_method *method, br_error *err)
{
    const br_method_class *method_class = method->method_class;
    br_error cause = {0};
    for (br_end end = 0; end < BR_ENDS; end++)
        if (method_class->flags & BR_NEEDS_WEIGHTS)
            br_method_use_weights(method, end);
    if (!method_class->create)
        method->self = method_class->user;
    const br_status status =
        method_class->create ? method_class->create(&method->setup, &method->self, &cause) : BR_OK;
    if (status)
        return pass_on(status, &cause, err);
    if (!method_class->budget)
        return BR_OK;
    const size_t allowed = method->setup.probes ? method->setup.probes : BR_MAX_PROBES;
    method_class->budget(method->self, &method->budget);
    if (method->budget.probes > allowed)
        return br_fail(err, BR_INPUT, "it may send %zu probes a frame, and only %zu are allowed",
                       method->budget.probes, allowed);
    method->budget.rounds = br_min_size(method->budget.rounds, method->budget.probes);
    return BR_OK;
}

/* Shows a sounder the buffer's numbers or its weights. */
static void expose(br_beam_buffer *buffer, br_end end, bool by_number, size_t elements)
{
    buffer->beams.index[end] = by_number ? buffer->index[end] : NULL;
    buffer->beams.weights[end] = !by_number && elements > 1 ? buffer->weights[end] : NULL;
}

static void set_stored_beams(br_method *method, br_end end, size_t count)
{
    method->setup.arrays[end].stored_beams = method->array_setup.stored_beams[end] = count;
    expose(&method->beam, end, count, method->elements[end]);
}

void br_method_use_weights(br_method *method, br_end end)
{
    method->array_setup.codebooks[end] = NULL;
    if (method->array_setup.untimed[end])
        set_stored_beams(method, end, 0);
}

void br_method_use_codebook(br_method *method, br_end end)
{
    if (method->array_setup.codebooks[end])
        set_stored_beams(method, end, method->array_setup.codebooks[end]->count);
}

static void reset_beam(br_method *method)
{
    for (br_end end = 0; end < BR_ENDS; end++) {
        expose(&method->beam, end, method->array_setup.stored_beams[end], method->elements[end]);
        for (size_t i = 0; i < method->elements[end]; i++)
            method->beam.weights[end][i] = 1;
        *method->beam.index[end] = 0;
    }
}

br_status br_method_create(const br_method_config *config, br_method **out, br_error *err)
{
    const br_method_class *method_class;
    if (br_method_lookup(config->settings, config->name, &method_class, err))
        return err->status;
    method_class = br_method_class_for(method_class, config->model);
    br_method *method = br_arena_object(sizeof *method, err);
    if (!method)
        return err->status;
    const size_t allowed = config->probes ? config->probes : BR_MAX_PROBES;
    method->method_class = method_class;
    method->config = config;
    method->array_setup = config->array_setup;
    method->lidar_frame = config->lidar_frame;
    method->tracked = config->tracked;
    method->budget = (br_probe_budget){allowed, allowed};
    method->setup = (br_method_setup){.user = method_class->user,
                                      .probes = config->probes,
                                      .pnr_db = config->pnr_db,
                                      .seed = config->seed,
                                      .instance = method};
    for (br_end end = 0; end < BR_ENDS; end++) {
        method->elements[end] = br_elements(config->array_setup.geometry[end]);
        method->setup.arrays[end] =
            br_port_describe(&(br_port){.array_setup = &config->array_setup}, (int)end);
    }
    if (check_config(method_class, config, err) ||
        br_options_read(config->settings, method_class, &method->arena, &method->setup.options,
                        err) ||
        br_beam_buffer_init(method, 1, &method->beam, err) || create_self(method, err)) {
        br_method_destroy(method);
        return br_error_prefix(err, "method %s", method_class->name);
    }
    method->config = NULL;
    reset_beam(method);
    *out = method;
    return BR_OK;
}

void br_method_destroy(br_method *method)
{
    if (!method)
        return;
    if (method->self && method->method_class->create && method->method_class->destroy)
        method->method_class->destroy(method->self);
    br_arena_free(&method->arena);
}

const br_method_class *br_method_class_of(const br_method *method)
{
    return method->method_class;
}

br_probe_budget br_method_budget(const br_method *method)
{
    return method->budget;
}

void br_method_reset(br_method *method)
{
    reset_beam(method);
    if (method->method_class->reset)
        method->method_class->reset(method->self);
}

/* Copies the beam that a step pointed at, unless that is the instance's own. */
static br_status keep_beam(br_method *method, const br_port *port, br_port_beams given,
                           br_error *err)
{
    br_beams beam;
    given.count = 1;
    /* Where an array takes both, new weights replace the number that the step left alone. */
    for (br_end end = 0; end < BR_ENDS; end++)
        if (method->array_setup.untimed[end] && given.weights[end] &&
            given.index[end] == method->beam.index[end])
            given.index[end] = NULL;
    if (br_port_take(port, &given, &beam, err))
        return err->status;
    for (br_end end = 0; end < BR_ENDS; end++) {
        expose(&method->beam, end, beam.index[end], method->elements[end]);
        if (beam.weights[end] && beam.weights[end] != method->beam.weights[end])
            memcpy(method->beam.weights[end], beam.weights[end],
                   method->elements[end] * sizeof(br_cf));
        if (beam.index[end])
            *method->beam.index[end] = *beam.index[end];
    }
    port->choice->beam = method->beam.beams;
    return BR_OK;
}

br_status br_method_step(br_method *method, const br_probe_callback *sounder, double time_s,
                         br_choice *choice, br_error *err)
{
    const br_beams *kept = &method->beam.beams;
    *choice = (br_choice){.beam = *kept, .metrics = method->metrics};
    for (size_t i = 0; i < BR_MAX_METRICS; i++)
        method->metrics[i] = NAN;
    br_port port = {.array_setup = &method->array_setup,
                    .sounder = *sounder,
                    .time_s = time_s,
                    .lidar_frame = method->lidar_frame,
                    .method = method,
                    .budget = &method->budget,
                    .metrics = method->metrics,
                    .choice = choice,
                    .pnr_db = method->setup.pnr_db,
                    .tracked = method->tracked};
    br_port_beams beam = {
        1,
        {(const float *)kept->weights[BR_TX], (const float *)kept->weights[BR_RX]},
        {kept->index[BR_TX], kept->index[BR_RX]}};
    br_error cause;
    *cause.message = '\0';
    const br_status status = method->method_class->step(method->self, &port, &beam, &cause);
    if (status)
        pass_on(status, &cause, err);
    else if (!keep_beam(method, &port, beam, err))
        return BR_OK;
    return port.sounder_failed ? err->status
                               : br_error_prefix(err, "method %s", method->method_class->name);
}

void br_method_feedback(br_method *method, const br_measurement *payload)
{
    if (method->method_class->feedback)
        method->method_class->feedback(method->self, payload);
}

void *br_method_allocate(br_method *method, size_t size, br_error *err)
{
    void *self = br_arena_alloc(&method->arena, 1, size);
    return br_arena_check(&method->arena, err) ? NULL : self;
}

bool br_beams_finite(const br_array_setup *array_setup, const br_beams *beams)
{
    for (br_end end = 0; end < BR_ENDS; end++) {
        const size_t count = beams->count * br_elements(array_setup->geometry[end]);
        if (beams->weights[end] && !isfinite(br_energy(beams->weights[end], count)))
            return false;
    }
    return true;
}

br_status br_beam_buffer_init(br_method *method, size_t count, br_beam_buffer *buffer,
                              br_error *err)
{
    if (count > BR_MAX_PROBES)
        return br_fail(err, BR_INPUT,
                       "it would send %zu probes a frame, past the limit of %d; ask for fewer",
                       count, BR_MAX_PROBES);
    *buffer = (br_beam_buffer){.beams.count = count};
    for (br_end end = 0; end < BR_ENDS; end++) {
        buffer->weights[end] = BR_NEW(&method->arena, br_cf, count * method->elements[end]);
        buffer->index[end] = BR_NEW(&method->arena, br_code, count);
        if (br_arena_check(&method->arena, err))
            return err->status;
        expose(buffer, end, method->array_setup.stored_beams[end], method->elements[end]);
        for (size_t i = 0; i < count && method->elements[end] == 1; i++)
            buffer->weights[end][i] = 1;
    }
    return BR_OK;
}

void br_realise(const br_array_setup *array_setup, br_end end, const br_cf *wanted, size_t count,
                br_cf *weights)
{
    const size_t n = br_elements(array_setup->geometry[end]);
    for (size_t i = 0; i < count; i++) {
        if (n == 1)
            weights[i] = 1;
        else if (array_setup->realise)
            array_setup->realise(array_setup->context, end, wanted + i * n, weights + i * n);
        else
            br_phase_only(weights + i * n, wanted + i * n, n);
    }
}

size_t br_share_probes(size_t budget, size_t axes, const size_t *sizes, size_t *counts)
{
    for (size_t i = 0; i < axes; i++)
        counts[i] = 1;
    for (size_t product = 1;;) {
        size_t next = axes; /* the axis that lags most, among those that can still grow */
        for (size_t i = 0; i < axes; i++)
            if (sizes[i] > 1 && product + product / counts[i] <= budget &&
                (next == axes || counts[i] * sizes[next] < counts[next] * sizes[i]))
                next = i;
        if (next == axes)
            return product;
        product += product / counts[next]++;
    }
}
