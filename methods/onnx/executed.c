#include "methods/onnx/executed.h"

br_status br_onnx_execute(const br_settings *settings, const void *file, size_t size,
                          const char *cause, br_model **out, br_error *err)
{
    if (!settings)
        return br_fail(err, BR_INPUT, "%s. This command needs a model that beamrig can import",
                       cause);
    if (settings->executor.open)
        return br_external_open(&settings->executor, file, size, 0, out, err);
    if (!settings->arguments)
        return br_fail(err, BR_INPUT,
                       "%s. Use the Python package, which runs such a model on ONNX Runtime, or "
                       "give the settings an executor",
                       cause);
    return br_fail(err, BR_INPUT,
                   "%s. Such a model runs on ONNX Runtime: run `pip install '.[onnx]'` in "
                   "beamrig's source folder, and then `python3 -m beamrig%s`",
                   cause, settings->arguments);
}
