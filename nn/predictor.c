#include "nn/predictor.h"

#include <string.h>

#include "base/numeric.h"
#include "base/warm.h"
#include "nn/cpu/quantised.h"
#include "nn/external_model.h"
#include "nn/net.h"

#define CORE_CACHE ((size_t)1 << 20) /* bytes, about */

typedef struct {
    br_net *net;
    float *staging;
} predictor_lane;

struct br_predictor {
    br_arena arena;
    br_model *model; /* folded */
    br_pool *pool;   /* runs the lanes; NULL where there is one */
    size_t part;     /* rows that a lane takes at once */
    predictor_lane *lanes;
    size_t lane_count;

    br_external *external; /* in place of the lanes, or NULL */
    float *row, *state;

    const br_dataset *data; /* of the call in progress */
    float *const *outputs;
};

/* Each part reads all the weights, so it is not much smaller than they are. */
static size_t rows_at_once(const br_backend *table, const br_graph *graph, size_t rows)
{
    size_t bytes = 1;
    for (size_t n = 0; n < graph->count; n++)
        bytes += graph->nodes[n].shared ? 0 : br_graph_size(graph, n) * sizeof(float);
    const size_t budget = br_max_size(table->work_bytes, 2 * graph->parameters * sizeof(float));
    return br_max_size(1, br_min_size(rows, budget / bytes));
}

static void forward(void *context)
{
    const predictor_lane *l = context;
    l->net->device->table->forward(l->net->device, &l->net->program);
}

/* A GPU records each kind of pass the first time. */
static void run_pass(predictor_lane *l)
{
    l->net->device->table->repeat(l->net->device, l->net->program.rows, 1, forward, l);
}

static br_status open_lanes(br_predictor *self, const br_backend *table, br_error *err)
{
    const br_graph *graph = &self->model->graph;
    self->lanes = BR_NEW(&self->arena, predictor_lane, br_pool_threads(self->pool));
    if (br_arena_check(&self->arena, err))
        return err->status;
    float *weights = self->model->weights;
    while (self->lane_count < br_pool_threads(self->pool)) {
        predictor_lane *l = &self->lanes[self->lane_count];
        if (br_net_create((br_compute){table, NULL}, graph, self->part, 1, BR_NO_GRADIENTS, &l->net,
                          err))
            return err->status;
        self->lane_count++;
        if (!table->on_host)
            weights = br_net_place(l->net, weights, br_graph_weights(graph) * sizeof(float));
        l->net->program.weights = weights;
        l->staging = br_net_staging(l->net);
        if (br_arena_check(&l->net->arena, err) || table->finish(l->net->device, err))
            return err->status;
        br_net_bind(l->net, false);
        br_net_settle(l->net);
        if (!table->on_host) /* it records its work now, and not in the first frame */
            run_pass(l);
        if (table->finish(l->net->device, err))
            return err->status;
    }
    return BR_OK;
}

static br_status open_external(br_predictor *self, const br_model *model, br_error *err)
{
    const br_graph *graph = &model->graph;
    self->external = br_external_hold(model->external);
    self->row = BR_NEW(&self->arena, float, br_graph_size(graph, graph->inputs[0]));
    self->state = BR_NEW(&self->arena, float, self->external->sizes.state + 1);
    return br_arena_check(&self->arena, err) ? err->status
                                             : br_model_create(graph, 0, &self->model, err);
}

br_status br_predictor_create(br_compute compute, const br_model *model, size_t rows,
                              br_predictor **out, br_error *err)
{
    const br_backend *table = br_compute_backend(compute);
    br_predictor *self = br_arena_object(sizeof *self, err);
    if (!self)
        return err->status;
    br_status status =
        model->external ? open_external(self, model, err) : br_model_fold(model, &self->model, err);
    if (!status && !model->external) {
        self->part = rows_at_once(table, &self->model->graph, rows);
        self->pool = table->on_host && rows > self->part ? compute.pool : NULL;
        status = open_lanes(self, table, err);
    }
    if (status)
        br_predictor_destroy(self);
    else
        *out = self;
    return status;
}

void br_predictor_destroy(br_predictor *predictor)
{
    if (!predictor)
        return;
    for (size_t i = 0; i < predictor->lane_count; i++)
        br_net_destroy(predictor->lanes[i].net);
    br_model_destroy(predictor->model);
    br_external_release(predictor->external);
    br_arena_free(&predictor->arena);
}

static bool is_on_cpu(const br_predictor *self)
{
    return self->lane_count && self->lanes->net->device->table == &br_cpu_backend;
}

static size_t weight_bytes(const br_predictor *self)
{
    return br_graph_weights(&self->model->graph) * sizeof(float);
}

br_status br_predictor_quantise(br_predictor *predictor, br_error *err)
{
    if (!is_on_cpu(predictor) || weight_bytes(predictor) <= CORE_CACHE)
        return BR_OK;
    br_net *net = predictor->lanes->net;
    br_quantise_dense(&net->program, &net->arena);
    return br_arena_check(&net->arena, err);
}

void br_predictor_warm(br_predictor *predictor)
{
    if (!is_on_cpu(predictor))
        return;
    if (weight_bytes(predictor) > CORE_CACHE) {
        br_quantised_warm(&predictor->lanes->net->program);
        return;
    }
    /* A pass skips the weights behind inputs of zero, and the next row has other zeros. */
    br_warm(predictor->model->weights, weight_bytes(predictor));
    run_pass(predictor->lanes);
}

void br_predictor_reset(br_predictor *predictor)
{
    if (predictor->external)
        memset(predictor->state, 0, predictor->external->sizes.state * sizeof(float));
}

static void predict_part(void *context, size_t index, size_t worker)
{
    const br_predictor *self = context;
    const br_graph *graph = &self->model->graph;
    br_net *net = self->lanes[worker].net;
    const size_t first = index * self->part;
    const size_t rows = br_min_size(self->part, self->data->rows - first);
    if (rows != net->program.rows) {
        net->program.rows = rows;
        br_net_bind(net, false);
    }
    br_net_feed(net, self->data, first, self->lanes[worker].staging);
    run_pass(&self->lanes[worker]);
    for (size_t i = 0; i < graph->output_count; i++) {
        const size_t node = graph->outputs[i];
        if (self->outputs[i])
            br_net_fetch(net, node, net->value[node],
                         self->outputs[i] + first * br_graph_size(graph, node));
    }
}

br_status br_predict(br_predictor *predictor, const br_dataset *data, float *const *outputs,
                     br_error *err)
{
    if (br_dataset_check(data, &predictor->model->graph, err))
        return err->status;
    if (predictor->external)
        return br_external_run(predictor->external, data, predictor->row, predictor->state,
                               outputs[0], err);
    predictor->data = data;
    predictor->outputs = outputs;
    br_pool_for(predictor->pool, (data->rows + predictor->part - 1) / predictor->part, predict_part,
                predictor);
    for (size_t i = 0; i < predictor->lane_count; i++) {
        br_device *device = predictor->lanes[i].net->device;
        if (device->table->finish(device, err))
            return err->status;
    }
    return BR_OK;
}
