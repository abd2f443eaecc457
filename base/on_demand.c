#include "base/on_demand.h"

#include <dlfcn.h>
#include <string.h>

void *br_load_library(const char *soname, br_error *err)
{
    void *library = dlopen(soname, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
    if (!library)
        br_error_set(err, BR_IO, "cannot load %s: %s", soname, dlerror());
    return library;
}

br_any_function *br_find_function(void *library, const char *name)
{
    br_any_function *function;
    memcpy((void *)&function, (void *)&(void *){dlsym(library, name)}, sizeof function);
    return function;
}
