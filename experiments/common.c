#include "experiments/common.h"

#define S br_common_settings

static const br_field fields[] = {
    {"seed", BR_SEED(S, seed), "1", "seed of every random choice"},
    {"threads", BR_SIZE(S, threads), "0", "threads to use; 0 is one for each core", .high = 1024,
     .transient = true},
    {"input", BR_PATH(S, input), NULL, "file or folder to read"},
    {"output", BR_PATH(S, output), NULL, "file or folder to write", .transient = true},
    {"overwrite", BR_BOOL(S, overwrite), "false",
     "replace earlier results, a model or a calibration", .transient = true},
    {"data", BR_SOURCES(S, data), NULL,
     "channels: a dataset, a run folder, a .npy or .mat file, or scene:NAME; options follow, as in "
     "PATH,bs=3,range=0:1000"},
    {"methods", BR_METHODS(S, methods), "[sweep, hierarchical, ls, omp]",
     "beam methods, each NAME or NAME=MODELFILE"},
    {"plugins", BR_PATHS(S, plugins), NULL,
     "shared objects that each add a beam method; never saved with a run", .transient = true},
    {"probes", BR_SIZE(S, probes), NULL, "probes for each beam choice; unset, each method's own",
     .low = 1, .high = 65536},
    {"pnr", BR_NUMBER(S, pnr_db), "20", "pilot-to-noise ratio of a probe, before array gain",
     .unit = "dB", .low = -40, .high = 200},
    {"snr", BR_NUMBER(S, snr_db), "10", "signal-to-noise ratio of the payload, before array gain",
     .unit = "dB", .low = -60, .high = 100},
    {"compute", BR_TEXT(S, compute), "auto", "where networks run; auto takes a GPU for large work",
     .choices = BR_CHOICES("auto", "cpu", "cuda")},
    {"array", BR_GEOMETRY(S, array), "64x1", "the array's elements, columns x rows"},
    {"spacing", BR_NUMBER(S, array.spacing), "0.5", "distance between the array's elements",
     .unit = "wavelengths", .low = 0.01, .high = 100},
};

const br_section br_common_section = BR_SECTION(S, fields);
