/* An executor runs the ONNX models that beamrig's own kernels cannot. The Python package has one on
 * ONNX Runtime. It only computes: beamrig applies the conventions, and keeps the state. */
#ifndef BEAMRIG_EXECUTOR_H
#define BEAMRIG_EXECUTOR_H

#include <stddef.h>

#include "beamrig/status.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Of one row, in floats. */
typedef struct {
    size_t rank, shape[4]; /* of the input */
    size_t outputs;
    size_t state; /* 0 for a model that is not recurrent */
} br_executor_sizes;

typedef struct {
    void *user; /* for open() */

    /* `file` is a whole ONNX file, with no external data. If an axis of the input has no fixed
     * length, it is to hold `inputs` values in all; 0 asks for a length of 1. */
    br_status (*open)(void *user, const void *file, size_t size, size_t inputs, void **session,
                      br_executor_sizes *sizes, br_error *err);

    /* One row. It replaces `state`, which starts as zeros. Threads may call it at the same time. */
    br_status (*run)(void *session, const float *input, float *state, float *output, br_error *err);

    void (*close)(void *session);
} br_executor;

#ifdef __cplusplus
}
#endif

#endif
