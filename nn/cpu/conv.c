/* Each channel of a sample is padded and split into one plane for each phase of the stride. A tap
 * is then a fixed offset into a plane, for the whole image. So all three passes are products over
 * unbroken rows, whatever the window, and nothing is copied once for each tap. */
#include "nn/cpu/conv.h"

#include <string.h>

#include "nn/cpu/spectral.h"
#include "nn/layer.h"
#include "nn/window.h"

/* The block of a phase's plane that is image and not padding. */
typedef struct {
    size_t in_plane, in_image; /* where it starts */
    size_t rows, columns;
} image_block;

typedef struct {
    br_sweep s;
    size_t filters, taps, phases;
    size_t pitch, height, plane; /* of the padded planes; `plane` is in whole vectors */
    size_t span;                 /* the result's rows at that pitch, in whole vectors */
    size_t margin;               /* at least the largest offset of a tap within its plane */
    size_t slack;                /* at least what a tap reads past the end of a plane */

    /* Once it is prepared: */
    int32_t *offsets;    /* [channels][taps] into the planes */
    image_block *blocks; /* [phases] */
    float *planes; /* [rows][channels][phases][plane] if the call before fills them; else NULL */
    const br_spectral *spectral; /* if that way is faster */
} layout;

/* A thread's scratch. */
typedef struct {
    float *x;            /* [channels][phases][plane], then [slack] zeros */
    float *y;            /* [filters][span], or for the gradient [filters][margin + plane] */
    float *dx;           /* [channels][plane] of one phase */
    float *turned;       /* [channels][filters x the taps of one phase] weights */
    int32_t *reversed;   /* [filters x the taps of one phase] into y */
    float *bias, *slope; /* [filters], or for the gradient [channels] */
} buffers;

static layout layout_of(const br_node *node, br_shape input)
{
    layout l = {.s = br_node_sweep(node, input), .filters = node->ints[0]};
    const br_window *w = &l.s.window;
    const size_t down = (w->kernel[0] - 1) * w->dilation[0] / w->stride[0];
    const size_t across = (w->kernel[1] - 1) * w->dilation[1] / w->stride[1];
    l.taps = w->kernel[0] * w->kernel[1];
    l.phases = w->stride[0] * w->stride[1];
    l.pitch = l.s.out[1] + across;
    l.height = l.s.out[0] + down;
    l.plane = br_whole_vectors(l.height * l.pitch);
    l.span = br_whole_vectors(l.s.out[0] * l.pitch);
    l.margin = br_whole_vectors(down * l.pitch + across);
    l.slack = br_whole_vectors(across) + BR_MOST_LANES;
    return l;
}

/* Floats in each of the buffers, in whole cache lines. */
static void buffer_sizes(const layout *l, size_t sizes[6])
{
    const size_t channels = l->s.channels;
    sizes[0] = channels * l->phases * l->plane + l->slack;
    sizes[1] = l->filters * (l->margin + l->plane) + BR_MOST_LANES;
    sizes[2] = channels * l->plane;
    sizes[3] = br_whole_vectors(channels * l->filters * l->taps);
    sizes[4] = br_whole_vectors(l->filters * l->taps);
    sizes[5] = br_whole_vectors(br_max_size(l->filters, channels));
}

size_t br_cpu_conv_scratch(const br_node *node, br_shape input)
{
    const layout l = layout_of(node, input);
    const br_shape factors[] = {BR_SHAPE(l.s.channels, l.phases, l.plane),
                                BR_SHAPE(l.filters, l.plane),
                                BR_SHAPE(l.s.channels, l.filters, l.taps)};
    for (size_t i = 0; i < BR_COUNT(factors); i++)
        if (br_shape_size(factors[i]) > BR_NN_MAX_SIZE)
            return SIZE_MAX;
    size_t sizes[6];
    buffer_sizes(&l, sizes);
    return sizes[0] + sizes[1] + sizes[2] + sizes[3] + sizes[4] + 2 * sizes[5];
}

static buffers set_up(const layout *l, float *scratch)
{
    size_t sizes[6];
    buffer_sizes(l, sizes);
    buffers b = {.x = scratch, .y = scratch + sizes[0]};
    b.dx = b.y + sizes[1];
    b.turned = b.dx + sizes[2];
    b.reversed = (int32_t *)(b.turned + sizes[3]);
    b.bias = (float *)(b.reversed + sizes[4]);
    b.slope = b.bias + sizes[5];
    memset(b.y - l->slack, 0, l->slack * sizeof(float));
    return b;
}

static void find_offsets(layout *l)
{
    const br_window *w = &l->s.window;
    for (size_t tap = 0; tap < l->taps; tap++) {
        const size_t y = tap / w->kernel[1] * w->dilation[0],
                     x = tap % w->kernel[1] * w->dilation[1];
        const size_t phase = y % w->stride[0] * w->stride[1] + x % w->stride[1];
        const size_t offset = phase * l->plane + y / w->stride[0] * l->pitch + x / w->stride[1];
        for (size_t c = 0; c < l->s.channels; c++)
            l->offsets[c * l->taps + tap] = (int32_t)(c * l->phases * l->plane + offset);
    }
}

static image_block block_of(const layout *l, size_t phase)
{
    const br_window *w = &l->s.window;
    const size_t within[] = {phase / w->stride[1], phase % w->stride[1]};
    const size_t limit[] = {l->height, l->pitch};
    size_t first[2], count[2], start[2];
    for (size_t axis = 0; axis < 2; axis++) {
        const size_t stride = w->stride[axis], lead = w->before[axis] + stride - 1 - within[axis];
        const size_t end = br_min_size((lead + l->s.in[axis]) / stride, limit[axis]);
        first[axis] = lead / stride;
        if (end <= first[axis])
            return (image_block){0};
        count[axis] = end - first[axis];
        start[axis] = first[axis] * stride + within[axis] - w->before[axis];
    }
    return (image_block){first[0] * l->pitch + first[1], start[0] * l->s.in[1] + start[1], count[0],
                         count[1]};
}

/* Zeroes the `size` floats of a plane, except for a block. */
static void clear_around(float *plane, size_t size, size_t pitch, image_block b)
{
    const size_t end = b.rows ? b.in_plane + (b.rows - 1) * pitch + b.columns : b.in_plane;
    memset(plane, 0, b.in_plane * sizeof *plane);
    memset(plane + end, 0, (size - end) * sizeof *plane);
    for (size_t gap = b.columns; gap < pitch; gap++)
        for (size_t row = 0; row + 1 < b.rows; row++)
            plane[b.in_plane + row * pitch + gap] = 0;
}

static void pack_input(const br_tiles *tiles, const layout *l, const float *x, float *planes)
{
    const size_t *stride = l->s.window.stride, *in = l->s.in;
    for (size_t phase = 0; phase < l->phases; phase++) {
        const image_block b = l->blocks[phase];
        const br_block from = {b.rows, b.columns, stride[0] * in[1], stride[1], l->pitch};
        for (size_t c = 0; c < l->s.channels; c++) {
            float *plane = planes + (c * l->phases + phase) * l->plane;
            clear_around(plane, l->plane, l->pitch, b);
            tiles->gather(from, x + c * in[0] * in[1] + b.in_image, plane + b.in_plane);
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

/* With a stride, the window may stop short of the image's last rows or columns. */
static bool covers_input(const layout *l)
{
    const br_window *w = &l->s.window;
    return l->height * w->stride[0] >= w->before[0] + l->s.in[0] &&
           l->pitch * w->stride[1] >= w->before[1] + l->s.in[1];
}

/* In inference, a convolution with a rectifier can write straight into the planes of the next.
 * Their padding then stays zero. */
static bool fills_planes(const br_call *call, const layout *own)
{
    if (own->spectral || !call->fused || !call[1].chained || call[2].dy ||
        call[2].node->op != BR_OP_CONV)
        return false;
    const layout *next = call[2].own;
    const size_t *stride = next->s.window.stride, columns = own->s.out[1];
    return !next->spectral && covers_input(next) &&
           (next->phases == 1 || (stride[0] <= 2 && stride[1] <= 2 && columns >= BR_MOST_LANES &&
                                  columns % stride[1] == 0));
}

void br_cpu_conv_prepare(br_cpu *cpu, br_program *program)
{
    for (size_t i = program->count; i-- > 0;) {
        br_call *call = &program->calls[i];
        if (call->node->op != BR_OP_CONV)
            continue;
        layout l = layout_of(call->node, call->x_shape[0]);
        l.offsets = BR_NEW(&cpu->arena, int32_t, l.s.channels * l.taps);
        l.blocks = BR_NEW(&cpu->arena, image_block, l.phases);
        l.spectral = br_spectral_create(cpu, call);
        call->own = BR_NEW(&cpu->arena, layout, 1);
        if (cpu->arena.failed)
            return;
        find_offsets(&l);
        for (size_t phase = 0; phase < l.phases; phase++)
            l.blocks[phase] = block_of(&l, phase);
        *(layout *)call->own = l;
        if (program->members > 1 || !fills_planes(call, &l))
            continue;
        layout *next = call[1].own = call[2].own;
        next->planes = BR_NEW(&cpu->arena, float,
                              call->rows *l.filters * next->phases * next->plane + next->slack);
    }
}

/* Where a pixel of the input lies in its channel's planes. */
static ptrdiff_t place_of(const layout *l, size_t row, size_t column)
{
    const br_window *w = &l->s.window;
    const size_t y = row + w->before[0], x = column + w->before[1];
    const size_t phase = y % w->stride[0] * w->stride[1] + x % w->stride[1];
    return (ptrdiff_t)(phase * l->plane + y / w->stride[0] * l->pitch + x / w->stride[1]);
}

static void forward_piece(const void *context, const br_piece *piece)
{
    const br_call *call = context;
    const br_tiles *tiles = piece->cpu->tiles;
    const layout *l = call->own, *next = call->fused ? call[1].own : NULL;
    const buffers b = set_up(l, piece->scratch);
    br_convolution job = {l->filters,
                          call->w,
                          call->w + l->filters * l->s.channels * l->taps,
                          b.slope,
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
    for (size_t row = piece->first; row < piece->last; row++) {
        if (l->planes)
            job.taps.base = l->planes + row * l->s.channels * l->phases * l->plane;
        else
            pack_input(tiles, l, call->x[0] + row * call->x_size[0], b.x);
        job.out = first + row * l->filters * job.out_stride;
        convolve(tiles, job, images, b.y);
    }
}

/* The gradient of one phase's planes is a convolution of dy with that phase's taps, turned round.
 */
static void spread_phase(const br_tiles *tiles, const layout *l, const buffers *b, const float *w,
                         size_t phase, float *dx)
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
    const image_block at = l->blocks[phase];
    const br_convolution job = {channels,
                                b->turned,
                                b->bias,
                                b->slope,
                                .taps = {b->y + at.in_plane, b->reversed, count},
                                .out = dx + at.in_image,
                                .out_stride = in[0] * in[1]};
    if (at.rows > 0)
        convolve(tiles, job,
                 (br_block){at.rows, at.columns, stride[0] * in[1], stride[1], l->pitch}, b->dx);
}

static void backward_piece(const void *context, const br_piece *piece)
{
    const br_call *call = context;
    const br_tiles *tiles = piece->cpu->tiles;
    const layout l = *(const layout *)call->own;
    const buffers b = set_up(&l, piece->scratch);
    const br_rows taps = {b.x, l.offsets, l.s.channels * l.taps};
    const image_block result = {l.margin, 0, l.s.out[0], l.s.out[1]};
    const br_block from = {result.rows, result.columns, result.columns, 1, l.pitch};
    const size_t stride = l.margin + l.plane, area = result.rows * result.columns;
    float *dw = piece->partial, *dbias = dw + l.filters * taps.count;
    memset(dw, 0, l.filters * (taps.count + 1) * sizeof *dw);
    for (size_t c = 0; c < l.s.channels; c++)
        b.bias[c] = 0, b.slope[c] = 1;
    for (size_t f = 0; f < l.filters; f++)
        clear_around(b.y + f * stride, stride, l.pitch, result);
    for (size_t row = piece->first; row < piece->last; row++) {
        for (size_t f = 0; f < l.filters; f++) {
            const float *dy = call->dy + row * call->size + f * area;
            tiles->gather(from, dy, b.y + f * stride + l.margin);
            dbias[f] += br_cpu_sum(dy, area);
        }
        pack_input(tiles, &l, call->x[0] + row * call->x_size[0], b.x);
        tiles->correlate(b.y + l.margin, stride, l.filters, taps, l.span, dw);
        if (!call->dx[0])
            continue;
        float *dx = call->dx[0] + row * call->x_size[0];
        if (!covers_input(&l))
            memset(dx, 0, call->x_size[0] * sizeof *dx);
        for (size_t phase = 0; phase < l.phases; phase++)
            spread_phase(tiles, &l, &b, call->w, phase, dx);
    }
}

static size_t split_rows(br_cpu *cpu, const br_call *call, br_piece_task *task)
{
    const layout *l = call->own;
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
    const layout *l = call->own;
    if (l->spectral && is_moderate(call->x[0], br_call_x_count(call, 0)))
        br_spectral_forward(l->spectral, cpu, call);
    else
        split_rows(cpu, call, forward_piece);
}

void br_cpu_conv_backward(br_cpu *cpu, const br_call *call)
{
    const layout *l = call->own;
    if (l->spectral)
        br_spectral_backward(l->spectral, cpu, call);
    else
        br_cpu_sum_partials(cpu, split_rows(cpu, call, backward_piece),
                            l->filters * (l->s.channels * l->taps + 1), call->dw);
}
