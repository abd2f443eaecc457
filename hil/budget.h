/* The loss budget: a frame's ideal rate and bound, and what each step from the ideal down to a beam
 * costs. All come from the survey. */
#ifndef BR_HIL_BUDGET_H
#define BR_HIL_BUDGET_H

#include "hil/sounder.h"

/* Sets the current frame's SNR, which the gain limit may cap, and its bounds. */
void br_budget_set_bounds(const br_sounder *sounder, double highest_snr_db);

/* Fills in the losses of a turn's beam. `estimate` is the method's of the channel, or NULL. */
void br_budget_set_losses(const br_sounder *sounder, const br_turn_state *turn,
                          const br_cf *estimate);

#endif
