/* The flags and help of `beamrig export`. */
#include "cli/command.h"

const cli_command cli_export = {
    .name = "export",
    .summary = "write a model as ONNX, a calibration as CSV or beam book, or a set as .npz",
    .details = "A model goes to a .onnx output. From a calibration, a .csv output gets every "
               "element's response in every state or, with --book, each beam's codes. A .bin "
               "output gets the book as the beam RAM of an Eder or ADAR1000; "
               "pass the rig's YAML with -c if it maps the elements. An .npz output gets a "
               "collected set, or the part that options such as DIR,drives=0:60 choose.",
    .example = "beamrig export hybrid.safetensors -o hybrid.onnx\n"
               "beamrig export array.json -o array.csv\n"
               "beamrig export array.json -o book.bin -c rig.yaml --direction tx\n"
               "beamrig export street -o street.npz",
    .job = br_job_export,
    .operands = {{"FILE", .key = "input",
                  .help = "a model, a calibration, or a folder that `collect` made"}},
    .flags =
        {
            {"output", "FILE", .key = "output", .help = "the file to write", .letter = 'o',
             .required = true},
            {"book", .key = "book.export"},
            {"beams", "N", .key = "book.beams"},
            {"span", "DEG", .key = "book.span"},
            {"direction", "END", .key = "calibrate.direction", .help = "take only this direction"},
            {"frequency", "HZ", .key = "calibrate.frequencies",
             .help = "take only these frequencies"},
            {"overwrite", .key = "overwrite"},
        },
};
