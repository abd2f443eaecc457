#include "twin/rf/air.h"

#include <string.h>

#include "base/vector.h"

enum {
    MAX_TAPS = BR_LAB_MAX_DELAY + 2 * BR_DELAY_TAPS,
    LANES = 24,   /* outputs that the filter keeps in registers, and may overrun by */
    MAX_RUN = 48, /* taps; a longer run would mostly multiply the zeros round a slot */
    PAD = MAX_RUN + LANES,
    MAX_GAINS = 1 << 24, /* over all paths */
    MAX_SAMPLES = 2 * BR_LAB_MAX_BURST,
};

void br_air_allocate(br_air_state *air, br_arena *arena, const br_lab_config *config)
{
    size_t elements[BR_ENDS];
    for (br_end end = BR_TX; end < BR_ENDS; end++) {
        const br_lab_array_config *array = &config->arrays[end];
        air->geometry[end] = array->geometry;
        elements[end] = br_elements(array->geometry);
        air->beams[end] = br_timeline_allocate(arena, elements[end],
                                               array->max_steps + 2 * (size_t)BR_LAB_MAX_PIN_QUEUE,
                                               array->settling * config->radio.sample_rate);
    }
    const size_t pairs = elements[BR_TX] * elements[BR_RX];
    air->chains = config->rx_chains;
    air->chain_of = BR_NEW(arena, size_t, elements[BR_RX]);
    air->max_paths = br_min_size(BR_LAB_MAX_PATHS, MAX_GAINS / pairs);
    air->gains = BR_NEW(arena, br_cf, air->max_paths * pairs + LANES);
    air->samples = BR_NEW(arena, br_cf, MAX_SAMPLES);
    air->miswired = BR_NEW(arena, br_cf, br_max_size(elements[BR_TX], elements[BR_RX]));
    air->combined = BR_NEW(arena, br_cf, air->max_paths * elements[BR_TX] + LANES);
    air->taps = BR_NEW(arena, br_cf, MAX_TAPS);
    air->input = BR_NEW(arena, br_cf, BR_AIR_BLOCK + MAX_TAPS + 2 * PAD);
    air->output = BR_NEW(arena, br_cf, BR_AIR_BLOCK + LANES);
    br_interpolator_init(&air->interpolator);
}

br_status br_air_set_paths(br_air_state *air, double sample_rate, size_t count,
                           const double *delays, const br_cf *gains, br_error *err)
{
    if (count > air->max_paths)
        return br_fail(err, BR_INPUT, "the channel has %zu paths, but the twin takes at most %zu",
                       count, air->max_paths);
    for (size_t p = 0; p < count; p++)
        if (!(delays[p] >= 0 && delays[p] * sample_rate <= BR_LAB_MAX_DELAY))
            return br_fail(err, BR_INPUT, "a path's delay is %g s, but the twin takes 0 to %g s",
                           delays[p], BR_LAB_MAX_DELAY / sample_rate);

    const size_t senders = air->beams[BR_TX].elements, receivers = air->beams[BR_RX].elements;
    air->paths = count;

    air->designed_for = NAN;
    for (size_t p = 0; p < count; p++) {
        air->delays[p] = delays[p] * sample_rate;
        air->turned[p] = 1;
        for (size_t r = 0; r < receivers; r++)
            memcpy(air->gains + (r * count + p) * senders, gains + (p * receivers + r) * senders,
                   senders * sizeof *gains);
    }
    return BR_OK;
}

void br_air_resample(br_air_state *air, double ratio)
{
    air->burst_count = air->sample_count = 0;
    air->designed_for = NAN;
    for (size_t p = 0; p < air->paths; p++)
        air->delays[p] = fmin(ratio * air->delays[p], BR_LAB_MAX_DELAY);
    for (br_end end = BR_TX; end < BR_ENDS; end++) {
        br_timeline_forget(&air->beams[end], INFINITY);
        air->beams[end].settling *= ratio;
    }
}

br_cf *br_air_append(br_air_state *air, int64_t at, size_t count)
{
    if (air->burst_count == BR_AIR_BURSTS || count > MAX_SAMPLES - air->sample_count)
        return NULL;
    if (air->burst_count == 0 || air->bursts[air->burst_count - 1].end != at)
        air->bursts[air->burst_count++].start = at;
    air->bursts[air->burst_count - 1].end = at + (int64_t)count;
    air->sample_count += count;
    return air->samples + air->sample_count - count;
}

void br_air_forget(br_air_state *air, double time, double delay)
{
    /* The next channel may have longer paths than this one. */
    const br_span past = {INT64_MIN, (int64_t)floor(time - delay) - MAX_TAPS};
    br_timeline_forget(&air->beams[BR_RX], time);
    br_timeline_forget(&air->beams[BR_TX], (double)past.end);

    size_t gone = 0, kept = 0;
    for (size_t b = 0; b < air->burst_count; b++)
        gone += br_span_length(br_span_overlap(air->bursts[b], past));
    if (gone < air->sample_count / 2) /* moving the rest would cost more than it frees */
        return;
    for (size_t b = 0; b < air->burst_count; b++)
        if (air->bursts[b].end > past.end)
            air->bursts[kept++] = br_span_overlap(air->bursts[b], (br_span){past.end, INT64_MAX});
    air->burst_count = kept;
    air->sample_count -= gone;
    memmove(air->samples, air->samples + gone, air->sample_count * sizeof *air->samples);
}

/* Lists the taps that any path touches, so that the silence between echoes costs nothing. */
static void find_runs(br_air_state *air)
{
    bool touched[MAX_TAPS];
    const size_t taps = br_span_length(air->reach);
    memset(touched, 0, taps);
    for (const br_delay_filter *f = air->filters; f < air->filters + air->paths; f++)
        memset(touched + (f->first - air->reach.start), 1, f->count);
    air->run_count = 0;
    for (size_t k = 0; k < taps;) {
        size_t count = 0;
        while (k + count < taps && touched[k + count] && count < MAX_RUN)
            count++;
        if (count)
            air->runs[air->run_count++] = (br_tap_run){k, count};
        k += br_max_size(count, 1);
    }
}

static void design(br_air_state *air, double delay)
{
    air->designed_for = delay;
    air->reach = (br_span){INT64_MAX, INT64_MIN};
    for (size_t p = 0; p < air->paths; p++) {
        br_delay_filter *filter = &air->filters[p];
        br_interpolator_design(&air->interpolator, delay + air->delays[p], filter);
        if (filter->first < air->reach.start)
            air->reach.start = filter->first;
        if (filter->first + (int64_t)filter->count > air->reach.end)
            air->reach.end = filter->first + (int64_t)filter->count;
    }
    find_runs(air);
}

/* y[n] += sum over k of taps[k] x[n + k stride], for `count` outputs rounded up to whole LANES. */
BR_VECTORIZED static void add_weighted(br_cf *y, size_t count, const br_cf *x, ptrdiff_t stride,
                                       const br_cf *taps, size_t tap_count)
{
    for (size_t n = 0; n < count; n += LANES) {
        float by_re[2 * LANES] = {0}, by_im[2 * LANES] = {0};
        for (size_t k = 0; k < tap_count; k++) {
            const float *in = (const float *)(x + n + (ptrdiff_t)k * stride);
            const float re = crealf(taps[k]), im = cimagf(taps[k]);
#pragma omp simd
            for (size_t i = 0; i < 2 * LANES; i++) {
                by_re[i] += re * in[i];
                by_im[i] += im * in[i];
            }
        }
        float *out = (float *)(y + n);
#pragma omp simd
        for (size_t i = 0; i < LANES; i++) {
            out[2 * i] += by_re[2 * i] - by_im[2 * i + 1];
            out[2 * i + 1] += by_re[2 * i + 1] + by_im[2 * i];
        }
    }
}

static const br_cf *weights_of(br_air_state *air, const br_lab_faults *faults, br_end end,
                               size_t beam)
{
    const br_timeline *beams = &air->beams[end];
    const br_cf *weights = beams->weights + beam * beams->elements;
    if (faults->count == 0)
        return weights;
    memcpy(air->miswired, weights, beams->elements * sizeof *weights);
    br_faults_miswire(faults, end, air->geometry[end], air->miswired);
    return air->miswired;
}

/* A sub-array's weights have unit norm, as a whole array's do. */
static const br_cf *chain_weights(br_air_state *air, const br_cf *weights, size_t chain)
{
    if (air->chains == 1)
        return weights;
    const float scale = sqrtf((float)air->chains);
    for (size_t i = 0; i < air->beams[BR_RX].elements; i++)
        air->miswired[i] = air->chain_of[i] == chain ? scale * weights[i] : 0;
    return air->miswired;
}

/* The direct path reaches each chain differently, and their sum in full. */
static br_cf direct_to(const br_air_state *air, size_t chain)
{
    const double chains = (double)air->chains;
    if (air->chains == 1)
        return air->direct;
    return air->direct * (1 + br_phasor(2 * BR_PI * ((double)chain / chains + 0.25))) /
           (float)sqrt(chains);
}

static void combine_receivers(br_air_state *air, const br_cf *weights)
{
    const size_t count = air->paths * air->beams[BR_TX].elements;
    memset(air->combined, 0, (count + LANES) * sizeof *air->combined);
    add_weighted(air->combined, count, air->gains, (ptrdiff_t)count, weights,
                 air->beams[BR_RX].elements);
}

static void combine_senders(br_air_state *air, const br_cf *weights)
{
    const size_t senders = air->beams[BR_TX].elements;
    for (const br_tap_run *run = air->runs; run < air->runs + air->run_count; run++)
        memset(air->taps + run->first, 0, run->count * sizeof *air->taps);
    for (size_t p = 0; p < air->paths; p++) {
        const br_delay_filter *filter = &air->filters[p];
        const br_cf gain =
            air->turned[p] * (senders == 1 ? air->combined[p] * *weights
                                           : br_dot(air->combined + p * senders, weights, senders));
        br_cf *taps = air->taps + (filter->first - air->reach.start);
        for (size_t k = 0; k < filter->count; k++)
            taps[k] += gain * filter->taps[k];
    }
}

/* Adds to the output, which covers `heard`, the echoes of the input, which covers `sent`. */
static void add_echoes(br_air_state *air, br_span sent, br_span heard)
{
    for (const br_tap_run *run = air->runs; run < air->runs + air->run_count; run++) {
        const int64_t lag = air->reach.start + (int64_t)run->first;
        const br_span echo = br_span_overlap(
            heard, (br_span){sent.start + lag, sent.end + lag + (int64_t)run->count - 1});
        if (br_span_length(echo))
            add_weighted(air->output + (echo.start - heard.start), br_span_length(echo),
                         air->input + PAD + (echo.start - lag - sent.start), -1,
                         air->taps + run->first, run->count);
    }
}

/* Adds to the output what one burst gives during `heard`, transmit beam by transmit beam. */
static void add_burst(br_air_state *air, const br_lab_faults *faults, br_span burst,
                      const br_cf *samples, br_span heard)
{
    const br_timeline *beams = &air->beams[BR_TX];
    const br_span needed = br_span_overlap(
        burst, (br_span){heard.start - air->reach.end + 1, heard.end - air->reach.start});
    for (size_t b = br_timeline_find(beams, (double)needed.start); b < beams->count; b++) {
        const br_span sent = br_span_overlap(needed, br_timeline_span(beams, b));
        const size_t count = br_span_length(sent);
        if (sent.start >= needed.end)
            break;
        if (count == 0)
            continue;
        memcpy(air->input + PAD, samples + (sent.start - burst.start), count * sizeof *samples);
        memset(air->input + PAD + count, 0, PAD * sizeof *samples);
        br_timeline_fade(beams, b, sent, air->input + PAD);
        combine_senders(air, weights_of(air, faults, BR_TX, b));
        add_echoes(air, sent, heard);
    }
}

void br_air_add_bypass(br_air_state *air, br_cf gain, double delay, br_span span, br_cf *out)
{
    br_delay_filter filter;
    br_interpolator_design(&air->interpolator, delay, &filter);
    const br_span needed = {span.start - br_delay_filter_last(&filter), span.end - filter.first};
    br_cf *input = air->input + PAD;
    memset(input, 0, br_span_length(needed) * sizeof *input);
    const br_cf *samples = air->samples;
    for (const br_span *burst = air->bursts; burst < air->bursts + air->burst_count; burst++) {
        const br_span sent = br_span_overlap(*burst, needed);
        if (br_span_length(sent))
            memcpy(input + (sent.start - needed.start), samples + (sent.start - burst->start),
                   br_span_length(sent) * sizeof *input);
        samples += br_span_length(*burst);
    }
    const size_t count = br_span_length(span);
    br_delay_filter_apply(&filter, (const float *)input, 2, (float *)air->output, count);
    br_add_scaled(out, air->output, gain, count);
}

void br_air_receive(br_air_state *air, const br_lab_faults *faults, size_t chain, double delay,
                    br_span span, br_cf *out)
{
    memset(out, 0, br_span_length(span) * sizeof *out);
    if (air->direct != 0)
        br_air_add_bypass(air, direct_to(air, chain), delay, span, out);
    if (air->paths == 0 || air->burst_count == 0)
        return;
    if (delay != air->designed_for)
        design(air, delay);

    const br_timeline *beams = &air->beams[BR_RX];
    for (size_t b = br_timeline_find(beams, (double)span.start); b < beams->count; b++) {
        const br_span heard = br_span_overlap(span, br_timeline_span(beams, b));
        const size_t count = br_span_length(heard);
        if (heard.start >= span.end)
            break;
        combine_receivers(air, chain_weights(air, weights_of(air, faults, BR_RX, b), chain));
        memset(air->output, 0, (count + LANES) * sizeof *air->output);
        const br_cf *samples = air->samples;
        for (const br_span *burst = air->bursts; burst < air->bursts + air->burst_count; burst++) {
            add_burst(air, faults, *burst, samples, heard);
            samples += br_span_length(*burst);
        }
        br_timeline_fade(beams, b, heard, air->output);
        br_add_scaled(out + (heard.start - span.start), air->output, 1, count);
    }
}
