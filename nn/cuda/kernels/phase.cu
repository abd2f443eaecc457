/* Between complex values and their phases. */
#include "nn/cuda/kernels/complex.cuh"
#include "nn/directions/arithmetic.h"

/* The gradient of the phase of y. */
static __device__ float phase_pull(tensor y, tensor dy, unsigned member, unsigned half, unsigned i)
{
    const cf value = load(y.at(member, i / half), half, i % half);
    return (conjugate(value) * load(dy.at(member, i / half), half, i % half)).im;
}

static void phase_only_forward(br_queue *q, const br_call *call)
{
    const tensor x = x_of(call), y = y_of(call);
    const unsigned half = call->size / 2;
    const float modulus = 1 / sqrtf((float)half);
    each(q, call->rows * half, [=] __device__(unsigned member, unsigned i) {
        const cf z = load(x.at(member, i / half), half, i % half);
        const float gain = modulus * br_inverse_norm(power_of(z));
        save(y.at(member, i / half), half, i % half, gain == 0 ? cf{modulus, 0} : gain * z);
    });
}

static void phase_only_backward(br_queue *q, const br_call *call)
{
    const tensor x = x_of(call), y = y_of(call), dx = dx_of(call), dy = dy_of(call);
    const unsigned half = call->size / 2;
    each(q, call->rows * half, [=] __device__(unsigned member, unsigned i) {
        const cf z = load(x.at(member, i / half), half, i % half);
        const float inverse = br_inverse_norm(power_of(z));
        const float turn = phase_pull(y, dy, member, half, i) * inverse;
        save(dx.at(member, i / half), half, i % half, turn * (inverse * cf{-z.im, z.re}));
    });
}

static void phasor_forward(br_queue *q, const br_call *call)
{
    const tensor x = x_of(call), y = y_of(call);
    const unsigned half = call->size / 2;
    const float levels = (float)call->node->ints[0], modulus = call->node->reals[0];
    each(q, call->rows * half, [=] __device__(unsigned member, unsigned i) {
        cf z;
        br_sincos(br_round_phase(x.at(member)[i], levels), &z.re, &z.im);
        save(y.at(member, i / half), half, i % half, modulus * z);
    });
}

static void phasor_backward(br_queue *q, const br_call *call)
{
    const tensor y = y_of(call), dx = dx_of(call), dy = dy_of(call);
    const unsigned half = call->size / 2;
    each(q, call->rows * half, [=] __device__(unsigned member, unsigned i) {
        dx.at(member)[i] = phase_pull(y, dy, member, half, i);
    });
}

static void argument_forward(br_queue *q, const br_call *call)
{
    const tensor x = x_of(call), y = y_of(call);
    const unsigned half = call->size;
    each(q, call->rows * half, [=] __device__(unsigned member, unsigned i) {
        const cf z = load(x.at(member, i / half), half, i % half);
        y.at(member)[i] = br_fast_atan2(z.im, z.re);
    });
}

static void argument_backward(br_queue *q, const br_call *call)
{
    const tensor x = x_of(call), dx = dx_of(call), dy = dy_of(call);
    const unsigned half = call->size;
    each(q, call->rows * half, [=] __device__(unsigned member, unsigned i) {
        const cf z = load(x.at(member, i / half), half, i % half);
        const float scale = dy.at(member)[i] / (power_of(z) + BR_ARGUMENT_FLOOR);
        save(dx.at(member, i / half), half, i % half, scale * cf{-z.im, z.re});
    });
}

const br_cuda_layer br_cuda_phase_only = {phase_only_forward, phase_only_backward, nullptr};
const br_cuda_layer br_cuda_phasor = {phasor_forward, phasor_backward, nullptr};
const br_cuda_layer br_cuda_argument = {argument_forward, argument_backward, nullptr};
