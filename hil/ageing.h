/* A turn's bound and loss budget on a channel that may have moved. The bound is that of the channel
 * at the payload. The method is judged on the channel at its probes, and what its beam loses on top
 * of that by the time of the payload is ageing. */
#ifndef BR_HIL_AGEING_H
#define BR_HIL_AGEING_H

#include "hil/sounder.h"

/* Call after a payload. `estimate` is the method's of the channel, or NULL. */
void br_judge_turn(const br_sounder *sounder, const br_turn_state *turn, const br_cf *estimate);

#endif
