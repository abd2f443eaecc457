/* Times inference and training on seeded inputs, on one thread.
 *
 *     bench_nn [CASE [SECONDS]]
 *
 * It prints one JSON object a case, with times in microseconds. compare.py sets them beside ONNX
 * Runtime's and PyTorch's. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/rng.h"
#include "nn/cpu/cpu.h"
#include "nn/federated.h"
#include "nn/layers.h"
#include "nn/networks.h"
#include "nn/predictor.h"

enum { ROWS = 1024, CLASSES = 256, CLIENTS = 8, STEPS = 16, MOST_SAMPLES = 1 << 16 };

typedef enum { INFERENCE, TRAINING_STEP, FEDERATED_ROUND } work;

typedef struct {
    const char *name;
    size_t (*selector)(br_graph *graph, size_t grid, size_t classes); /* NULL for hybrid */
    size_t width; /* elements of the array, or levels of the grid */
    work work;
    size_t batch;
    size_t calls; /* timed together, since reading the clock takes time too */
} bench_case;

static const bench_case cases[] = {
    {"hybrid/infer-1", NULL, 64, INFERENCE, 1, 64},
    {"hybrid/infer-1024", NULL, 64, INFERENCE, 1024, 1},
    {"hybrid/train-256", NULL, 64, TRAINING_STEP, 256, STEPS},
    {"hybrid/train-1000", NULL, 64, TRAINING_STEP, 1000, STEPS / 4},
    {"hybrid-16/infer-1", NULL, 16, INFERENCE, 1, 64},
    {"hybrid-1024/infer-1", NULL, 1024, INFERENCE, 1, 16},
    {"lidar-cnn/infer-1", br_nn_lidar_cnn, 1, INFERENCE, 1, 16},
    {"lidar-cnn/infer-1024", br_nn_lidar_cnn, 1, INFERENCE, 1024, 1},
    {"lidar-cnn/train-16", br_nn_lidar_cnn, 1, TRAINING_STEP, 16, STEPS / 4},
    {"lidar-cnn/round-16", br_nn_lidar_cnn, 1, FEDERATED_ROUND, 16, 1},
    {"baseline/infer-1", br_nn_lidar_baseline, 10, INFERENCE, 1, 1},
    {"baseline/train-16", br_nn_lidar_baseline, 10, TRAINING_STEP, 16, 1},
};

typedef struct {
    br_arena arena;
    const bench_case *c;
    br_compute compute;
    br_graph graph;
    br_model *model;
    br_dataset data;
    br_predictor *predictor;
    br_trainer *trainer;
    float *output;
    size_t next_row, rows[ROWS];
    double samples[MOST_SAMPLES];
} bench;

/* The thread's own time, which other programs disturb least. */
static double microseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

/* The beamformer's step includes drawing its noise and its common phase. */
static void build(br_graph *g, const bench_case *c)
{
    if (c->selector) {
        const size_t y =
            c->selector(g, br_nn_input(g, "grid", BR_SHAPE(c->width, 20, 200)), CLASSES);
        br_nn_output(g, y);
        br_nn_minimise(g, br_nn_cross_entropy(g, y, br_nn_input(g, "class", BR_SHAPE(1))), 1);
        return;
    }
    const size_t h = br_nn_random_phase(g, br_nn_input(g, "h", BR_SHAPE(2, c->width)));
    const size_t w = br_nn_hybrid(g, br_nn_noise(g, NULL, h, 20, 20), c->width, 0.1f);
    br_nn_output(g, w);
    br_nn_minimise(g, br_nn_rate_loss(g, h, w, 1, 10), 1);
}

static br_status set_up(bench *b, br_error *err)
{
    build(&b->graph, b->c);
    if (br_model_create(&b->graph, 1, &b->model, err))
        return err->status;
    const size_t rows = b->c->width == 10 ? 64 : ROWS, size = br_graph_size(&b->graph, 0);
    float *x = BR_NEW(&b->arena, float, rows *size);
    uint8_t *labels = BR_NEW(&b->arena, uint8_t, rows);
    b->output = BR_NEW(&b->arena, float, br_graph_size(&b->graph, b->graph.outputs[0]) * rows);
    if (br_arena_check(&b->arena, err))
        return err->status;
    br_rng rng = br_rng_stream(1, "inputs");
    br_rng_normals(&rng, x, rows * size);
    for (size_t row = 0; row < rows; row++)
        labels[row] = (uint8_t)br_rng_below(&rng, CLASSES), b->rows[row] = row;
    b->data = (br_dataset){rows, {{BR_F32, x}, {BR_U8, labels}}};
    if (b->c->work == INFERENCE)
        return br_predictor_create(b->compute, b->model, b->c->batch, &b->predictor, err);
    const br_training training = {.batch = b->c->batch, .steps = 1000000};
    return br_trainer_create(b->compute, &training, &b->data, &(br_member){.model = b->model}, 1,
                             &b->trainer, err);
}

static br_status federated_round(bench *b, br_error *err)
{
    br_shard shards[CLIENTS];
    for (size_t i = 0; i < CLIENTS; i++)
        shards[i] = (br_shard){b->rows + i * ROWS / CLIENTS, ROWS / CLIENTS};
    const br_federation federation = {{{BR_SGD, .rate = 0.01f}, b->c->batch, .epochs = 1},
                                      .rounds = 1};
    return br_federate(b->compute, &federation, &b->data, shards, CLIENTS, b->model, NULL, NULL,
                       NULL, err);
}

/* Single rows take turns among 16, so the weights that their zeros skip change from call to call.
 */
static br_status run_calls(bench *b, br_error *err)
{
    if (b->c->work == TRAINING_STEP)
        return br_trainer_run(b->trainer, b->c->calls, NULL, err);
    if (b->c->work == FEDERATED_ROUND)
        return federated_round(b, err);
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

static br_status measure(bench *b, double seconds, br_error *err)
{
    if (set_up(b, err) || run_calls(b, err))
        return err->status;
    size_t count = 0;
    const double end = microseconds() + seconds * 1e6;
    while (count < 3 || (count < MOST_SAMPLES && microseconds() < end)) {
        const double start = microseconds();
        if (run_calls(b, err))
            return err->status;
        b->samples[count++] = (microseconds() - start) / (double)b->c->calls;
    }
    qsort(b->samples, count, sizeof b->samples[0], ascending);
    printf("{\"case\": \"%s\", \"median\": %.2f, \"least\": %.2f, \"vectors\": \"%s\", "
           "\"blas\": \"%s\"}\n",
           b->c->name, b->samples[count / 2], b->samples[0], br_tiles_available(0)->name,
           br_cpu_blas_name());
    return BR_OK;
}

int main(int argc, char **argv)
{
    br_error err = {BR_INPUT, "no case starts with this name"};
    br_status status = BR_INPUT;
    for (const bench_case *c = cases; c < cases + BR_COUNT(cases); c++) {
        if (argc > 1 && strncmp(c->name, argv[1], strlen(argv[1])) != 0)
            continue;
        bench *b = br_arena_object(sizeof *b, &err);
        if (!b)
            return 1;
        b->c = c;
        status = measure(b, argc > 2 ? strtod(argv[2], NULL) : 0.3, &err);
        br_predictor_destroy(b->predictor);
        br_trainer_destroy(b->trainer);
        br_model_destroy(b->model);
        br_arena_free(&b->arena);
        if (status || (argc > 1 && strcmp(c->name, argv[1]) == 0))
            break;
    }
    if (status)
        fprintf(stderr, "bench_nn: %s\n", err.message);
    return status != BR_OK;
}
