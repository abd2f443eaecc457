#include "methods/tracking/lobes.h"

#include "base/vector.h"
#include "methods/tracking/plan.h"

#define PHASE_ERROR 0.011     /* rad squared, from rays that are not followed */
#define LOBE_OFFSET 0.2       /* beams from a path to its probes, which so give its direction too */
#define LEAST_LOBE 0.078      /* against the main one */
#define LOBE_GAIN 1.0         /* on a lobe's size */
#define PHASE_PRICE 1.5       /* updates for which a phase is of use */
#define LATER_PHASE_PRICE 1.1 /* in further bursts of one update */
#define RENEWAL_PRICE 1.1     /* on what a beam gains from being renewed */
#define USUAL_HOLD 0.28       /* updates for which a beam is held */
#define PHASE_AHEAD 0.5       /* updates */

enum { PAIRS = BR_MOST_PATHS * (BR_MOST_PATHS - 1) / 2 };

br_status br_lobes_init(br_lobes *self, const br_path_filter *filter, br_error *err)
{
    const br_path_prober *prober = filter->prober;
    br_method *method = prober->method;
    *self = (br_lobes){.filter = filter};
    if (!method->tracked || !prober->axes)
        return BR_OK;
    for (size_t a = 0; a < prober->axes; a++)
        if (prober->axis[a].pitch > 0)
            return BR_OK;
    self->pairs = BR_NEW(&method->arena, br_doppler, PAIRS);
    self->lobe = BR_NEW(&method->arena, br_cf,
                        br_max_size(method->elements[BR_TX], method->elements[BR_RX]));
    return br_arena_check(&method->arena, err);
}

void br_lobes_reset(br_lobes *self)
{
    self->sides = 0;
    for (size_t i = 0; self->pairs && i < PAIRS; i++)
        self->pairs[i].time_s = -INFINITY;
}

static bool is_usable(const br_lobes *self)
{
    return self->pairs && self->filter->prober->phases && self->filter->paths > 1;
}

static bool is_reversed(const br_lobes *self, size_t path, size_t served)
{
    return self->filter->history[path].slot < self->filter->history[served].slot;
}

/* The phase of the path with the higher slot against the other. */
static br_doppler *pair_of(br_lobes *self, size_t path, size_t served)
{
    const br_path_prober *prober = self->filter->prober;
    const br_path_history *one = &self->filter->history[path],
                          *other = &self->filter->history[served];
    const size_t high = br_max_size(one->slot, other->slot),
                 low = br_min_size(one->slot, other->slot);
    br_doppler *pair = &self->pairs[high * (high - 1) / 2 + low];
    if (!(pair->time_s >= fmax(one->born_s, other->born_s)))
        br_doppler_reset(pair, prober->now_s, 1 / fmax(prober->latency_s, prober->update_s / 5));
    return pair;
}

static double amplitude_of(const br_path_filter *filter, size_t path)
{
    const br_belief belief = br_filter_belief(filter, path);
    return belief.mean[filter->axes] * br_pointing_gain(filter, &belief);
}

/* A lobe at one end reaches a path only as far as the other end's beam does. */
typedef struct {
    double gain[BR_ENDS]; /* of each end's main beam towards the path, with its sign */
    double amplitude;     /* that lobes can add to */
} lobe_overlap;

static lobe_overlap overlap_of(const br_path_filter *filter, size_t path, size_t served)
{
    const br_belief own = br_filter_belief(filter, path), other = br_filter_belief(filter, served);
    lobe_overlap self = {.gain = {1, 1}};
    for (size_t a = 0; a < filter->axes; a++) {
        const br_beam_axis *axis = &filter->prober->axis[a];
        self.gain[axis->end] *= br_axis_gain(axis, own.mean[a] - other.mean[a]);
    }
    const double tx = self.gain[BR_TX] * self.gain[BR_TX], rx = self.gain[BR_RX] * self.gain[BR_RX];
    if (path != served)
        self.amplitude = amplitude_of(filter, path) * sqrt(fmax(0, tx + rx - 2 * tx * rx));
    return self;
}

/* bit/Hz that a lobe of full worth gains over a time. */
static double gained(const br_doppler *pair, double from_s, double until_s)
{
    return br_power(br_doppler_forecast(pair, from_s, until_s)) * (until_s - from_s);
}

unsigned br_lobes_plan(br_lobes *self, size_t served)
{
    const br_path_filter *filter = self->filter;
    const br_path_prober *prober = filter->prober;
    const double now = prober->now_s, end = br_path_prober_next_update(prober),
                 renewed = now + prober->latency_s + 2 * prober->probe_s;
    if (!is_usable(self) || renewed + prober->latency_s / 2 > end)
        return 0;
    const double strongest = amplitude_of(filter, served),
                 rate = br_path_prober_rate(prober, strongest), cost = prober->probe_s * rate;
    const double price = now > prober->begun_s ? LATER_PHASE_PRICE : PHASE_PRICE;
    const double ahead = now + PHASE_AHEAD * prober->update_s;
    double profit = -cost;
    unsigned wanted = 1u << served;
    for (size_t path = 0; path < filter->paths; path++) {
        const double reached = overlap_of(filter, path, served).amplitude;
        if (!(reached > LEAST_LOBE * strongest))
            continue;
        /* With phases alone, a second lobe adds half of its path's power. */
        const br_doppler *pair = pair_of(self, path, served);
        const double added = reached * br_doppler_trust(pair, now);
        const double worth =
            br_path_prober_rate(prober, sqrt(strongest * strongest + added * added / 2)) - rate;
        const double news = price * prober->update_s * worth *
                            br_doppler_coherence(pair, USUAL_HOLD * prober->update_s) *
                            (1 - br_power(br_doppler_forecast(pair, ahead, ahead)));
        profit += fmax(0, news - cost) + RENEWAL_PRICE * worth *
                                             (gained(pair, now, renewed) +
                                              gained(pair, renewed, end) - gained(pair, now, end));
        wanted |= news > cost ? 1u << path : 0;
    }
    return profit > 0 ? wanted : 0;
}

void br_lobes_add_probe(br_lobes *self, br_path_prober *prober, size_t path)
{
    const br_belief belief = br_filter_belief(self->filter, path);
    br_bearing bearing = br_filter_forecast(self->filter, path, 0).bearing;
    size_t widest = 0;
    for (size_t a = 0; a < prober->axes; a++)
        widest = belief.covariance[a][a] > belief.covariance[widest][widest] ? a : widest;
    self->sides ^= 1u << path;
    bearing.at[widest] += self->sides >> path & 1 ? LOBE_OFFSET : -LOBE_OFFSET;
    br_path_prober_add(prober, bearing);
}

/* A path's value, fitted to its probes, and the variance of its phase. */
static br_cf fit(const br_path_filter *filter, size_t path, const size_t *starts, double *variance)
{
    const br_path_prober *prober = filter->prober;
    const br_peak peak = br_filter_forecast(filter, path, 0);
    br_cf sum = 0;
    for (size_t k = starts[path]; k < starts[path + 1]; k++) {
        double gain = 1 / br_probe_noise(filter, path, &prober->bearings[k]);
        for (size_t a = 0; a < prober->axes; a++)
            gain *= br_axis_gain(&prober->axis[a], peak.bearing.at[a] - prober->bearings[k].at[a]);
        sum += (float)gain * prober->values[k];
    }
    *variance = 1 / (2 * peak.amplitude * cabsf(sum) + 1e-3);
    return sum;
}

void br_lobes_observe(br_lobes *self, size_t served, const size_t *starts, double time_s)
{
    if (!is_usable(self))
        return;
    double shared, own;
    const br_cf reference = fit(self->filter, served, starts, &shared);
    const double least = LEAST_LOBE * amplitude_of(self->filter, served);
    for (size_t path = 0; path < self->filter->paths; path++) {
        const br_cf product = fit(self->filter, path, starts, &own) * conjf(reference);
        if (!isnormal(br_power(product)) ||
            !(overlap_of(self->filter, path, served).amplitude > least))
            continue;
        const br_cf phasor = product / cabsf(product);
        br_doppler_observe(pair_of(self, path, served), time_s,
                           is_reversed(self, path, served) ? conjf(phasor) : phasor,
                           shared + own + PHASE_ERROR);
    }
}

static void add_lobe(br_lobes *self, size_t path, br_end end, br_cf weight, double time_s)
{
    const br_path_prober *prober = self->filter->prober;
    const br_peak peak = br_filter_forecast(self->filter, path, time_s - self->filter->time_s);
    br_path_prober_weights(prober, peak.bearing, end, self->lobe);
    br_add_scaled(prober->method->beam.weights[end], self->lobe, weight,
                  prober->method->elements[end]);
}

bool br_lobes_add(br_lobes *self, size_t served, double until_s)
{
    if (!is_usable(self))
        return false;
    const br_path_filter *filter = self->filter;
    const br_method *method = filter->prober->method;
    const double now = filter->prober->now_s, strongest = amplitude_of(filter, served);
    bool added = false;
    for (size_t path = 0; path < filter->paths; path++) {
        const lobe_overlap shared = overlap_of(filter, path, served);
        if (!(shared.amplitude > LEAST_LOBE * strongest && strongest > 0))
            continue;
        const br_doppler *pair = pair_of(self, path, served);
        const br_cf phasor = br_doppler_forecast(pair, now, until_s);
        const double size = LOBE_GAIN * br_doppler_trust(pair, now) / strongest;
        if (!(size * shared.amplitude * cabsf(phasor) > LEAST_LOBE))
            continue;
        for (br_end end = 0; end < BR_ENDS; end++)
            if (method->elements[end] > 1)
                add_lobe(self, path, end,
                         (float)(size * amplitude_of(filter, path) * shared.gain[!end]) *
                             (is_reversed(self, path, served) ? phasor : conjf(phasor)),
                         (now + until_s) / 2);
        added = true;
    }
    for (br_end end = 0; added && end < BR_ENDS; end++)
        br_phase_only(method->beam.weights[end], method->beam.weights[end], method->elements[end]);
    return added;
}
