#include "experiments/campaign/plan.h"

#define MOST_RUNS 100000
#define S br_campaign_settings

static const br_field fields[] = {
    {"pnr", BR_NUMBERS(S, pnr), NULL, "PNRs to go through", .unit = "dB", .low = -40, .high = 200},
    {"snr", BR_NUMBERS(S, snr), NULL, "SNRs to go through", .unit = "dB", .low = -60, .high = 100},
    {"probes", BR_SIZES(S, probes), NULL, "counts of probes to go through", .low = 1,
     .high = 65536},
    {"models", BR_METHODS(S, models), NULL,
     "each NAME=MODELFILE gets runs of its own, beside `methods`"},
    {"repeats", BR_SIZE(S, repeats), "1", "runs of each point at each position", .low = 1,
     .high = 1000},
    {"positions", BR_TEXTS(S, positions), NULL,
     "names or values of the positions, such as a turntable's angles"},
    {"command", BR_TEXTS(S, command), NULL,
     "program and arguments to run before each run, with no shell; {position}, {pnr}, {snr}, "
     "{probes} and {repeat} are filled in"},
    {"timeout", BR_NUMBER(S, timeout), "120", "the longest that the command may take", .unit = "s",
     .low = 0.01, .high = 86400},
    {"pause", BR_BOOL(S, pause), "false", "wait at each position until it has been set up by hand"},
};

const br_section br_campaign_section = BR_SECTION(S, fields);

static size_t at_least_one(size_t count)
{
    return br_max_size(count, 1);
}

br_status br_campaign_read(br_job *job, br_campaign *plan, br_error *err)
{
    *plan = (br_campaign){.job = job};
    const br_campaign_settings *s = &plan->settings;
    if (br_job_require(job, "output", err) ||
        br_job_read(job, "campaign", &br_campaign_section, &plan->settings, err))
        return err->status;
    const size_t axes[] = {s->pnr.count,    s->snr.count,       s->probes.count,
                           s->models.count, s->positions.count, s->repeats};
    double runs = 1;
    for (size_t i = 0; i < BR_COUNT(axes); i++)
        runs *= (double)at_least_one(axes[i]);
    if (runs > MOST_RUNS)
        return br_fail(err, BR_INPUT, "the campaign has %.0f runs, past the limit of %d", runs,
                       MOST_RUNS);
    plan->visits = at_least_one(s->positions.count) * s->repeats;
    plan->points = (size_t)runs / plan->visits;
    if (s->positions.count > 1 && !s->command.count && !s->pause) {
        br_error_set(err, BR_INPUT,
                     "nothing would move the rig: give campaign.command or campaign.pause");
        return br_job_blame(job, "campaign.positions", err);
    }
    if (s->pause && !(job->monitor && job->monitor->confirm)) {
        br_error_set(err, BR_INPUT, "there is nobody to wait for");
        return br_job_blame(job, "campaign.pause", err);
    }
    return BR_OK;
}

/* Takes one axis's index off the number of a point. */
static size_t take(size_t *number, size_t count)
{
    const size_t index = *number % count;
    *number /= count;
    return index;
}

br_campaign_point br_campaign_point_at(const br_campaign *plan, size_t point)
{
    const br_campaign_settings *s = &plan->settings;
    const br_common_settings *common = &plan->job->common;
    br_campaign_point at;
    at.pnr_db = s->pnr.count ? s->pnr.items[take(&point, s->pnr.count)] : common->pnr_db;
    at.snr_db = s->snr.count ? s->snr.items[take(&point, s->snr.count)] : common->snr_db;
    at.probes = s->probes.count ? s->probes.items[take(&point, s->probes.count)] : common->probes;
    at.model = s->models.count ? s->models.items[point] : NULL;
    return at;
}

const char *br_campaign_position(const br_campaign *plan, size_t visit)
{
    const br_texts positions = plan->settings.positions;
    return positions.count ? positions.items[visit / plan->settings.repeats] : "";
}

void br_campaign_folder(const br_campaign *plan, size_t point, size_t visit, char path[PATH_MAX])
{
    snprintf(path, PATH_MAX, "%s/runs/visit%03zu-point%03zu", plan->job->common.output, visit,
             point);
}
