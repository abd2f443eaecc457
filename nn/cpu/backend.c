/* The CPU back end. */
#include <string.h>

#include "nn/cpu/conv_layout.h"
#include "nn/layer.h"

static br_status cpu_open(br_pool *pool, br_device **out, br_error *err)
{
    br_arena arena = {0};
    br_cpu *cpu = BR_NEW(&arena, br_cpu, 1);
    if (!cpu)
        return br_arena_check(&arena, err);
    *cpu = (br_cpu){{&br_cpu_backend}, arena, pool, .tiles = br_tiles_available(0)};
    br_cpu_blas_setup();
    *out = &cpu->device;
    return BR_OK;
}

static void cpu_close(br_device *device)
{
    br_arena_free(&((br_cpu *)device)->arena);
}

static br_status cpu_finish(br_device *device, br_error *err)
{
    return br_arena_check(&((br_cpu *)device)->arena, err);
}

static void *cpu_alloc(br_device *device, size_t bytes)
{
    return br_arena_alloc(&((br_cpu *)device)->arena, bytes, 1);
}

static void cpu_copy(br_device *device, void *to, const void *from, size_t bytes)
{
    if (!((br_cpu *)device)->arena.failed)
        memcpy(to, from, bytes);
}

static br_status cpu_prepare(br_device *device, br_program *program, br_error *err)
{
    br_cpu *cpu = (br_cpu *)device;
    for (size_t i = 0; i < program->count; i++) {
        br_call *call = &program->calls[i];
        const br_layer *layer = br_layers[call->node->op];
        const br_layer_plan plan = br_graph_plan(program->graph, call->number);
        cpu->scratch_size = br_max_size(cpu->scratch_size, br_whole_vectors(plan.scratch));
        cpu->partial_size = br_max_size(cpu->partial_size, br_whole_vectors(plan.partial));
        call->fused = call->chained && layer->fuses && layer->fuses(call, call + 1);
    }
    br_cpu_conv_prepare(cpu, program);
    cpu->work = BR_NEW(&cpu->arena, float, cpu->work_size);
    cpu->scratch = BR_NEW(&cpu->arena, float, cpu->scratch_size *br_pool_threads(cpu->pool));
    cpu->partials = BR_NEW(&cpu->arena, float, BR_MAX_PIECES * cpu->partial_size);
    return cpu_finish(device, err);
}

/* Call i, and the one fused to it, as one member sees them. */
static const br_call *member_call(const br_program *program, size_t i, size_t member,
                                  br_call pair[2])
{
    const br_call *call = &program->calls[i];
    if (member == 0)
        return call;
    for (size_t k = 0; k <= call->fused; k++)
        pair[k] = br_call_member(program, call + k, member);
    return pair;
}

static void cpu_forward(br_device *device, const br_program *program)
{
    br_call pair[2];
    for (size_t member = 0; member < program->members; member++) {
        for (size_t i = 0; i < program->count; i += program->calls[i].fused ? 2 : 1) {
            const br_call *call = member_call(program, i, member, pair);
            const br_layer *layer = br_layers[call->node->op];
            if (layer->training_only && !call->training)
                memcpy(call->y, call->x[0], call->rows * call->size * sizeof(float));
            else
                layer->forward((br_cpu *)device, call);
        }
    }
}

static void backward_call(br_cpu *cpu, const br_call *call)
{
    const br_layer *layer = br_layers[call->node->op];
    if (layer->backward && (call->training || !layer->training_only))
        layer->backward(cpu, call);
    for (size_t k = 0; k < layer->inputs; k++)
        if (call->dx_sum[k])
            br_cpu_add(call->dx_sum[k], call->dx[k], br_call_x_count(call, k));
}

static void cpu_backward(br_device *device, const br_program *program)
{
    for (size_t i = 0; i < program->count; i++) {
        const br_call *call = &program->calls[i];
        if (call->node->loss_weight != 0 && call->dy)
            for (size_t row = 0; row < program->members * call->rows; row++)
                call->dy[row] = call->node->loss_weight / (float)call->rows;
    }
    br_call pair[2];
    for (size_t member = 0; member < program->members; member++)
        for (size_t i = program->count; i-- > 0;)
            if (program->calls[i].dy && !(i > 0 && program->calls[i - 1].fused))
                backward_call((br_cpu *)device, member_call(program, i, member, pair));
}

static void cpu_gather(br_device *device, const br_program *program, br_column column, size_t size,
                       const uint32_t *order, float *out)
{
    (void)device;
    for (size_t member = 0; member < program->members; member++)
        for (size_t slot = 0; slot < program->rows; slot++, out += size)
            br_column_read(column, size,
                           order[br_step_row(&program->steps[member], program->batch,
                                             program->first_row + slot)],
                           out);
}

typedef struct {
    br_optimiser_kind kind;
    br_stride stride;
    const float *gradients;
    float *weights, *means, *squares;
} update;

BR_VECTORIZED static void update_piece(const void *context, const br_piece *piece)
{
    const update u = *(const update *)context;
    if (u.kind == BR_ADAM) {
#pragma omp simd
        for (size_t i = piece->first; i < piece->last; i++)
            u.weights[i] =
                br_adam(u.stride, u.weights[i], u.gradients[i], &u.means[i], &u.squares[i]);
        return;
    }
#pragma omp simd
    for (size_t i = piece->first; i < piece->last; i++)
        u.weights[i] = br_sgd(u.stride, u.weights[i], u.gradients[i], &u.means[i]);
}

static void cpu_update(br_device *device, const br_program *program, const br_optimiser *optimiser,
                       float *moments)
{
    const size_t count = program->graph->parameters;
    for (size_t member = 0; member < program->members; member++) {
        const update u = {
            .kind = optimiser->kind,
            .stride = br_step_stride(&program->steps[member], optimiser),
            .gradients = program->gradients + member * count,
            .weights = program->weights + member * br_graph_weights(program->graph),
            .means = moments + 2 * member * count,
            .squares = moments + (2 * member + 1) * count,
        };
        if (br_step_active(&program->steps[member]))
            br_cpu_split((br_cpu *)device, count, 2, update_piece, &u);
    }
}

static void cpu_advance(br_device *device, const br_program *program)
{
    (void)device;
    for (size_t member = 0; member < program->members; member++) {
        br_step *step = &program->steps[member];
        if (!br_step_active(step))
            continue;
        for (const br_call *call = program->calls; call < program->calls + program->count; call++) {
            const double share = (double)call->node->loss_weight / (double)call->rows;
            for (size_t row = 0; row < call->rows && share != 0; row++)
                step->loss_sum += share * call->y[member * call->rows + row];
        }
        step->index++;
    }
}

static void cpu_repeat(br_device *device, size_t tag, size_t count, void (*work)(void *context),
                       void *context)
{
    (void)device, (void)tag;
    while (count--)
        work(context);
}

const br_backend br_cpu_backend = {
    .name = "cpu",
    .on_host = true,
    .lockstep = 1, /* a model that runs alone stays in its core's cache */
    .work_bytes = 512 << 10,
    .open = cpu_open,
    .close = cpu_close,
    .finish = cpu_finish,
    .alloc = cpu_alloc,
    .upload = cpu_copy,
    .download = cpu_copy,
    .prepare = cpu_prepare,
    .forward = cpu_forward,
    .backward = cpu_backward,
    .gather = cpu_gather,
    .update = cpu_update,
    .advance = cpu_advance,
    .repeat = cpu_repeat,
};
