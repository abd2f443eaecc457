#include "methods/tracking/evidence.h"

#include "base/fast_math.h"

#define REACH 3.3          /* standard deviations that the grid covers on each side */
#define MOST_POINTS 33     /* along one axis */
#define LEVELS 8           /* amplitudes that are tried in each direction */
#define PATTERN_ERROR 0.03 /* of a real beam, against its peak */

#define DIP_GAIN 0.65 /* of the best probe of a burst, as a rule */
#define DEEPEST_DIP 1.3
#define LOBE_MARGIN 1.3 /* on the power of other paths */

typedef struct {
    size_t axes, probes;
    bool phases;
    size_t points[BR_AXES];
    double step[BR_AXES];
    float gain[BR_AXES][MOST_POINTS][BR_MOST_EVIDENCE];
    float weight[BR_MOST_EVIDENCE]; /* 1 over the noise */
    float size[BR_MOST_EVIDENCE];   /* of the values */
    const br_cf *values;

    /* The prior as a chain: each state given those before it. */
    double regression[BR_SEEN][BR_SEEN], residual[BR_SEEN];
} problem;

typedef struct {
    double peak; /* the logarithm that the sums are relative to */
    double total, first[BR_SEEN], second[BR_SEEN][BR_SEEN];
} moments;

double br_probe_noise(const br_path_filter *filter, size_t path, const br_bearing *probe)
{
    double noise = 1;
    for (size_t other = 0; other < filter->paths; other++) {
        if (other == path)
            continue;
        const br_belief belief = br_filter_belief(filter, other);
        double power = belief.mean[filter->axes] * belief.mean[filter->axes];
        for (size_t a = 0; a < filter->axes; a++) {
            const double away =
                br_axis_wrap(&filter->prober->axis[a], probe->at[a] - belief.mean[a]);
            const double spread = 1 + 6 * belief.covariance[a][a];
            const double x = away * away / spread;
            power /= sqrt(spread) * (1 + 15 * x * x / (x + 0.4)); /* the lobes, smoothed */
        }
        noise += LOBE_MARGIN * power;
    }
    return noise;
}

/* The LDL' factors of the prior's covariance. */
static void factor(problem *self, const br_belief *prior)
{
    for (size_t i = 0; i <= self->axes; i++)
        for (size_t k = 0; k <= i; k++) {
            double rest = prior->covariance[i][k];
            for (size_t j = 0; j < k; j++)
                rest -= self->regression[i][j] * self->regression[k][j] * self->residual[j];
            if (k < i)
                self->regression[i][k] = rest / self->residual[k];
            else
                self->residual[i] = fmax(rest, 1e-3 * prior->covariance[i][i] + 1e-12);
        }
}

static double offset_of(const problem *self, size_t a, size_t point)
{
    return self->step[a] * ((double)point - (double)(self->points[a] - 1) / 2);
}

/* Makes the grid as fine as the posterior may be. Where it cannot be, the probes count for less. */
static void lay_grid(problem *self, const br_path_prober *prober, const br_belief *prior,
                     const br_bearing *probes)
{
    static const double most[BR_AXES + 1] = {1, MOST_POINTS, 25, 11, 7};
    double trust = 1;
    for (size_t a = 0; a < self->axes; a++) {
        const double deviation = sqrt(prior->covariance[a][a]);
        double information = 0;
        for (size_t k = 0; k < self->probes; k++) {
            const double away =
                fabs(br_axis_wrap(&prober->axis[a], probes[k].at[a] - prior->mean[a]));
            const double slope = fmin(2, 5 * (away + deviation)); /* over the gain */
            information += 2 * self->weight[k] * pow(slope * self->size[k], 2);
        }
        const double finest = 1.6 / sqrt(1 / (deviation * deviation) + information);
        const double points = br_clamp(ceil(2 * REACH * deviation / finest), 6, most[self->axes]);
        self->points[a] = (size_t)points;
        self->step[a] = 2 * REACH * deviation / points;
        trust = fmin(trust, 4 / (self->step[a] * self->step[a] * information));
        for (size_t point = 0; point < self->points[a]; point++)
            for (size_t k = 0; k < self->probes; k++)
                self->gain[a][point][k] = (float)br_axis_gain(
                    &prober->axis[a], prior->mean[a] + offset_of(self, a, point) - probes[k].at[a]);
    }
    for (size_t k = 0; k < self->probes; k++)
        self->weight[k] *= (float)trust;
}

/* ln I0(x), near enough, which takes an unknown phase out of a likelihood. */
static inline float log_bessel(float x)
{
    return sqrtf(x * x + 4) - 2;
}

static void add_point(moments *sums, size_t axes, const double *offsets, const float *logs,
                      const float *levels, double log_prior)
{
    double top = logs[0], mass[3] = {0};
    for (size_t i = 1; i < LEVELS; i++)
        top = logs[i] > top ? logs[i] : top;
    top += log_prior;
    if (top < sums->peak - 10)
        return;
    if (top > sums->peak + 20) { /* rescale, so that nothing overflows */
        const double kept = exp(sums->peak - top);
        sums->peak = top;
        sums->total *= kept;
        for (size_t i = 0; i <= axes; i++) {
            sums->first[i] *= kept;
            for (size_t k = 0; k <= i; k++)
                sums->second[i][k] *= kept;
        }
    }
    for (size_t i = 0; i < LEVELS; i++) {
        const double weight = expf((float)(logs[i] + log_prior - sums->peak));
        mass[0] += weight, mass[1] += weight * levels[i], mass[2] += weight * levels[i] * levels[i];
    }
    sums->total += mass[0];
    sums->first[axes] += mass[1];
    sums->second[axes][axes] += mass[2];
    for (size_t i = 0; i < axes; i++) {
        sums->first[i] += mass[0] * offsets[i];
        sums->second[axes][i] += mass[1] * offsets[i];
        for (size_t k = 0; k <= i; k++)
            sums->second[i][k] += mass[0] * offsets[i] * offsets[k];
    }
}

/* Integrates over the amplitude in one direction, around where a Gaussian likelihood puts it. */
BR_VECTORIZED static void weigh_point(const problem *self, const br_belief *prior,
                                      const size_t *point, moments *sums)
{
    const size_t axes = self->axes;
    double offsets[BR_SEEN], errors[BR_SEEN], log_prior = 0, expected = prior->mean[axes];
    for (size_t a = 0; a < axes; a++) {
        errors[a] = offsets[a] = offset_of(self, a, point[a]);
        for (size_t k = 0; k < a; k++)
            errors[a] -= self->regression[a][k] * errors[k];
        log_prior -= errors[a] * errors[a] / (2 * self->residual[a]);
        expected += self->regression[axes][a] * errors[a];
    }
    if (log_prior < -REACH * REACH * 0.7)
        return;

    float matches[BR_MOST_EVIDENCE], energy = 0, match = 0;
    br_cf coherent = 0;
    for (size_t k = 0; k < self->probes; k++) {
        float gain = 1;
        for (size_t a = 0; a < axes; a++)
            gain *= self->gain[a][point[a]][k];
        energy += gain * gain * self->weight[k];
        coherent += gain * self->weight[k] * self->values[k];
        match += matches[k] = fabsf(gain) * self->weight[k] * self->size[k];
    }
    if (self->phases)
        match = matches[0] = sqrtf(br_power(coherent));

    const float known = (float)(1 / self->residual[axes]), precision = known + 2 * energy;
    const float centre = ((float)expected * known + 2 * match) / precision;
    const float step = 1 / sqrtf(precision);
    float logs[LEVELS], levels[LEVELS], tried[LEVELS];
    for (int i = 0; i < LEVELS; i++) {
        tried[i] = centre + step * ((float)i - (LEVELS - 1) / 2.f);
        const float error = tried[i] - (float)expected;
        logs[i] = -tried[i] * tried[i] * energy - error * error * known / 2;
        levels[i] = tried[i] - (float)prior->mean[axes];
    }
    for (size_t k = 0; k < (self->phases ? 1 : self->probes); k++)
        for (int i = 0; i < LEVELS; i++)
            logs[i] += log_bessel(2 * tried[i] * matches[k]);
    add_point(sums, axes, offsets, logs, levels, log_prior + br_fast_log(step));
}

static br_belief posterior(const problem *self, const br_belief *prior)
{
    moments sums = {.peak = -INFINITY};
    size_t point[BR_AXES + 1] = {0};
    while (point[self->axes] == 0) {
        weigh_point(self, prior, point, &sums);
        size_t a = 0;
        while (a < self->axes && point[a] + 1 == self->points[a])
            point[a++] = 0;
        point[a]++;
    }
    br_belief after = *prior;
    if (!(sums.total > 0 && isfinite(sums.total)))
        return after;
    for (size_t i = 0; i <= self->axes; i++) {
        after.mean[i] += sums.first[i] / sums.total;
        for (size_t k = 0; k <= i; k++)
            after.covariance[i][k] = after.covariance[k][i] =
                (sums.second[i][k] - sums.first[i] * sums.first[k] / sums.total) / sums.total;
        if (i < self->axes) /* no finer than the grid */
            after.covariance[i][i] = fmax(after.covariance[i][i], pow(self->step[i], 2) / 6);
    }
    return after;
}

void br_weigh_probes(br_path_filter *filter, size_t path, size_t first, size_t count)
{
    if (count == 0)
        return;
    const br_path_prober *prober = filter->prober;
    br_belief prior = br_filter_belief(filter, path);
    problem self;
    self.axes = filter->axes;
    self.probes = br_min_size(count, BR_MOST_EVIDENCE);
    self.phases = prober->phases;
    self.values = prober->values + first;
    float loudest = 0;
    for (size_t k = 0; k < self.probes; k++) {
        self.size[k] = sqrtf(br_power(self.values[k]));
        loudest = fmaxf(loudest, self.size[k]);
    }
    const double error = PATTERN_ERROR * fmax(loudest, prior.mean[self.axes]);
    for (size_t k = 0; k < self.probes; k++)
        self.weight[k] = (float)(1 / (br_probe_noise(filter, path, &prober->bearings[first + k]) +
                                      error * error));
    const double dip =
        br_clamp(DIP_GAIN * filter->history[path].usual / (loudest + 1), 1, DEEPEST_DIP);
    for (size_t i = 0; i <= self.axes; i++) /* glint is worst where the rays cancel */
        prior.covariance[i][i] +=
            br_filter_scatter(filter, path, i) * (i < self.axes ? dip * dip : 1);
    factor(&self, &prior);
    lay_grid(&self, prober, &prior, prober->bearings + first);
    const br_belief after = posterior(&self, &prior);
    br_filter_correct(filter, path, &prior, &after);
}
