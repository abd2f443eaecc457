#include "tests/support/support.h"

#include "base/rng.h"
#include "nn/directions/directions.h"
#include "nn/gradient.h"
#include "nn/layers.h"

#define ROWS 3
#define MOST 4096

static const br_direction_grid grids[] = {{20, 1, 64, 1}, {3, 3, 16, 8}, {9, 2, 32, 4}};

static br_cd response(br_direction_grid grid, size_t direction, size_t element)
{
    const size_t row = element / grid.columns, grid_row = direction / grid.grid_columns;
    return cexp(2 * BR_PI * I *
                ((double)(direction % grid.grid_columns * (element % grid.columns)) /
                     (double)grid.grid_columns +
                 (double)(grid_row * row) / (double)grid.grid_rows));
}

static br_cd entry(const float *tensor, size_t count, size_t i)
{
    return tensor[i] + I * (double)tensor[count + i];
}

/* Runs a graph of one output on one row of random inputs, which are positive for the belief. */
static void run(br_graph *graph, size_t output, size_t belief, float inputs[][MOST], float *y)
{
    br_nn_output(graph, output);
    br_dataset data = {.rows = 1};
    br_rng rng = br_rng_stream(1, "inputs");
    for (size_t k = 0; k < graph->input_count; k++) {
        for (size_t i = 0; i < MOST; i++)
            inputs[k][i] = k == belief ? (float)br_rng_uniform(&rng) / 30 : br_rng_normal(&rng) / 3;
        data.inputs[k] = (br_column){BR_F32, inputs[k]};
    }
    br_model *model;
    assert_ok(br_model_create(graph, 1, &model, err));
    assert_ok(
        br_model_gradients((br_compute){0}, model, &data, &(br_gradients){.outputs = {y}}, err));
    br_model_destroy(model);
}

static void steering_matches_its_definition(void **state)
{
    (void)state;
    static br_graph graph;
    static float x[2][MOST], y[MOST];
    for (const br_direction_grid *grid = grids; grid < grids + BR_COUNT(grids); grid++) {
        const size_t n = grid->columns * grid->rows, g = grid->grid_columns * grid->grid_rows;
        graph = (br_graph){0};
        const size_t belief = br_nn_input(&graph, "belief", BR_SHAPE(g));
        run(&graph, br_nn_steer(&graph, *grid, belief, br_nn_input(&graph, "c", BR_SHAPE(2, 2, g))),
            0, x, y);
        for (size_t i = 0; i < 2 * n; i++) {
            br_cd sum = 0;
            for (size_t d = 0; d < g; d++)
                sum +=
                    x[0][d] * entry(x[1], 2 * g, i / n * g + d) * conj(response(*grid, d, i % n));
            assert_near(cabs(entry(y, 2 * n, i) - sum), 0, 1e-5);
        }
    }
}

/* With two probes the covariance has a closed inverse. */
static void evidence_matches_its_definition(void **state)
{
    (void)state;
    static br_graph graph;
    static float x[3][MOST], y[MOST];
    for (const br_direction_grid *grid = grids; grid < grids + BR_COUNT(grids); grid++) {
        const size_t n = grid->columns * grid->rows, g = grid->grid_columns * grid->grid_rows;
        graph = (br_graph){0};
        const size_t probes = br_nn_input(&graph, "probes", BR_SHAPE(2, 2, n));
        const size_t values = br_nn_input(&graph, "values", BR_SHAPE(2, 2));
        run(&graph,
            br_nn_evidence(&graph, *grid, probes, values,
                           br_nn_input(&graph, "belief", BR_SHAPE(g)), 0.098f, 0.5f),
            2, x, y);
        br_cd atom[128][2] = {0}, c[2][2] = {{0.1, 0}, {0, 0.1}};
        for (size_t d = 0; d < g; d++) {
            for (size_t i = 0; i < 2 * n; i++)
                atom[d][i / n] += entry(x[0], 2 * n, i) * response(*grid, d, i % n);
            for (size_t i = 0; i < 4; i++)
                c[i / 2][i % 2] +=
                    (0.05 / (double)g + 0.5 * x[2][d]) * atom[d][i / 2] * conj(atom[d][i % 2]);
        }
        const br_cd det = c[0][0] * c[1][1] - c[0][1] * c[1][0];
        for (size_t d = 0; d < g; d++) {
            const br_cd u[] = {(c[1][1] * atom[d][0] - c[0][1] * atom[d][1]) / det,
                               (c[0][0] * atom[d][1] - c[1][0] * atom[d][0]) / det};
            const br_cd matched = conj(u[0]) * entry(x[1], 2, 0) + conj(u[1]) * entry(x[1], 2, 1);
            const double seen = creal(conj(u[0]) * atom[d][0] + conj(u[1]) * atom[d][1]);
            assert_near(cabs(entry(y + BR_EVIDENCE_FEATURES * g, g, d) - conj(matched)), 0, 1e-4);
            assert_near(y[2 * g + d], 0.5 * log(1 + seen) - 1, 1e-4);
        }
    }
}

static void the_argument_matches_libm(void **state)
{
    (void)state;
    static br_graph graph;
    static float x[1][MOST], y[MOST];
    run(&graph, br_nn_argument(&graph, br_nn_input(&graph, "x", BR_SHAPE(2, 500))), 1, x, y);
    for (size_t i = 0; i < 500; i++)
        assert_near(y[i], carg(entry(x[0], 500, i)), 2e-5);
}

/* Every input of the three layers, shared and not, lies between some parameter and the loss. */
static void build_two_rounds(br_graph *graph, br_direction_grid grid)
{
    const size_t n = grid.columns * grid.rows, g = grid.grid_columns * grid.grid_rows;
    const size_t channel = br_nn_input(graph, "channel", BR_SHAPE(2, n));
    size_t probes = br_nn_parameter(graph, "probes", BR_SHAPE(2, 3, n), 0, 0.3f);
    size_t belief = br_nn_softmax(graph, br_nn_parameter(graph, "prior", BR_SHAPE(g), 0, 1)),
           evidence = 0;
    for (int round = 0; round < 2; round++) {
        if (round) {
            const size_t codes = br_nn_parameter(graph, "codes", BR_SHAPE(2, 3, g), 0, 1);
            probes = br_nn_phasor(
                graph, br_nn_argument(graph, br_nn_steer(graph, grid, belief, codes)), 0, 0.2f);
        }
        evidence = br_nn_evidence(graph, grid, probes,
                                  br_nn_complex_product(graph, NULL, probes, channel, false),
                                  belief, 0.1f, 0.7f);
        belief = br_nn_dense(graph, NULL, br_nn_transpose(graph, evidence, (size_t[]){1, 0}), 1);
        belief = br_nn_softmax(graph, br_nn_flatten(graph, belief));
    }
    const size_t matched = br_nn_reshape(
        graph, br_nn_slice(graph, evidence, 0, BR_EVIDENCE_FEATURES, 2), BR_SHAPE(2, 1, g));
    const size_t weights =
        br_nn_reshape(graph, br_nn_steer(graph, grid, belief, matched), BR_SHAPE(2, n));
    br_nn_minimise(graph, br_nn_rate_loss(graph, channel, weights, 1, 10), 1);
}

static double loss_at(br_model *model, const br_dataset *data, float *weight, float value)
{
    const float before = *weight;
    br_gradients job = {0};
    *weight = value;
    assert_ok(br_model_gradients((br_compute){0}, model, data, &job, err));
    *weight = before;
    return job.loss;
}

static void gradients_agree_with_finite_differences(void **state)
{
    (void)state;
    static br_graph graph;
    static float channels[MOST], gradients[MOST];
    br_rng rng = br_rng_stream(2, "channels");
    br_rng_normals(&rng, channels, MOST);
    const br_dataset data = {ROWS, {{BR_F32, channels}}};
    for (size_t k = 0; k < 2; k++) {
        graph = (br_graph){0};
        build_two_rounds(&graph, grids[k]);
        br_model *model;
        assert_ok(br_model_create(&graph, 1, &model, err));
        assert_ok(br_model_gradients((br_compute){0}, model, &data,
                                     &(br_gradients){.weight_gradients = gradients}, err));
        for (size_t node = 0; node < graph.count; node++) {
            br_weight_tensor tensors[BR_NODE_TENSORS];
            if (!br_graph_tensors(&graph, node, tensors))
                continue;
            double error = 0, size = 0;
            const size_t count = br_shape_size(tensors[0].shape);
            for (size_t i = 0; i < count; i += 1 + count / 16) {
                float *w = model->weights + tensors[0].offset + i;
                const float step = 1e-3f;
                const double slope =
                    (loss_at(model, &data, w, *w + step) - loss_at(model, &data, w, *w - step)) /
                    (2 * step);
                error += pow(slope - gradients[tensors[0].offset + i], 2);
                size += slope * slope;
            }
            assert_between(sqrt(error / size), 0, 0.02);
        }
        br_model_destroy(model);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(steering_matches_its_definition),
        cmocka_unit_test(evidence_matches_its_definition),
        cmocka_unit_test(the_argument_matches_libm),
        cmocka_unit_test(gradients_agree_with_finite_differences),
    };
    return run_tests_in(tests);
}
