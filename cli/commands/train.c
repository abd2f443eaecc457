/* The flags and help of `beamrig train`. */
#include "cli/command.h"

const cli_command cli_train = {
    .name = "train",
    .summary = "train a model",
    .details =
        "hybrid and probenet learn from channels, with minus the rate as the loss. gmm and knn "
        "learn from the powers of measured sweeps, and gmm also from a codebook's weights. The "
        "other kinds are beam selectors, which learn from sweeps labelled with a position "
        "and a LIDAR grid. The model file records what it was trained for and on.",
    .example = "beamrig train hybrid --data scene:street --users 1000 -o hybrid.safetensors\n"
               "beamrig train probenet --data scene:street --data scene:block --probes 8 -o "
               "p8.safetensors\n"
               "beamrig train gmm --data sweeps.npz,groups=0:2 -o gmm.safetensors\n"
               "beamrig train fusion --data s010.npz,range=0:5822 -o fusion.safetensors",
    .job = br_job_train,
    .operands = {{"KIND", .key = "train.kind"}},
    .flags =
        {
            {"output", "FILE", .key = "output", .help = "model file to write", .letter = 'o',
             .required = true},
            {"data", "SOURCE", .key = "data"},
            {"codebook", "FILE", .key = "train.codebook"},
            {"history", "N", .key = "train.history"},
            {"ahead", "N", .key = "train.ahead"},
            {"position", .key = "train.position"},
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
            {"rounds", "N", .key = "train.rounds"},
            {"labels", "KIND", .key = "train.labels"},
            {"test", "SOURCE", .key = "train.test"},
            {"vehicles", "V", .key = "federated.vehicles"},
            {"local-epochs", "E", .key = "federated.local_epochs"},
            {"server-rate", "RATE", .key = "federated.server_rate"},
            {"shards", "HOW", .key = "federated.shards"},
            {"target", "TOP10", .key = "federated.target"},
            {"weights", "FILE", .key = "train.weights"},
            {"order", "ORDER", .key = "train.order"},
            {"compute", "WHERE", .key = "compute"},
            {"overwrite", .key = "overwrite",
             .help = "replace the model, and another training's checkpoint"},
        },
};
