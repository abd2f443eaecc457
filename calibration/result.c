#include "calibration/result.h"

#include <stdlib.h>

void br_calibrated_free(br_calibrated *result)
{
    br_table_destroy(result->table);
    free(result->beams);
    *result = (br_calibrated){0};
}
