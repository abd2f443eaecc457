#include "experiments/settings/round.h"

#include "channel/labelled/set.h"

static const br_field fields[] = {
    {"vehicle", BR_SIZE(br_round_settings, vehicle), "0",
     "fleet update: this vehicle's number, which picks its random numbers", .low = 0, .high = 999},
    {"updates", BR_PATH(br_round_settings, updates), NULL,
     "fleet average: an .npy file of the vehicles' weights, a row each"},
    {"samples", BR_SIZES(br_round_settings, samples), NULL,
     "fleet average: how many samples each row was trained on", .low = 1, .high = BR_MAX_SAMPLES},
};

const br_section br_round_section = BR_SECTION(br_round_settings, fields);
