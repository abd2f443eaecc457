/* Tests a table on probes that its fit never saw. It needs no truth, so it works on hardware. */
#ifndef BR_CALIBRATION_CHECK_H
#define BR_CALIBRATION_CHECK_H

#include "calibration/readings.h"
#include "calibration/table.h"

/* How well readings follow a prediction, once a common gain and phase are fitted. */
typedef struct {
    double gain;   /* of the readings over the prediction, as an amplitude */
    double misfit; /* power of the error, over the signal's */
    double noise;  /* the part of that which noise explains */
    double spread; /* standard deviation of the misfit */
} br_agreement;

br_agreement br_readings_agree(const br_readings *readings, const br_cf *predicted);

typedef enum { BR_CHECK_GOOD, BR_CHECK_UNSURE, BR_CHECK_RECALIBRATE } br_verdict;

typedef struct {
    size_t probes;
    double pnr_db;                 /* of a full-strength probe, as measured */
    double error_db;               /* of the table's predictions, over the signal */
    double uncalibrated_error_db;  /* the same for the nominal responses */
    double loss_db, loss_interval; /* beam gain that the error beyond noise costs; 95% half width */
    double gain;                   /* of the readings over the table */
    /* The beam towards the reference antenna, in dB over one element. NaN if it was not sent. */
    double predicted_beam_db, measured_beam_db, uncalibrated_beam_db;
} br_check;

/* The doubles of a br_check with their names in files, ending with a zeroed row. */
typedef struct {
    const char *name;
    size_t offset;
} br_check_figure;

extern const br_check_figure br_check_figures[];

/* `path`, [elements], is the channel through which the readings were taken. */
br_status br_check_table(const br_table *table, const br_cf *path, const br_readings *readings,
                         br_check *check, br_error *err);

/* Whether a loss of at most `limit_db` is shown, ruled out, or neither. */
br_verdict br_check_verdict(const br_check *check, double limit_db);
const char *br_verdict_name(br_verdict verdict);

#endif
