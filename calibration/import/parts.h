/* What the three kinds of import share. */
#ifndef BR_CALIBRATION_IMPORT_PARTS_H
#define BR_CALIBRATION_IMPORT_PARTS_H

#include "calibration/import.h"
#include "formats/csv_response.h"

/* One measured response, under the labels that its file gives it. */
typedef struct {
    double element, state;
    br_cf value, nominal;
    float deviation;
    size_t line; /* 0 if it is a whole file */
} br_cell;

typedef struct {
    br_cell *cells;
    size_t count;
    bool has_elements;  /* else all elements share one curve */
    bool has_states;    /* else each element has one error */
    bool ranked_states; /* the labels are only an order, as voltages are */
    bool has_nominal;
} br_grid;

/* Makes a table of the cells, whose labels it renumbers, and adds it to `all`. */
br_status br_import_grid(br_grid *grid, const br_import_config *config, br_end end,
                         double frequency, br_calibrations *all, br_error *err);

/* Starts an entry with a faultless table. `elements` or `states` is 0 if the file does not tell. */
br_status br_import_begin(const br_import_config *config, double frequency, size_t elements,
                          size_t states, br_calibration *entry, br_error *err);

br_status br_import_readings(const br_csv *csv, const char *path, const br_import_config *config,
                             br_calibrations *all, br_error *err);
br_status br_import_table(const br_csv *csv, const char *path, const br_import_config *config,
                          br_calibrations *all, br_error *err);
br_status br_import_touchstone(const char *folder, const br_import_config *config,
                               br_calibrations *all, br_error *err);

#endif
