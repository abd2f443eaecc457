#include "results/track/updates.h"

#include <string.h>

#include "formats/csv.h"

#define FLOOR_DB (-100.0) /* stands for no signal at all, which has no level */

#define AT(member) offsetof(br_update_row, member)

static const char *const labels[] = {"episode", "method", "update", "fault"};

static const struct {
    const char *name;
    size_t offset;
} columns[] = {
    {"time_s", AT(time_s)},
    {"duration_s", AT(duration_s)},
    {"beam_time_s", AT(beam_time_s)},
    {"rsrp_db", AT(rsrp_db)},
    {"snr_db", AT(snr_db)},
    {"bound_snr_db", AT(bound_snr_db)},
    {"rate", AT(rate)},
    {"bound_rate", AT(bound_rate)},
    {"outage", AT(outage)},
    {"lost", AT(lost)},
    {"tx_angle_deg", AT(angles_deg[BR_TX])},
    {"rx_angle_deg", AT(angles_deg[BR_RX])},
    {"tx_beam", AT(index[BR_TX])},
    {"rx_beam", AT(index[BR_RX])},
    {"probes", AT(probes)},
    {"soundings", AT(soundings)},
};

static bool is_among(const char *name, const char *const *names, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!strcmp(names[i], name))
            return true;
    return false;
}

br_status br_track_methods_add(br_track_methods *self, const char *name, const char *const *metrics,
                               br_error *err)
{
    self->names[self->count] = name;
    self->metrics[self->count++] = metrics;
    for (; metrics && *metrics; metrics++) {
        bool taken = is_among(*metrics, labels, BR_COUNT(labels));
        for (size_t i = 0; i < BR_COUNT(columns); i++)
            taken |= !strcmp(columns[i].name, *metrics);
        if (taken)
            return br_fail(err, BR_INPUT,
                           "method %s: its metric '%s' has the name of a column of updates.csv",
                           name, *metrics);
        if (!is_among(*metrics, self->columns, self->column_count))
            self->columns[self->column_count++] = *metrics;
    }
    return BR_OK;
}

static double level_db(double power)
{
    return isnan(power) ? NAN : fmax(br_db(power), FLOOR_DB);
}

br_update_row br_update_row_of(const br_update *update)
{
    const br_track_sums *sums = &update->sums;
    const double time = sums->time > 0 ? sums->time : NAN;
    br_update_row row = {.time_s = br_seconds_of(update->start),
                         .duration_s = sums->time + sums->faulty,
                         .beam_time_s = br_seconds_of(update->beam_time),
                         .rsrp_db = level_db(sums->gain / time),
                         .snr_db = level_db(sums->snr / time),
                         .bound_snr_db = level_db(sums->bound_snr / time),
                         .rate = sums->rate / time,
                         .bound_rate = sums->bound_rate / time,
                         .outage = sums->outage / time,
                         .lost = isnan(sums->bound_snr) ? NAN : sums->lost / time,
                         .probes = (double)sums->probes,
                         .soundings = (double)sums->soundings};
    for (br_end end = 0; end < BR_ENDS; end++) {
        row.angles_deg[end] = br_degrees(update->angles[end]);
        row.index[end] = update->index[end] < 0 ? NAN : (double)update->index[end];
    }
    return row;
}

void br_updates_write_header(FILE *stream, const br_track_methods *methods)
{
    br_csv_writer csv = {.stream = stream};
    for (size_t i = 0; i < BR_COUNT(labels); i++)
        br_csv_put_text(&csv, labels[i]);
    for (size_t i = 0; i < BR_COUNT(columns); i++)
        br_csv_put_text(&csv, columns[i].name);
    for (size_t i = 0; i < methods->column_count; i++)
        br_csv_put_text(&csv, methods->columns[i]);
    br_csv_end_row(&csv);
}

static double metric_named(const char *const *metrics, const br_turn *turn, const char *name)
{
    for (size_t i = 0; metrics && metrics[i]; i++)
        if (!strcmp(metrics[i], name))
            return turn->metrics[i];
    return NAN;
}

void br_updates_write_row(FILE *stream, const br_track_methods *methods, size_t method,
                          const br_frame *frame, const br_turn *turn, const br_update_row *row)
{
    br_csv_writer csv = {.stream = stream};
    br_csv_put_integer(&csv, (long long)frame->episode);
    br_csv_put_text(&csv, methods->names[method]);
    br_csv_put_integer(&csv, (long long)frame->number);
    br_csv_put_text(&csv, frame->faults ? br_first_fault(frame->faults) : "");
    for (size_t i = 0; i < BR_COUNT(columns); i++)
        br_csv_put_number(&csv, *(const double *)((const char *)row + columns[i].offset));
    for (size_t i = 0; i < methods->column_count; i++)
        br_csv_put_number(&csv, metric_named(methods->metrics[method], turn, methods->columns[i]));
    br_csv_end_row(&csv);
}
