#include "calibration/result.h"

#include <stdlib.h>

const char *const br_calibration_method_names[] = {"auto",     "coherent", "power-only",
                                                   "rotating", "imported", NULL};

void br_calibrated_free(br_calibrated *result)
{
    br_table_destroy(result->table);
    free(result->beams);
    *result = (br_calibrated){0};
}
