#include "cli/command.h"

extern const cli_command cli_calibrate;
extern const cli_command cli_export;
extern const cli_command cli_doctor, cli_beam, cli_keys;
extern const cli_command cli_run, cli_replay, cli_collect, cli_iq;
extern const cli_command cli_track;
extern const cli_command cli_sound;
extern const cli_command cli_pattern;
extern const cli_command cli_channels;
extern const cli_command cli_compare, cli_report;
extern const cli_command cli_train, cli_tune, cli_eval, cli_infer, cli_study, cli_campaign;
extern const cli_command cli_lidar_convert, cli_lidar_view;
extern const cli_command cli_validate;
extern const cli_command cli_settings;

// clang-format off
const cli_command *const cli_commands[] = {
    &cli_run,
    &cli_track,
    &cli_replay,
    &cli_doctor,
    &cli_beam,
    &cli_sound,
    &cli_pattern,
    &cli_collect,
    &cli_calibrate,
    &cli_export,
    &cli_lidar_convert,
    &cli_lidar_view,
    &cli_compare,
    &cli_report,
    &cli_train,
    &cli_tune,
    &cli_eval,
    &cli_infer,
    &cli_validate,
    &cli_study,
    &cli_campaign,
    &cli_channels,
    &cli_iq,
    &cli_keys,
    &cli_settings,
    NULL,
};
// clang-format on

const cli_flag cli_common_flags[] = {
    {"config", "FILE", .help = "read settings from a YAML file", .letter = 'c'},
    {"set", "KEY=VALUE", .help = "set any key that `beamrig settings` lists; repeats"},
    {"seed", "N", .key = "seed"},
    {"threads", "N", .key = "threads"},
    {"json", .help = "print the result as one JSON object"},
    {"quiet", .help = "show no progress or notes", .letter = 'q'},
    {"help", .help = "show this help", .letter = 'h'},
    {0},
};

const cli_flag *cli_flag_at(const cli_command *command, size_t index)
{
    const cli_flag *const tables[] = {command->flags, cli_common_flags};
    for (size_t table = 0; table < 2; table++)
        for (const cli_flag *flag = tables[table]; flag->name; flag++)
            if (index-- == 0)
                return flag;
    return NULL;
}
