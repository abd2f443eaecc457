/* The flags and help of `beamrig validate`. */
#include "cli/command.h"

const cli_command cli_validate = {
    .name = "validate",
    .summary = "check a model's conventions, and show where its rate goes",
    .details =
        "The model must first point at known rays off boresight; if it does not, the command "
        "says which statement would work. It is then scored in simulation, on the twin, and "
        "on the YAML file's rig or a recording. After an ONNX file's path, state "
        "layout=blocks|pairs|polar, scaling=power|norm|peak|none, "
        "conjugate=none|input|output|both and "
        "output=weights|weight-pairs|phases|turns|scores. On measured sweeps, a gmm model is "
        "scored in simulation, on the sweeps, and after tuning on 20 and 100 of them.",
    .example = "beamrig validate --method "
               "onnx=net.onnx,layout=blocks,scaling=power,conjugate=none,output=phases\n"
               "beamrig validate --method gmm=simulated.safetensors --data sweeps.npz -o page",
    .job = br_job_validate,
    .operands = {CLI_YAML_OPERAND},
    .flags =
        {
            {"method", "NAME=MODELFILE", .key = "methods", .required = true, .help = "the model"},
            {"data", "SOURCE", .key = "data"},
            {"tune", "SWEEPS", .key = "validate.tune"},
            {"recording", "DIR", .key = "validate.recording"},
            {"output", "DIR", .key = "output", .letter = 'o',
             .help = "keep each stage's run folder in this one, or the page on sweeps"},
            {"frames", "N", .key = "run.frames"},
            {"pnr", "DB", .key = "pnr"},
            {"snr", "DB", .key = "snr"},
            {"probes", "M", .key = "probes"},
            {"calibration", "FILE", .key = "calibration"},
            {"array", "CxR", .key = "array", .help = "the twin's array; unset, the model's"},
            {"emulate", "CxR", .key = "run.emulate"},
            {"profile", "NAME", .key = "twin.profile"},
            {"rehearse", NULL, .key = "radio.rehearse"},
            {"compute", "WHERE", .key = "compute"},
            {"overwrite", NULL, .key = "overwrite"},
        },
};
