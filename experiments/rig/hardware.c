#include "experiments/rig/hardware.h"

#include <limits.h>
#include <stdlib.h>

#include "base/owner.h"
#include "experiments/rig/handover.h"
#include "radio/module.h"
#include "transport/program.h"

/* Keeps a watchdog over a rig while it is open: docs/guides/safety.md. */
struct br_rig_guard {
    br_arena arena;
    br_watchdog *watchdog;
    atomic_int *amplified_rigs; /* NULL if the rig has no amplifiers */
    br_radio_ops ops;           /* the radio's own, but for receive() */
    const br_radio_ops *own_ops;
};

static bool needs_watchdog(const br_hardware *hardware)
{
    return !hardware->radio.rehearse &&
           (br_hardware_has_amplifiers(hardware) || hardware->arrays[BR_TX].on_crash.count ||
            hardware->arrays[BR_RX].on_crash.count);
}

static br_status start_watchdog(br_rig_guard *self, const br_hardware *hardware,
                                const br_monitor *monitor, br_error *err)
{
    char program[PATH_MAX], *bytes = NULL;
    size_t size = 0;
    FILE *file = open_memstream(&bytes, &size);
    if (!file)
        return br_fail(err, BR_MEMORY, "out of memory");
    br_handover_write(hardware, file);
    const bool cut_short = ferror(file);
    br_watchdog_path(program, sizeof program);
    br_status status;
    if (fclose(file) || cut_short)
        status = br_fail(err, BR_MEMORY, "out of memory");
    else
        status = br_watchdog_start(program, bytes, size, monitor, &self->watchdog, err);
    free(bytes);
    return status;
}

static br_status create_guard(const br_hardware *hardware, const br_monitor *monitor,
                              br_rig_guard **out, br_error *err)
{
    for (br_end end = 0; end < BR_ENDS; end++) {
        const br_texts on_crash = hardware->arrays[end].on_crash;
        if (on_crash.count && br_program_check(on_crash.items[0], err))
            return br_error_prefix(err, "%s.on_crash", br_array_keys[end]);
    }
    br_rig_guard *self = br_arena_object(sizeof *self, err);
    if (!self)
        return err->status;
    if (start_watchdog(self, hardware, monitor, err)) {
        br_arena_free(&self->arena);
        return br_error_prefix(err, "no amplifier was switched on");
    }
    if (br_hardware_has_amplifiers(hardware)) {
        self->amplified_rigs = hardware->amplified_rigs;
        ++*self->amplified_rigs;
    }
    *out = self;
    return BR_OK;
}

/* Each burst fails once the watchdog has acted, since its amplifiers may have been off. */
static br_status receive(br_radio *radio, br_cf *const samples[], size_t count, unsigned *faults,
                         br_error *err)
{
    const br_rig_guard *self = BR_OWNER(br_rig_guard, ops, (br_radio_ops *)radio->ops);
    const br_status status = self->own_ops->receive(radio, samples, count, faults, err);
    return br_watchdog_check(self->watchdog, err) ? err->status : status;
}

br_status br_hardware_check(const br_rig_guard *guard, br_error *err)
{
    return guard ? br_watchdog_check(guard->watchdog, err) : BR_OK;
}

static br_status bring_up(const br_array_config *array, const br_monitor *monitor, br_error *err)
{
    if (!array->bring_up.count)
        return BR_OK;
    br_note(monitor, "bringing up %s with %s", br_array_keys[array->end], array->bring_up.items[0]);
    if (br_program_run(array->bring_up.items, array->bring_up_timeout, monitor, err))
        return br_error_prefix(err, "%s.bring_up", br_array_keys[array->end]);
    return BR_OK;
}

static br_status open_devices(const br_hardware *hardware, const br_array_wiring *buses,
                              const br_monitor *monitor, br_devices *devices, br_rig_guard *guard,
                              br_faulty_key *key, br_error *err)
{
    const br_radio_config *radio = &hardware->radio;
    size_t timed_arrays = 0;
    for (br_end end = 0; end < BR_ENDS; end++) {
        if (!radio->rehearse && bring_up(&hardware->arrays[end], monitor, err))
            return err->status;
        timed_arrays += hardware->arrays[end].driver && br_array_steps(&hardware->arrays[end]);
    }
    if (radio->driver->open(radio, &devices->radio, key, err))
        return br_blame_section("radio", key, err);
    if (guard) {
        guard->own_ops = devices->radio->ops;
        guard->ops = *devices->radio->ops;
        guard->ops.receive = receive;
        devices->radio->ops = &guard->ops;
    }
    const bool one_queue = timed_arrays == BR_ENDS && br_radio_is_shared(radio);
    for (br_end end = BR_ENDS; end--;) { /* the transmitter's amplifiers come on last */
        br_array_wiring wiring = buses ? buses[end] : (br_array_wiring){0};
        wiring.radio = devices->radio;
        wiring.watchdog = guard ? guard->watchdog : NULL;
        wiring.pin_queue = devices->radio->info.pin_queue / (one_queue ? BR_ENDS : 1);
        if (hardware->arrays[end].driver &&
            br_array_open(&hardware->arrays[end], &wiring, &devices->arrays[end], key, err))
            return br_blame_section(br_array_keys[end], key, err);
    }
    return BR_OK;
}

/* A bring-up may have switched on any of the arrays, and closing reaches only those that opened. */
static void undo_bring_up(const br_hardware *hardware, const br_devices *devices,
                          const br_monitor *monitor)
{
    if (hardware->radio.rehearse ||
        !(hardware->arrays[BR_TX].bring_up.count || hardware->arrays[BR_RX].bring_up.count))
        return;
    for (br_end end = 0; end < BR_ENDS; end++) {
        const br_array_config *config = &hardware->arrays[end];
        br_error cause;
        if (config->driver && !devices->arrays[end] &&
            br_array_switch_off(config, &(br_array_wiring){0}, BR_OFF_BY_BUS, &cause))
            br_note(monitor, "after the bring-up, the amplifiers of %s may STILL BE ON: %s",
                    br_array_keys[end], cause.message);
    }
}

br_status br_hardware_open(const br_hardware *hardware, const br_array_wiring *buses,
                           const br_monitor *monitor, br_devices *devices, br_rig_guard **guard,
                           br_faulty_key *key, br_error *err)
{
    *devices = (br_devices){0};
    *guard = NULL;
    if (needs_watchdog(hardware) && create_guard(hardware, monitor, guard, err))
        return err->status;
    const br_status status = open_devices(hardware, buses, monitor, devices, *guard, key, err);
    if (status)
        undo_bring_up(hardware, devices, monitor);
    return status;
}

/* An array may need the radio's pins to switch off. */
void br_hardware_close(const br_devices *devices, br_rig_guard *guard)
{
    unsigned char left_on = 0;
    for (br_end end = 0; end < BR_ENDS; end++) {
        br_array *array = devices->arrays[end];
        if (array && array->ops->switch_off && array->ops->switch_off(array, &(br_error){0}))
            left_on |= (unsigned char)(1u << end);
        if (array && array->ops->close)
            array->ops->close(array);
    }
    if (devices->radio && devices->radio->ops->close)
        devices->radio->ops->close(devices->radio);
    if (!guard)
        return;
    br_watchdog_dismiss(guard->watchdog, left_on);
    if (guard->amplified_rigs)
        --*guard->amplified_rigs;
    br_arena_free(&guard->arena);
}
