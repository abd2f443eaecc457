/* Beam models as ONNX files. */
#ifndef BR_METHODS_ONNX_MODEL_H
#define BR_METHODS_ONNX_MODEL_H

#include "methods/onnx/statement.h"

/* True for PATH.onnx, with or without options after it. */
bool br_names_onnx(const char *text);

/* One of beamrig's exports comes back as the kind that it was, unless options state otherwise. Any
 * other file is of kind `onnx`. */
br_status br_onnx_model_load(const br_settings *settings, const char *text, br_beam_model **out,
                             br_error *err);
br_status br_onnx_model_save(const br_beam_model *model, const char *path, br_error *err);

/* Makes a model one of kind `onnx`, if a statement can say how it is read. */
void br_onnx_model_adopt(br_beam_model *model);

#endif
