/* The parts of a training step around its two passes. */
#include "nn/cuda/kernels/tensor.cuh"

static __device__ float widened(br_cuda_values type, const void *values, size_t row, unsigned size,
                                unsigned i)
{
    const size_t start = row * size;
    switch (type) {
    case BR_INT8S:
        return ((const int8_t *)values)[start + i];
    case BR_UINT8S:
        return ((const uint8_t *)values)[start + i];
    case BR_INT32S:
        return (float)((const int32_t *)values)[start + i];
    case BR_FLOATS:
        return ((const float *)values)[start + i];
    default:
        return ((const float *)values)[start + (i < size / 2 ? 2 * i : 2 * (i - size / 2) + 1)];
    }
}

/* Finding a row costs more than copying a value, so each thread copies several. */
void br_cuda_gather(br_queue *q, br_cuda_values type, const void *values, size_t size,
                    const uint32_t *order, float *out)
{
    const br_step *steps = q->program->steps;
    const unsigned rows = q->program->rows, length = size, warps = parts_of(size, 8 * WARP);
    const tensor batch = {out, rows * size, size};
    each_warp(q, (size_t)rows * warps, [=] __device__(unsigned member, unsigned i, unsigned lane) {
        const unsigned slot = i / warps, row = order[br_step_row(&steps[member], rows, slot)];
        for (unsigned k = i % warps * WARP + lane; k < length; k += warps * WARP)
            batch.at(member, slot)[k] = widened(type, values, row, length, k);
    });
}

/* Likewise for the step's rate. */
void br_cuda_update(br_queue *q, const br_optimiser *optimiser, float *moments)
{
    const br_program *p = q->program;
    const br_optimiser settings = *optimiser;
    const br_step *steps = p->steps;
    const unsigned count = p->graph->parameters, threads = parts_of(count, 4 * WARP) * WARP;
    const tensor weights = {p->weights, br_graph_weights(p->graph), 0};
    const tensor gradients = {p->gradients, count, 0}, both = {moments, 2 * (size_t)count, count};
    each(q, threads, [=] __device__(unsigned member, unsigned first) {
        if (!br_step_active(&steps[member]))
            return;
        const br_stride stride = br_step_stride(&steps[member], &settings);
        float *w = weights.at(member), *means = both.at(member, 0), *squares = both.at(member, 1);
        for (unsigned i = first; i < count; i += threads) {
            const float gradient = gradients.at(member)[i];
            w[i] = settings.kind == BR_ADAM
                       ? br_adam(stride, w[i], gradient, &means[i], &squares[i])
                       : br_sgd(stride, w[i], gradient, &means[i]);
        }
    });
}

void br_cuda_start_gradient(br_queue *q, const br_call *loss)
{
    const tensor dy = dy_of(loss);
    const float share = loss->node->loss_weight / (float)loss->rows;
    each(q, loss->rows,
         [=] __device__(unsigned member, unsigned row) { dy.at(member)[row] = share; });
}

void br_cuda_add_loss(br_queue *q, const br_call *loss)
{
    const tensor y = y_of(loss);
    const double share = (double)loss->node->loss_weight / (double)loss->rows;
    br_step *steps = q->program->steps;
    each_sum(
        q, 1, loss->rows,
        [=] __device__(unsigned member, unsigned, unsigned row) {
            return share * y.at(member)[row];
        },
        [=] __device__(unsigned member, unsigned, double mean) {
            if (br_step_active(&steps[member]))
                steps[member].loss_sum += mean;
        });
}

void br_cuda_count_step(br_queue *q)
{
    br_step *steps = q->program->steps;
    each(q, 1, [=] __device__(unsigned member, unsigned) {
        if (br_step_active(&steps[member]))
            steps[member].index++;
    });
}
