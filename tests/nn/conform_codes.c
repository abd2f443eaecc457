#include "base/arena.h"
#include "base/numeric.h"
#include "base/rng.h"
#include "nn/layers.h"
#include "nn/predictor.h"
#include "tests/nn/conformance.h"

typedef struct {
    br_arena arena;
    br_graph graph;
    br_model *model;
    br_predictor *predictor;
    br_code_table table;
    br_code *sectors;
    float *weights;
} trial;

/* Any table will do. The phases lie at their sectors' centres, where rounding cannot move them. */
static br_status draw(trial *t, br_error *err)
{
    const size_t n = t->table.elements, entries = t->table.stride ? n : 1;
    t->table.entries = BR_NEW(&t->arena, br_element_codes, entries);
    t->sectors = BR_NEW(&t->arena, br_code, n);
    t->weights = BR_NEW(&t->arena, float, 2 * n);
    if (br_arena_check(&t->arena, err))
        return err->status;
    br_rng rng = br_rng_stream(n, "codes");
    uint16_t *words = (uint16_t *)t->table.entries;
    for (size_t i = 0; i < entries * sizeof(br_element_codes) / sizeof *words; i++)
        words[i] = (uint16_t)br_rng_below(&rng, 1 << 16);
    for (size_t e = 0; e < n; e++) {
        t->sectors[e] = (br_code)br_rng_below(&rng, BR_SECTORS);
        const br_cf weight = (float)(0.1 + br_rng_uniform(&rng)) *
                             br_phasor(2 * BR_PI * (t->sectors[e] + 0.5) / BR_SECTORS);
        t->weights[e] = crealf(weight), t->weights[n + e] = cimagf(weight);
    }
    return BR_OK;
}

static size_t best_turn(const trial *t)
{
    const size_t n = t->table.elements;
    size_t best = 0;
    double gains[BR_CODE_TURNS] = {0};
    for (size_t turn = 0; turn < BR_CODE_TURNS; turn++) {
        for (size_t e = 0; e < n; e++)
            gains[turn] += hypotf(t->weights[e], t->weights[n + e]) *
                           (double)br_code_reach(t->table, e, t->sectors[e])[turn];
        best = gains[turn] > gains[best] ? turn : best;
    }
    return best;
}

static br_status check(trial *t, br_compute compute, br_error *err)
{
    const size_t x = br_nn_input(&t->graph, NULL, BR_SHAPE(2, t->table.elements));
    br_nn_output(&t->graph, br_nn_affine(&t->graph, x, 2, 0));
    const br_code *codes;
    if (draw(t, err) || br_model_create(&t->graph, 1, &t->model, err) ||
        br_predictor_create(compute, t->model, 1, &t->predictor, err) ||
        br_predictor_steer(t->predictor, &t->table, &codes, err) ||
        br_predict(t->predictor, &(br_dataset){1, {{BR_F32, t->weights}}}, (float *[]){NULL}, err))
        return err->status;
    if (!codes)
        return br_fail(err, BR_DEVICE, "this back end leaves the codes to the host");
    const size_t turn = best_turn(t);
    for (size_t e = 0; e < t->table.elements; e++)
        if (codes[e] != br_code_at(t->table, e, t->sectors[e], turn))
            return br_fail(err, BR_DEVICE, "element %zu of %zu has the wrong code", e,
                           t->table.elements);
    return BR_OK;
}

br_status conform_codes(br_compute compute, br_error *err)
{
    static const br_code_table tables[] = {
        {3, 1, NULL}, {64, 0, NULL}, {600, 1, NULL}, {4096, 0, NULL}};
    br_status status = BR_OK;
    for (size_t i = 0; i < BR_COUNT(tables) && !status; i++) {
        trial *t = br_arena_object(sizeof *t, err);
        if (!t)
            return err->status;
        t->table = tables[i];
        status = check(t, compute, err);
        br_predictor_destroy(t->predictor);
        br_model_destroy(t->model);
        br_arena_free(&t->arena);
    }
    return status;
}
