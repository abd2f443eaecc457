/* The sums over an array's responses, and the layer that steers by them. */
#include "nn/cuda/kernels/directions.cuh"

struct direction_grid {
    unsigned columns, rows, grid_columns, grid_rows;
    unsigned column_bits;        /* of grid_columns; the grid's sides are powers of two */
    float column_step, row_step; /* turns */

    __device__ cf response(unsigned direction, unsigned element) const
    {
        const unsigned along = direction * (element % columns) & (grid_columns - 1);
        const unsigned up = (direction >> column_bits) * (element / columns) & (grid_rows - 1);
        const float turns = along * column_step + up * row_step;
        return unit_phasor(turns - rintf(turns));
    }
};

static direction_grid grid_of(const br_call *call)
{
    const size_t *ints = call->node->ints;
    return {(unsigned)ints[0],
            (unsigned)ints[1],
            (unsigned)ints[2],
            (unsigned)ints[3],
            (unsigned)__builtin_ctzl(ints[2]),
            1.f / ints[2],
            1.f / ints[3]};
}

static void transform(br_queue *q, const br_call *call, unsigned count, tensor from, tensor to,
                      bool adjoint)
{
    const direction_grid grid = grid_of(call);
    const unsigned n = grid.columns * grid.rows, g = grid.grid_columns * grid.grid_rows;
    const unsigned in = adjoint ? g : n, out = adjoint ? n : g, half = count * out;
    each_sum(
        q, call->rows * half, in,
        [=] __device__(unsigned member, unsigned i, unsigned k) {
            const cf x = load(from.at(member, i / half), count * in, i % half / out * in + k);
            const cf a = grid.response(adjoint ? k : i % out, adjoint ? i % out : k);
            return x * (adjoint ? conjugate(a) : a);
        },
        [=] __device__(unsigned member, unsigned i, cf sum) {
            save(to.at(member, i / half), half, i % half, sum);
        });
}

void to_directions(br_queue *q, const br_call *call, unsigned count, tensor from, tensor to)
{
    transform(q, call, count, from, to, false);
}

void to_elements(br_queue *q, const br_call *call, unsigned count, tensor from, tensor to)
{
    transform(q, call, count, from, to, true);
}

static void steer_forward(br_queue *q, const br_call *call)
{
    const tensor belief = x_of(call, 0), coefficients = x_of(call, 1);
    const unsigned g = call->x_size[0], size = call->x_size[1];
    const tensor weighted = scratch_tensor(q, call->rows, size);
    each(q, call->rows * size, [=] __device__(unsigned member, unsigned i) {
        weighted.at(member)[i] =
            belief.at(member, i / size)[i % g] * coefficients.at(member, i / size)[i % size];
    });
    to_elements(q, call, size / 2 / g, weighted, y_of(call));
}

static void steer_backward(br_queue *q, const br_call *call)
{
    const tensor belief = x_of(call, 0), coefficients = x_of(call, 1);
    const unsigned g = call->x_size[0], size = call->x_size[1];
    const tensor d_belief = gradient_by_rows(q, call, 0), pulls = gradient_by_rows(q, call, 1);
    to_directions(q, call, size / 2 / g, dy_of(call), pulls);
    each(q, call->rows * g, [=] __device__(unsigned member, unsigned i) {
        const unsigned row = i / g, d = i % g;
        float *pull = pulls.at(member, row), sum = 0;
        for (unsigned k = d; k < size; k += g) {
            sum += pull[k] * coefficients.at(member, row)[k];
            pull[k] *= belief.at(member, row)[d];
        }
        d_belief.at(member, row)[d] = sum;
    });
    collect_gradient(q, call, 0, d_belief);
    collect_gradient(q, call, 1, pulls);
}

const br_cuda_layer br_cuda_steer = {steer_forward, steer_backward, nullptr};
