#include "nn/cpu/conv_layout.h"

#include <string.h>

#include "nn/cpu/norm.h"
#include "nn/layer.h"

static br_conv_layout layout_of(const br_node *node, br_shape input)
{
    br_conv_layout l = {.s = br_node_sweep(node, input), .filters = node->ints[0]};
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
static void buffer_sizes(const br_conv_layout *l, size_t sizes[7])
{
    const size_t channels = l->s.channels;
    sizes[0] = channels * l->phases * l->plane + l->slack;
    sizes[1] = l->filters * (l->margin + l->plane) + BR_MOST_LANES;
    sizes[2] = channels * l->plane;
    sizes[3] = br_whole_vectors(channels * l->filters * l->taps);
    sizes[4] = br_whole_vectors(l->filters * l->taps);
    sizes[5] = br_whole_vectors(br_max_size(l->filters, channels));
    sizes[6] = br_whole_vectors(br_max_size(l->s.in[0] * l->s.in[1], l->s.out[0] * l->s.out[1]));
}

size_t br_cpu_conv_scratch(const br_node *node, br_shape input)
{
    const br_conv_layout l = layout_of(node, input);
    const br_shape factors[] = {BR_SHAPE(l.s.channels, l.phases, l.plane),
                                BR_SHAPE(l.filters, l.plane),
                                BR_SHAPE(l.s.channels, l.filters, l.taps)};
    for (size_t i = 0; i < BR_COUNT(factors); i++)
        if (br_shape_size(factors[i]) > BR_NN_MAX_SIZE)
            return SIZE_MAX;
    size_t sizes[7];
    buffer_sizes(&l, sizes);
    return sizes[0] + sizes[1] + sizes[2] + sizes[3] + sizes[4] + 2 * sizes[5] + sizes[6];
}

br_conv_buffers br_conv_set_up(const br_conv_layout *l, float *scratch)
{
    size_t sizes[7];
    buffer_sizes(l, sizes);
    br_conv_buffers b = {.x = scratch, .y = scratch + sizes[0]};
    b.dx = b.y + sizes[1];
    b.turned = b.dx + sizes[2];
    b.reversed = (int32_t *)(b.turned + sizes[3]);
    b.bias = (float *)(b.reversed + sizes[4]);
    b.slope = b.bias + sizes[5];
    b.image = b.slope + sizes[5];
    memset(b.y - l->slack, 0, l->slack * sizeof(float));
    return b;
}

static void find_offsets(br_conv_layout *l)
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

static br_image_block block_of(const br_conv_layout *l, size_t phase)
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
            return (br_image_block){0};
        count[axis] = end - first[axis];
        start[axis] = first[axis] * stride + within[axis] - w->before[axis];
    }
    return (br_image_block){first[0] * l->pitch + first[1], start[0] * l->s.in[1] + start[1],
                            count[0], count[1]};
}

bool br_conv_covers_input(const br_conv_layout *l)
{
    const br_window *w = &l->s.window;
    return l->height * w->stride[0] >= w->before[0] + l->s.in[0] &&
           l->pitch * w->stride[1] >= w->before[1] + l->s.in[1];
}

/* In inference, a convolution with a rectifier can write straight into the planes of the next.
 * Their padding then stays zero. */
static bool fills_planes(const br_call *call, const br_conv_layout *own)
{
    if (own->spectral || !call->fused || !call[1].chained || call[2].dy ||
        call[2].node->op != BR_OP_CONV)
        return false;
    const br_conv_layout *next = call[2].own;
    const size_t *stride = next->s.window.stride, columns = own->s.out[1];
    return !next->spectral && br_conv_covers_input(next) &&
           (next->phases == 1 || (stride[0] <= 2 && stride[1] <= 2 && columns >= BR_MOST_LANES &&
                                  columns % stride[1] == 0));
}

/* The layout of a direct convolution that has a backward pass, or NULL. */
static br_conv_layout *trained_layout(const br_call *call)
{
    br_conv_layout *l = call->node->op == BR_OP_CONV && call->dy ? call->own : NULL;
    return l && !l->spectral ? l : NULL;
}

static void share_norm(br_cpu *cpu, br_call *norm, bool is_first)
{
    const int after = 1 + norm->fused;
    br_conv_layout *producer = !is_first && norm[-1].chained ? trained_layout(norm - 1) : NULL;
    br_conv_layout *consumer = norm[after - 1].chained ? trained_layout(norm + after) : NULL;
    br_norm_sharing *sharing = norm->own = BR_NEW(&cpu->arena, br_norm_sharing, 1);
    if (!sharing)
        return;
    *sharing = (br_norm_sharing){producer != NULL, consumer != NULL};
    if (producer)
        producer->norm_after = 1;
    if (consumer)
        consumer->norm_before = -after;
}

void br_cpu_conv_prepare(br_cpu *cpu, br_program *program)
{
    for (size_t i = program->count; i-- > 0;) {
        br_call *call = &program->calls[i];
        if (call->node->op != BR_OP_CONV)
            continue;
        br_conv_layout l = layout_of(call->node, call->x_shape[0]);
        l.offsets = BR_NEW(&cpu->arena, int32_t, l.s.channels * l.taps);
        l.blocks = BR_NEW(&cpu->arena, br_image_block, l.phases);
        l.spectral = br_spectral_create(cpu, call);
        call->own = BR_NEW(&cpu->arena, br_conv_layout, 1);
        if (cpu->arena.failed)
            return;
        find_offsets(&l);
        for (size_t phase = 0; phase < l.phases; phase++)
            l.blocks[phase] = block_of(&l, phase);
        *(br_conv_layout *)call->own = l;
        if (program->members > 1 || !fills_planes(call, &l))
            continue;
        br_conv_layout *next = call[1].own = call[2].own;
        next->planes = BR_NEW(&cpu->arena, float,
                              call->rows *l.filters * next->phases * next->plane + next->slack);
    }
    for (br_call *call = program->calls; call < program->calls + program->count; call++)
        if (call->node->op == BR_OP_BATCH_NORM && call->dy && program->members == 1 &&
            call->size > call->node->shape.dim[0])
            share_norm(cpu, call, call == program->calls);
}
