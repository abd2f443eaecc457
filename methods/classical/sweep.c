/* `sweep`: try every beam of a codebook, or every pair, and keep the strongest.
 * `sweep-interpolated` then aims between that beam and its neighbours, as their powers suggest. */
#include "base/vector.h"
#include "dsp/estimate/codebook.h"
#include "methods/pairs.h"
#include "methods/tracking/period.h"

#define TRACKING_SHARE 0.1 /* of the airtime */

enum { PERIOD, INTERPOLATE };
static const br_option options[] = {
    {"period", BR_OPTION_NUMBER, NULL,
     "time between sweeps in `track`; unset, they take 10% of the airtime", "s", .high = 1e3},
    {"interpolate", BR_OPTION_SWITCH, "true",
     .help = "in `track`, aim between beams where the arrays take weights"},
    {0},
};

typedef struct {
    br_pairs pairs;
    br_period period;
    bool interpolates;
} sweep_state;

static br_status create_with(const br_method_setup *setup, const size_t beams[BR_ENDS], void **out,
                             br_error *err)
{
    br_method *method = setup->instance;
    sweep_state *self = *out = br_method_allocate(method, sizeof *self, err);
    if (!self)
        return err->status;
    self->period.period_s = setup->options[PERIOD].number;
    self->interpolates = method->tracked && setup->options[INTERPOLATE].on;
    if (setup->probes && !beams[BR_TX] && !beams[BR_RX])
        return br_pairs_init_within(method, setup->probes, &self->pairs, err);
    return br_pairs_init(method, beams, &self->pairs, err);
}

static br_status create(const br_method_setup *setup, void **out, br_error *err)
{
    return create_with(setup, setup->instance->config->beams, out, err);
}

/* It can aim only between DFT beams, so it leaves a codebook file to `sweep`. */
static br_status create_interpolated(const br_method_setup *setup, void **out, br_error *err)
{
    br_method *method = setup->instance;
    const br_array_setup *arrays = &method->array_setup;
    size_t beams[BR_ENDS];
    for (br_end end = 0; end < BR_ENDS; end++) {
        beams[end] = arrays->codebooks[end] ? 0 : method->config->beams[end];
        br_method_use_weights(method, end);
    }
    if (br_check_arrays(arrays->recorded ? 0 : BR_NEEDS_WEIGHTS, arrays, err) ||
        create_with(setup, beams, out, err) || !*out)
        return err->status;
    ((sweep_state *)*out)->interpolates = true;
    return BR_OK;
}

static void reset(void *state)
{
    sweep_state *self = state;
    self->period.due_s = 0;
}

/* Where the ray lies along one side, in turns. `best` points at the strongest value, and the
 * side's beams lie `stride` apart. */
static double interpolate(const br_cf *best, size_t beam, size_t beams, size_t stride,
                          size_t elements)
{
    const br_cf *first = best - beam * stride;
    const double peak = cabsf(*best), next = cabsf(first[(beam + 1) % beams * stride]),
                 previous = cabsf(first[(beam + beams - 1) % beams * stride]);
    double offset = 0; /* in beams */
    if (beams == elements && next != previous) {
        /* A ray d beams from one DFT beam gives the next an amplitude d / (1 - d) times as large.
         */
        const double neighbour = fmax(next, previous);
        offset = copysign(neighbour / (peak + neighbour), next - previous);
    } else if (beams > elements && next != previous) {
        offset = (next - previous) / (2 * (2 * peak - next - previous)); /* a parabola's top */
    }
    return ((double)beam + offset) / (double)beams;
}

/* The same for DFT beams whose values share a phase. Both neighbours then give the offset with its
 * sign (Quinn's estimator), so a second ray nearby misleads it less. */
static double interpolate_phases(const br_cf *best, size_t beam, size_t beams, size_t stride)
{
    const br_cf *first = best - beam * stride;
    const double wrapped = beams % 2 ? 1 : -1; /* the sign of a beam one turn on */
    const double next =
        crealf(first[(beam + 1) % beams * stride] / *best) * (beam + 1 < beams ? 1 : wrapped);
    const double previous =
        crealf(first[(beam + beams - 1) % beams * stride] / *best) * (beam ? 1 : wrapped);
    const double up = fmax(next, -0.5), down = fmax(previous, -0.5);
    const double trust = pow(1 + up, 4) / (pow(1 + up, 4) + pow(1 + down, 4));
    const double offset = trust * up / (1 + up) - (1 - trust) * down / (1 + down);
    return ((double)beam + offset) / (double)beams;
}

/* A ray between beams shares its power among them, so the strongest ray need not be at the
 * strongest beam. This is the peak with the most power, its stronger neighbours included. */
static size_t strongest_ray(const br_pairs *pairs)
{
    const size_t sides[] = {pairs->grid[BR_RX][0], pairs->grid[BR_RX][1], pairs->grid[BR_TX][0],
                            pairs->grid[BR_TX][1]};
    const br_cf *values = pairs->values;
    size_t best = br_strongest(values, pairs->all.beams.count);
    const float least = br_power(values[best]) / 3;
    float most = 0;
    for (size_t i = 0; i < pairs->all.beams.count; i++) {
        const float own = br_power(values[i]);
        float power = own > least ? own : 0;
        for (size_t a = 0, stride = 1; power > 0 && a < BR_COUNT(sides); stride *= sides[a++]) {
            const size_t beam = i / stride % sides[a];
            const br_cf *first = values + i - beam * stride;
            const float beside = fmaxf(br_power(first[(beam + 1) % sides[a] * stride]),
                                       br_power(first[(beam + sides[a] - 1) % sides[a] * stride]));
            power *= sides[a] == 1 ? 1 : beside > own ? 0 : 1 + 1.4f * beside / own;
        }
        if (power > most)
            most = power, best = i;
    }
    return best;
}

static void aim_between(const br_pairs *pairs, br_method *method, br_end end, size_t best)
{
    const br_geometry array = method->array_setup.geometry[end];
    const size_t columns = pairs->grid[end][0], rows = pairs->grid[end][1];
    const size_t stride = end == BR_TX ? pairs->grid[BR_RX][0] * pairs->grid[BR_RX][1] : 1;
    const size_t beam = best / stride % (columns * rows);
    const br_cf *value = pairs->values + best;
    const bool phases = method->tracked && method->tracked->link.phases;
    const br_steps centre = {
        phases && columns == array.columns && columns > 2
            ? interpolate_phases(value, beam % columns, columns, stride)
            : interpolate(value, beam % columns, columns, stride, array.columns),
        phases && rows == array.rows && rows > 2
            ? interpolate_phases(value, beam / columns, rows, stride * columns)
            : interpolate(value, beam / columns, rows, stride * columns, array.rows)};
    br_sector_beam(array, centre, (br_steps){1 / (double)columns, 1 / (double)rows},
                   method->beam.weights[end]);
}

/* Among recorded beams it takes the one nearest to the top of a parabola in dB. */
static void pick_between(const br_pairs *pairs, br_method *method, size_t best)
{
    if (best == 0 || best + 1 == pairs->all.beams.count)
        return;
    const br_cf *value = pairs->values + best;
    const br_code *index = pairs->all.index[BR_TX] + best;
    const double peak = br_power(*value), before = br_db(peak / br_power(value[-1]));
    const double after = br_db(peak / br_power(value[1]));
    const double left = index[0] - index[-1], right = index[1] - index[0];
    const double offset =
        (before * right * right - after * left * left) / (2 * (before * right + after * left));
    if (isfinite(offset) && left + right > 2)
        *method->beam.index[BR_TX] = (br_code)lround(*index + offset);
}

static br_status step(void *state, br_port *port, br_port_beams *beam, br_error *err)
{
    (void)beam;
    sweep_state *self = state;
    br_pairs *pairs = &self->pairs;
    if (!br_period_due(&self->period, port, pairs->all.beams.count, TRACKING_SHARE))
        return BR_OK;
    if (br_pairs_sweep(pairs, port, err))
        return err->status;
    const size_t best = port->method->tracked && !port->method->beam.beams.index[BR_TX] &&
                                !port->method->beam.beams.index[BR_RX]
                            ? strongest_ray(pairs)
                            : br_strongest(pairs->values, pairs->all.beams.count);
    if (self->interpolates && port->array_setup->recorded)
        pick_between(pairs, port->method, best);
    for (br_end end = 0; end < BR_ENDS; end++)
        if (self->interpolates && pairs->all.beams.weights[end])
            aim_between(pairs, port->method, end, best);
    return BR_OK;
}

const br_method_class br_sweep_class = {
    .abi = BR_METHOD_ABI,
    .name = "sweep",
    .summary = "tries every beam of a codebook",
    .flags = BR_STATELESS,
    .options = options,
    .create = create,
    .reset = reset,
    .step = step,
};

const br_method_class br_sweep_interpolated_class = {
    .abi = BR_METHOD_ABI,
    .name = "sweep-interpolated",
    .summary = "sweeps, and aims between the strongest beams",
    .flags = BR_STATELESS,
    .options = options,
    .option_prefix = "sweep",
    .create = create_interpolated,
    .reset = reset,
    .step = step,
};
