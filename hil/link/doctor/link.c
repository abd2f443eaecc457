/* The checks of a started link: what it has measured, and how far its level can go. */
#include "hil/link/doctor/internal.h"

#include "base/vector.h"

/* That of 23 degrees. Working kits have up to 15, which the link corrects. */
#define WORST_IMAGE_DB (-14.0)
#define SURVEY_PNR_DB 40.0 /* what a run's full sounding asks for */
#define SURVEY_PROBES 32
#define ROUNDING_DB 0.01
#define FIRST_SNR_DB 8.0
#define SNR_STEP_DB 4.0
#define GOOD_CEILING_DB 22.0
#define POOR_CEILING_DB 15.0
#define COMPRESSION_DB 6.0 /* of SINR lost past the ceiling */

static void judge_images(const br_link_state *state, br_finding *finding)
{
    static const char *const ends[BR_ENDS] = {"transmitter", "receiver"};
    for (br_end end = 0; end < BR_ENDS; end++) {
        float image = br_power(state->image[end]);
        for (size_t chain = 0; end == BR_RX && chain < BR_MAX_CHAINS; chain++)
            image = fmaxf(image, br_power(state->chains[chain].image));
        const double image_db = br_db(image);
        if (image == 0) {
            br_find(finding, BR_PASSED, "no image shows at the %s", ends[end]);
            continue;
        }
        finding->value = fmax(finding->value, image_db);
        br_find(finding, image_db > WORST_IMAGE_DB ? BR_WARNED : BR_PASSED,
                "the %s's image is at %.0f dB", ends[end], image_db);
    }
    if (finding->grade == BR_WARNED)
        br_advise(finding, "The link corrects this, but check that the I and Q cables are both "
                           "connected and of one length, or run UHD's uhd_cal_* tools.");
}

static void judge_level(const br_doctor *self, br_finding *finding)
{
    const double subcarriers = (double)br_subcarriers(self->config->link.sounding);
    const double highest = finding->value = br_link_highest_snr(self->link) + br_db(subcarriers);
    br_find(finding, highest < self->config->pnr_db ? BR_WARNED : BR_PASSED,
            "the gain limit allows a PNR of about %.0f dB", highest);
    if (finding->grade == BR_WARNED)
        br_advise(finding,
                  "That is short of the %g dB asked for. Move the antennas closer, align "
                  "them with `beamrig beam`, or raise link.max_tx_gain if that is safe.",
                  self->config->pnr_db);
}

/* Adds to the finding on the level, which counts neither of them. */
static void tell_of_other_paths(const br_link *link, br_finding *finding)
{
    const br_link_state *state = br_link_measured(link);
    if (br_leak_power(&state->leak) > 0)
        br_find(finding, BR_PASSED,
                "the radio's own leak, at %+.0f dB against one element's path, is cancelled",
                br_link_leak_db(link));
    if (state->direct > 0)
        br_find(finding, BR_PASSED,
                "a direct path goes round the arrays at %+.0f dB against one element's path, and "
                "beams are turned to add to it",
                br_db(state->direct));
}

static void advise_less_gain(const br_doctor *self, br_finding *finding)
{
    const br_gain_range *rx = &self->tap.radio.info.gain[BR_RX];
    br_advise(finding,
              "%sTo make the weakest drive weaker, lower %s.gain where the array has one, add an "
              "attenuator or move the antennas apart.",
              rx->max > rx->min ? "Lower link.rx_gain. " : "",
              br_array_keys[self->devices.arrays[BR_TX] ? BR_TX : BR_RX]);
}

static void judge_peak(const br_doctor *self, bool clipped, const char *during)
{
    br_finding *finding = br_topic_of(self, BR_TOPIC_CLIPPING);
    finding->value = 2 * br_db(self->tap.peak);
    if (!clipped) {
        br_find(finding, BR_PASSED, "peaks reach %.1f dBFS %s", finding->value, during);
        return;
    }
    br_find(finding, BR_FAILED, "the receiver clips %s", during);
    advise_less_gain(self, finding);
}

/* The doctor's own beams are wide, but a run's payload has all of the arrays' gain. */
static void judge_weakest_payload(const br_doctor *self, double peak_dbfs)
{
    br_finding *finding = br_topic_of(self, BR_TOPIC_CLIPPING);
    if (peak_dbfs < -ROUNDING_DB)
        return;
    if (peak_dbfs > ROUNDING_DB)
        br_find(finding, BR_FAILED,
                "through the best beams even the weakest drive would clip, by %.1f dB", peak_dbfs);
    else
        br_find(finding, BR_PASSED,
                "the best beams fit only with a digital amplitude so small that it costs SINR");
    advise_less_gain(self, finding);
}

br_status br_check_start(br_doctor *doctor, br_error *err)
{
    const br_radio_info *radio = &doctor->tap.radio.info;
    const br_link_state *state = br_link_measured(doctor->link);
    br_finding *delay = br_topic_of(doctor, BR_TOPIC_DELAY);
    br_finding *offset = br_topic_of(doctor, BR_TOPIC_OFFSET);
    doctor->tap.peak = 0;
    if (br_link_start(doctor->link, &(br_usage){0}, err)) {
        if (doctor->tap.peak >= BR_CLIPPING)
            judge_peak(doctor, true, "while the link starts");
        br_advise(delay,
                  "Tones arrive but sync does not. Mend any fault above; then check that "
                  "the two clocks agree (radio.time_source) and try a longer link.slot_guard.");
        return err->status;
    }
    delay->value = state->delay;
    br_find(delay, BR_PASSED, "%.2f samples, or %.3f us%s", state->delay,
            1e6 * state->delay / radio->sample_rate,
            radio->time_offset ? ", with the offset between the two clocks" : "");
    offset->value = state->carrier_offset;
    if (offset->grade == BR_SKIPPED)
        br_find(offset, BR_PASSED, "%.1f kHz, or %.2f ppm", offset->value / 1e3,
                1e6 * offset->value / radio->carrier);
    judge_images(state, br_topic_of(doctor, BR_TOPIC_IQ_BALANCE));
    judge_level(doctor, br_topic_of(doctor, BR_TOPIC_LEVEL));
    tell_of_other_paths(doctor->link, br_topic_of(doctor, BR_TOPIC_LEVEL));
    return BR_OK;
}

br_status br_check_clipping(br_doctor *doctor, br_error *err)
{
    br_cf values[SURVEY_PROBES];
    br_beam_codes probes = br_link_wide_beams(doctor->link);
    br_sounding sounding = {.pnr_db = SURVEY_PNR_DB, .values = values};
    br_usage usage = {0};
    probes.count = SURVEY_PROBES;
    doctor->tap.peak = 0;
    if (br_link_sync(doctor->link, SURVEY_PNR_DB, &usage, err) ||
        br_link_sound(doctor->link, &probes, &sounding, &usage, err))
        return err->status;
    judge_peak(doctor, usage.faults & BR_FAULT_CLIPPED, "at the level of a run's survey");
    if (usage.faults)
        return BR_OK;
    /* These probes estimate the path gain better than the few beams of a sync. */
    const double gain = br_energy(values, SURVEY_PROBES) / SURVEY_PROBES - sounding.noise;
    if (gain > sounding.noise)
        br_link_correct_level(doctor->link, gain);
    judge_weakest_payload(doctor, 2 * br_db(br_link_weakest_peak(doctor->link)));
    return BR_OK;
}

static double sinr_db(double rate)
{
    return br_db(exp2(fmax(rate, 0)) - 1);
}

/* `room_db` is by how much the best point would gain if only noise disturbed it. */
static void judge_ceiling(const br_drive_point *best, const br_drive_point *last, double room_db,
                          br_finding *finding)
{
    const bool distorted = room_db > 3;
    finding->value = best->sinr_db;
    br_find(finding,
            !distorted || best->sinr_db >= GOOD_CEILING_DB ? BR_PASSED
            : best->sinr_db >= POOR_CEILING_DB             ? BR_WARNED
                                                           : BR_FAILED,
            "at best %.1f%%, an SINR of %.1f dB, at a transmit gain of %g dB%s",
            100 * br_db_to_amplitude(-best->sinr_db), best->sinr_db, best->tx_gain_db,
            distorted ? "" : "; noise sets that, so the ceiling is higher");
    if (finding->grade != BR_PASSED)
        br_advise(finding,
                  "Rates will level off at %.1f bit/s/Hz. Phase noise, compression or "
                  "echoes past link.payload_guard do this.",
                  log2(1 + br_db_to_power(best->sinr_db)));
    if (last->sinr_db < best->sinr_db - COMPRESSION_DB) {
        br_find(finding, BR_WARNED, "compression lowers it to %.1f dB at a gain of %g dB",
                last->sinr_db, last->tx_gain_db);
        br_advise(finding,
                  "Set link.max_tx_gain: %g, or put an attenuator before the stage that "
                  "compresses.",
                  best->tx_gain_db);
    }
}

/* Raises the drive to the gain limit, or until the receiver clips. */
br_status br_check_evm(br_doctor *doctor, br_error *err)
{
    br_findings *findings = doctor->findings;
    const br_beam_codes beam = br_link_reference(doctor->link);
    const double highest = br_link_highest_snr(doctor->link);
    const br_drive_point *best = NULL, *last = NULL;
    double room_db = 0, snr_db = -INFINITY;
    for (int step = 0; step < BR_MAX_DRIVE_POINTS && snr_db < highest; step++) {
        br_usage usage = {0};
        br_quality quality;
        snr_db = fmin(FIRST_SNR_DB + step * SNR_STEP_DB, highest);
        if (br_link_measure(doctor->link, &beam, snr_db, &quality, &usage, err))
            return err->status;
        if (usage.faults & BR_STREAM_FAULTS)
            continue;
        br_drive_point *point = &findings->drives[findings->drive_points++];
        *point = (br_drive_point){snr_db, br_link_measured(doctor->link)->tx_gain_db,
                                  sinr_db(quality.rate), usage.faults & BR_FAULT_CLIPPED};
        if (point->clipped)
            break;
        last = point;
        if (!best || point->sinr_db > best->sinr_db) {
            best = point;
            room_db = sinr_db(quality.clean_rate) - point->sinr_db;
        }
    }
    if (best)
        judge_ceiling(best, last, room_db, br_topic_of(doctor, BR_TOPIC_EVM));
    else
        br_find(br_topic_of(doctor, BR_TOPIC_EVM), BR_SKIPPED, "every burst clips or is spoiled");
    return BR_OK;
}
