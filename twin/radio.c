/* The lab as a radio driver, without UHD. */
#include <stdio.h>
#include <string.h>

#include "twin/state.h"

typedef struct {
    br_device_pin_write write;
    br_end end;
} held_write;

typedef struct {
    br_radio radio;
    br_lab *lab;
    br_span capture; /* empty if none is booked */
    bool capture_late;
    const br_cf *unsent; /* of a streamed burst, which go out once the pins have been booked */
    br_span unsent_span;
    /* Two arrays book their steps one after the other, and the device wants them in time order. */
    held_write held[BR_LAB_MAX_STEPS];
    size_t held_count;
} lab_radio;

static void release_writes(lab_radio *self)
{
    for (const held_write *held = self->held; held < self->held + self->held_count; held++)
        if (br_device_write_pins(self->lab, held->end, held->write) > held->write.time)
            self->lab->spoiled |= BR_FAULT_LATE;
    self->held_count = 0;
}

static br_status check_start(const lab_radio *self, br_ticks at, size_t count, br_error *err)
{
    if (count == 0 || count > BR_LAB_MAX_BURST)
        return br_fail(err, BR_INPUT, "a burst has %zu samples, but the twin takes 1 to %zu", count,
                       BR_LAB_MAX_BURST);
    if (at % self->radio.info.alignment)
        self->lab->spoiled |= BR_FAULT_LATE; /* as an X410 reports it */
    return BR_OK;
}

static br_status radio_now(br_radio *radio, br_ticks *now, br_error *err)
{
    (void)err;
    br_lab *lab = ((lab_radio *)radio)->lab;
    br_lab_wait(lab, lab->config.radio.command_time);
    *now = (br_ticks)ceil(fmax(br_device_now(lab, BR_TX), br_device_now(lab, BR_RX)));
    return BR_OK;
}

static br_status radio_set_gain(br_radio *radio, br_end end, double db, double *actual,
                                br_error *err)
{
    (void)err;
    br_lab *lab = ((lab_radio *)radio)->lab;
    br_device_command(lab, end);
    *actual = br_device_set_gain(lab, end, db);
    return BR_OK;
}

static br_status radio_listen(br_radio *radio, br_ticks at, size_t count, br_error *err)
{
    lab_radio *self = (lab_radio *)radio;
    if (br_span_length(self->capture))
        return br_fail(err, BR_DEVICE, "the twin's radio has a capture booked already");
    self->lab->spoiled = 0;
    if (check_start(self, at, count, err))
        return err->status;
    self->capture = (br_span){at, at + (br_ticks)count};
    self->capture_late = (double)at < br_device_command(self->lab, BR_RX);
    br_device_book(self->lab, at);
    return BR_OK;
}

static br_status radio_send(br_radio *radio, br_ticks at, const br_cf *const samples[],
                            size_t count, br_error *err)
{
    lab_radio *self = (lab_radio *)radio;
    if (check_start(self, at, count, err))
        return err->status;
    self->lab->spoiled |= br_device_transmit(self->lab, at, samples[0], count);
    return BR_OK;
}

static br_status radio_stream(br_radio *radio, br_ticks at, const br_cf *const samples[],
                              size_t count, br_error *err)
{
    lab_radio *self = (lab_radio *)radio;
    const size_t queued = br_min_size(count, radio->info.max_burst);
    if (check_start(self, at, count, err) || radio_send(radio, at, samples, queued, err))
        return err->status;
    self->unsent = samples[0] + queued;
    self->unsent_span = (br_span){at + (br_ticks)queued, at + (br_ticks)count};
    return BR_OK;
}

/* Samples that come too late for a burst that has begun are an underflow. */
static void send_the_rest(lab_radio *self)
{
    const size_t count = br_span_length(self->unsent_span);
    if (count && br_device_transmit(self->lab, self->unsent_span.start, self->unsent, count) &&
        !(self->lab->spoiled & BR_FAULT_LATE))
        self->lab->spoiled |= BR_FAULT_UNDERFLOW;
    self->unsent_span = (br_span){0, 0};
}

static br_status radio_receive(br_radio *radio, br_cf *const samples[], size_t count,
                               unsigned *faults, br_error *err)
{
    lab_radio *self = (lab_radio *)radio;
    br_lab *lab = self->lab;
    if (count == 0 || count != br_span_length(self->capture))
        return br_fail(err, BR_DEVICE, "the twin's radio has no capture of %zu samples booked",
                       count);
    release_writes(self);
    send_the_rest(self);
    br_device_capture(lab, self->capture.start, samples, count);
    const bool overflows = br_device_has_fault(lab, BR_PLANT_OVERFLOW, BR_ENDS);
    for (size_t chain = 0; chain < lab->config.rx_chains; chain++) {
        br_cf *out = samples[chain];
        if (self->capture_late)
            memset(out, 0, count * sizeof *out);
        if (overflows)
            memset(out + count / 2, 0, br_min_size(count / 2, BR_DEVICE_PACKET) * sizeof *out);
    }
    *faults = lab->spoiled | (self->capture_late ? BR_FAULT_LATE : 0) |
              (overflows ? BR_FAULT_OVERFLOW : 0);
    if (br_device_has_fault(lab, BR_PLANT_UNLOCKED, BR_ENDS))
        *faults |= BR_FAULT_UNLOCKED;
    br_device_end_capture(lab);
    self->capture = (br_span){0, 0};
    return BR_OK;
}

static br_status radio_write_pins(br_radio *radio, br_end end, br_ticks at, uint32_t levels,
                                  uint32_t mask, br_error *err)
{
    lab_radio *self = (lab_radio *)radio;
    if (at == BR_AT_ONCE) {
        release_writes(self);
        br_device_write_pins(self->lab, end, (br_device_pin_write){-INFINITY, levels, mask});
        return BR_OK;
    }
    if (self->held_count == BR_COUNT(self->held))
        return br_fail(err, BR_INPUT, "the twin takes at most %zu timed pin writes in a burst",
                       BR_COUNT(self->held));
    size_t place = self->held_count++;
    for (; place > 0 && self->held[place - 1].write.time > (double)at; place--)
        self->held[place] = self->held[place - 1];
    self->held[place] = (held_write){{(double)at, levels, mask}, end};
    return BR_OK;
}

static br_status radio_read_pins(br_radio *radio, br_end end, uint32_t *levels, br_error *err)
{
    (void)err;
    lab_radio *self = (lab_radio *)radio;
    release_writes(self);
    *levels = br_device_read_pins(self->lab, end);
    return BR_OK;
}

static void radio_close(br_radio *radio)
{
    lab_radio *self = (lab_radio *)radio;
    br_device_stop_transmitting(self->lab);
    self->lab->booked = INFINITY;
    self->capture = self->unsent_span = (br_span){0, 0};
    self->held_count = 0;
}

static const br_radio_ops radio_ops = {.now = radio_now,
                                       .set_gain = radio_set_gain,
                                       .listen = radio_listen,
                                       .send = radio_send,
                                       .receive = radio_receive,
                                       .write_pins = radio_write_pins,
                                       .read_pins = radio_read_pins,
                                       .close = radio_close,
                                       .stream = radio_stream};

br_status br_lab_add_radio(br_lab *lab, br_error *err)
{
    lab_radio *self = BR_NEW(&lab->arena, lab_radio, 1);
    if (br_arena_check(&lab->arena, err))
        return err->status;
    const br_lab_radio_config *model = &lab->config.radio;
    /* What a user would state of two free clocks: their offset, and a second of their drift. */
    const double apart = fabs(lab->config.clock_offset) + 1e-6 * fabs(lab->config.clock_ppm);
    self->lab = lab;
    self->radio = (br_radio){&radio_ops,
                             {.origin = BR_ORIGIN_TWIN,
                              .chains = {1, lab->config.rx_chains},
                              .sample_rate = model->sample_rate,
                              .carrier = lab->config.carrier,
                              .gain = {model->gain[BR_TX], model->gain[BR_RX]},
                              .lead = (br_ticks)ceil(model->lead * model->sample_rate),
                              .alignment = (br_ticks)model->alignment,
                              .time_offset = (br_ticks)ceil(apart * model->sample_rate),
                              .repeats = BR_LATE_REPEATS,
                              .max_burst = model->buffer,
                              .pin_queue = model->pin_queue}};
    snprintf(self->radio.info.model, sizeof self->radio.info.model, "twin %s",
             br_lab_model_names[model->model]);
    lab->radio = &self->radio;
    return BR_OK;
}
