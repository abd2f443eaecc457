#include "calibration/shifter.h"

#include <string.h>

#include "base/fast_math.h"
#include "base/geometry.h"
#include "base/vector.h"
#include "base/warm.h"

/* Codes are looked up by direction in the complex plane, in this many equal sectors. */
#define FINE_SECTORS 2048 /* for probes, whose phases are to be near */

#define FULL_STRENGTH 0.98f /* of the largest weight's power; rounding explains any less */

/* The table in which a shifter finds the codes with the most gain. At a given common phase each
 * element takes its largest projection, whatever the others do. So the search sums |weight| reach
 * over the elements for each turn, and takes the first best turn. */
#define SECTORS 512 /* of the complex plane: these cost 0.0001 dB, and stay in the cache */
#define TURNS 64    /* common phases; the one between them gains 0.01 dB at most */
#define SECTORS_PER_TURN (SECTORS / TURNS)

/* A larger array keeps only the middle sector of each turn, so that its table stays in the cache.
 * That costs as little as the gap between two turns. */
#define MOST_FOR_ALL_SECTORS 256 /* elements */

typedef struct {
    size_t elements;
    size_t stride;  /* 0 if all elements are alike and share one entry, else 1 */
    size_t rows;    /* SECTORS_PER_TURN, or 1 */
    br_code *best;  /* [entries][SECTORS] with the largest projection on the sector's centre */
    int16_t *reach; /* [entries][rows][2 * TURNS] that projection for each turn, twice over */
} code_table;

/* Which of `sectors`, a power of two, holds re + j im; 0 for a zero or a NaN. */
static inline br_code sector_of(float re, float im, int sectors)
{
    return (br_code)((int)(br_fast_phase(re, im) * ((float)sectors / BR_TURN)) & (sectors - 1));
}

/* [TURNS] */
static inline int16_t *code_reach(code_table table, size_t element, br_code sector)
{
    const size_t row = element * table.stride * table.rows + (sector & (table.rows - 1));
    return table.reach + row * 2 * TURNS + sector / SECTORS_PER_TURN;
}

static inline br_code code_at(code_table table, size_t element, br_code sector, size_t turn)
{
    return table
        .best[element * table.stride * SECTORS + (sector + turn * SECTORS_PER_TURN) % SECTORS];
}

struct br_shifter {
    br_arena arena;
    size_t states;
    code_table table; /* its stride holds for the next three too */
    br_code *nearest; /* [elements][FINE_SECTORS] in phase, at full strength */
    br_cf *response;  /* [elements][states] */
    float *strength;  /* [elements] rms of the full-strength codes */
    float scale;      /* from responses to weights */
    bool vector_modulator;
};

/* Finds the code with the largest Re(point conj(direction)) - penalty. */
typedef struct {
    size_t states;
    const br_cf *response; /* of the current element */
    float reach_unit;      /* the largest response of any element, over INT16_MAX */
    br_cf *points;
    float *penalties, *scores;
    br_cf fine[FINE_SECTORS], coarse[SECTORS]; /* the sectors' centres */
} code_search;

BR_VECTORIZED static br_code best_code(const code_search *c, br_cf direction)
{
    const float *points = (const float *)c->points, *penalties = c->penalties;
    const float x = crealf(direction), y = cimagf(direction);
    const int states = (int)c->states;
    float *scores = c->scores, top = -INFINITY;
#pragma omp simd reduction(max : top)
    for (int s = 0; s < states; s++) {
        scores[s] = points[2 * s] * x + points[2 * s + 1] * y - penalties[s];
        top = scores[s] > top ? scores[s] : top;
    }
    int code = 0;
#pragma omp simd reduction(max : code)
    for (int s = 0; s < states; s++) {
        const int candidate = scores[s] == top ? s : 0;
        code = candidate > code ? candidate : code;
    }
    return (br_code)code;
}

/* A code is best on one unbroken arc, so a sector between two with the same code needs no
 * search. */
static void fill_sectors(const code_search *c, const br_cf *centres, size_t sectors, br_code *codes)
{
    for (size_t at = 0; at < sectors; at += sectors / 4)
        codes[at] = best_code(c, centres[at]);
    for (size_t step = sectors / 8; step > 0; step /= 2)
        for (size_t at = step; at < sectors; at += 2 * step) {
            const br_code before = codes[at - step], after = codes[(at + step) & (sectors - 1)];
            codes[at] = before == after ? before : best_code(c, centres[at]);
        }
}

/* Returns the radius of the largest circle inside the codes. */
static float tabulate_best(code_table table, size_t entry, code_search *c)
{
    br_code *best = table.best + entry * SECTORS;
    memcpy(c->points, c->response, c->states * sizeof *c->points);
    memset(c->penalties, 0, c->states * sizeof *c->penalties);
    fill_sectors(c, c->coarse, SECTORS, best);
    float radius = INFINITY;
    for (size_t d = 0; d < SECTORS; d++) {
        const float reach = crealf(c->response[best[d]] * conjf(c->coarse[d]));
        int16_t *turns = code_reach(table, entry, (br_code)d);
        if (table.rows > 1 || d % SECTORS_PER_TURN == SECTORS_PER_TURN / 2)
            turns[0] = turns[TURNS] = (int16_t)lrintf(reach / c->reach_unit);
        radius = fminf(radius, reach);
    }
    return radius;
}

/* Returns the element's strength. */
static float tabulate(br_shifter *self, size_t entry, code_search *c)
{
    const float radius = tabulate_best(self->table, entry, c);
    br_code *nearest = self->nearest + entry * FINE_SECTORS;
    for (size_t s = 0; s < c->states; s++) {
        const float power = br_power(c->response[s]);
        if (self->vector_modulator && radius > 0)
            c->penalties[s] = power / (2 * radius); /* makes it the distance to the circle */
        else if (power > 0)
            c->points[s] /= sqrtf(power);
    }
    fill_sectors(c, c->fine, FINE_SECTORS, nearest);
    double power = 0;
    for (size_t d = 0; d < FINE_SECTORS; d++)
        power += br_power(c->response[nearest[d]]);
    return (float)sqrt(power / FINE_SECTORS);
}

static void switch_off(br_shifter *self, size_t entry)
{
    for (size_t d = 0; d < FINE_SECTORS; d++)
        self->nearest[entry * FINE_SECTORS + d] = self->table.best[entry * SECTORS + d % SECTORS] =
            BR_CODE_OFF;
}

static void find_centres(size_t sectors, br_cf *centres)
{
    for (size_t d = 0; d < sectors; d++)
        centres[d] = br_phasor(2 * BR_PI * ((double)d + 0.5) / (double)sectors);
}

/* A table of one element stands for all of them. */
static br_status build(br_shifter *self, const br_table *table, br_error *err)
{
    const size_t states = table->states;
    self->states = states;
    self->table.stride = table->elements > 1;
    self->table.rows = table->elements > MOST_FOR_ALL_SECTORS ? 1 : SECTORS_PER_TURN;
    self->table.best = BR_NEW(&self->arena, br_code, table->elements * SECTORS);
    self->table.reach =
        BR_NEW(&self->arena, int16_t, table->elements * self->table.rows * 2 * TURNS);
    self->nearest = BR_NEW(&self->arena, br_code, table->elements * FINE_SECTORS);
    self->response = BR_NEW(&self->arena, br_cf, table->elements * states);
    self->strength = BR_NEW(&self->arena, float, table->elements);
    code_search c = {.states = states,
                     .points = BR_NEW(&self->arena, br_cf, states),
                     .penalties = BR_NEW(&self->arena, float, states),
                     .scores = BR_NEW(&self->arena, float, states)};
    if (br_arena_check(&self->arena, err))
        return err->status;
    for (size_t i = 0; i < table->elements * states; i++) {
        self->response[i] = table->response[i];
        c.reach_unit = fmaxf(c.reach_unit, sqrtf(br_power(table->response[i])) / INT16_MAX);
    }
    find_centres(FINE_SECTORS, c.fine);
    find_centres(SECTORS, c.coarse);

    self->vector_modulator = br_is_vector_modulator(table->nominal, states);
    double power = 0;
    for (size_t e = 0; e < table->elements; e++) {
        c.response = self->response + e * states;
        if (table->can_mute && table->left_out[e])
            switch_off(self, e);
        else
            self->strength[e] = tabulate(self, e, &c);
        power += self->strength[e] * self->strength[e];
    }
    if (!(power > 0 && isfinite(power)))
        return br_fail(err, BR_INPUT, "no element of the array has a usable response");
    self->scale = (float)sqrt((double)table->elements / (power * (double)self->table.elements));
    return BR_OK;
}

static br_status create(const br_table *table, size_t elements, br_shifter **out, br_error *err)
{
    if (elements < 1 || elements > BR_MAX_ELEMENTS)
        return br_fail(err, BR_INPUT, "an array has 1 to %d elements, not %zu", BR_MAX_ELEMENTS,
                       elements);
    br_shifter *self = br_arena_object(sizeof *self, err);
    if (!self)
        return err->status;
    self->table.elements = elements;
    if (build(self, table, err)) {
        br_shifter_destroy(self);
        return err->status;
    }
    *out = self;
    return BR_OK;
}

br_status br_shifter_create(const br_table *table, br_shifter **out, br_error *err)
{
    return create(table, table->elements, out, err);
}

br_status br_shifter_create_nominal(size_t elements, size_t states, const br_cf *nominal,
                                    br_shifter **out, br_error *err)
{
    br_table *table;
    if (br_table_create(1, states, nominal, &table, err))
        return err->status;
    const br_status status = create(table, elements, out, err);
    br_table_destroy(table);
    return status;
}

void br_shifter_destroy(br_shifter *shifter)
{
    if (shifter)
        br_arena_free(&shifter->arena);
}

BR_VECTORIZED static void find_sectors(const br_cf *values, size_t count, int of, br_code *sectors)
{
    const float *parts = (const float *)values;
#pragma omp simd
    for (size_t i = 0; i < count; i++)
        sectors[i] = sector_of(parts[2 * i], parts[2 * i + 1], of);
}

static br_cf response_at(const br_shifter *shifter, size_t index, br_code code)
{
    return code < shifter->states
               ? shifter->response[index * shifter->table.stride * shifter->states + code]
               : 0;
}

void br_shifter_nearest(const br_shifter *shifter, const br_cf *wanted, br_code *codes)
{
    find_sectors(wanted, shifter->table.elements, FINE_SECTORS, codes);
    for (size_t e = 0; e < shifter->table.elements; e++)
        codes[e] = shifter->nearest[e * shifter->table.stride * FINE_SECTORS + codes[e]];
}

bool br_is_tapered(const br_cf *wanted, size_t elements)
{
    const float peak = br_power(wanted[br_strongest(wanted, elements)]);
    for (size_t e = 0; e < elements; e++)
        if (br_power(wanted[e]) < FULL_STRENGTH * peak)
            return true;
    return false;
}

static br_code closest_code(const br_cf *response, size_t states, br_cf target)
{
    size_t closest = 0;
    float least = INFINITY;
    for (size_t code = 0; code < states; code++) {
        const float distance = br_power(response[code] - target);
        if (distance < least)
            least = distance, closest = code;
    }
    return (br_code)closest;
}

void br_shifter_taper(const br_shifter *shifter, const br_cf *wanted, bool can_mute, br_code *codes)
{
    const size_t elements = shifter->table.elements, states = shifter->states;
    const float peak = br_power(wanted[br_strongest(wanted, elements)]);
    br_shifter_nearest(shifter, wanted, codes);
    for (size_t e = 0; e < elements; e++) {
        const size_t entry = e * shifter->table.stride;
        if (can_mute && wanted[e] == 0)
            codes[e] = BR_CODE_OFF;
        else if (shifter->vector_modulator && codes[e] != BR_CODE_OFF &&
                 br_power(wanted[e]) < FULL_STRENGTH * peak)
            codes[e] = closest_code(shifter->response + entry * states, states,
                                    wanted[e] * (shifter->strength[entry] / sqrtf(peak)));
    }
}

BR_VECTORIZED static size_t best_turn(const br_shifter *shifter, const br_cf *wanted,
                                      const br_code *sectors)
{
    for (size_t e = 0; e < shifter->table.elements; e++)
        for (size_t t = 0; t <= TURNS; t += TURNS / 2)
            __builtin_prefetch(code_reach(shifter->table, e, sectors[e]) + t);
    float gain[TURNS] = {0};
    for (size_t e = 0; e < shifter->table.elements; e++) {
        const float size = sqrtf(br_power(wanted[e]));
        const int16_t *reach = code_reach(shifter->table, e, sectors[e]);
#pragma omp simd
        for (size_t t = 0; t < TURNS; t++)
            gain[t] += size * reach[t];
    }
    return br_argmax(gain, TURNS);
}

void br_shifter_best(const br_shifter *shifter, const br_cf *wanted, br_code *codes)
{
    br_code sectors[BR_MAX_ELEMENTS];
    find_sectors(wanted, shifter->table.elements, SECTORS, sectors);
    const size_t turn = best_turn(shifter, wanted, sectors);
    for (size_t e = 0; e < shifter->table.elements; e++)
        codes[e] = code_at(shifter->table, e, sectors[e], turn);
}

void br_shifter_warm(const br_shifter *shifter)
{
    const code_table table = shifter->table;
    const size_t entries = table.stride ? table.elements : 1;
    br_warm(table.best, entries * SECTORS * sizeof *table.best);
    br_warm(table.reach, entries * table.rows * 2 * TURNS * sizeof *table.reach);
}

void br_shifter_best_in_phase(const br_shifter *shifter, const br_cf *wanted, br_code *codes)
{
    find_sectors(wanted, shifter->table.elements, SECTORS, codes);
    for (size_t e = 0; e < shifter->table.elements; e++)
        codes[e] = code_at(shifter->table, e, codes[e], 0);
}

void br_shifter_weights(const br_shifter *shifter, const br_code *codes, br_cf *weights)
{
    for (size_t e = 0; e < shifter->table.elements; e++)
        weights[e] = shifter->scale * response_at(shifter, e, codes[e]);
}

void br_shifter_unquantised(const br_shifter *shifter, const br_cf *wanted, br_cf *weights)
{
    br_phase_only(weights, wanted, shifter->table.elements);
    const float scale = shifter->scale * sqrtf((float)shifter->table.elements);
    for (size_t e = 0; e < shifter->table.elements; e++)
        weights[e] *= scale * shifter->strength[e * shifter->table.stride];
}
