#include "methods/tracking/plan.h"

#include <string.h>

#define OFFSET 0.28                       /* beams from a path to a probe of its direction */
#define MOST_PROBES 12                    /* of one path in a burst, but for a scan */
#define MOST_CANDIDATES 81                /* three offsets on each axis */
#define POINTING_LOSS (BR_PI * BR_PI / 3) /* nepers of gain, for an error of a beam squared */

#define SCAN_SPAN 3.9      /* standard deviations */
#define MOST_SCAN 48.0     /* probes */
#define SCAN_FROM 0.44     /* beams of standard deviation */
#define LONGEST_LIFE 0.43  /* s */
#define SHORTEST_LIFE 0.95 /* updates */
#define AHEAD 0.01         /* s by which paths are compared in advance */
#define AHEAD_UPDATES 0.44 /* and updates */
#define RIVAL_DOUBT 0.31   /* the share of the rival's variance that counts */
#define USUAL_SHARE 0.37   /* of its usual amplitude that a blocked path is valued at */
#define SPARE_USE 0.026    /* the chance of use that any path is given */
#define RANK_FACTOR 0.6    /* on that, for each path that is usually stronger */
#define NEW_TIME 0.025     /* s for which a path is to be confirmed */
#define LEAST_COST 0.37    /* of airtime, as a share of the usual rate */
#define USE_STEEPNESS 1.6  /* of the chance of use, over the lead in deviations */
#define NEW_USE 0.12       /* and its further chance of use then */
#define DIRECTION_PRICE 2.2
#define AMPLITUDE_PRICE 0.24    /* between two paths that are level */
#define AMPLITUDE_STEEPNESS 1.4 /* of its fall with the lead in deviations */
#define LEAST_AMPLITUDE_PRICE 0.0024
#define PLANNED_ERROR 0.02   /* of a pattern, against its peak */
#define CURVATURE 1.3        /* of a pattern, which a slope leaves out */
#define MAGNITUDE_NOISE 0.78 /* the power at which a value says half as much */
#define PLANNED_SCATTER 1.7
#define BLUR 2.8 /* loss for each beam squared of doubt */
#define SCAN_PRICE 1.0

br_bearing br_scan_span(const br_path_filter *filter, const br_belief *belief)
{
    br_bearing span = {0};
    for (size_t a = 0; a < filter->axes; a++)
        span.at[a] = SCAN_SPAN * sqrt(belief->covariance[a][a]);
    while ((double)br_path_prober_scan_size(filter->prober, span) > MOST_SCAN)
        for (size_t a = 0; a < filter->axes; a++)
            span.at[a] = 0.9 * fmin(span.at[a], filter->prober->axis[a].size);
    return span;
}

bool br_needs_scan(const br_path_filter *filter, const br_belief *belief)
{
    for (size_t a = 0; a < filter->axes; a++)
        if (sqrt(belief->covariance[a][a]) > SCAN_FROM)
            return true;
    return false;
}

double br_pointing_gain(const br_path_filter *filter, const br_belief *belief)
{
    double loss = 1;
    for (size_t a = 0; a < filter->axes; a++)
        loss *= 1 + BLUR * belief->covariance[a][a];
    return 1 / sqrt(loss);
}

/* The time in which a variance doubles, which is about how long news of it is of use. */
static double lifetime(const br_path_prober *prober, double variance, br_trend trend)
{
    const double c = fmax(trend.covariance, 0);
    const double doubling = variance / (c + sqrt(c * c + trend.variance * variance) + 1e-12);
    return fmax(fmin(doubling, LONGEST_LIFE), SHORTEST_LIFE * prober->update_s);
}

typedef struct {
    double amplitude, variance, usual;
} outlook;

static outlook look_ahead(const br_path_filter *filter, size_t path)
{
    const size_t axes = filter->axes;
    const double ahead = AHEAD + AHEAD_UPDATES * filter->prober->update_s;
    const br_belief belief = br_filter_belief(filter, path);
    const br_trend trend = br_filter_trend(filter, path, axes);
    return (outlook){fmax(0, belief.mean[axes] + ahead * trend.rate),
                     belief.covariance[axes][axes] +
                         ahead * (2 * fmax(0, trend.covariance) + ahead * trend.variance),
                     filter->history[path].usual};
}

/* What rests on a path. */
typedef struct {
    double probe_cost;     /* bit/Hz */
    double use;            /* the chance that it serves soon, and its worth as a back-up */
    double rate;           /* that it would give */
    double price[BR_SEEN]; /* bit/Hz for each unit of variance */
} stakes;

static stakes find_stakes(const br_path_filter *filter, size_t path, const br_belief *belief,
                          double risk)
{
    const br_path_prober *prober = filter->prober;
    const size_t axes = filter->axes;
    const outlook own = look_ahead(filter, path);
    outlook rival = {0};
    double usual = own.usual, rank = 0;
    for (size_t i = 0; i < filter->paths; i++) {
        const outlook other = i == path ? (outlook){0} : look_ahead(filter, i);
        rival = other.amplitude > rival.amplitude ? other : rival;
        usual = fmax(usual, other.usual);
        rank += other.usual > own.usual;
    }
    const double best = fmax(own.amplitude, rival.amplitude),
                 lead = own.amplitude - rival.amplitude;
    const double doubt = sqrt(own.variance + RIVAL_DOUBT * rival.variance);
    const double amplitude =
        fmax(sqrt(own.amplitude * own.amplitude + own.variance), USUAL_SHARE * own.usual);
    const double snr = prober->data_snr * amplitude * amplitude;
    const double spare = risk * SPARE_USE * pow(RANK_FACTOR, rank);
    const bool is_new =
        filter->time_s - filter->history[path].born_s < NEW_TIME + prober->update_s / 2;
    stakes self = {
        .probe_cost = prober->probe_s * fmax(br_path_prober_rate(prober, best),
                                             LEAST_COST * br_path_prober_rate(prober, usual + 1)),
        .use = 1 / (1 + exp(-USE_STEEPNESS * lead / doubt)) + spare + (is_new ? NEW_USE : 0),
        .rate = log2(1 + snr),
    };
    for (size_t a = 0; a < axes; a++)
        self.price[a] =
            DIRECTION_PRICE * self.use * POINTING_LOSS * snr / (1 + snr) / log(2) *
            lifetime(prober, belief->covariance[a][a], br_filter_trend(filter, path, a));

    /* An amplitude matters as far as it might change which path is the best. */
    const double deviation = sqrt(own.variance), tie = fmax(rival.amplitude, 1);
    const double gain =
        br_path_prober_rate(prober, tie + deviation) - br_path_prober_rate(prober, tie);
    const double regret =
        gain * (AMPLITUDE_PRICE * exp(-AMPLITUDE_STEEPNESS * fabs(lead) / deviation) +
                risk * LEAST_AMPLITUDE_PRICE);
    const double variance = belief->covariance[axes][axes];
    self.price[axes] =
        regret / own.variance * lifetime(prober, variance, br_filter_trend(filter, path, axes));
    return self;
}

/* A probe, as a linear measurement of the seen states. */
typedef struct {
    br_bearing bearing;
    double slope[BR_SEEN], noise;
} candidate;

static size_t list_candidates(const br_path_filter *filter, size_t path, const br_belief *belief,
                              candidate *list)
{
    const size_t axes = filter->axes;
    const double amplitude = sqrt(pow(belief->mean[axes], 2) + belief->covariance[axes][axes]);
    br_bearing centre = {0};
    memcpy(centre.at, belief->mean, axes * sizeof(double));
    size_t count = 1;
    list[0] = (candidate){.noise = br_probe_noise(filter, path, &centre) / 2 +
                                   pow(PLANNED_ERROR * amplitude, 2)};
    list[0].slope[axes] = 1;
    for (size_t a = 0; a < axes; a++, count *= 3) {
        const br_beam_axis *axis = &filter->prober->axis[a];
        const double reach = fmax(OFFSET, axis->pitch * 0.6);
        for (size_t side = 3; side-- > 0;) {
            const double at = br_axis_snap(axis, centre.at[a] + reach * ((double)side - 1));
            const double gain = br_axis_gain(axis, centre.at[a] - at);
            const double slope = (br_axis_gain(axis, centre.at[a] - at + 0.1) -
                                  br_axis_gain(axis, centre.at[a] - at - 0.1)) /
                                 0.2;
            for (size_t i = 0; i < count; i++) {
                candidate next = list[i];
                next.bearing.at[a] = at;
                for (size_t k = 0; k < a; k++)
                    next.slope[k] *= gain;
                next.slope[a] = amplitude * next.slope[axes] * slope;
                next.slope[axes] *= gain;
                next.noise += pow(CURVATURE * amplitude * gain * belief->covariance[a][a], 2);
                list[side * count + i] = next;
            }
        }
    }
    for (size_t i = 0; i < count; i++) /* a value near the noise says less */
        list[i].noise *= 1 + MAGNITUDE_NOISE / (pow(amplitude * list[i].slope[axes], 2) + 0.1);
    return count;
}

/* The worth of a probe. It leaves the covariance of the seen states with its value in `shared`,
 * scaled so that the product of two entries is the variance that it removes. */
static double worth(const candidate *probe, size_t seen, const br_belief *belief,
                    const double *price, double *shared)
{
    double variance = probe->noise, sum = 0;
    for (size_t i = 0; i < seen; i++) {
        shared[i] = 0;
        for (size_t k = 0; k < seen; k++)
            shared[i] += belief->covariance[i][k] * probe->slope[k];
        variance += shared[i] * probe->slope[i];
        sum += price[i] * shared[i] * shared[i];
    }
    shared[seen] = variance;
    return sum / variance;
}

/* Takes the best probe again and again, and keeps as many as give the most profit. One probe alone
 * may not pay where two do, since it cannot tell a fade from a turn. */
static void add_best_probes(const br_path_filter *filter, br_path_prober *prober, size_t path,
                            br_belief belief, double *price, double cost)
{
    const size_t seen = filter->axes + 1;
    double left = 0;
    for (size_t i = 0; i < seen; i++) { /* only a part of what a burst sees will last */
        const double lasting = belief.covariance[i][i];
        belief.covariance[i][i] += PLANNED_SCATTER * br_filter_scatter(filter, path, i);
        price[i] *= pow(lasting / belief.covariance[i][i], 2);
        left += price[i] * belief.covariance[i][i];
    }
    if (left < cost)
        return;
    candidate list[MOST_CANDIDATES];
    const size_t count = list_candidates(filter, path, &belief, list);
    size_t chosen[MOST_PROBES], kept = 0;
    double profit = 0, most_profit = 0, shared[BR_SEEN + 1];
    for (size_t n = 0; n < MOST_PROBES && n <= kept + 2 && profit + left - cost > most_profit;
         n++) {
        double best = -1;
        chosen[n] = 0;
        for (size_t i = 0; i < count; i++) {
            const double value = worth(&list[i], seen, &belief, price, shared);
            if (value > best)
                best = value, chosen[n] = i;
        }
        worth(&list[chosen[n]], seen, &belief, price, shared);
        for (size_t i = 0; i < seen; i++)
            for (size_t k = 0; k < seen; k++)
                belief.covariance[i][k] -= shared[i] * shared[k] / shared[seen];
        left -= best;
        profit += best - cost;
        if (profit > most_profit)
            most_profit = profit, kept = n + 1;
    }
    for (size_t n = 0; n < kept; n++)
        br_path_prober_add(prober, list[chosen[n]].bearing);
}

void br_plan_path(const br_path_filter *filter, br_path_prober *prober, size_t path, double effort,
                  double risk)
{
    const br_belief belief = br_filter_belief(filter, path);
    stakes at_stake = find_stakes(filter, path, &belief, risk);
    const double cost = at_stake.probe_cost / effort;
    if (!br_needs_scan(filter, &belief)) {
        add_best_probes(filter, prober, path, belief, at_stake.price, cost);
        return;
    }
    const br_bearing span = br_scan_span(filter, &belief);
    const double waited = filter->time_s - filter->history[path].probed_s + prober->update_s;
    if (SCAN_PRICE * at_stake.use * at_stake.rate * waited <
        cost * (double)br_path_prober_scan_size(prober, span))
        return;
    br_bearing centre = {0};
    memcpy(centre.at, belief.mean, filter->axes * sizeof(double));
    br_path_prober_add_scan(prober, centre, span);
}
