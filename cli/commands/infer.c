/* The flags and help of `beamrig infer`. */
#include "cli/command.h"

const cli_command cli_infer = {
    .name = "infer",
    .summary = "write a model's raw outputs for the rows of a file",
    .details = "The output is float32 [rows, outputs]. Complex weights come as all real parts, "
               "then all imaginary parts. A beam selector gives logits, and also reads a SOURCE of "
               "labelled samples.",
    .example =
        "beamrig channels scene:street -o H.npy\nbeamrig infer hybrid.safetensors H.npy -o W.npy",
    .job = br_job_infer,
    .operands = {{"MODEL", .key = "infer.model"},
                 {"IN.npy", .key = "input", .help = "one sample in each row"}},
    .flags =
        {
            {"output", "OUT.npy", .key = "output", .help = "file to write", .letter = 'o',
             .required = true},
            {"compute", "WHERE", .key = "compute"},
            {"overwrite", .key = "overwrite"},
        },
};
