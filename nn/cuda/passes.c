#include "nn/cuda/passes.h"

#include "nn/cuda/layers.h"
#include "nn/layer.h"

static const br_cuda_layer *const layers[BR_OPS] = {
    [BR_OP_PARAMETER] = &br_cuda_source,
    [BR_OP_CONSTANT] = &br_cuda_source,
    [BR_OP_DENSE] = &br_cuda_dense,
    [BR_OP_MATMUL] = &br_cuda_matmul,
    [BR_OP_CONV] = &br_cuda_conv,
    [BR_OP_MAX_POOL] = &br_cuda_pool,
    [BR_OP_AVERAGE_POOL] = &br_cuda_pool,
    [BR_OP_BATCH_NORM] = &br_cuda_image_norm,
    [BR_OP_PRELU] = &br_cuda_prelu,
    [BR_OP_RELU] = &br_cuda_pointwise,
    [BR_OP_LEAKY_RELU] = &br_cuda_pointwise,
    [BR_OP_SIGMOID] = &br_cuda_pointwise,
    [BR_OP_TANH] = &br_cuda_pointwise,
    [BR_OP_SIN] = &br_cuda_pointwise,
    [BR_OP_COS] = &br_cuda_pointwise,
    [BR_OP_EXP] = &br_cuda_pointwise,
    [BR_OP_LOG] = &br_cuda_pointwise,
    [BR_OP_SQRT] = &br_cuda_pointwise,
    [BR_OP_ATAN] = &br_cuda_pointwise,
    [BR_OP_ERF] = &br_cuda_pointwise,
    [BR_OP_SOFTPLUS] = &br_cuda_pointwise,
    [BR_OP_AFFINE] = &br_cuda_pointwise,
    [BR_OP_ADD] = &br_cuda_binary,
    [BR_OP_SUBTRACT] = &br_cuda_binary,
    [BR_OP_MULTIPLY] = &br_cuda_binary,
    [BR_OP_DIVIDE] = &br_cuda_binary,
    [BR_OP_POWER] = &br_cuda_binary,
    [BR_OP_MAXIMUM] = &br_cuda_binary,
    [BR_OP_GREATER] = &br_cuda_binary,
    [BR_OP_EQUAL] = &br_cuda_binary,
    [BR_OP_MASK] = &br_cuda_binary,
    [BR_OP_SUM] = &br_cuda_sum,
    [BR_OP_SLICE] = &br_cuda_slice,
    [BR_OP_CONCAT] = &br_cuda_concat,
    [BR_OP_TRANSPOSE] = &br_cuda_transpose,
    [BR_OP_NORMALISE] = &br_cuda_normalise,
    [BR_OP_SOFTMAX] = &br_cuda_softmax,
    [BR_OP_PHASE_ONLY] = &br_cuda_phase_only,
    [BR_OP_PHASOR] = &br_cuda_phasor,
    [BR_OP_COMPLEX_PRODUCT] = &br_cuda_complex_product,
    [BR_OP_DROPOUT] = &br_cuda_dropout,
    [BR_OP_NOISE] = &br_cuda_noise,
    [BR_OP_RANDOM_PHASE] = &br_cuda_random_phase,
    [BR_OP_RATE_LOSS] = &br_cuda_rate_loss,
    [BR_OP_CROSS_ENTROPY] = &br_cuda_cross_entropy,
    [BR_OP_SQUARED_ERROR] = &br_cuda_squared_error,
    [BR_OP_EVIDENCE] = &br_cuda_evidence,
    [BR_OP_STEER] = &br_cuda_steer,
    [BR_OP_ARGUMENT] = &br_cuda_argument,
};

static const br_cuda_layer *layer_of(const br_call *call)
{
    const br_node *node = call->node;
    const bool flat_norm = node->op == BR_OP_BATCH_NORM && call->size == node->shape.dim[0];
    return flat_norm ? &br_cuda_flat_norm : layers[node->op];
}

br_status br_cuda_fuse(br_program *program, br_error *err)
{
    for (br_call *call = program->calls; call < program->calls + program->count; call++) {
        const br_call *first = call;
        const br_cuda_layer *layer = layer_of(first);
        if (!layer)
            return br_fail(err, BR_INPUT,
                           "the CUDA back end has no kernels for '%s', a %s layer; use the CPU",
                           call->node->name, br_op_name(call->node->op));
        for (; call->chained && layer->fuses && layer->fuses(first, call); call++)
            call->fused = true;
    }
    return BR_OK;
}

static void begin_call(br_queue *q, const br_call *call)
{
    q->doing = call->node->name;
    q->scratch_used = 0;
}

static bool is_idle(const br_call *call)
{
    return br_layers[call->node->op]->training_only && !call->training;
}

void br_cuda_forward(br_queue *q)
{
    const br_call *end = q->program->calls + q->program->count;
    for (const br_call *call = q->program->calls; call < end; call = br_last_fused(call) + 1) {
        begin_call(q, call);
        if (is_idle(call))
            br_cuda_pass_on(q, call);
        else
            layer_of(call)->forward(q, call);
    }
}

void br_cuda_backward(br_queue *q)
{
    const br_call *calls = q->program->calls;
    for (size_t i = 0; i < q->program->count; i++)
        if (calls[i].node->loss_weight != 0 && calls[i].dy)
            br_cuda_start_gradient(q, &calls[i]);
    for (size_t i = q->program->count; i-- > 0;) {
        const br_call *call = &calls[i];
        if (!call->dy || (i > 0 && calls[i - 1].fused))
            continue;
        begin_call(q, call);
        if (layer_of(call)->backward && !is_idle(call))
            layer_of(call)->backward(q, call);
        for (size_t k = 0; k < BR_NODE_INPUTS; k++)
            if (call->dx_sum[k])
                br_cuda_add_gradient(q, call, k);
    }
}
