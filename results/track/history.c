#include "results/track/history.h"

static double point_of(const br_track_history *self, double time_s)
{
    return floor(time_s / self->duration_s * BR_TRACK_POINTS);
}

void br_track_history_add(br_track_history *self, const br_update_row *row)
{
    const size_t last = self->count - 1;
    const bool shared = self->count == BR_TRACK_POINTS ||
                        (self->count && point_of(self, self->series[BR_SERIES_TIME][last]) ==
                                            point_of(self, row->time_s));
    self->outage_s += isnan(row->outage) ? 0 : row->outage * row->duration_s;
    if (shared)
        self->series[BR_SERIES_OUTAGE][last] = self->outage_s;
    if (shared && (isnan(row->snr_db) || row->snr_db >= self->series[BR_SERIES_SNR][last]))
        return;
    double values[BR_SERIES_COUNT] = {row->time_s, row->rsrp_db,    row->snr_db, row->bound_snr_db,
                                      row->rate,   row->bound_rate, row->probes, self->outage_s};
    for (br_end end = 0; end < BR_ENDS; end++)
        values[BR_SERIES_BEAM + end] = self->numbered[end] ? row->index[end] : row->angles_deg[end];
    self->count += !shared;
    for (br_track_series series = 0; series < BR_SERIES_COUNT; series++)
        self->series[series][self->count - 1] = values[series];
}

static void count(double bins[BR_SNR_BINS], double snr, double seconds)
{
    const double bin = (br_db(snr) - BR_LOWEST_SNR_DB) / BR_SNR_BIN_DB;
    if (!isnan(snr))
        bins[(size_t)br_clamp(bin, 0, BR_SNR_BINS - 1)] += seconds;
}

void br_track_spread_add(br_track_spread *self, const br_track_state *state, double seconds)
{
    count(self->snr, state->snr, seconds);
    count(self->bound_snr, state->bound_snr, seconds);
}

void br_track_spread_merge(br_track_spread *total, const br_track_spread *part)
{
    for (size_t i = 0; i < BR_SNR_BINS; i++) {
        total->snr[i] += part->snr[i];
        total->bound_snr[i] += part->bound_snr[i];
    }
    total->recoveries.count += part->recoveries.count;
    for (size_t i = 0; i < BR_HISTOGRAM_BINS; i++)
        total->recoveries.bins[i] += part->recoveries.bins[i];
}
