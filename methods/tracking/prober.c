#include "methods/tracking/prober.h"

#include "dsp/estimate/codebook.h"

#define LEAST_NOISE 1e-5 /* against a beam's peak; no real pattern is known better */

/* What is assumed where the link does not say, as in `run`. */
#define USUAL_UPDATE 5e-3 /* s */
#define USUAL_PROBE 1e-6  /* s */
#define USUAL_DATA_SNR 0.1

#define PATTERN_STEPS 32 /* entries of a pattern for each beam */
#define SCAN_PITCH 0.9   /* beams between the probes of a scan */

/* With an even number of elements the sign repeats only after two turns. */
static float *tabulate_pattern(br_arena *arena, size_t elements)
{
    const size_t entries = 2 * elements * PATTERN_STEPS + 2;
    const double size = (double)elements;
    float *pattern = BR_NEW(arena, float, entries);
    for (size_t i = 0; pattern && i < entries; i++) {
        const double x = BR_PI * ((double)i / PATTERN_STEPS + 1e-6);
        pattern[i] = (float)(sin(x) / (size * sin(x / size)));
    }
    return pattern;
}

/* The array's own beams along one side, or 0 if it has none. */
static size_t fan_size(const br_method_setup *setup, br_end end, bool vertical)
{
    const br_array_setup *arrays = &setup->instance->array_setup;
    const size_t rows =
        arrays->geometry[end].rows > 1 ? br_max_size(setup->options[BR_FAN_ROWS].count, 1) : 1;
    if (!arrays->stored_beams[end] || arrays->untimed[end])
        return 0;
    return vertical ? rows : br_max_size(arrays->stored_beams[end] / rows, 1);
}

static br_status check_fan(const br_method_setup *setup, br_end end, br_error *err)
{
    const br_method *method = setup->instance;
    const size_t stored = method->array_setup.stored_beams[end],
                 rows = setup->options[BR_FAN_ROWS].count;
    if (!fan_size(setup, end, true) || method->array_setup.geometry[end].rows == 1 ||
        (rows && stored % rows == 0))
        return BR_OK;
    return br_fail(err, BR_INPUT,
                   "the %s array is planar and steers by beam index: set %s.fan_rows to the number "
                   "of equal rows that its %zu beams form, or use sweep",
                   end == BR_TX ? "transmit" : "receive", method->method_class->name, stored);
}

size_t br_axis_elements(const br_method_setup *setup, br_end end, bool vertical)
{
    const br_geometry geometry = setup->instance->array_setup.geometry[end];
    const size_t fan = fan_size(setup, end, vertical),
                 elements = vertical ? geometry.rows : geometry.columns;
    return fan == 1 || (fan && elements == 1) ? fan : elements;
}

static void add_axis(br_path_prober *self, const br_method_setup *setup, br_end end, bool vertical)
{
    const br_array_setup *arrays = &self->method->array_setup;
    const br_option_value *options = setup->options;
    const size_t elements = br_axis_elements(setup, end, vertical);
    if (elements < 2)
        return;
    br_beam_axis *axis = &self->axis[self->axes++];
    *axis = (br_beam_axis){end,
                           vertical,
                           .numbered = arrays->stored_beams[end] > 0,
                           .fan = fan_size(setup, end, vertical),
                           .size = (double)elements,
                           .endfire = (double)elements * arrays->geometry[end].spacing,
                           .pattern = tabulate_pattern(&self->method->arena, elements)};
    if (axis->fan)
        axis->pitch =
            2 * axis->endfire * sin(br_radians(options[BR_FAN].number)) / (double)(axis->fan - 1);
    else if (axis->numbered)
        axis->pitch = 1;
    else if (options[BR_STEP].number > 0) /* so that the grid holds the DFT beams */
        axis->pitch = 1 / round(1 / options[BR_STEP].number);
}

/* The number of the fan's beam that is nearest to a coordinate. */
static double fan_beam(const br_beam_axis *axis, double at)
{
    const double last = (double)(axis->fan - 1);
    return br_clamp(round(br_axis_wrap(axis, at) / axis->pitch + last / 2), 0, last);
}

double br_axis_snap(const br_beam_axis *axis, double at)
{
    if (axis->fan)
        return axis->pitch * (fan_beam(axis, at) - (double)(axis->fan - 1) / 2);
    return axis->pitch > 0 ? axis->pitch * floor(at / axis->pitch + 0.5) : at;
}

double br_axis_gain(const br_beam_axis *axis, double offset)
{
    const double turns = offset / (2 * axis->size);
    const double place = (turns - floor(turns)) * 2 * axis->size * PATTERN_STEPS;
    const size_t i = place >= 0 ? (size_t)place : 0;
    return axis->pattern[i] + (place - (double)i) * (axis->pattern[i + 1] - axis->pattern[i]);
}

br_status br_path_prober_init(br_path_prober *self, const br_method_setup *setup, size_t most,
                              size_t rounds, br_error *err)
{
    br_method *method = setup->instance;
    most = br_min_size(most, method->budget.probes);
    method->budget = (br_probe_budget){most, rounds};
    *self = (br_path_prober){
        .method = method,
        .bearings = BR_NEW(&method->arena, br_bearing, most),
        .values = BR_NEW(&method->arena, br_cf, most),
    };
    for (br_end end = 0; end < BR_ENDS; end++) {
        if (method->array_setup.codebooks[end]) /* its beams have no known directions */
            br_method_use_weights(method, end);
        if (check_fan(setup, end, err))
            return err->status;
        add_axis(self, setup, end, false);
        add_axis(self, setup, end, true);
    }
    return br_beam_buffer_init(method, most, &self->beams, err);
}

void br_path_prober_begin(br_path_prober *self, const br_port *port)
{
    const br_port_link link = br_port_describe_link(port);
    const double gain = (double)(self->method->elements[BR_TX] * self->method->elements[BR_RX]);
    const double noise = fmax(link.noise, gain * LEAST_NOISE);
    const bool timed = link.interval_s > 0 && link.probe_s > 0;
    self->update_s = link.interval_s > 0 ? link.interval_s : USUAL_UPDATE;
    self->probe_s = timed ? link.probe_s : USUAL_PROBE;
    self->phases =
        link.phases && !self->beams.beams.index[BR_TX] && !self->beams.beams.index[BR_RX];
    self->data_snr = link.snr > 0 ? link.snr * noise : USUAL_DATA_SNR;
    self->scale = (float)(1 / sqrt(noise));
    self->nominal = sqrt(gain / noise);
    self->latency_s = link.latency_s;
    self->begun_s = self->now_s = link.now_s;
    self->allowed = self->method->budget.probes;
    self->count = 0;
}

static void write_beam(const br_path_prober *self, const br_bearing *bearing,
                       const br_bearing *width, const br_beam_buffer *beams, size_t row)
{
    br_steps centres[BR_ENDS] = {0}, widths[BR_ENDS] = {0};
    size_t numbers[BR_ENDS] = {0}, strides[BR_ENDS] = {1, 1};
    for (size_t a = 0; a < self->axes; a++) {
        const br_beam_axis *axis = &self->axis[a];
        br_steps *centre = &centres[axis->end], *wide = &widths[axis->end];
        *(axis->vertical ? &centre->row : &centre->column) = bearing->at[a] / axis->size;
        *(axis->vertical ? &wide->row : &wide->column) = width->at[a] / axis->size;
        const double place = bearing->at[a] - axis->size * floor(bearing->at[a] / axis->size);
        numbers[axis->end] +=
            (size_t)(axis->fan ? fan_beam(axis, bearing->at[a]) : place) * strides[axis->end];
        strides[axis->end] *= axis->fan ? axis->fan : (size_t)axis->size;
    }
    for (br_end end = 0; end < BR_ENDS; end++)
        if (beams->beams.index[end])
            beams->index[end][row] = (br_code)numbers[end];
        else if (beams->beams.weights[end])
            br_sector_beam(self->method->array_setup.geometry[end], centres[end], widths[end],
                           beams->weights[end] + row * self->method->elements[end]);
}

static br_bearing snap(const br_path_prober *self, br_bearing bearing)
{
    for (size_t a = 0; a < self->axes; a++)
        bearing.at[a] = br_axis_snap(&self->axis[a], bearing.at[a]);
    return bearing;
}

void br_path_prober_add_wide(br_path_prober *self, br_bearing bearing, br_bearing width)
{
    if (self->count == self->allowed)
        return;
    self->bearings[self->count] = snap(self, bearing);
    write_beam(self, &self->bearings[self->count], &width, &self->beams, self->count);
    self->count++;
}

void br_path_prober_add(br_path_prober *self, br_bearing bearing)
{
    br_path_prober_add_wide(self, bearing, (br_bearing){0});
}

void br_path_prober_add_sides(br_path_prober *self, br_bearing centre, double offset)
{
    for (size_t i = 0; i < 2 * self->axes; i++) {
        br_bearing side = centre;
        side.at[i / 2] +=
            (i % 2 ? 1 : -1) * fmax(offset, self->axis[i / 2].pitch * (offset > 0 ? 0.5 : 1));
        br_path_prober_add(self, side);
    }
}

static size_t scan_side(const br_beam_axis *axis, double span)
{
    return (size_t)br_clamp(ceil(span / fmax(SCAN_PITCH, axis->pitch)), 1, axis->size);
}

size_t br_path_prober_scan_size(const br_path_prober *self, br_bearing span)
{
    size_t count = 1;
    for (size_t a = 0; a < self->axes; a++)
        count *= scan_side(&self->axis[a], span.at[a]);
    return count;
}

void br_path_prober_add_scan(br_path_prober *self, br_bearing centre, br_bearing span)
{
    const size_t count = br_path_prober_scan_size(self, span);
    for (size_t i = 0; i < count; i++) {
        br_bearing bearing = centre;
        for (size_t a = 0, rest = i; a < self->axes; a++) {
            const br_beam_axis *axis = &self->axis[a];
            const size_t side = scan_side(axis, span.at[a]);
            const double pitch = (double)side < axis->size ? fmax(SCAN_PITCH, axis->pitch) : 1;
            bearing.at[a] += pitch * ((double)(rest % side) - (double)(side - 1) / 2);
            rest /= side;
        }
        br_path_prober_add(self, bearing);
    }
}

br_status br_path_prober_sound(br_path_prober *self, br_port *port, br_error *err)
{
    if (self->count == 0)
        return BR_OK;
    br_beams probes = self->beams.beams;
    probes.count = self->count;
    if (br_port_probe(port, &probes, self->values, err))
        return err->status;
    for (size_t i = 0; i < self->count; i++)
        self->values[i] = isfinite(br_power(self->values[i])) ? self->scale * self->values[i] : 0;
    self->allowed -= self->count;
    self->now_s = br_port_describe_link(port).now_s;
    return BR_OK;
}

void br_path_prober_aim(const br_path_prober *self, br_bearing bearing)
{
    bearing = snap(self, bearing);
    write_beam(self, &bearing, &(br_bearing){0}, &self->method->beam, 0);
}

void br_path_prober_weights(const br_path_prober *self, br_bearing bearing, br_end end,
                            br_cf *weights)
{
    br_beam_buffer only = {0};
    only.beams.weights[end] = only.weights[end] = weights;
    write_beam(self, &bearing, &(br_bearing){0}, &only, 0);
}
