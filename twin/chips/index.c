/* Arrays that only choose among their vendor's beams: by a number on pins, or as TMYTEK's BBox does
 * in its fast steering mode. */
#include "twin/chips/model.h"

#define MAX_INDEX_PINS 12

typedef struct {
    const br_cf *book; /* [beams][ports] */
    size_t beams, beam;
    bool on;

    /* The BBox's shift register, and whether a gain has been chosen. */
    unsigned word, bits;
    bool has_gain;
} stored;

static br_status fill(br_chips *chips, size_t most, br_error *err)
{
    stored *self = chips->state;
    self->beams = chips->config.beams ? br_min_size(chips->config.beams, most) : most;
    self->book = br_chips_stored_beams(chips, self->beams);
    return br_arena_check(&chips->arena, err);
}

static br_cf setting(br_chips *chips, size_t port)
{
    const stored *self = chips->state;
    return self->on && self->beam < self->beams ? self->book[self->beam * chips->ports + port] : 0;
}

static br_status power_up_index(br_chips *chips, br_error *err)
{
    if (chips->config.pins.count > MAX_INDEX_PINS)
        return br_fail(err, BR_INPUT, "the twin takes a beam's number on at most %d pins",
                       MAX_INDEX_PINS);
    ((stored *)chips->state)->on = true;
    return fill(chips, (size_t)1 << chips->config.pins.count, err);
}

static void index_pins(br_chips *chips, uint32_t before, uint32_t after)
{
    (void)before;
    ((stored *)chips->state)->beam = after;
}

const br_chip_model br_index_model = {.name = "beam index",
                                      .ports = 1,
                                      .size = sizeof(stored),
                                      .power_up = power_up_index,
                                      .pins = index_pins,
                                      .setting = setting};

enum { CLK = 1, PDI = 2, SDI = 4, CSB = 8, LDB = 16, TX_EN = 32, RX_EN = 64 };
enum { WORD_BITS = 13, BEAM_BITS = 6 };

static br_status power_up_bbox(br_chips *chips, br_error *err)
{
    ((stored *)chips->state)->beam = SIZE_MAX;
    return fill(chips, 1 << BEAM_BITS, err);
}

/* A word is a register's number, then a beam's from 0. */
static void latch(stored *self, br_end end)
{
    const unsigned target = self->word >> BEAM_BITS;
    if (target == (end == BR_TX ? 0x58 : 0x54))
        self->has_gain = true;
    if (target == (end == BR_TX ? 0x78 : 0x70))
        self->beam = self->word % (1 << BEAM_BITS);
}

static void bbox_pins(br_chips *chips, uint32_t before, uint32_t after)
{
    stored *self = chips->state;
    const br_end end = chips->config.end;
    if (before & ~after & CSB)
        self->word = self->bits = 0;
    if (after & ~before & CLK && !(after & (CSB | SDI))) {
        self->word = self->word << 1 | !!(after & PDI);
        self->bits++;
    }
    if (before & ~after & LDB && after & CSB && self->bits == WORD_BITS)
        latch(self, end);
    self->on = self->has_gain && (after & (TX_EN | RX_EN)) == (end == BR_TX ? TX_EN : RX_EN);
}

const br_chip_model br_bbox_model = {.name = "BBox",
                                     .ports = 1,
                                     .size = sizeof(stored),
                                     .power_up = power_up_bbox,
                                     .pins = bbox_pins,
                                     .setting = setting};
