/* Whether a model, read as stated, points its beams at known channels: single rays off boresight,
 * with no noise and a random common phase. On boresight a wrong conjugate would not show. */
#ifndef BR_EXPERIMENTS_VALIDATE_CONVENTIONS_H
#define BR_EXPERIMENTS_VALIDATE_CONVENTIONS_H

#include "beamrig/monitor.h"
#include "methods/onnx/statement.h"

#define BR_KNOWN_RAYS 32

typedef enum {
    BR_CONVENTIONS_HOLD,
    BR_CONVENTIONS_WRONG,       /* another statement does clearly better */
    BR_CONVENTIONS_UNCONFIRMED, /* none points the beams */
} br_conventions_verdict;

/* Gains are means over the rays, as a share of the array's full gain. */
typedef struct {
    br_conventions_verdict verdict;
    double gain, chance; /* as stated, and of a beam that ignores the channel */
    double best_gain;
    br_statement best; /* if the stated one is wrong: the nearest that works */
} br_conventions_check;

/* Only a model of kind `onnx` has other statements to try. It ends up as it was. */
br_status br_check_conventions(br_beam_model *model, const br_monitor *monitor,
                               br_conventions_check *check, br_error *err);

/* Fails with the statement that works, for a check whose verdict is wrong. */
br_status br_refuse_conventions(const br_beam_model *model, const br_conventions_check *check,
                                br_error *err);

/* Only an imported network's conventions are stated by hand. `model` may be NULL. */
bool br_has_statement(const br_beam_model *model);

#endif
