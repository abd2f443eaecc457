#include "methods/tracking/warnings.h"

#include "methods/lidar_frame.h"

#define SAME_PATH 0.8 /* beams at the base station */
#define MARGIN 0.05   /* s by which a fade begins before a crossing */
#define WARNED 0.5    /* the threat to a path with a warning, where a deep fade is 1 */
#define CLEAR (-0.15) /* and to one without */

static bool is_warned(const br_path_filter *filter, const br_port_forecast *forecast, size_t path,
                      size_t a)
{
    const br_path_prober *prober = filter->prober;
    const br_beam_axis *axis = &prober->axis[a];
    const double at = br_filter_belief(filter, path).mean[a];
    for (size_t i = 0; i < forecast->count; i++) {
        const br_port_warning *warning = &forecast->warnings[i];
        if (warning->start_s < prober->now_s + prober->update_s + MARGIN &&
            fabs(br_axis_wrap(axis, at - axis->endfire * sin(warning->azimuth))) < SAME_PATH)
            return true;
    }
    return false;
}

void br_heed_warnings(br_path_filter *filter)
{
    const br_lidar_frame *lidar = filter->prober->method->lidar_frame;
    const br_port_forecast *forecast = lidar ? lidar->forecast : NULL;
    for (size_t a = 0; forecast && a < filter->axes; a++) {
        const br_beam_axis *axis = &filter->prober->axis[a];
        if ((int)axis->end != forecast->station || axis->vertical)
            continue;
        for (size_t path = 0; path < filter->paths; path++)
            filter->history[path].threat = forecast->problem                      ? 0
                                           : is_warned(filter, forecast, path, a) ? WARNED
                                                                                  : CLEAR;
    }
}
