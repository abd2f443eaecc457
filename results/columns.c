#include "results/columns.h"

#include <stdio.h>
#include <string.h>

#define NOTABLE_SHORTFALL_DB 0.5
#define MOST_COUNT 0x1p53
#define RATE "bit/s/Hz"

// clang-format off
#define FIELD(member)                                                                              \
    {_Generic(((br_result_row *)0)->member, double: BR_RESULT_REAL, size_t: BR_RESULT_COUNT,         \
              long: BR_RESULT_INDEX, bool: BR_RESULT_FLAG, const char *: BR_RESULT_TEXT),             \
     offsetof(br_result_row, member)}

/* A step of the loss budget. Steps follow one another in the order of br_budget_step. */
#define BUDGET_STEP(step, column, name, on_axis, in_table, sentence)                               \
    {FIELD(turn.budget[step]), column, "rate_after." name, BR_MEAN, .heading = (on_axis),          \
     .optional = true},                                                                             \
    {FIELD(loss[step]), NULL, "loss." name, .heading = (in_table), .decimals = 3,                  \
     .meaning = (sentence)}

const br_result_column br_result_columns[] = {
    {FIELD(frame.number), "frame", .despite_faults = true},
    {FIELD(frame.position), "position", .despite_faults = true},
    {FIELD(time), "time_s", .despite_faults = true},
    {FIELD(method), "method", .despite_faults = true},
    {FIELD(faulty), "fault", .despite_faults = true},
    {FIELD(fault_names), "fault_names", .despite_faults = true},
    {FIELD(channel_row), .csv = "channel_row"},

    {FIELD(frame.pnr), "pnr_db", "measured_pnr_db", .per_run = true, .in_db = true},
    {FIELD(frame.survey_pnr_db), NULL, "survey_pnr_db", BR_MEAN, .per_run = true},
    {FIELD(frame.snr_db), .csv = "snr_db"},
    {FIELD(snr), NULL, "measured_snr_db", .per_run = true, .in_db = true},
    {FIELD(frame.shortfall_db), "shortfall_db", "max_shortfall_db", BR_LARGEST, .per_run = true},
    {FIELD(under_level), NULL, "frames_under_level", BR_TOTAL, .per_run = true},
    {FIELD(frame.noise_added), "noise_added", "frames_with_added_noise", BR_TOTAL, .per_run = true},

    {FIELD(frame.bound), NULL, "bound_rate", .per_run = true},
    {FIELD(turn.rates.bound), .csv = "bound_rate"},
    {FIELD(frame.ideal), NULL, "ideal_rate", .per_run = true},
    {FIELD(turn.rates.measured), "measured_rate", "measured_rate",
     .heading = "measured rate", RATE, .decimals = 2},
    {FIELD(turn.rates.simulated), "simulated_rate", "simulated_rate",
     .heading = "simulated rate", RATE, .decimals = 2},
    {FIELD(rate_gap), NULL, "rate_gap", .heading = "simulated minus measured", .decimals = 2},
    {FIELD(turn.rates.measured), NULL, "share", .over = FIELD(turn.rates.bound),
     .heading = "share of bound", "%", 100, 1},
    {FIELD(turn.rates.simulated), NULL, "simulated_share", .over = FIELD(turn.rates.bound)},

    BUDGET_STEP(BR_AFTER_ESTIMATION, "after_estimation", "estimation", "estimation", "estimation",
                "Estimation: the method's weights fall short of the best ones."),
    BUDGET_STEP(BR_AFTER_QUANTISATION, "after_quantisation", "quantisation", "quantisation",
                "quantisation", "Quantisation: the weights become shifter codes, which adds rate if some codes "
                "are stronger than the rest."),
    BUDGET_STEP(BR_AFTER_AGEING, "after_ageing", "ageing", "ageing", "ageing",
                "Ageing: the channel moves on between the probes and the payload."),
    BUDGET_STEP(BR_AFTER_ARRAY, "after_array", "array", "array", "array error",
                "Array error: the codes give less gain than the survey predicts."),
    BUDGET_STEP(BR_AFTER_LEAKAGE, "after_leakage", "leakage", "leak", "leakage",
                "Leakage: the radio's leak that remains after cancellation adds to the noise."),
    BUDGET_STEP(BR_AFTER_RF, NULL, "rf", "RF", "RF error",
                "RF error: phase noise, distortion and imbalance add to the thermal noise."),

    {FIELD(curve_snr_db), .csv = "curve_snr_db"},
    {FIELD(turn.curve.bound), .csv = "curve_bound_rate"},
    {FIELD(curve_bound), NULL, "curve.bound_rate", .per_run = true, .per_snr = true},
    {FIELD(turn.curve.measured), "curve_measured_rate", "curve.measured_rate", .per_snr = true},
    {FIELD(turn.curve.simulated), .csv = "curve_simulated_rate"},
    {FIELD(curve_simulated), NULL, "curve.simulated_rate", .per_snr = true},

    {FIELD(turn.estimate_error), "estimate_error_db", "estimate_error_db", .in_db = true,
     .heading = "estimate error", "dB", .decimals = 1},
    {FIELD(turn.probes), "probes", "probes", BR_MEAN, .heading = "probes"},
    {FIELD(turn.slots), "slots", "slots", BR_MEAN, .heading = "slots with overhead"},
    {FIELD(turn.sweep), "sweep_s", "sweep_s", BR_MEAN, .heading = "probing", "s"},
    {FIELD(turn.airtime), "airtime_s", "airtime_s", BR_MEAN, .heading = "whole turn", "s"},
    {FIELD(turn.delivery.bits_sent), .csv = "bits_sent"},
    {FIELD(turn.delivery.bits_passed), "bits_passed", "bits_passed_share", BR_MEAN,
     .over = FIELD(turn.delivery.bits_sent), .heading = "bits that passed", "%", 100, 1},
    {FIELD(turn.delivery.bits_passed), NULL, "goodput_bps", .over = FIELD(turn.airtime),
     .heading = "goodput", "Mbit/s", 1e-6, 2},
    {FIELD(turn.index[BR_TX]), .csv = "tx_index"},
    {FIELD(turn.index[BR_RX]), .csv = "rx_index"},
    {FIELD(turn.predicted), "predicted", "predicted_frames", BR_TOTAL, .optional = true},
    {FIELD(turn.left_codebook), NULL, "frames_outside_codebook", .reduction = BR_TOTAL},
    {FIELD(turn.made_probes), NULL, "made_probes", .reduction = BR_TOTAL},
    {FIELD(turn.shortlist), "shortlist", "shortlist.mean_k", BR_MEAN, .zero_is_none = true,
     .optional = true},
    {FIELD(turn.rates.measured), NULL, "shortlist.share_of_sweep", .over = FIELD(sweep_rate)},
    {FIELD(fallback), "fallback", .despite_faults = true, .optional = true},
    {FIELD(turn.delivery.scheme), "scheme", .optional = true},
    {FIELD(frame.ideal), "ideal_rate", .optional = true},
    {FIELD(turn.time_to_beam), "time_to_beam_s", "time_to_beam_s", .optional = true,
     .heading = "time to beam", "s"},
    {FIELD(turn.latency), "latency_s", "latency", BR_PERCENTILES, .heading = "host time", "s"},
};
// clang-format on

const size_t br_result_column_count = BR_COUNT(br_result_columns);

const br_result_column *br_find_column(const char *json)
{
    for (size_t i = 0; i < br_result_column_count; i++) {
        const br_result_column *column = &br_result_columns[i];
        if (column->json && !column->per_run && !strcmp(column->json, json))
            return column;
    }
    return NULL;
}

bool br_is_figure_or_interval(const char *name, const char *json)
{
    const size_t length = strcspn(json, ".");
    return !strncmp(name, json, length) && (!name[length] || !strcmp(name + length, "_ci"));
}

const br_result_column *br_loss_column(br_budget_step step)
{
    const br_result_column *column = br_result_columns;
    while (column->value.offset != offsetof(br_result_row, loss) + step * sizeof(double))
        column++;
    return column;
}

const br_result_column *br_rate_after_column(br_budget_step step)
{
    return br_loss_column(step) - 1;
}

static void write_fault_names(unsigned faults, char *text, size_t size)
{
    snprintf(text, size, "none");
    for (size_t kind = 0, used = 0; kind < BR_FAULT_KINDS && used < size; kind++)
        if (faults >> kind & 1)
            used += (size_t)snprintf(text + used, size - used, "%s%s", used ? "+" : "",
                                     br_fault_name((unsigned)kind));
}

static br_status read_fault_names(const char *names, unsigned *faults, br_error *err)
{
    *faults = 0;
    for (const char *name = strcmp(names, "none") ? names : NULL; name;) {
        const size_t length = strcspn(name, "+");
        unsigned kind = 0;
        while (kind < BR_FAULT_KINDS &&
               (strncmp(name, br_fault_name(kind), length) != 0 || br_fault_name(kind)[length]))
            kind++;
        if (kind == BR_FAULT_KINDS)
            return br_fail(err, BR_INPUT, "'%.60s' does not name faults", names);
        *faults |= 1u << kind;
        name = name[length] ? name + length + 1 : NULL;
    }
    return BR_OK;
}

void br_result_row_start(br_result_row *row, const br_run_folder_config *config,
                         const br_frame *frame, size_t channel_row)
{
    const bool on_curve = frame->curve_point < config->curve_points;
    row->frame = *frame;
    row->channel_row = channel_row;
    row->time = (double)frame->time / config->tick_rate;
    row->faulty = frame->faults != 0;
    write_fault_names(frame->faults, row->fault_text, sizeof row->fault_text);
    row->fault_names = row->fault_text;
    row->under_level = frame->shortfall_db > NOTABLE_SHORTFALL_DB;
    double fading_db = 0;
    for (size_t i = 0; i < config->methods; i++)
        fading_db += frame->turns[i].fading_db / (double)config->methods;
    row->frame.snr_db += fading_db;
    row->snr = br_db_to_power(row->frame.snr_db);
    row->curve_snr_db = on_curve ? config->curve_snr_db[frame->curve_point] : NAN;
    row->curve_bound = NAN;
    for (size_t i = 0; i < config->methods; i++) {
        br_rates *curve = &row->frame.turns[i].curve;
        if (!on_curve)
            *curve = (br_rates){NAN, NAN, NAN};
        if (!isnan(curve->measured))
            row->curve_bound = curve->bound;
    }
}

void br_result_row_select(br_result_row *row, const br_run_folder_config *config, size_t method)
{
    const br_turn *turn = &row->frame.turns[method];
    row->turn = *turn;
    row->method = config->names[method];
    row->fallback = br_turns_were_taken(&row->frame) && turn->fallback
                        ? br_fallback_name(turn->fallback)
                        : NULL;
    row->curve_simulated = isnan(turn->curve.measured) ? NAN : turn->curve.simulated;
    row->rate_gap = turn->rates.simulated - turn->rates.measured;
    /* The loss of a step that a rig cannot measure falls to the next. Older runs have no ideal
     * rate, and their steps start from the bound. */
    double before = isnan(row->frame.ideal) ? turn->rates.bound : row->frame.ideal;
    if (isnan(turn->budget[BR_AFTER_ESTIMATION])) /* a beam outside the codebook has no bound */
        before = NAN;
    for (br_budget_step step = 0; step < BR_BUDGET_STEPS; step++) {
        row->loss[step] = before - turn->budget[step];
        before = isnan(turn->budget[step]) ? before : turn->budget[step];
    }
    row->sweep_rate = NAN;
    for (size_t i = 0; i < config->methods && (turn->shortlist || turn->fallback); i++)
        if (!strcmp(config->names[i], "sweep"))
            row->sweep_rate = row->frame.turns[i].rates.measured;
}

br_status br_result_row_store(br_result_row *row, const br_run_folder_config *config, size_t method,
                              br_error *err)
{
    br_frame *frame = &row->frame;
    br_turn *turn = &frame->turns[method];
    *turn = row->turn;
    turn->delivery.scheme = NULL; /* its text goes with the row */
    turn->budget[BR_AFTER_RF] = turn->rates.measured;
    for (br_fallback cause = 0; cause < BR_FALLBACKS; cause++)
        if (!strcmp(row->fallback, br_fallback_name(cause)))
            turn->fallback = cause;
    frame->bound = turn->rates.bound;
    frame->curve_point = 0;
    while (frame->curve_point < config->curve_points &&
           !(fabs(config->curve_snr_db[frame->curve_point] - row->curve_snr_db) < 1e-6))
        frame->curve_point++;
    return read_fault_names(row->fault_names, &frame->faults, err);
}

double br_result_value(const br_result_row *row, br_result_field field)
{
    const void *at = (const char *)row + field.offset;
    switch (field.type) {
    case BR_RESULT_REAL:
        return *(const double *)at;
    case BR_RESULT_COUNT:
        return (double)*(const size_t *)at;
    case BR_RESULT_INDEX:
        return *(const long *)at < 0 ? NAN : (double)*(const long *)at;
    case BR_RESULT_FLAG:
        return *(const bool *)at;
    default:
        return NAN;
    }
}

double br_column_value(const br_result_row *row, const br_result_column *column)
{
    const double value = br_result_value(row, column->value);
    return column->zero_is_none && value == 0 ? NAN : value;
}

void br_result_set(br_result_row *row, br_result_field field, double value)
{
    void *at = (char *)row + field.offset;
    const bool countable = value >= 0 && value < MOST_COUNT;
    if (field.type == BR_RESULT_REAL)
        *(double *)at = value;
    else if (field.type == BR_RESULT_COUNT)
        *(size_t *)at = countable ? (size_t)value : 0;
    else if (field.type == BR_RESULT_INDEX)
        *(long *)at = countable ? (long)value : -1;
    else if (field.type == BR_RESULT_FLAG)
        *(bool *)at = value == 1;
}
