#include "hil/sweep_score.h"

#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/rng.h"
#include "methods/lidar_frame.h"
#include "methods/sweeps/model.h"

#define ROUNDING_DB 1e-4

typedef struct {
    const br_sweep_scoring *scoring;
    const br_sweeps *set;
    br_sweep_score *score;
    br_method *method;
    br_code *columns; /* for each beam of the port, its place in a sweep */
    br_view view;
    br_lidar_frame lidar_frame;

    size_t row, probes;
    br_code *probed; /* [BR_MAX_PROBES] of this sample */
    float *seen;     /* [beams] what it read of a candidate; NaN if nothing */
} sweep_scorer;

/* A missed probe is weaker than the floor, and than a sweep's peak that is under the floor. */
static float power_at(const br_sweeps *set, size_t row, size_t beam, float peak)
{
    const float power = set->power[row * set->book.count + beam];
    return isnan(power) ? fminf(peak, 0) + BR_MISSED_DB : power;
}

/* A value has the recorded power and no phase, on a scale with the floor at the noise. */
static br_status sound(void *context, const br_beams *probes, br_cf *values, br_error *err)
{
    (void)err;
    sweep_scorer *self = context;
    for (size_t i = 0; i < probes->count; i++) {
        const br_code beam = self->columns[probes->index[BR_TX][i]];
        const float power = self->set->power[self->row * self->set->book.count + beam];
        values[i] = isnan(power) ? 0 : powf(10, (power - (float)self->scoring->method.pnr_db) / 20);
        self->probed[self->probes++] = beam;
    }
    self->score->rounds += probes->count > 0;
    return BR_OK;
}

static br_status check_model(const br_beam_model *model, const br_sweeps *set, br_error *err)
{
    br_sweep_book book;
    if (!model || !br_sweep_kind(model->kind))
        return BR_OK;
    if (br_sweep_model_book(model, &book, err))
        return err->status;
    return br_sweep_book_suits(&book, &set->book, err)
               ? br_error_prefix(err, "%s is for other beams", model->name)
               : BR_OK;
}

/* A built-in method with no model would choose any beam that it is offered, so it gets Set A. */
static br_status create_method(sweep_scorer *self, br_error *err)
{
    const br_sweep_book *book = &self->set->book;
    br_method_config config = self->scoring->method;
    const bool only_candidates = !config.model && br_method_find(NULL, config.name);
    size_t offered = 0;
    for (size_t beam = 0; beam < book->count; beam++)
        if (book->candidate[beam] || !only_candidates)
            self->columns[offered++] = (br_code)beam;
    config.array_setup = (br_array_setup){
        .geometry = {book->geometry, {1, 1, 0.5}}, .stored_beams = {offered}, .recorded = true};
    config.independent = !self->scoring->watches;
    config.lidar_frame = &self->lidar_frame;
    self->lidar_frame.view = &self->view;
    self->view = (br_view){BR_VIEW_NO_SCAN, .why = "sweeps hold no LIDAR scan"};
    if (check_model(config.model, self->set, err))
        return err->status;
    return br_method_create(&config, &self->method, err);
}

/* A method that gives no ranking has its choice first, and then the candidates that it probed. */
static size_t list_ranking(sweep_scorer *self, const br_choice *choice,
                           br_code ranking[BR_RANKED + 1])
{
    for (size_t i = 0; i < choice->ranked; i++)
        ranking[i] = self->columns[choice->ranking[i]];
    if (choice->ranked)
        return choice->ranked;
    const size_t beams = self->set->book.count, chosen = self->columns[*choice->beam.index[BR_TX]];
    size_t count = 0;
    for (size_t beam = 0; beam < beams; beam++)
        self->seen[beam] = NAN;
    for (size_t i = 0; i < self->probes; i++)
        self->seen[self->probed[i]] = power_at(self->set, self->row, self->probed[i], -INFINITY);
    self->seen[chosen] = INFINITY;
    for (size_t beam = 0; beam < beams; beam++)
        if (self->set->book.candidate[beam] && !isnan(self->seen[beam]))
            br_rank_insert(ranking, &count, beam, self->seen);
    return count;
}

static void judge(sweep_scorer *self, const br_choice *choice, size_t row)
{
    const br_sweeps *set = self->set;
    br_sweep_score *score = self->score;
    float peak = -INFINITY;
    const float *powers = set->power + row * set->book.count;
    for (size_t beam = 0; beam < set->book.count; beam++)
        peak = set->book.candidate[beam] && powers[beam] > peak ? powers[beam] : peak;
    if (isinf(peak)) /* every candidate was missed, so there is no right answer */
        return;
    br_code ranking[BR_RANKED + 1] = {0};
    const size_t ranked = list_ranking(self, choice, ranking);
    bool found = false;
    for (size_t k = 0; k < BR_RANKED; k++) {
        found |= k < ranked && power_at(set, row, ranking[k], peak) == peak;
        score->top[k] += found;
    }
    score->losses[score->samples] = peak - power_at(set, row, ranking[0], peak);
    score->loss_db += score->losses[score->samples++];
}

static br_status play(sweep_scorer *self, size_t row, br_error *err)
{
    const br_sweeps *set = self->set;
    br_sweep_score *score = self->score;
    const bool in_order = self->scoring->in_order;
    const double *position = set->position + 2 * row;
    self->row = row;
    self->probes = 0;
    self->view.has_pose = isfinite(position[0] + position[1]);
    self->view.pose = (br_pose){.x = position[0], .y = position[1]};
    if (!in_order || !br_sweeps_joined(set, row - 1, row))
        br_method_reset(self->method);
    br_choice choice;
    const int64_t began = br_clock_ns();
    if (br_method_step(self->method, &(br_probe_callback){sound, self}, in_order ? (double)row : 0,
                       &choice, err))
        return err->status;
    score->seconds_a_probe += br_seconds_since(began);
    score->probes += (double)self->probes;
    const size_t chosen = self->columns[*choice.beam.index[BR_TX]], width = score->most_probes;
    if (!set->book.candidate[chosen])
        return br_fail(err, BR_INPUT, "method %s chose beam %zu, which is no candidate",
                       self->scoring->method.name, chosen);
    for (size_t i = 0; score->choices && i <= width; i++)
        score->choices[row * (width + 1) + i] = i == width         ? (int64_t)chosen
                                                : i < self->probes ? self->probed[i]
                                                                   : -1;
    if (br_sweeps_joined(set, row, row + self->scoring->ahead))
        judge(self, &choice, row + self->scoring->ahead);
    return BR_OK;
}

static int rising(const void *a, const void *b)
{
    return (*(const float *)a > *(const float *)b) - (*(const float *)a < *(const float *)b);
}

static void finish(br_sweep_score *score, size_t sweeps)
{
    qsort(score->losses, score->samples, sizeof(float), rising);
    for (size_t k = 0; k < BR_RANKED; k++)
        score->top[k] /= (double)score->samples;
    score->loss_db /= (double)score->samples;
    score->within_1db = br_sweep_share_within(score, 1);
    score->seconds_a_probe /= fmax(score->probes, 1);
    score->probes /= (double)sweeps;
    score->rounds /= (double)sweeps;
}

/* Out of order the rows are shuffled, for a method with state that no reset reaches. */
static br_status play_all(sweep_scorer *self, const br_monitor *monitor, br_arena *arena,
                          br_error *err)
{
    const br_sweep_scoring *scoring = self->scoring;
    const size_t count = self->set->count;
    br_sweep_score *score = self->score;
    score->most_probes = br_max_size(br_method_budget(self->method).probes, scoring->method.probes);
    if (scoring->keep_choices && score->most_probes == BR_MAX_PROBES)
        return br_fail(err, BR_INPUT, "method %s has no budget; give --probes to save its choices",
                       scoring->method.name);
    size_t *order = BR_NEW(arena, size_t, count);
    score->losses = BR_NEW(arena, float, count);
    if (scoring->keep_choices)
        score->choices = br_arena_alloc(arena, count, (score->most_probes + 1) * sizeof(int64_t));
    if (br_arena_check(arena, err))
        return err->status;
    br_rng rng = br_rng_stream(scoring->method.seed, "sweep order");
    br_rng_permutation(&rng, order, count);
    for (size_t i = 0; i < count; i++)
        if ((i % 256 == 0 && br_progress(monitor, "scoring", i, count, err)) ||
            play(self, scoring->in_order ? i : order[i], err))
            return err->status;
    if (!score->samples && !scoring->ahead)
        return br_fail(err, BR_INPUT, "no sweep has the power of any candidate");
    if (!score->samples)
        return br_fail(err, BR_INPUT, "no group is long enough to look %zu samples ahead",
                       scoring->ahead);
    finish(score, count);
    return br_progress(monitor, "scoring", count, count, err);
}

br_status br_score_on_sweeps(const br_sweep_scoring *scoring, const br_sweeps *set,
                             const br_monitor *monitor, br_arena *arena, br_sweep_score *score,
                             br_error *err)
{
    *score = (br_sweep_score){0};
    sweep_scorer self = {scoring,
                         set,
                         score,
                         .columns = BR_NEW(arena, br_code, set->book.count),
                         .probed = BR_NEW(arena, br_code, BR_MAX_PROBES),
                         .seen = BR_NEW(arena, float, set->book.count)};
    const bool failed = br_arena_check(arena, err) || create_method(&self, err) ||
                        play_all(&self, monitor, arena, err);
    br_method_destroy(self.method);
    return failed ? err->status : BR_OK;
}

double br_sweep_loss_at(const br_sweep_score *score, double share)
{
    const double place = share * (double)(score->samples - 1), part = place - floor(place);
    return (1 - part) * score->losses[(size_t)place] + part * score->losses[(size_t)ceil(place)];
}

double br_sweep_share_within(const br_sweep_score *score, double loss_db)
{
    size_t count = 0;
    while (count < score->samples && score->losses[count] <= loss_db + ROUNDING_DB)
        count++;
    return (double)count / (double)score->samples;
}
