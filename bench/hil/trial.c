#include "bench/hil/trial.h"

#include <ftw.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/stats.h"
#include "beamrig.h"
#include "bench/hil/truth.h"
#include "hil/loop.h"

enum { BURSTS_PER_LOOK = 16 };

typedef enum { OTHER, PROBES, PAYLOAD } burst_kind;

/* The wrapped calls carry no pointer of ours. */
static _Thread_local struct watch {
    trial_record *trial;
    br_lab *lab;
    const br_sounder *sounder;
    const br_radio_ops *radio;
    br_radio_ops tapped;
    size_t frames, frame_bursts; /* of the run; of the last frame */
    burst_kind sending;
    size_t probe_bursts;
    double snr; /* of a sample of the last burst */
    br_tally pnr;
    bool heard;               /* a capture has come, and no other burst has been sent since */
    double kept[PAYLOAD + 1]; /* of the SNR, after the link has added noise of its own */
    double bound;
} watch;

/* A run may have lengthened its symbols for the channel's echoes. */
static const br_link_config *link_config(void)
{
    return br_link_configuration(watch.sounder->model->survey->link);
}

static br_status tapped_send(br_radio *radio, br_ticks at, const br_cf *const samples[],
                             size_t count, br_error *err)
{
    watch.heard = false;
    if (watch.sending == PROBES)
        watch.snr = true_burst_snr(watch.lab, samples[0], count, link_config()->sounding.fft,
                                   br_symbol_length(link_config()->sounding));
    if (watch.sending == PAYLOAD)
        watch.snr = true_burst_snr(watch.lab, samples[0], count, link_config()->payload.fft, 0);
    return watch.radio->send(radio, at, samples, count, err);
}

static br_status tapped_receive(br_radio *radio, br_cf *const samples[], size_t count,
                                unsigned *faults, br_error *err)
{
    true_channel truth;
    if (watch.radio->receive(radio, samples, count, faults, err))
        return err->status;
    watch.heard = true;
    watch.kept[watch.sending] = 1;
    if (watch.sending != PROBES || isnan(watch.snr) || watch.probe_bursts++ % BURSTS_PER_LOOK)
        return BR_OK;
    if (true_channel_of(watch.lab, watch.sounder->model->steering, 0, &truth, err))
        return err->status;
    br_tally_add(&watch.pnr, (double)link_config()->sounding.fft * watch.snr * truth.power);
    return BR_OK;
}

/* The jump is planted by burst, as the key `twin.faults` would, so that a command repeats it. */
static br_status plant_jump(trial_record *self, br_error *err)
{
    const double place = 1 + self->jump_at * (double)(watch.frames - 1);
    if (self->jump_hz == 0 || self->frame_count != (size_t)place)
        return BR_OK;
    self->jump_burst =
        br_lab_bursts(watch.lab) + 1 + (size_t)(fmod(place, 1) * (double)watch.frame_bursts);
    const br_lab_fault jump = {
        .kind = BR_PLANT_CARRIER_JUMP, .hz = self->jump_hz, .first = self->jump_burst};
    return br_lab_plant(watch.lab, jump, err);
}

/* NOLINTBEGIN(bugprone-reserved-identifier, cert-dcl*): the linker's names */
#define WRAP(call) __typeof__(call) __real_##call, __wrap_##call
WRAP(br_lab_create);
WRAP(br_loop_create);
WRAP(br_loop_step);
WRAP(br_method_step);
WRAP(br_link_measure);
WRAP(br_rng_add_noise);

void __wrap_br_rng_add_noise(br_rng *rng, br_cf *x, size_t count, float variance)
{
    if (watch.heard && watch.sending != OTHER)
        watch.kept[watch.sending] = 1 / (1 + variance / br_lab_true_noise(watch.lab));
    __real_br_rng_add_noise(rng, x, count, variance);
}

br_status __wrap_br_lab_create(const br_lab_config *config, br_lab **out, br_error *err)
{
    if (__real_br_lab_create(config, out, err))
        return err->status;
    br_radio *radio = br_lab_radio(*out);
    watch.lab = *out;
    watch.radio = radio->ops;
    watch.tapped = *radio->ops;
    watch.tapped.send = tapped_send;
    watch.tapped.receive = tapped_receive;
    radio->ops = &watch.tapped;
    return BR_OK;
}

br_status __wrap_br_loop_create(const br_loop_config *config, br_loop **out, br_error *err)
{
    watch.sounder = config->sounder;
    return __real_br_loop_create(config, out, err);
}

br_status __wrap_br_loop_step(br_loop *loop, br_frame *frame, br_error *err)
{
    trial_record *self = watch.trial;
    const double start = br_lab_seconds(watch.lab);
    const size_t first = br_lab_bursts(watch.lab);
    watch.pnr = (br_tally){0};
    watch.probe_bursts = 0;
    watch.bound = NAN;
    self->leak_hid |= true_leak_hides(watch.lab);
    if (self->frame_count == TRIAL_FRAMES)
        return br_fail(err, BR_INPUT, "a trial has at most %d frames", TRIAL_FRAMES);
    if (plant_jump(self, err) || __real_br_loop_step(loop, frame, err))
        return err->status;
    watch.frame_bursts = br_lab_bursts(watch.lab) - first;
    self->seconds += br_lab_seconds(watch.lab) - start;
    self->frames[self->frame_count++] =
        (trial_frame){frame->faults, frame->pnr,  watch.kept[PROBES] * br_tally_mean(&watch.pnr),
                      frame->bound,  watch.bound, frame->turns[0].rates.measured};
    return BR_OK;
}

br_status __wrap_br_method_step(br_method *method, const br_probe_callback *sounder, double time_s,
                                br_choice *choice, br_error *err)
{
    watch.heard = false;
    watch.sending = watch.sounder ? PROBES : OTHER;
    const br_status status = __real_br_method_step(method, sounder, time_s, choice, err);
    watch.sending = OTHER;
    return status;
}

/* The first known symbols after the method's probes are its payload. */
br_status __wrap_br_link_measure(br_link *link, const br_beam_codes *beam, double snr_db,
                                 br_quality *quality, br_usage *usage, br_error *err)
{
    if (!watch.probe_bursts || !isnan(watch.bound))
        return __real_br_link_measure(link, beam, snr_db, quality, usage, err);
    const br_numerology shape = br_link_configuration(link)->payload;
    const double crowding = (double)shape.fft / (double)br_subcarriers(shape);
    true_channel truth;
    watch.sending = PAYLOAD;
    const br_status status = __real_br_link_measure(link, beam, snr_db, quality, usage, err);
    watch.sending = OTHER;
    if (status || true_channel_of(watch.lab, watch.sounder->model->steering,
                                  crowding * watch.snr * watch.kept[PAYLOAD], &truth, err))
        return err->status;
    watch.bound = truth.bound;
    return BR_OK;
}
/* NOLINTEND(bugprone-reserved-identifier, cert-dcl*) */

static size_t place_of(const trial_record *self, const char *setting)
{
    size_t place = 0;
    while (place < self->setting_count &&
           strncmp(self->settings[place], setting, strcspn(setting, "=") + 1) != 0)
        place++;
    return place;
}

void trial_set(trial_record *self, const char *format, ...)
{
    char setting[sizeof *self->settings];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(setting, sizeof setting, format, arguments);
    va_end(arguments);
    const size_t place = place_of(self, setting);
    if (place == TRIAL_SETTINGS || !strchr(setting, '=')) {
        fprintf(stderr, "cannot set %s\n", setting);
        exit(2);
    }
    memcpy(self->settings[place], setting, sizeof setting);
    self->setting_count += place == self->setting_count;
}

void trial_set_all(trial_record *self, const char *settings)
{
    for (const char *at = settings; *at; at += strspn(at, " ")) {
        const size_t length = strcspn(at, " ");
        trial_set(self, "%.*s", (int)length, at);
        at += length;
    }
}

static br_status run_in(const trial_record *self, const char *folder, br_settings *settings,
                        br_error *err)
{
    for (size_t i = 0; i < self->setting_count; i++) {
        char key[sizeof *self->settings];
        const char *value = strchr(self->settings[i], '=');
        snprintf(key, sizeof key, "%.*s", (int)(value - self->settings[i]), self->settings[i]);
        if (br_settings_set(settings, key, value + 1, NULL, err))
            return err->status;
    }
    if (br_settings_set(settings, "output", folder, NULL, err) ||
        br_settings_set(settings, "threads", "1", NULL, err))
        return err->status;
    br_result *result = NULL;
    const br_status status = br_job_run(settings, NULL, &result, err);
    br_result_destroy(result);
    return status;
}

static int remove_entry(const char *path, const struct stat *about, int kind, struct FTW *place)
{
    (void)about, (void)kind, (void)place;
    return remove(path);
}

void trial_run(trial_record *self)
{
    char folder[] = P_tmpdir "/beamrig-trial-XXXXXX";
    const char *frames = self->settings[place_of(self, "run.frames=")];
    br_settings *settings = NULL;
    br_error err;
    watch = (struct watch){.trial = self, .frames = strtoul(strchr(frames, '=') + 1, NULL, 10)};
    self->frame_count = self->jump_burst = 0;
    self->seconds = 0;
    self->leak_hid = false;
    self->stop = (br_error){0};
    if (!mkdtemp(folder)) {
        perror(folder);
        exit(2);
    }
    if (br_settings_create(&settings, &err) || run_in(self, folder, settings, &err))
        self->stop = err;
    br_settings_destroy(settings);
    nftw(folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}

trial_score trial_judge(const trial_record *self)
{
    trial_score score = {0};
    trial_frame sum = {0};
    for (const trial_frame *at = self->frames; at < self->frames + self->frame_count; at++) {
        br_count_faults(at->faults, score.faults);
        score.marked += at->faults != 0;
        if (at->faults)
            continue;
        sum.pnr += at->pnr;
        sum.true_pnr += at->true_pnr;
        sum.bound += at->bound;
        sum.true_bound += at->true_bound;
        sum.measured += at->measured;
        score.near_bound += fabs(at->measured - at->bound) <= 0.2;
        score.near_truth += fabs(at->bound - at->true_bound) <= 0.3;
    }
    const double counted = (double)(self->frame_count - score.marked);
    score.pnr_error_db = br_db(sum.pnr / sum.true_pnr);
    score.bound_error = (sum.bound - sum.true_bound) / counted;
    score.share = sum.measured / sum.bound;
    score.near_bound /= counted;
    score.near_truth /= counted;
    return score;
}

void trial_print_command(const trial_record *self)
{
    trial_record *all = malloc(sizeof *all);
    if (!all)
        exit(2);
    *all = *self;
    if (self->jump_burst) {
        const size_t place = place_of(self, "twin.faults=");
        const char *others =
            place < self->setting_count ? strchr(self->settings[place], '[') : NULL;
        trial_set(all, "twin.faults=[{kind: carrier-jump, hz: %.0f, first: %zu}%s%s", self->jump_hz,
                  self->jump_burst, others && others[1] != ']' ? ", " : "",
                  others ? others + 1 : "]");
    }
    printf("  beamrig run -o DIR");
    for (size_t i = 0; i < all->setting_count; i++)
        printf(strchr(all->settings[i], '[') ? " --set '%s'" : " --set %s", all->settings[i]);
    printf("\n");
    free(all);
}

void trial_print_frames(const trial_record *self)
{
    printf("frame     PNR    true   bound    true  measured\n");
    for (size_t i = 0; i < self->frame_count; i++) {
        const trial_frame *at = &self->frames[i];
        if (at->faults)
            printf("%5zu  %s\n", i, br_first_fault(at->faults));
        else
            printf("%5zu  %6.2f  %6.2f  %6.2f  %6.2f  %6.2f\n", i, br_db(at->pnr),
                   br_db(at->true_pnr), at->bound, at->true_bound, at->measured);
    }
}

void trial_print_faults(const size_t faults[BR_FAULT_KINDS])
{
    for (unsigned kind = 0; kind < BR_FAULT_KINDS; kind++)
        if (faults[kind])
            printf(" %s %zu", br_fault_name(kind), faults[kind]);
}
