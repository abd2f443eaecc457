/* The flags and help of `beamrig pattern`. */
#include "cli/command.h"

const cli_command cli_pattern = {
    .name = "pattern",
    .summary = "measure the gain of each beam against angle, on a turntable",
    .details = "The turntable is a program (turntable.command), a serial line (turntable.port), or "
               "else a person who is prompted. On the twin the source moves. The gains stay fixed, "
               "and their drift is measured at a reference angle. After a stop, the same command "
               "goes on. DIR gets pattern.npz, pattern.mat, summary.json, report.html and its "
               "plots and tables.",
    .example = "beamrig pattern rig.yaml --calibration array.json --angles -60:60:1 -o patterns\n"
               "beamrig pattern --array 4x4 --angles -60:60:5 --elevations -60:60:5 -o planar",
    .job = br_job_pattern,
    .operands = {CLI_YAML_OPERAND},
    .flags =
        {
            {"output", "DIR", .key = "output", .letter = 'o', .required = true,
             .help = "folder for the results"},
            {"angles", "A:B:STEP", .key = "pattern.angles"},
            {"elevations", "A:B:STEP", .key = "pattern.elevations"},
            {"end", "END", .key = "pattern.end"},
            {"repeats", "N", .key = "pattern.repeats"},
            {"prompt", NULL, .key = "turntable.prompt"},
            {"pnr", "DB", .key = "pnr"},
            {"calibration", "FILE", .key = "calibration"},
            {"array", "CxR", .key = "array"},
            {"profile", "NAME", .key = "twin.profile"},
            {"rehearse", NULL, .key = "radio.rehearse"},
            {"overwrite", NULL, .key = "overwrite"},
        },
};
