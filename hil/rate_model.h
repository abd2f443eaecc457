/* What a survey predicts: the rate of a beam, and the best beam, whose rate is the bound. */
#ifndef BR_HIL_RATE_MODEL_H
#define BR_HIL_RATE_MODEL_H

#include "hil/survey.h"

typedef struct {
    br_survey *survey;
    br_steering *steering;
    br_cf *response;        /* [subcarriers] of the beam that was last predicted */
    br_cf *partial;         /* [larger size][subcarriers] the channel through one end's weights */
    br_cf *dominant;        /* [entries] the channel of the strongest path */
    br_cf *gradient;        /* [subcarriers] of the rate with respect to the response */
    br_cf *wanted[BR_ENDS]; /* [size] */
    br_code index[BR_ENDS];
} br_rate_model;

void br_rate_model_init(br_rate_model *rate_model, br_survey *survey, br_steering *steering,
                        br_arena *arena);

/* Computes a beam's frequency response. */
void br_predict_beam(br_rate_model *rate_model, const br_beams *beam, br_steering_mode mode);

/* The same for the beam with the best rate at this SNR. It climbs from the beam that matches the
 * strongest path, so it may stop at a local optimum. */
void br_predict_best(br_rate_model *rate_model, double snr_db, br_steering_mode mode);

/* The beam that the last such call found. */
br_beams br_predicted_best(const br_rate_model *rate_model);

/* The rate of the last response, averaged over the subcarriers. */
double br_predicted_rate(const br_rate_model *rate_model, double snr_db);

#endif
