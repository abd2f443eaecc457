#include "methods/lidar/score.h"

#include "methods/lidar/kind.h"
#include "nn/choice.h"
#include "nn/predictor.h"

#define BATCH 64

br_status br_test_set_prepare(const br_selector_metadata *metadata, const br_labelled_set *set,
                              br_k_rule rule, br_compute compute, br_arena *arena,
                              br_test_set *test_set, br_error *err)
{
    *test_set = (br_test_set){*metadata, set, rule, compute, .inputs.rows = set->count};
    test_set->logits = BR_NEW(arena, float, br_coverage_pairs(&set->coverage) * set->count);
    if (br_arena_check(arena, err))
        return err->status;
    return br_selector_feed(metadata, set, compute.pool, arena, test_set->inputs.inputs, err);
}

br_status br_test_set_predict(const br_test_set *test_set, const br_model *network, br_error *err)
{
    const br_graph *graph = &network->graph;
    const br_work work = {graph, false, test_set->inputs.rows, 1, 1};
    br_model *alone = NULL;
    br_predictor *predictor = NULL;
    const bool failed = (!network->external && br_model_extract(network, graph->inputs, 1,
                                                                graph->outputs, 1, &alone, err)) ||
                        br_predictor_create(br_compute_for(test_set->compute, work),
                                            alone ? alone : network, BATCH, &predictor, err) ||
                        br_predict(predictor, &test_set->inputs, &test_set->logits, err);
    br_predictor_destroy(predictor);
    br_model_destroy(alone);
    return failed ? err->status : BR_OK;
}

/* Adds to the sums, and returns the rate of the best pair. */
static double add_sample(const br_test_set *test_set, size_t row, const br_ranking *ranking,
                         br_top_k *sums)
{
    const br_labelled_set *set = test_set->set;
    const float *gains = set->gains ? set->gains + row * br_coverage_pairs(&set->coverage) : NULL;
    const size_t chosen = br_min_size(ranking->chosen, test_set->rule.most);
    bool found = false;
    double rate = gains ? 0 : NAN;
    for (size_t k = 1; k <= BR_MOST_K; k++) {
        const uint32_t pair = ranking->pairs[br_min_size(k, ranking->count) - 1];
        found |= pair == (uint32_t)set->best[row];
        rate = gains ? fmax(rate, log1p((double)gains[pair])) : rate;
        sums->accuracy[k] += found;
        sums->throughput[k] += rate;
        sums->accuracy[0] += k == chosen && found;
        sums->throughput[0] += k == chosen ? rate : 0;
    }
    sums->samples++;
    sums->mean_chosen += (double)chosen;
    return gains ? log1p((double)gains[set->best[row]]) : NAN;
}

br_status br_test_set_score(const br_test_set *test_set, br_selector_score *score, br_error *err)
{
    const br_labelled_set *set = test_set->set;
    br_rank_function *rank = br_selector_ops_of(&test_set->metadata)->rank;
    double best_rate[BR_SAMPLE_GROUPS] = {0};
    *score = (br_selector_score){0};
    for (size_t row = 0; row < set->count; row++) {
        uint32_t pairs[BR_MOST_K];
        float probability[BR_MOST_K];
        br_ranking ranking;
        if (rank(&test_set->metadata, test_set->logits + row * br_coverage_pairs(&set->coverage),
                 BR_MOST_K, test_set->rule.confidence, pairs, probability, &ranking, err))
            return br_error_prefix(err, "sample %zu", row);
        best_rate[BR_ALL_SAMPLES] +=
            add_sample(test_set, row, &ranking, &score->group[BR_ALL_SAMPLES]);
        const br_sample_group own = set->los[row] ? BR_LOS_SAMPLES : BR_NLOS_SAMPLES;
        if (set->los[row] >= 0)
            best_rate[own] += add_sample(test_set, row, &ranking, &score->group[own]);
    }
    for (br_sample_group g = 0; g < BR_SAMPLE_GROUPS; g++) {
        br_top_k *top = &score->group[g];
        const double samples = top->samples ? (double)top->samples : NAN;
        top->mean_chosen /= samples;
        for (size_t k = 0; k <= BR_MOST_K; k++) {
            top->accuracy[k] /= samples;
            top->throughput[k] /= top->samples ? best_rate[g] : NAN;
        }
    }
    return BR_OK;
}

br_status br_selector_test(const br_beam_model *model, const br_labelled_set *set, br_k_rule rule,
                           br_compute compute, br_selector_score *score, br_error *err)
{
    br_selector_metadata metadata;
    if (br_selector_metadata_read(model, &metadata, err))
        return err->status;
    br_arena arena = {0};
    br_test_set test_set;
    const bool failed =
        br_test_set_prepare(&metadata, set, rule, compute, &arena, &test_set, err) ||
        br_test_set_predict(&test_set, model->network, err) ||
        br_test_set_score(&test_set, score, err);
    br_arena_free(&arena);
    return failed ? br_error_prefix(err, "%s", model->name) : BR_OK;
}
