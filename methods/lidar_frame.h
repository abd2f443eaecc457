/* What the LIDAR and the position source say about a frame, as methods get it. */
#ifndef BR_METHODS_LIDAR_FRAME_H
#define BR_METHODS_LIDAR_FRAME_H

#include "beamrig/warnings.h"
#include "channel/labelled/coverage.h"
#include "lidar_io/observer.h"
#include "methods/method.h"

struct br_lidar_frame {
    br_coverage site; /* without beams; the station is NaN if no one said where it is */
    const br_view *view;
    br_lidar_features observed;       /* valid with a pose; the grid also needs a good scan */
    const br_port_forecast *forecast; /* NULL outside `track` */
};

#endif
