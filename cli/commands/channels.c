/* The flags and help of `beamrig channels`. */
#include "cli/command.h"

const cli_command cli_channels = {
    .name = "channels",
    .summary = "turn a dataset's rays into channels",
    .details = "Writes complex64 [users, elements, subcarriers], unscaled, as the dataset's own "
               "generator gives them. It reads DeepMIMO v1 to v4, WAIR-D and the built-in scenes.",
    .example = "beamrig channels scene:street -o H.npy\n"
               "beamrig channels O1_60,bs=3,rows=1000:1300 --array 8x8 --subcarriers 16 -o H.npy",
    .job = br_job_channels,
    .operands = {{"SOURCE", .key = "channels.source"}},
    .flags =
        {
            {"output", "H.npy", .key = "output", .help = "file to write", .letter = 'o',
             .required = true},
            {"array", "COLUMNSxROWS", .key = "array"},
            {"spacing", "WAVELENGTHS", .key = "spacing"},
            {"paths", "N", .key = "channels.paths"},
            {"bandwidth", "HZ", .key = "channels.bandwidth"},
            {"fft", "N", .key = "channels.fft"},
            {"subcarriers", "N", .key = "channels.subcarriers"},
            {"keep-blocked", .key = "channels.keep_blocked"},
            {"scaled", .key = "channels.scaled"},
            {"users-out", "FILE.csv", .key = "channels.users_out"},
            {"overwrite", .key = "overwrite"},
        },
};
