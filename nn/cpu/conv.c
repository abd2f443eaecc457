/* Each channel of a sample is padded and dealt into one plane for each phase of the stride. A tap
 * is then a fixed offset into a plane, for the whole image. So all three passes are products over
 * unbroken rows, whatever the window, and nothing is copied once for each tap. */
#include "nn/cpu/conv.h"

#include <string.h>

#include "nn/layer.h"
#include "nn/window.h"

typedef struct {
    br_sweep s;
    size_t filters, taps, phases;
    size_t pitch, height, plane; /* of the padded planes; `plane` is in whole vectors */
    size_t span;                 /* the result's rows at that pitch, in whole vectors */
    size_t margin;               /* at least the largest offset of a tap within its plane */
    size_t slack;                /* at least what a tap reads past the end of a plane */
} layout;

/* A thread's scratch. */
typedef struct {
    float *x;            /* [channels][phases][plane], then [slack] zeros */
    float *y;            /* [filters][span], or for the gradient [filters][margin + plane] */
    float *dx;           /* [channels][plane] of one phase */
    float *turned;       /* [channels][filters x the taps of one phase] weights */
    int32_t *offsets;    /* [channels][taps] into x */
    int32_t *reversed;   /* [filters x the taps of one phase] into y */
    float *bias, *slope; /* [filters], or for the gradient [channels] */
} buffers;

static size_t round_up(size_t x, size_t step)
{
    return (x + step - 1) / step * step;
}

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
    l.plane = round_up(l.height * l.pitch, BR_MOST_LANES);
    l.span = round_up(l.s.out[0] * l.pitch, BR_MOST_LANES);
    l.margin = round_up(down * l.pitch + across, BR_MOST_LANES);
    l.slack = round_up(across, BR_MOST_LANES) + BR_MOST_LANES;
    return l;
}

/* Floats in each of the buffers, in whole cache lines. */
static void buffer_sizes(const layout *l, size_t sizes[7])
{
    const size_t channels = l->s.channels;
    sizes[0] = channels * l->phases * l->plane + l->slack;
    sizes[1] = l->filters * (l->margin + l->plane) + BR_MOST_LANES;
    sizes[2] = channels * l->plane;
    sizes[3] = round_up(channels * l->filters * l->taps, BR_MOST_LANES);
    sizes[4] = round_up(channels * l->taps, BR_MOST_LANES);
    sizes[5] = round_up(l->filters * l->taps, BR_MOST_LANES);
    sizes[6] = round_up(br_max_size(l->filters, channels), BR_MOST_LANES);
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
    size_t sizes[7];
    buffer_sizes(&l, sizes);
    return sizes[0] + sizes[1] + sizes[2] + sizes[3] + sizes[4] + sizes[5] + 2 * sizes[6];
}

static buffers set_up(const layout *l, float *scratch)
{
    size_t sizes[7];
    buffer_sizes(l, sizes);
    buffers b = {.x = scratch, .y = scratch + sizes[0]};
    b.dx = b.y + sizes[1];
    b.turned = b.dx + sizes[2];
    b.offsets = (int32_t *)(b.turned + sizes[3]);
    b.reversed = b.offsets + sizes[4];
    b.bias = (float *)(b.reversed + sizes[5]);
    b.slope = b.bias + sizes[6];
    const br_window *w = &l->s.window;
    for (size_t tap = 0; tap < l->taps; tap++) {
        const size_t y = tap / w->kernel[1] * w->dilation[0],
                     x = tap % w->kernel[1] * w->dilation[1];
        const size_t phase = y % w->stride[0] * w->stride[1] + x % w->stride[1];
        const size_t offset = phase * l->plane + y / w->stride[0] * l->pitch + x / w->stride[1];
        for (size_t c = 0; c < l->s.channels; c++)
            b.offsets[c * l->taps + tap] = (int32_t)(c * l->phases * l->plane + offset);
    }
    memset(b.y - l->slack, 0, l->slack * sizeof(float));
    return b;
}

/* The block of a phase's plane that is image and not padding. */
typedef struct {
    size_t in_plane, in_image; /* where it starts */
    size_t rows, columns;
} block;

static block block_of(const layout *l, size_t phase)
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
            return (block){0};
        count[axis] = end - first[axis];
        start[axis] = first[axis] * stride + within[axis] - w->before[axis];
    }
    return (block){first[0] * l->pitch + first[1], start[0] * l->s.in[1] + start[1], count[0],
                   count[1]};
}

/* Zeroes the `size` floats of a plane, except for a block. */
static void clear_around(float *plane, size_t size, size_t pitch, block b)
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
        const block b = block_of(l, phase);
        const br_block from = {b.rows, b.columns, stride[0] * in[1], stride[1], l->pitch};
        for (size_t c = 0; c < l->s.channels; c++) {
            float *plane = planes + (c * l->phases + phase) * l->plane;
            clear_around(plane, l->plane, l->pitch, b);
            tiles->gather(from, x + c * in[0] * in[1] + b.in_image, plane + b.in_plane);
        }
    }
}

/* Runs a convolution whose block is that of its images. Where their rows do not suit the vectors,
 * it runs along whole planes, the columns between the rows included, and copies from `spare`. */
static void convolve(const br_tiles *tiles, br_convolution job, br_block images, float *spare)
{
    const size_t columns = images.columns;
    if (images.step == 1 && columns >= BR_MOST_LANES &&
        8 * round_up(columns, BR_MOST_LANES) <= 9 * images.pitch) {
        job.block = (br_block){images.rows, columns, images.pitch, 1, images.stride};
        tiles->convolve(&job);
        return;
    }
    const size_t span = round_up((images.rows - 1) * images.pitch + columns, BR_MOST_LANES);
    br_convolution flat = job;
    flat.block = (br_block){1, span, 0, 1, 0};
    flat.out = spare, flat.out_stride = span;
    tiles->convolve(&flat);
    for (size_t i = 0; i < job.images; i++)
        tiles->scatter(images, spare + i * span, job.out + i * job.out_stride);
}

/* A convolution with a stride of 1 keeps its planes, [rows][channels][plane], if the one before it
 * can fill them. Their padding then stays zero. */
typedef struct {
    float *planes;
    size_t plane, pitch, start; /* of each image in its plane */
} relay;

static bool feeds_next_but_one(const br_call *call)
{
    return call->node->op == BR_OP_CONV && call->fused && call[1].chained && !call[2].dy &&
           call[2].node->op == BR_OP_CONV;
}

void br_cpu_conv_link(br_cpu *cpu, br_program *program)
{
    for (br_call *call = program->calls; call < program->calls + program->count; call++) {
        if (program->members > 1 || !feeds_next_but_one(call))
            continue;
        const layout l = layout_of(call[2].node, call[2].x_shape[0]);
        relay *own = l.phases == 1 ? BR_NEW(&cpu->arena, relay, 1) : NULL;
        if (own)
            *own = (relay){BR_NEW(&cpu->arena, float, call->rows *l.s.channels *l.plane + l.slack),
                           l.plane, l.pitch, block_of(&l, 0).in_plane};
        call[1].own = call[2].own = own;
    }
}

static void forward_piece(const void *context, const br_piece *piece)
{
    const br_call *call = context;
    const br_tiles *tiles = piece->cpu->tiles;
    const layout l = layout_of(call->node, call->x_shape[0]);
    const buffers b = set_up(&l, piece->scratch);
    const relay plain = {call[call->fused].y, l.s.out[0] * l.s.out[1], l.s.out[1], 0};
    const relay *in = call->own, *out = call->fused && call[1].own ? call[1].own : &plain;
    br_convolution job = {l.filters,
                          call->w,
                          call->w + l.filters * l.s.channels * l.taps,
                          b.slope,
                          .taps = {b.x, b.offsets, l.s.channels * l.taps},
                          .out_stride = out->plane};
    for (size_t f = 0; f < l.filters; f++)
        b.slope[f] = br_fused_slope(call, f);
    for (size_t row = piece->first; row < piece->last; row++) {
        if (in)
            job.taps.base = in->planes + row * l.s.channels * l.plane;
        else
            pack_input(tiles, &l, call->x[0] + row * call->x_size[0], b.x);
        job.out = out->planes + row * l.filters * out->plane + out->start;
        convolve(tiles, job, (br_block){l.s.out[0], l.s.out[1], out->pitch, 1, l.pitch}, b.y);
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
        count += (size_t)b->offsets[tap] - phase * l->plane < l->plane ? l->filters : 0;
    for (size_t tap = 0, k = 0; tap < l->taps; tap++) {
        const size_t offset = (size_t)b->offsets[tap] - phase * l->plane;
        for (size_t f = 0; f < l->filters && offset < l->plane; f++, k++) {
            b->reversed[k] = (int32_t)(f * (l->margin + l->plane) + l->margin - offset);
            for (size_t c = 0; c < channels; c++)
                b->turned[c * count + k] = w[(f * channels + c) * l->taps + tap];
        }
    }
    const block at = block_of(l, phase);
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

/* With a stride, the window may stop short of the image's last rows or columns. */
static bool covers_input(const layout *l)
{
    const br_window *w = &l->s.window;
    return l->height * w->stride[0] >= w->before[0] + l->s.in[0] &&
           l->pitch * w->stride[1] >= w->before[1] + l->s.in[1];
}

static void backward_piece(const void *context, const br_piece *piece)
{
    const br_call *call = context;
    const br_tiles *tiles = piece->cpu->tiles;
    const layout l = layout_of(call->node, call->x_shape[0]);
    const buffers b = set_up(&l, piece->scratch);
    const br_rows taps = {b.x, b.offsets, l.s.channels * l.taps};
    const block result = {l.margin, 0, l.s.out[0], l.s.out[1]};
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

/* Weights, without the biases. */
static size_t weight_count(const br_call *call)
{
    const br_sweep s = br_node_sweep(call->node, call->x_shape[0]);
    return call->node->ints[0] * s.channels * s.window.kernel[0] * s.window.kernel[1];
}

static size_t split_rows(br_cpu *cpu, const br_call *call, br_piece_task *task)
{
    const size_t multiply_adds = call->size / call->node->ints[0] * weight_count(call);
    return br_cpu_split(cpu, call->rows, multiply_adds / 16, task, call);
}

void br_cpu_conv_forward(br_cpu *cpu, const br_call *call)
{
    split_rows(cpu, call, forward_piece);
}

void br_cpu_conv_backward(br_cpu *cpu, const br_call *call)
{
    const size_t pieces = split_rows(cpu, call, backward_piece);
    br_cpu_sum_partials(cpu, pieces, weight_count(call) + call->node->ints[0], call->dw);
}
