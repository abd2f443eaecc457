/* Between ONNX graphs and nn's. docs/guides/onnx.md lists the operators. */
#ifndef BR_METHODS_ONNX_NETWORK_H
#define BR_METHODS_ONNX_NETWORK_H

#include "formats/onnx/onnx.h"
#include "nn/model.h"

/* The network does to each sample what the file does to a batch of one. Its inputs and outputs keep
 * the file's order of values. */
br_status br_onnx_import(const br_onnx *file, br_model **out, br_error *err);

/* Adds the network's inference graph to an empty file, with an open batch axis. */
br_status br_onnx_export(const br_model *model, br_onnx *file, br_error *err);

#endif
