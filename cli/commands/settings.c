#include "cli/command.h"

const cli_command cli_settings = {
    .name = "settings",
    .summary = "list every key of the YAML file and --set, with its default",
    .example = "beamrig settings | grep -A1 '^twin'",
    .job = br_job_settings,
};
