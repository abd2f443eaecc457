#include "experiments/rig/twin.h"

#include "experiments/rig/measured.h"

/* Mounted at `twin.array` for both ends, and again at `twin.tx_array` for the transmitter alone. */
typedef struct {
    br_lab_array_config array;
    const char *offsets, *curve, *patterns; /* files of measurements, or NULL */
} br_twin_array_settings;

#define S br_lab_fault

static const br_field fault_fields[] = {
    {"kind", BR_CHOICE(S, kind), NULL, "what goes wrong", .choices = br_lab_fault_names},
    {"end", BR_CHOICE(S, end), "tx", "the end at which it does", .choices = br_end_names},
    {"element", BR_SIZE(S, element), "0", "the element that is dead, weak or permuted"},
    {"other", BR_SIZE(S, other), "1", "the element that a permuted one changes places with"},
    {"db", BR_NUMBER(S, db), "15",
     "how weak the element or the fade is, or noise or interference over the thermal noise",
     .unit = "dB", .high = 200},
    {"hz", BR_NUMBER(S, hz), "45e3", "how far the carrier jumps", .unit = "Hz", .low = -1e9,
     .high = 1e9},
    {"share", BR_NUMBER(S, share), "0.05", "the share of the time that has interference",
     .high = 1},
    {"first", BR_SIZE(S, first), "0", "the first burst that it spoils"},
    {"bursts", BR_SIZE(S, bursts), "0", "how many bursts it spoils; 0 is all that follow"},
};
static const br_section fault_section = BR_SECTION(S, fault_fields);

#undef S
#define S br_lab_chain_config

static const br_field chain_fields[] = {
    {"bits", BR_SIZE(S, bits), NULL, "bits of the converter, which clips; 0 for none", .high = 24},
    {"iq_gain", BR_NUMBER(S, iq_gain_db), NULL, "gain of Q over I", .unit = "dB", .low = -20,
     .high = 20},
    {"iq_phase", BR_DEGREES(S, iq_phase), NULL, "error of the angle between I and Q", .low = -60,
     .high = 60},
    {"dc", BR_NUMBER(S, dc_dbc), NULL, "carrier leakage or DC offset, against a -12 dBFS burst",
     .unit = "dBc", .low = -400, .high = 12},
};
static const br_section chain_section = BR_SECTION(S, chain_fields);

#undef S
#define S br_twin_settings

static const br_field fields[] = {
    {"profile", BR_CHOICE(S, profile), "field",
     "the faults of a good lab, noise only, or all that real air adds",
     .choices = br_lab_profile_names},
    {"model", BR_CHOICE(S, lab.radio.model), NULL,
     "the radio whose timing and gains it has; unset, the profile's, or that of a rehearsed rig",
     .choices = br_lab_model_names},
    {"array_seed", BR_SEED(S, lab.array_seed), "1", "seed of the errors of arrays and gain steps"},
    {"carrier", BR_NUMBER(S, lab.carrier), NULL, "RF carrier", .unit = "Hz", .low = 1e6,
     .high = 1e12},
    {"sample_rate", BR_NUMBER(S, lab.radio.sample_rate), NULL, "samples a second", .unit = "Hz",
     .low = 1e3, .high = 1e10},
    {"noise", BR_NUMBER(S, lab.noise_dbfs), NULL, "thermal noise at mid receive gain",
     .unit = "dBFS", .low = -200, .high = 0},
    {"top_snr", BR_NUMBER(S, lab.top_snr_db), NULL,
     "SNR of a -12 dBFS burst at the top transmit gain, before array gain", .unit = "dB",
     .low = -100, .high = 200},
    {"direct", BR_NUMBER(S, lab.direct_db), NULL,
     "a path over the air round the arrays, against one element's path", .unit = "dB", .low = -400,
     .high = 60},
    {"speed", BR_NUMBER(S, lab.speed), NULL, "speed at which each user moves on during its frame",
     .unit = "m/s", .high = 200},
    {"analog_gain", BR_BOOL(S, analog_gain), "true", "false for boards with no analog gain"},
    {"gain_error", BR_NUMBER(S, lab.gain_error_db), NULL, "rms error of each gain step",
     .unit = "dB", .high = 10},
    {"gain_drift", BR_NUMBER(S, lab.gain_drift_db), NULL,
     "how much the link's gain changes as the rig warms up", .unit = "dB", .low = -40, .high = 40},
    {"warm_up", BR_NUMBER(S, lab.warm_up), "300", "time constant of the rig's warming up",
     .unit = "s", .low = 1e-3, .high = 1e6},
    {"saturation", BR_NUMBER(S, lab.saturation_dbfs), NULL,
     "where the amplifier saturates at the top gain", .unit = "dBFS", .low = -60, .high = 200},
    {"carrier_offset", BR_NUMBER(S, lab.carrier_ppm), NULL,
     "carrier frequency offset (CFO) between the two ends", .unit = "ppm", .low = -1000,
     .high = 1000},
    {"offset_drift", BR_NUMBER(S, lab.offset_drift), NULL, "how fast the carrier offset grows",
     .unit = "ppm/s", .low = -1000, .high = 1000},
    {"phase_noise", BR_BOOL(S, lab.phase_noise), NULL,
     "each oscillator has 3GPP's pole-zero phase noise"},
    {"phase_walk", BR_DEGREES(S, lab.phase_walk), NULL, "rms walk of the carrier's phase in 2 us",
     .high = 1e4},
    {"leak", BR_NUMBER(S, lab.leak_db), NULL,
     "self-interference inside the radio, against one element's path", .unit = "dB", .low = -400,
     .high = 100},
    {"turn_on", BR_NUMBER(S, lab.turn_on), NULL, "time constant of a burst's rise", .unit = "s",
     .high = 1},
    {"iq_skew", BR_NUMBER(S, lab.iq_skew), NULL, "lag of the transmitter's Q behind its I",
     .unit = "s", .low = -1e-6, .high = 1e-6},
    {"delay", BR_NUMBER(S, lab.delay), NULL, "delay from transmitter to receiver",
     .unit = "samples", .high = 1e6},
    {"unknown_delay", BR_NUMBER(S, lab.unknown_delay), NULL, "most that the seed adds to the delay",
     .unit = "samples", .high = 1e6},
    {"antenna_delay", BR_NUMBER(S, lab.antenna_delay), NULL,
     "part of the delay between each radio's timestamps and its array", .unit = "samples",
     .high = 1e6},
    {"step_delay", BR_NUMBER(S, lab.step_delay), NULL,
     "time from each radio's timestamps to its array, on top of the delays in samples", .unit = "s",
     .high = 1e-3},
    {"clock_offset", BR_NUMBER(S, lab.clock_offset), NULL, "lead of the receiver's clock",
     .unit = "s", .low = -1e6, .high = 1e6},
    {"clock_drift", BR_NUMBER(S, lab.clock_ppm), NULL, "how much the receiver's clock runs fast",
     .unit = "ppm", .low = -1000, .high = 1000},
    {"pps_offset", BR_NUMBER(S, lab.pps_offset), NULL,
     "lag of the receiver's PPS, as between GPSDOs with no fix", .unit = "s", .high = 1},
    {"lead", BR_NUMBER(S, lab.radio.lead), NULL, "time that the radio asks for before a burst",
     .unit = "s", .high = 10},
    {"latency", BR_NUMBER(S, lab.radio.latency), NULL, "delay from the host to the radio",
     .unit = "s", .high = 10},
    {"command_time", BR_NUMBER(S, lab.radio.command_time), NULL, "the host's time for one command",
     .unit = "s", .high = 1},
    {"late_share", BR_NUMBER(S, lab.late_share), NULL,
     "share of the bursts before which the host stalls", .high = 1},
    {"late_by", BR_NUMBER(S, lab.late_by), NULL, "how long the host then stalls", .unit = "s",
     .high = 10},
    {"pin_queue", BR_SIZE(S, lab.radio.pin_queue), NULL, "timed pin writes that can wait", .low = 1,
     .high = BR_LAB_MAX_PIN_QUEUE},
    {"tx", BR_RECORD(S, lab.chains[BR_TX]), NULL, "the transmit chain", .section = &chain_section},
    {"rx", BR_RECORD(S, lab.chains[BR_RX]), NULL, "the receive chain", .section = &chain_section},
    {"rx_chains", BR_SIZE(S, lab.rx_chains), NULL,
     "receive chains, each behind an equal part of the receive array", .low = 1,
     .high = BR_MAX_CHAINS},
    {"chain_phase", BR_DEGREES(S, lab.chain_phase), NULL,
     "the phase between two receive chains is uniform within plus or minus this", .high = 180},
    {"faults", BR_RECORDS(S, faults), NULL, "faults to plant", .section = &fault_section},
};
const br_section br_twin_section = BR_SECTION(S, fields);

#undef S
#define S br_twin_array_settings

static const br_field array_fields[] = {
    {"element_phase", BR_DEGREES(S, array.element_phase), NULL,
     "element errors are uniform within plus or minus this", .high = 180},
    {"element_gain", BR_NUMBER(S, array.element_gain_db), NULL, "rms gain error of the elements",
     .unit = "dB", .high = 20},
    {"state_phase", BR_DEGREES(S, array.state_phase), NULL, "peak phase error over the states",
     .high = 180},
    {"state_gain", BR_NUMBER(S, array.state_gain_db), NULL, "peak gain error over the states",
     .unit = "dB", .high = 20},
    {"settling", BR_NUMBER(S, array.settling), NULL, "time from a change of beam to a steady beam",
     .unit = "s", .high = 1},
    {"offsets", BR_PATH(S, offsets), NULL, "CSV of measured element phases for the twin's array"},
    {"curve", BR_PATH(S, curve), NULL, "CSV of a measured shifter's states for the twin's array"},
    {"patterns", BR_PATH(S, patterns), NULL,
     "measured element patterns: a CSV, or the result of `beamrig pattern`"},
    {"bits", BR_SIZE(S, array.bits), NULL, "bits of a shifter, or of I and of Q", .low = 1,
     .high = 12},
    {"vector_modulator", BR_BOOL(S, array.vector_modulator), NULL, "codes set I and Q, not phase"},
    {"mute", BR_BOOL(S, array.can_mute), NULL, "elements can be switched off"},
    {"leakage", BR_NUMBER(S, array.leakage_db), NULL, "gain of an element that is switched off",
     .unit = "dB", .low = -400, .high = 0},
    {"index_only", BR_BOOL(S, array.index_only), NULL, "only stored beams can be chosen"},
    {"rows", BR_SIZE(S, array.rows), NULL, "beams that the memory holds", .low = 1, .high = 4096},
    {"max_steps", BR_SIZE(S, array.max_steps), NULL, "beams in one burst; 0 for an untimed array",
     .high = BR_LAB_MAX_STEPS},
    {"bus_time", BR_NUMBER(S, array.bus_time), NULL, "time of one exchange with the array",
     .unit = "s", .high = 10},
    {"bus_jitter", BR_NUMBER(S, array.bus_jitter), NULL,
     "the most that chance adds to the time of an exchange", .unit = "s", .high = 10},
};
const br_section br_twin_array_section = BR_SECTION(S, array_fields);

static br_status read_array(br_job *job, br_end end, br_lab_array_config *config, br_error *err)
{
    br_twin_array_settings s = {.array = *config};
    if (br_job_read(job, "twin.array", &br_twin_array_section, &s, err) ||
        (end == BR_TX && br_job_read(job, "twin.tx_array", &br_twin_array_section, &s, err)))
        return err->status;
    *config = s.array;
    const size_t elements = br_elements(config->geometry);
    br_lab_measured *measured = &config->measured;
    if (elements > 1 &&
        ((s.offsets && br_measured_read_offsets(s.offsets, elements, job, measured, err)) ||
         (s.curve && br_measured_read_curve(s.curve, job, measured, err)) ||
         (s.patterns && br_measured_read_patterns(s.patterns, elements, job, measured, err))))
        return err->status;
    return BR_OK;
}

br_status br_twin_defaults(br_job *job, br_lab_model usual, br_twin_settings *twin, br_error *err)
{
    *twin = (br_twin_settings){.lab.radio.model = usual};
    if (br_job_read(job, "twin", &br_twin_section, twin, err))
        return err->status;
    /* The profile's radio comes after a rig's, and after the one that the user names. */
    twin->lab = br_lab_defaults(twin->profile);
    br_twin_settings named = {.lab.radio.model =
                                  usual == BR_MODEL_GENERIC ? twin->lab.radio.model : usual};
    if (br_job_read(job, "twin", &br_twin_section, &named, err))
        return err->status;
    twin->lab.radio = br_lab_radio_defaults(named.lab.radio.model);
    twin->lab.seed = job->common.seed;
    return BR_OK;
}

br_status br_twin_read(br_job *job, br_twin_settings *twin, br_error *err)
{
    if (br_job_read(job, "twin", &br_twin_section, twin, err))
        return err->status;
    for (br_end end = BR_TX; end < BR_ENDS; end++) {
        if (!twin->analog_gain)
            twin->lab.radio.gain[end] = (br_gain_range){0, 0, 0};
        if (read_array(job, end, &twin->lab.arrays[end], err))
            return err->status;
    }
    return BR_OK;
}

br_status br_twin_create(const br_job *job, const br_twin_settings *twin, br_lab **out,
                         br_error *err)
{
    br_lab *lab;
    if (br_lab_create(&twin->lab, &lab, err))
        return err->status;
    const br_lab_fault *faults = twin->faults.items;
    for (size_t i = 0; i < twin->faults.count; i++)
        if (br_lab_plant(lab, faults[i], err)) {
            br_lab_destroy(lab);
            return br_job_blame(job, "twin.faults", err);
        }
    *out = lab;
    return BR_OK;
}
