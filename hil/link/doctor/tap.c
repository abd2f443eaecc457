#include "hil/link/doctor/tap.h"

#include "base/owner.h"
#include "base/vector.h"
#include "dsp/frame/correction.h"

static br_status now(br_radio *radio, br_ticks *time, br_error *err)
{
    br_radio *inner = BR_OWNER(br_tap, radio, radio)->inner;
    return inner->ops->now(inner, time, err);
}

static br_status set_gain(br_radio *radio, br_end end, double db, double *actual, br_error *err)
{
    br_radio *inner = BR_OWNER(br_tap, radio, radio)->inner;
    return inner->ops->set_gain(inner, end, db, actual, err);
}

static br_status listen(br_radio *radio, br_ticks at, size_t count, br_error *err)
{
    br_radio *inner = BR_OWNER(br_tap, radio, radio)->inner;
    return inner->ops->listen(inner, at, count, err);
}

static br_status send(br_radio *radio, br_ticks at, const br_cf *const samples[], size_t count,
                      br_error *err)
{
    br_tap *self = BR_OWNER(br_tap, radio, radio);
    if (!self->invert[BR_TX])
        return self->inner->ops->send(self->inner, at, samples, count, err);
    br_conjugate(self->inverted, samples[0], count);
    return self->inner->ops->send(self->inner, at, (const br_cf *[]){self->inverted}, count, err);
}

static br_status receive(br_radio *radio, br_cf *const samples[], size_t count, unsigned *faults,
                         br_error *err)
{
    br_tap *self = BR_OWNER(br_tap, radio, radio);
    if (self->inner->ops->receive(self->inner, samples, count, faults, err))
        return err->status;
    radio->info = self->inner->info;
    for (size_t chain = 0; chain < radio->info.chains[BR_RX]; chain++) {
        if (self->invert[BR_RX])
            br_conjugate(samples[chain], samples[chain], count);
        self->peak = fmaxf(self->peak, br_largest_part(samples[chain], count));
    }
    self->captures++;
    br_count_faults(*faults, self->faults);
    return BR_OK;
}

br_status br_tap_init(br_tap *tap, br_radio *inner, br_arena *arena, br_error *err)
{
    static const br_radio_ops ops = {
        .now = now, .set_gain = set_gain, .listen = listen, .send = send, .receive = receive};
    *tap = (br_tap){.radio = {&ops, inner->info},
                    .inner = inner,
                    .inverted = BR_NEW(arena, br_cf, inner->info.max_burst)};
    return br_arena_check(arena, err);
}

size_t br_tap_count(const br_tap *tap, unsigned faults)
{
    size_t count = 0;
    for (unsigned kind = 0; kind < BR_FAULT_KINDS; kind++)
        count += faults >> kind & 1 ? tap->faults[kind] : 0;
    return count;
}
