/* Libraries that few jobs need are loaded at their first use, so that no other job waits for them
 * as it starts. */
#ifndef BR_BASE_ON_DEMAND_H
#define BR_BASE_ON_DEMAND_H

#include "base/error.h"

/* It stays loaded. Returns NULL with the error set. */
void *br_load_library(const char *soname, br_error *err);

typedef void br_any_function(void);
br_any_function *br_find_function(void *library, const char *name);

/* The library's function, with the type that its header declares. */
#define BR_CALL(library, name) ((__typeof__(name) *)br_find_function(library, #name))

#endif
