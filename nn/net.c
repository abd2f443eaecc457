#include "nn/net.h"

#include <string.h>

#include "nn/layer.h"

#define MOST_MAPPED_BYTES (32 << 10)

/* What laying out a graph needs to know of each node. */
typedef struct {
    size_t owner;   /* of its memory: a reshape uses that of its input */
    size_t readers; /* counted on the owner; an output or a loss is one */
    bool port;      /* on the owner: an input or an output of the graph */
    bool wants;     /* something before it is to get a gradient */
} node_use;

static bool has_call(const br_node *node)
{
    return node->op != BR_OP_INPUT && node->op != BR_OP_RESHAPE;
}

void *br_net_place(br_net *net, const void *host, size_t bytes)
{
    void *memory = net->device->table->alloc(net->device, bytes);
    if (host)
        net->device->table->upload(net->device, memory, host, bytes);
    return memory;
}

static size_t tensor_bytes(const br_program *p, size_t node)
{
    const size_t rows = p->graph->nodes[node].shared ? 1 : p->rows;
    return p->members * rows * br_graph_size(p->graph, node) * sizeof(float);
}

static float *new_tensor(br_net *net, size_t node)
{
    return br_net_place(net, NULL, tensor_bytes(&net->program, node));
}

static void find_uses(const br_graph *graph, br_net_gradients wanted, node_use *use)
{
    for (size_t n = 0; n < graph->count; n++) {
        const br_node *node = &graph->nodes[n];
        const size_t end = n + 1 < graph->count ? node[1].parameters : graph->parameters;
        use[n].owner = node->op == BR_OP_RESHAPE ? use[node->from[0]].owner : n;
        use[n].readers = node->loss_weight != 0;
        use[n].port = node->op == BR_OP_INPUT;
        use[n].wants = node->op == BR_OP_INPUT
                           ? wanted == BR_ALL_GRADIENTS
                           : wanted != BR_NO_GRADIENTS && end > node->parameters;
        for (size_t k = 0; k < br_op_inputs(node->op); k++) {
            use[n].wants |= use[node->from[k]].wants;
            use[use[node->from[k]].owner].readers += has_call(node);
        }
    }
    for (size_t i = 0; i < graph->output_count; i++) {
        use[use[graph->outputs[i]].owner].readers++;
        use[use[graph->outputs[i]].owner].port = true;
    }
}

/* Copies would take longer than one row's kernels, so these work on the host's memory. */
static void place_value(br_net *net, size_t node, const node_use *use)
{
    const br_program *p = &net->program;
    const br_backend *table = net->device->table;
    const size_t owner = use[node].owner;
    net->mapped[node] = table->alloc_mapped && p->rows == 1 && use[owner].port &&
                        !use[owner].wants && !p->graph->nodes[node].shared &&
                        tensor_bytes(p, node) <= MOST_MAPPED_BYTES;
    if (owner != node)
        net->value[node] = net->value[owner];
    else if (net->mapped[node])
        net->value[node] = table->alloc_mapped(net->device, tensor_bytes(p, node));
    else
        net->value[node] = new_tensor(net, node);
}

static void lay_out_values(br_net *net, const node_use *use)
{
    br_program *p = &net->program;
    for (size_t n = 0; n < p->graph->count; n++) {
        const br_node *node = &p->graph->nodes[n];
        place_value(net, n, use);
        if (!has_call(node))
            continue;
        br_call *call = &p->calls[p->count++];
        *call = (br_call){.node = node, .number = n, .size = br_shape_size(node->shape)};
        call->y = net->value[n];
        call->kept_size = br_graph_plan(p->graph, n).kept;
        call->kept = br_net_place(net, NULL, p->members * call->kept_size * sizeof(float));
        for (size_t k = 0; k < br_op_inputs(node->op); k++) {
            call->x[k] = net->value[node->from[k]];
            call->x_shape[k] = p->graph->nodes[node->from[k]].shape;
            call->x_size[k] = br_shape_size(call->x_shape[k]);
            call->x_shared[k] = p->graph->nodes[node->from[k]].shared;
        }
        if (p->count > 1 && br_op_inputs(node->op) > 0 && node->from[0] == call[-1].number)
            call[-1].chained = use[node->from[0]].readers == 1 && call->x_shared[0] == node->shared;
    }
}

/* Gradients that have been passed on. Using their memory again keeps the backward pass in cache. */
typedef struct {
    size_t count;
    struct {
        float *memory;
        size_t bytes;
    } tensors[BR_NN_MAX_NODES * (BR_NODE_INPUTS + 1)];
} spares;

static void add_spare(spares *s, float *memory, size_t bytes)
{
    s->tensors[s->count].memory = memory;
    s->tensors[s->count++].bytes = bytes;
}

static float *take_spare(br_net *net, spares *s, size_t node)
{
    for (size_t i = s->count; i-- > 0;) {
        if (s->tensors[i].bytes == tensor_bytes(&net->program, node)) {
            float *memory = s->tensors[i].memory;
            s->tensors[i] = s->tensors[--s->count];
            return memory;
        }
    }
    return new_tensor(net, node);
}

/* In the backward pass, a value's first reader writes its gradient and the others add to it. */
static void lay_out_gradients(br_net *net, const node_use *use)
{
    const br_program *p = &net->program;
    spares s = {0};
    for (size_t n = 0; n < p->graph->count; n++)
        if (p->graph->nodes[n].loss_weight != 0 && use[n].wants)
            net->gradient[n] = new_tensor(net, n);
    for (size_t i = p->count; i-- > 0;) {
        br_call *call = &p->calls[i];
        const br_layer *layer = br_layers[call->node->op];
        call->dy = net->gradient[call->number];
        for (size_t k = 0; call->dy && k < layer->inputs; k++) {
            const size_t owner = use[call->node->from[k]].owner;
            if (!use[owner].wants)
                continue;
            call->dx[k] = layer->in_place ? call->dy : take_spare(net, &s, owner);
            call->dx_sum[k] = net->gradient[owner];
            if (!net->gradient[owner])
                net->gradient[owner] = call->dx[k];
        }
        for (size_t k = 0; k < layer->inputs; k++)
            if (call->dx_sum[k])
                add_spare(&s, call->dx[k], tensor_bytes(p, call->node->from[k]));
        if (call->dy && !layer->in_place)
            add_spare(&s, call->dy, tensor_bytes(p, call->number));
    }
}

static br_status lay_out(br_net *net, br_net_gradients wanted, br_error *err)
{
    node_use use[BR_NN_MAX_NODES] = {0};
    net->program.calls = BR_NEW(&net->arena, br_call, net->program.graph->count);
    if (br_arena_check(&net->arena, err))
        return err->status;
    find_uses(net->program.graph, wanted, use);
    lay_out_values(net, use);
    lay_out_gradients(net, use);
    br_net_bind(net, wanted == BR_WEIGHT_GRADIENTS);
    const br_backend *table = net->device->table;
    return table->finish(net->device, err) ? err->status
                                           : table->prepare(net->device, &net->program, err);
}

br_status br_net_create(br_compute compute, const br_graph *graph, size_t rows, size_t members,
                        br_net_gradients wanted, br_net **out, br_error *err)
{
    for (size_t n = 0; n < graph->count; n++)
        if (rows == 0 || rows > INT32_MAX / br_graph_size(graph, n))
            return br_fail(err, BR_INPUT, "a batch of %zu is empty, or too large for layer '%s'",
                           rows, graph->nodes[n].name);
    br_net *net = br_arena_object(sizeof *net, err);
    if (!net)
        return err->status;
    net->program = (br_program){.graph = graph, .rows = rows, .members = members, .batch = rows};
    if (br_compute_backend(compute)->open(compute.pool, &net->device, err) ||
        lay_out(net, wanted, err)) {
        br_net_destroy(net);
        return err->status;
    }
    *out = net;
    return BR_OK;
}

void br_net_destroy(br_net *net)
{
    if (!net)
        return;
    if (net->device)
        net->device->table->close(net->device);
    br_arena_free(&net->arena);
}

static float *past(const float *pointer, size_t count)
{
    return pointer ? (float *)pointer + count : NULL;
}

void br_net_bind(br_net *net, bool training)
{
    const br_program *p = &net->program;
    for (br_call *call = p->calls; call < p->calls + p->count; call++) {
        call->rows = call->node->shared ? 1 : p->rows;
        call->first_row = call->node->shared ? 0 : p->first_row;
        call->training = training;
        call->w = past(p->weights, call->node->parameters);
        call->fixed = past(p->weights, p->graph->parameters + call->node->fixed);
        call->dw = past(p->gradients, call->node->parameters);
        call->step = p->steps;
    }
}

void br_net_settle(br_net *net)
{
    br_program *p = &net->program;
    size_t count = 0;
    net->device->table->forward(net->device, p);
    for (size_t i = 0; i < p->count; i++)
        if (!p->calls[i].node->shared)
            p->calls[count++] = p->calls[i];
    p->count = count;
}

br_call br_call_member(const br_program *program, const br_call *call, size_t member)
{
    br_call one = *call;
    for (size_t k = 0; k < BR_NODE_INPUTS; k++) {
        const size_t skip = member * br_call_x_count(call, k);
        one.x[k] = past(call->x[k], skip);
        one.dx[k] = past(call->dx[k], skip);
        one.dx_sum[k] = past(call->dx_sum[k], skip);
    }
    one.y = past(call->y, member * call->rows * call->size);
    one.dy = past(call->dy, member * call->rows * call->size);
    one.w = past(call->w, member * br_graph_weights(program->graph));
    one.fixed = past(call->fixed, member * br_graph_weights(program->graph));
    one.dw = past(call->dw, member * program->graph->parameters);
    one.kept = past(call->kept, member * call->kept_size);
    one.step = call->step + member;
    return one;
}

float *br_net_staging(br_net *net)
{
    const br_graph *graph = net->program.graph;
    const br_backend *table = net->device->table;
    size_t largest = 0;
    for (size_t i = 0; i < graph->input_count && !table->on_host; i++)
        largest = br_max_size(largest, br_graph_size(graph, graph->inputs[i]));
    if (table->alloc_mapped) /* the device copies faster from there */
        return table->alloc_mapped(net->device, largest * net->program.rows * sizeof(float));
    return BR_NEW(&net->arena, float, largest * net->program.rows);
}

/* Before the host touches mapped memory. A failure stays for the caller's own finish(). */
static void wait_for_device(br_net *net)
{
    br_error kept;
    if (net->device->table->alloc_mapped)
        net->device->table->finish(net->device, &kept);
}

void br_net_feed(br_net *net, const br_dataset *data, size_t first_row, float *staging)
{
    const br_program *p = &net->program;
    const br_backend *table = net->device->table;
    wait_for_device(net);
    for (size_t i = 0; i < p->graph->input_count; i++) {
        const size_t size = br_graph_size(p->graph, p->graph->inputs[i]);
        const bool direct = table->on_host || net->mapped[p->graph->inputs[i]];
        float *value = net->value[p->graph->inputs[i]], *to = direct ? value : staging;
        if (!data->inputs[i].values)
            continue;
        for (size_t row = 0; row < p->rows; row++)
            br_column_read(data->inputs[i], size, first_row + row, to + row * size);
        if (!direct)
            table->upload(net->device, value, staging, p->rows * size * sizeof(float));
    }
}

void br_net_fetch(br_net *net, size_t node, const float *from, float *host)
{
    const br_program *p = &net->program;
    const size_t size = br_graph_size(p->graph, node);
    const size_t at_once = p->graph->nodes[node].shared ? 1 : p->rows;
    if (net->mapped[node]) {
        wait_for_device(net);
        memcpy(host, from, size * sizeof(float));
        return;
    }
    for (size_t row = 0; row < p->rows; row += at_once)
        net->device->table->download(net->device, host + row * size, from,
                                     at_once * size * sizeof(float));
}
