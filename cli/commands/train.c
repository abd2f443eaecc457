#include "cli/command.h"

const cli_command cli_train = {
    .name = "train",
    .summary = "train a model",
    .details = "Training needs no labels: the loss is minus the rate. The model file records its "
               "array, probes, PNR and the users that it was trained on.",
    .example = "beamrig train hybrid --data scene:street --users 1000 -o hybrid.safetensors\n"
               "beamrig train probenet --data scene:street --data scene:block --probes 8 -o "
               "p8.safetensors",
    .job = br_job_train,
    .operands = {{"KIND", .key = "train.kind"}},
    .flags =
        {
            {"output", "FILE", .key = "output", .help = "model file to write", .letter = 'o',
             .required = true},
            {"data", "SOURCE", .key = "data", .required = true},
            {"users", "N", .key = "train.users"},
            {"mix", "Q,Q...", .key = "train.mix"},
            {"array", "CxR", .key = "array"},
            {"probes", "M", .key = "probes"},
            {"pnr", "DB", .key = "pnr"},
            {"snr", "DB", .key = "snr"},
            {"from", "MODEL", .key = "train.from"},
            {"recipe", "NAME", .key = "train.recipe"},
            {"steps", "N", .key = "train.steps"},
            {"epochs", "N", .key = "train.epochs"},
            {"group", "N", .key = "train.group"},
            {"rounds", "1|2", .key = "train.rounds"},
            {"compute", "WHERE", .key = "compute"},
        },
};
