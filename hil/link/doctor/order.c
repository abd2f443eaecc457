#include "hil/link/doctor/order.h"

#include <string.h>

#include "base/stats.h"
#include "base/vector.h"
#include "dsp/estimate/codebook.h"
#include "hil/link/doctor/doctor.h"

#define LEAST_STEP 0.03    /* turns an element; about 3.5 degrees of movement */
#define STEP_TOLERANCE 0.3 /* of the stated step: angles set by hand are rough */
#define OUTLIER 0.35       /* rad off the fitted plane that a mild reflection does not explain */
#define LEAST_COHERENCE 0.4
#define OVERSAMPLING 32
#define MOST_NAMED 8

typedef enum { UNSEEN, RIGHT, UNMOVED, MIRRORED, OTHER } bearing;

/* The change from the first view to another. Arrays are [elements]. */
typedef struct {
    br_steps stated, fitted;
    br_cf *change; /* of unit size; 0 for an element too faint to judge */
    br_cf *plane;  /* the fitted change of an element at each place */
    bool orderly;  /* most elements follow the plane */
} move;

typedef struct {
    br_arena arena;
    br_geometry geometry;
    size_t elements, move_count;
    move moves[BR_MAX_PLACES];
    bool *outlier;        /* [elements] in any move */
    br_cf *kept;          /* [elements] scratch */
    float *off, *scratch; /* [elements] */
} survey;

static br_steps steps_of(br_reference place, double spacing)
{
    return (br_steps){spacing * cos(place.elevation) * sin(place.azimuth),
                      spacing * sin(place.elevation)};
}

/* The step in turns that lines of `length` elements, `stride` apart, follow best. */
static double fit_step(const br_cf *values, size_t elements, size_t length, size_t stride)
{
    double best = 0, most = 0;
    for (size_t trial = 0; length > 1 && trial < OVERSAMPLING * length; trial++) {
        const double step = (double)trial / (double)(OVERSAMPLING * length);
        const br_cf turn = br_phasor(-2 * BR_PI * step);
        double power = 0;
        for (size_t line = 0; line < elements / length; line++) {
            const br_cf *first = values + line * (stride == 1 ? length : 1);
            br_cf sum = 0;
            for (size_t i = length; i--;)
                sum = sum * turn + first[i * stride];
            power += br_power(sum);
        }
        best = power > most ? step : best;
        most = fmax(most, power);
    }
    return remainder(best, 1);
}

/* Fits the plane to the kept elements. Returns how well they follow it, from 0 to 1. */
static double fit_plane(survey *self, move *m)
{
    const br_geometry g = self->geometry;
    m->fitted = (br_steps){fit_step(self->kept, self->elements, g.columns, 1),
                           fit_step(self->kept, self->elements, g.rows, g.columns)};
    br_ray_response(g, m->fitted, m->plane);
    const br_cf sum = br_dot_conj(self->kept, m->plane, self->elements);
    br_scale(m->plane, m->plane, br_phasor(cargf(sum)), self->elements);
    for (size_t e = 0; e < self->elements; e++)
        self->off[e] = m->change[e] == 0 ? 0 : fabsf(cargf(m->change[e] * conjf(m->plane[e])));
    return cabsf(sum) / br_energy(self->kept, self->elements);
}

/* The change from an element to its neighbour along the longer side; 0 at the edge. */
static br_cf to_neighbour(const survey *self, const move *m, size_t e)
{
    const br_geometry g = self->geometry;
    const size_t next = e + (g.columns >= g.rows ? 1 : g.columns);
    const bool edge = next >= self->elements || (g.columns >= g.rows && next % g.columns == 0);
    return edge ? 0 : m->change[next] * conjf(m->change[e]);
}

/* Keeps the neighbours that agree with the most others. In a small array, two outliers are enough
 * to mislead a fit to all elements. */
static void keep_consensus(survey *self, const move *m)
{
    const size_t stride =
        self->geometry.columns >= self->geometry.rows ? 1 : self->geometry.columns;
    const float alike = cosf(1.5f * (float)OUTLIER);
    br_cf usual = 0;
    size_t most = 0;
    for (size_t e = 0; e < self->elements; e++) {
        const br_cf candidate = to_neighbour(self, m, e);
        size_t votes = 0;
        for (size_t other = 0; other < self->elements; other++)
            votes += crealf(to_neighbour(self, m, other) * conjf(candidate)) > alike;
        usual = votes > most ? candidate : usual;
        most = br_max_size(most, votes);
    }
    memset(self->kept, 0, self->elements * sizeof *self->kept);
    for (size_t e = 0; e < self->elements; e++)
        if (crealf(to_neighbour(self, m, e) * conjf(usual)) > alike) {
            self->kept[e] = m->change[e];
            self->kept[e + stride] = m->change[e + stride];
        }
}

/* Leaves the worst elements out until the rest agree, so that outliers do not tilt the plane. */
static void fit(survey *self, move *m)
{
    const size_t n = self->elements;
    const float judged = br_energy(m->change, n);
    keep_consensus(self, m);
    for (;;) {
        m->orderly =
            br_energy(self->kept, n) > 0.45f * judged && fit_plane(self, m) > LEAST_COHERENCE;
        if (!m->orderly)
            return;
        float worst = 0;
        for (size_t e = 0; e < n; e++)
            worst = self->kept[e] == 0 ? worst : fmaxf(worst, self->off[e]);
        if (worst < OUTLIER)
            break;
        for (size_t e = 0; e < n; e++)
            self->kept[e] = self->off[e] > 0.8f * worst ? 0 : self->kept[e];
    }
    /* Reflections scatter every element a little; a misplaced one stands out from that. */
    const double scatter = br_median(memcpy(self->scratch, self->off, n * sizeof(float)), n);
    for (size_t e = 0; e < n; e++)
        self->outlier[e] |= self->off[e] > fmax(OUTLIER, 5 * scatter);
}

static br_status add_move(survey *self, const br_placed_table *from, const br_placed_table *to,
                          br_error *err)
{
    const br_steps a = steps_of(from->place, self->geometry.spacing);
    const br_steps b = steps_of(to->place, self->geometry.spacing);
    move *m = &self->moves[self->move_count++];
    *m = (move){.stated = {b.column - a.column, b.row - a.row},
                .change = BR_NEW(&self->arena, br_cf, self->elements),
                .plane = BR_NEW(&self->arena, br_cf, self->elements)};
    if (br_arena_check(&self->arena, err))
        return err->status;
    /* Calibration divided each table by the response of its stated direction, which this restores.
     */
    br_ray_response(self->geometry, m->stated, m->change);
    for (size_t e = 0; e < self->elements; e++) {
        const br_cf before = from->table->error[e], after = to->table->error[e];
        const double doubt = hypot(br_phase_deviation(before, from->table->error_deviation[e]),
                                   br_phase_deviation(after, to->table->error_deviation[e]));
        const bool faint = from->table->health[e] == BR_ELEMENT_DEAD ||
                           to->table->health[e] == BR_ELEMENT_DEAD ||
                           doubt > br_degrees(OUTLIER) / 4;
        m->change[e] *= faint ? 0 : br_phasor(cargf(after * conjf(before)));
    }
    fit(self, m);
    return BR_OK;
}

static bearing classify(double stated, double fitted, size_t length)
{
    const double tolerance = STEP_TOLERANCE * fabs(remainder(stated, 0.5));
    if (length < 2 || fabs(remainder(stated, 0.5)) < LEAST_STEP)
        return UNSEEN;
    if (fabs(remainder(fitted - stated, 1)) < tolerance)
        return RIGHT;
    if (fabs(remainder(fitted + stated, 1)) < tolerance)
        return MIRRORED;
    return fabs(fitted) < tolerance ? UNMOVED : OTHER;
}

static bearing bearing_of(const survey *self, bool rows)
{
    bearing worst = UNSEEN;
    for (const move *m = self->moves; m < self->moves + self->move_count; m++) {
        const bearing seen =
            rows ? classify(m->stated.row, m->fitted.row, self->geometry.rows)
                 : classify(m->stated.column, m->fitted.column, self->geometry.columns);
        worst = seen > worst ? seen : worst;
    }
    return worst;
}

/* Of the outliers' positions, the one whose expected phase changes best fit this element's. */
static size_t true_place(const survey *self, size_t element)
{
    size_t best = element;
    double most = -INFINITY;
    for (size_t place = 0; place < self->elements; place++) {
        double match = 0;
        for (const move *m = self->moves; m < self->moves + self->move_count; m++)
            match += crealf(m->change[element] * conjf(m->plane[place]));
        if (self->outlier[place] && match > most) {
            most = match;
            best = place;
        }
    }
    return best;
}

static void name_outliers(const survey *self, const char *key, br_finding *finding)
{
    size_t count = 0;
    for (size_t e = 0; e < self->elements; e++) {
        if (!self->outlier[e] || ++count > MOST_NAMED)
            continue;
        const size_t place = true_place(self, e);
        if (place == e)
            br_find(finding, BR_FAILED, "element %zu does not follow the others", e);
        else
            br_find(finding, BR_FAILED, "element %zu is at the place of %zu", e, place);
    }
    if (count > MOST_NAMED)
        br_find(finding, BR_FAILED, "%zu more are out of place", count - MOST_NAMED);
    if (count)
        br_advise(finding,
                  "Check those cables, or write each one's true place where %s.element_map "
                  "now has its number.",
                  key);
}

/* Two elements whose phases change alike in every move could have changed places unseen. */
static size_t hidden_pairs(const survey *self)
{
    size_t hidden = 0;
    for (size_t a = 0; a < self->elements; a++)
        for (size_t b = 0; b < a; b++) {
            bool alike = true;
            for (const move *m = self->moves; alike && m < self->moves + self->move_count; m++)
                alike = crealf(m->plane[a] * conjf(m->plane[b])) > cos(OUTLIER);
            hidden += alike;
        }
    return hidden;
}

static void judge_axis(const survey *self, bool rows, const char *key, bool sense_known,
                       br_finding *finding)
{
    const char *lines = rows ? "rows" : "columns";
    const bearing seen = bearing_of(self, rows);
    if (seen == RIGHT) {
        br_find(finding, BR_PASSED, "the %s run the right way", lines);
    } else if (seen == MIRRORED) {
        br_find(finding, BR_FAILED, "the %s are mirrored%s", lines,
                sense_known ? "" : ", or the weights are conjugated");
        br_advise(finding,
                  "Check that angles were stated towards the higher elements. If so, "
                  "reverse the %s in %s.element_map%s.",
                  lines, key, sense_known ? "" : " or toggle its `conjugate`");
    } else if (seen == OTHER) {
        br_find(finding, BR_FAILED, "along the %s the source moved by other angles than stated",
                lines);
        br_advise(finding, "Check the angles, %s.shape, its spacing and its element_map.", key);
    } else if ((rows ? self->geometry.rows : self->geometry.columns) > 1) {
        br_find(finding, BR_SKIPPED, "the source %s along the %s, so their order is not checked",
                seen == UNMOVED ? "was not seen to move" : "moves too little", lines);
        br_advise(finding,
                  "Give places 10 to 40 degrees apart in %s, and move the antenna to them.",
                  rows ? "elevation" : "azimuth");
    }
}

static void judge(const survey *self, const char *key, bool sense_known, br_finding *finding)
{
    for (const move *m = self->moves; m < self->moves + self->move_count; m++) {
        if (br_energy(m->change, self->elements) < fmax((double)self->elements / 2, 2) - 0.5) {
            br_find(finding, BR_SKIPPED, "too few elements are measured well enough");
            return;
        }
        if (!m->orderly) {
            br_find(finding, BR_FAILED, "the elements' phases follow no plane wave");
            br_advise(finding,
                      "Check %s.shape and its element_map. A strong reflection does this "
                      "too: clear the path, and use a horn.",
                      key);
            return;
        }
    }
    judge_axis(self, false, key, sense_known, finding);
    judge_axis(self, true, key, sense_known, finding);
    name_outliers(self, key, finding);
    const size_t hidden = finding->grade == BR_PASSED ? hidden_pairs(self) : 0;
    if (hidden) {
        br_find(finding, BR_PASSED, "of %zu pairs of elements, %zu could be exchanged unseen",
                self->elements * (self->elements - 1) / 2, hidden);
        if (!*finding->advice)
            br_advise(finding, "One more place would show most of those.");
    }
}

br_status br_judge_order(const br_placed_table *views, size_t count, br_geometry geometry,
                         const char *key, bool sense_known, br_finding *finding, br_error *err)
{
    survey self = {.geometry = geometry, .elements = br_elements(geometry)};
    self.outlier = BR_NEW(&self.arena, bool, self.elements);
    self.kept = BR_NEW(&self.arena, br_cf, self.elements);
    self.off = BR_NEW(&self.arena, float, self.elements);
    self.scratch = BR_NEW(&self.arena, float, self.elements);
    br_status status = br_arena_check(&self.arena, err);
    for (size_t view = 1; view < count && !status; view++)
        status = add_move(&self, views, &views[view], err);
    if (!status)
        judge(&self, key, sense_known, finding);
    br_arena_free(&self.arena);
    return status;
}
