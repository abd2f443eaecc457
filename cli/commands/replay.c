/* The flags and help of `beamrig replay`. */
#include "cli/command.h"

const cli_command cli_replay = {
    .name = "replay",
    .summary = "run the loop again on a recording",
    .details =
        "DIR is the folder of a run with --record. With no other flags the replay gives the "
        "recorded decisions and rates. Another method, model or a lower PNR is scored on the "
        "same air: probes that were never sent are made from a full sounding, and a beam that "
        "was never sent gets a predicted rate, which the results label. A recorded track replays "
        "only with its own methods and levels.",
    .example = "beamrig replay runs/field --method omp --pnr 5 -o runs/field-pnr5",
    .job = br_job_replay,
    .operands = {{"DIR", .key = "input", .help = "the recorded run"}},
    .flags =
        {
            {"output", "DIR2", .key = "output", .letter = 'o', .required = true,
             .help = "folder for the results"},
            {"method", "NAME[=MODELFILE]", .key = "methods",
             .help = "a beam method; auto is those that were recorded"},
            {"baseline", "SOURCE", .key = "run.baselines"},
            {"frames", "N", .key = "run.frames",
             .help = "play only the first N frames; unset, all"},
            {"pnr", "DB", .key = "pnr", .help = "PNR; unset, as recorded"},
            {"snr", "DB", .key = "snr",
             .help = "SNR; unset, as recorded. Any other gives predicted rates"},
            {"probes", "M", .key = "probes"},
            {"other-site", NULL, .key = "shortlist.other_site"},
            {"compute", "WHERE", .key = "compute"},
            {"overwrite", NULL, .key = "overwrite"},
        },
};
