#include "nn/external_model.h"

#include <string.h>

#include "base/numeric.h"
#include "nn/layers.h"

static br_shape input_shape(const br_executor_sizes *sizes)
{
    br_shape shape = {.rank = br_min_size(sizes->rank, BR_NN_MAX_RANK)};
    memcpy(shape.dim, sizes->shape, shape.rank * sizeof *shape.dim);
    return shape;
}

static br_status describe(br_external *self, br_model **out, br_error *err)
{
    br_graph *graph = BR_NEW(&self->arena, br_graph, 1);
    if (br_arena_check(&self->arena, err))
        return err->status;
    br_nn_input(graph, NULL, input_shape(&self->sizes));
    br_nn_output(graph, br_nn_constant(graph, "external", BR_SHAPE(self->sizes.outputs)));
    return br_model_create(graph, 0, out, err);
}

br_status br_external_open(const br_executor *executor, const void *file, size_t size,
                           size_t inputs, br_model **out, br_error *err)
{
    br_external *self = br_arena_object(sizeof *self, err);
    if (!self)
        return err->status;
    self->holders = 1;
    self->executor = *executor;
    self->file = BR_NEW(&self->arena, char, size);
    self->file_size = size;
    if (br_arena_check(&self->arena, err) ||
        executor->open(executor->user, memcpy(self->file, file, size), size, inputs, &self->session,
                       &self->sizes, err) ||
        describe(self, out, err)) {
        br_external_release(self);
        return err->status;
    }
    (*out)->external = self;
    return BR_OK;
}

br_status br_external_run(const br_external *external, const br_dataset *data, float *row,
                          float *state, float *output, br_error *err)
{
    const size_t inputs = br_shape_size(input_shape(&external->sizes));
    for (size_t i = 0; i < data->rows; i++) {
        br_column_read(data->inputs[0], inputs, i, row);
        if (external->executor.run(external->session, row, state,
                                   output + i * external->sizes.outputs, err))
            return err->status;
    }
    return BR_OK;
}
