/* A campaign's plan: a grid of points, run once on each visit. A visit is one repeat at one
 * position. */
#ifndef BR_EXPERIMENTS_CAMPAIGN_PLAN_H
#define BR_EXPERIMENTS_CAMPAIGN_PLAN_H

#include <limits.h>

#include "experiments/job.h"

typedef struct {
    br_numbers pnr, snr;
    br_sizes probes;
    br_texts models;
    size_t repeats;
    br_texts positions, command;
    double timeout;
    bool pause;
} br_campaign_settings;

extern const br_section br_campaign_section;

typedef struct {
    double pnr_db, snr_db;
    size_t probes;     /* 0 leaves them to the methods */
    const char *model; /* or NULL */
} br_campaign_point;

typedef struct {
    br_job *job;
    br_campaign_settings settings;
    size_t points, visits;
} br_campaign;

br_status br_campaign_read(br_job *job, br_campaign *plan, br_error *err);

br_campaign_point br_campaign_point_at(const br_campaign *plan, size_t point);

/* "" if the campaign has no positions. */
const char *br_campaign_position(const br_campaign *plan, size_t visit);

/* Where one run is kept, below the campaign's folder. */
void br_campaign_folder(const br_campaign *plan, size_t point, size_t visit, char path[PATH_MAX]);

#endif
