#include "hil/sounders/emulation.h"

#include <string.h>

#include "base/vector.h"

#define WEAK 0.5f      /* of the elements' rms amplitude */
#define HEADROOM 1.15f /* for states that are weaker than their element's mean */
#define ROUNDS 3       /* of fitting two states to a term */
#define GAIN_PNR_DB 30.0
#define STEADY_DB 3.0
#define LEAST_GAIN_DB (-80.0)

void br_emulation_init(br_emulation *emulation, br_rate_model *real, br_end end,
                       const br_steering *emulated, const br_cf *channel, br_arena *arena)
{
    br_emulation *self = emulation;
    const size_t width = real->steering->size[end];
    *self = (br_emulation){real->survey->link,
                           real->steering,
                           real,
                           end,
                           width,
                           emulated->ends[end].shifter,
                           channel,
                           .size = emulated->size[end]};
    for (br_end at = 0; at < BR_ENDS; at++)
        self->codes[at] =
            BR_NEW(arena, br_code, BR_STEERING_BEAMS * self->steering->ends[at].width);
    self->strength = BR_NEW(arena, float, width);
    self->places = BR_NEW(arena, size_t, width);
    self->values = BR_NEW(arena, br_cf, BR_STEERING_BEAMS);
    self->terms = BR_NEW(arena, br_cf, self->size);
    br_cf **const vectors[] = {&self->air, &self->sum, &self->wanted, &self->weights[0],
                               &self->weights[1]};
    for (size_t i = 0; i < BR_COUNT(vectors); i++)
        *vectors[i] = BR_NEW(arena, br_cf, width);
}

/* An array at the other end holds its best beam throughout. */
static void measure_air(br_emulation *self)
{
    br_survey *survey = self->model->survey;
    const br_end end = self->end, other = end == BR_TX ? BR_RX : BR_TX;
    const size_t *size = self->steering->size, stride[BR_ENDS] = {1, size[BR_TX]};
    br_link_narrowband(self->link, survey->channel, survey->entries, survey->narrow);
    br_predict_best(self->model, 0, BR_AS_PAYLOAD);
    const br_beams best = br_predicted_best(self->model);
    self->best = br_steering_codes(self->steering, &best, 0, BR_AS_PAYLOAD);
    const size_t held = self->steering->ends[other].width;
    for (size_t row = 0; held && row < BR_STEERING_BEAMS; row++)
        memcpy(self->codes[other] + row * held, self->best.codes[other], held * sizeof(br_code));
    const br_cf *far = br_steering_weights(self->steering, &best, 0, other, BR_AS_PAYLOAD);
    const br_cf *near = br_steering_weights(self->steering, &best, 0, end, BR_UNQUANTISED);
    for (size_t i = 0; i < self->width; i++) {
        self->strength[i] = cabsf(near[i]);
        self->air[i] = 0;
        for (size_t k = 0; k < size[other]; k++)
            self->air[i] += far[k] * survey->narrow[i * stride[end] + k * stride[other]];
    }
}

/* What one element adds to a slot's value. */
static float reach(const br_emulation *self, size_t element)
{
    return cabsf(self->air[element]) * self->strength[element];
}

bool br_emulation_fold(br_emulation *emulation, br_survey *survey)
{
    br_emulation *self = emulation;
    float power = 0, most = 0;
    measure_air(self);
    for (size_t i = 0; i < self->width; i++)
        power += reach(self, i) * reach(self, i) / (float)self->width;
    self->used = 0;
    for (size_t i = 0; i < self->width; i++)
        self->places[i] = reach(self, i) > WEAK * sqrtf(power) ? self->used++ : SIZE_MAX;
    if (!self->used ||
        2 * self->used < self->width) /* an array that ignores its codes looks like one element */
        return false;
    self->slots = 2 * ((self->size + self->used - 1) / self->used);
    for (size_t i = 0; i < self->width; i++)
        for (size_t n = self->places[i]; n < self->size; n += self->used)
            most = fmaxf(most, cabsf(self->channel[n]) / reach(self, i));
    self->scale = HEADROOM * most / (2 * sqrtf((float)self->size));
    self->offset_db = br_db((double)self->slots * self->scale * self->scale);

    memcpy(survey->narrow, self->channel, self->size * sizeof(br_cf));
    for (size_t i = 0; i < self->size * survey->subcarriers; i++)
        survey->channel[i] = self->channel[i / survey->subcarriers];
    return most > 0;
}

/* The direction of the first of two weights of these sizes that add up to `sum`. */
static br_cf first_leg(br_cf sum, float first, float second)
{
    const float size = cabsf(sum);
    if (size * first == 0)
        return 1;
    const float along =
        fmaxf(fminf((size * size + first * first - second * second) / (2 * size * first), 1), -1);
    return sum * br_complex(along, sqrtf(1 - along * along));
}

/* Two beams, [2][width], whose weights add up to self->sum. A state's size depends on its phase, so
 * each round aims with the sizes that the last one met. */
static void straddle(br_emulation *self, br_code *codes)
{
    const br_shifter *shifter = self->steering->ends[self->end].shifter;
    br_cf *first = self->weights[0], *second = self->weights[1];
    for (size_t i = 0; i < self->width; i++)
        first[i] = second[i] = self->strength[i];
    for (int round = 0; round < ROUNDS; round++) {
        for (size_t i = 0; i < self->width; i++)
            self->wanted[i] = first_leg(self->sum[i], cabsf(first[i]), cabsf(second[i]));
        br_shifter_nearest(shifter, self->wanted, codes);
        br_shifter_weights(shifter, codes, first);
        for (size_t i = 0; i < self->width; i++)
            self->wanted[i] = self->sum[i] - first[i];
        br_shifter_nearest(shifter, self->wanted, codes + self->width);
        br_shifter_weights(shifter, codes + self->width, second);
    }
}

/* Writes the slots of one emulated beam. An element with no term is muted, or cancels itself. */
static void expand(br_emulation *self, const br_code *beam, br_code *codes)
{
    const bool can_mute = br_link_devices(self->link)->arrays[self->end]->info.can_mute;
    const size_t width = self->width;
    br_shifter_weights(self->shifter, beam, self->terms);
    br_multiply(self->terms, self->terms, self->channel, self->size);
    for (size_t first = 0; first < self->size; first += self->used, codes += 2 * width) {
        const size_t left = self->size - first, *places = self->places;
        for (size_t i = 0; i < width; i++)
            self->sum[i] = places[i] < left
                               ? self->terms[first + places[i]] / (self->scale * self->air[i])
                               : 0;
        straddle(self, codes);
        for (size_t i = 0; i < width && can_mute; i++)
            if (places[i] >= left)
                codes[i] = codes[width + i] = BR_CODE_OFF;
    }
}

static br_status sound_rows(br_emulation *self, size_t rows, double pnr_db, br_usage *usage,
                            br_error *err)
{
    const br_beam_codes probes = {rows, {self->codes[BR_TX], self->codes[BR_RX]}};
    br_sounding sounding = {.pnr_db = pnr_db + self->offset_db, .values = self->values};
    return br_link_sound(self->link, &probes, &sounding, usage, err);
}

static br_cf summed(const br_emulation *self, size_t beam)
{
    br_cf sum = 0;
    for (size_t slot = 0; slot < self->slots; slot++)
        sum += self->values[beam * self->slots + slot];
    return self->scale * sum;
}

br_status br_emulation_sound(br_emulation *emulation, const br_beam_codes *probes, double pnr_db,
                             br_cf *values, br_usage *usage, br_error *err)
{
    br_emulation *self = emulation;
    const size_t most = BR_STEERING_BEAMS / self->slots;
    for (size_t first = 0; first < probes->count; first += most) {
        const size_t count = br_min_size(most, probes->count - first);
        for (size_t i = 0; i < count; i++)
            expand(self, probes->codes[self->end] + (first + i) * self->size,
                   self->codes[self->end] + i * self->slots * self->width);
        if (sound_rows(self, count * self->slots, pnr_db, usage, err))
            return err->status;
        for (size_t i = 0; i < count; i++)
            values[first + i] = summed(self, i);
    }
    return BR_OK;
}

br_status br_emulation_gain(br_emulation *emulation, const br_beam_codes *beam, double *gain_db,
                            unsigned *faults, br_error *err)
{
    br_emulation *self = emulation;
    br_code *codes = self->codes[self->end];
    br_usage usage = {0};
    expand(self, beam->codes[self->end], codes);
    memcpy(codes + self->slots * self->width, self->best.codes[self->end],
           self->width * sizeof *codes);
    if (sound_rows(self, self->slots + 1, GAIN_PNR_DB, &usage, err))
        return err->status;
    /* An array that does not follow its codes would give gains that look real and are not. */
    br_shifter_weights(self->steering->ends[self->end].shifter, self->best.codes[self->end],
                       self->sum);
    const double promised = br_power(br_dot(self->air, self->sum, self->width));
    const bool steady = fabs(br_db(br_power(self->values[self->slots]) / promised)) < STEADY_DB;
    *faults |= usage.faults || steady ? usage.faults : BR_FAULT_UNSTEADY;
    const br_cf carried = self->values[self->slots] + br_link_measured(self->link)->direct_value;
    *gain_db = br_clamp(br_db(br_power(summed(self, 0)) / br_power(carried)), LEAST_GAIN_DB,
                        -LEAST_GAIN_DB);
    return BR_OK;
}

double br_emulation_highest_snr(const br_emulation *emulation)
{
    float real = 0, emulated = 0;
    for (size_t i = 0; i < emulation->width; i++)
        real += reach(emulation, i);
    for (size_t n = 0; n < emulation->size; n++)
        emulated += cabsf(emulation->channel[n]) / sqrtf((float)emulation->size);
    return br_link_highest_snr(emulation->link) + 2 * br_db(real / emulated);
}
