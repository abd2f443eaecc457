#include "calibration/beam_book.h"

#include "calibration/pattern.h"
#include "formats/csv_weights.h"
#include "formats/file.h"

/* Sivers' books begin with a wide beam of one element, and its software counts on that. */
static void add_wide_beam(const br_table *table, const br_shifter *shifter, br_geometry geometry,
                          br_beam_book *self)
{
    size_t strongest = 0;
    for (size_t e = 1; e < table->elements; e++)
        strongest = br_power(table->error[e]) > br_power(table->error[strongest]) ? e : strongest;
    br_steer(shifter, geometry, 0, self->codes);
    for (size_t e = 0; e < table->elements; e++)
        self->codes[e] = e == strongest ? self->codes[e] : BR_CODE_OFF;
    self->azimuths[self->rows++] = NAN;
}

br_status br_beam_book_compose(const br_calibration *entry, const br_beam_book_config *config,
                               br_arena *arena, br_beam_book *self, br_error *err)
{
    const br_table *table = entry->result.table;
    const br_geometry geometry = entry->conditions.geometry;
    br_shifter *shifter;
    *self =
        (br_beam_book){.elements = table->elements,
                       .azimuths = BR_NEW(arena, double, config->beams + 1),
                       .codes = BR_NEW(arena, br_code, ((config->beams + 1) * table->elements))};
    if (br_arena_check(arena, err) || br_shifter_create(table, &shifter, err))
        return err->status;
    if (br_is_vector_modulator(table->nominal, table->states))
        add_wide_beam(table, shifter, geometry, self);
    for (size_t beam = 0; beam < config->beams; beam++, self->rows++) {
        const double place =
            config->beams > 1 ? 2 * (double)beam / (double)(config->beams - 1) - 1 : 0;
        const double azimuth = place * config->span;
        br_cf wanted[BR_MAX_ELEMENTS];
        br_array_response(geometry, -sin(azimuth), 0, wanted);
        (config->exact_phase ? br_shifter_nearest : br_shifter_best)(
            shifter, wanted, self->codes + self->rows * self->elements);
        self->azimuths[self->rows] = br_degrees(azimuth);
    }
    br_shifter_destroy(shifter);
    return BR_OK;
}

br_status br_beam_book_write_csv(const br_beam_book *self, const char *path, br_error *err)
{
    br_output output;
    if (br_output_open(path, &output, err))
        return err->status;
    fputs("beam,azimuth_deg", output.stream);
    for (size_t e = 0; e < self->elements; e++)
        fprintf(output.stream, ",code%zu", e);
    fputc('\n', output.stream);
    br_csv_writer csv = {.stream = output.stream};
    for (size_t row = 0; row < self->rows; row++) {
        const br_code *codes = self->codes + row * self->elements;
        br_csv_put_integer(&csv, (long long)row);
        br_csv_put_number(&csv, self->azimuths[row]);
        br_csv_put_codes(&csv, codes, self->elements);
        br_csv_end_row(&csv);
    }
    return br_output_commit(&output, err);
}
