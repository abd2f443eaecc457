/* The shape of the array at one end. */
#include "experiments/settings/schema.h"

static const br_field fields[] = {
    {"shape", .member = {BR_FIELD_GEOMETRY, 0, false}, NULL,
     "elements of this end's array, columns x rows; with neither end set, `array` transmits"},
};

const br_section br_shape_section = BR_SECTION(br_geometry, fields);
