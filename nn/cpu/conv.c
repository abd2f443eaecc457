/* The forward and backward passes of a convolution, on the planes of conv_layout.h. */
#include "nn/cpu/conv.h"

#include <string.h>

#include "nn/cpu/conv_layout.h"
#include "nn/cpu/norm.h"
#include "nn/layer.h"

/* Zeroes the `size` floats of a plane, except for a block. */
static void clear_around(float *plane, size_t size, size_t pitch, br_image_block b)
{
    const size_t end = b.rows ? b.in_plane + (b.rows - 1) * pitch + b.columns : b.in_plane;
    memset(plane, 0, b.in_plane * sizeof *plane);
    memset(plane + end, 0, (size - end) * sizeof *plane);
    for (size_t gap = b.columns; gap < pitch; gap++)
        for (size_t row = 0; row + 1 < b.rows; row++)
            plane[b.in_plane + row * pitch + gap] = 0;
}

static void pack_input(const br_tiles *tiles, const br_call *call, size_t row,
                       const br_conv_buffers *to)
{
    const br_conv_layout *l = call->own;
    const size_t *stride = l->s.window.stride, *in = l->s.in;
    for (size_t c = 0; c < l->s.channels; c++) {
        const float *x =
            l->norm_before ? to->image : call->x[0] + row * call->x_size[0] + c * in[0] * in[1];
        if (l->norm_before && l->phases == 1) { /* the plane holds the whole image, row by row */
            clear_around(to->x + c * l->plane, l->plane, l->pitch, *l->blocks);
            br_norm_find_y(
                call + l->norm_before, row, c,
                (br_norm_target){to->x + c * l->plane + l->blocks->in_plane, in[1], l->pitch});
            continue;
        }
        if (l->norm_before)
            br_norm_find_y(call + l->norm_before, row, c,
                           (br_norm_target){to->image, in[0] * in[1], 0});
        for (size_t phase = 0; phase < l->phases; phase++) {
            const br_image_block b = l->blocks[phase];
            const br_block from = {b.rows, b.columns, stride[0] * in[1], stride[1], l->pitch};
            float *plane = to->x + (c * l->phases + phase) * l->plane;
            clear_around(plane, l->plane, l->pitch, b);
            tiles->gather(from, x + b.in_image, plane + b.in_plane);
        }
    }
}

/* Whether to run along an image's own rows. A vector of results is copied in the time of 8 taps. */
static bool rows_suit_vectors(size_t columns, size_t pitch, size_t taps)
{
    return columns >= BR_MOST_LANES &&
           br_whole_vectors(columns) * taps <= pitch * taps + 8 * columns;
}

/* Runs a convolution whose block is that of its images. Where their rows do not suit the vectors,
 * it runs along whole planes, the columns between the rows included, and copies from `spare`. */
static void convolve(const br_tiles *tiles, br_convolution job, br_block images, float *spare)
{
    const size_t columns = images.columns;
    if (job.odd_row || job.odd_column ||
        (images.step == 1 && rows_suit_vectors(columns, images.pitch, job.taps.count))) {
        job.block = (br_block){images.rows, columns, images.pitch, 1, images.stride};
        tiles->convolve(&job);
        return;
    }
    const size_t span = br_whole_vectors((images.rows - 1) * images.pitch + columns);
    br_convolution flat = job;
    flat.block = (br_block){1, span, 0, 1, 0};
    flat.out = spare, flat.out_stride = span;
    tiles->convolve(&flat);
    for (size_t i = 0; i < job.images; i++)
        tiles->scatter(images, spare + i * span, job.out + i * job.out_stride);
}

/* Where a pixel of the input lies in its channel's planes. */
static ptrdiff_t place_of(const br_conv_layout *l, size_t row, size_t column)
{
    const br_window *w = &l->s.window;
    const size_t y = row + w->before[0], x = column + w->before[1];
    const size_t phase = y % w->stride[0] * w->stride[1] + x % w->stride[1];
    return (ptrdiff_t)(phase * l->plane + y / w->stride[0] * l->pitch + x / w->stride[1]);
}

/* What a sample's planes are made from. */
static void read_input_ahead(br_read_ahead *ahead, const br_call *call, size_t row)
{
    const br_call *source = call + ((const br_conv_layout *)call->own)->norm_before;
    br_read_ahead_add(ahead, source->x[0] + row * call->x_size[0], call->x_size[0]);
}

static void forward_piece(const void *context, const br_piece *piece)
{
    const br_call *call = context;
    const br_tiles *tiles = piece->cpu->tiles;
    const br_conv_layout *l = call->own, *next = call->fused ? call[1].own : NULL;
    const br_conv_buffers b = br_conv_set_up(l, piece->scratch);
    br_convolution job = {l->filters,
                          call->w,
                          call->w + l->filters * l->s.channels * l->taps,
                          call->fused ? b.slope : NULL,
                          .taps = {b.x, l->offsets, l->s.channels * l->taps},
                          .out = call[call->fused].y,
                          .out_stride = l->s.out[0] * l->s.out[1]};
    br_block images = {l->s.out[0], l->s.out[1], l->s.out[1], 1, l->pitch};
    if (next) {
        const ptrdiff_t start = place_of(next, 0, 0);
        job.out = next->planes + start;
        job.out_stride = next->phases * next->plane;
        job.odd_row = next->s.window.stride[0] > 1 ? place_of(next, 1, 0) - start : 0;
        job.odd_column = next->s.window.stride[1] > 1 ? place_of(next, 0, 1) - start : 0;
        images.stride = next->pitch;
    }
    for (size_t f = 0; f < l->filters; f++)
        b.slope[f] = br_fused_slope(call, f);
    float *first = job.out;
    memset(piece->partial, 0, BR_NORM_SUMS * l->filters * sizeof *piece->partial);
    for (size_t row = piece->first; row < piece->last; row++) {
        br_read_ahead ahead = {0};
        job.ahead = &ahead;
        if (call->dy && row + 1 < call->rows)
            read_input_ahead(&ahead, call, row + 1);
        if (l->planes)
            job.taps.base = l->planes + row * l->s.channels * l->phases * l->plane;
        else
            pack_input(tiles, call, row, &b);
        job.out = first + row * l->filters * job.out_stride;
        convolve(tiles, job, images, b.y);
        if (l->norm_after)
            br_norm_measure(call + l->norm_after, row, piece->partial);
    }
}

/* The gradient of one phase's planes is a convolution of dy with that phase's taps, turned round.
 */
static void spread_phase(const br_tiles *tiles, const br_conv_layout *l, const br_conv_buffers *b,
                         const float *w, size_t phase, float *dx, br_read_ahead *ahead)
{
    const size_t channels = l->s.channels, *stride = l->s.window.stride, *in = l->s.in;
    size_t count = 0;
    for (size_t tap = 0; tap < l->taps; tap++)
        count += (size_t)l->offsets[tap] - phase * l->plane < l->plane ? l->filters : 0;
    for (size_t tap = 0, k = 0; tap < l->taps; tap++) {
        const size_t offset = (size_t)l->offsets[tap] - phase * l->plane;
        for (size_t f = 0; f < l->filters && offset < l->plane; f++, k++) {
            b->reversed[k] = (int32_t)(f * (l->margin + l->plane) + l->margin - offset);
            for (size_t c = 0; c < channels; c++)
                b->turned[c * count + k] = w[(f * channels + c) * l->taps + tap];
        }
    }
    const br_image_block at = l->blocks[phase];
    const br_convolution job = {channels,
                                b->turned,
                                b->bias,
                                NULL,
                                .taps = {b->y + at.in_plane, b->reversed, count},
                                .out = dx + at.in_image,
                                .out_stride = in[0] * in[1],
                                .ahead = ahead};
    if (at.rows > 0)
        convolve(tiles, job,
                 (br_block){at.rows, at.columns, stride[0] * in[1], stride[1], l->pitch}, b->dx);
}

/* In the backward pass: where this sample's gradient goes, and all that the next one reads. */
static br_read_ahead next_needs(const br_call *call, size_t row)
{
    br_read_ahead ahead = {0};
    if (row + 1 < call->rows) {
        read_input_ahead(&ahead, call, row + 1);
        br_read_ahead_add(&ahead, call->dy + (row + 1) * call->size, call->size);
        if (((const br_conv_layout *)call->own)->norm_after)
            br_read_ahead_add(&ahead, call->y + (row + 1) * call->size, call->size);
    }
    if (call->dx[0])
        br_read_ahead_add(&ahead, call->dx[0] + row * call->x_size[0], call->x_size[0]);
    return ahead;
}

/* Puts a sample's dy into its planes, and adds it to the biases' gradient. */
static void pack_gradient(const br_tiles *tiles, const br_call *call, size_t row,
                          const br_conv_buffers *to, float *dbias)
{
    const br_conv_layout *l = call->own;
    const br_block from = {l->s.out[0], l->s.out[1], l->s.out[1], 1, l->pitch};
    for (size_t f = 0; f < l->filters; f++) {
        float *dy = to->y + f * (l->margin + l->plane) + l->margin;
        if (l->norm_after)
            br_norm_find_dx(call + l->norm_after, row, f,
                            (br_norm_target){dy, from.columns, l->pitch});
        else
            tiles->gather(from, call->dy + row * call->size + f * from.rows * from.columns, dy);
        dbias[f] += br_cpu_sum(dy, l->span);
    }
}

static void backward_piece(const void *context, const br_piece *piece)
{
    const br_call *call = context;
    const br_tiles *tiles = piece->cpu->tiles;
    const br_conv_layout l = *(const br_conv_layout *)call->own;
    const br_conv_buffers b = br_conv_set_up(&l, piece->scratch);
    const br_rows taps = {b.x, l.offsets, l.s.channels * l.taps};
    const br_image_block result = {l.margin, 0, l.s.out[0], l.s.out[1]};
    const size_t stride = l.margin + l.plane;
    float *dw = piece->partial, *dbias = dw + l.filters * taps.count;
    memset(dw, 0, (l.filters * (taps.count + 1) + BR_NORM_SUMS * l.s.channels) * sizeof *dw);
    for (size_t c = 0; c < l.s.channels; c++)
        b.bias[c] = 0;
    for (size_t f = 0; f < l.filters; f++)
        clear_around(b.y + f * stride, stride, l.pitch, result);
    for (size_t row = piece->first; row < piece->last; row++) {
        pack_gradient(tiles, call, row, &b, dbias);
        pack_input(tiles, call, row, &b);
        br_read_ahead ahead = next_needs(call, row);
        tiles->correlate(b.y + l.margin, stride, l.filters, taps, l.span, dw, &ahead);
        if (!call->dx[0])
            continue;
        float *dx = call->dx[0] + row * call->x_size[0];
        if (!br_conv_covers_input(&l))
            memset(dx, 0, call->x_size[0] * sizeof *dx);
        for (size_t phase = 0; phase < l.phases; phase++)
            spread_phase(tiles, &l, &b, call->w, phase, dx, &ahead);
        if (l.norm_before)
            br_norm_sum_dy(call + l.norm_before, row, dbias + l.filters);
    }
}

static size_t split_rows(br_cpu *cpu, const br_call *call, br_piece_task *task)
{
    const br_conv_layout *l = call->own;
    return br_cpu_split(cpu, call->rows, call->size * l->s.channels * l->taps / 16, task, call);
}

/* A transform spreads an infinity, or a huge value's rounding, over its whole column. */
BR_VECTORIZED static bool is_moderate(const float *x, size_t count)
{
    int outside = 0;
#pragma omp simd reduction(| : outside)
    for (size_t i = 0; i < count; i++)
        outside |= !(fabsf(x[i]) < 1e3f);
    return !outside;
}

void br_cpu_conv_forward(br_cpu *cpu, const br_call *call)
{
    const br_conv_layout *l = call->own;
    if (l->spectral && is_moderate(call->x[0], br_call_x_count(call, 0))) {
        br_spectral_forward(l->spectral, cpu, call);
        return;
    }
    const size_t pieces = split_rows(cpu, call, forward_piece);
    if (l->norm_after)
        br_norm_end_measuring(cpu, call + l->norm_after, pieces);
}

void br_cpu_conv_backward(br_cpu *cpu, const br_call *call)
{
    const br_conv_layout *l = call->own;
    if (l->spectral) {
        br_spectral_backward(l->spectral, cpu, call);
        return;
    }
    const size_t pieces = split_rows(cpu, call, backward_piece);
    const size_t weights = l->filters * (l->s.channels * l->taps + 1);
    br_cpu_sum_partials(cpu, pieces, weights, call->dw);
    if (l->norm_before)
        br_norm_end_summing(cpu, call + l->norm_before, pieces, weights);
}
