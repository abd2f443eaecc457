/* Convolution on the CPU. */
#ifndef BR_NN_CPU_CONV_H
#define BR_NN_CPU_CONV_H

#include "nn/cpu/cpu.h"

/* Floats of scratch for each thread; above BR_NN_MAX_SIZE if it cannot be done. */
size_t br_cpu_conv_scratch(const br_node *node, br_shape input);

/* Plans each convolution of a program whose calls have been fused. */
void br_cpu_conv_prepare(br_cpu *cpu, br_program *program);

void br_cpu_conv_forward(br_cpu *cpu, const br_call *call);
void br_cpu_conv_backward(br_cpu *cpu, const br_call *call);

#endif
