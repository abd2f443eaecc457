/* Seeded damage, for the tests of parsers. */
#ifndef BR_TESTS_SUPPORT_DAMAGE_H
#define BR_TESTS_SUPPORT_DAMAGE_H

#include "tests/support/support.h"

/* Calls `read` on copies of a file, cut short or with bytes changed. It may fail, but must not
 * crash or leak, and must refuse at least one. The scratch file `name` is whole again afterwards.
 */
void read_damaged_copies(const char *path, const char *name,
                         br_status (*read)(const char *path, br_error *err));

#endif
