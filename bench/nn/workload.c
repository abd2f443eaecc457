#include "bench/nn/workload.h"

#include <stdlib.h>

#include "base/rng.h"
#include "nn/directions/probenet.h"
#include "nn/federated.h"
#include "nn/layers.h"
#include "nn/net.h"
#include "nn/networks.h"
#include "nn/predictor.h"

enum { ROWS = 1024, CLASSES = 256, CLIENTS = 8, MOST_MEMBERS = 128, MOST_SAMPLES = 1 << 16 };

typedef struct {
    br_arena arena;
    const bench_case *c;
    br_compute compute;
    br_graph graph;
    br_model *model;
    br_member members[MOST_MEMBERS];
    br_model *folded;
    br_net *net;
    br_dataset data;
    br_predictor *predictor;
    br_trainer *trainer;
    float *output;
    size_t next_row, rows[ROWS];
    double samples[MOST_SAMPLES];
} bench;

static double microseconds(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

/* The beamformer's step includes drawing its noise and its common phase. */
static void build(br_graph *g, const bench_case *c)
{
    if (c->selector) {
        const br_shape shape =
            c->grid[0] ? BR_SHAPE(c->width, c->grid[0], c->grid[1]) : BR_SHAPE(c->width, 20, 200);
        const size_t y = c->selector(g, br_nn_input(g, "grid", shape), CLASSES);
        br_nn_output(g, y);
        br_nn_minimise(g, br_nn_cross_entropy(g, y, br_nn_input(g, "class", BR_SHAPE(1))), 1);
        return;
    }
    if (c->probes) {
        const br_probenet design = {{c->width, 1, 0.5}, c->probes, .levels = 64, .pnr_db = 20};
        const size_t h = br_nn_input(g, "h", BR_SHAPE(2, c->width)),
                     w = br_nn_probenet(g, h, design);
        br_nn_output(g, w);
        br_nn_minimise(g, br_nn_rate_loss(g, h, br_nn_phase_only(g, w), 1, 10), 1);
        return;
    }
    const size_t h = br_nn_random_phase(g, br_nn_input(g, "h", BR_SHAPE(2, c->width)));
    const size_t w = br_nn_hybrid(g, br_nn_noise(g, NULL, h, 20, 20), c->width, 0.1f);
    br_nn_output(g, w);
    br_nn_minimise(g, br_nn_rate_loss(g, h, w, 1, 10), 1);
}

static br_status set_up_pass(bench *b, br_error *err)
{
    if (br_model_fold(b->model, &b->folded, err) ||
        br_net_create(b->compute, &b->folded->graph, b->c->batch, 1, BR_NO_GRADIENTS, &b->net, err))
        return err->status;
    b->net->program.weights = br_net_place(b->net, b->folded->weights,
                                           br_graph_weights(&b->folded->graph) * sizeof(float));
    float *staging = br_net_staging(b->net);
    if (b->net->device->table->finish(b->net->device, err))
        return err->status;
    br_net_bind(b->net, false);
    br_net_feed(b->net, &b->data, 0, staging);
    return BR_OK;
}

static br_status set_up_training(bench *b, br_error *err)
{
    for (size_t m = 0; m < b->c->members; m++) {
        b->members[m].seed = m;
        if (br_model_copy(b->model, &b->members[m].model, err))
            return err->status;
    }
    const br_training training = {.batch = b->c->batch, .steps = 1000000};
    return br_trainer_create(b->compute, &training, &b->data, b->members, b->c->members,
                             &b->trainer, err);
}

static br_status set_up(bench *b, br_error *err)
{
    build(&b->graph, b->c);
    if (br_model_create(&b->graph, 1, &b->model, err))
        return err->status;
    const size_t rows = b->c->width == 10 ? 64 : br_max_size(ROWS, b->c->batch),
                 size = br_graph_size(&b->graph, 0);
    float *x = BR_NEW(&b->arena, float, rows *size);
    uint8_t *labels = BR_NEW(&b->arena, uint8_t, rows);
    b->output = BR_NEW(&b->arena, float, br_graph_size(&b->graph, b->graph.outputs[0]) * rows);
    if (br_arena_check(&b->arena, err))
        return err->status;
    br_rng rng = br_rng_stream(1, "inputs");
    br_rng_normals(&rng, x, rows * size);
    for (size_t row = 0; row < rows; row++)
        labels[row] = (uint8_t)br_rng_below(&rng, CLASSES);
    b->data = (br_dataset){rows, {{BR_F32, x}, {BR_U8, labels}}};
    if (b->c->work == INFERENCE)
        return br_predictor_create(b->compute, b->model, b->c->batch, &b->predictor, err);
    return b->c->work == FORWARD_PASS ? set_up_pass(b, err) : set_up_training(b, err);
}

static br_status federated_round(bench *b, br_error *err)
{
    br_shard shards[CLIENTS];
    for (size_t row = 0; row < ROWS; row++)
        b->rows[row] = row;
    for (size_t i = 0; i < CLIENTS; i++)
        shards[i] = (br_shard){b->rows + i * ROWS / CLIENTS, ROWS / CLIENTS};
    const br_federation federation = {{{BR_SGD, .rate = 0.01f}, b->c->batch, .epochs = 1},
                                      .rounds = 1};
    return br_federate(b->compute, &federation, &b->data, shards, CLIENTS, b->model, NULL, NULL,
                       NULL, err);
}

static void forward(void *context)
{
    br_net *net = context;
    net->device->table->forward(net->device, &net->program);
}

/* Single rows take turns among 16, so the weights that their zeros skip change from call to call.
 */
static br_status run_calls(bench *b, br_error *err)
{
    if (b->c->work == TRAINING_STEP)
        return br_trainer_run(b->trainer, b->c->calls, NULL, err);
    if (b->c->work == FEDERATED_ROUND)
        return federated_round(b, err);
    if (b->c->work == FORWARD_PASS) {
        b->net->device->table->repeat(b->net->device, 0, b->c->calls, forward, b->net);
        return b->net->device->table->finish(b->net->device, err);
    }
    const size_t size = br_graph_size(&b->graph, 0);
    for (size_t call = 0; call < b->c->calls; call++) {
        const size_t row = b->c->batch == 1 ? b->next_row++ % 16 : 0;
        const float *x = (const float *)b->data.inputs[0].values + row * size;
        if (br_predict(b->predictor, &(br_dataset){b->c->batch, {{BR_F32, x}}}, &b->output, err))
            return err->status;
    }
    return BR_OK;
}

static int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static br_status measure(bench *b, clockid_t clock, double seconds, timing *out, br_error *err)
{
    if (set_up(b, err) || run_calls(b, err))
        return err->status;
    size_t count = 0;
    const double end = microseconds(clock) + seconds * 1e6;
    while (count < 3 || (count < MOST_SAMPLES && microseconds(clock) < end)) {
        const double start = microseconds(clock);
        if (run_calls(b, err))
            return err->status;
        b->samples[count++] = (microseconds(clock) - start) / (double)b->c->calls;
    }
    qsort(b->samples, count, sizeof b->samples[0], ascending);
    *out = (timing){b->samples[0], b->samples[count / 2], b->samples[count * 99 / 100],
                    b->graph.parameters};
    return BR_OK;
}

br_status time_case(const bench_case *c, br_compute compute, clockid_t clock, double seconds,
                    timing *out, br_error *err)
{
    bench *b = br_arena_object(sizeof *b, err);
    if (!b)
        return err->status;
    b->c = c;
    b->compute = compute;
    const br_status status = measure(b, clock, seconds, out, err);
    br_predictor_destroy(b->predictor);
    br_trainer_destroy(b->trainer);
    br_net_destroy(b->net);
    for (size_t m = 0; m < c->members; m++)
        br_model_destroy(b->members[m].model);
    br_model_destroy(b->folded);
    br_model_destroy(b->model);
    br_arena_free(&b->arena);
    return status;
}
