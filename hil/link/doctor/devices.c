/* The checks that send nothing: the devices' own health reports, and the noise floor.
 */
#include "hil/link/doctor/internal.h"

#include "dsp/frame/correction.h"

#define SILENT_CAPTURES 4
#define NOISE_WARNING_DB 5.0 /* under the floor that fails */
#define SPUR_DB 10.0         /* over a bin's noise */
#define LARGEST_DC_DBFS (-20.0)
#define REPEATED_SHARE 0.2   /* of sweeps that a control link may make late */
#define TOLERATED_SHARE 0.05 /* of captures spoiled; a USRP's lead grows after the first few */

static void judge_health(const br_health *health, br_finding *finding)
{
    if (!br_health_require(health, &(br_error){0}) && health->count > 4) {
        br_find(finding, BR_PASSED, "all %zu readings are right", health->count);
        return;
    }
    for (const br_health_check *c = health->checks; c < health->checks + health->count; c++)
        if (!c->ok || health->count <= 4)
            br_find(finding, c->ok ? BR_PASSED : BR_FAILED, "%s: %s", c->name, c->detail);
}

br_status br_check_health(br_doctor *doctor, br_error *err)
{
    br_radio *radio = doctor->tap.inner;
    br_finding *device = br_topic_of(doctor, BR_TOPIC_DEVICE);
    br_finding *chips = br_topic_of(doctor, BR_TOPIC_CHIPS);
    br_health locks = {0}, ids = {0};
    br_find(device, BR_PASSED, "%s at %.6g GHz and %.6g MS/s", radio->info.model,
            radio->info.carrier / 1e9, radio->info.sample_rate / 1e6);
    if (radio->ops->health && radio->ops->health(radio, &locks, err))
        return err->status;
    judge_health(&locks, br_topic_of(doctor, BR_TOPIC_LOCKS));
    for (br_end end = 0; end < BR_ENDS; end++) {
        br_array *array = doctor->devices.arrays[end];
        if (!array)
            continue;
        br_find(device, BR_PASSED, "%s is a %s of %zux%zu", br_array_keys[end], array->info.model,
                array->info.geometry.columns, array->info.geometry.rows);
        if (array->ops->health && array->ops->health(array, &ids, err))
            return err->status;
    }
    judge_health(&ids, chips);
    br_findings_skip(chips, chips, "no array reads back a chip id or a synthesiser's lock");
    return BR_OK;
}

static void judge_floor(const br_doctor *self, const br_meter_capture *capture, br_finding *finding)
{
    const double dbfs = finding->value = br_db(self->noise), most = self->config->max_noise_dbfs;
    const double dc_dbfs = br_db(br_power(br_mean(capture->samples, capture->count)));
    /* The centre is left out: DC wanders, and no subcarrier is there. */
    const br_line below = br_strongest_line(capture, NULL, -0.21, 0.19);
    const br_line above = br_strongest_line(capture, NULL, 0.21, 0.19);
    const br_line spur = below.power > above.power ? below : above;
    br_find(finding, BR_PASSED, "%.1f dBFS at a receive gain of %g dB", dbfs,
            br_link_measured(self->link)->rx_gain_db);
    if (spur.stands_out && br_db(spur.power / spur.floor) > SPUR_DB) {
        br_find(finding, BR_WARNED, "a spur of %.1f dBFS lies %.3f MHz from the centre",
                br_db(spur.power), spur.frequency * self->tap.radio.info.sample_rate / 1e6);
        br_advise(finding, "Look for another transmitter, or move a spur of the radio's own with "
                           "radio.rx.lo_offset.");
    }
    if (dc_dbfs > LARGEST_DC_DBFS) {
        br_find(finding, BR_WARNED, "DC is at %.1f dBFS", dc_dbfs);
        br_advise(finding, "Run the front end's DC calibration, or set radio.rx.lo_offset.");
    }
    if (dbfs < BR_QUIETEST_DBFS) {
        br_find(finding, BR_WARNED, "that is near the converter's own noise");
        br_advise(finding,
                  "Raise link.rx_gain by %.0f dB, and check that the receiver's front end "
                  "is powered.",
                  br_missing_rx_gain(dbfs));
    }
    if (dbfs > most - NOISE_WARNING_DB) {
        br_find(finding, dbfs > most ? BR_FAILED : BR_WARNED,
                "that leaves too little room for strong beams");
        br_advise(finding,
                  "Lower link.rx_gain by %.0f dB. If the floor used to be lower at this "
                  "gain, look for interference, a loose cable or an oscillating amplifier.",
                  ceil(dbfs - most + 2 * NOISE_WARNING_DB));
    }
}

br_status br_check_noise(br_doctor *doctor, br_error *err)
{
    br_finding *finding = br_topic_of(doctor, BR_TOPIC_NOISE);
    br_meter_capture capture = {.faults = BR_STREAM_FAULTS};
    if (br_doctor_connect(doctor, doctor->config->link.max_offset_ppm, err))
        return err->status;
    for (int i = 0; i < SILENT_CAPTURES && capture.faults & BR_STREAM_FAULTS; i++)
        if (br_meter_listen(doctor->meter, &capture, err))
            return err->status;
    for (size_t bin = 0; bin < BR_METER_BINS; bin++)
        doctor->noise += capture.spectrum[bin];
    if (capture.faults & (BR_FAULT_LATE | BR_FAULT_OVERFLOW)) {
        doctor->halted = "most bursts are spoiled";
    } else if (doctor->noise > 0) {
        judge_floor(doctor, &capture, finding);
    } else {
        br_find(finding, BR_FAILED, "the samples are constant");
        br_advise(finding, "Raise link.rx_gain, and check radio.rx.antenna and radio.rx.subdev.");
        doctor->halted = "the receiver gives no noise to measure against";
    }
    if (!doctor->devices.arrays[BR_TX] && !doctor->devices.arrays[BR_RX])
        doctor->halted = "nothing is sent while an array is missing";
    return BR_OK;
}

static double spoiled_share(const br_doctor *self)
{
    return fmin((double)br_tap_count(&self->tap, BR_STREAM_FAULTS) / (double)self->tap.captures, 1);
}

bool br_is_mostly_spoiled(const br_doctor *doctor)
{
    return spoiled_share(doctor) > 0.5;
}

static void judge_streaming(const br_doctor *self, br_finding *finding)
{
    static const char *const cures[] = {
        "Raise radio.lead, and stop other work on this host.",
        "Lower radio.sample_rate, or enlarge the host's receive buffers.",
        "Lower radio.sample_rate or raise radio.lead, and check the link to the radio.",
    };
    const br_tap *tap = &self->tap;
    size_t most = 0;
    finding->value = spoiled_share(self);
    const size_t late = br_tap_count(tap, BR_FAULT_LATE);
    if (finding->value == 0)
        br_find(finding, BR_PASSED, "%zu captures, all on time and whole", tap->captures);
    const bool two_hosts = tap->radio.info.repeats > BR_LATE_REPEATS; /* a few are late by design */
    if (two_hosts && late && late == br_tap_count(tap, BR_STREAM_FAULTS)) {
        br_find(finding, finding->value > REPEATED_SHARE ? BR_FAILED : BR_PASSED,
                "%zu of %zu sweeps were late and repeated", late, tap->captures);
        if (finding->grade == BR_FAILED)
            br_advise(finding,
                      "Give the hosts a steadier control link, and raise radio.lead on both.");
        return;
    }
    for (unsigned kind = 0; kind < BR_COUNT(cures); kind++) {
        if (tap->faults[kind])
            br_find(finding, finding->value > TOLERATED_SHARE ? BR_FAILED : BR_WARNED,
                    "%s: %zu of %zu captures", br_fault_name(kind), tap->faults[kind],
                    tap->captures);
        if (tap->faults[kind] > most) {
            most = tap->faults[kind];
            br_advise(finding, "%s", cures[kind]);
        }
    }
}

void br_judge_captures(br_doctor *doctor)
{
    br_finding *locks = br_topic_of(doctor, BR_TOPIC_LOCKS);
    const size_t unlocked = br_tap_count(&doctor->tap, BR_FAULT_UNLOCKED);
    if (doctor->tap.captures == 0)
        return;
    judge_streaming(doctor, br_topic_of(doctor, BR_TOPIC_STREAMING));
    if (unlocked) {
        br_find(locks, BR_FAILED, "the radio was unlocked in %zu of %zu captures", unlocked,
                doctor->tap.captures);
        br_advise(locks, "Check radio.clock_source, and the 10 MHz reference's cable and level.");
    }
    br_findings_skip(locks, locks, "the radio has no lock sensors to read");
}
