/* An executor's session, for a model that it computes. */
#ifndef BR_NN_EXTERNAL_H
#define BR_NN_EXTERNAL_H

#include <stdatomic.h>

#include "base/arena.h"
#include "beamrig/executor.h"

/* The model and its predictors share it. */
struct br_external {
    br_arena arena;
    atomic_size_t holders;
    br_executor executor;
    void *session;
    br_executor_sizes sizes;
    void *file;
    size_t file_size;
};

struct br_external *br_external_hold(struct br_external *external);
void br_external_release(struct br_external *external);

#endif
