/* The flags and help of `beamrig tune`. */
#include "cli/command.h"

const cli_command cli_tune = {
    .name = "tune",
    .summary = "fine-tune a model on recorded channels mixed with simulated ones",
    .details = "A hybrid or probenet model goes on training on the channels that runs have "
               "measured, mixed with simulated ones so that it does not forget them. It is scored "
               "before and after on recorded positions that the tuning leaves out. A gmm model "
               "adapts to a few measured sweeps.",
    .example = "beamrig tune hybrid.safetensors --recorded runs/field --data scene:street -o "
               "tuned.safetensors\n"
               "beamrig tune gmm.safetensors --data site.csv -o tuned.safetensors",
    .job = br_job_tune,
    .operands = {{"MODEL", .key = "train.from", .help = "model file to start from"}},
    .flags =
        {
            {"output", "FILE", .key = "output", .help = "model file to write", .letter = 'o',
             .required = true},
            {"recorded", "DIR", .key = "tune.recorded"},
            {"data", "SOURCE", .key = "data",
             .help = "simulated channels to mix in; for gmm, sweeps"},
            {"test", "DIR", .key = "tune.test"},
            {"share", "Q", .key = "tune.share"},
            {"steps", "N", .key = "train.steps", .help = "training steps; unset, 1000"},
            {"pnr", "DB", .key = "pnr", .help = "PNR; unset, the model's"},
            {"snr", "DB", .key = "snr", .help = "SNR; unset, the model's"},
            {"compute", "WHERE", .key = "compute"},
            {"overwrite", .key = "overwrite",
             .help = "replace the model, and another training's checkpoint"},
        },
};
