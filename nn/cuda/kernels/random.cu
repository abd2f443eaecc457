/* Layers that draw random numbers in training: the same ones as on the CPU. */
#include "nn/cuda/kernels/complex.cuh"

static void drop_values(br_queue *q, const br_call *call, tensor in, tensor out)
{
    const draws random = draws_of(call);
    const float rate = call->node->reals[0];
    each(q, call->rows * call->size, [=] __device__(unsigned member, unsigned i) {
        out.at(member)[i] = in.at(member)[i] * br_dropout_factor(random.key(member), i, rate);
    });
}

static void dropout_forward(br_queue *q, const br_call *call)
{
    drop_values(q, call, x_of(call), y_of(call));
}

static void dropout_backward(br_queue *q, const br_call *call)
{
    drop_values(q, call, dy_of(call), dy_of(call));
}

static void noise_forward(br_queue *q, const br_call *call)
{
    const tensor x = x_of(call), y = y_of(call);
    const draws random = draws_of(call);
    const unsigned half = call->size / 2;
    const float low_db = call->node->reals[0], high_db = call->node->reals[1];
    each(q, call->rows * half, [=] __device__(unsigned member, unsigned i) {
        const uint64_t key = random.key(member);
        const unsigned row = i / half;
        cf noise;
        br_rng_normal_pair(br_rng_bits_at(key, i), &noise.re, &noise.im);
        noise = br_noise_deviation(key, row, low_db, high_db) * noise;
        save(y.at(member, row), half, i % half, load(x.at(member, row), half, i % half) + noise);
    });
}

static void turn_rows(br_queue *q, const br_call *call, float direction, tensor in, tensor out)
{
    const draws random = draws_of(call);
    const unsigned half = call->size / 2;
    each(q, call->rows * half, [=] __device__(unsigned member, unsigned i) {
        const unsigned row = i / half;
        const cf turn = unit_phasor(direction * (br_row_uniform(random.key(member), row) - 0.5f));
        save(out.at(member, row), half, i % half, turn * load(in.at(member, row), half, i % half));
    });
}

static void random_phase_forward(br_queue *q, const br_call *call)
{
    turn_rows(q, call, 1, x_of(call), y_of(call));
}

static void random_phase_backward(br_queue *q, const br_call *call)
{
    turn_rows(q, call, -1, dy_of(call), dy_of(call));
}

const br_cuda_layer br_cuda_dropout = {dropout_forward, dropout_backward, nullptr};
const br_cuda_layer br_cuda_noise = {noise_forward, nullptr, nullptr};
const br_cuda_layer br_cuda_random_phase = {random_phase_forward, random_phase_backward, nullptr};
