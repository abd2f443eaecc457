/* The manual page and bash completion, made from the command table. */
#ifndef BR_CLI_MANUAL_H
#define BR_CLI_MANUAL_H

#include "beamrig.h"

void cli_print_manual(const br_settings *settings);
void cli_print_completion(const br_settings *settings);

#endif
