#include "hil/table_check.h"

#include <string.h>

#include "base/vector.h"

#define PNR_DB 20.0         /* that the survey is made for */
#define MOST_RIPPLE 0.3     /* of one ray's amplitudes, as their deviation over their mean */
#define SMOOTH 0.6          /* what phase errors of 40 degrees rms leave of it; they cost 2 dB */
#define MOST_CHAIN_STEP 0.5 /* rad; between two halves it costs 0.3 dB */
#define CHAIN_SIGMAS 4      /* of the steps within the chains, which an echo also spreads */
#define LEAST_ELEMENTS 8
#define SPARE_PROBES 160 /* over the unknowns */
#define MOST_FITTED 256  /* elements; more take too long to solve for */
#define WORSE 1.2
#define LEAST_MISFIT 0.003 /* of the probes' power */

/* One end of a surveyed link, with the other end held on its strongest probe. */
typedef struct {
    br_arena arena;
    br_link *link;
    br_end end;
    const br_shifter *shifter;
    const br_array_info *array;
    size_t elements;
    br_beam_codes strongest;
    br_code *codes; /* [probes][elements] */
    br_cf *values;  /* [probes] */
    bool spoiled;
} look;

static br_status sound(look *self, size_t count, br_error *err)
{
    const br_end other = self->end == BR_TX ? BR_RX : BR_TX;
    const br_array *far = br_link_devices(self->link)->arrays[other];
    const size_t width = far ? br_array_width(&far->info) : 0;
    br_code *held = BR_NEW(&self->arena, br_code, count * width);
    if (br_arena_check(&self->arena, err))
        return err->status;
    for (size_t i = 0; i < count && far; i++)
        memcpy(held + i * width, self->strongest.codes[other], width * sizeof *held);
    br_beam_codes probes = {.count = count};
    probes.codes[self->end] = self->codes;
    probes.codes[other] = held;
    br_usage usage = {0};
    br_sounding sounding = {.pnr_db = br_survey_level(PNR_DB), .values = self->values};
    if (br_link_sound(self->link, &probes, &sounding, &usage, err))
        return err->status;
    self->spoiled = usage.faults;
    return BR_OK;
}

/* Where probes share no phase: each element turns by thirds against the strongest beam, and the
 * swing of the power gives its part of that beam's value. */
static br_status channel_by_power(look *self, br_cf *channel, br_error *err)
{
    const size_t n = self->elements;
    br_cf base[BR_MAX_ELEMENTS], wanted[BR_MAX_ELEMENTS];
    br_shifter_weights(self->shifter, self->strongest.codes[self->end], base);
    for (size_t probe = 0; probe < 3 * n; probe++) {
        memcpy(wanted, base, n * sizeof *base);
        wanted[probe / 3] *= br_phasor(2 * BR_PI * (double)(probe % 3) / 3);
        br_shifter_nearest(self->shifter, wanted, self->codes + probe * n);
    }
    if (sound(self, 3 * n, err))
        return err->status;
    for (size_t e = 0; e < n; e++) {
        const br_cf *values = self->values + 3 * e;
        br_cf swing = 0, part = 0;
        for (int third = 0; third < 3; third++)
            swing += br_power(values[third]) * br_phasor(-2 * BR_PI * third / 3) / 3;
        for (int round = 0; round < 3 && cabsf(*values) > cabsf(part); round++)
            part = swing / (cabsf(*values) - conjf(part));
        channel[e] = base[e] != 0 ? part / base[e] : 0;
    }
    return BR_OK;
}

/* Elements that the table leaves out have a channel of 0. The ripple that is allowed is over three
 * deviations under that of many equal rays. */
static void judge_front(const look *self, const br_cf *channel, br_table_evidence *evidence)
{
    const size_t n = self->elements, columns = self->array->geometry.columns;
    const double least = 1e-6 * br_energy(channel, n) / (double)n;
    double count = 0, sum = 0, pairs = 0, inner = 0;
    br_cd steps[2] = {0}, borders[2][BR_MAX_CHAINS] = {{0}};
    const size_t chains =
        self->end == BR_RX ? br_link_devices(self->link)->radio->info.chains[BR_RX] : 1;
    for (size_t e = 0; e < n; e++) {
        if (!(br_power(channel[e]) > least))
            continue;
        count++;
        sum += cabsf(channel[e]);
        const size_t next[] = {(e + 1) % columns ? e + 1 : n, e + columns};
        for (size_t side = 0; side < 2; side++)
            if (next[side] < n && br_power(channel[next[side]]) > least) {
                const br_cf step = br_phasor(cargf(channel[next[side]] * conjf(channel[e])));
                const size_t part = e * chains / n;
                *(next[side] * chains / n == part ? &steps[side] : &borders[side][part]) += step;
                pairs++;
                inner += next[side] * chains / n == part;
            }
    }
    if (count < LEAST_ELEMENTS || pairs < count / 2)
        return;
    const double ripple = sqrt(fmax(br_energy(channel, n) * count / (sum * sum) - 1, 0));
    if (!(ripple < fmin(0.52 - 1.1 / sqrt(count), MOST_RIPPLE)))
        return;
    double across = 0, worst = 0;
    for (size_t side = 0; side < 2; side++)
        for (size_t part = 0; part < chains; part++) {
            const br_cd against = borders[side][part] * conj(steps[side]);
            across += cabs(borders[side][part]);
            worst = against != 0 ? fmax(worst, fabs(carg(against))) : worst;
        }
    const bool smooth = cabs(steps[0]) + cabs(steps[1]) + across > SMOOTH * pairs;
    ++*(smooth ? &evidence->smooth : &evidence->scrambled);
    const double spread = sqrt(-2 * log(fmin((cabs(steps[0]) + cabs(steps[1])) / inner, 1)));
    evidence->stepped += smooth && worst > fmax(MOST_CHAIN_STEP, CHAIN_SIGMAS * spread);
}

/* The share of the probes' power that no channel explains, with this shifter's weights. */
static br_status misfit(look *self, const br_shifter *shifter, size_t count, double *share,
                        br_error *err)
{
    const size_t n = self->elements;
    br_cf channel[MOST_FITTED], *weights = BR_NEW(&self->arena, br_cf, count * n);
    if (br_arena_check(&self->arena, err))
        return err->status;
    for (size_t i = 0; i < count; i++)
        br_shifter_weights(shifter, self->codes + i * n, weights + i * n);
    br_least_squares *solver;
    if (br_least_squares_create((br_probe_set[BR_ENDS]){{count, n, weights}}, 1, &solver, err))
        return err->status;
    br_least_squares_solve(solver, self->values, 1, channel);
    br_least_squares_destroy(solver);
    double left = 0;
    for (size_t i = 0; i < count; i++)
        left += br_power(self->values[i] - br_dot(channel, weights + i * n, n));
    *share = left * (double)count / SPARE_PROBES / fmax(br_energy(self->values, count), 1e-30);
    return BR_OK;
}

static br_status judge_states(look *self, br_table_evidence *evidence, br_error *err)
{
    const size_t n = self->elements, count = n + SPARE_PROBES;
    br_rng rng = br_rng_fork(br_rng_stream(0, "table check"), evidence->better + evidence->worse);
    br_cf wanted[MOST_FITTED];
    for (size_t i = 0; i < count; i++) {
        for (size_t e = 0; e < n; e++)
            wanted[e] = br_phasor(2 * BR_PI * br_rng_uniform(&rng));
        br_shifter_nearest(self->shifter, wanted, self->codes + i * n);
    }
    br_shifter *nominal = NULL;
    double with = 0, without = 0;
    const bool failed =
        sound(self, count, err) ||
        br_shifter_create_nominal(n, self->array->states, self->array->nominal, &nominal, err) ||
        misfit(self, self->shifter, count, &with, err) ||
        misfit(self, nominal, count, &without, err);
    br_shifter_destroy(nominal);
    if (!failed && !self->spoiled) {
        evidence->worse += with > WORSE * without && with > without + LEAST_MISFIT;
        evidence->better += with < without;
    }
    return failed ? err->status : BR_OK;
}

static br_status look_at_end(look *self, const br_survey *survey, const size_t size[BR_ENDS],
                             br_table_evidence *evidence, br_error *err)
{
    const size_t n = self->elements, most = br_max_size(3 * n, n + SPARE_PROBES);
    br_cf channel[BR_MAX_ELEMENTS];
    self->codes = BR_NEW(&self->arena, br_code, most * n);
    self->values = BR_NEW(&self->arena, br_cf, most);
    if (br_arena_check(&self->arena, err))
        return err->status;
    if (!br_link_coherent(self->link)) {
        if (channel_by_power(self, channel, err))
            return err->status;
        if (!self->spoiled)
            judge_front(self, channel, evidence);
        return BR_OK;
    }
    const size_t best = br_strongest(survey->narrow, survey->entries), columns = size[BR_TX];
    for (size_t e = 0; e < n; e++)
        channel[e] = survey->narrow[self->end == BR_TX ? best / columns * columns + e
                                                       : e * columns + best % columns];
    judge_front(self, channel, evidence);
    return n <= MOST_FITTED ? judge_states(self, evidence, err) : BR_OK;
}

br_status br_table_look(br_survey *survey, br_steering *steering, br_table_evidence ends[BR_ENDS],
                        br_error *err)
{
    br_link *link = survey->link;
    br_usage usage;
    if (br_survey_take(survey, PNR_DB, &usage, err))
        return err->status;
    if (usage.faults)
        return BR_OK;
    br_link_narrowband(link, survey->channel, survey->entries, survey->narrow);
    const size_t strongest = br_strongest(survey->values, survey->entries);
    for (br_end end = 0; end < BR_ENDS; end++) {
        const br_steering_end *at = &steering->ends[end];
        if (!at->shifter || at->nominal)
            continue;
        look self = {.link = link,
                     .end = end,
                     .shifter = at->shifter,
                     .array = &br_link_devices(link)->arrays[end]->info,
                     .elements = at->width,
                     .strongest = br_link_beam(link, &survey->probes, strongest)};
        const br_status status = look_at_end(&self, survey, steering->size, &ends[end], err);
        br_arena_free(&self.arena);
        if (status)
            return status;
    }
    return BR_OK;
}

const char *br_table_misfit(const br_table_evidence *evidence)
{
    if (evidence->scrambled >= 2 && evidence->scrambled > 2 * evidence->smooth)
        return "with it, the phases of a single ray make no wave front";
    if (evidence->stepped >= 2 && 3 * evidence->stepped > 2 * evidence->smooth)
        return "the phase between the receive chains has changed since it was made";
    if (evidence->worse >= 2 && evidence->worse > 2 * evidence->better)
        return "it predicts fresh probes worse than no calibration does";
    return NULL;
}
