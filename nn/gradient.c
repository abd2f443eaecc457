#include "nn/gradient.h"

#include <string.h>

#include "nn/net.h"

static void fetch_results(br_net *net, br_gradients *job)
{
    const br_program *p = &net->program;
    const br_graph *graph = p->graph;
    const br_backend *table = net->device->table;
    br_step step = {0};
    table->download(net->device, &step, p->steps, sizeof step);
    job->loss = step.loss_sum;
    if (job->weight_gradients)
        table->download(net->device, job->weight_gradients, p->gradients,
                        graph->parameters * sizeof(float));
    for (size_t i = 0; i < graph->output_count; i++)
        if (job->outputs[i])
            br_net_fetch(net, graph->outputs[i], net->value[graph->outputs[i]], job->outputs[i]);
    for (size_t i = 0; i < graph->input_count; i++) {
        const size_t node = graph->inputs[i];
        float *host = job->input_gradients[i];
        if (host && net->gradient[node])
            br_net_fetch(net, node, net->gradient[node], host);
        else if (host)
            memset(host, 0, p->rows * br_graph_size(graph, node) * sizeof(float));
    }
}

static br_status run(br_net *net, const br_model *model, const br_dataset *data, br_gradients *job,
                     br_error *err)
{
    br_program *p = &net->program;
    const br_backend *table = net->device->table;
    float *staging = br_net_staging(net);
    p->weights = br_net_place(net, model->weights, br_graph_weights(p->graph) * sizeof(float));
    p->gradients = br_net_place(net, NULL, p->graph->parameters * sizeof(float));
    p->steps = br_net_place(net, &(br_step){.key = job->seed, .end = 1}, sizeof(br_step));
    if (br_arena_check(&net->arena, err) || table->finish(net->device, err))
        return err->status;
    br_net_bind(net, job->training);
    br_net_feed(net, data, 0, staging);
    table->forward(net->device, p);
    table->backward(net->device, p);
    table->advance(net->device, p);
    fetch_results(net, job);
    return table->finish(net->device, err);
}

br_status br_model_gradients(br_compute compute, const br_model *model, const br_dataset *data,
                             br_gradients *job, br_error *err)
{
    br_net_gradients wanted = job->weight_gradients ? BR_WEIGHT_GRADIENTS : BR_NO_GRADIENTS;
    for (size_t i = 0; i < model->graph.input_count; i++)
        wanted = job->input_gradients[i] ? BR_ALL_GRADIENTS : wanted;
    br_net *net;
    if (br_dataset_check(data, &model->graph, err) ||
        br_net_create(compute, &model->graph, data->rows, 1, wanted, &net, err))
        return err->status;
    const br_status status = run(net, model, data, job, err);
    br_net_destroy(net);
    return status;
}
