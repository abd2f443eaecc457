#include "methods/tracking/schedule.h"

#include "methods/tracking/upkeep.h"

#define EFFORT_SCALE 1.9
#define CALM_EFFORT 0.15 /* the share that is left where nothing blocks the link */
#define CALM_FROM 1.3    /* s after a blockage */
#define CALM_TIME 1.2    /* s in which it then falls */
#define SAFE_SNR 200.0   /* above which a person's shadow is no outage */
#define BLOCKED 0.52     /* amplitude of a blocked path, against the mean */
#define BLOCKED_TIME 0.1 /* s for which it must stay so */
#define MEAN_TIME 1.2    /* s */
#define STRONG_TIME 2.7  /* s in which a peak of the amplitude is forgotten */
#define FADED 0.4        /* amplitude, against that peak */
#define LEAST_RISK 0.12
#define RISK_TIME 1.7 /* s */

#define SOUGHT 0.31            /* amplitude that a search must find, against the usual */
#define SOUGHT_NOMINAL 1.2     /* the least usual amplitude for that, against the nominal */
#define WIDEST 2.2             /* times fewer cells than a full search */
#define REFLECTION 0.31        /* amplitude that one should offer, against the usual */
#define HOPE 0.4               /* a hidden direct path's amplitude, against the nominal */
#define SEARCH_SHARE 0.00036   /* of the rate */
#define EARLY_SHARE 0.0061     /* more at first, since some paths were blocked */
#define EARLY_TIME 0.27        /* s */
#define HOPE_SHARE 0.17        /* of the rate that a hidden direct path would add */
#define HOPE_TIME 1.0          /* s for which a search lowers that hope */
#define NEED_SHARE 0.1         /* of the rate that a reflection should add */
#define SEARCH_GAP 0.059       /* s */
#define LEAST_SEARCH_COST 0.23 /* of airtime, as a share of the usual rate */

#define GLANCE_SHARE 0.0004 /* of the airtime, on a path of the nominal amplitude */
#define MOST_GLANCES 8.0    /* times as many on a weaker one */

#define MISSED_LEAD 1.5    /* times by which a path that is missed usually beats the best */
#define MISSED_GAP 3.6     /* and further, against noise */
#define MISSED_FROM 0.27   /* s for which any blockage lasts */
#define MISSED_SHARE 0.004 /* of the rate that it would add */
#define MISSED_SPAN 14.0   /* beams of a scan for it */

void br_schedule_reset(br_probe_schedule *self, double most_effort)
{
    *self = (br_probe_schedule){.risk = 1, .most_effort = most_effort, .started_s = NAN};
}

/* 1, or less as far as the link has SNR to spare. */
static double exposure(const br_probe_schedule *self, const br_path_prober *prober)
{
    return fmin(1, SAFE_SNR / (prober->data_snr * self->usual * self->usual));
}

static void follow_blockage(br_probe_schedule *self, const br_path_filter *filter, double now)
{
    const double memory = fmin(MEAN_TIME, now - self->started_s + filter->prober->update_s / 5);
    self->mean += (self->served - self->mean) * (1 - exp(-self->elapsed_s / memory));
    if (filter->paths &&
        br_filter_forecast(filter, br_usual_path(filter), 0).amplitude > BLOCKED * self->mean)
        self->clear_s = now;
    if (now - self->clear_s > BLOCKED_TIME)
        self->blocked_s = now;
    const double alert = sqrt(exposure(self, filter->prober)) *
                         fmin(1, exp((self->blocked_s + CALM_FROM - now) / CALM_TIME));
    self->effort = EFFORT_SCALE * self->most_effort * (CALM_EFFORT + (1 - CALM_EFFORT) * alert);
}

void br_schedule_begin(br_probe_schedule *self, const br_path_filter *filter, double served)
{
    const double now = filter->prober->now_s;
    if (isnan(self->started_s))
        self->started_s = self->stepped_s = self->scanned_s = self->heard_s = self->clear_s =
            self->blocked_s = self->present_s = now;
    self->elapsed_s = fmax(0, now - self->stepped_s);
    self->stepped_s = now;
    self->served = served;
    self->searches *= exp(-self->elapsed_s / HOPE_TIME);
    self->usual = fmax(served, self->usual * exp(-self->elapsed_s / STRONG_TIME));
    self->risk = served < FADED * self->usual
                     ? 1
                     : fmax(LEAST_RISK, self->risk * exp(-self->elapsed_s / RISK_TIME));
    if (served > BR_CLEAR_AMPLITUDE)
        self->heard_s = now;
    if (!filter->paths ||
        filter->history[br_usual_path(filter)].usual < MISSED_LEAD * served + MISSED_GAP)
        self->present_s = now;
    follow_blockage(self, filter, now);
}

/* A search is paid for from a small share of the rate, and from a larger one while the link is
 * worse than a reflection should make it. */
static bool save_for_search(br_probe_schedule *self, const br_path_prober *prober,
                            const br_search *search)
{
    const double now = prober->now_s, airtime = (double)search->cells * prober->probe_s;
    const double rate = br_path_prober_rate(prober, self->served),
                 usual = br_path_prober_rate(prober, self->usual);
    const double missing = fmax(0, br_path_prober_rate(prober, REFLECTION * self->usual) - rate);
    const double hope = fmax(0, br_path_prober_rate(prober, HOPE * prober->nominal) - usual) /
                        fmax(1, self->searches);
    const double share = self->risk * SEARCH_SHARE + exposure(self, prober) * EARLY_SHARE *
                                                         exp((self->started_s - now) / EARLY_TIME);
    self->savings +=
        self->elapsed_s * self->effort * (share * usual + HOPE_SHARE * hope + NEED_SHARE * missing);
    return now - self->searched_s > SEARCH_GAP + airtime &&
           self->savings > airtime * fmax(rate, LEAST_SEARCH_COST * usual);
}

bool br_schedule_search(br_probe_schedule *self, const br_path_filter *filter, br_search *search,
                        size_t cells)
{
    const br_path_prober *prober = filter->prober;
    const bool urgent =
        !filter->paths || prober->now_s - self->heard_s > BR_LONGEST_FADE || search->sweeps < 2;
    const double sought = SOUGHT * fmax(self->usual, SOUGHT_NOMINAL * prober->nominal) / 3;
    const double widening = urgent ? 1 : br_clamp(sought * sought, 1, WIDEST) / 1.4;
    br_search_resize(search, prober, br_min_size(cells, (size_t)((double)cells / widening)));
    if (!urgent && !save_for_search(self, prober, search) && !self->news)
        return false;
    self->savings = 0;
    self->news = false;
    self->searches = urgent ? 2 : self->searches + 1;
    self->searched_s = self->glanced_s = prober->now_s;
    return true;
}

bool br_schedule_glance(br_probe_schedule *self, const br_path_prober *prober, size_t cells)
{
    const double share =
        self->most_effort * GLANCE_SHARE * fmin(prober->nominal / self->mean, MOST_GLANCES);
    if (share * (prober->now_s - self->glanced_s) < (double)cells * prober->probe_s)
        return false;
    self->glanced_s = prober->now_s;
    return true;
}

/* A blocked path may be lost without a sign, since its probes expect little. So while it stays
 * away, the axis that turns most is scanned through it. */
bool br_schedule_scan(br_probe_schedule *self, const br_path_filter *filter, br_bearing *span)
{
    const br_path_prober *prober = filter->prober;
    const double waited = prober->now_s - fmax(self->scanned_s, self->present_s + MISSED_FROM);
    if (!(waited > 0))
        return false;
    size_t most = 0;
    for (size_t a = 0; a < filter->axes; a++)
        most = filter->turning[a] > filter->turning[most] ? a : most;
    *span = (br_bearing){0};
    span->at[most] = MISSED_SPAN;
    const double rate = br_path_prober_rate(prober, self->served);
    const double missed =
        br_path_prober_rate(prober, filter->history[br_usual_path(filter)].usual) - rate;
    const double airtime = (double)br_path_prober_scan_size(prober, *span) * prober->probe_s;
    if (self->effort * MISSED_SHARE * missed * waited < airtime * fmax(rate, 1))
        return false;
    self->scanned_s = prober->now_s;
    return true;
}
