#include "radio/radio.h"

br_status br_limit_gain(const br_radio_info *radio, double limit_db, br_gain_range *gains,
                        br_error *err)
{
    *gains = radio->gain[BR_TX];
    if (!(limit_db >= gains->min))
        return br_fail(err, BR_INPUT,
                       "the transmit gain limit, %g dB, is under the %s's least, %g dB", limit_db,
                       radio->model, gains->min);
    if (gains->step <= 0)
        gains->step = 0.25;
    /* A radio may round a request up, so the top gain lies on one of its steps. */
    const double span = fmin(gains->max, limit_db) - gains->min;
    gains->max = gains->min + floor(span / gains->step + 1e-9) * gains->step;
    return BR_OK;
}
