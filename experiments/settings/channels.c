#include "experiments/settings/channels.h"

#define S br_channels_settings

static const br_field fields[] = {
    {"source", BR_MEMBER(BR_FIELD_SOURCE, false, const char *, S, source), NULL,
     "a dataset, a run folder, a .npy or .mat file, or scene:NAME; options follow, as in "
     "PATH,bs=3,rows=1000:1300"},
    {"paths", BR_SIZE(S, options.paths), "5", "paths to keep for each user", .low = 1,
     .high = BR_MAX_PATHS},
    {"bandwidth", BR_NUMBER(S, options.bandwidth), "50e6", "width of the OFDM band", .unit = "Hz",
     .low = 1e3, .high = 1e11},
    {"fft", BR_SIZE(S, options.fft), "512", "subcarriers that the band holds", .low = 1,
     .high = BR_MAX_FFT},
    {"subcarriers", BR_SIZE(S, subcarriers), "1",
     "subcarriers to write, spread evenly over the band from subcarrier 0", .low = 1,
     .high = BR_MAX_SUBCARRIERS},
    {"keep_blocked", BR_BOOL(S, options.keep_blocked), "false",
     "keep users with no path, as zeros, so that rows follow the dataset's order"},
    {"scaled", BR_BOOL(S, scaled), "false", "scale each user to a mean power of 1 for each entry"},
    {"users_out", BR_PATH(S, users_path), NULL,
     "CSV file for each row's user: index, base station, position and line of sight"},
};

const br_section br_channels_section = BR_SECTION(S, fields);
