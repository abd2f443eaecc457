/* The flags and help of `beamrig sound`. */
#include "cli/command.h"

const cli_command cli_sound = {
    .name = "sound",
    .summary = "measure the impulse response of each beam, or pair of beams",
    .details = "It gives the paths, the power delay profile, the delay spread, and the maps of "
               "angle against delay and of beam pairs. DIR gets cir.npz, cir.mat, summary.json, "
               "report.html and its plots and tables. DIR is then a wideband SOURCE for --data.",
    .example = "beamrig sound rig.yaml --calibration array.json -o room\n"
               "beamrig run --data room -o runs/room",
    .job = br_job_sound,
    .operands = {CLI_YAML_OPERAND},
    .flags =
        {
            {"output", "DIR", .key = "output", .letter = 'o', .required = true,
             .help = "folder for the results"},
            {"data", "SOURCE", .key = "data", .help = "on the twin: the channels to sound"},
            {"frames", "N", .key = "sound.frames"},
            {"repeats", "N", .key = "sound.repeats"},
            {"pnr", "DB", .key = "pnr"},
            {"calibration", "FILE", .key = "calibration"},
            {"array", "CxR", .key = "array"},
            {"profile", "NAME", .key = "twin.profile"},
            {"rehearse", NULL, .key = "radio.rehearse"},
            {"overwrite", NULL, .key = "overwrite"},
        },
};
