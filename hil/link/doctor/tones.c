/* The checks that need no sync. Two tones show whether anything arrives, whether the spectrum is
 * mirrored, and how far the carriers are apart. */
#include "hil/link/doctor/internal.h"

#include "base/vector.h"
#include "dsp/frame/correction.h"

#define SECOND_FREQUENCY (-2.0 / BR_TONE_BLOCK) /* not the first one's image */
#define SPACING_TOLERANCE 0.01                  /* cycles a sample */
#define DRIVE_STEP_DB 8.0
#define CLEAR_DB 15.0 /* SNR of a sample */
#define FAINT_DB 3.0
#define FEW_BEAMS 4
#define MANY_BEAMS 32
#define STEERING_BEAMS 16
#define LEAST_SPREAD_DB 2.0
#define MASKED_SPREAD_DB 0.7 /* that a clear tone keeps beside a strong leak or direct path */
#define LEAK_BINS 3          /* on each side of a sent tone, that the radio's own leak fills */
#define APART_BINS 7         /* of carrier offset, from which a line is no skirt of that leak */
#define UNDER_LEAK 3e-3      /* of its power, at least */
#define WALK_BLOCKS (BR_TONE_SAMPLES / BR_TONE_BLOCK - 8)
#define WALK_WARNING 10.0 /* degrees rms in a slot */
#define WALK_FAILURE 25.0

typedef struct {
    br_line first, second;
    double snr_db; /* -INFINITY if they were not detected */
    double drive_db;
    size_t beam;
    bool past_leak;
} pair;

br_tone br_clear_tone(const br_doctor *doctor, br_end end, size_t beam)
{
    const br_beam_codes wide = br_link_wide_beams(doctor->link);
    br_tone tone = {BR_TONE_FREQUENCY, doctor->drive_db,
                    .beam = br_link_beam(doctor->link, &wide, doctor->beam)};
    if (end < BR_ENDS)
        tone.beam.codes[end] = br_link_beam(doctor->link, &wide, beam).codes[end];
    return tone;
}

/* Bins from the first tone as sent, or from its mirror image. */
static double bins_off(br_line line)
{
    return BR_METER_BINS * fabs(fabs(line.frequency) - BR_TONE_FREQUENCY);
}

static bool is_pair(const pair *lines)
{
    const double spacing = remainder(lines->first.frequency - lines->second.frequency, 1);
    return lines->first.stands_out && lines->second.stands_out &&
           fabs(fabs(spacing) - (BR_TONE_FREQUENCY - SECOND_FREQUENCY)) < SPACING_TOLERANCE;
}

/* The strongest line that is neither in `other` nor where a leak of `frequency` would be. */
static br_line line_past_leak(const br_meter_capture *capture, br_meter_capture other,
                              double frequency, double centre, double reach)
{
    for (long bin = -LEAK_BINS; bin <= LEAK_BINS; bin++) {
        const long at = lround(fabs(frequency) * BR_METER_BINS) + bin;
        other.spectrum[at] = other.spectrum[BR_METER_BINS - at] = 1e30f;
    }
    return br_strongest_line(capture, &other, centre, reach);
}

/* Tones with no carrier offset may be the radio's own leak. If weaker ones have an offset, those
 * came over the air. */
static void look_past_leak(const br_meter_capture *first, const br_meter_capture *second,
                           pair *lines)
{
    pair air = *lines;
    air.first = line_past_leak(first, *second, BR_TONE_FREQUENCY, 0, 0.5);
    air.second = line_past_leak(second, *first, SECOND_FREQUENCY, 0, 0.5);
    air.past_leak = true;
    if (bins_off(lines->first) < 1 && is_pair(&air) && bins_off(air.first) >= APART_BINS &&
        fmin(air.first.power, air.second.power) > UNDER_LEAK * lines->first.power)
        *lines = air;
}

/* Sends both tones at the doctor's drive and beam, and keeps them if they are the best yet. */
static br_status send_pair(br_doctor *self, pair *best, br_error *err)
{
    br_tone tone = br_clear_tone(self, BR_ENDS, 0);
    br_meter_capture first, second;
    if (br_meter_send(self->meter, &tone, &first, err))
        return err->status;
    tone.frequency = SECOND_FREQUENCY;
    if (br_meter_send(self->meter, &tone, &second, err))
        return err->status;
    pair capture = {br_strongest_line(&first, &second, 0, 0.5),
                    br_strongest_line(&second, &first, 0, 0.5),
                    0,
                    self->drive_db,
                    self->beam,
                    false};
    look_past_leak(&first, &second, &capture);
    capture.snr_db = br_db(fmin(capture.first.power, capture.second.power) / self->noise);
    if (capture.first.stands_out && capture.second.stands_out &&
        (capture.past_leak == best->past_leak ? capture.snr_db > best->snr_db : capture.past_leak))
        *best = capture;
    return BR_OK;
}

static br_status search_for_tones(br_doctor *self, pair *best, br_error *err)
{
    const br_gain_range drives = br_meter_drives(self->meter);
    *best = (pair){.snr_db = -INFINITY};
    self->drive_db = -INFINITY;
    for (int step = 0; self->drive_db < drives.max && best->snr_db < CLEAR_DB; step++) {
        self->drive_db = fmin(drives.min + step * DRIVE_STEP_DB, drives.max);
        const size_t beams = self->drive_db < drives.max ? FEW_BEAMS : MANY_BEAMS;
        for (self->beam = 0; self->beam < beams; self->beam++)
            if (br_progress(self->monitor, "sending tones", 0, 0, err) ||
                send_pair(self, best, err))
                return err->status;
    }
    self->drive_db = best->drive_db;
    self->beam = best->beam;
    self->leaks = best->past_leak;
    return BR_OK;
}

static br_status judge_offset(br_doctor *self, br_error *err)
{
    br_finding *finding = br_topic_of(self, BR_TOPIC_OFFSET);
    const br_radio_info *radio = &self->tap.radio.info;
    finding->value = self->offset * radio->sample_rate;
    const double ppm = 1e6 * fabs(finding->value) / radio->carrier;
    const double searched = self->config->link.max_offset_ppm;
    if (ppm <= searched + 1e6 * radio->sample_rate / BR_METER_BINS / radio->carrier)
        return BR_OK; /* the link will measure it more finely */
    br_find(finding, BR_FAILED, "%.0f kHz, or %.0f ppm, is past the %g ppm that a run searches",
            finding->value / 1e3, ppm, searched);
    br_advise(finding,
              "Check both ends' frequencies and references. If the offset is meant, set "
              "link.max_offset: %.0f.",
              ceil(1.2 * ppm));
    return br_doctor_connect(self, 1.2 * ppm, err);
}

br_status br_check_signal(br_doctor *doctor, br_error *err)
{
    br_finding *finding = br_topic_of(doctor, BR_TOPIC_SIGNAL);
    pair best;
    if (search_for_tones(doctor, &best, err))
        return err->status;
    const double spacing = remainder(best.first.frequency - best.second.frequency, 1);
    const bool capture = is_pair(&best);
    if (br_is_mostly_spoiled(doctor))
        doctor->halted = "most bursts are spoiled";
    if (!capture && doctor->halted)
        return BR_OK;
    if (!capture) {
        br_find(finding, BR_FAILED, "no tone is heard at the highest transmit gain allowed, %g dB",
                br_link_measured(doctor->link)->tx_gain_db);
        br_advise(finding, "An array may be silent: check its supply and that its amplifiers are "
                           "enabled. Then check the cables, radio.tx.antenna and radio.rx.antenna, "
                           "the frequencies of both ends, and that the antennas face each other.");
        doctor->halted = "no signal is heard";
        return BR_OK;
    }
    finding->value = best.snr_db;
    br_find(finding, BR_PASSED, "a tone arrives %.1f dB over the noise, at a drive of %.0f dB",
            best.snr_db, best.drive_db);
    doctor->swapped = doctor->tap.invert[BR_RX] = spacing < 0;
    doctor->offset = remainder(copysign(1, spacing) * best.first.frequency - BR_TONE_FREQUENCY, 1);
    br_finding *order = br_topic_of(doctor, BR_TOPIC_IQ_ORDER);
    if (doctor->swapped) {
        br_find(order, BR_FAILED, "I and Q are swapped: the spectrum arrives mirrored");
        br_advise(order, "Exchange the I and Q cables at one end, or toggle radio.rx.invert. A "
                         "mixer with its oscillator above the carrier does this too.");
    } else {
        br_find(order, BR_PASSED, "the spectrum arrives the right way round");
    }
    return judge_offset(doctor, err);
}

/* The tone's value in blocks, from the stretch of the capture where it is strongest. */
static void follow_tone(const br_meter_capture *capture, double frequency,
                        br_cf blocks[WALK_BLOCKS])
{
    br_cf turn[BR_TONE_BLOCK];
    for (size_t n = 0; n < BR_TONE_BLOCK; n++)
        turn[n] = br_phasor(2 * BR_PI * frequency * (double)n);
    const br_cf *best = capture->samples;
    double energy = 0, most = 0;
    for (size_t block = 0; block < capture->count / BR_TONE_BLOCK; block++) {
        const br_cf *end = capture->samples + (block + 1) * BR_TONE_BLOCK;
        const size_t span = br_min_size(block + 1, WALK_BLOCKS) * BR_TONE_BLOCK;
        energy += br_power(br_dot_conj(end - BR_TONE_BLOCK, turn, BR_TONE_BLOCK));
        if (block >= WALK_BLOCKS)
            energy -= br_power(br_dot_conj(end - span - BR_TONE_BLOCK, turn, BR_TONE_BLOCK));
        if (energy > most) {
            most = energy;
            best = end - span;
        }
    }
    const br_cf dc = br_mean(best, (size_t)WALK_BLOCKS * BR_TONE_BLOCK);
    const br_cf of_dc = dc * BR_TONE_BLOCK * conjf(br_mean(turn, BR_TONE_BLOCK));
    for (size_t block = 0; block < WALK_BLOCKS; block++)
        blocks[block] = br_dot_conj(best + block * BR_TONE_BLOCK, turn, BR_TONE_BLOCK) - of_dc;
}

/* The variance that the phase gains in a sample. Additive noise moves a value's magnitude as much
 * as its phase, so the magnitude tells how much of the phase's movement is not phase noise. */
static double phase_walk(const br_cf blocks[WALK_BLOCKS])
{
    const size_t differences = WALK_BLOCKS - 1;
    const br_cf mean_turn = br_dot_conj(blocks + 1, blocks, differences);
    double excess = 0;
    for (size_t i = 1; i < WALK_BLOCKS; i++) {
        const double before = cabsf(blocks[i - 1]), after = cabsf(blocks[i]);
        excess += pow(cargf(blocks[i] * conjf(blocks[i - 1] * mean_turn)), 2) -
                  pow(2 * (after - before) / (after + before), 2);
    }
    /* Between the means of two blocks a walk shows two thirds of its variance. */
    return fmax(excess, 0) / (double)differences * 1.5 / BR_TONE_BLOCK;
}

br_status br_check_phase_noise(br_doctor *doctor, br_error *err)
{
    br_finding *finding = br_topic_of(doctor, BR_TOPIC_PHASE_NOISE);
    const br_tone tone = br_clear_tone(doctor, BR_ENDS, 0);
    br_meter_capture capture = {.faults = BR_STREAM_FAULTS};
    br_cf blocks[WALK_BLOCKS];
    for (int i = 0; i < FEW_BEAMS && capture.faults & BR_STREAM_FAULTS; i++)
        if (br_meter_send(doctor->meter, &tone, &capture, err))
            return err->status;
    if (br_topic_of(doctor, BR_TOPIC_SIGNAL)->value < FAINT_DB || doctor->leaks ||
        capture.faults & BR_STREAM_FAULTS) {
        br_find(finding, BR_SKIPPED, "the tone is too weak or spoiled to follow its phase");
        return BR_OK;
    }
    follow_tone(&capture, BR_TONE_FREQUENCY + doctor->offset, blocks);
    const double slot = (double)br_symbol_length(doctor->config->link.sounding);
    const double walk = finding->value = br_degrees(sqrt(phase_walk(blocks) * slot));
    br_find(finding,
            walk > WALK_FAILURE   ? BR_FAILED
            : walk > WALK_WARNING ? BR_WARNED
                                  : BR_PASSED,
            "the phase walks %.0f degrees rms in a slot", walk);
    if (walk > WALK_FAILURE) {
        br_advise(finding,
                  "An oscillator is not locked. If the radio's locks hold, it is the "
                  "array's own synthesiser: check its reference and run its bring-up again.");
        doctor->halted = "the carrier's phase is too unsteady";
    } else if (walk > WALK_WARNING) {
        br_advise(finding, "Give the oscillators a cleaner reference, or lower "
                           "link.probes_per_reference.");
    }
    return BR_OK;
}

br_status br_check_steering(br_doctor *doctor, br_end end, br_error *err)
{
    br_finding *finding = br_array_finding(doctor->findings, BR_TOPIC_STEERING, end);
    double weakest = INFINITY, strongest = 0;
    for (size_t beam = 0; beam < STEERING_BEAMS; beam++) {
        br_tone tone = br_clear_tone(doctor, end, (doctor->beam + beam) % MANY_BEAMS);
        br_meter_capture capture;
        if (br_meter_send(doctor->meter, &tone, &capture, err))
            return err->status;
        const double arrives = tone.frequency + doctor->offset;
        const br_line line = doctor->leaks ? line_past_leak(&capture, (br_meter_capture){0},
                                                            tone.frequency, arrives, 0.01)
                                           : br_strongest_line(&capture, NULL, arrives, 0.01);
        if (capture.faults & BR_STREAM_FAULTS)
            continue;
        weakest = fmin(weakest, fmax(line.power, line.floor));
        strongest = fmax(strongest, line.power);
    }
    finding->value = br_db(strongest / weakest);
    const bool masked = finding->value > MASKED_SPREAD_DB &&
                        br_topic_of(doctor, BR_TOPIC_SIGNAL)->value >= CLEAR_DB;
    br_find(finding,
            finding->value > LEAST_SPREAD_DB ? BR_PASSED
            : masked                         ? BR_WARNED
                                             : BR_FAILED,
            "the power differs by %.1f dB over %d beams", finding->value, STEERING_BEAMS);
    if (finding->grade == BR_WARNED)
        br_advise(finding, "Most of the signal goes past the array, as a leak or a direct path.");
    if (finding->grade == BR_FAILED) {
        br_advise(finding,
                  "The array takes no notice of its beams, or the signal leaks past it. "
                  "Check %s.pins, the bus and the latch line, and shield the IF cables.",
                  br_array_keys[end]);
        doctor->halted = "an array does not steer";
    }
    return BR_OK;
}
