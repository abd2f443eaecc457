/* The driver `none`: another program has the radio, and beamrig only steers the arrays. */
#include <stdio.h>
#include <stdlib.h>

#include "radio/driver.h"

static void close_radio(br_radio *radio)
{
    free(radio);
}

/* With no chain at either end, nothing but close() is ever called. */
static br_status open_radio(const br_radio_config *config, br_radio **out, br_faulty_key *key,
                            br_error *err)
{
    static const br_radio_ops ops = {.close = close_radio};
    (void)key;
    br_radio *radio = *out = calloc(1, sizeof *radio);
    if (!radio)
        return br_fail(err, BR_MEMORY, "out of memory");
    radio->ops = &ops;
    radio->info.origin = config->rehearse ? BR_ORIGIN_TWIN : BR_ORIGIN_HARDWARE;
    radio->info.carrier = isnan(config->carrier) ? 0 : config->carrier;
    snprintf(radio->info.model, sizeof radio->info.model, "no radio");
    return BR_OK;
}

static br_radio_twin twin(const br_radio_config *config)
{
    (void)config;
    return (br_radio_twin){.model = "generic"};
}

static br_status use_twin(br_radio_config *config, int lab_handle, br_arena *arena, br_error *err)
{
    (void)config, (void)lab_handle, (void)arena, (void)err;
    return BR_OK;
}

const br_radio_driver br_no_radio_driver = {.open = open_radio, .twin = twin, .use_twin = use_twin};
