/* `kalman`: filters the direction of one path and its speed, from probes on each side of it. */
#include "methods/tracking/plan.h"
#include "methods/tracking/watch.h"

#define SIDE_OFFSET 0.45 /* beams from the path to each probe */

static const br_option options[] = {BR_PROBER_OPTION_ROWS(NULL), BR_WATCH_OPTION_ROWS, {0}};

typedef struct {
    br_path_watch watch;
    br_path_filter filter;
} kalman;

static br_status create(const br_method_setup *setup, void **out, br_error *err)
{
    kalman *self = *out = br_method_allocate(setup->instance, sizeof *self, err);
    if (!self || br_path_watch_init(&self->watch, setup, err))
        return err->status;
    return br_filter_init(&self->filter, &self->watch.prober, 1, err);
}

static void reset(void *state)
{
    kalman *self = state;
    br_path_watch_reset(&self->watch);
    br_filter_reset(&self->filter);
}

static br_status measure(kalman *self, br_port *port, br_error *err)
{
    br_path_prober *prober = &self->watch.prober;
    if (!self->filter.paths)
        return BR_OK;
    const br_bearing centre = br_filter_forecast(&self->filter, 0, 0).bearing;
    const br_belief belief = br_filter_belief(&self->filter, 0);
    if (br_needs_scan(&self->filter, &belief) && belief.mean[prober->axes] > BR_CLEAR_AMPLITUDE)
        br_path_prober_add_scan(prober, centre, br_scan_span(&self->filter, &belief));
    else
        br_path_prober_add_sides(prober, centre, SIDE_OFFSET);
    if (!br_path_watch_probes_due(&self->watch, prober->count))
        return BR_OK;
    if (br_path_prober_sound(prober, port, err))
        return err->status;
    br_weigh_probes(&self->filter, 0, 0, prober->count);
    return BR_OK;
}

/* What the beam would get, which is little if the direction is in doubt. */
static double served_amplitude(const br_path_filter *filter)
{
    if (!filter->paths)
        return 0;
    const br_belief belief = br_filter_belief(filter, 0);
    return br_filter_forecast(filter, 0, 0).amplitude * br_pointing_gain(filter, &belief);
}

static br_status step(void *state, br_port *port, br_port_beams *beam, br_error *err)
{
    (void)beam;
    kalman *self = state;
    br_path_prober *prober = &self->watch.prober;
    br_path_filter *filter = &self->filter;
    const br_peak *better;
    br_path_prober_begin(prober, port);
    br_filter_advance(filter, prober->now_s);
    if (measure(self, port, err))
        return err->status;

    if (br_path_watch_search(&self->watch, port, served_amplitude(filter), &better, err))
        return err->status;
    if (better) {
        br_filter_reset(filter);
        br_filter_advance(filter, prober->now_s);
        br_filter_add(filter, better);
    }
    const double ahead = prober->now_s - filter->time_s + prober->update_s / 2;
    if (filter->paths)
        br_path_prober_aim(prober, br_filter_forecast(filter, 0, ahead).bearing);
    return BR_OK;
}

const br_method_class br_kalman_class = {
    .abi = BR_METHOD_ABI,
    .name = "kalman",
    .summary = "tracks one path's direction and speed",
    .options = options,
    .create = create,
    .reset = reset,
    .step = step,
};
