#include <string.h>

#include "base/rng.h"
#include "nn/gradient.h"
#include "nn/layers.h"
#include "nn/trainer.h"
#include "tests/nn/conformance.h"

enum { ROWS = 12, INPUTS = 6, UNITS = 3, MODELS = 6, MOST_WEIGHTS = 64, STEPS = 8 };

typedef struct {
    br_arena arena;
    br_compute compute;
    int8_t x[ROWS][INPUTS];
    float wide_x[ROWS][INPUTS];
    uint8_t labels[ROWS];
    br_dataset data;
    br_graph graph;
    br_model *models[MODELS]; /* all start alike */
} trial;

static br_status set_up(trial *t, bool random, br_error *err)
{
    br_rng rng = br_rng_stream(1, "rows");
    for (size_t row = 0; row < ROWS; row++) {
        t->labels[row] = (uint8_t)br_rng_below(&rng, UNITS);
        for (size_t i = 0; i < INPUTS; i++)
            t->wide_x[row][i] = t->x[row][i] = (int8_t)((int)br_rng_below(&rng, 7) - 3);
    }
    t->data = (br_dataset){ROWS, {{BR_I8, t->x}, {BR_U8, t->labels}}};
    br_graph *g = &t->graph;
    size_t x = br_nn_input(g, "x", BR_SHAPE(2, INPUTS / 2));
    x = random ? br_nn_dropout(g, br_nn_noise(g, NULL, x, 10, 20), 0.2f) : x;
    x = br_nn_batch_norm(g, "norm", br_nn_flatten(g, x), 1e-5f, 0.25f);
    x = br_nn_dense(g, "fc", x, UNITS);
    br_nn_minimise(g, br_nn_cross_entropy(g, x, br_nn_input(g, "class", BR_SHAPE(1))), 1);
    for (size_t i = 0; i < MODELS; i++)
        if (br_model_create(g, 1, &t->models[i], err))
            return err->status;
    return BR_OK;
}

static br_status compare(const trial *t, size_t a, size_t b, double tolerance, br_error *err)
{
    for (size_t i = 0; i < br_graph_weights(&t->graph); i++) {
        const double got = t->models[a]->weights[i], wanted = t->models[b]->weights[i];
        if (!(fabs(got - wanted) <= tolerance))
            return br_fail(err, BR_DEVICE, "weight %zu is %g, not %g", i, got, wanted);
    }
    return BR_OK;
}

static double plain_rate(const br_optimiser *o, double step)
{
    const double factors[] = {
        [BR_SCHEDULE_CONSTANT] = 1,
        [BR_SCHEDULE_COSINE] = o->decay + (1 - o->decay) * pow(cos(BR_PI / 2 * step / STEPS), 2),
        [BR_SCHEDULE_STEP] = step / STEPS >= o->decay_at ? o->decay : 1,
        [BR_SCHEDULE_INVERSE] = 1 / (1 + o->decay * step),
    };
    return o->rate * factors[o->schedule] * fmin(1, (step + 1) / (o->warmup * STEPS));
}

static void plain_statistics(const trial *t, float *mean, float *variance)
{
    for (size_t i = 0; i < INPUTS; i++) {
        float sum = 0, squares = 0;
        for (size_t row = 0; row < ROWS; row++)
            sum += t->wide_x[row][i], squares += t->wide_x[row][i] * t->wide_x[row][i];
        mean[i] += 0.25f * (sum / ROWS - mean[i]);
        variance[i] += 0.25f * ((squares - sum * sum / ROWS) / (ROWS - 1) - variance[i]);
    }
}

/* With the whole dataset as the batch, the order of its rows does not matter. */
static br_status check_optimiser(trial *t, const br_optimiser *o, br_error *err)
{
    br_model *plain = t->models[1];
    float gradients[MOST_WEIGHTS];
    double first[MOST_WEIGHTS] = {0}, second[MOST_WEIGHTS] = {0};
    for (int step = 0; step < STEPS; step++) {
        br_gradients job = {.training = true, .weight_gradients = gradients};
        if (br_model_gradients(t->compute, plain, &t->data, &job, err))
            return err->status;
        for (size_t i = 0; i < t->graph.parameters; i++) {
            const double g = gradients[i], rate = plain_rate(o, step);
            first[i] = o->momentum * first[i] + (o->kind == BR_ADAM ? 1 - o->momentum : 1) * g;
            second[i] = 0.999 * second[i] + 0.001 * g * g;
            const double adam = first[i] / (1 - pow(o->momentum, step + 1)) /
                                (sqrt(second[i] / (1 - pow(0.999, step + 1))) + 1e-8);
            plain->weights[i] -= (float)(rate * (o->weight_decay * plain->weights[i] +
                                                 (o->kind == BR_ADAM ? adam : first[i])));
        }
        plain_statistics(t, br_model_tensor(plain, "norm.mean", NULL),
                         br_model_tensor(plain, "norm.variance", NULL));
    }
    if (br_train(t->compute, &(br_training){*o, ROWS, .epochs = STEPS}, &t->data,
                 &(br_member){.model = t->models[0]}, 1, NULL, err))
        return err->status;
    return compare(t, 0, 1, 1e-4, err);
}

static br_status check_optimisers(trial *t, br_error *err)
{
    static const br_optimiser optimisers[] = {
        {BR_ADAM, 0.05f, 0.9f, .weight_decay = 0.1f},
        {BR_ADAM, 0.05f, 0.5f, .schedule = BR_SCHEDULE_COSINE, .decay = 0.1f, .warmup = 0.4f},
        {BR_SGD, 0.2f, 0.9f, .schedule = BR_SCHEDULE_STEP, .decay = 0.1f, .decay_at = 0.5f},
        {BR_SGD, 0.2f, .weight_decay = 0.1f, .schedule = BR_SCHEDULE_INVERSE, .decay = 0.3f},
    };
    for (size_t i = 0; i < BR_COUNT(optimisers); i++)
        if (check_optimiser(t, &optimisers[i], err))
            return br_error_prefix(err, "optimiser %zu", i);
    return BR_OK;
}

static const br_training training = {{.rate = 0.02f}, .batch = 4, .epochs = 3};

/* Members of unlike seeds, rows and lengths, together and one by one. */
static br_status check_members(trial *t, br_error *err)
{
    static const size_t rows[] = {1, 3, 3, 5, 7, 8, 11};
    br_member members[MODELS];
    for (size_t i = 0; i < MODELS; i++)
        members[i] = (br_member){t->models[i], i % 3, i % 3 ? rows + i % 3 : NULL, 7 - i % 3};
    if (br_train(t->compute, &training, &t->data, members, 3, NULL, err))
        return err->status;
    t->data.inputs[0] = (br_column){BR_F32, t->wide_x};
    for (size_t i = 0; i < 3; i++)
        if (br_train(t->compute, &training, &t->data, &members[3 + i], 1, NULL, err) ||
            compare(t, i, 3 + i, 1e-5, err))
            return err->status;
    return compare(t, 0, 1, 1e-3, &(br_error){0}) ? BR_OK : br_fail(err, BR_DEVICE, "no change");
}

static br_status check_checkpoint(trial *t, br_error *err)
{
    float state[3 * MOST_WEIGHTS];
    br_trainer *a = NULL, *b = NULL;
    const bool failed =
        br_trainer_create(t->compute, &training, &t->data, &(br_member){.model = t->models[0]}, 1,
                          &a, err) ||
        br_trainer_create(t->compute, &training, &t->data, &(br_member){.model = t->models[1]}, 1,
                          &b, err) ||
        br_trainer_run(a, 4, NULL, err) || br_trainer_save(a, state, err) ||
        br_trainer_resume(b, br_trainer_step(a), state, br_trainer_state_size(a), err) ||
        br_trainer_run(a, SIZE_MAX, NULL, err) || br_trainer_run(b, SIZE_MAX, NULL, err);
    br_trainer_destroy(a);
    br_trainer_destroy(b);
    return failed ? err->status : compare(t, 0, 1, 0, err);
}

br_status conform_training(br_compute compute, br_error *err)
{
    static const struct {
        const char *name;
        br_status (*check)(trial *t, br_error *err);
        bool random;
    } checks[] = {
        {"optimisers", check_optimisers, false},
        {"members", check_members, true},
        {"checkpoint", check_checkpoint, true},
    };
    br_status status = BR_OK;
    for (size_t i = 0; i < BR_COUNT(checks) && !status; i++) {
        trial *t = br_arena_object(sizeof *t, err);
        if (!t)
            return err->status;
        t->compute = compute;
        if (set_up(t, checks[i].random, err) || checks[i].check(t, err))
            status = br_error_prefix(err, "%s", checks[i].name);
        for (size_t m = 0; m < MODELS; m++)
            br_model_destroy(t->models[m]);
        br_arena_free(&t->arena);
    }
    return status;
}
