/* Layers that scale a run of values together, one warp for each run. */
#include "nn/cuda/kernels/runs.cuh"

/* The same values, with a run as a row. */
static tensor in_runs(tensor t, size_t length)
{
    return {t.values, t.member_step, length};
}

static unsigned run_length(const br_call *call)
{
    const br_node *node = call->node;
    const size_t axis = node->op == BR_OP_SOFTMAX ? node->shape.rank - 1 : node->ints[0];
    return br_shape_span(node->shape, axis, node->shape.rank);
}

static void normalise_forward(br_queue *q, const br_call *call)
{
    const unsigned length = run_length(call);
    const tensor xs = in_runs(x_of(call), length), ys = in_runs(y_of(call), length);
    const float power = call->node->reals[0];
    each_warp(q, xs.member_step / length,
              [=] __device__(unsigned member, unsigned run, unsigned lane) {
                  const float *x = xs.at(member, run);
                  const float gain = br_inverse_norm(run_dot(x, x, length, lane) / power);
                  for (unsigned i = lane; i < length; i += WARP)
                      ys.at(member, run)[i] = gain * x[i];
              });
}

static void normalise_backward(br_queue *q, const br_call *call)
{
    const unsigned length = run_length(call);
    const tensor xs = in_runs(x_of(call), length), ys = in_runs(y_of(call), length);
    const tensor dxs = in_runs(dx_of(call), length), dys = in_runs(dy_of(call), length);
    const float power = call->node->reals[0];
    each_warp(
        q, xs.member_step / length, [=] __device__(unsigned member, unsigned run, unsigned lane) {
            const float *x = xs.at(member, run), *y = ys.at(member, run), *dy = dys.at(member, run);
            const float gain = br_inverse_norm(run_dot(x, x, length, lane) / power);
            const float along = run_dot(y, dy, length, lane) / power;
            for (unsigned i = lane; i < length; i += WARP)
                dxs.at(member, run)[i] = gain * (dy[i] - along * y[i]);
        });
}

static void softmax_forward(br_queue *q, const br_call *call)
{
    const unsigned length = run_length(call);
    const tensor xs = in_runs(x_of(call), length), ys = in_runs(y_of(call), length);
    each_warp(q, xs.member_step / length,
              [=] __device__(unsigned member, unsigned run, unsigned lane) {
                  const float *x = xs.at(member, run);
                  const softmax_terms terms = run_softmax(x, length, lane);
                  for (unsigned i = lane; i < length; i += WARP)
                      ys.at(member, run)[i] = terms.share(x[i]);
              });
}

static void softmax_backward(br_queue *q, const br_call *call)
{
    const unsigned length = run_length(call);
    const tensor ys = in_runs(y_of(call), length);
    const tensor dxs = in_runs(dx_of(call), length), dys = in_runs(dy_of(call), length);
    each_warp(q, ys.member_step / length,
              [=] __device__(unsigned member, unsigned run, unsigned lane) {
                  const float *y = ys.at(member, run), *dy = dys.at(member, run);
                  const float mean = run_dot(y, dy, length, lane);
                  for (unsigned i = lane; i < length; i += WARP)
                      dxs.at(member, run)[i] = y[i] * (dy[i] - mean);
              });
}

const br_cuda_layer br_cuda_normalise = {normalise_forward, normalise_backward, nullptr};
const br_cuda_layer br_cuda_softmax = {softmax_forward, softmax_backward, nullptr};
