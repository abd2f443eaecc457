/* Each round adds the grid direction that best explains the residual, then moves the directions and
 * gains of all rays together by Gauss-Newton steps. A ray stays only if it explains more than noise
 * could.
 *
 * Where a spherical wave matches the values better than any plane one, a second fit lets each ray
 * bend. It is kept only if it explains more than its further unknowns could by chance. */
#include "dsp/estimate/omp.h"

#include <lapacke.h>
#include <string.h>

#include "base/vector.h"

#define MOST_RAYS 8
#define MOST_AXES 8 /* a step and a bend along the columns and rows of both ends */
#define MOST_UNKNOWNS (MOST_RAYS * (2 + MOST_AXES))
#define MOST_STEPS 3
#define PROBES_A_RAY 3   /* with fewer, a further ray fits anything */
#define MISFIT 0.01      /* power that a few rays leave unexplained even without noise */
#define BENT_PRICE 1.25f /* of a ray that may bend, over a plane one */
#define NEAR_LEAD 5.2f   /* times the noise; a spherical wave often leads by less through chance */
#define LEAST_BENT 12    /* elements along a side; a shorter one sees no bend */
#define THRESHOLD 1.5f   /* times what noise alone would explain */

/* An axis of an array, along which a ray's angle or bend is estimated. */
typedef struct {
    br_end end;
    bool along_rows, bends;
    double beamwidth; /* turns of step, or as much bend as costs the same gain */
    br_cf *slope;     /* [elements] derivative of a ray's response over it, per beamwidth */
} array_axis;

typedef struct {
    br_cf gain;
    br_steps steps[BR_ENDS], bend[BR_ENDS];
} ray;

typedef struct {
    size_t count;
    size_t rings, axes; /* the first so many, which its rays may use */
    ray rays[MOST_RAYS];
    float cost; /* the residual's energy and the gains' penalty */
} fit;

struct br_omp {
    br_arena arena;
    br_rings rings;
    const br_dictionary_end *ends; /* of the first ring */
    size_t probes, most_rays, axis_count, plane_axes;
    array_axis axes[MOST_AXES];
    float noise;                       /* also the ridge on gains, whose variance is about 1 */
    float *score;                      /* [directions] */
    br_cf *response[BR_ENDS], *sloped; /* [elements] */
    br_cf *seen[BR_ENDS], *residual;   /* [probes] */
    br_cf *jacobian;                   /* [unknowns][probes] */
};

static void add_axis(br_omp *self, br_end end, bool along_rows, bool bends)
{
    const br_geometry geometry = self->ends[end].geometry;
    const size_t size = along_rows ? geometry.rows : geometry.columns;
    if (size < (bends ? LEAST_BENT : 2))
        return;
    br_cf *slope = BR_NEW(&self->arena, br_cf, br_elements(geometry));
    for (size_t i = 0; slope && i < br_elements(geometry); i++) {
        const size_t place = along_rows ? i / geometry.columns : i % geometry.columns;
        const double x = ((double)place + 0.5) / (double)size - 0.5;
        slope[i] = br_complex(0, (float)(2 * BR_PI * (bends ? 4 * (1.0 / 12 - x * x) : x)));
    }
    self->axes[self->axis_count++] =
        (array_axis){end, along_rows, bends, (bends ? 8 : 1) / (double)size, slope};
}

static br_status allocate(br_omp *self, br_error *err)
{
    br_arena *arena = &self->arena;
    for (br_end end = 0; end < BR_ENDS; end++) {
        add_axis(self, end, false, false);
        add_axis(self, end, true, false);
        self->response[end] = BR_NEW(arena, br_cf, self->ends[end].sensing.inputs);
        self->seen[end] = BR_NEW(arena, br_cf, self->probes);
    }
    self->plane_axes = self->axis_count;
    for (br_end end = 0; end < BR_ENDS; end++) {
        add_axis(self, end, false, true);
        add_axis(self, end, true, true);
    }
    self->sloped = BR_NEW(arena, br_cf, BR_MAX_ELEMENTS);
    self->score = BR_NEW(arena, float, self->rings.at->directions);
    self->residual = BR_NEW(arena, br_cf, self->probes);
    self->jacobian = BR_NEW(arena, br_cf, MOST_UNKNOWNS * self->probes);
    return br_arena_check(arena, err);
}

br_status br_omp_create(const br_probe_pairs *probes, double noise, bool near_field, br_omp **out,
                        br_error *err)
{
    br_omp *self = br_arena_object(sizeof *self, err);
    if (!self)
        return err->status;
    self->probes = probes->count;
    self->noise = (float)(noise + MISFIT);
    self->ends = self->rings.at->ends;
    if (br_rings_init(&self->rings, probes, self->noise, near_field, &self->arena, err) ||
        allocate(self, err)) {
        br_omp_destroy(self);
        return err->status;
    }
    self->most_rays = (size_t)br_clamp((double)self->probes / PROBES_A_RAY, 1, MOST_RAYS);
    *out = self;
    return BR_OK;
}

void br_omp_keep_one_ray(br_omp *omp)
{
    omp->most_rays = 1;
}

void br_omp_destroy(br_omp *omp)
{
    if (omp)
        br_arena_free(&omp->arena);
}

/* Writes the derivatives of the ray's values: over its gain's two parts, then along each axis. */
static void differentiate(br_omp *self, const ray *r, size_t axes, br_cf *rows)
{
    const size_t m = self->probes;
    const br_dictionary_end *ends = self->ends;
    for (br_end end = 0; end < BR_ENDS; end++) {
        br_bent_response(ends[end].geometry, r->steps[end], r->bend[end], self->response[end]);
        br_matrix_apply(&ends[end].sensing, self->response[end], self->seen[end]);
    }
    br_multiply(rows, self->seen[BR_TX], self->seen[BR_RX], m);
    br_scale(rows + m, rows, I, m);
    for (size_t k = 0; k < axes; k++) {
        const array_axis *a = &self->axes[k];
        br_cf *row = rows + (2 + k) * m;
        br_multiply(self->sloped, self->response[a->end], a->slope, ends[a->end].sensing.inputs);
        br_matrix_apply(&ends[a->end].sensing, self->sloped, row);
        br_multiply(row, row, self->seen[a->end == BR_TX ? BR_RX : BR_TX], m);
        br_scale(row, row, r->gain, m);
    }
}

/* Sets the residual, the Jacobian and the fit's cost. */
static void evaluate(br_omp *self, const br_cf *values, fit *f)
{
    memcpy(self->residual, values, self->probes * sizeof *values);
    f->cost = 0;
    for (size_t l = 0; l < f->count; l++) {
        br_cf *rows = self->jacobian + l * (2 + f->axes) * self->probes;
        differentiate(self, &f->rays[l], f->axes, rows);
        br_add_scaled(self->residual, rows, -f->rays[l].gain, self->probes);
        f->cost += self->noise * br_power(f->rays[l].gain);
    }
    f->cost += br_energy(self->residual, self->probes);
}

/* The normal equations, with the lower triangle packed by columns. */
BR_VECTORIZED static void normal_equations(const br_omp *self, size_t unknowns, float *matrix,
                                           float *gradient)
{
    const size_t length = 2 * self->probes;
    for (size_t i = 0; i < unknowns; i++)
        for (size_t j = i; j <= unknowns; j++) {
            const float *a = (const float *)self->jacobian + i * length;
            const float *b = j < unknowns ? a + (j - i) * length : (const float *)self->residual;
            float sum = 0;
#pragma omp simd reduction(+ : sum)
            for (size_t k = 0; k < length; k++)
                sum += a[k] * b[k];
            *(j < unknowns ? matrix++ : gradient + i) = sum;
        }
}

/* One damped Gauss-Newton step from the fit last evaluated. */
static bool step(const br_omp *self, fit *f)
{
    const size_t each = 2 + f->axes, unknowns = f->count * each;
    float matrix[MOST_UNKNOWNS * (MOST_UNKNOWNS + 1) / 2], change[MOST_UNKNOWNS];
    normal_equations(self, unknowns, matrix, change);
    float *diagonal = matrix;
    for (size_t i = 0; i < unknowns; diagonal += unknowns - i++) {
        const br_cf gain = f->rays[i / each].gain;
        if (i % each < 2) {
            *diagonal += self->noise;
            change[i] -= self->noise * (i % each ? cimagf(gain) : crealf(gain));
        } else {
            *diagonal += 0.01f * *diagonal + 4 * self->noise;
        }
    }
    if (LAPACKE_sppsv_work(LAPACK_COL_MAJOR, 'L', (int)unknowns, 1, matrix, change, (int)unknowns))
        return false;
    for (size_t l = 0; l < f->count; l++) {
        const float *by = change + l * each;
        f->rays[l].gain += br_complex(by[0], by[1]);
        for (size_t k = 0; k < f->axes; k++) {
            const array_axis *a = &self->axes[k];
            br_steps *steps = a->bends ? &f->rays[l].bend[a->end] : &f->rays[l].steps[a->end];
            *(a->along_rows ? &steps->row : &steps->column) += a->beamwidth * by[2 + k];
        }
    }
    return true;
}

static void refine(br_omp *self, const br_cf *values, fit *f)
{
    evaluate(self, values, f);
    for (int i = 0; i < MOST_STEPS; i++) {
        fit next = *f;
        if (!step(self, &next))
            return;
        evaluate(self, values, &next);
        const float gained = f->cost - next.cost;
        if (!(gained > 0)) {
            evaluate(self, values, f);
            return;
        }
        *f = next;
        if (gained < self->noise)
            return;
    }
}

/* A point of the rings' grids, and the energy of the residual that it explains. */
typedef struct {
    size_t ring, direction;
    float score;
} match;

BR_VECTORIZED static match best_match(br_omp *self, size_t first_ring, size_t end_ring)
{
    match best = {first_ring, 0, -1};
    for (size_t ring = first_ring; ring < end_ring; ring++) {
        br_dictionary *dictionary = &self->rings.at[ring];
        br_dictionary_match(dictionary, self->residual, self->score);
#pragma omp simd
        for (size_t d = 0; d < dictionary->directions; d++)
            self->score[d] *= dictionary->inverse_energy[d];
        const size_t direction = br_argmax(self->score, dictionary->directions);
        if (self->score[direction] > best.score)
            best = (match){ring, direction, self->score[direction]};
    }
    return best;
}

static ray matched_ray(br_omp *self, match found)
{
    const br_dictionary *dictionary = &self->rings.at[found.ring];
    ray r;
    const br_cf *atoms[BR_ENDS];
    for (br_end end = 0; end < BR_ENDS; end++) {
        const size_t point = br_dictionary_point(dictionary, found.direction, end);
        r.steps[end] = br_dictionary_steps(dictionary, point, end);
        r.bend[end] = dictionary->ends[end].bend;
        atoms[end] = dictionary->ends[end].atoms + point * self->probes;
    }
    br_multiply(self->seen[BR_TX], atoms[BR_TX], atoms[BR_RX], self->probes);
    r.gain = br_dot(self->seen[BR_TX], self->residual, self->probes) *
             dictionary->inverse_energy[found.direction];
    return r;
}

/* Refines a fit of one ray, and adds rays while each explains more than `price`. */
static void grow(br_omp *self, const br_cf *values, float price, fit *best)
{
    refine(self, values, best);
    while (best->count < self->most_rays && best->cost > price) {
        fit larger = *best;
        larger.rays[larger.count++] = matched_ray(self, best_match(self, 0, best->rings));
        refine(self, values, &larger);
        if (!(best->cost - larger.cost > price))
            return;
        *best = larger;
    }
}

static void synthesise(br_omp *self, const fit *f, br_cf *channel)
{
    const br_dictionary_end *ends = self->ends;
    const size_t columns = ends[BR_TX].sensing.inputs, rows = ends[BR_RX].sensing.inputs;
    memset(channel, 0, rows * columns * sizeof *channel);
    for (size_t l = 0; l < f->count; l++) {
        for (br_end end = 0; end < BR_ENDS; end++)
            br_bent_response(ends[end].geometry, f->rays[l].steps[end], f->rays[l].bend[end],
                             self->response[end]);
        for (size_t r = 0; r < rows; r++)
            br_add_scaled(channel + r * columns, self->response[BR_TX],
                          f->rays[l].gain * self->response[BR_RX][r], columns);
    }
}

size_t br_omp_estimate(br_omp *self, const br_cf *values, br_cf *channel)
{
    /* Noise alone explains about this much along the best of all independent directions. */
    const size_t cells = self->ends[BR_TX].sensing.inputs * self->ends[BR_RX].sensing.inputs;
    const float by_chance = THRESHOLD * self->noise * (1 + logf((float)cells));
    memcpy(self->residual, values, self->probes * sizeof *values);
    const match plane = best_match(self, 0, 1);
    const bool enough = plane.score > BR_PLANE_ENOUGH * br_energy(values, self->probes);
    const match near = best_match(self, 1, enough ? 1 : self->rings.count);
    const bool bends = near.score > plane.score + NEAR_LEAD * self->noise;
    fit best = {1, 1, self->plane_axes, .rays = {matched_ray(self, plane)}};
    fit bent = {1, self->rings.count, self->axis_count,
                .rays = {bends ? matched_ray(self, near) : (ray){0}}};
    grow(self, values, by_chance, &best);
    if (bends) {
        const float bent_price = BENT_PRICE * by_chance;
        grow(self, values, bent_price, &bent);
        if (bent.cost + bent_price * (float)bent.count < best.cost + by_chance * (float)best.count)
            best = bent;
    }
    synthesise(self, &best, channel);
    return best.count;
}
