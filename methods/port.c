#include "methods/port.h"

#include "methods/lidar_frame.h"

static const char *const end_names[BR_ENDS] = {"transmit", "receive"};

br_port_array br_port_describe(const br_port *port, int end)
{
    const br_geometry geometry = port->array_setup->geometry[end != 0];
    return (br_port_array){geometry.columns, geometry.rows, geometry.spacing,
                           port->array_setup->stored_beams[end != 0]};
}

unsigned br_port_controls(const br_port *port, int end)
{
    const br_array_setup *arrays = port->array_setup;
    const br_end at = end != 0;
    if (br_elements(arrays->geometry[at]) == 1 ||
        (arrays->stored_beams[at] && !arrays->untimed[at]))
        return 0;
    return BR_SETS_PHASES | (arrays->mutes[at] ? BR_SETS_OFF : 0) |
           (arrays->tapers[at] ? BR_SETS_AMPLITUDES : 0);
}

size_t br_port_chains(const br_port *port, int end)
{
    return end ? br_max_size(port->array_setup->separate_chains, 1) : 1;
}

double br_port_time(const br_port *port)
{
    return port->time_s;
}

br_port_link br_port_describe_link(const br_port *port)
{
    if (port->tracked)
        return port->tracked->link;
    const bool *untimed = port->array_setup->untimed;
    return (br_port_link){.now_s = port->time_s,
                          .noise = port->method ? br_db_to_power(-port->pnr_db) : NAN,
                          .snr = NAN,
                          .phases = !untimed[BR_TX] && !untimed[BR_RX],
                          .one_phase = true};
}

void br_port_report(br_port *port, size_t metric, double value)
{
    if (port->metrics && metric < BR_MAX_METRICS)
        port->metrics[metric] = value;
}

static br_status spend(br_port *port, size_t probes, br_error *err)
{
    const br_probe_budget budget = *port->budget;
    if (probes > budget.probes - port->choice->probes)
        return br_fail(err, BR_INPUT, "the method asks for more than the %zu probes of a frame",
                       budget.probes);
    if (probes && port->rounds++ >= budget.rounds)
        return br_fail(err, BR_INPUT, "the method asks for more than the %zu rounds of its budget",
                       budget.rounds);
    port->choice->probes += probes;
    return BR_OK;
}

br_status br_port_probe(br_port *port, const br_beams *probes, br_cf *values, br_error *err)
{
    if (port->budget && spend(port, probes->count, err))
        return err->status;
    const br_status status = port->sounder.sound(port->sounder.context, probes, values, err);
    port->sounder_failed |= status != BR_OK;
    return status;
}

br_status br_port_take(const br_port *port, const br_port_beams *given, br_beams *beams,
                       br_error *err)
{
    *beams = (br_beams){.count = given->count};
    for (br_end end = 0; end < BR_ENDS; end++) {
        const size_t stored = port->array_setup->stored_beams[end];
        const bool takes_weights = br_port_controls(port, (int)end);
        if (stored && (given->index[end] || !takes_weights))
            beams->index[end] = given->index[end];
        else if (takes_weights)
            beams->weights[end] = (const br_cf *)given->weights[end];
        else
            continue;
        if (!beams->index[end] && !beams->weights[end])
            return br_fail(err, BR_INPUT, "the %s array needs %s", end_names[end],
                           takes_weights ? "weights" : "beam indices");
        for (size_t i = 0; beams->index[end] && i < given->count; i++)
            if (beams->index[end][i] >= stored)
                return br_fail(err, BR_INPUT, "the %s array has beams 0 to %zu, and no beam %u",
                               end_names[end], stored - 1, beams->index[end][i]);
    }
    return BR_OK;
}

br_status br_check_zeros(const br_array_setup *arrays, const br_beams *probes, br_error *err)
{
    for (br_end end = 0; end < BR_ENDS; end++) {
        const size_t elements = br_elements(arrays->geometry[end]);
        for (size_t probe = 0; probes->weights[end] && probe < probes->count; probe++) {
            size_t zeros = 0;
            for (size_t e = 0; e < elements; e++)
                zeros += probes->weights[end][probe * elements + e] == 0;
            if (zeros == elements)
                return br_fail(err, BR_INPUT, "every weight of probe %zu is 0", probe);
            if (zeros && !arrays->mutes[end])
                return br_fail(err, BR_INPUT,
                               "probe %zu holds a weight of 0, but the %s array cannot switch "
                               "elements off",
                               probe, end_names[end]);
        }
    }
    return BR_OK;
}

/* `wanted` says what the probes are to give besides their values. */
static br_status sound(br_port *port, const br_port_beams *probes, br_beams wanted, float *values,
                       br_error *err)
{
    br_beams beams;
    if (br_port_take(port, probes, &beams, err))
        return err->status;
    if (!br_beams_finite(port->array_setup, &beams))
        return br_fail(err, BR_INPUT, "a probe's weights are not finite numbers");
    if (br_check_zeros(port->array_setup, &beams, err))
        return err->status;
    beams.amplitudes = true;
    beams.by_chain = wanted.by_chain;
    beams.spectra = wanted.spectra;
    return br_port_probe(port, &beams, (br_cf *)values, err);
}

br_status br_port_sound(br_port *port, const br_port_beams *probes, float *values, br_error *err)
{
    return sound(port, probes, (br_beams){0}, values, err);
}

br_status br_port_sound_chains(br_port *port, const br_port_beams *probes, float *values,
                               br_error *err)
{
    return sound(port, probes, (br_beams){.by_chain = port->array_setup->separate_chains > 0},
                 values, err);
}

size_t br_port_subcarriers(const br_port *port, double *hz)
{
    const br_array_setup *arrays = port->array_setup;
    const size_t count = br_max_size(arrays->subcarriers, 1);
    for (size_t k = 0; hz && k < count; k++)
        hz[k] = arrays->subcarriers ? arrays->subcarrier_hz[k] : 0;
    return count;
}

br_status br_port_sound_spectra(br_port *port, const br_port_beams *probes, float *values,
                                float *spectra, br_error *err)
{
    const bool wide = port->array_setup->subcarriers;
    if (sound(port, probes, (br_beams){.spectra = wide ? (br_cf *)spectra : NULL}, values, err))
        return err->status;
    for (size_t i = 0; !wide && i < 2 * probes->count; i++)
        spectra[i] = values[i];
    return BR_OK;
}

br_status br_port_steer(br_port *port, const br_port_beams *beam, br_error *err)
{
    const br_tracked_link *tracked = port->tracked;
    br_port_beams one = *beam;
    br_beams taken;
    one.count = 1;
    if (br_port_take(port, &one, &taken, err))
        return err->status;
    if (!br_beams_finite(port->array_setup, &taken))
        return br_fail(err, BR_INPUT, "a beam's weights are not finite numbers");
    const br_status status = tracked ? tracked->steer(tracked->context, &taken, err) : BR_OK;
    port->sounder_failed |= status != BR_OK;
    return status;
}

br_status br_port_scan(br_port *port, br_scan_info *scan, br_error *err)
{
    if (port->read_scan && port->read_scan(port->sounder.context, err))
        return err->status;
    if (!port->lidar_frame)
        return br_fail(err, BR_INPUT,
                       "there is no LIDAR here; a run opens it if run.lidar is true, and a track "
                       "with --lidar");
    const br_view *view = port->lidar_frame->view;
    const size_t *cells = port->lidar_frame->site.cells;
    *scan = (br_scan_info){.problem = view->why};
    if (view->verdict == BR_VIEW_OK)
        *scan = (br_scan_info){NULL,
                               &view->scan->points->x,
                               view->scan->count,
                               view->grid,
                               {cells[0], cells[1]},
                               {view->pose.x, view->pose.y, view->pose.z},
                               view->pose.heading};
    return BR_OK;
}

br_status br_port_warnings(br_port *port, br_port_forecast *forecast, br_error *err)
{
    if (!port->lidar_frame || !port->lidar_frame->forecast)
        return br_fail(err, BR_INPUT, "there are warnings only in `track` with --lidar");
    *forecast = *port->lidar_frame->forecast;
    return BR_OK;
}
