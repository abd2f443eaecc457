/* Fits components: k-means on the sweeps' shapes, then a factor model of each cluster's
 * neighbourhood. Repeated clusterings overlap, which smooths the density. */
#include <cblas.h>
#include <string.h>

#include "base/fast_math.h"
#include "base/log.h"
#include "base/vector.h"
#include "methods/gmm/mixture.h"

#define RANK BR_MIXTURE_RANK
#define CHUNK 64 /* samples or centres in one product */
#define KMEANS_ROUNDS 2
#define POWER_ROUNDS 3

typedef struct {
    float *closeness; /* [CHUNK][samples] */
    float *best;      /* [neighbours + 1] */
    size_t *nearest;  /* likewise */
    float *rows;      /* [neighbours][size] */
    float *basis;     /* [RANK][neighbours] */
    float *deviation; /* [size] */
} scratch;

typedef struct {
    br_arena arena;
    br_mixture *mixture;
    br_mixture_samples samples;
    size_t size, width; /* of a vector, and of a shape with its two entries for the norms */
    float *shapes;      /* [samples][width] */
    float *centres;     /* [clusters][width] */
    size_t clusters, *cluster, *members;
    float least_noise;
    scratch *scratch; /* for each worker */
} fitter;

/* With 1 and -|x|^2 / 2 after a shape, and the reverse after a centre, their product is minus half
 * the squared distance. */
static void append_norm(float *shape, size_t size, bool centre)
{
    shape[size + centre] = 1;
    shape[size + !centre] = -0.5f * cblas_sdot((int)size, shape, 1, shape, 1);
}

/* Compressed amplitudes of unit norm: strong beams count most, and the level not at all. */
static void make_shape(void *context, size_t sample, size_t worker)
{
    (void)worker;
    const fitter *self = context;
    const size_t powers = br_layout_powers(self->mixture->layout);
    const float *vector = self->samples.vectors + sample * self->size;
    float *shape = self->shapes + sample * self->width;
    const float peak = vector[br_argmax(vector, powers)];
    for (size_t i = 0; i < powers; i++)
        shape[i] = expf(0.12f * (vector[i] - peak));
    cblas_sscal((int)powers, 1 / cblas_snrm2((int)powers, shape, 1), shape, 1);
    for (size_t i = powers; i < self->size; i++)
        shape[i] = 0.02f * vector[i];
    append_norm(shape, self->size, false);
}

static void compare(const fitter *self, const float *few, size_t rows, const float *all,
                    size_t count, float *closeness)
{
    cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasTrans, (int)rows, (int)count, (int)self->width, 1,
                few, (int)self->width, all, (int)self->width, 0, closeness, (int)count);
}

BR_VECTORIZED static size_t closest(const float *closeness, size_t count)
{
    float most = -INFINITY;
#pragma omp simd reduction(max : most)
    for (size_t i = 0; i < count; i++)
        most = closeness[i] > most ? closeness[i] : most;
    size_t place = 0;
    while (place + 1 < count && closeness[place] != most)
        place++;
    return place;
}

static void assign(void *context, size_t chunk, size_t worker)
{
    fitter *self = context;
    float *closeness = self->scratch[worker].closeness;
    const size_t first = chunk * CHUNK, rows = br_min_size(CHUNK, self->samples.count - first);
    compare(self, self->shapes + first * self->width, rows, self->centres, self->clusters,
            closeness);
    for (size_t i = 0; i < rows; i++)
        self->cluster[first + i] = closest(closeness + i * self->clusters, self->clusters);
}

/* Each cluster's mean of the first `size` entries of rows that are `stride` apart. */
static void average(const fitter *self, const float *rows, size_t stride, float *means)
{
    memset(means, 0, self->clusters * stride * sizeof *means);
    for (size_t i = 0; i < self->samples.count; i++) {
        const size_t k = self->cluster[i];
        cblas_saxpy((int)self->size, 1 / (float)self->members[k], rows + i * stride, 1,
                    means + k * stride, 1);
    }
}

/* Drops the clusters that have no member. */
static void count_members(fitter *self)
{
    size_t *place = self->members + self->clusters, kept = 0;
    memset(self->members, 0, self->clusters * sizeof(size_t));
    for (size_t i = 0; i < self->samples.count; i++)
        self->members[self->cluster[i]]++;
    for (size_t k = 0; k < self->clusters; k++) {
        place[k] = kept;
        if (self->members[k])
            self->members[kept++] = self->members[k];
    }
    for (size_t i = 0; i < self->samples.count; i++)
        self->cluster[i] = place[self->cluster[i]];
    self->clusters = kept;
}

static void cluster(fitter *self, br_rng rng, br_pool *pool)
{
    br_rng_permutation(&rng, self->cluster, self->samples.count);
    for (size_t k = 0; k < self->clusters; k++)
        memcpy(self->centres + k * self->width, self->shapes + self->cluster[k] * self->width,
               self->size * sizeof(float));
    for (int round = 0;; round++) {
        for (size_t k = 0; k < self->clusters; k++)
            append_norm(self->centres + k * self->width, self->size, true);
        if (round == KMEANS_ROUNDS)
            return;
        br_pool_for(pool, (self->samples.count + CHUNK - 1) / CHUNK, assign, self);
        count_members(self);
        average(self, self->shapes, self->width, self->centres);
    }
}

static void find_neighbours(const fitter *self, const float *closeness, scratch *s)
{
    const size_t wanted = self->samples.neighbours;
    for (size_t i = 0, found = 0; i < self->samples.count; i++) {
        if (found == wanted && closeness[i] <= s->best[wanted - 1])
            continue;
        size_t place = found;
        for (; place && s->best[place - 1] < closeness[i]; place--) {
            s->best[place] = s->best[place - 1];
            s->nearest[place] = s->nearest[place - 1];
        }
        s->best[place] = closeness[i];
        s->nearest[place] = i;
        found += found < wanted;
    }
}

/* A row that depends on those before it becomes zero. */
static void orthonormalise(float *rows, size_t length)
{
    for (float *row = rows; row < rows + RANK * length; row += length) {
        const float before = cblas_snrm2((int)length, row, 1);
        for (const float *other = rows; other < row; other += length)
            cblas_saxpy((int)length, -cblas_sdot((int)length, row, 1, other, 1), other, 1, row, 1);
        const float norm = cblas_snrm2((int)length, row, 1);
        cblas_sscal((int)length, norm > 1e-3f * before + 1e-20f ? 1 / norm : 0, row, 1);
    }
}

/* The leading principal components of the rows, by subspace iteration. */
static void find_factors(const scratch *s, size_t rows, size_t size, float *factors)
{
    const int n = (int)rows, d = (int)size;
    for (size_t r = 0; r < RANK && rows; r++)
        memcpy(factors + r * size, s->rows + (rows - 1 - r % rows) * size, size * sizeof(float));
    for (int round = 0; round < POWER_ROUNDS; round++) {
        cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasTrans, RANK, n, d, 1, factors, d, s->rows, d,
                    0, s->basis, n);
        orthonormalise(s->basis, rows);
        cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, RANK, d, n, 1, s->basis, n, s->rows,
                    d, 0, factors, d);
    }
}

/* Entries are standardised first, so that the factors do not go to the noisiest beams. Factors
 * that were fitted to few rows explain too much of them, so a part is handed back to the noise. */
BR_VECTORIZED static void fit_covariance(const fitter *self, size_t component, scratch *s)
{
    const size_t size = self->size, rows = self->samples.neighbours;
    const float *mean = self->mixture->mean + component * size;
    float *noise = self->mixture->noise + component * size;
    float *factors = self->mixture->factors + component * size * RANK;
    const float each = 1 / sqrtf((float)rows);
    const float kept = 1 - fminf(0.5f, 0.06f + 2 / (float)rows);
    memset(noise, 0, size * sizeof *noise);
    for (size_t i = 0; i < rows; i++)
        for (size_t j = 0; j < size; j++) {
            const float apart = each * (self->samples.vectors[s->nearest[i] * size + j] - mean[j]);
            s->rows[i * size + j] = apart;
            noise[j] += apart * apart;
        }
    for (size_t j = 0; j < size; j++)
        s->deviation[j] = sqrtf(noise[j] + self->least_noise);
    for (size_t i = 0; i < rows; i++)
        for (size_t j = 0; j < size; j++)
            s->rows[i * size + j] /= s->deviation[j];
    find_factors(s, rows, size, factors);
    for (size_t r = 0; r < RANK; r++)
        for (size_t j = 0; j < size; j++) {
            factors[r * size + j] *= sqrtf(kept) * s->deviation[j];
            noise[j] -= factors[r * size + j] * factors[r * size + j];
        }
    for (size_t j = 0; j < size; j++)
        noise[j] = fmaxf(noise[j], 0) + self->least_noise;
}

static void fit_chunk(void *context, size_t chunk, size_t worker)
{
    const fitter *self = context;
    scratch *s = &self->scratch[worker];
    const size_t first = chunk * CHUNK, rows = br_min_size(CHUNK, self->clusters - first);
    compare(self, self->centres + first * self->width, rows, self->shapes, self->samples.count,
            s->closeness);
    for (size_t i = 0; i < rows; i++) {
        find_neighbours(self, s->closeness + i * self->samples.count, s);
        fit_covariance(self, self->mixture->count + first + i, s);
    }
}

/* A small part of the variance within a sweep, whatever the receiver's range is. */
static float least_noise(const fitter *self)
{
    const size_t beams = self->mixture->layout.beams;
    double total = 0;
    for (size_t i = 0; i < self->samples.count; i++) {
        double sum = 0, squares = 0;
        for (size_t beam = 0; beam < beams; beam++) {
            const double power = self->samples.vectors[i * self->size + beam];
            sum += power / (double)beams;
            squares += power * power / (double)beams;
        }
        total += squares - sum * sum;
    }
    return (float)fmax(0.001f * total / (double)self->samples.count, 1e-4);
}

static br_status prepare(fitter *self, size_t clusters, br_pool *pool, br_error *err)
{
    const size_t count = self->samples.count, neighbours = self->samples.neighbours;
    br_arena *arena = &self->arena;
    self->shapes = BR_NEW(arena, float, count * self->width);
    self->centres = BR_NEW(arena, float, clusters * self->width);
    self->cluster = BR_NEW(arena, size_t, count);
    self->members = BR_NEW(arena, size_t, 2 * clusters);
    self->scratch = BR_NEW(arena, scratch, br_pool_threads(pool));
    for (size_t i = 0; self->scratch && i < br_pool_threads(pool); i++)
        self->scratch[i] = (scratch){
            BR_NEW(arena, float, CHUNK *count),     BR_NEW(arena, float, neighbours + 1),
            BR_NEW(arena, size_t, neighbours + 1),  BR_NEW(arena, float, neighbours * self->size),
            BR_NEW(arena, float, RANK *neighbours), BR_NEW(arena, float, self->size)};
    if (br_arena_check(arena, err))
        return err->status;
    br_pool_for(pool, count, make_shape, self);
    self->least_noise = least_noise(self);
    return BR_OK;
}

/* A level is mostly near the known ones and sometimes far off, so a third of the components allow
 * it three times the deviation of the others. */
br_status br_mixture_add(br_mixture *mixture, const br_mixture_samples *samples, br_rng rng,
                         const br_sweep_recipe *recipe, br_error *err)
{
    const size_t size = br_layout_size(mixture->layout), count = samples->count;
    const size_t usual = br_max_size(count / samples->members, br_min_size(count, 64));
    const size_t passes =
        usual == count
            ? 1
            : (size_t)br_clamp(round((double)samples->components / (double)usual), 1, 16);
    const size_t clusters =
        br_min_size(br_min_size(2 * usual, count), samples->components / passes);
    fitter self = {.mixture = mixture, .samples = *samples, .size = size, .width = size + 2};
    self.samples.neighbours = br_min_size(samples->neighbours, br_min_size(count, count / 8 + 3));
    br_status status = prepare(&self, clusters, recipe->pool, err);
    for (size_t pass = 0; !status && pass < passes; pass++) {
        self.clusters = clusters;
        cluster(&self, br_rng_fork(rng, pass), recipe->pool);
        average(&self, samples->vectors, size, mixture->mean + mixture->count * size);
        br_pool_for(recipe->pool, (self.clusters + CHUNK - 1) / CHUNK, fit_chunk, &self);
        for (size_t k = 0; k < self.clusters; k++, mixture->count++) {
            mixture->share[mixture->count] =
                samples->share * (float)self.members[k] / (float)(count * passes);
            mixture->level[mixture->count] = samples->level_db * (mixture->count % 3 ? 0.5f : 1.5f);
        }
        status = br_progress(recipe->monitor, "clustering", pass + 1, passes, err);
    }
    br_arena_free(&self.arena);
    return status;
}
