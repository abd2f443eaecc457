/* `neighbour`: probes the present beam and those beside it, and moves to the strongest. Its beams
 * lie on a fixed grid, so an array can keep them all in memory. */
#include "base/vector.h"
#include "methods/tracking/watch.h"

static const br_option options[] = {BR_PROBER_OPTION_ROWS("0.25"), BR_WATCH_OPTION_ROWS, {0}};

typedef struct {
    br_path_watch watch;
    br_peak path;
} neighbour;

static br_status create(const br_method_setup *setup, void **out, br_error *err)
{
    neighbour *self = *out = br_method_allocate(setup->instance, sizeof *self, err);
    return self ? br_path_watch_init(&self->watch, setup, err) : err->status;
}

static void reset(void *state)
{
    neighbour *self = state;
    br_path_watch_reset(&self->watch);
    self->path = (br_peak){0};
}

/* Each axis moves by itself, to the stronger side if that beats the middle. */
static br_status climb(neighbour *self, br_port *port, br_error *err)
{
    br_path_prober *prober = &self->watch.prober;
    br_path_prober_add(prober, self->path.bearing);
    br_path_prober_add_sides(prober, self->path.bearing, 0);
    if (br_path_prober_sound(prober, port, err))
        return err->status;
    const br_cf *values = prober->values;
    for (size_t a = 0; 2 * a + 2 < prober->count; a++) {
        const size_t side = 2 * a + 1 + br_strongest(values + 2 * a + 1, 2);
        if (br_power(values[side]) > br_power(values[0]))
            self->path.bearing.at[a] = br_axis_wrap(&prober->axis[a], prober->bearings[side].at[a]);
    }
    if (prober->count)
        self->path.amplitude = cabsf(values[0]);
    return BR_OK;
}

static br_status step(void *state, br_port *port, br_port_beams *beam, br_error *err)
{
    (void)beam;
    neighbour *self = state;
    br_path_prober *prober = &self->watch.prober;
    const br_peak *better;
    br_path_prober_begin(prober, port);
    if ((self->path.amplitude > 0 && br_path_watch_probes_due(&self->watch, 1 + 2 * prober->axes) &&
         climb(self, port, err)) ||
        br_path_watch_search(&self->watch, port, self->path.amplitude, &better, err))
        return err->status;
    self->path = better ? *better : self->path;
    br_path_prober_aim(prober, self->path.bearing);
    return BR_OK;
}

const br_method_class br_neighbour_class = {
    .abi = BR_METHOD_ABI,
    .name = "neighbour",
    .summary = "tracks by moving to the strongest beam nearby",
    .options = options,
    .create = create,
    .reset = reset,
    .step = step,
};
