/* Scores the LIDAR's warnings in scene:crowd against the fades of its rays. */
#ifndef BR_TESTS_EXPERIMENTS_CROSSINGS_H
#define BR_TESTS_EXPERIMENTS_CROSSINGS_H

#include "beamrig.h"

/* `keys` are pairs of a key and its value, and end with NULL. The result has `crossings`, `warned`,
 * `alarms` and `false_alarms`, each under `direct` and `all`. docs/guides/lidar-warnings.md defines
 * them.
 */
br_status test_score_warnings(const char *const *keys, br_result **result, br_error *err);

#endif
