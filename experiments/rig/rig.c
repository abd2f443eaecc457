#include "experiments/rig/rig.h"

#include <stdio.h>

#include "experiments/rig/hardware_settings.h"
#include "experiments/rig/twin.h"
#include "formats/json.h"
#include "radio/drivers.h"
#include "results/notes.h"

/* The twin's two hosts have unrelated clocks, unless the settings say how they relate. */
#define HOSTS_APART 731.4159 /* s */
#define HOSTS_DRIFT 7.3      /* ppm */

/* The elements stay where they are, so their spacing in wavelengths follows the carrier. */
static void retune(double carrier, double *configured, br_geometry *tx, br_geometry *rx)
{
    if (carrier == 0)
        return;
    tx->spacing *= carrier / *configured;
    rx->spacing *= carrier / *configured;
    *configured = carrier;
}

static br_status retune_hardware(double carrier, br_hardware *hardware, br_error *err)
{
    br_radio_config *radio = &hardware->radio;
    if (carrier != 0 && carrier != radio->carrier && !isnan(radio->intermediate))
        return br_fail(
            err, BR_INPUT,
            "the front end's own oscillator sets this rig's carrier: tune it to %.9g GHz, "
            "set radio.carrier, and take one frequency at a time",
            carrier / 1e9);
    retune(carrier, &radio->carrier, &hardware->arrays[BR_TX].geometry,
           &hardware->arrays[BR_RX].geometry);
    return BR_OK;
}

br_geometry br_rig_twin_array(const br_job *job, const br_hardware *hardware, br_end end)
{
    br_geometry shape = hardware->arrays[end].geometry;
    const bool takes_array = end == BR_TX && !br_job_is_set(job, "rx_array.shape");
    if (!br_elements(shape)) {
        shape.columns = takes_array ? job->common.array.columns : 1;
        shape.rows = takes_array ? job->common.array.rows : 1;
    }
    return shape;
}

static br_status open_twin(br_job *job, const br_hardware *hardware, double carrier, br_rig *rig,
                           br_error *err)
{
    br_twin_settings twin;
    if (br_twin_defaults(job, BR_MODEL_GENERIC, &twin, err))
        return err->status;
    for (br_end end = 0; end < BR_ENDS; end++)
        twin.lab.arrays[end].geometry = br_rig_twin_array(job, hardware, end);
    if (rig->hosts) {
        twin.lab.clock_offset = HOSTS_APART;
        twin.lab.clock_ppm = HOSTS_DRIFT;
    }
    if (br_twin_read(job, &twin, err))
        return err->status;
    retune(carrier, &twin.lab.carrier, &twin.lab.arrays[BR_TX].geometry,
           &twin.lab.arrays[BR_RX].geometry);
    if (br_twin_create(job, &twin, &rig->lab, err))
        return err->status;
    rig->profile = br_lab_profile_names[twin.profile];
    rig->devices = (br_devices){br_lab_radio(rig->lab),
                                {br_lab_array(rig->lab, BR_TX), br_lab_array(rig->lab, BR_RX)}};
    return BR_OK;
}

br_status br_rig_open_hardware(br_job *job, br_hardware *hardware, br_rig *rig, br_error *err)
{
    if (hardware->radio.rehearse) {
        const br_status status = br_rehearsal_begin(job, hardware, &rig->rehearsal, err);
        rig->lab = rig->rehearsal.lab;
        rig->profile = br_lab_profile_names[rig->rehearsal.profile];
        if (status)
            return status;
    }
    br_faulty_key key = {0};
    if (br_hardware_open(hardware, rig->rehearsal.buses, job->monitor, &rig->devices, &rig->guard,
                         &key, err))
        return br_hardware_blame(job, &key, err);
    return BR_OK;
}

br_status br_rig_open(br_job *job, br_rig *rig, br_error *err)
{
    return br_rig_open_at(job, 0, rig, err);
}

br_status br_rig_open_at(br_job *job, double carrier, br_rig *rig, br_error *err)
{
    br_link_config link = br_link_defaults();
    br_hardware hardware;
    link.seed = job->common.seed;
    link.payload_snr_db = job->common.snr_db;
    *rig = (br_rig){0};
    if (br_job_read(job, "link", &br_link_section, &link, err) ||
        br_hardware_read(job, &link, &hardware, err) ||
        (hardware.radio.driver && retune_hardware(carrier, &hardware, err)))
        return err->status;
    if (hardware.radio.driver == &br_no_radio_driver)
        return br_fail(err, BR_INPUT, BR_NEEDS_A_RADIO);
    if (hardware.hosts.role == BR_TX) {
        br_error_set(err, BR_INPUT,
                     "run this on the receiver's host, and `beamrig run --role tx` here");
        return br_job_blame(job, "hosts.role", err);
    }
    if (hardware.hosts.role == BR_RX && br_receiver_create(job, &hardware.hosts, &rig->hosts, err))
        return err->status;
    if (!hardware.radio.driver ? open_twin(job, &hardware, carrier, rig, err)
                               : br_rig_open_hardware(job, &hardware, rig, err))
        return err->status;
    if (rig->hosts && br_receiver_join(rig->hosts, rig->lab, &rig->devices, err))
        return err->status;
    if (!rig->devices.arrays[BR_TX] && !rig->devices.arrays[BR_RX])
        return br_fail(err, BR_INPUT, "the rig has no array of two elements or more");
    /* The twin's USRP is a cable when it has no lab round it. */
    link.cabled |= rig->devices.radio->info.origin == BR_ORIGIN_TWIN && !rig->lab && !rig->hosts;
    return br_link_create(&link, &rig->devices, &rig->link, err);
}

static void note_step_delay(const br_rig *rig, json_t *summary)
{
    const double set = br_link_configuration(rig->link)->step_delay;
    const br_link_state *state = br_link_measured(rig->link);
    for (br_end end = 0; end < BR_ENDS && br_link_coherent(rig->link); end++) {
        const double measured = state->step_delay[end];
        if (rig->devices.arrays[end] && !state->steps_seen[end])
            br_summary_note(summary,
                            "The %s array's steps could not be timed, so link.step_delay is taken "
                            "on trust. Run `beamrig doctor`.",
                            br_end_names[end]);
        else if (set != 0 && measured != set)
            br_summary_note(summary,
                            "link.step_delay is %.0f ns, but the %s array's steps show %.0f ns, "
                            "which is used instead.",
                            1e9 * set, br_end_names[end], 1e9 * measured);
    }
}

br_status br_rig_start(const br_rig *rig, const br_job *job, br_usage *usage, json_t *summary,
                       br_error *err)
{
    if (br_link_start(rig->link, usage, err))
        return err->status;
    note_step_delay(rig, summary);
    if (br_link_may_hide_leak(rig->link) && !br_link_configuration(rig->link)->cabled)
        br_summary_note(summary,
                        "Part of the signal passes round the arrays, and counts as a direct path. "
                        "It may be the radio's own leak, which cannot be cancelled while both ends "
                        "have the same carrier. "
                        "Tune one end's mixer 20 kHz away.");
    if (br_link_configuration(rig->link)->cabled)
        br_summary_note(summary, "A cable takes the signal past the arrays, so these are the "
                                 "cable's figures. They say nothing about any beam.");
    if (br_link_weakest_peak(rig->link) > 0.99)
        br_summary_note(summary,
                        "The signal is so strong that the digital amplitude goes under -40 dBFS, "
                        "which costs SINR. Lower tx_array.gain, or add an attenuator.");
    const br_link_state *state = br_link_measured(rig->link);
    for (size_t chain = 0; chain < BR_MAX_CHAINS; chain++)
        if (state->chains[chain].silent)
            br_summary_note(summary,
                            "At the start, receive chain %zu heard none of the array's elements, "
                            "so it may add only noise. Check its cable.",
                            chain);
    const bool has_converter = !rig->lab || br_lab_configuration(rig->lab)->chains[BR_RX].bits;
    if (!has_converter || state->noise_dbfs >= BR_QUIETEST_DBFS)
        return BR_OK;
    char text[256];
    snprintf(text, sizeof text,
             "At a receive gain of %g dB the noise is at %.0f dBFS, so near the converter's steps "
             "that they spoil weak signals. Raise link.rx_gain by %.0f dB or more.",
             state->rx_gain_db, state->noise_dbfs, br_missing_rx_gain(state->noise_dbfs));
    br_note(job->monitor, "%s", text);
    br_summary_note(summary, "%s", text);
    return BR_OK;
}

void br_rig_close(br_rig *rig)
{
    br_link_destroy(rig->link);
    br_receiver_destroy(rig->hosts, &rig->devices);
    br_hardware_close(&rig->devices, rig->guard);
    br_rehearsal_end(&rig->rehearsal);
    br_lab_destroy(rig->lab);
    *rig = (br_rig){0};
}

const char *br_rig_origin(const br_rig *rig)
{
    static const char *const names[] = {[BR_ORIGIN_HARDWARE] = "hardware",
                                        [BR_ORIGIN_TWIN] = "twin",
                                        [BR_ORIGIN_REPLAY] = "replay"};
    return names[rig->devices.radio->info.origin];
}

void br_rig_describe(const br_rig *rig, const br_job *job, json_t *summary)
{
    const br_radio_info *radio = &rig->devices.radio->info;
    json_object_update_new(
        summary, json_pack("{ss ss so ss ss* so sf}", "command", job->name, "version", br_version(),
                           "seed", json_sprintf("%llu", (unsigned long long)job->common.seed),
                           "origin", br_rig_origin(rig), "profile", rig->lab ? rig->profile : NULL,
                           "radio", br_json_text(radio->model), "carrier_hz", radio->carrier));
}
