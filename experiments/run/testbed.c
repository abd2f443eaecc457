/* The testbed of the public interface: the caller takes the one turn of each frame, and calls the
 * sounder's operations itself. */
#include "config/settings.h"
#include "experiments/rig/arrays_alone.h"
#include "experiments/run/observers.h"
#include "experiments/run/replay.h"
#include "hil/ageing.h"
#include "methods/port.h"

struct br_testbed {
    br_arena arena;
    br_job job;
    br_setup setup;
    br_arrays_alone alone; /* in place of the setup, with no radio */
    br_observers observers;
    br_port port;
    const char *origin;
    locale_t c_locale; /* in which files are written */

    br_frame_state state;
    br_frame frame;
    size_t frames;           /* started so far */
    bool in_frame, finished; /* the observers have yet to see this frame; they have seen the last */
    unsigned opening_faults; /* with any, the frame cannot be used */
    br_error failure;        /* of the last br_testbed_next(), which then ended the run */
    size_t payloads, bits_sent, bits_passed; /* of this frame */
    br_turn_state steered;                   /* holds the beam that was last set */
};

static br_status check_open(const br_testbed *self, br_error *err)
{
    return self->finished ? br_fail(err, BR_INPUT, "the testbed has finished") : BR_OK;
}

static br_status check_radio(const br_testbed *self, br_error *err)
{
    if (check_open(self, err))
        return err->status;
    return self->setup.sounder ? BR_OK : br_fail(err, BR_INPUT, BR_NEEDS_A_RADIO);
}

/* Gives the frame's turn, which starts with its first use. */
static br_status need_turn(br_testbed *self, br_turn_state **turn, br_error *err)
{
    if (check_radio(self, err))
        return err->status;
    if (!self->in_frame)
        return br_fail(err, BR_INPUT, "no frame has been started yet");
    if (self->opening_faults)
        return br_fail(err, BR_DEVICE, "frame %zu has the fault %s; start another",
                       self->frame.number, br_first_fault(self->opening_faults));
    *turn = self->state.turns_started ? self->state.turns
                                      : br_turn_start(&self->state, 0, BR_MANUAL_METHOD);
    return BR_OK;
}

static br_status sound(void *context, const br_beams *probes, br_cf *values, br_error *err)
{
    br_testbed *self = context;
    br_turn_state *turn = NULL;
    if (need_turn(self, &turn, err))
        return err->status;
    return br_sounder_sound(self->setup.sounder, turn, probes, values, err);
}

static br_status read_newest_scan(void *context, br_error *err)
{
    br_testbed *self = context;
    br_setup *setup = &self->setup;
    if (check_radio(self, err) || (!setup->lidar && br_setup_open_lidar(setup, err)))
        return err->status;
    self->port.lidar_frame = br_lidar_source_frame(setup->lidar);
    return br_lidar_source_read(setup->lidar, self->frame.number, self->frame.time_s,
                                &self->frame.position, &(bool){0}, err);
}

/* A rig's file may set such a key for its runs, so only one that the caller gave is refused. */
static br_status need_folder(br_job *job, const char *key, const char *subject, br_error *err)
{
    if (br_settings_find(job->settings, key)->node->line)
        return BR_OK;
    br_error_set(err, BR_INPUT, "%s a folder; set `output`", subject);
    return br_job_blame(job, key, err);
}

static br_status open_setup(br_testbed *self, br_error *err)
{
    br_job *job = &self->job;
    br_run_settings *settings = &self->setup.settings;
    if (job->common.input ? br_replay_open(job, false, &self->setup, err)
                          : br_setup_open(job, &self->setup, err))
        return err->status;
    settings->curve.count = 0;
    if (job->common.output)
        return br_observers_check(job, err);
    if (!job->common.input &&
        ((settings->record && need_folder(job, "run.record", "a recording needs", err)) ||
         (settings->spectra && need_folder(job, "run.spectra", "spectra need", err))))
        return err->status;
    settings->record = false;
    return BR_OK;
}

static br_status start_alone(br_testbed *self, br_error *err)
{
    if (self->job.common.output) {
        br_error_set(err, BR_INPUT, "a rig with no radio measures nothing to put in a folder");
        return br_job_blame(&self->job, "output", err);
    }
    if (br_arrays_alone_open(&self->job, &self->alone, err))
        return err->status;
    self->port = (br_port){
        .array_setup = &self->alone.setup, .sounder = {sound, self}, .read_scan = read_newest_scan};
    self->origin = br_rig_origin(&self->alone.rig);
    return BR_OK;
}

static br_status start(br_testbed *self, br_error *err)
{
    br_setup *setup = &self->setup;
    if (!self->job.common.input && br_arrays_are_alone(&self->job))
        return start_alone(self, err);
    if (open_setup(self, err) || br_setup_open_rig(setup, err))
        return err->status;
    /* A recording holds one scan for each frame. */
    const bool scans_with_frames = setup->settings.lidar && (setup->recorder || setup->player);
    if ((scans_with_frames && br_setup_open_lidar(setup, err)) ||
        br_setup_create_sounder(setup, err) || br_setup_start(setup, setup->users.count, err) ||
        br_observers_open(&self->observers, setup, &(br_method_set){0}, err))
        return err->status;
    self->port = (br_port){.array_setup = br_sounder_arrays(setup->sounder),
                           .sounder = {sound, self},
                           .lidar_frame = setup->lidar ? br_lidar_source_frame(setup->lidar) : NULL,
                           .read_scan = setup->lidar ? NULL : read_newest_scan};
    self->origin = br_rig_origin(&setup->rig);
    self->state.stateful = true;
    br_frame_state_init(&self->state, setup->sounder, &self->arena);
    br_turn_state_init(&self->steered, setup->sounder, &self->arena);
    self->c_locale = newlocale(LC_ALL_MASK, "C", NULL);
    return br_arena_check(&self->arena, err);
}

br_status br_testbed_open(const br_settings *settings, const br_monitor *monitor, br_testbed **out,
                          br_error *err)
{
    br_testbed *self = br_arena_object(sizeof *self, err);
    if (!self)
        return err->status;
    const bool failed =
        br_job_open("testbed", settings, monitor, &self->job, err) || start(self, err);
    br_job_leave(&self->job);
    self->job.monitor = NULL;
    if (failed) {
        self->finished = true;
        br_testbed_close(self);
        return err->status;
    }
    *out = self;
    return BR_OK;
}

/* The frame's row has the rates of its last payload, if any, and the airtime and bits of all. */
static void complete_row(br_testbed *self)
{
    br_turn *turn = self->frame.turns;
    turn->slots =
        self->state.sync_slots + (self->state.turns_started ? self->state.turns->usage.slots : 0);
    turn->delivery.bits_sent = self->bits_sent;
    turn->delivery.bits_passed = self->bits_passed;
    if (self->payloads > 1) /* its time would include the earlier payloads */
        turn->sweep = NAN;
    if (self->payloads)
        return;
    turn->rates.measured = turn->rates.simulated = turn->curve.measured = NAN;
    turn->estimate_error = turn->latency = turn->sweep = turn->airtime = turn->time_to_beam = NAN;
    for (br_budget_step step = 0; step < BR_BUDGET_STEPS; step++)
        turn->budget[step] = NAN;
    turn->index[BR_TX] = turn->index[BR_RX] = -1;
}

/* Hands the frame to the observers. */
static br_status close_frame(br_testbed *self, br_error *err)
{
    const br_turn_state *turn = self->state.turns_started ? self->state.turns : NULL;
    if (!self->in_frame)
        return BR_OK;
    self->in_frame = false;
    if (turn && turn->usage.faults & ~self->frame.faults) {
        br_frame_charge(&self->frame, &turn->usage);
        if (br_sounder_end(self->setup.sounder, err))
            return err->status;
    }
    complete_row(self);
    const locale_t callers = uselocale(self->c_locale);
    const br_status status = br_observers_on_frame(&self->observers, &self->frame, err);
    uselocale(callers);
    return status;
}

br_status br_testbed_finish(br_testbed *testbed, br_error *err)
{
    br_observers *observers = &testbed->observers;
    if (testbed->finished)
        return BR_OK;
    testbed->finished = true;
    if (!testbed->setup.sounder) {
        br_rig_close(&testbed->alone.rig);
        return BR_OK;
    }
    const bool failed_before = testbed->failure.status;
    br_status status = close_frame(testbed, err);
    if (failed_before)
        status = (*err = testbed->failure).status;
    const locale_t callers = uselocale(testbed->c_locale);
    status = br_observers_stop(observers, status, err);
    if (observers->folder && br_run_folder_frames(observers->folder))
        status = br_observers_conclude(observers, status, err);
    uselocale(callers);
    return failed_before ? BR_OK : status; /* the caller has had that failure */
}

void br_testbed_close(br_testbed *testbed)
{
    if (!testbed)
        return;
    br_testbed_finish(testbed, &(br_error){0});
    br_observers_close(&testbed->observers);
    br_setup_close(&testbed->setup);
    br_arrays_alone_close(&testbed->alone);
    br_job_close(&testbed->job);
    if (testbed->c_locale)
        freelocale(testbed->c_locale);
    br_arena_free(&testbed->arena);
}

const char *br_testbed_origin(const br_testbed *testbed)
{
    return testbed->origin;
}

br_port *br_testbed_port(br_testbed *testbed)
{
    return &testbed->port;
}

/* `found` is false after a recording's last frame. One whose scan was not recorded is skipped. */
static br_status open_frame(br_testbed *self, bool *found, br_error *err)
{
    br_setup *setup = &self->setup;
    br_frame *frame = &self->frame;
    for (bool scanned = false; !scanned;) {
        if (br_setup_advance(setup, self->frames++, frame, found, err))
            return err->status;
        scanned = true;
        if (*found && !self->port.read_scan &&
            (br_setup_read_lidar(setup, frame, &scanned, err) ||
             br_lidar_source_log(setup->lidar, frame->number, err)))
            return err->status;
    }
    if (!*found)
        return BR_OK;
    if (br_sounder_begin(setup->sounder, &self->state, frame, 1, err) ||
        br_sounder_end(setup->sounder, err))
        return err->status;
    self->in_frame = true;
    self->payloads = self->bits_sent = self->bits_passed = 0;
    self->opening_faults = frame->faults;
    self->port.time_s = frame->time_s;
    return BR_OK;
}

br_status br_testbed_next(br_testbed *testbed, br_frame_info *info, br_error *err)
{
    const br_frame *frame = &testbed->frame;
    bool found = false;
    if (check_radio(testbed, err))
        return err->status;
    if (close_frame(testbed, err) || open_frame(testbed, &found, err))
        return (testbed->failure = *err).status;
    testbed->failure.status = BR_OK;
    if (!found)
        return br_fail(err, BR_INPUT, "the recording has no more frames");
    const br_array_setup *array_setup = testbed->port.array_setup;
    const size_t stored = array_setup->stored_beams[BR_TX];
    const size_t columns = stored ? stored : br_elements(array_setup->geometry[BR_TX]);
    *info = (br_frame_info){.number = frame->number,
                            .fault = br_first_fault(frame->faults),
                            .pnr_db = frame->faults ? NAN : br_db(frame->pnr),
                            .bound_rate = frame->faults ? NAN : frame->bound,
                            .channel = (const float *)frame->channel,
                            .rows = frame->entries / columns,
                            .columns = columns};
    return BR_OK;
}

br_status br_testbed_steer(br_testbed *testbed, const br_port_beams *beam, br_error *err)
{
    const br_array_setup *array_setup = testbed->port.array_setup;
    br_sounder *sounder = testbed->setup.sounder;
    br_beams given;
    if (beam->count != 1)
        return br_fail(err, BR_INPUT, "an array holds one beam, not %zu", beam->count);
    if (check_open(testbed, err) || br_port_take(&testbed->port, beam, &given, err))
        return err->status;
    if (!br_beams_finite(array_setup, &given))
        return br_fail(err, BR_INPUT, "the weights are not finite numbers");
    if (!sounder)
        return br_arrays_alone_steer(&testbed->alone, &given, err);
    br_turn_keep_beam(&testbed->steered, array_setup, &given);
    return sounder->ops->steer ? sounder->ops->steer(sounder, &given, err) : BR_OK;
}

br_status br_testbed_measure(br_testbed *testbed, br_measurement *measurement, br_error *err)
{
    br_sounder *sounder = testbed->setup.sounder;
    br_frame *frame = &testbed->frame;
    br_turn_state *turn = NULL;
    if (check_radio(testbed, err))
        return err->status;
    if (testbed->steered.beam.count == 0)
        return br_fail(err, BR_INPUT, "no beam has been set yet");
    if (need_turn(testbed, &turn, err) ||
        br_sounder_transmit(sounder, turn, &testbed->steered.beam, err))
        return err->status;
    br_judge_turn(sounder, turn, NULL);
    br_frame_charge(frame, &turn->usage);
    if (br_sounder_end(sounder, err))
        return err->status;
    *measurement = br_turn_measurement(frame->turns, frame->snr_db, frame->faults);
    testbed->payloads++;
    testbed->bits_sent += measurement->bits_sent;
    testbed->bits_passed += measurement->bits_passed;
    return BR_OK;
}

double br_testbed_sample_rate(const br_testbed *testbed)
{
    const br_radio *radio = testbed->setup.rig.devices.radio;
    return radio ? radio->info.sample_rate : 0;
}

br_status br_testbed_transceive(br_testbed *testbed, const float *iq, size_t count,
                                const br_port_beams *beams, const size_t *starts, float *capture,
                                br_waveform_info *info, br_error *err)
{
    br_sounder *sounder = testbed->setup.sounder;
    br_waveform waveform = {(const br_cf *)iq, count, starts, .capture = (br_cf *)capture};
    br_turn_state *turn = NULL;
    br_beams given;
    if (check_radio(testbed, err) || br_port_take(&testbed->port, beams, &given, err))
        return err->status;
    if (!br_beams_finite(testbed->port.array_setup, &given))
        return br_fail(err, BR_INPUT, "the weights are not finite numbers");
    if (br_check_zeros(testbed->port.array_setup, &given, err))
        return err->status;
    given.amplitudes = true; /* as for probes */
    if (!sounder->ops->transceive)
        return br_fail(err, BR_INPUT, "an emulated channel cannot carry a waveform");
    if ((!testbed->frames && br_testbed_next(testbed, &(br_frame_info){0}, err)) ||
        need_turn(testbed, &turn, err) || !turn ||
        sounder->ops->transceive(sounder, turn, &given, &waveform, err))
        return err->status;
    *info = (br_waveform_info){br_first_fault(testbed->frame.faults | turn->usage.faults),
                               waveform.snr_db};
    return BR_OK;
}
