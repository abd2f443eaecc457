/* The tables and the page of `pattern`. */
#include "base/stats.h"
#include "formats/json.h"
#include "results/notes.h"
#include "results/pattern/lobes.h"
#include "results/pattern/patterns.h"

#define RIVAL_LOBE_DB 1.0 /* under a prediction's highest; the measured peak may be either */
#define LEAST_STEPS 2.5   /* across a main lobe, for its figures to be trusted */

enum { ANGLE, ERROR, WIDTH, PREDICTED_WIDTH, SIDELOBE, PREDICTED_SIDELOBE, CUT_FIGURES };
enum { FIRST_CUT_COLUMN = 3 };

static const br_report_column beam_columns[FIRST_CUT_COLUMN + 2 * CUT_FIGURES] = {
    {"beam", "beam", .decimals = 0},
    {"gain_db", "gain dB", .decimals = 1},
    {"predicted_gain_db", "predicted", .decimals = 1},
    {"azimuth_deg", "azimuth °", .decimals = 1},
    {"azimuth_error_deg", "error °", .decimals = 2},
    {"azimuth_width_deg", "width °", .decimals = 1},
    {"predicted_azimuth_width_deg", "predicted", .decimals = 1},
    {"azimuth_sidelobe_db", "sidelobe dB", .decimals = 1},
    {"predicted_azimuth_sidelobe_db", "predicted", .decimals = 1},
    {"elevation_deg", "elevation °", .decimals = 1},
    {"elevation_error_deg", "error °", .decimals = 2},
    {"elevation_width_deg", "width °", .decimals = 1},
    {"predicted_elevation_width_deg", "predicted", .decimals = 1},
    {"elevation_sidelobe_db", "sidelobe dB", .decimals = 1},
    {"predicted_elevation_sidelobe_db", "predicted", .decimals = 1},
};

static br_lobe_figures lobe_at(const br_beam_patterns *self, const double *gain_db, size_t peak,
                               bool elevation)
{
    const size_t columns = self->grid.columns, column = peak % columns;
    if (elevation)
        return br_measure_lobe((br_pattern_cut){self->grid.elevation_deg + column, gain_db + column,
                                                self->grid.rows, columns},
                               peak / columns);
    return br_measure_lobe(
        (br_pattern_cut){self->grid.azimuth_deg, gain_db + peak - column, columns, 1}, column);
}

/* Grating lobes and a line's fan are predicted to be equal, so the nearest peak is the one meant.
 */
static size_t predicted_peak(const br_beam_patterns *self, const double *gain_db, size_t measured)
{
    const size_t columns = self->grid.columns, highest = br_patterns_peak(self, gain_db);
    const double *azimuth = self->grid.azimuth_deg, *elevation = self->grid.elevation_deg;
    size_t best = highest;
    double nearest = INFINITY;
    for (size_t i = 0; i < self->angles; i++) {
        const double distance =
            hypot(azimuth[i] - azimuth[measured], elevation[i] - elevation[measured]);
        const bool lower = (i % columns && gain_db[i - 1] > gain_db[i]) ||
                           ((i + 1) % columns && gain_db[i + 1] > gain_db[i]) ||
                           (i >= columns && gain_db[i - columns] > gain_db[i]) ||
                           (i + columns < self->angles && gain_db[i + columns] > gain_db[i]);
        if (!lower && gain_db[i] > gain_db[highest] - RIVAL_LOBE_DB && distance < nearest) {
            nearest = distance;
            best = i;
        }
    }
    return best;
}

/* Of a direction and all its grating lobes. False if it is not known. */
static bool is_outside(const double *angles, size_t count, size_t stride, double angle,
                       double spacing)
{
    const double first = angles[0], last = angles[(count - 1) * stride];
    const double reach = fabs(last - first) / 2 + 1, sine = sin(br_radians(angle));
    const int orders = (int)(2 * spacing);
    bool outside = count > 1 && !isnan(angle);
    for (int order = -orders; outside && order <= orders; order++) {
        const double lobe = br_degrees(asin(sine + order / spacing));
        outside = !(fabs(remainder(lobe - (first + last) / 2, 360)) <= reach);
    }
    return outside;
}

/* The scan then holds only sidelobes, or a flank of the main lobe. */
static bool points_outside(const br_beam_patterns *self, size_t beam)
{
    const br_angle_grid *grid = &self->grid;
    return is_outside(grid->azimuth_deg, grid->columns, 1, self->beams->azimuth_deg[beam],
                      self->beams->spacing) ||
           is_outside(grid->elevation_deg, grid->rows, grid->columns,
                      self->beams->elevation_deg[beam], self->beams->spacing);
}

static void add_outside_beam(size_t beam, br_report_table *table)
{
    BR_ADD_CELLS(table, br_integer_cell((long long)beam));
    for (size_t column = 1; column < BR_COUNT(beam_columns); column++)
        BR_ADD_CELLS(table, br_number_cell(NAN));
}

static void add_beam(const br_beam_patterns *self, size_t beam, br_report_table *table)
{
    const double *measured = self->measured_db + beam * self->angles;
    const double *predicted = self->predicted_db + beam * self->angles;
    const size_t peak = br_patterns_peak(self, measured);
    const size_t meant = predicted_peak(self, predicted, peak);
    const br_lobe_figures is[] = {lobe_at(self, measured, peak, false),
                                  lobe_at(self, measured, peak, true)};
    const br_lobe_figures ought[] = {lobe_at(self, predicted, meant, false),
                                     lobe_at(self, predicted, meant, true)};
    BR_ADD_CELLS(table, br_integer_cell((long long)beam),
                 br_number_cell(is[0].gain_db + is[1].gain_db - measured[peak]),
                 br_number_cell(ought[0].gain_db + ought[1].gain_db - predicted[meant]));
    for (size_t axis = 0; axis < 2; axis++)
        BR_ADD_CELLS(table, br_number_cell(is[axis].angle_deg),
                     br_number_cell(is[axis].angle_deg - ought[axis].angle_deg),
                     br_number_cell(is[axis].width_deg), br_number_cell(ought[axis].width_deg),
                     br_number_cell(is[axis].sidelobe_db), br_number_cell(ought[axis].sidelobe_db));
}

/* The mean of a column's known values, or the root of their mean square. */
static double column_mean(const br_report_table *table, size_t column, bool rms)
{
    br_tally tally = {0};
    for (size_t row = 0; row < br_report_table_rows(table); row++) {
        const double value = br_report_table_row(table, row)[column].value;
        if (!isnan(value))
            br_tally_add(&tally, rms ? value * value : value);
    }
    return rms ? sqrt(br_tally_mean(&tally)) : br_tally_mean(&tally);
}

static void note_coarse_steps(const br_beam_patterns *self, const br_report_table *beams,
                              json_t *summary)
{
    for (size_t axis = 0; axis < 2; axis++) {
        const double *angles = axis ? self->grid.elevation_deg : self->grid.azimuth_deg;
        if ((axis ? self->grid.rows : self->grid.columns) < 2)
            continue;
        const double step = fabs(angles[axis ? self->grid.columns : 1] - angles[0]);
        const size_t column = FIRST_CUT_COLUMN + axis * CUT_FIGURES + WIDTH;
        if (column_mean(beams, column, false) < LEAST_STEPS * step)
            br_summary_note(summary,
                            "Steps of %g° in %s are coarse for beams this narrow, so their peaks, "
                            "widths and sidelobes are rough.",
                            step, axis ? "elevation" : "azimuth");
    }
}

static void count_faults(const br_beam_patterns *self, json_t *summary)
{
    size_t faults[BR_FAULT_KINDS] = {0}, faulty = 0;
    for (size_t angle = 0; angle < self->angles; angle++) {
        const unsigned own = (unsigned)self->readings->records[angle].faults;
        br_count_faults(own, faults);
        faulty += own != 0;
    }
    json_object_set_new(summary, "faults", br_faults_json(faults));
    if (faulty)
        br_summary_note(summary, "%zu angles have a fault, and their gains are NaN.", faulty);
    br_summary_advise(summary, faults);
}

static void show_overview(const br_beam_patterns *self, const br_report *report,
                          const br_report_table *beams)
{
    static const br_report_column columns[] = {
        {"measured_angles", "angles", .decimals = 0},
        {"pointing_error_deg", "pointing error, rms °", .decimals = 2},
        {"beamwidth_deg", "mean width °", .decimals = 1},
        {"sidelobe_db", "mean sidelobe dB", .decimals = 1},
        {"drift_db", "drift dB", .decimals = 2},
    };
    const br_pattern_readings *r = self->readings;
    const size_t cut = FIRST_CUT_COLUMN + (self->grid.columns > 1 ? 0 : CUT_FIGURES);
    double low = INFINITY, high = 0;
    for (size_t i = 0; i < r->visit_count; i++) {
        low = fmin(low, r->visits[i].level);
        high = fmax(high, r->visits[i].level);
    }
    br_report_table table = {report->arena, columns, .column_count = BR_COUNT(columns)};
    BR_ADD_CELLS(&table, br_integer_cell((long long)br_pattern_readings_done(r)),
                 br_number_cell(column_mean(beams, cut + ERROR, true)),
                 br_number_cell(column_mean(beams, cut + WIDTH, false)),
                 br_number_cell(column_mean(beams, cut + SIDELOBE, false)),
                 br_number_cell(br_db(high / low)));
    br_report_show_row(report, &table);
}

static br_status write_all(const br_beam_patterns *self, const br_report *report,
                           const char *configuration, br_error *err)
{
    br_report_column columns[BR_COUNT(beam_columns)];
    for (size_t i = 0; i < BR_COUNT(columns); i++) {
        const bool elevation = i >= FIRST_CUT_COLUMN + CUT_FIGURES;
        columns[i] = beam_columns[i];
        if (i >= FIRST_CUT_COLUMN && (elevation ? self->grid.rows : self->grid.columns) == 1)
            columns[i] = (br_report_column){0};
    }
    br_report_table beams = {report->arena, columns, .column_count = BR_COUNT(columns)};
    size_t outside = 0;
    for (size_t beam = 0; beam < self->beams->count; beam++) {
        if (points_outside(self, beam)) {
            add_outside_beam(beam, &beams);
            outside++;
        } else {
            add_beam(self, beam, &beams);
        }
    }
    if (outside)
        br_summary_note(
            report->json,
            "%zu beams point outside the measured angles, so their rows have no figures.", outside);
    count_faults(self, report->json);
    note_coarse_steps(self, &beams, report->json);
    br_report_introduce(report, "%zu beams of the %s array, at a fixed transmit gain of %g dB",
                        self->beams->count, br_json_string(report->json, "end", ""),
                        self->readings->gains.tx_gain_db);
    show_overview(self, report, &beams);
    json_object_set_new(report->json, "beams", br_report_table_json(&beams));
    if (br_patterns_save(self, report, err) || br_patterns_plot(self, report, err))
        return err->status;
    br_page_heading(report->page, "Each beam");
    br_report_show(report, &beams);
    return br_report_save(report, "beams", &beams, err)
               ? err->status
               : br_report_conclude(report, configuration, err);
}

br_status br_patterns_report(const br_beam_patterns *self, br_report report,
                             const char *configuration, br_error *err)
{
    if (br_page_create("Beam patterns", &report.page, err))
        return err->status;
    const br_status status = write_all(self, &report, configuration, err);
    br_page_destroy(report.page);
    return status;
}
