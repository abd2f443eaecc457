#include "methods/tracking/search.h"

#include "base/vector.h"

#define USUAL_CELLS 256 /* larger arrays have the gain to spare for wider beams */
#define QUICK_SNR 50    /* of the direct path in a cell of a quick search */
#define SIDELOBE_MARGIN 1.7
#define GLANCE_MARGIN 5.0 /* noise passes it in one glance of 150 */
#define NEXT_BEAM 1.3     /* beams within which two probes are neighbours */

size_t br_search_cells(const br_method_setup *setup, size_t asked, bool quick)
{
    const br_method *method = setup->instance;
    size_t pairs = 1, stored = 1; /* stored beams cannot be widened, so none is skipped */
    for (br_end end = 0; end < BR_ENDS; end++) {
        const size_t beams =
            br_axis_elements(setup, end, false) * br_axis_elements(setup, end, true);
        pairs *= beams;
        stored *= method->array_setup.stored_beams[end] ? beams : 1;
    }
    const double pnr = br_db_to_power(setup->pnr_db);
    const double cells = quick ? br_clamp(QUICK_SNR / pnr, 16, USUAL_CELLS) : USUAL_CELLS;
    const size_t wanted = asked ? asked : br_max_size(stored, (size_t)cells);
    const size_t room = br_max_size(1, method->budget.probes / 2);
    return br_min_size(br_min_size(wanted, pairs), room);
}

br_status br_search_init(br_search *self, const br_path_prober *prober, size_t cells, br_error *err)
{
    self->power = BR_NEW(&prober->method->arena, float, cells);
    br_search_resize(self, prober, cells);
    return br_arena_check(&prober->method->arena, err);
}

/* The receiver's beams widen first, so the cheapest search is one of two stages. Stored beams and a
 * pair of elements come last: their beams stay narrow, and leave a null. */
static size_t next_to_widen(const br_search *self, const br_path_prober *prober)
{
    size_t next = 0, most = 0;
    for (size_t a = 0; a < prober->axes; a++) {
        const br_beam_axis *axis = &prober->axis[a];
        const size_t rank = axis->numbered || axis->size < 3 ? 0 : axis->end == BR_RX ? 2 : 1;
        const size_t claim = self->sides[a] > 1 ? rank * BR_MAX_ELEMENTS + self->sides[a] : 0;
        if (claim > most)
            most = claim, next = a;
    }
    return next;
}

void br_search_resize(br_search *self, const br_path_prober *prober, size_t cells)
{
    self->cells = 1;
    for (size_t a = 0; a < prober->axes; a++)
        self->cells *= self->sides[a] = (size_t)prober->axis[a].size;
    self->narrow_cells = self->cells;
    while (self->cells > br_max_size(cells, 1)) {
        size_t *side = &self->sides[next_to_widen(self, prober)];
        // NOLINTNEXTLINE(*DivideZero): no side is 0, or there would be no cells
        self->cells /= *side;
        self->cells *= *side = (*side + 1) / 2;
    }
    for (size_t a = 0; a < prober->axes; a++)
        self->width.at[a] = prober->axis[a].size / (double)self->sides[a];
}

/* Every other sweep lies between the cells of the last, where that one was weakest. */
static void add_sweep(br_search *self, br_path_prober *prober)
{
    const double shift = (double)(self->sweeps++ % 2) / 2;
    for (size_t cell = 0; cell < self->cells; cell++) {
        br_bearing bearing = {0};
        for (size_t a = 0, rest = cell; a < prober->axes; rest /= self->sides[a++])
            bearing.at[a] = ((double)(rest % self->sides[a]) + shift) * self->width.at[a];
        br_path_prober_add_wide(prober, bearing, self->width);
    }
}

/* The probe among `count` from `first` that is strongest beside `best` on an axis, or `best`. */
static size_t strongest_beside(const br_path_prober *prober, size_t first, size_t count,
                               size_t best, size_t axis)
{
    size_t beside = best;
    for (size_t i = first; i < first + count; i++) {
        bool adjacent = prober->bearings[i].at[axis] != prober->bearings[best].at[axis];
        for (size_t a = 0; adjacent && a < prober->axes; a++) {
            const double away = prober->bearings[i].at[a] - prober->bearings[best].at[a];
            adjacent =
                a == axis ? fabs(br_axis_wrap(&prober->axis[a], away)) < NEXT_BEAM : away == 0;
        }
        if (adjacent &&
            (beside == best || br_power(prober->values[i]) > br_power(prober->values[beside])))
            beside = i;
    }
    return beside;
}

/* A ray d beams from one DFT beam gives the next an amplitude d / (1 - d) times as large. */
static br_peak interpolate(const br_path_prober *prober, size_t first, size_t count, size_t best)
{
    const double top = cabsf(prober->values[best]);
    br_peak peak = {prober->bearings[best], top};
    for (size_t a = 0; a < prober->axes; a++) {
        const br_beam_axis *axis = &prober->axis[a];
        const size_t other = strongest_beside(prober, first, count, best, a);
        const double beside = sqrt(fmax(br_power(prober->values[other]) - 1.5, 0)); /* less noise */
        if (other == best || beside == 0)
            continue;
        const double offset =
            fmin(beside / (top + beside), 0.5) *
            br_axis_wrap(axis, prober->bearings[other].at[a] - peak.bearing.at[a]);
        peak.bearing.at[a] += offset;
        peak.amplitude /= br_axis_gain(axis, offset);
    }
    return peak;
}

/* Clears the cells whose power this peak's lobes could explain. */
static void clear_around(br_search *self, const br_path_prober *prober, const br_peak *peak)
{
    for (size_t cell = 0; cell < self->cells; cell++) {
        double most = peak->amplitude;
        for (size_t a = 0; a < prober->axes; a++) {
            const br_beam_axis *axis = &prober->axis[a];
            const double away =
                fabs(br_axis_wrap(axis, prober->bearings[cell].at[a] - peak->bearing.at[a]));
            most /= fmax(1, 2.5 * (away / self->width.at[a] - 0.4));
        }
        if (self->power[cell] < (most + SIDELOBE_MARGIN) * (most + SIDELOBE_MARGIN))
            self->power[cell] = 0;
    }
}

static void find_peaks(br_search *self, const br_path_prober *prober, size_t most)
{
    for (size_t cell = 0; cell < self->cells; cell++)
        self->power[cell] = br_power(prober->values[cell]);
    const double threshold = log((double)self->cells); /* noise passes it about once a sweep */
    for (self->found = 0; self->found < most; self->found++) {
        const size_t cell = br_argmax(self->power, self->cells);
        if (self->found && self->power[cell] <= threshold)
            break;
        self->peaks[self->found] = interpolate(prober, 0, self->cells, cell);
        clear_around(self, prober, &self->peaks[self->found]);
        self->power[cell] = 0;
    }
}

/* Scans the peaks' wide cells with narrow beams. */
static br_status look_closer(br_search *self, br_path_prober *prober, br_port *port, br_error *err)
{
    size_t starts[BR_MOST_PEAKS + 1] = {0};
    for (size_t i = 0; i < self->found; i++) {
        br_path_prober_add_scan(prober, self->peaks[i].bearing, self->width);
        starts[i + 1] = prober->count;
    }
    if (br_path_prober_sound(prober, port, err))
        return err->status;
    for (size_t i = 0; i < self->found && starts[i] < starts[i + 1]; i++) {
        const size_t best =
            starts[i] + br_strongest(prober->values + starts[i], starts[i + 1] - starts[i]);
        self->peaks[i] = interpolate(prober, starts[i], starts[i + 1] - starts[i], best);
    }
    prober->count = 0;
    return BR_OK;
}

/* The step between beams that must be tried around a peak, or 0 if interpolation serves. The shape
 * of an array's own beams is only assumed, and two elements do not show on which side a ray is. */
static double climbing_step(const br_beam_axis *axis)
{
    if (axis->fan)
        return axis->pitch < 0.5 ? fmax(axis->pitch, 0.25) : 0;
    return axis->size == 2 && !axis->numbered ? 0.4 : 0;
}

static br_status climb(br_peak *peak, br_path_prober *prober, br_port *port, br_error *err)
{
    size_t starts[BR_AXES + 1] = {0};
    for (size_t a = 0; a < prober->axes; a++) {
        const double step = climbing_step(&prober->axis[a]);
        for (int i = -2; step > 0 && i <= 2; i++) {
            br_bearing bearing = peak->bearing;
            bearing.at[a] += i * step;
            br_path_prober_add(prober, bearing);
        }
        starts[a + 1] = prober->count;
    }
    if (br_path_prober_sound(prober, port, err))
        return err->status;
    for (size_t a = 0; a < prober->axes; a++) {
        if (starts[a] == starts[a + 1])
            continue;
        const size_t best =
            starts[a] + br_strongest(prober->values + starts[a], starts[a + 1] - starts[a]);
        peak->bearing.at[a] = prober->bearings[best].at[a];
        peak->amplitude = cabsf(prober->values[best]);
    }
    prober->count = 0;
    return BR_OK;
}

br_status br_search_run(br_search *self, br_path_prober *prober, br_port *port, size_t most,
                        br_error *err)
{
    prober->count = self->found = 0;
    if (prober->allowed < self->cells)
        return BR_OK;
    add_sweep(self, prober);
    if (br_path_prober_sound(prober, port, err))
        return err->status;
    find_peaks(self, prober, most);
    prober->count = 0;
    if (self->cells < self->narrow_cells && look_closer(self, prober, port, err))
        return err->status;
    return climb(self->peaks, prober, port, err);
}

br_status br_search_glance(br_search *self, br_path_prober *prober, br_port *port, br_peak *peak,
                           br_error *err)
{
    *peak = (br_peak){0};
    prober->count = 0;
    add_sweep(self, prober);
    if (br_path_prober_sound(prober, port, err))
        return err->status;
    const size_t best = br_strongest(prober->values, prober->count);
    if (br_power(prober->values[best]) > log((double)self->cells) + GLANCE_MARGIN)
        *peak = (br_peak){prober->bearings[best], cabsf(prober->values[best])};
    prober->count = 0;
    return BR_OK;
}

br_status br_search_around(br_path_prober *prober, br_port *port, br_bearing centre,
                           br_bearing span, br_peak *peak, br_error *err)
{
    *peak = (br_peak){centre, 0};
    prober->count = 0;
    br_path_prober_add_scan(prober, centre, span);
    if (br_path_prober_sound(prober, port, err))
        return err->status;
    if (prober->count)
        *peak = interpolate(prober, 0, prober->count, br_strongest(prober->values, prober->count));
    prober->count = 0;
    return BR_OK;
}
