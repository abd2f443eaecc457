#include "methods/tracking/watch.h"

#define MEMORY_TIME 5.0 /* s in which a higher power is forgotten */

#define SWITCH_FACTOR 1.1 /* by which a peak must beat the path */
#define SWITCH_MARGIN 1.5 /* and further, against noise */

br_status br_path_watch_init(br_path_watch *self, const br_method_setup *setup, br_error *err)
{
    self->options = setup->options;
    self->cells[1] = br_search_cells(setup, setup->options[BR_SEARCH].count, true);
    self->cells[0] = br_max_size(br_search_cells(setup, 0, false), self->cells[1]);
    br_path_watch_reset(self);
    if (br_path_prober_init(&self->prober, setup, self->cells[0] + 256, BR_SEARCH_ROUNDS + 1, err))
        return err->status;
    return br_search_init(&self->search, &self->prober, self->cells[0], err);
}

void br_path_watch_reset(br_path_watch *self)
{
    self->search.sweeps = 0;
    self->usual = 0;
    self->seen_s = self->searched_s = self->probed_s = self->heard_s = -INFINITY;
}

/* Whether an option's time has passed. Unset, it gives the probes this share of the airtime. */
static bool has_passed(const br_path_watch *self, double since_s, size_t option, size_t probes,
                       double share)
{
    const br_path_prober *prober = &self->prober;
    const double set = self->options[option].number;
    return prober->now_s + prober->update_s / 2 - since_s >=
           (set > 0 ? set : (double)probes * prober->probe_s / share);
}

bool br_path_watch_probes_due(br_path_watch *self, size_t probes)
{
    if (!has_passed(self, self->probed_s, BR_PERIOD, probes, 0.01))
        return false;
    self->probed_s = self->prober.now_s;
    return true;
}

br_status br_path_watch_search(br_path_watch *self, br_port *port, double amplitude,
                               const br_peak **better, br_error *err)
{
    const double now = self->prober.now_s;
    *better = NULL;
    self->usual = fmax(amplitude, self->usual * exp((self->seen_s - now) / MEMORY_TIME));
    self->seen_s = now;
    self->heard_s = amplitude > BR_CLEAR_AMPLITUDE ? now : self->heard_s;
    const bool deaf = now - self->heard_s > BR_LONGEST_FADE;
    const bool low = amplitude < self->usual * br_db_to_amplitude(-self->options[BR_DROP].number);
    if (!deaf && !has_passed(self, self->searched_s, BR_TIMER, self->cells[1], 0.003) &&
        !(low && has_passed(self, self->searched_s, BR_RETRY, self->cells[1], 0.03)))
        return BR_OK;
    self->searched_s = now;
    br_search_resize(&self->search, &self->prober, self->cells[!deaf]);
    if (br_search_run(&self->search, &self->prober, port, 1, err))
        return err->status;
    const double needed = amplitude > 0 ? SWITCH_FACTOR * amplitude + SWITCH_MARGIN : 0;
    if (self->search.found && self->search.peaks->amplitude > needed) {
        *better = self->search.peaks;
        self->probed_s = -INFINITY;
    }
    return BR_OK;
}
