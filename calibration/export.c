#include "calibration/export.h"

#include "formats/csv.h"
#include "formats/file.h"

#define FLOOR_DB (-200.0) /* stands for a response of zero */

static void put_polar(br_csv_writer *csv, br_cf value)
{
    br_csv_put_number(csv, round(fmax(br_db(br_power(value)), FLOOR_DB) * 1e4) / 1e4);
    br_csv_put_number(csv, round(br_degrees(cargf(value)) * 1e3) / 1e3);
}

static void put_measured(br_csv_writer *csv, br_cf value, float deviation)
{
    put_polar(csv, value);
    br_csv_put_number(csv, round(br_gain_deviation(value, deviation) * 1e4) / 1e4);
    br_csv_put_number(csv, round(br_phase_deviation(value, deviation) * 1e3) / 1e3);
}

static void begin_row(br_csv_writer *csv, const br_calibration *entry, size_t index)
{
    br_csv_put_text(csv, br_end_names[entry->conditions.end]);
    br_csv_put_integer(csv, llround(entry->conditions.frequency));
    br_csv_put_integer(csv, (long long)index);
}

static void put_table(br_csv_writer *csv, const br_calibration *entry)
{
    const br_table *table = entry->result.table;
    for (size_t i = 0; table && i < table->elements * table->states; i++) {
        const size_t element = i / table->states, state = i % table->states;
        begin_row(csv, entry, element);
        br_csv_put_integer(csv, (long long)state);
        put_measured(csv, table->response[i], table->deviation[i]);
        put_polar(csv, table->nominal[state]);
        br_csv_put_text(csv, br_element_health_names[table->health[element]]);
        br_csv_end_row(csv);
    }
}

static void put_beams(br_csv_writer *csv, const br_calibration *entry)
{
    for (size_t row = 0; row < entry->result.beam_count; row++) {
        begin_row(csv, entry, row);
        put_measured(csv, entry->result.beams[row].value, entry->result.beams[row].deviation);
        br_csv_end_row(csv);
    }
}

br_status br_export_csv(const char *path, const br_calibration *entries, size_t count,
                        br_error *err)
{
    bool tables = false;
    for (size_t i = 0; i < count; i++)
        tables |= entries[i].result.table != NULL;
    br_output output;
    if (br_output_open(path, &output, err))
        return err->status;
    fprintf(output.stream,
            "direction,frequency_hz,%s,gain_db,phase_deg,gain_sd_db,phase_sd_deg%s\n",
            tables ? "element,state" : "beam", tables ? ",nominal_db,nominal_deg,health" : "");
    br_csv_writer csv = {.stream = output.stream};
    for (size_t i = 0; i < count; i++)
        (tables ? put_table : put_beams)(&csv, &entries[i]);
    return br_output_commit(&output, err);
}
