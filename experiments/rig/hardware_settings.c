#include "experiments/rig/hardware_settings.h"

#include <string.h>

#include "config/saved.h"
#include "config/settings.h"
#include "config/value.h"
#include "radio/array/driver.h"
#include "radio/drivers.h"

#define KEY_BYTES 96

/* A driver's keys are found by name, since another driver may have declared the same key first. */
static br_status read_own_keys(br_job *job, const char *prefix, const br_section *keys, char *own,
                               br_error *err)
{
    for (size_t i = 0; i < keys->count; i++) {
        const br_field *field = &keys->fields[i];
        char *member = own + field->member.offset, key[KEY_BYTES];
        snprintf(key, sizeof key, "%s.%s", prefix, field->key);
        const br_setting *listed = br_settings_find(job->settings, key);
        if (!listed) { /* a record, whose own keys are listed */
            if (read_own_keys(job, key, field->section, member, err))
                return err->status;
            continue;
        }
        br_setting setting = *listed;
        br_yaml *node;
        setting.field = field;
        job->used[listed - job->settings->all] = true;
        if (br_setting_node(job->settings, &setting, job->name, &job->arena, &node, err) ||
            (node && br_value_read(field, key, node, NULL, &job->arena, member, err)))
            return err->status;
    }
    return BR_OK;
}

/* NULL if the arena fails. */
static char *copy_defaults(br_arena *arena, const br_section *keys, const void *defaults)
{
    char *own = br_arena_alloc(arena, 1, br_max_size(keys->size, 1));
    if (own && defaults)
        memcpy(own, defaults, keys->size);
    return own;
}

br_status br_radio_settings_read(br_job *job, br_radio_config *radio, br_error *err)
{
    *radio = (br_radio_config){.carrier = NAN, .intermediate = NAN, .max_tx_gain = INFINITY};
    if (br_job_read(job, "radio", &br_radio_section, radio, err))
        return err->status;
    const br_radio_driver *driver = radio->driver = br_radio_driver_named(radio->name);
    if (!driver)
        return BR_OK;
    radio->own = copy_defaults(&job->arena, &driver->keys, driver->defaults);
    if (!radio->own)
        return br_arena_check(&job->arena, err);
    return read_own_keys(job, "radio", &driver->keys, radio->own, err);
}

br_status br_array_settings_read(br_job *job, br_end end, br_array_config *array, br_error *err)
{
    *array = br_array_defaults(NULL, end);
    array->geometry.spacing = job->common.array.spacing;
    if (br_job_read(job, br_array_keys[end], &br_array_section, array, err))
        return err->status;
    const br_array_class *driver = array->driver = br_array_class_named(array->name);
    if (!driver)
        return BR_OK;
    char *own = copy_defaults(&job->arena, &driver->keys, driver->defaults);
    if (!own)
        return br_arena_check(&job->arena, err);
    array->own = own;
    return read_own_keys(job, br_array_keys[end], &driver->keys, own, err);
}

br_status br_hardware_blame(const br_job *job, const br_faulty_key *key, br_error *err)
{
    if (!key->name)
        return key->section ? br_error_prefix(err, "%s", key->section) : err->status;
    char whole[KEY_BYTES];
    snprintf(whole, sizeof whole, "%s.%s.%s", key->section, key->chain ? key->chain : "",
             key->name);
    if (!br_settings_find(job->settings, whole))
        snprintf(whole, sizeof whole, "%s.%s",
                 strcmp(key->name, "max_tx_gain") ? key->section : "link", key->name);
    return br_job_blame(job, whole, err);
}

/* Keys that no driver will read are a mistake, which would otherwise give the twin's results in
 * place of the rig's, or leave an array out. The twin reads only an array's layout. */
static br_status refuse_all_keys(const br_job *job, const char *section, bool on_twin,
                                 br_error *err)
{
    for (size_t i = 0; i < job->settings->count; i++) {
        const br_setting *setting = &job->settings->all[i];
        const char *key = setting->field->key;
        const bool chooses_twin =
            setting->mount->section == &br_radio_section && setting->field->fallback;
        if (!setting->node || chooses_twin || strcmp(setting->mount->prefix, section) != 0 ||
            (on_twin && (!strcmp(key, "shape") || !strcmp(key, "spacing"))))
            continue;
        br_error_set(
            err, BR_INPUT, "%s",
            on_twin ? "needs radio.driver: usrp; --rehearse then runs the real drivers on the twin"
                    : "the array has no driver");
        return br_job_blame(job, setting->key, err);
    }
    return BR_OK;
}

/* True if the value is what the array driver that declares the key would take anyway. */
static bool restates_default(br_job *job, const br_setting *setting)
{
    for (const char *const *name = br_array_driver_names; *name; name++) {
        const br_array_class *driver = br_array_class_named(*name);
        for (size_t i = 0; i < driver->keys.count; i++) {
            if (setting->field != &driver->keys.fields[i])
                continue;
            char *before = copy_defaults(&job->arena, &driver->keys, driver->defaults);
            char *after = copy_defaults(&job->arena, &driver->keys, driver->defaults);
            return before && after &&
                   !br_value_read(setting->field, setting->key, setting->node, NULL, &job->arena,
                                  after + setting->offset, &(br_error){0}) &&
                   !memcmp(before, after, driver->keys.size);
        }
    }
    return false;
}

/* Call after the chosen driver's keys have been read. */
static br_status refuse_other_drivers_keys(br_job *job, const char *section, const char *driver,
                                           br_error *err)
{
    for (size_t i = 0; i < job->settings->count; i++) {
        const br_setting *setting = &job->settings->all[i];
        if (job->used[i] || !setting->node || strcmp(setting->mount->prefix, section) != 0 ||
            restates_default(job, setting))
            continue;
        if (setting->field->only_for)
            br_error_set(err, BR_INPUT, "only for %s", setting->field->only_for);
        else
            br_error_set(err, BR_INPUT, "not used with the driver %s", driver);
        return br_job_blame(job, setting->key, err);
    }
    return BR_OK;
}

static br_status refuse_unread_keys(br_job *job, const br_hardware *hardware, br_error *err)
{
    const bool on_twin = !hardware->radio.driver;
    for (br_end end = 0; end < BR_ENDS; end++) {
        const char *driver = hardware->arrays[end].name;
        if (on_twin || !driver ? refuse_all_keys(job, br_array_keys[end], on_twin, err)
                               : refuse_other_drivers_keys(job, br_array_keys[end], driver, err))
            return err->status;
    }
    if (on_twin && hardware->radio.rehearse) {
        br_error_set(err, BR_INPUT, "needs a rig to rehearse, with radio.driver: usrp");
        return br_job_blame(job, "radio.rehearse", err);
    }
    if (hardware->radio.driver == &br_no_radio_driver) /* a whole rig's file may serve as it is */
        return BR_OK;
    return on_twin ? refuse_all_keys(job, "radio", true, err)
                   : refuse_other_drivers_keys(job, "radio", hardware->radio.name, err);
}

static br_status check_sharing(const br_hardware *hardware, uint32_t common_pins,
                               br_faulty_key *key, br_error *err)
{
    const char *tx = hardware->arrays[BR_TX].bus, *rx = hardware->arrays[BR_RX].bus;
    if (common_pins && br_radio_is_shared(&hardware->radio))
        return br_fail_key(key, "pins", err, BR_INPUT, "pin %d also serves tx_array",
                           __builtin_ctz(common_pins));
    /* Arrays on a USRP's pins, or chips of one IIO board, are told apart in other ways. */
    if (tx && rx && !strcmp(tx, rx) && strcmp(tx, "usrp") != 0 &&
        !hardware->arrays[BR_RX].devices.count)
        return br_fail_key(key, "bus", err, BR_INPUT,
                           "%s also serves tx_array; one array cannot be at both ends", rx);
    return BR_OK;
}

/* One of two hosts opens only its own end's devices, so both may be given the same file. */
static br_status keep_own_end(br_hardware *hardware, br_faulty_key *key, br_error *err)
{
    const br_end other = hardware->hosts.role == BR_TX ? BR_RX : BR_TX;
    if (hardware->radio.rehearse)
        return br_fail_key(key, "rehearse", err, BR_INPUT,
                           "two hosts rehearse on the plain twin, with no YAML file");
    hardware->radio.unused[other] = true;
    hardware->arrays[other] = br_array_defaults(NULL, other);
    return BR_OK;
}

/* With no radio there are no timed steps. An array that needs the radio's pins for more than that
 * cannot be steered. */
static br_status check_without_pins(br_array_config *array, br_faulty_key *key, br_error *err)
{
    if (br_array_steps(array) && array->driver->family != BR_BUS_NONE)
        array->pins = (br_sizes){0};
    const char *needs = br_array_spi_pins(array).count   ? "bus"
                        : array->enable_pin != BR_UNSET  ? "enable_pin"
                        : br_array_own_pins(array).count ? "driver"
                                                         : NULL;
    if (needs)
        return br_fail_key(key, needs, err, BR_INPUT,
                           "needs a USRP's pins, but the rig has no radio");
    return BR_OK;
}

/* Touches no device. Notes which ends use pins and, on one of two hosts, drops the other's end. */
static br_status check(br_hardware *hardware, br_faulty_key *key, br_error *err)
{
    br_radio_config *radio = &hardware->radio;
    const bool two_hosts = hardware->hosts.role != BR_ENDS;
    uint32_t pins[BR_ENDS] = {0};
    for (br_end end = 0; end < BR_ENDS; end++) {
        br_array_config *array = &hardware->arrays[end];
        if (array->driver &&
            (br_array_check(array, &pins[end], key, err) ||
             (radio->driver == &br_no_radio_driver && check_without_pins(array, key, err))))
            return br_blame_section(br_array_keys[end], key, err);
        radio->uses_pins[end] = pins[end] != 0;
    }
    if ((two_hosts && keep_own_end(hardware, key, err)) ||
        (radio->driver->check && radio->driver->check(radio, key, err)))
        return br_blame_section("radio", key, err);
    if (two_hosts)
        return BR_OK;
    if (!hardware->arrays[BR_TX].driver && !hardware->arrays[BR_RX].driver)
        return br_fail(err, BR_INPUT,
                       "the rig has no array: set tx_array.driver or rx_array.driver");
    if (check_sharing(hardware, pins[BR_TX] & pins[BR_RX], key, err))
        return br_blame_section(br_array_keys[BR_RX], key, err);
    return BR_OK;
}

static br_status refuse_saved_programs(const br_job *job, br_error *err)
{
    static const char *const keys[] = {"tx_array.bring_up", "tx_array.command",
                                       "tx_array.on_crash", "rx_array.bring_up",
                                       "rx_array.command",  "rx_array.on_crash"};
    for (size_t i = 0; i < BR_COUNT(keys); i++)
        if (br_saved_refuse_program(job->settings, keys[i], err))
            return err->status;
    return BR_OK;
}

br_status br_hardware_read(br_job *job, const br_link_config *link, br_hardware *hardware,
                           br_error *err)
{
    br_faulty_key key = {0};
    hardware->amplified_rigs = job->settings->amplified_rigs;
    if (br_job_read(job, "hosts", &br_hosts_section, &hardware->hosts, err) ||
        br_radio_settings_read(job, &hardware->radio, err) ||
        br_array_settings_read(job, BR_TX, &hardware->arrays[BR_TX], err) ||
        br_array_settings_read(job, BR_RX, &hardware->arrays[BR_RX], err) ||
        refuse_unread_keys(job, hardware, err))
        return err->status;
    hardware->radio.max_tx_gain = link->max_tx_gain_db;
    if (hardware->radio.driver && check(hardware, &key, err))
        return br_hardware_blame(job, &key, err);
    return hardware->radio.rehearse ? BR_OK : refuse_saved_programs(job, err);
}
