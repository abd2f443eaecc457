/* The true bound: the rate of the best beams that the generic arrays can really set. It shares no
 * code with the loop's own bound, which it is there to judge. */
#include <string.h>

#include "base/vector.h"
#include "twin/state.h"

enum { TONES = 52, CLIMBS = 6, STARTS = 4, TURNS = 16 };

typedef struct {
    size_t size[BR_ENDS], choices[BR_ENDS];
    bool whole[BR_ENDS];     /* a choice sets all elements at once */
    br_cf *table[BR_ENDS];   /* [choices][elements] weights */
    br_cf *weights[BR_ENDS]; /* [elements] */
    br_cf *channel;          /* [TONES][rx elements][tx elements] */
    br_cf *partial;          /* [TONES][elements] through the other end's beam */
    br_cf *turned[BR_ENDS];  /* [TURNS][elements] beams at each common phase */
    br_cf direct;
    double snr;
} best_beams;

/* Hz; the used subcarriers of a 64-point symbol. */
static double tone_frequency(const br_lab *lab, size_t tone)
{
    const double bin = (double)tone - TONES / 2.0 + (tone >= TONES / 2);
    return bin / 64 * lab->config.radio.sample_rate;
}

double br_lab_true_power(br_lab *lab)
{
    const size_t senders = br_lab_elements(lab, BR_TX), receivers = br_lab_elements(lab, BR_RX);
    br_cf *tx = lab->scratch, *rx = tx + senders, *channel = rx + receivers;
    br_lab_true_errors(lab, BR_TX, tx);
    br_lab_true_errors(lab, BR_RX, rx);
    double sum = 0;
    for (size_t k = 0; k < TONES; k++) {
        br_lab_true_channel(lab, tone_frequency(lab, k), channel);
        for (size_t r = 0; r < receivers; r++)
            for (size_t t = 0; t < senders; t++)
                sum += br_power(rx[r] * channel[r * senders + t] * tx[t]);
    }
    return sum / (double)(TONES * senders * receivers);
}

static void list_choices(best_beams *self, const br_lab *lab, br_end end, br_arena *arena)
{
    const br_array *array = lab->arrays[end];
    const size_t elements = self->size[end] = br_lab_elements(lab, end);
    self->whole[end] = !array || array->info.index_only;
    self->choices[end] = !array ? 1 : self->whole[end] ? array->info.rows : array->info.states;
    self->table[end] = BR_NEW(arena, br_cf, self->choices[end] * elements);
    self->weights[end] = BR_NEW(arena, br_cf, elements);
    self->turned[end] = BR_NEW(arena, br_cf, TURNS * elements);
    for (size_t c = 0; self->table[end] && c < self->choices[end]; c++) {
        br_cf *weights = self->table[end] + c * elements;
        br_code codes[BR_MAX_ELEMENTS];
        for (size_t i = 0; i < elements; i++)
            codes[i] = (br_code)c;
        weights[0] = 1;
        if (array)
            br_lab_array_weights(array, codes, weights);
        br_faults_miswire(&lab->faults, end, lab->config.arrays[end].geometry, weights);
    }
}

static void collapse(best_beams *self, br_end end)
{
    const size_t senders = self->size[BR_TX], receivers = self->size[BR_RX];
    memset(self->partial, 0, TONES * self->size[end] * sizeof *self->partial);
    for (size_t k = 0; k < TONES; k++)
        for (size_t r = 0; r < receivers; r++) {
            const br_cf *row = self->channel + (k * receivers + r) * senders;
            if (end == BR_RX)
                self->partial[k * receivers + r] = br_dot(row, self->weights[BR_TX], senders);
            else
                br_add_scaled(self->partial + k * senders, row, self->weights[BR_RX][r], senders);
        }
}

static br_cf response(const best_beams *self, br_end end, const br_cf *weights, size_t tone)
{
    return self->direct + br_dot(self->partial + tone * self->size[end], weights, self->size[end]);
}

static double rate_of(const best_beams *self, br_end end, const br_cf *weights)
{
    double sum = 0;
    for (size_t k = 0; k < TONES; k++)
        sum += log2(1 + self->snr * br_power(response(self, end, weights, k)));
    return sum / TONES;
}

static void pick_whole(best_beams *self, br_end end)
{
    const size_t elements = self->size[end];
    double best = -1;
    for (size_t c = 0; c < self->choices[end]; c++) {
        const double rate = rate_of(self, end, self->table[end] + c * elements);
        if (rate > best)
            memcpy(self->weights[end], self->table[end] + c * elements, elements * sizeof(br_cf));
        best = fmax(best, rate);
    }
}

/* Gives each element the state that goes furthest along `pull`, which is [TONES]. */
static void pick_states(best_beams *self, br_end end, const br_cf *pull)
{
    const size_t elements = self->size[end];
    for (size_t i = 0; i < elements; i++) {
        br_cf slope = 0;
        for (size_t k = 0; k < TONES; k++)
            slope += conjf(pull[k]) * self->partial[k * elements + i];
        const br_cf *best = self->table[end] + i;
        for (const br_cf *w = best; w < self->table[end] + self->choices[end] * elements;
             w += elements)
            best = crealf(*w * slope) > crealf(*best * slope) ? w : best;
        self->weights[end][i] = *best;
    }
}

/* Lists one end's beam at each common phase, and leaves it as it was. Gives their count. */
static size_t turn_beam(best_beams *self, br_end end, const br_cf *pull)
{
    const size_t size = self->size[end], turns = self->whole[end] ? 1 : TURNS;
    memcpy(self->turned[end], self->weights[end], size * sizeof(br_cf));
    collapse(self, end);
    for (size_t turn = 1; turn < turns; turn++) {
        br_cf turned[TONES];
        for (size_t k = 0; k < TONES; k++)
            turned[k] = pull[k] * br_phasor(2 * BR_PI * (double)turn / TURNS);
        pick_states(self, end, turned);
        memcpy(self->turned[end] + turn * size, self->weights[end], size * sizeof(br_cf));
    }
    memcpy(self->weights[end], self->turned[end], size * sizeof(br_cf));
    return turns;
}

/* A shifter's gain depends on its phase, so a beam's common phase matters. No climb changes it. */
static double best_turn(best_beams *self, const br_cf *pull)
{
    const size_t tx_turns = turn_beam(self, BR_TX, pull), rx_turns = turn_beam(self, BR_RX, pull);
    double best = 0;
    for (size_t r = 0; r < rx_turns; r++) {
        memcpy(self->weights[BR_RX], self->turned[BR_RX] + r * self->size[BR_RX],
               self->size[BR_RX] * sizeof(br_cf));
        collapse(self, BR_TX);
        for (size_t t = 0; t < tx_turns; t++)
            best = fmax(best, rate_of(self, BR_TX, self->turned[BR_TX] + t * self->size[BR_TX]));
    }
    return best;
}

/* Climbs from the beams that suit the sum of `count` tones from `first` on, at this common phase.
 */
static double climb(best_beams *self, size_t first, size_t count, br_cf phase)
{
    const size_t senders = self->size[BR_TX], pairs = senders * self->size[BR_RX];
    for (size_t t = 0; t < senders; t++) {
        br_cf sum = 0;
        for (size_t k = first; k < first + count; k++)
            sum += self->channel[k * pairs + t];
        self->weights[BR_TX][t] = br_phasor(-cargf(sum)) / sqrtf((float)senders);
    }
    br_cf pull[TONES] = {0};
    for (size_t k = first; k < first + count; k++)
        pull[k] = phase;
    for (int step = 0; step < 2 * CLIMBS; step++) {
        const br_end end = step % 2 ? BR_TX : BR_RX;
        collapse(self, end);
        if (self->whole[end])
            pick_whole(self, end);
        else
            pick_states(self, end, pull);
        for (size_t k = 0; step > 0 && k < TONES; k++) {
            const br_cf gain = response(self, end, self->weights[end], k);
            pull[k] = gain / (float)(1 + self->snr * br_power(gain));
        }
    }
    return best_turn(self, pull);
}

br_status br_lab_true_bound(const br_lab *lab, double snr_db, double *bound, br_error *err)
{
    br_arena arena = {0};
    best_beams self = {.direct = br_lab_true_direct(lab), .snr = br_db_to_power(snr_db)};
    list_choices(&self, lab, BR_TX, &arena);
    list_choices(&self, lab, BR_RX, &arena);
    const size_t pairs = self.size[BR_TX] * self.size[BR_RX];
    self.channel = BR_NEW(&arena, br_cf, TONES * pairs);
    self.partial = BR_NEW(&arena, br_cf, TONES * br_max_size(self.size[BR_TX], self.size[BR_RX]));
    const br_status status = br_arena_check(&arena, err);
    *bound = 0;
    for (size_t k = 0; !status && k < TONES; k++)
        br_lab_true_channel(lab, tone_frequency(lab, k), self.channel + k * pairs);
    for (size_t s = 0; !status && s < STARTS; s++) {
        const double turn = self.direct != 0 ? cargf(self.direct) : 2 * BR_PI * (double)s / STARTS;
        *bound = fmax(*bound, climb(&self, (2 * s + 1) * TONES / STARTS / 2, 1, br_phasor(turn)));
    }
    /* A weaker ray may do better, if it arrives with the direct path. The sum of all tones is that
     * ray. */
    if (!status && self.direct != 0)
        *bound = fmax(*bound, climb(&self, 0, TONES, br_phasor(cargf(self.direct))));
    br_arena_free(&arena);
    return status;
}
