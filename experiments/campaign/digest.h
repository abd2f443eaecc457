/* A digest of the files that a campaign's runs read, so that its runs never mix two versions. */
#ifndef BR_EXPERIMENTS_CAMPAIGN_DIGEST_H
#define BR_EXPERIMENTS_CAMPAIGN_DIGEST_H

#include "experiments/job.h"

typedef enum {
    BR_BY_CONTENT,
    BR_BY_TIME, /* quick, but it also changes when the same bytes are written again */
} br_digest_basis;

/* It covers every path in the settings but the calibration, which a rig may make afresh. A file
 * that cannot be read adds nothing, since its run reports it. */
uint64_t br_digest_inputs(uint64_t digest, const br_job *job, br_digest_basis basis);

#endif
