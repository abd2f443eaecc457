/* The flags and help of `beamrig track`. */
#include "cli/command.h"

const cli_command cli_track = {
    .name = "track",
    .summary = "follow a moving user through fades, at fixed gains",
    .details = "Each method updates its beam on a grid of times, and pays for its probes with "
               "airtime. The scores are the share of the best possible rate, and the time in "
               "outage. With no YAML file the rig is the twin, and with no --data the user walks "
               "and turns among pedestrians. DIR gets "
               "updates.csv, beams-NAME.npz, summary.json, config.yaml, report.html and its plots.",
    .example = "beamrig track --simulate --method sweep --method omp --episodes 10 -o runs/crowd",
    .job = br_job_track,
    .operands = {CLI_YAML_OPERAND},
    .flags =
        {
            {"output", "DIR", .key = "output", .letter = 'o',
             .help = "folder for the results; without it only the scores are printed"},
            {"data", "SOURCE", .key = "data"},
            {"method", "NAME[=MODELFILE]", .key = "methods", .help = "a beam method"},
            {"duration", "S", .key = "track.duration"},
            {"episodes", "N", .key = "track.episodes"},
            {"interval", "S", .key = "track.interval"},
            {"simulate", NULL, .key = "track.simulate"},
            {"lidar", NULL, .key = "track.lidar"},
            {"pnr", "DB", .key = "pnr"},
            {"snr", "DB", .key = "snr"},
            {"probes", "M", .key = "probes"},
            {"calibration", "FILE", .key = "calibration"},
            {"record", NULL, .key = "track.record"},
            {"live", NULL, .key = "track.live"},
            {"array", "CxR", .key = "array"},
            {"profile", "NAME", .key = "twin.profile"},
            {"rehearse", NULL, .key = "radio.rehearse"},
            {"role", "END", .key = "hosts.role"},
            {"address", "HOST:PORT", .key = "hosts.address"},
            {"key", "FILE", .key = "hosts.key"},
            {"overwrite", NULL, .key = "overwrite"},
        },
};
