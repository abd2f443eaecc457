/* Convolution with tall windows, in the spectrum of each column. */
#ifndef BR_NN_CPU_SPECTRAL_H
#define BR_NN_CPU_SPECTRAL_H

#include "nn/cpu/cpu.h"

typedef struct br_spectral br_spectral;

/* NULL where the direct way is as fast. It lives in the device's arena, and raises work_size. */
br_spectral *br_spectral_create(br_cpu *cpu, const br_call *call);

void br_spectral_forward(const br_spectral *self, br_cpu *cpu, const br_call *call);
void br_spectral_backward(const br_spectral *self, br_cpu *cpu, const br_call *call);

#endif
