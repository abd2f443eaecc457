/* The flags and help of `beamrig iq`. */
#include "cli/command.h"

const cli_command cli_iq = {
    .name = "iq",
    .summary = "open a capture: its levels, its preambles, or its samples as .npy",
    .details = "FILE is SigMF from any tool, a SigMF archive, WAV, .npy, .npz, .mat, HDF5, or "
               "plain interleaved samples.",
    .example = "beamrig iq capture.dat --type ci16 --rate 20e6 --preamble ltf.npy --json",
    .job = br_job_iq,
    .operands = {{"FILE", .key = "input", .help = "the capture"}},
    .flags =
        {
            {"output", "OUT.npy", .key = "output", .letter = 'o',
             .help = "write the samples as complex64, with full scale 1"},
            {"type", "TYPE", .key = "iq.type"},
            {"var", "NAME", .key = "iq.var"},
            {"axes", "A:B", .key = "iq.axes"},
            {"channel", "N", .key = "iq.channel"},
            {"rate", "HZ", .key = "iq.sample_rate",
             .help = "sample rate, if the file does not say"},
            {"preamble", "FILE", .key = "iq.preamble"},
            {"overwrite", .key = "overwrite"},
        },
};
