#include "nn/data.h"

#include <stdint.h>
#include <string.h>

#include "nn/layer.h"

static bool is_read(const br_graph *graph, size_t node)
{
    bool read = false;
    for (size_t i = 0; i < graph->output_count; i++)
        read |= graph->outputs[i] == node;
    for (size_t n = node + 1; n < graph->count; n++)
        for (size_t k = 0; k < br_op_inputs(graph->nodes[n].op); k++)
            read |= graph->nodes[n].from[k] == node;
    return read;
}

br_status br_dataset_check(const br_dataset *data, const br_graph *graph, br_error *err)
{
    for (size_t i = 0; i < graph->input_count; i++) {
        const br_node *input = &graph->nodes[graph->inputs[i]];
        const br_dtype dtype = data->inputs[i].dtype;
        if (!data->inputs[i].values && data->rows && is_read(graph, graph->inputs[i]))
            return br_fail(err, BR_INPUT, "no data for the network's input '%s'", input->name);
        if (dtype == BR_C64
                ? !br_is_complex(input->shape)
                : dtype != BR_I8 && dtype != BR_U8 && dtype != BR_I32 && dtype != BR_F32)
            return br_fail(err, BR_INPUT, "the network's input '%s' cannot take data of this type",
                           input->name);
    }
    return BR_OK;
}

size_t br_column_row_bytes(br_column column, size_t size)
{
    return size * (column.dtype == BR_I8 || column.dtype == BR_U8 ? 1 : sizeof(float));
}

BR_VECTORIZED static void widen(br_dtype dtype, const void *restrict in, size_t size,
                                float *restrict out)
{
    if (dtype == BR_I8) {
        for (size_t i = 0; i < size; i++)
            out[i] = ((const int8_t *)in)[i];
    } else if (dtype == BR_U8) {
        for (size_t i = 0; i < size; i++)
            out[i] = ((const uint8_t *)in)[i];
    } else if (dtype == BR_I32) {
        for (size_t i = 0; i < size; i++)
            out[i] = (float)((const int32_t *)in)[i];
    } else {
        for (size_t i = 0; i < size / 2; i++) {
            out[i] = ((const float *)in)[2 * i];
            out[size / 2 + i] = ((const float *)in)[2 * i + 1];
        }
    }
}

void br_column_read(br_column column, size_t size, size_t row, float *out)
{
    const void *in = (const char *)column.values + row * br_column_row_bytes(column, size);
    if (column.dtype == BR_F32)
        memcpy(out, in, size * sizeof *out);
    else
        widen(column.dtype, in, size, out);
}
