/* What all chips share: their buses, and how their settings reach the antennas. */
#include <string.h>

#include "base/owner.h"
#include "twin/chips/model.h"

enum { CLOCK = 1 << 0, MOSI = 1 << 1, MISO_PIN = 2, FIRST_SELECT = 3 };

/* Each comment gives the ports of one chip, its bus, and its pins in order. */
static const struct {
    const char *name;
    const br_chip_model *model;
} models[] = {
    {"eder60", &br_eder_model},       /* 16; SPI, a select each; BF_INC, BF_RST, BF_RTN */
    {"eder28", &br_eder_model},       /* the same */
    {"adar1000", &br_adar1000_model}, /* 4; SPI, four chips a select; LOAD */
    {"adar1000-iio", &br_iiod_model}, /* 4; iiod on TCP */
    {"phaser", &br_phaser_model},     /* the same on ADI's CN0566, with mixers and synthesiser */
    {"bbox", &br_bbox_model},         /* CLK, PDI, SDI, CSB, LDB, TX_EN, RX_EN */
    {"gpio", &br_index_model},        /* the bits of a beam's number, lowest first */
    {"line", &br_line_model},         /* the line protocol on TCP; trigger */
    {"ris", &br_ris_model},           /* OpenSourceRIS's commands on TCP */
};

static const br_chip_model *model_named(const char *name)
{
    for (size_t i = 0; i < BR_COUNT(models); i++)
        if (!strcmp(models[i].name, name))
            return models[i].model;
    return NULL;
}

static br_cf as_wired(const br_chips *chips, br_cf setting)
{
    return chips->config.conjugate ? conjf(setting) : setting;
}

void br_chips_show(br_chips *chips, double time)
{
    const br_end end = chips->config.end;
    bool changed = false;
    for (size_t port = 0; port < chips->ports; port++) {
        const size_t element = chips->elements[port];
        const br_cf setting = chips->enabled ? chips->model->setting(chips, port) : 0;
        if (setting == chips->settings[element])
            continue;
        chips->settings[element] = setting;
        chips->weights[element] =
            br_device_weight(chips->lab, end, element, as_wired(chips, setting));
        changed = true;
    }
    if (changed)
        memcpy(br_device_steer(chips->lab, end, time), chips->weights,
               chips->ports * sizeof *chips->weights);
}

void br_chips_commit(br_chips *chips)
{
    br_device_use_bus(chips->lab, chips->config.end);
    br_chips_show(chips, br_device_now(chips->lab, chips->config.end));
}

br_cf *br_chips_stored_beams(br_chips *chips, size_t rows)
{
    br_cf *book = BR_NEW(&chips->arena, br_cf, (rows + 1) * chips->ports);
    for (size_t row = 0; book && row < rows; row++) {
        br_cf *by_element = book + rows * chips->ports;
        br_device_stored_beam(chips->lab, chips->config.end, row, rows, by_element);
        for (size_t port = 0; port < chips->ports; port++)
            book[row * chips->ports + port] = as_wired(chips, by_element[chips->elements[port]]);
    }
    return book;
}

/* Every chip with SPI here starts a frame with a 16-bit header. */
static uint8_t next_out(br_chips *chips, const br_spi_frame *frame)
{
    return frame->position < 2 ? 0 : chips->model->spi_out(chips, frame);
}

static void clock_in(br_chips *chips, br_spi_frame *frame, uint8_t byte)
{
    if (frame->position < 2)
        frame->header = frame->header << 8 | byte;
    else
        chips->model->spi_in(chips, frame, byte);
    frame->position++;
}

void br_chips_exchange(br_chips *chips, unsigned select, const uint8_t *out, uint8_t *in,
                       size_t count)
{
    br_spi_frame frame = {.select = select};
    for (size_t i = 0; i < count; i++) {
        const uint8_t byte = out[i];
        if (in)
            in[i] = next_out(chips, &frame);
        clock_in(chips, &frame, byte);
    }
}

static br_status transfer(br_spi *bus, unsigned select, const uint8_t *out, uint8_t *in,
                          size_t count, double timeout_s, br_error *err)
{
    (void)timeout_s, (void)err;
    br_chips *chips = BR_OWNER(br_chips, spi, bus);
    const double clock = chips->config.spi_clock;
    if (chips->mpsse)
        br_mpsse_flush(chips->mpsse, true);
    br_lab_wait(chips->lab, clock > 0 ? 8 * (double)count / clock : 0);
    br_chips_exchange(chips, select, out, in, count);
    br_chips_commit(chips);
    return BR_OK;
}

static br_status gather_write(br_spi *bus, unsigned select, const uint8_t *out, size_t count,
                              double timeout_s, br_error *err)
{
    (void)timeout_s, (void)err;
    br_mpsse_gather(BR_OWNER(br_chips, spi, bus)->mpsse, select, out, count);
    return BR_OK;
}

static br_status flush(br_spi *bus, bool wait, double timeout_s, br_error *err)
{
    (void)timeout_s, (void)err;
    br_mpsse_flush(BR_OWNER(br_chips, spi, bus)->mpsse, wait);
    return BR_OK;
}

static void leave_open(br_spi *bus)
{
    (void)bus;
}

static uint32_t gather(const br_chip_pins *pins, uint32_t levels)
{
    uint32_t word = 0;
    for (size_t k = 0; k < pins->count; k++)
        word |= (levels >> pins->numbers[k] & 1) << k;
    return word;
}

/* Mode 0: a bit is taken as the clock rises, and MISO moves on as it falls. Returns MISO. */
static bool follow_spi(br_chips *chips, uint32_t before, uint32_t after)
{
    br_spi_frame *frame = &chips->banged;
    for (unsigned pin = FIRST_SELECT; pin < chips->config.spi_pins.count; pin++)
        if ((before & ~after) >> pin & 1) {
            *frame = (br_spi_frame){.select = pin - FIRST_SELECT};
            chips->bits = chips->out = 0;
        }
    if (after >> (FIRST_SELECT + frame->select) & 1)
        return false;
    if (after & ~before & CLOCK) {
        chips->in = (uint8_t)(chips->in << 1 | !!(after & MOSI));
        if (++chips->bits % 8 == 0)
            clock_in(chips, frame, chips->in);
    } else if (before & ~after & CLOCK) {
        chips->out = (uint8_t)(chips->bits % 8 ? chips->out << 1 : next_out(chips, frame));
    }
    return chips->out >> 7;
}

static uint32_t pins_changed(br_pin_listener *listener, double time, uint32_t before,
                             uint32_t after)
{
    br_chips *chips = BR_OWNER(br_chips, listener, listener);
    const br_chip_pins *own = &chips->config.pins, *spi = &chips->config.spi_pins;
    if (chips->mpsse)
        br_mpsse_deliver(chips->mpsse, time);
    const uint32_t spi_before = gather(spi, before), spi_after = gather(spi, after);
    const bool miso = spi->count && follow_spi(chips, spi_before, spi_after);
    if (chips->model->pins)
        chips->model->pins(chips, gather(own, before), gather(own, after));
    chips->enabled = !chips->config.enable.count || gather(&chips->config.enable, after);
    const uint32_t shifting = spi->count ? 1u << spi->numbers[0] | 1u << spi->numbers[1] : 0;
    if ((before ^ after) & ~shifting) /* a frame acts as its select rises */
        br_chips_show(chips, time);
    return miso ? 1u << spi->numbers[MISO_PIN] : 0;
}

static br_status check(const br_chips_config *config, size_t ports, br_error *err)
{
    const br_chip_model *model = model_named(config->model);
    if (!model)
        return br_fail(err, BR_INPUT, "the twin has no chip model %s", config->model);
    if (ports < 2 || ports % model->ports)
        return br_fail(err, BR_INPUT, "the twin cannot make %zu elements of %s chips with %zu each",
                       ports, model->name, model->ports);
    if (config->spi_pins.count && (!model->spi_in || config->spi_pins.count <= FIRST_SELECT))
        return br_fail(err, BR_INPUT, "the twin's %s cannot take SPI on %zu pins", model->name,
                       config->spi_pins.count);
    for (size_t port = 0; config->element_map && port < ports; port++)
        if (config->element_map[port] >= ports)
            return br_fail(err, BR_INPUT, "the twin's array has no element %zu",
                           config->element_map[port]);
    return BR_OK;
}

static br_status set_up(br_chips *chips, br_error *err)
{
    const br_chip_model *model = chips->model;
    chips->state = br_arena_alloc(&chips->arena, model->per_chip ? chips->count : 1, model->size);
    chips->elements = BR_NEW(&chips->arena, size_t, chips->ports);
    chips->settings = BR_NEW(&chips->arena, br_cf, chips->ports);
    chips->weights = BR_NEW(&chips->arena, br_cf, chips->ports);
    chips->mpsse = chips->config.mpsse ? br_mpsse_new(chips) : NULL;
    if (br_arena_check(&chips->arena, err))
        return err->status;
    for (size_t port = 0; port < chips->ports; port++)
        chips->elements[port] = chips->config.element_map ? chips->config.element_map[port] : port;
    if (chips->config.end == BR_RX)
        br_device_wire_chains(chips->lab, chips->elements);
    if (model->power_up && model->power_up(chips, err))
        return err->status;
    br_device_connect(chips->lab, chips->config.end, &chips->listener);
    br_chips_commit(chips);
    return model->answer ? br_server_create(model->answer, chips, &chips->server, err) : BR_OK;
}

br_status br_chips_create(br_lab *lab, const br_chips_config *config, br_chips **out, br_error *err)
{
    static const br_spi_ops plain_ops = {transfer, leave_open, NULL, NULL},
                            mpsse_ops = {transfer, leave_open, gather_write, flush};
    const size_t ports = br_elements(br_lab_configuration(lab)->arrays[config->end].geometry);
    if (check(config, ports, err))
        return err->status;
    br_chips *chips = br_arena_object(sizeof *chips, err);
    if (!chips)
        return err->status;
    chips->lab = lab;
    chips->config = *config;
    chips->model = model_named(config->model);
    chips->ports = ports;
    chips->count = ports / chips->model->ports;
    chips->spi.ops = config->mpsse ? &mpsse_ops : &plain_ops;
    chips->listener.changed = pins_changed;
    chips->enabled = !config->enable.count;
    if (set_up(chips, err)) {
        br_chips_destroy(chips);
        return err->status;
    }
    *out = chips;
    return BR_OK;
}

void br_chips_destroy(br_chips *chips)
{
    if (!chips)
        return;
    br_server_destroy(chips->server);
    br_device_disconnect(chips->lab, chips->config.end, &chips->listener);
    br_arena_free(&chips->arena);
}

br_spi *br_chips_spi(br_chips *chips)
{
    return chips->model->spi_in && !chips->server ? &chips->spi : NULL;
}

int br_chips_port(const br_chips *chips)
{
    return chips->server ? br_server_port(chips->server) : 0;
}
