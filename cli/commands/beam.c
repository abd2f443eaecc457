/* The flags and help of `beamrig beam`. */
#include "cli/command.h"

const cli_command cli_beam = {
    .name = "beam",
    .summary = "hold one beam and show the power live, for aligning antennas",
    .details = "Sends a short tone through the beam at each interval, and shows the received level "
               "less the drive, so that readings compare whatever the gain does. The beam is an "
               "angle, an index or a file of weights; by default it looks straight ahead. Ends "
               "after the duration or on Ctrl-C, with the transmitter off. A file with arrays and "
               "no radio only holds the beam, while another program has the USRP.",
    .example = "beamrig beam rig.yaml --azimuth 20 --calibration array.json --duration 120",
    .job = br_job_beam,
    .operands = {CLI_YAML_OPERAND},
    .flags =
        {
            {"azimuth", "DEG", .key = "beam.azimuth"},
            {"elevation", "DEG", .key = "beam.elevation"},
            {"index", "N", .key = "beam.index"},
            {"weights", "FILE", .key = "beam.weights"},
            {"end", "END", .key = "beam.end"},
            {"calibration", "FILE", .key = "calibration"},
            {"duration", "S", .key = "beam.duration"},
            {"interval", "S", .key = "beam.interval"},
            {"array", "CxR", .key = "array"},
            {"rehearse", .key = "radio.rehearse"},
            {"profile", "NAME", .key = "twin.profile"},
        },
};
