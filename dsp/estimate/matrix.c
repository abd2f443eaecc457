#include "dsp/estimate/matrix.h"

br_matrix br_matrix_new(br_arena *arena, size_t outputs, size_t inputs)
{
    const size_t panels = (outputs + BR_PANEL - 1) / BR_PANEL;
    return (br_matrix){outputs, inputs, BR_NEW(arena, float, 2 * panels * inputs * BR_PANEL)};
}

void br_matrix_set_input(br_matrix *matrix, size_t input, const br_cf *values, size_t stride)
{
    for (size_t i = 0; i < matrix->outputs; i++) {
        float *panel = matrix->panels + (i / BR_PANEL * matrix->inputs + input) * 2 * BR_PANEL;
        panel[i % BR_PANEL] = crealf(values[i * stride]);
        panel[i % BR_PANEL + BR_PANEL] = cimagf(values[i * stride]);
    }
}

BR_VECTORIZED void br_matrix_apply(const br_matrix *matrix, const br_cf *x, br_cf *out)
{
    const float *panel = matrix->panels;
    for (size_t first = 0; first < matrix->outputs; first += BR_PANEL) {
        /* Four separate sums, so that no multiply-add waits for another. */
        float by_re[2 * BR_PANEL] = {0}, by_im[2 * BR_PANEL] = {0};
        for (size_t k = 0; k < matrix->inputs; k++, panel += 2 * BR_PANEL) {
            const float re = crealf(x[k]), im = cimagf(x[k]);
#pragma omp simd
            for (size_t i = 0; i < 2 * BR_PANEL; i++) {
                by_re[i] += panel[i] * re;
                by_im[i] += panel[i] * im;
            }
        }
        float *to = (float *)(out + first);
        const size_t count = br_min_size(BR_PANEL, matrix->outputs - first);
        for (size_t i = 0; i < count; i++) {
            to[2 * i] = by_re[i] - by_im[BR_PANEL + i];
            to[2 * i + 1] = by_im[i] + by_re[BR_PANEL + i];
        }
    }
}
