/* Convolution on the CPU. */
#ifndef BR_NN_CPU_CONV_H
#define BR_NN_CPU_CONV_H

#include "nn/cpu/cpu.h"

void br_cpu_conv_forward(br_cpu *cpu, const br_call *call);
void br_cpu_conv_backward(br_cpu *cpu, const br_call *call);

#endif
