/* Nominal patterns, and sweeps simulated from patterns. */
#include "methods/gmm/patterns.h"

#include "base/fast_math.h"
#include "base/vector.h"

#define NOMINAL_ERROR 0.22f /* about 1 dB and 11 degrees */
#define CLUSTER_RAYS 6
#define ERROR_DRAWS 1024
#define MOST_DIRECTIONS 4096

double br_patterns_along(const br_patterns *patterns, size_t direction, size_t axis)
{
    const size_t place = axis ? direction / patterns->grid[0] : direction % patterns->grid[0];
    return (double)(2 * place + 1) / (double)patterns->grid[axis] - 1;
}

static size_t grid_points(size_t elements, double spacing, bool line)
{
    const double points = 2 * spacing * (double)elements * (line ? 16 : 6);
    return elements == 1 ? 1 : (size_t)br_clamp(points, 16, line ? MOST_DIRECTIONS : 96);
}

br_status br_patterns_create(const br_sweep_book *book, br_patterns **out, br_error *err)
{
    br_patterns *self = *out = br_arena_object(sizeof *self, err);
    if (!self)
        return err->status;
    const br_geometry array = book->geometry;
    const size_t n = br_elements(array);
    const bool line = array.columns == 1 || array.rows == 1;
    self->book = *book;
    self->error = NOMINAL_ERROR;
    self->grid[0] = grid_points(array.columns, array.spacing, line);
    self->grid[1] = grid_points(array.rows, array.spacing, line);
    self->directions = self->grid[0] * self->grid[1];
    self->field = BR_NEW(&self->arena, br_cf, self->directions * book->count);
    br_cf *ray = BR_NEW(&self->arena, br_cf, n);
    if (br_arena_check(&self->arena, err))
        return err->status;
    for (size_t d = 0; d < self->directions; d++) {
        br_array_response(array, br_patterns_along(self, d, 0), br_patterns_along(self, d, 1), ray);
        for (size_t beam = 0; beam < book->count; beam++)
            self->field[d * book->count + beam] =
                br_dot(book->weights + beam * n, ray, n) / sqrtf((float)n);
    }
    return BR_OK;
}

void br_patterns_destroy(br_patterns *patterns)
{
    if (patterns)
        br_arena_free(&patterns->arena);
}

typedef struct {
    const br_patterns *patterns;
    float *cumulative[2]; /* [directions] odds of the strongest path, and of the others */
    br_cf *errors;        /* [ERROR_DRAWS][beams] fields of unit errors in the elements */
    br_cf *sum;           /* [beams] */
    float *power, *jitter;
} sweep_simulator;

/* The strongest path mostly lies where the candidates point. */
static void weigh_directions(sweep_simulator *self)
{
    const br_patterns *patterns = self->patterns;
    const br_sweep_book *book = &patterns->book;
    float *cover = self->cumulative[0], most = 0, totals[2] = {0, 0};
    for (size_t d = 0; d < patterns->directions; d++) {
        for (size_t beam = 0; beam < book->count; beam++)
            if (book->candidate[beam])
                cover[d] = fmaxf(cover[d], br_power(patterns->field[d * book->count + beam]));
        most = fmaxf(most, cover[d]);
    }
    const float covered = most * (patterns->grid[0] > 1 && patterns->grid[1] > 1 ? 0.15f : 0.35f);
    for (size_t d = 0; d < patterns->directions; d++) {
        const bool real =
            hypot(br_patterns_along(patterns, d, 0), br_patterns_along(patterns, d, 1)) < 1;
        const float odds = cover[d] >= covered ? 1 : cover[d] >= covered / 4 ? 0.3f : 0.01f;
        self->cumulative[0][d] = totals[0] += real ? odds : 0;
        self->cumulative[1][d] = totals[1] += real ? fmaxf(odds, 0.35f) : 0;
    }
}

static size_t draw_direction(const sweep_simulator *self, bool weaker, br_rng *rng)
{
    const float *cumulative = self->cumulative[weaker];
    size_t low = 0, high = self->patterns->directions - 1;
    const double drawn = br_rng_uniform(rng) * cumulative[high];
    while (low < high) {
        const size_t middle = (low + high) / 2;
        if (cumulative[middle] > drawn)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

static float draw_between(double low, double high, br_rng *rng)
{
    return (float)(low + (high - low) * br_rng_uniform(rng));
}

static float from_db(float db)
{
    return expf(0.23025851f * db);
}

/* A direction beside another along y, with this deviation in the sine of the angle. */
static size_t draw_beside(const br_patterns *patterns, size_t direction, double deviation,
                          br_rng *rng)
{
    const size_t columns = patterns->grid[0], column = direction % columns;
    const double drawn = (double)column + deviation * (double)columns / 2 * br_rng_normal(rng);
    return direction - column + (size_t)br_clamp(round(drawn), 0, (double)columns - 1);
}

/* Most reflectors stand near the direct path, so their rays arrive near it. */
static br_sweep_paths draw_paths(const sweep_simulator *self, float peak_db, br_rng *rng)
{
    const br_patterns *patterns = self->patterns;
    const double kind = br_rng_uniform(rng);
    br_sweep_paths paths = {.count = kind < 0.4f ? 1 : kind < 0.85f ? 2 : 3};
    paths.power[0] = patterns->fitted
                         ? patterns->paths[br_rng_below(rng, patterns->fitted)].power[0]
                         : from_db(peak_db - 6 + 3.8f * br_rng_normal(rng));
    for (size_t p = 0; p < paths.count; p++) {
        paths.direction[p] = p && br_rng_uniform(rng) < 0.6
                                 ? draw_beside(patterns, paths.direction[0], 0.22, rng)
                                 : draw_direction(self, p > 0, rng);
        if (p)
            paths.power[p] = paths.power[0] * from_db(draw_between(-14, 0, rng));
    }
    return paths;
}

/* Turns the array about z. A path that then comes from behind is lost. */
static br_sweep_paths turn_paths(const sweep_simulator *self, br_rng *rng)
{
    const br_patterns *patterns = self->patterns;
    const br_sweep_paths *seen = &patterns->paths[br_rng_below(rng, patterns->fitted)];
    const size_t columns = patterns->grid[0];
    br_sweep_paths paths = {1, {draw_direction(self, false, rng)}, {seen->power[0]}};
    const double turn = asin(br_patterns_along(patterns, paths.direction[0], 0)) -
                        asin(br_patterns_along(patterns, seen->direction[0], 0));
    for (size_t p = 1; p < seen->count; p++) {
        const double angle = asin(br_patterns_along(patterns, seen->direction[p], 0)) + turn;
        if (fabs(angle) >= BR_PI / 2)
            continue;
        const size_t column = (size_t)((sin(angle) + 1) / 2 * (double)columns);
        paths.direction[paths.count] =
            seen->direction[p] / columns * columns + br_min_size(column, columns - 1);
        paths.power[paths.count++] = seen->power[p] * from_db(2 * br_rng_normal(rng));
    }
    return paths;
}

static inline void add_ray(sweep_simulator *self, size_t beam, br_cf value)
{
    self->sum[beam] += value;
    self->power[beam] += br_power(value);
}

/* A reflection is a cluster: weaker rays arrive within a few degrees of the specular one. */
BR_VECTORIZED static void add_cluster(sweep_simulator *self, size_t direction, float power,
                                      br_rng *rng)
{
    const br_patterns *patterns = self->patterns;
    const size_t beams = patterns->book.count;
    const float spread = draw_between(0.017, 0.094, rng);
    const float amplitude = sqrtf(power * draw_between(0, 1.2, rng) / CLUSTER_RAYS);
    for (size_t ray = 0; ray < CLUSTER_RAYS; ray++) {
        const br_cf *field =
            patterns->field + draw_beside(patterns, direction, spread, rng) * beams;
        const br_cf gain = amplitude * br_phasor(draw_between(0, 2 * BR_PI, rng));
        for (size_t beam = 0; beam < beams; beam++)
            add_ray(self, beam, gain * field[beam]);
    }
}

/* A wide band adds the paths' powers and a narrow one their fields, so each sweep draws a blend. */
BR_VECTORIZED static void sweep(sweep_simulator *self, const br_sweep_paths *paths, br_rng *rng,
                                float *power_db)
{
    const br_patterns *patterns = self->patterns;
    const size_t beams = patterns->book.count;
    const float coherence = draw_between(0, 1, rng);
    const float error = patterns->error * draw_between(0.7, 1.3, rng);
    for (size_t beam = 0; beam < beams; beam++)
        self->sum[beam] = self->power[beam] = 0;
    for (size_t p = 0; p < paths->count; p++) {
        const br_cf *field = patterns->field + paths->direction[p] * beams;
        const br_cf *errors = self->errors + br_rng_below(rng, ERROR_DRAWS) * beams;
        const br_cf gain = sqrtf(paths->power[p]) * br_phasor(draw_between(0, 2 * BR_PI, rng));
        const br_cf stray = error * br_phasor(draw_between(0, 2 * BR_PI, rng));
        for (size_t beam = 0; beam < beams; beam++)
            add_ray(self, beam, gain * (field[beam] + stray * errors[beam]));
        if (p)
            add_cluster(self, paths->direction[p], paths->power[p], rng);
    }
    br_rng_normals(rng, self->jitter, 2 * beams);
    const float noise = 0.5f, jitter = 0.4f;
    for (size_t beam = 0; beam < beams; beam++) {
        const float power =
            coherence * br_power(self->sum[beam]) + (1 - coherence) * self->power[beam];
        const float amplitude = sqrtf(power) + noise * self->jitter[beams + beam];
        power_db[beam] =
            4.3429448f * br_fast_log(amplitude * amplitude + 0.3f) + jitter * self->jitter[beam];
    }
}

br_status br_patterns_simulate(const br_patterns *patterns, bool turned, double pnr_db, br_rng rng,
                               size_t count, float *sweeps, br_error *err)
{
    const size_t beams = patterns->book.count, n = br_elements(patterns->book.geometry);
    const float peak_db = (float)fmin(pnr_db + br_db((double)n), 100);
    br_arena arena = {0};
    sweep_simulator self = {
        patterns,
        {BR_NEW(&arena, float, patterns->directions), BR_NEW(&arena, float, patterns->directions)},
        BR_NEW(&arena, br_cf, ERROR_DRAWS * beams),
        BR_NEW(&arena, br_cf, beams),
        BR_NEW(&arena, float, beams),
        BR_NEW(&arena, float, 2 * beams)};
    br_cf *elements = BR_NEW(&arena, br_cf, ERROR_DRAWS * n);
    const br_status status = br_arena_check(&arena, err);
    if (!status) {
        weigh_directions(&self);
        br_rng_add_noise(&rng, elements, ERROR_DRAWS * n, 1 / (float)n);
        for (size_t i = 0; i < ERROR_DRAWS * beams; i++)
            self.errors[i] =
                br_dot(patterns->book.weights + i % beams * n, elements + i / beams * n, n);
    }
    for (size_t i = 0; !status && i < count; i++) {
        const br_sweep_paths paths =
            turned ? turn_paths(&self, &rng) : draw_paths(&self, peak_db, &rng);
        sweep(&self, &paths, &rng, sweeps + i * beams);
    }
    br_arena_free(&arena);
    return status;
}

br_status br_sweeps_simulate(const br_sweep_book *book, double pnr_db, br_rng rng, size_t count,
                             br_sweeps **out, br_error *err)
{
    br_sweeps *set;
    if (br_sweeps_create(count, book->count, &set, err))
        return err->status;
    set->origin = "simulation";
    set->book = br_sweep_book_copy(book, &set->arena);
    br_patterns *patterns = NULL;
    const bool failed = br_arena_check(&set->arena, err) ||
                        br_patterns_create(book, &patterns, err) ||
                        br_patterns_simulate(patterns, false, pnr_db, rng, count, set->power, err);
    br_patterns_destroy(patterns);
    if (failed)
        br_sweeps_destroy(set);
    else
        *out = set;
    return failed ? err->status : BR_OK;
}
