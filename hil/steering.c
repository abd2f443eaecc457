#include "hil/steering.h"

#include <string.h>

#include "base/vector.h"
#include "dsp/estimate/codebook.h"
#include "dsp/estimate/rate.h"

static void realise(const void *context, br_end end, const br_cf *wanted, br_cf *weights)
{
    const br_steering_end *at = &((const br_steering *)context)->ends[end];
    if (!at->shifter) {
        *weights = 1;
        return;
    }
    br_shifter_nearest(at->shifter, wanted, at->scratch);
    br_shifter_weights(at->shifter, at->scratch, weights);
}

/* Phase-only beams get the codes with the most gain, since they carry payloads too. */
static void encode_book(const br_steering_end *at, const br_cf *weights, size_t count, bool mutes)
{
    for (size_t i = 0; i < count * at->width; i += at->width)
        if (br_is_tapered(weights + i, at->width))
            br_shifter_taper(at->shifter, weights + i, mutes, at->numbered + i);
        else
            br_shifter_best(at->shifter, weights + i, at->numbered + i);
}

static br_status fill_book(br_steering *self, br_end end, br_arena *arena, br_error *err)
{
    br_steering_end *at = &self->ends[end];
    const br_codebook *codebook = self->array_setup.codebooks[end];
    const br_geometry geometry = self->array_setup.geometry[end];
    const size_t count = codebook ? codebook->count : self->size[end];
    at->numbered = BR_NEW(arena, br_code, count * at->width);
    at->book = self->array_setup.stored_beams[end] ? at->numbered : NULL;
    br_cf *dft = BR_NEW(arena, br_cf, at->shifter && !codebook ? count * count : 0);
    if (br_arena_check(arena, err))
        return err->status;
    if (!at->shifter) {
        for (size_t beam = 0; beam < count; beam++)
            at->numbered[beam] = (br_code)beam;
    } else if (codebook && codebook->codes) {
        memcpy(at->numbered, codebook->codes, count * at->width * sizeof(br_code));
    } else {
        if (!codebook)
            br_dft_codebook(geometry, geometry.columns, geometry.rows, dft);
        encode_book(at, codebook ? codebook->weights : dft, count, self->array_setup.mutes[end]);
    }
    return BR_OK;
}

/* `info` is NULL at an end with no array. */
static void describe_end(const br_array_info *info, bool coherent, const br_codebook *codebook,
                         br_end end, br_array_setup *arrays, size_t size[BR_ENDS])
{
    arrays->geometry[end] = info ? info->geometry : (br_geometry){1, 1, 0.5};
    size[end] = br_elements(arrays->geometry[end]);
    if (!info)
        return;
    arrays->untimed[end] = !info->index_only && !coherent;
    arrays->mutes[end] = info->can_mute;
    arrays->tapers[end] = info->vector_modulator;
    arrays->codebooks[end] = codebook;
    if (info->index_only)
        size[end] = info->rows;
    else if (codebook && !coherent)
        size[end] = codebook->count;
    arrays->stored_beams[end] = info->index_only || !coherent ? size[end] : 0;
}

static const br_array_info *array_at(const br_link *link, br_end end)
{
    const br_array *array = br_link_devices(link)->arrays[end];
    return array ? &array->info : NULL;
}

/* Without timed steps there is no phase in which to use the chains' values. */
static size_t separate_chains(const br_link *link)
{
    const size_t chains = br_link_devices(link)->radio->info.chains[BR_RX];
    return chains > 1 && br_link_coherent(link) ? chains : 0;
}

void br_steering_describe(const br_link *link, const br_codebook *const codebooks[BR_ENDS],
                          br_array_setup *arrays, size_t size[BR_ENDS])
{
    *arrays = (br_array_setup){.separate_chains = separate_chains(link)};
    for (br_end end = 0; end < BR_ENDS; end++)
        describe_end(array_at(link, end), br_link_coherent(link), codebooks[end], end, arrays,
                     size);
}

static br_status set_up_array(br_steering *self, br_end end, const br_array_info *info,
                              br_arena *arena, br_error *err)
{
    br_steering_end *at = &self->ends[end];
    at->width = br_array_width(info);
    at->codes = BR_NEW(arena, br_code, BR_STEERING_BEAMS * at->width);
    at->scratch = BR_NEW(arena, br_code, at->width);
    if (!info->index_only && !at->shifter) {
        if (br_shifter_create_nominal(br_elements(info->geometry), info->states, info->nominal,
                                      &at->nominal, err))
            return err->status;
        at->shifter = at->nominal;
    }
    if (!self->array_setup.stored_beams[end] && !self->array_setup.codebooks[end])
        return BR_OK;
    return fill_book(self, end, arena, err);
}

static br_status set_up(br_steering *steering, const br_array_info *const arrays[BR_ENDS],
                        bool coherent, const br_shifter *const shifters[BR_ENDS],
                        const br_codebook *const codebooks[BR_ENDS], br_arena *arena, br_error *err)
{
    *steering = (br_steering){.array_setup = {.realise = realise, .context = steering}};
    for (br_end end = 0; end < BR_ENDS; end++) {
        br_steering_end *at = &steering->ends[end];
        describe_end(arrays[end], coherent, codebooks[end], end, &steering->array_setup,
                     steering->size);
        at->shifter = shifters[end];
        if (arrays[end] && set_up_array(steering, end, arrays[end], arena, err))
            return err->status;
        at->weights = BR_NEW(arena, br_cf, br_max_size(steering->size[end], at->width));
    }
    return br_arena_check(arena, err);
}

br_status br_steering_init(br_steering *steering, const br_link *link,
                           const br_shifter *const shifters[BR_ENDS],
                           const br_codebook *const codebooks[BR_ENDS], br_arena *arena,
                           br_error *err)
{
    const br_array_info *const arrays[] = {array_at(link, BR_TX), array_at(link, BR_RX)};
    const br_status status =
        set_up(steering, arrays, br_link_coherent(link), shifters, codebooks, arena, err);
    steering->array_setup.separate_chains = separate_chains(link);
    return status;
}

br_status br_steering_init_ideal(br_steering *steering, br_end end, br_geometry geometry,
                                 size_t states, br_arena *arena, br_error *err)
{
    br_cf phases[256];
    const br_array_info info = {
        .geometry = geometry, .states = br_min_size(states, BR_COUNT(phases)), .nominal = phases};
    const br_array_info *arrays[BR_ENDS] = {0};
    arrays[end] = &info;
    for (size_t i = 0; i < info.states; i++)
        phases[i] = br_phasor(2 * BR_PI * (double)i / (double)info.states);
    return set_up(steering, arrays, true, (const br_shifter *[BR_ENDS]){0},
                  (const br_codebook *[BR_ENDS]){0}, arena, err);
}

void br_steering_release(br_steering *steering)
{
    for (br_end end = 0; end < BR_ENDS; end++)
        br_shifter_destroy(steering->ends[end].nominal);
}

void br_steering_add_to(br_steering *steering, br_end turned, const br_cf *channel,
                        const br_cf *direct)
{
    steering->turned = turned;
    steering->channel = channel;
    steering->direct = direct;
}

/* The rate model gives both forms, of which the channel matrix's own then counts. */
static bool is_numbered(const br_steering_end *at, const br_beams *beams, br_end end)
{
    return beams->index[end] && (at->book || (at->numbered && !beams->weights[end]));
}

/* False of a beam whose codes are chosen for gain. */
static bool is_as_given(const br_steering_end *at, const br_beams *beams, size_t beam, br_end end)
{
    return is_numbered(at, beams, end) ||
           (beams->amplitudes && br_is_tapered(beams->weights[end] + beam * at->width, at->width));
}

bool br_steering_leaves_codebook(const br_steering *steering, const br_beams *beams)
{
    return (steering->ends[BR_TX].book && !beams->index[BR_TX]) ||
           (steering->ends[BR_RX].book && !beams->index[BR_RX]);
}

static bool is_turned(const br_steering *self, const br_beams *beams, size_t beam, br_end end,
                      br_steering_mode mode)
{
    return mode != BR_AS_PROBE && self->direct && *self->direct != 0 && end == self->turned &&
           !is_as_given(&self->ends[end], beams, beam, end);
}

static void encode_alone(const br_steering *self, const br_beams *beams, size_t beam, br_end end,
                         br_steering_mode mode, br_code *codes)
{
    const br_steering_end *at = &self->ends[end];
    if (is_numbered(at, beams, end)) {
        memcpy(codes, at->numbered + beams->index[end][beam] * at->width,
               at->width * sizeof *codes);
        return;
    }
    const br_cf *wanted = beams->weights[end] + beam * at->width;
    if (is_as_given(at, beams, beam, end))
        br_shifter_taper(at->shifter, wanted, self->array_setup.mutes[end], codes);
    else if (mode == BR_AS_PROBE)
        br_shifter_nearest(at->shifter, wanted, codes);
    else
        br_shifter_best(at->shifter, wanted, codes);
}

static const br_cf *weights_alone(br_steering *steering, const br_beams *beams, size_t beam,
                                  br_end end, br_steering_mode mode)
{
    const br_steering_end *at = &steering->ends[end];
    if (at->book && !beams->index[end]) {
        for (size_t i = 0; i < steering->size[end]; i++)
            at->weights[i] = NAN;
    } else if (at->book || !at->width) {
        memset(at->weights, 0, steering->size[end] * sizeof(br_cf));
        at->weights[at->book ? beams->index[end][beam] : 0] = 1;
    } else if (mode == BR_UNQUANTISED && !is_as_given(at, beams, beam, end)) {
        br_shifter_unquantised(at->shifter, beams->weights[end] + beam * at->width, at->weights);
    } else {
        encode_alone(steering, beams, beam, end, mode, at->scratch);
        br_shifter_weights(at->shifter, at->scratch, at->weights);
    }
    return at->weights;
}

/* Leaves in the turned end's weights the unquantised ones that add to the direct path. */
static void turn(br_steering *self, const br_beams *beams, size_t beam, br_steering_mode mode)
{
    const br_end end = self->turned;
    const br_steering_end *at = &self->ends[end];
    const br_cf *far = weights_alone(self, beams, beam, end == BR_TX ? BR_RX : BR_TX, mode);
    br_shifter_unquantised(at->shifter, beams->weights[end] + beam * at->width, at->weights);
    const br_cf value = br_beam_value(self->channel, self->size, end == BR_TX ? at->weights : far,
                                      end == BR_TX ? far : at->weights);
    br_scale(at->weights, at->weights,
             br_phasor(cargf(*self->direct * conjf(value)) - self->advance), at->width);
}

static void encode(br_steering *self, const br_beams *beams, size_t beam, br_end end,
                   br_steering_mode mode, br_code *codes)
{
    const br_steering_end *at = &self->ends[end];
    if (is_turned(self, beams, beam, end, mode)) {
        turn(self, beams, beam, mode);
        br_shifter_best_in_phase(at->shifter, at->weights, codes);
    } else {
        encode_alone(self, beams, beam, end, mode, codes);
    }
}

br_beam_codes br_steering_codes(br_steering *steering, const br_beams *beams, size_t first,
                                br_steering_mode mode)
{
    const size_t count = br_min_size(BR_STEERING_BEAMS, beams->count - first);
    br_beam_codes probes = {.count = count};
    for (br_end end = 0; end < BR_ENDS; end++) {
        const br_steering_end *at = &steering->ends[end];
        for (size_t i = 0; i < count && at->width; i++)
            encode(steering, beams, first + i, end, mode, at->codes + i * at->width);
        probes.codes[end] = at->codes;
    }
    return probes;
}

const br_cf *br_steering_weights(br_steering *steering, const br_beams *beams, size_t beam,
                                 br_end end, br_steering_mode mode)
{
    const br_steering_end *at = &steering->ends[end];
    if (!is_turned(steering, beams, beam, end, mode))
        return weights_alone(steering, beams, beam, end, mode);
    if (mode == BR_UNQUANTISED) {
        turn(steering, beams, beam, mode);
    } else {
        encode(steering, beams, beam, end, mode, at->scratch);
        br_shifter_weights(at->shifter, at->scratch, at->weights);
    }
    return at->weights;
}

void br_steering_values(br_steering *steering, const br_cf *channel, const br_beams *probes,
                        size_t probe, br_cf *values)
{
    if (!probes->by_chain) {
        *values = br_steering_value(steering, channel, probes, probe);
        return;
    }
    const size_t chains = steering->array_setup.separate_chains;
    const size_t size[] = {steering->size[BR_TX], steering->size[BR_RX] / chains};
    const br_cf *tx = br_steering_weights(steering, probes, probe, BR_TX, BR_AS_PROBE);
    const br_cf *rx = br_steering_weights(steering, probes, probe, BR_RX, BR_AS_PROBE);
    for (size_t first = 0; first < steering->size[BR_RX]; first += size[BR_RX])
        *values++ = sqrtf((float)chains) *
                    br_beam_value(channel + first * size[BR_TX], size, tx, rx + first);
}

br_cf br_steering_value(br_steering *steering, const br_cf *channel, const br_beams *probes,
                        size_t probe)
{
    if (br_steering_leaves_codebook(steering, probes))
        return 0;
    return br_beam_value(channel, steering->size,
                         br_steering_weights(steering, probes, probe, BR_TX, BR_AS_PROBE),
                         br_steering_weights(steering, probes, probe, BR_RX, BR_AS_PROBE));
}
