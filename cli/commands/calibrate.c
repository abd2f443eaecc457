/* The flags and help of `beamrig calibrate`. */
#include "cli/command.h"

const cli_command cli_calibrate = {
    .name = "calibrate",
    .summary = "calibrate an array's elements and shifter states over the air",
    .details = "Sounds the array through a reference antenna at a stated place, solves for every "
               "element's response in every state, and checks the result on fresh probes. Writes a "
               "JSON file for `run --calibration`, and an HTML report beside it. With no YAML file "
               "it runs on the twin. It exits with 1 if the check fails, as --check does if the "
               "array has drifted.",
    .example = "beamrig calibrate rig.yaml -o array.json --azimuth 20 --distance 1.5\n"
               "beamrig calibrate rig.yaml --check array.json\n"
               "beamrig calibrate --import vna/ --frequency 28GHz -o array.json",
    .job = br_job_calibrate,
    .operands = {CLI_YAML_OPERAND},
    .flags =
        {
            {"output", "FILE", .key = "output", .help = "the calibration file", .letter = 'o'},
            {"slots", "N", .key = "calibrate.slots"},
            {"pnr", "DB", .key = "pnr"},
            {"power-only", .key = "calibrate.power_only"},
            {"method", "NAME", .key = "calibrate.method"},
            {"azimuth", "DEG", .key = "calibrate.azimuth"},
            {"elevation", "DEG", .key = "calibrate.elevation"},
            {"distance", "M", .key = "calibrate.distance"},
            {"direction", "END", .key = "calibrate.direction"},
            {"frequency", "HZ", .key = "calibrate.frequencies"},
            {"temperature", "C", .key = "temperature"},
            {"array", "SHAPE", .key = "array"},
            {"profile", "NAME", .key = "twin.profile"},
            {"rehearse", .key = "radio.rehearse"},
            {"check", "FILE", .key = "calibrate.check"},
            {"import", "PATH", .key = "calibrate.import"},
            {"states", "N", .key = "calibrate.states"},
            {"report", "FILE", .key = "calibrate.report"},
            {"resume", .key = "calibrate.resume"},
            {"append", .key = "calibrate.append"},
            {"overwrite", .key = "overwrite",
             .help = "replace the file or, with --append, only what is measured again"},
        },
};
