/* Tensors that an ONNX model keeps in other files. */
#ifndef BR_FORMATS_ONNX_EXTERNAL_H
#define BR_FORMATS_ONNX_EXTERNAL_H

#include "base/error.h"
#include "schema.pb-c.h"

/* Reads the tensor's `size` bytes. Refuses a file outside the model's folder, by any route. */
br_status br_onnx_read_external(const char *model, const Pb__Tensor *tensor, void *bytes,
                                size_t size, br_error *err);

/* The bytes that the tensor says it has there, or 0. */
size_t br_onnx_external_size(const Pb__Tensor *tensor);

#endif
