#include "nn/cpu/norm.h"

#include <string.h>

#include "nn/arithmetic.h"
#include "nn/layer.h"

static size_t channels_of(const br_call *norm)
{
    return norm->node->shape.dim[0];
}

/* One channel of one sample. y = rectify((x - mean) gain + shift, slope). */
typedef struct {
    size_t start, size;
    float mean, gain, shift, slope;
} plane;

static inline plane plane_of(const br_call *norm, size_t row, size_t channel)
{
    const size_t channels = channels_of(norm), size = norm->size / channels;
    return (plane){row * norm->size + channel * size,
                   size,
                   norm->kept[channel],
                   norm->w[channel] * norm->kept[channels + channel],
                   norm->w[channels + channel],
                   br_fused_slope(norm, channel)};
}

void br_norm_settle(const br_call *norm, size_t channel, float mean, float variance)
{
    const size_t channels = channels_of(norm);
    float *running_mean = norm->fixed + channel, *running_variance = running_mean + channels;
    norm->kept[channel] = norm->training ? mean : *running_mean;
    norm->kept[channels + channel] =
        1 / sqrtf((norm->training ? variance : *running_variance) + norm->node->reals[0]);
    if (!norm->training)
        return;
    const size_t count = norm->rows * (norm->size / channels);
    const float momentum = br_step_active(norm->step) ? norm->node->reals[1] : 0;
    const float unbiased = variance * (float)count / (float)br_max_size(count - 1, 1);
    *running_mean += momentum * (mean - *running_mean);
    *running_variance += momentum * (unbiased - *running_variance);
}

/* Chan's rule for the count, the mean and the squares about the mean of two sets together. */
static void merge(float *sums, const float *more)
{
    const float count = sums[0] + more[0], step = more[1] - sums[1];
    sums[2] += more[2] + step * step * (sums[0] * more[0] / count);
    sums[1] += step * (more[0] / count);
    sums[0] = count;
}

BR_PORTABLE void add_moments(const float *x, size_t count, float origin,
                             float parts[2][BR_SUM_LANES])
{
    for (size_t i = 0; i < count; i++) {
        parts[0][i] += x[i] - origin;
        parts[1][i] += (x[i] - origin) * (x[i] - origin);
    }
}

/* Sums about a plane's first value keep its variance exact. */
BR_VECTORIZED void br_norm_measure(const br_call *norm, size_t row, float *sums)
{
    const size_t size = norm->size / channels_of(norm);
    for (size_t c = 0; c < channels_of(norm) && norm->training; c++) {
        const float *x = norm->x[0] + row * norm->size + c * size, origin = x[0];
        float parts[2][BR_SUM_LANES] = {0};
        size_t at = 0;
        for (; at + BR_SUM_LANES <= size; at += BR_SUM_LANES)
            add_moments(x + at, BR_SUM_LANES, origin, parts);
        add_moments(x + at, size - at, origin, parts);
        const float sum = br_sum_lanes(parts[0]), squares = br_sum_lanes(parts[1]);
        const float offset = sum / (float)size;
        merge(sums + BR_NORM_SUMS * c,
              (float[]){(float)size, origin + offset, fabsf(squares - sum * offset)});
    }
}

void br_norm_end_measuring(const br_cpu *cpu, const br_call *norm, size_t pieces)
{
    for (size_t c = 0; c < channels_of(norm); c++) {
        float sums[BR_NORM_SUMS] = {0};
        for (size_t piece = 0; piece < pieces && norm->training; piece++)
            merge(sums, cpu->partials + piece * cpu->partial_size + BR_NORM_SUMS * c);
        br_norm_settle(norm, c, sums[1], sums[2] / sums[0]);
    }
}

BR_VECTORIZED void br_norm_find_y(const br_call *norm, size_t row, size_t channel, br_norm_target y)
{
    const plane p = plane_of(norm, row, channel);
    const float *x = norm->x[0] + p.start;
    for (const float *end = x + p.size; x < end; x += y.columns, y.values += y.pitch)
#pragma omp simd
        for (size_t i = 0; i < y.columns; i++)
            y.values[i] = br_rectify((x[i] - p.mean) * p.gain + p.shift, p.slope);
}

/* For the shift, the scale and the slope. */
BR_PORTABLE void add_gradients(plane p, const float *x, const float *dy, size_t count,
                               float parts[BR_NORM_SUMS][BR_SUM_LANES])
{
    for (size_t i = 0; i < count; i++) {
        const float z = (x[i] - p.mean) * p.gain + p.shift, below = z > 0 ? 0 : dy[i];
        const float dz = dy[i] + (p.slope - 1) * below;
        parts[0][i] += dz;
        parts[1][i] += dz * (x[i] - p.mean);
        parts[2][i] += below * z;
    }
}

BR_VECTORIZED void br_norm_sum_dy(const br_call *norm, size_t row, float *sums)
{
    for (size_t c = 0; c < channels_of(norm); c++, sums += BR_NORM_SUMS) {
        const plane p = plane_of(norm, row, c);
        const float *x = norm->x[0] + p.start, *dy = norm->dy + p.start;
        float parts[BR_NORM_SUMS][BR_SUM_LANES] = {0};
        size_t at = 0;
        for (; at + BR_SUM_LANES <= p.size; at += BR_SUM_LANES)
            add_gradients(p, x + at, dy + at, BR_SUM_LANES, parts);
        add_gradients(p, x + at, dy + at, p.size - at, parts);
        for (size_t k = 0; k < BR_NORM_SUMS; k++)
            sums[k] += br_sum_lanes(parts[k]);
    }
}

void br_norm_end_summing(const br_cpu *cpu, const br_call *norm, size_t pieces, size_t offset)
{
    const size_t channels = channels_of(norm);
    for (size_t c = 0; c < channels; c++) {
        float sums[BR_NORM_SUMS] = {0};
        for (size_t piece = 0; piece < pieces; piece++)
            br_cpu_add(sums, cpu->partials + piece * cpu->partial_size + offset + BR_NORM_SUMS * c,
                       BR_NORM_SUMS);
        norm->dw[c] = sums[1] * norm->kept[channels + c];
        norm->dw[channels + c] = sums[0];
        if (norm->fused && norm[1].node->op == BR_OP_PRELU)
            norm[1].dw[c] = sums[2];
    }
}

/* `level` and `tilt` carry the gradient through the batch's mean and variance. */
BR_VECTORIZED void br_norm_find_dx(const br_call *norm, size_t row, size_t channel,
                                   br_norm_target dx)
{
    const size_t channels = channels_of(norm);
    const plane p = plane_of(norm, row, channel);
    const float *x = norm->x[0] + p.start, *dy = norm->dy + p.start;
    const float share = norm->training ? 1 / (float)(norm->rows * p.size) : 0;
    const float level = share * norm->dw[channels + channel];
    const float tilt = share * norm->dw[channel] * norm->kept[channels + channel];
    for (const float *end = x + p.size; x < end;
         x += dx.columns, dy += dx.columns, dx.values += dx.pitch)
#pragma omp simd
        for (size_t i = 0; i < dx.columns; i++) {
            const float dz = dy[i] * ((x[i] - p.mean) * p.gain + p.shift > 0 ? 1 : p.slope);
            dx.values[i] = p.gain * (dz - level - (x[i] - p.mean) * tilt);
        }
}

typedef struct {
    const br_call *norm;
    void (*sum)(const br_call *norm, size_t row, float *sums);
    void (*find)(const br_call *norm, size_t row, size_t channel, br_norm_target out);
    float *out;
} batch_step;

static void run_piece(const void *context, const br_piece *piece)
{
    const batch_step *step = context;
    const br_call *norm = step->norm;
    const size_t channels = channels_of(norm), size = norm->size / channels;
    memset(piece->partial, 0, BR_NORM_SUMS * channels * sizeof *piece->partial);
    for (size_t row = piece->first; row < piece->last; row++) {
        if (step->sum)
            step->sum(norm, row, piece->partial);
        for (size_t c = 0; step->find && c < channels; c++)
            step->find(norm, row, c,
                       (br_norm_target){step->out + row * norm->size + c * size, size, size});
    }
}

static size_t run_on_batch(br_cpu *cpu, batch_step step)
{
    return br_cpu_split(cpu, step.norm->rows, step.norm->size, run_piece, &step);
}

static br_norm_sharing sharing_of(const br_call *norm)
{
    return norm->own ? *(const br_norm_sharing *)norm->own : (br_norm_sharing){0};
}

void br_norm_forward(br_cpu *cpu, const br_call *norm)
{
    if (!sharing_of(norm).by_producer)
        br_norm_end_measuring(cpu, norm,
                              run_on_batch(cpu, (batch_step){norm, .sum = br_norm_measure}));
    if (!sharing_of(norm).by_consumer)
        run_on_batch(cpu, (batch_step){norm, .find = br_norm_find_y, .out = norm[norm->fused].y});
}

void br_norm_backward(br_cpu *cpu, const br_call *norm)
{
    if (!sharing_of(norm).by_consumer)
        br_norm_end_summing(cpu, norm, run_on_batch(cpu, (batch_step){norm, .sum = br_norm_sum_dy}),
                            0);
    if (!sharing_of(norm).by_producer && norm->dx[0])
        run_on_batch(cpu, (batch_step){norm, .find = br_norm_find_dx, .out = norm->dx[0]});
}
