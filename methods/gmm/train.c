/* Trains a mixture from measured sweeps, from simulated ones, or from both. With both, the
 * simulation uses patterns that were fitted to the measurements. */
#include <stdlib.h>
#include <string.h>

#include "base/stats.h"
#include "formats/json.h"
#include "methods/gmm/mixture.h"
#include "methods/gmm/patterns.h"

#define USUAL_COMPONENTS 1024
#define SIMULATED_MEMBERS 50 /* sweeps for each component */
#define SIMULATED_LEVEL_DB 2
#define MOST_VECTORS 40000 /* of measured sweeps; more are thinned */

typedef struct {
    br_arena arena;
    const br_sweep_recipe *recipe;
    br_sweep_book book;
    br_mixture mixture;
    br_rng rng;
    float *sweeps; /* [measured][beams] with a value for each missed probe */
    br_patterns *patterns;
} mixture_trainer;

static int rising(const void *a, const void *b)
{
    return (*(const float *)a > *(const float *)b) - (*(const float *)a < *(const float *)b);
}

/* A receiver that misses probes does so near its weakest readings, whatever the source states. */
static br_status find_floor(mixture_trainer *self, br_error *err)
{
    const br_sweeps *set = self->recipe->measured;
    const size_t all = set->count * set->book.count, stride = all / 100000 * 2 + 1;
    float *values = BR_NEW(&self->arena, float, all / stride + 1);
    if (br_arena_check(&self->arena, err))
        return err->status;
    size_t count = 0, missed = 0;
    for (size_t i = 0; i < all; i += stride)
        if (isnan(set->power[i]))
            missed++;
        else
            values[count++] = set->power[i];
    if (!count)
        return br_fail(err, BR_INPUT, "every probe of the sweeps was missed");
    qsort(values, count, sizeof *values, rising);
    self->mixture.floor_db =
        missed > count / 1000 || self->recipe->codebook ? values[count / 32] : values[0] - 3;
    return BR_OK;
}

static br_status fill_missed(mixture_trainer *self, br_error *err)
{
    const br_sweeps *set = self->recipe->measured;
    const size_t beams = self->book.count;
    self->sweeps = BR_NEW(&self->arena, float, set->count *beams);
    if (br_arena_check(&self->arena, err))
        return err->status;
    for (size_t i = 0; i < set->count * beams; i++) {
        const float power = set->power[i / beams * set->book.count + i % beams];
        self->sweeps[i] = !isnan(power)
                              ? power
                              : self->mixture.floor_db - 1 - 2 * fabsf(br_rng_normal(&self->rng));
    }
    return BR_OK;
}

/* How far the level of a new group may lie from the others'. Few groups say little of that. */
static float level_deviation(const mixture_trainer *self)
{
    const br_sweeps *set = self->recipe->measured;
    const size_t beams = self->book.count;
    br_tally groups = {0}, group = {0};
    for (size_t row = 0; row < set->count; row++) {
        for (size_t beam = 0; beam < beams; beam++)
            br_tally_add(&group, self->sweeps[row * beams + beam]);
        if (!br_sweeps_joined(set, row, row + 1)) {
            br_tally_add(&groups, group.mean);
            group = (br_tally){0};
        }
    }
    const double count = (double)groups.count;
    return (float)sqrt(groups.squares / count + 6 * 6 / (count * count));
}

/* The sample `lag` before this one, or else its group's first. */
static size_t earlier_row(const br_sweeps *set, size_t row, size_t lag)
{
    while (!br_sweeps_joined(set, row - lag, row))
        lag--;
    return row - lag;
}

/* Gives positions, and their changes, a spread like that of powers in dB. */
static br_status scale_positions(mixture_trainer *self, br_error *err)
{
    const br_sweeps *set = self->recipe->measured;
    br_tally places[2] = {{0}}, moves = {0};
    for (size_t row = 0; row < set->count; row++) {
        const double *now = set->position + 2 * row;
        const double *before = set->position + 2 * earlier_row(set, row, 1);
        if (!isfinite(now[0] + now[1] + before[0] + before[1]))
            continue;
        br_tally_add(&places[0], now[0]);
        br_tally_add(&places[1], now[1]);
        br_tally_add(&moves, hypot(now[0] - before[0], now[1] - before[1]));
    }
    if (!moves.count)
        return br_fail(err, BR_INPUT, "the sweeps have no positions");
    const double spread = sqrt((places[0].squares + places[1].squares) / (double)moves.count);
    self->mixture.centre[0] = places[0].mean;
    self->mixture.centre[1] = places[1].mean;
    self->mixture.scale[0] = 20 / fmax(spread, 0.01);
    self->mixture.scale[1] = 5 / fmax(moves.mean, 0.01);
    return BR_OK;
}

/* A group's first sample takes the velocity of its second. `pace` scales the velocity. */
static void place_row(const mixture_trainer *self, size_t row, double pace, float place[4])
{
    const br_sweeps *set = self->recipe->measured;
    const size_t from = earlier_row(set, row, BR_VELOCITY_SPAN);
    const size_t to = from == row && br_sweeps_joined(set, row, row + 1) ? row + 1 : row;
    br_mixture_place(&self->mixture, set->position + 2 * row, set->position + 2 * from,
                     set->position + 2 * to, fmax((double)(to - from), 1) / pace, place);
}

/* The later sweep is that of `later` samples on. Where that is not the layout's number, the vector
 * stands for a faster or slower user. False if the sample lacks that sweep or its position. */
static bool make_vector(const mixture_trainer *self, size_t row, size_t later, float *vector)
{
    const br_sweeps *set = self->recipe->measured;
    const br_mixture_layout layout = self->mixture.layout;
    const size_t beams = layout.beams, bytes = beams * sizeof(float),
                 powers = br_layout_powers(layout);
    if (!br_sweeps_joined(set, row, row + later))
        return false;
    memcpy(vector, self->sweeps + row * beams, bytes);
    memcpy(vector + br_layout_target(layout), self->sweeps + (row + later) * beams, bytes);
    for (size_t lag = 1; lag <= layout.history; lag++)
        memcpy(vector + br_layout_earlier(layout, lag),
               self->sweeps + earlier_row(set, row, lag) * beams, bytes);
    float place[4];
    place_row(self, row, layout.ahead ? (double)later / (double)layout.ahead : 1, place);
    memcpy(vector + powers, place, (br_layout_size(layout) - powers) * sizeof(float));
    return !layout.position ||
           fabsf(place[0]) + fabsf(place[1]) + fabsf(place[2]) + fabsf(place[3]) < 1e3f;
}

/* A later sweep is less certain than the present one, so its components take more samples. */
static br_status add_measured(mixture_trainer *self, size_t components, float share, br_error *err)
{
    const br_mixture_layout layout = self->mixture.layout;
    const size_t leeway = layout.position && !layout.history ? (layout.ahead + 1) / 3 : 0;
    const size_t paces = leeway ? 3 : 1;
    const size_t rows = self->recipe->measured->count, stride = paces * rows / MOST_VECTORS + 1;
    const size_t size = br_layout_size(layout);
    float *vectors = BR_NEW(&self->arena, float, paces *(rows / stride + 1) * size);
    if (br_arena_check(&self->arena, err))
        return err->status;
    size_t count = 0;
    for (size_t row = 0; row < rows; row += stride)
        for (size_t pace = 0; pace < paces; pace++)
            count += make_vector(self, row, layout.ahead - leeway + pace * leeway,
                                 vectors + count * size);
    if (!count)
        return br_fail(err, BR_INPUT, "no group is long enough to look %zu samples ahead",
                       self->recipe->ahead);
    const size_t members = layout.ahead ? 7 * paces : 6,
                 neighbours = layout.ahead ? 28 * paces : 20;
    const br_mixture_samples samples = {vectors,    count, components,           members,
                                        neighbours, share, level_deviation(self)};
    return br_mixture_add(&self->mixture, &samples, br_rng_fork(self->rng, 0), self->recipe, err);
}

static br_status add_simulated(mixture_trainer *self, bool turned, size_t components, float share,
                               br_error *err)
{
    const size_t beams = self->book.count, count = components * SIMULATED_MEMBERS;
    float *sweeps = BR_NEW(&self->arena, float, count *beams);
    if (br_arena_check(&self->arena, err) ||
        br_patterns_simulate(self->patterns, turned, self->recipe->pnr_db,
                             br_rng_fork(self->rng, 1 + turned), count, sweeps, err))
        return err->status;
    for (size_t i = 0; i < count * beams; i++)
        sweeps[i] += self->mixture.floor_db;
    const br_mixture_samples samples = {sweeps,
                                        count,
                                        components,
                                        SIMULATED_MEMBERS,
                                        2 * SIMULATED_MEMBERS,
                                        share,
                                        self->sweeps ? level_deviation(self) : SIMULATED_LEVEL_DB};
    return br_mixture_add(&self->mixture, &samples, br_rng_fork(self->rng, 3 + turned),
                          self->recipe, err);
}

static br_status fit_patterns(mixture_trainer *self, br_error *err)
{
    const size_t count = self->recipe->measured->count;
    for (size_t i = 0; i < count * self->book.count; i++)
        self->sweeps[i] -= self->mixture.floor_db;
    return br_patterns_fit(self->patterns, self->sweeps, count, br_rng_fork(self->rng, 5), err);
}

/* An even choice of the components of the model that is tuned. */
static void keep_components(br_mixture *mixture, const br_mixture *old, size_t count, float share)
{
    const size_t size = br_layout_size(old->layout), bytes = size * sizeof(float);
    float total = 0;
    for (size_t i = 0; i < count; i++)
        total += old->share[i * old->count / count];
    for (size_t i = 0; i < count; i++) {
        const size_t from = i * old->count / count, to = mixture->count++;
        mixture->share[to] = fmaxf(share * old->share[from] / total, 1e-9f);
        mixture->level[to] = old->level[from];
        memcpy(mixture->mean + to * size, old->mean + from * size, bytes);
        memcpy(mixture->noise + to * size, old->noise + from * size, bytes);
        memcpy(mixture->factors + to * size * BR_MIXTURE_RANK,
               old->factors + from * size * BR_MIXTURE_RANK, BR_MIXTURE_RANK * bytes);
    }
}

/* A simulated start is simulated again with the fitted patterns; what was measured is kept. */
static br_status prepare(mixture_trainer *self, size_t components, br_mixture *old, br_error *err)
{
    const br_sweep_recipe *recipe = self->recipe;
    if (recipe->codebook && (recipe->history || recipe->ahead || recipe->position))
        return br_fail(err, BR_INPUT,
                       "history, looking ahead and position are learned from measured sweeps "
                       "alone; leave the codebook out");
    if (recipe->start && br_json_number(recipe->start->training, "measured_sweeps", 0) > 0 &&
        br_mixture_of(recipe->start, old, err))
        return err->status;
    if (old->count)
        self->mixture = *old;
    self->mixture.count = 0;
    br_mixture_allocate(&self->mixture, components, &self->arena);
    if (!old->count && recipe->measured &&
        (find_floor(self, err) || (recipe->position && scale_positions(self, err))))
        return err->status;
    if (recipe->codebook && br_patterns_create(&self->book, &self->patterns, err))
        return err->status;
    return recipe->measured ? fill_missed(self, err) : br_arena_check(&self->arena, err);
}

static br_status build(mixture_trainer *self, br_error *err)
{
    const br_sweep_recipe *recipe = self->recipe;
    const size_t components = recipe->components ? recipe->components : USUAL_COMPONENTS;
    br_mixture old = {0}, *mixture = &self->mixture;
    if (prepare(self, components, &old, err))
        return err->status;
    if (!recipe->measured)
        return add_simulated(self, false, components, 1, err);
    keep_components(mixture, &old, br_min_size(old.count, components / 2), 0.5f);
    const size_t room = components - mixture->count;
    if (!recipe->codebook)
        return add_measured(self, room, 1, err);
    const float sweeps = (float)recipe->measured->count;
    if (add_measured(self, room / 8, 0.12f * sweeps / (sweeps + 200), err) ||
        fit_patterns(self, err) || add_simulated(self, true, room * 7 / 16, 0.55f, err))
        return err->status;
    return add_simulated(self, false, components - mixture->count, 0.4f, err);
}

br_status br_mixture_train(const br_sweep_recipe *recipe, br_beam_model *model, br_error *err)
{
    mixture_trainer self = {.recipe = recipe, .rng = br_rng_stream(recipe->seed, "mixture")};
    bool failed = br_sweep_model_book(model, &self.book, err);
    self.mixture.layout =
        (br_mixture_layout){self.book.count, recipe->history, recipe->ahead, recipe->position};
    failed = failed || build(&self, err) || br_mixture_store(&self.mixture, model, err);
    br_patterns_destroy(self.patterns);
    br_arena_free(&self.arena);
    return failed ? err->status : BR_OK;
}
