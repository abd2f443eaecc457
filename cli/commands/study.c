#include "cli/command.h"

const cli_command cli_study = {
    .name = "study",
    .summary = "make a paper's table or figure, with intervals over seeds",
    .details = "The LIDAR paper: lidar-table1, lidar-top-k, lidar-table2 and lidar-table3. A study "
               "writes CSV files, plots and report.html. If it is interrupted, the same command "
               "goes on from the trials that it has finished.",
    .example =
        "beamrig study lidar-table1 --data s008.npz --test s009.npz --recipe paper -o table1\n"
        "beamrig study lidar-table2 --data s008.npz --test s009.npz --vehicles 10 -o table2",
    .job = br_job_study,
    .operands = {{"NAME", .key = "study.name"}},
    .flags =
        {
            {"output", "DIR", .key = "output", .help = "folder to write", .letter = 'o',
             .required = true},
            {"data", "SOURCE", .key = "data", .help = "data to train on"},
            {"test", "SOURCE", .key = "study.test"},
            {"seeds", "N", .key = "study.seeds"},
            {"recipe", "NAME", .key = "train.recipe"},
            {"epochs", "N", .key = "train.epochs"},
            {"kind", "KIND", .key = "study.kinds"},
            {"labels", "KIND", .key = "train.labels"},
            {"vehicles", "V", .key = "study.vehicles"},
            {"local-epochs", "E", .key = "study.local_epochs"},
            {"rounds", "N", .key = "train.rounds"},
            {"shards", "HOW", .key = "federated.shards"},
            {"target", "TOP10", .key = "federated.target"},
            {"other", "SOURCE", .key = "study.other"},
            {"compute", "WHERE", .key = "compute"},
            {"overwrite", .key = "overwrite"},
        },
};
