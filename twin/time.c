/* Virtual time, and the pin writes that wait on it. */
#include "twin/state.h"

static double clock_rate(const br_lab *lab, br_end end)
{
    return end == BR_RX ? 1 + 1e-6 * lab->config.clock_ppm : 1;
}

static double clock_start(const br_lab *lab, br_end end)
{
    return end == BR_RX ? lab->config.clock_offset * lab->config.radio.sample_rate : 0;
}

double br_device_now(const br_lab *lab, br_end end)
{
    return clock_start(lab, end) + clock_rate(lab, end) * lab->now;
}

double br_device_clock(const br_lab *lab, br_end end, double seconds)
{
    return clock_start(lab, end) + clock_rate(lab, end) * seconds * lab->config.radio.sample_rate;
}

void br_device_set_rate(br_lab *lab, double rate)
{
    const double ratio = rate / lab->config.radio.sample_rate;
    if (ratio == 1)
        return;
    for (br_end end = BR_TX; end < BR_ENDS; end++)
        br_device_read_pins(lab, end); /* which empties their queue */
    lab->config.radio.sample_rate = rate;
    lab->now *= ratio;
    br_air_resample(&lab->air, ratio);
}

double br_device_delay(const br_lab *lab, double time)
{
    const double start = clock_start(lab, BR_RX);
    return lab->delay + 2 * br_lab_step_delay(lab) + start +
           (time - start) * (1 - 1 / clock_rate(lab, BR_RX));
}

static void note_peak(br_pin_bank *bank)
{
    const uint32_t high = bank->levels & bank->outputs, one_port = (1u << BR_DEVICE_PORT_PINS) - 1;
    for (size_t port = 0; port < BR_DEVICE_PORTS; port++)
        if (high >> port * BR_DEVICE_PORT_PINS & one_port)
            bank->peak = fmax(bank->peak, bank->supply[port]);
}

void br_device_set_outputs(br_lab *lab, br_end end, uint32_t outputs)
{
    lab->pins[end].outputs = outputs;
    note_peak(&lab->pins[end]);
}

void br_device_set_supply(br_lab *lab, br_end end, size_t port, double volts)
{
    lab->pins[end].supply[port] = volts;
    note_peak(&lab->pins[end]);
}

double br_device_supply(const br_lab *lab, br_end end, size_t port)
{
    return lab->pins[end].supply[port];
}

double br_lab_true_pin_peak(const br_lab *lab, br_end end)
{
    return lab->pins[end].peak;
}

static void run_first_write(br_lab *lab, br_pin_bank *bank)
{
    const br_device_pin_write write = bank->waiting[bank->first];
    bank->first = (bank->first + 1) % BR_LAB_MAX_PIN_QUEUE;
    bank->count--;
    const uint32_t before = bank->levels;
    bank->levels = (before & ~write.mask) | (write.levels & write.mask);
    bank->inputs = 0;
    note_peak(bank);
    const br_pin_bank *last = lab->pins_joined ? &lab->pins[BR_RX] : bank;
    for (const br_pin_bank *wired = bank; wired <= last; wired++)
        for (br_pin_listener *chip = wired->listeners; chip; chip = chip->next)
            bank->inputs |= chip->changed(chip, write.time, before, bank->levels);
}

void br_device_wait_until(br_lab *lab, br_end end, double time)
{
    lab->now = fmax(lab->now, (time - clock_start(lab, end)) / clock_rate(lab, end));
    for (br_end at = BR_TX; at < BR_ENDS; at++) {
        br_pin_bank *bank = &lab->pins[at];
        /* Going through the other clock may round `time` down. */
        const double now = fmax(br_device_now(lab, at), at == end ? time : -INFINITY);
        while (bank->count && bank->waiting[bank->first].time <= now)
            run_first_write(lab, bank);
    }
}

void br_lab_wait(br_lab *lab, double seconds)
{
    br_device_wait_until(lab, BR_TX, lab->now + seconds * lab->config.radio.sample_rate);
}

double br_lab_seconds(const br_lab *lab)
{
    return lab->now / lab->config.radio.sample_rate;
}

double br_device_command(br_lab *lab, br_end end)
{
    const br_lab_radio_config *radio = &lab->config.radio;
    br_lab_wait(lab, radio->command_time);
    return br_device_now(lab, end) + radio->latency * radio->sample_rate;
}

double br_device_bus_time(br_lab *lab, br_end end)
{
    const br_lab_array_config *array = &lab->config.arrays[end];
    return array->bus_time + array->bus_jitter * br_rng_uniform(&lab->jitter);
}

void br_device_use_bus(br_lab *lab, br_end end)
{
    br_lab_wait(lab, br_device_bus_time(lab, end));
}

static const br_device_pin_write *last_write(const br_pin_bank *bank)
{
    return &bank->waiting[(bank->first + bank->count - 1) % BR_LAB_MAX_PIN_QUEUE];
}

double br_device_write_pins(br_lab *lab, br_end end, br_device_pin_write write)
{
    br_pin_bank *bank = &lab->pins[end];
    if (bank->count == lab->config.radio.pin_queue)
        br_device_wait_until(lab, end, bank->waiting[bank->first].time);
    write.time = fmax(write.time, br_device_command(lab, end));
    if (bank->count)
        write.time = fmax(write.time, last_write(bank)->time);
    bank->waiting[(bank->first + bank->count++) % BR_LAB_MAX_PIN_QUEUE] = write;
    return write.time;
}

uint32_t br_device_read_pins(br_lab *lab, br_end end)
{
    const br_pin_bank *bank = &lab->pins[end];
    if (bank->count)
        br_device_wait_until(lab, end, last_write(bank)->time);
    return bank->levels | bank->inputs;
}

void br_device_join_pins(br_lab *lab)
{
    lab->pins_joined = true;
}

void br_device_connect(br_lab *lab, br_end end, br_pin_listener *listener)
{
    listener->next = lab->pins[end].listeners;
    lab->pins[end].listeners = listener;
}

void br_device_disconnect(br_lab *lab, br_end end, br_pin_listener *listener)
{
    for (br_pin_listener **link = &lab->pins[end].listeners; *link; link = &(*link)->next)
        if (*link == listener) {
            *link = listener->next;
            return;
        }
}
