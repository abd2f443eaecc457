/* The front that every array driver shares. It checks the caller's arguments, maps elements to
 * ports, drops steps that change nothing, and owns the bus. */
#include "base/clock.h"
#include "base/rng_core.h"
#include "radio/array/bus.h"
#include "radio/module.h"

/* A shorter settling time has passed before any radio can start a burst. */
#define SETTLING_WORTH_A_WAIT 20e-6 /* s */

typedef struct {
    br_arena arena;
    br_array array;
    br_array_ops ops;
    br_array *driver;
    br_spi *spi;       /* if owned */
    br_stream *stream; /* if owned */
    br_pins enable;    /* none until it is raised */
    bool told_off;     /* switch_off() has been tried */
    const br_watchdog *watchdog;
    br_faulty_key faulty_key; /* the driver's pins keep a pointer to it */
    br_ticks pulse;
    size_t *element_of; /* [elements] by port */
    br_code *codes;     /* [elements] by port */
    bool *loaded;       /* [rows] */

    size_t prepared; /* entries of the sequence that waits for schedule(), or 0 */
    size_t changes;  /* those that differ from the one before */
    size_t *entries; /* [max_steps] where each change is in the sequence */
    size_t *rows;    /* [max_steps] of each change */
    br_ticks *times; /* [max_steps] of each change */
} front;

static br_status check_row(const front *self, size_t row, bool must_be_loaded, br_error *err)
{
    const br_array_info *info = &self->array.info;
    if (row >= info->rows)
        return br_fail(err, BR_INPUT, "%s: no beam %zu; they count from 0 to %zu", info->model, row,
                       info->rows - 1);
    if (must_be_loaded && !info->index_only && !self->loaded[row])
        return br_fail(err, BR_INPUT, "%s: row %zu has not been loaded", info->model, row);
    return BR_OK;
}

/* The watchdog uses the bus while this process is stopped, and may take a reply that was ours. */
static br_status explained(const front *self, br_status status, br_error *err)
{
    return status && br_watchdog_check(self->watchdog, err) ? err->status : status;
}

static br_status load(br_array *array, size_t row, const br_code *codes, br_error *err)
{
    front *self = BR_OWNER(front, array, array);
    const br_array_info *info = &array->info;
    if (check_row(self, row, false, err))
        return err->status;
    for (size_t port = 0; port < br_elements(info->geometry); port++) {
        const br_code code = self->codes[port] = codes[self->element_of[port]];
        if (code >= info->states && !(code == BR_CODE_OFF && info->can_mute))
            return br_fail(err, BR_INPUT, "%s: element %zu has no code %u", info->model,
                           self->element_of[port], code);
    }
    const br_status status = self->driver->ops->load(self->driver, row, self->codes, err);
    self->loaded[row] = status == BR_OK;
    return explained(self, status, err);
}

static br_status settled(const front *self, br_status status, br_error *err)
{
    if (!status && self->array.info.settling > SETTLING_WORTH_A_WAIT)
        br_sleep(self->array.info.settling);
    return explained(self, status, err);
}

static br_status select_row(br_array *array, size_t row, br_error *err)
{
    front *self = BR_OWNER(front, array, array);
    self->prepared = 0;
    if (check_row(self, row, true, err))
        return err->status;
    return settled(self, self->driver->ops->select(self->driver, row, err), err);
}

static br_status prepare(br_array *array, const size_t *rows, size_t count, br_error *err)
{
    front *self = BR_OWNER(front, array, array);
    self->prepared = self->changes = 0;
    if (!count || count > array->info.max_steps)
        return br_fail(err, BR_INPUT, "%s: %zu steps, but a burst holds 1 to %zu",
                       array->info.model, count, array->info.max_steps);
    for (size_t i = 0; i < count; i++) {
        if (check_row(self, rows[i], true, err))
            return err->status;
        if (i && rows[i] == rows[i - 1])
            continue;
        self->entries[self->changes] = i;
        self->rows[self->changes++] = rows[i];
    }
    br_array *driver = self->driver;
    if (settled(self,
                self->changes == 1 ? driver->ops->select(driver, rows[0], err)
                                   : driver->ops->prepare(driver, self->rows, self->changes, err),
                err))
        return err->status;
    self->prepared = count;
    return BR_OK;
}

static br_status schedule(br_array *array, const br_ticks *at, size_t count, br_error *err)
{
    front *self = BR_OWNER(front, array, array);
    if (!count || count != self->prepared)
        return br_fail(err, BR_INPUT, "%s: %zu steps are scheduled, but %zu are prepared",
                       array->info.model, count, self->prepared);
    self->prepared = 0;
    for (size_t i = 0; i < self->changes; i++) {
        self->times[i] = at[self->entries[i]];
        if (i && self->times[i] <= self->times[i - 1] + self->pulse)
            return br_fail(err, BR_INPUT, "%s: steps must be more than one pulse_width apart",
                           array->info.model);
    }
    return self->changes == 1
               ? BR_OK
               : self->driver->ops->schedule(self->driver, self->times, self->changes, err);
}

static br_status expect(br_array *array, const size_t *rows, size_t count, br_error *err)
{
    front *self = BR_OWNER(front, array, array);
    self->prepared = 0;
    for (size_t i = 0; i < count; i++)
        if (check_row(self, rows[i], true, err))
            return err->status;
    return count ? self->driver->ops->expect(self->driver, rows, count, err) : BR_OK;
}

static void gather_loads(br_array *array)
{
    br_array *driver = BR_OWNER(front, array, array)->driver;
    driver->ops->gather_loads(driver);
}

static void post_writes(br_array *array)
{
    br_array *driver = BR_OWNER(front, array, array)->driver;
    driver->ops->post_writes(driver);
}

static br_status complete(br_array *array, bool *posted, br_error *err)
{
    const front *self = BR_OWNER(front, array, array);
    return explained(self, self->driver->ops->complete(self->driver, posted, err), err);
}

static br_status health(br_array *array, br_health *list, br_error *err)
{
    br_array *driver = BR_OWNER(front, array, array)->driver;
    return driver->ops->health(driver, list, err);
}

/* Tries both the pin and the driver, whatever becomes of the other. */
static br_status switch_off(br_array *array, br_error *err)
{
    front *self = BR_OWNER(front, array, array);
    br_array *driver = self->driver;
    self->told_off = true;
    bool failed = self->enable.count && br_pins_write(&self->enable, BR_AT_ONCE, 0, 1, err);
    failed |= driver && driver->ops->switch_off && driver->ops->switch_off(driver, err);
    return failed ? err->status : BR_OK;
}

static void close_array(br_array *array)
{
    front *self = BR_OWNER(front, array, array);
    if (!self->told_off)
        switch_off(array, &(br_error){0});
    if (self->driver && self->driver->ops->close)
        self->driver->ops->close(self->driver);
    if (self->spi)
        self->spi->ops->close(self->spi);
    br_stream_close(self->stream);
    br_arena_free(&self->arena);
}

static br_pins tied(br_pins pins, const br_array_config *config, const br_array_wiring *wiring,
                    br_faulty_key *key)
{
    pins.faulty_key = key;
    pins.radio = wiring->radio;
    pins.end = config->end;
    if (pins.radio && br_array_steps(config)) {
        pins.queue = wiring->pin_queue;
        pins.pulse =
            (br_ticks)fmax(1, ceil(config->pulse_width * pins.radio->info.sample_rate - 1e-6));
    }
    return pins;
}

static br_status open_driver(front *self, const br_array_config *config,
                             const br_array_wiring *wiring, bool off_only, br_error *err)
{
    const br_pins spi_pins = tied(br_array_spi_pins(config), config, wiring, &self->faulty_key);
    if (!wiring->spi && !wiring->stream &&
        br_bus_open(config, &spi_pins, &self->arena, &self->spi, &self->stream, err))
        return err->status;
    const bool on_iio = config->driver->family == BR_BUS_IIO;
    char uri[1024] = "";
    if (on_iio && br_bus_iio_address(config, uri, sizeof uri, err))
        return err->status;
    const br_array_parts parts = {
        .arena = &self->arena,
        .config = config,
        .info = {.end = config->end,
                 .geometry = br_array_geometry(config),
                 .settling = config->settling},
        .spi = wiring->spi ? wiring->spi : self->spi,
        .stream = wiring->stream ? wiring->stream : self->stream,
        .uri = uri,
        .pins = tied(br_array_own_pins(config), config, wiring, &self->faulty_key),
        .carrier = wiring->radio ? wiring->radio->info.carrier : 0,
        .off_only = off_only,
        .faulty_key = &self->faulty_key,
    };
    const void *opener = &config->driver->open;
    const char *module = config->driver->module;
    if (module && br_module_find(module, "br_array_module", &opener, err))
        return err->status;
    self->pulse = parts.pins.pulse;
    return (*(br_array_opener *const *)opener)(&parts, &self->driver, err);
}

static br_status enable(front *self, const br_array_config *config, const br_array_wiring *wiring,
                        br_error *err)
{
    self->enable = tied(br_array_enable_pin(config), config, wiring, &self->faulty_key);
    return self->enable.count ? br_pins_write(&self->enable, BR_AT_ONCE, 1, 1, err) : BR_OK;
}

/* What a calibration depends on, beyond the unit itself. */
static void name_settings(const br_array_config *config, br_array_info *info)
{
    if (config->gain != BR_UNSET)
        snprintf(info->gain, sizeof info->gain, "%zu", config->gain);
    uint32_t moved = 0; /* a hash of the ports that feed another element than their own */
    for (size_t port = 0; port < config->element_map.count; port++)
        moved += (uint32_t)(br_rng_bits_at(port, config->element_map.items[port]) -
                            br_rng_bits_at(port, port));
    if (moved || config->conjugate)
        snprintf(info->wiring, sizeof info->wiring, "map %08x%s", moved,
                 config->conjugate ? ", conjugate" : "");
}

static br_status describe(front *self, const br_array_config *config, br_error *err)
{
    br_array_info *info = &self->array.info;
    *info = self->driver->info;
    info->index_only = !info->states;
    if (info->max_steps < 2)
        info->max_steps = 0;
    if (config->serial)
        snprintf(info->serial, sizeof info->serial, "%s", config->serial);
    name_settings(config, info);
    const bool posts = self->driver->ops->post_writes && info->settling <= SETTLING_WORTH_A_WAIT;
    self->ops = (br_array_ops){
        .load = info->index_only ? NULL : load,
        .select = select_row,
        .prepare = info->max_steps ? prepare : NULL,
        .schedule = info->max_steps ? schedule : NULL,
        .switch_off = switch_off,
        .close = close_array,
        .health = config->read_back && self->driver->ops->health ? health : NULL,
        .expect = info->max_steps && self->driver->ops->expect ? expect : NULL,
        .gather_loads = self->driver->ops->gather_loads ? gather_loads : NULL,
        .post_writes = posts ? post_writes : NULL,
        .complete = posts ? complete : NULL,
    };
    self->array.ops = &self->ops;

    const size_t elements = br_elements(info->geometry);
    br_cf *conjugated = BR_NEW(&self->arena, br_cf, info->states);
    self->element_of = BR_NEW(&self->arena, size_t, elements);
    self->codes = BR_NEW(&self->arena, br_code, elements);
    self->loaded = BR_NEW(&self->arena, bool, info->rows);
    self->entries = BR_NEW(&self->arena, size_t, info->max_steps);
    self->rows = BR_NEW(&self->arena, size_t, info->max_steps);
    self->times = BR_NEW(&self->arena, br_ticks, info->max_steps);
    if (br_arena_check(&self->arena, err))
        return err->status;
    for (size_t port = 0; port < elements; port++)
        self->element_of[port] = config->element_map.count ? config->element_map.items[port] : port;
    for (size_t code = 0; code < info->states; code++)
        conjugated[code] = conjf(info->nominal[code]);
    if (config->conjugate && info->states)
        info->nominal = conjugated;
    return BR_OK;
}

br_status br_array_open(const br_array_config *config, const br_array_wiring *wiring,
                        br_array **out, br_faulty_key *key, br_error *err)
{
    uint32_t pins;
    if (br_array_check(config, &pins, key, err))
        return err->status;
    if (pins && !(wiring->radio && wiring->radio->ops->write_pins))
        return br_fail_key(key, "pins", err, BR_INPUT, "the radio has none");
    front *self = br_arena_object(sizeof *self, err);
    if (!self)
        return err->status;
    self->watchdog = wiring->watchdog;
    if (open_driver(self, config, wiring, false, err) || enable(self, config, wiring, err) ||
        describe(self, config, err)) {
        if (self->faulty_key.name)
            br_blame_key(key, self->faulty_key.name, err);
        close_array(&self->array);
        return err->status;
    }
    *out = &self->array;
    return BR_OK;
}

static bool driver_goes_off(const br_array_config *config, br_off_way way)
{
    if (config->driver->passive)
        return false;
    const bool on_pins =
        (config->driver->family == BR_BUS_NONE && br_array_own_pins(config).count) ||
        br_array_spi_pins(config).count;
    return on_pins == (way == BR_OFF_BY_PINS);
}

bool br_array_goes_off(const br_array_config *config, br_off_way way)
{
    return driver_goes_off(config, way) ||
           (way == BR_OFF_BY_PINS && config->enable_pin != BR_UNSET);
}

br_status br_array_switch_off(const br_array_config *config, const br_array_wiring *wiring,
                              br_off_way way, br_error *err)
{
    const br_pins pin = tied(br_array_enable_pin(config), config, wiring, NULL);
    if (way == BR_OFF_BY_PINS && pin.count && br_pins_write(&pin, BR_AT_ONCE, 0, 1, err))
        return err->status;
    if (!driver_goes_off(config, way))
        return BR_OK;
    front *self = br_arena_object(sizeof *self, err);
    if (!self)
        return err->status;
    const bool failed =
        open_driver(self, config, wiring, true, err) || switch_off(&self->array, err);
    close_array(&self->array); /* if opening failed, it still tries the chips that were found */
    return failed ? err->status : BR_OK;
}
