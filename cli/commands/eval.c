/* The flags and help of `beamrig eval`. */
#include "cli/command.h"

const cli_command cli_eval = {
    .name = "eval",
    .summary = "score methods offline, with no IQ",
    .details = "Each method chooses a beam for each user from noisy probes of the narrowband "
               "channel. Its share is its mean rate over that of the best phase-only weights. On "
               "measured sweeps it reads the powers that it asks for, and is scored by its loss "
               "against the strongest candidate.",
    .example = "beamrig eval --data scene:street --method omp --method bayes --probes 8 --pnr 10\n"
               "beamrig eval --data scene:street --method hybrid=hybrid.safetensors --unseen\n"
               "beamrig eval --data sweeps.npz,groups=2:3 --method gmm=gmm.safetensors --probes 4",
    .job = br_job_eval,
    .flags =
        {
            {"data", "SOURCE", .key = "data", .required = true},
            {"method", "NAME[=MODEL]", .key = "methods"},
            {"array", "CxR", .key = "array"},
            {"probes", "M", .key = "probes"},
            {"pnr", "DB", .key = "pnr"},
            {"snr", "DB", .key = "snr"},
            {"unseen", .key = "eval.unseen"},
            {"group", "N", .key = "eval.group"},
            {"confidence", "P", .key = "eval.confidence"},
            {"weights-out", "W.npy", .key = "eval.weights_out"},
            {"choices-out", "C.npy", .key = "eval.choices_out"},
            {"in-order", .key = "eval.in_order"},
            {"ahead", "N", .key = "eval.ahead"},
            {"compute", "WHERE", .key = "compute"},
            {"overwrite", .key = "overwrite"},
        },
};
