/* Fits patterns to measured sweeps. It takes turns at finding each sweep's paths, and at a
 * Gauss-Newton step on three complex gains for each element: its own, and those of its coupling to
 * either neighbour. Residuals are of amplitudes, so that nulls do not rule the fit. */
#include <cblas.h>
#include <lapacke.h>
#include <string.h>

#include "base/vector.h"
#include "methods/gmm/patterns.h"

#define ROUNDS 6
#define SWEEPS_FOR_GAINS 150
#define SWEEPS_FOR_PATHS 800
#define MOST_FITTED_ELEMENTS 256 /* larger arrays keep their nominal gains */
#define TERMS 3
#define NOISE 0.4f     /* what a beam with no signal reads */
#define SCATTER 0.001f /* of a path's power reaches every beam */
#define PRIOR 0.03f    /* pulls the gains towards nominal */
#define OUTLIER 0.05f  /* a residual, against the strongest amplitude, that counts half */
#define FITTED_ERROR 0.17f

typedef struct {
    br_arena arena;
    br_patterns *patterns;
    size_t beams, elements, unknowns;
    float *measured;                  /* [fitted][beams] powers */
    float *table, *squares;           /* [directions][beams] the field's power, and its square */
    float *model, *weight, *weighted; /* [beams] */
    float *match, *norm;              /* [directions] */
    br_cf *terms;                     /* [TERMS][elements] for one direction */
    br_cf *gains;                     /* [TERMS][elements] less their nominal values */
    br_cf *effective;                 /* [elements] */
    br_cf *jacobian;                  /* [beams][TERMS][elements], used as pairs of reals */
    float *normal, *step;             /* [unknowns][unknowns] and [unknowns] */
} pattern_fitter;

static void tabulate(pattern_fitter *self)
{
    for (size_t i = 0; i < self->patterns->directions * self->beams; i++) {
        self->table[i] = br_power(self->patterns->field[i]) + SCATTER;
        self->squares[i] = self->table[i] * self->table[i];
    }
}

/* Sets `model` to the powers of the paths but one, and returns its distance from the sweep. */
static float predict(pattern_fitter *self, const br_sweep_paths *paths, size_t without,
                     const float *sweep)
{
    float distance = 0;
    for (size_t beam = 0; beam < self->beams; beam++) {
        self->model[beam] = NOISE;
        for (size_t p = 0; p < paths->count; p++)
            if (p != without)
                self->model[beam] +=
                    paths->power[p] * self->table[paths->direction[p] * self->beams + beam];
        const float apart = sqrtf(self->model[beam]) - sqrtf(sweep[beam]);
        distance += apart * apart;
    }
    return distance;
}

/* Moves one path to where it best explains what the others leave. */
static void place_path(pattern_fitter *self, br_sweep_paths *paths, size_t path, const float *sweep)
{
    const int directions = (int)self->patterns->directions, beams = (int)self->beams;
    float mean = 0;
    for (size_t beam = 0; beam < self->beams; beam++)
        mean += sweep[beam] / (float)self->beams;
    predict(self, paths, SIZE_MAX, sweep);
    for (size_t beam = 0; beam < self->beams; beam++)
        self->weight[beam] = 1 / (sweep[beam] + self->model[beam] + mean);
    predict(self, paths, path, sweep);
    for (size_t beam = 0; beam < self->beams; beam++)
        self->weighted[beam] = self->weight[beam] * (sweep[beam] - self->model[beam]);
    cblas_sgemv(CblasRowMajor, CblasNoTrans, directions, beams, 1, self->table, beams,
                self->weighted, 1, 0, self->match, 1);
    cblas_sgemv(CblasRowMajor, CblasNoTrans, directions, beams, 1, self->squares, beams,
                self->weight, 1, 0, self->norm, 1);
    for (int d = 0; d < directions; d++)
        self->match[d] /= sqrtf(self->norm[d]);
    const size_t best = paths->direction[path] = br_argmax(self->match, (size_t)directions);
    paths->power[path] = fmaxf(self->match[best] / sqrtf(self->norm[best]), 1e-3f);
}

static br_sweep_paths find_paths(pattern_fitter *self, const float *sweep)
{
    br_sweep_paths paths = {.count = 1};
    place_path(self, &paths, 0, sweep);
    place_path(self, &paths, 0, sweep);
    while (paths.count < BR_SCENE_PATHS) {
        br_sweep_paths more = paths;
        place_path(self, &more, more.count++, sweep);
        for (size_t p = 0; p < more.count; p++)
            place_path(self, &more, p, sweep);
        if (predict(self, &more, SIZE_MAX, sweep) > 0.75f * predict(self, &paths, SIZE_MAX, sweep))
            break;
        paths = more;
    }
    const size_t first = br_argmax(paths.power, paths.count);
    const br_sweep_paths found = paths;
    paths.direction[0] = found.direction[first], paths.direction[first] = found.direction[0];
    paths.power[0] = found.power[first], paths.power[first] = found.power[0];
    return paths;
}

/* What each element receives from a direction: itself, and at each of its neighbours' places. */
static void fill_terms(pattern_fitter *self, size_t direction)
{
    const br_geometry array = self->patterns->book.geometry;
    const size_t n = self->elements;
    br_array_response(array, br_patterns_along(self->patterns, direction, 0),
                      br_patterns_along(self->patterns, direction, 1), self->terms);
    const br_cf turn = self->terms[1];
    br_scale(self->terms, self->terms, 1 / sqrtf((float)n), n);
    br_scale(self->terms + n, self->terms, turn, n);
    br_scale(self->terms + 2 * n, self->terms, conjf(turn), n);
}

static void add_equations(pattern_fitter *self, const br_sweep_paths *paths, const float *sweep)
{
    const size_t n = self->elements, width = TERMS * n;
    const float scale = 1 / sqrtf(paths->power[0] + 10 * NOISE);
    predict(self, paths, SIZE_MAX, sweep);
    for (size_t beam = 0; beam < self->beams; beam++) {
        const float residual = scale * (sqrtf(sweep[beam]) - sqrtf(self->model[beam]));
        self->weight[beam] = 1 / sqrtf(1 + residual * residual / (OUTLIER * OUTLIER));
        self->weighted[beam] = self->weight[beam] * residual;
    }
    memset(self->jacobian, 0, self->beams * width * sizeof(br_cf));
    for (size_t p = 0; p < paths->count; p++) {
        fill_terms(self, paths->direction[p]);
        for (size_t beam = 0; beam < self->beams; beam++) {
            const br_cf *weights = self->patterns->book.weights + beam * n;
            const br_cf slope =
                self->patterns->field[paths->direction[p] * self->beams + beam] *
                (paths->power[p] * scale * self->weight[beam] / sqrtf(self->model[beam]));
            for (size_t t = 0; t < TERMS; t++)
                for (size_t i = 0; i < n; i++)
                    self->jacobian[beam * width + t * n + i] +=
                        slope * conjf(weights[i] * self->terms[t * n + i]);
        }
    }
    const int unknowns = (int)self->unknowns, beams = (int)self->beams;
    cblas_ssyrk(CblasColMajor, CblasLower, CblasNoTrans, unknowns, beams, 1,
                (const float *)self->jacobian, unknowns, 1, self->normal, unknowns);
    cblas_sgemv(CblasColMajor, CblasNoTrans, unknowns, beams, 1, (const float *)self->jacobian,
                unknowns, self->weighted, 1, 1, self->step, 1);
}

static void apply_gains(pattern_fitter *self)
{
    const size_t n = self->elements;
    for (size_t d = 0; d < self->patterns->directions; d++) {
        fill_terms(self, d);
        memcpy(self->effective, self->terms, n * sizeof(br_cf));
        for (size_t i = 0; i < TERMS * n; i++)
            self->effective[i % n] += self->gains[i] * self->terms[i];
        for (size_t beam = 0; beam < self->beams; beam++)
            self->patterns->field[d * self->beams + beam] =
                br_dot(self->patterns->book.weights + beam * n, self->effective, n);
    }
    tabulate(self);
}

static void improve_gains(pattern_fitter *self)
{
    const size_t unknowns = self->unknowns,
                 count = br_min_size(self->patterns->fitted, SWEEPS_FOR_GAINS);
    float *gains = (float *)self->gains;
    memset(self->normal, 0, unknowns * unknowns * sizeof(float));
    for (size_t i = 0; i < unknowns; i++) {
        self->normal[i * unknowns + i] = PRIOR;
        self->step[i] = -PRIOR * gains[i];
    }
    for (const float *sweep = self->measured; sweep < self->measured + count * self->beams;
         sweep += self->beams) {
        const br_sweep_paths paths = find_paths(self, sweep);
        add_equations(self, &paths, sweep);
    }
    if (LAPACKE_sposv(LAPACK_COL_MAJOR, 'L', (int)unknowns, 1, self->normal, (int)unknowns,
                      self->step, (int)unknowns))
        return; /* the gains so far stay */
    cblas_saxpy((int)unknowns, 1, self->step, 1, gains, 1);
    apply_gains(self);
}

/* How much a residual in one direction says of another. A little of it is the beam's own gain. */
static float kernel(const br_patterns *patterns, size_t a, size_t b)
{
    const br_geometry array = patterns->book.geometry;
    const double y = (br_patterns_along(patterns, a, 0) - br_patterns_along(patterns, b, 0)) *
                     (double)array.columns;
    const double z = (br_patterns_along(patterns, a, 1) - br_patterns_along(patterns, b, 1)) *
                     (double)array.rows;
    const float beamwidths = (float)(hypot(y, z) * array.spacing) / 0.3f;
    return expf(-0.5f * beamwidths * beamwidths) + 0.2f / (float)patterns->fitted;
}

/* Each path answers for its share of a beam's power. */
static void add_residuals(pattern_fitter *self, float *sums, float *weights)
{
    br_patterns *patterns = self->patterns;
    const size_t beams = self->beams;
    for (size_t i = 0; i < patterns->fitted; i++) {
        const br_sweep_paths *paths = &patterns->paths[i];
        const float *sweep = self->measured + i * beams;
        predict(self, paths, SIZE_MAX, sweep);
        for (size_t p = 0; p < paths->count; p++) {
            for (size_t beam = 0; beam < beams; beam++) {
                const float share = paths->power[p] *
                                    self->table[paths->direction[p] * beams + beam] /
                                    self->model[beam];
                self->weight[beam] = share * share;
                self->weighted[beam] =
                    share * share * (float)br_clamp(br_db(sweep[beam] / self->model[beam]), -8, 8);
            }
            for (size_t d = 0; d < patterns->directions; d++) {
                const float near = kernel(patterns, d, paths->direction[p]);
                cblas_saxpy((int)beams, near, self->weighted, 1, sums + d * beams, 1);
                cblas_saxpy((int)beams, near, self->weight, 1, weights + d * beams, 1);
            }
        }
    }
    for (size_t i = 0; i < patterns->directions * beams; i++)
        patterns->field[i] *= (float)br_db_to_amplitude(sums[i] / (weights[i] + 0.4f));
}

br_status br_patterns_fit(br_patterns *patterns, const float *sweeps, size_t count, br_rng rng,
                          br_error *err)
{
    const size_t beams = patterns->book.count, n = br_elements(patterns->book.geometry);
    const size_t cells = patterns->directions * beams,
                 terms = n <= MOST_FITTED_ELEMENTS ? TERMS * n : 0;
    patterns->fitted = br_min_size(count, SWEEPS_FOR_PATHS);
    patterns->paths = BR_NEW(&patterns->arena, br_sweep_paths, patterns->fitted);
    pattern_fitter self = {
        .patterns = patterns, .beams = beams, .elements = n, .unknowns = 2 * terms};
    br_arena *arena = &self.arena;
    self.measured = BR_NEW(arena, float, patterns->fitted *beams);
    self.table = BR_NEW(arena, float, cells), self.squares = BR_NEW(arena, float, cells);
    self.model = BR_NEW(arena, float, beams), self.weight = BR_NEW(arena, float, beams);
    self.weighted = BR_NEW(arena, float, beams);
    self.match = BR_NEW(arena, float, patterns->directions);
    self.norm = BR_NEW(arena, float, patterns->directions);
    self.terms = BR_NEW(arena, br_cf, terms), self.gains = BR_NEW(arena, br_cf, terms);
    self.effective = BR_NEW(arena, br_cf, n);
    self.jacobian = BR_NEW(arena, br_cf, beams * terms);
    self.normal = BR_NEW(arena, float, 4 * terms * terms),
    self.step = BR_NEW(arena, float, 2 * terms);
    float *sums = BR_NEW(arena, float, 2 * cells);
    size_t *order = BR_NEW(arena, size_t, count);
    const bool failed = br_arena_check(arena, err) || br_arena_check(&patterns->arena, err);
    if (!failed) {
        br_rng_permutation(&rng, order, count);
        for (size_t i = 0; i < patterns->fitted * beams; i++)
            self.measured[i] = (float)br_db_to_power(
                br_clamp(sweeps[order[i / beams] * beams + i % beams], -4, 120));
        tabulate(&self);
        for (int round = 0; terms && round < ROUNDS; round++)
            improve_gains(&self);
        for (size_t i = 0; i < patterns->fitted; i++)
            patterns->paths[i] = find_paths(&self, self.measured + i * beams);
        add_residuals(&self, sums, sums + cells);
        patterns->error = terms ? FITTED_ERROR : patterns->error;
    }
    br_arena_free(arena);
    return failed ? err->status : BR_OK;
}
