#include "methods/lidar/settings.h"

#define S br_collect_settings
static const br_field collect_fields[] = {
    {"frames", BR_SIZE(S, frames), NULL,
     "frames to sweep; unset, each of the twin's users, or on hardware until stopped", .low = 1,
     .high = 1e7},
    {"drive", BR_SIZE(S, drive), NULL,
     "the number of this drive; unset, the scene's, or on hardware the next free one", .high = 1e9},
    {"append", BR_BOOL(S, append), "false", "add to the set in the output folder"},
    {"points", BR_BOOL(S, points), NULL,
     "keep the scans' points as well as their grids; unset, on hardware only"},
};
const br_section br_collect_section = BR_SECTION(S, collect_fields);
