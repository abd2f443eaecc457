/* The ONNX models that go to the settings' executor. */
#ifndef BR_METHODS_ONNX_EXECUTED_H
#define BR_METHODS_ONNX_EXECUTED_H

#include "config/settings.h"
#include "nn/external_model.h"

/* With no executor, it gives `cause` and the command that has one. `settings` is NULL for a job
 * that needs the model's own layers. */
br_status br_onnx_execute(const br_settings *settings, const void *file, size_t size,
                          const char *cause, br_model **out, br_error *err);

#endif
