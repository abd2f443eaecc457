#include "experiments/calibrate/settings.h"

#include "experiments/job.h"

#define S br_calibration_settings

static const br_field calibration_fields[] = {
    {"calibration", BR_PATH(S, file), NULL, "calibration file of the rig's arrays"},
    {"temperature", BR_NUMBER(S, temperature), NULL,
     "temperature of the arrays; a calibration records it, and a run compares it", .unit = "C",
     .low = -273, .high = 300},
};
const br_section br_calibration_section = BR_SECTION(S, calibration_fields);

#undef S
#define S br_procedure_settings

static const br_field procedure_fields[] = {
    {"method", BR_CHOICE(S, config.method), "auto",
     "auto is coherent if the rig can hold phase, else power-only; rotating is the classical "
     "baseline",
     .choices = BR_CHOICES("auto", "coherent", "power-only", "rotating")},
    {"power_only", BR_BOOL(S, power_only), "false", "use only the readings' power"},
    {"slots", BR_SIZE(S, config.slots), NULL,
     "most slots for one array and frequency, sync and check included; unset, about 4,700",
     .low = 32, .high = 1e6},
    {"pnr", BR_NUMBER(S, config.pnr_db), NULL,
     "PNR of the probes; unset, `pnr` in calibrate and 20 dB before a run", .unit = "dB",
     .low = -40, .high = 200},
    {"azimuth", BR_DEGREES(S, config.reference.azimuth), "0",
     "azimuth of the reference antenna from the array's boresight, towards the higher elements",
     .low = -90, .high = 90},
    {"elevation", BR_DEGREES(S, config.reference.elevation), "0",
     "elevation of the reference antenna", .low = -90, .high = 90},
    {"distance", BR_NUMBER(S, config.reference.distance), NULL,
     "distance of the reference antenna from the array's centre; unset, the far field", .unit = "m",
     .low = 1e-3, .high = 1e6},
    {"probes_per_reference", BR_SIZE(S, config.probes_per_reference), NULL,
     "probes between two phase references; unset, 12", .low = 1, .high = 256},
    {"off_share", BR_NUMBER(S, config.off_share), NULL,
     "share of the elements that each probe switches off; unset, 0.5 from 32 probes an element",
     .high = 0.9},
    {"weak", BR_NUMBER(S, config.health.weak_db), NULL,
     "an element this far under the median is weak; unset, 6 dB", .unit = "dB", .low = 0.1,
     .high = 100},
    {"leave_out", BR_NUMBER(S, config.health.leave_out_db), NULL,
     "beam gain that leaving weak elements out may cost; unset, 0.1 dB", .unit = "dB", .high = 100},
    {"max_loss", BR_NUMBER(S, max_loss_db), "0.1",
     "loss of beam gain above which a check asks for a new calibration", .unit = "dB", .low = 1e-3,
     .high = 20},
    {"frequency_tolerance", BR_NUMBER(S, frequency_percent), "0.1",
     "how far the carrier may be from a calibration's", .unit = "%", .high = 100},
    {"temperature_tolerance", BR_NUMBER(S, temperature_tolerance), "10",
     "how far the temperature may be from a calibration's", .unit = "K", .high = 1000},
    {"first", BR_BOOL(S, first), "true",
     "with no calibration file, a run on a twin with array errors calibrates first"},
};
const br_section br_procedure_section = BR_SECTION(S, procedure_fields);

#undef S
#define S br_calibrate_settings

static const br_field calibrate_fields[] = {
    {"direction", BR_CHOICE(S, direction), "all", "the end whose array is calibrated",
     .choices = BR_CHOICES("tx", "rx", "all")},
    {"frequencies", BR_NUMBERS(S, frequencies), NULL, "carriers to calibrate at; unset, the rig's",
     .unit = "Hz", .low = 1e6, .high = 1e12},
    {"report", BR_PATH(S, report), NULL, "the HTML report; unset, beside the calibration file",
     .transient = true},
    {"append", BR_BOOL(S, append), "false", "keep the file's other directions and frequencies",
     .transient = true},
    {"resume", BR_BOOL(S, resume), "false", "go on with a calibration that was interrupted",
     .transient = true},
    {"check", BR_PATH(S, check), NULL, "only check this calibration for drift, with a few probes"},
    {"import", BR_PATH(S, import), NULL,
     "make the calibration from a CSV table, a CSV of weights and readings, or a folder of .s2p "
     "files"},
    {"states", BR_SIZE(S, states), NULL,
     "states of a shifter, for an import that does not list them; unset, 64", .low = 2,
     .high = BR_MAX_STATES},
    {"vector_modulator", BR_BOOL(S, vector_modulator), "false",
     "an import's codes are Q * levels + I, not steps of phase"},
};
const br_section br_calibrate_section = BR_SECTION(S, calibrate_fields);

#undef S
#define S br_book_settings

static const br_field book_fields[] = {
    {"export", BR_BOOL(S, wanted), "false", "export a calibration as a corrected beam book"},
    {"beams", BR_SIZE(S, config.beams), "63", "beams in the book, evenly spread in azimuth",
     .low = 1, .high = 4096},
    {"span", BR_DEGREES(S, config.span), "45", "the outermost beams point this far to either side",
     .high = 90},
    {"exact_phase", BR_BOOL(S, config.exact_phase), "false",
     "take the codes nearest in phase, for low side lobes, not those with the most gain"},
};
const br_section br_book_section = BR_SECTION(S, book_fields);

br_status br_calibration_setup_read(br_job *job, double pnr_db, br_calibration_setup *settings,
                                    br_error *err)
{
    *settings =
        (br_calibration_setup){.use.temperature = NAN, .procedure.config = br_calibrate_defaults()};
    br_calibrate_config *config = &settings->procedure.config;
    config->pnr_db = pnr_db;
    config->seed = job->common.seed;
    if (br_job_read(job, "", &br_calibration_section, &settings->use, err) ||
        br_job_read(job, "calibrate", &br_procedure_section, &settings->procedure, err))
        return err->status;
    if (!settings->procedure.power_only)
        return BR_OK;
    if (config->method == BR_CALIBRATE_COHERENT) {
        br_error_set(err, BR_INPUT, "a calibration cannot be both coherent and by power only");
        return br_job_blame(job, "calibrate.power_only", err);
    }
    if (config->method == BR_CALIBRATE_AUTO)
        config->method = BR_CALIBRATE_POWER_ONLY;
    return BR_OK;
}
