/* A tensor with the name that it has in a file of several. */
#ifndef BR_FORMATS_NAMED_H
#define BR_FORMATS_NAMED_H

#include "base/tensor.h"

typedef struct {
    const char *name;
    br_tensor tensor;
} br_named_tensor;

#endif
