/* Products of two tensors of the graph, either of which may be shared. */
#include "nn/cuda/kernels/complex.cuh"

struct factor {
    tensor values;
    size_t pitch;
    bool transposed;
};

/* With a shared b, a member's whole batch is one product. Otherwise each row is. */
struct matmul_size {
    bool by_rows;
    size_t m, n, k;
};

static matmul_size matmul_size_of(const br_call *call)
{
    const size_t k = call->x_shape[1].dim[0], m = call->x_size[0] / k;
    const bool by_rows = !call->x_shared[1];
    return {by_rows, by_rows ? m : call->rows * m, call->x_shape[1].dim[1], k};
}

static br_matrices stack_of(factor f, bool by_rows, unsigned member)
{
    return {f.values.at(member), f.pitch, by_rows ? f.values.row_step : f.values.member_step,
            f.transposed};
}

static void multiply_factors(br_queue *q, const br_call *call, matmul_size s, factor a, factor b,
                             factor c)
{
    const size_t members = q->program->members;
    for (unsigned member = 0; member < (s.by_rows ? members : 1); member++)
        br_queue_multiply(q, s.by_rows ? call->rows : members, s.m, s.n, s.k,
                          stack_of(a, s.by_rows, member), stack_of(b, s.by_rows, member),
                          stack_of(c, s.by_rows, member));
}

static void matmul_forward(br_queue *q, const br_call *call)
{
    const matmul_size s = matmul_size_of(call);
    multiply_factors(q, call, s, {x_of(call, 0), s.k, false}, {x_of(call, 1), s.n, false},
                     {y_of(call), s.n, false});
}

static void matmul_backward(br_queue *q, const br_call *call)
{
    const matmul_size s = matmul_size_of(call);
    const factor dy = {dy_of(call), s.n, false};
    if (call->dx[0]) {
        const tensor da = gradient_by_rows(q, call, 0);
        multiply_factors(q, call, {s.by_rows, s.m, s.k, s.n}, dy, {x_of(call, 1), s.n, true},
                         {da, s.k, false});
        collect_gradient(q, call, 0, da);
    }
    if (call->dx[1])
        multiply_factors(q, call, {s.by_rows, s.k, s.n, s.m}, {x_of(call, 0), s.k, true}, dy,
                         {dx_of(call, 1), s.n, false});
}

/* y = A x, or A^H x. A complex product is a few probes by one vector, too small for cuBLAS. */
static void apply_matrix(br_queue *q, const br_call *call, bool adjoint, tensor x, tensor y)
{
    const tensor matrix = x_of(call, 0);
    const unsigned height = call->x_shape[0].dim[1], width = call->x_shape[0].dim[2];
    const unsigned in = adjoint ? height : width, out = adjoint ? width : height;
    each_sum(
        q, call->rows * out, in,
        [=] __device__(unsigned member, unsigned i, unsigned k) {
            const unsigned row = i / out, at = adjoint ? k * width + i % out : i % out * width + k;
            const cf a = load(matrix.at(member, row), height * width, at);
            return (adjoint ? conjugate(a) : a) * load(x.at(member, row), in, k);
        },
        [=] __device__(unsigned member, unsigned i, cf sum) {
            save(y.at(member, i / out), out, i % out, sum);
        });
}

/* dA = left right^H, summed over the rows that share it. */
static void matrix_gradient(br_queue *q, const br_call *call, tensor left, tensor right)
{
    const tensor da = dx_of(call, 0);
    const unsigned height = call->x_shape[0].dim[1], width = call->x_shape[0].dim[2];
    const unsigned half = height * width;
    each_sum(
        q, br_call_x_count(call, 0) / 2, call->x_shared[0] ? call->rows : 1,
        [=] __device__(unsigned member, unsigned i, unsigned sharer) {
            const unsigned row = i / half + sharer;
            return load(left.at(member, row), height, i % half / width) *
                   conjugate(load(right.at(member, row), width, i % width));
        },
        [=] __device__(unsigned member, unsigned i, cf sum) {
            save(da.at(member, i / half), half, i % half, sum);
        });
}

static void complex_product_forward(br_queue *q, const br_call *call)
{
    apply_matrix(q, call, call->node->ints[0], x_of(call, 1), y_of(call));
}

static void complex_product_backward(br_queue *q, const br_call *call)
{
    const bool adjoint = call->node->ints[0];
    const tensor x = x_of(call, 1), dy = dy_of(call);
    if (call->dx[0])
        matrix_gradient(q, call, adjoint ? x : dy, adjoint ? dy : x);
    if (call->dx[1])
        apply_matrix(q, call, !adjoint, dy, dx_of(call, 1));
}

const br_cuda_layer br_cuda_matmul = {matmul_forward, matmul_backward, nullptr};
const br_cuda_layer br_cuda_complex_product = {complex_product_forward, complex_product_backward,
                                               nullptr};
