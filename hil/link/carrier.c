/* Follows the carrier offset. Sync slots track it on every kind of array, the preamble finds it
 * after a jump, and each payload takes out what is left. */
#include "hil/link/internal.h"

#define SURE 3.0         /* deviations */
#define SYNC_TRUST 0.5   /* phase noise makes a single sync err by some kHz */
#define SEARCHES 4       /* that confirm a jump */
#define STEADY_JUMP 5.0  /* times their scatter */
#define LEAST_TURN 0.003 /* over a slot's FFT; a smaller offset does a slot no harm */
#define JUMP_TURN 0.07   /* over a slot; five slots between references alias at 0.1 */

/* In cycles a sample. */
static double least_jump(const br_link *self)
{
    return JUMP_TURN / (double)br_symbol_length(self->config.sounding);
}

static bool exceeds(br_prefix_offset found, double limit)
{
    return fabs(found.offset) > fmax(limit, SURE * found.deviation);
}

/* Gives the Hz by which the offset is wrong. Phase noise can fake a jump, but not the same one
 * several times. */
static br_status search(br_link *self, double *change, bool *jumped, br_usage *usage, br_error *err)
{
    const double least = least_jump(self) * self->devices.radio->info.sample_rate;
    br_tally changes = {0};
    for (int i = 0; i == 0 || (i < SEARCHES && fabs(changes.mean) > least); i++)
        if (br_link_search_offset(self, &changes, usage, err))
            return err->status;
    const double scatter =
        changes.count > 1 ? sqrt(changes.squares / (double)(changes.count - 1)) : 0;
    *change = changes.mean;
    *jumped = fabs(*change) > fmax(least, STEADY_JUMP * scatter);
    return BR_OK;
}

br_status br_link_follow_carrier(br_link *link, bool *jumped, br_usage *usage, br_error *err)
{
    const double rate = link->devices.radio->info.sample_rate;
    const br_prefix_offset found = br_prefixes_offset(link->slot_prefixes);
    double change = 0;
    if (!link->follows_clocks || link->holds_carrier)
        return BR_OK;
    if (found.aliased || exceeds(found, least_jump(link) / 2)) {
        bool far = false;
        if (search(link, &change, &far, usage, err))
            return err->status;
        /* A signal with no offset is what cancelling leaves of the leak. */
        if (br_leak_power(&link->state.leak) > 0 && far &&
            fabs(link->state.carrier_offset + change) < least_jump(link) * rate / 2) {
            /* Or it is the air's, and has then spoiled the leak's last measurement. */
            if (link->unfollowed.leak_time)
                br_link_take_leak(link, &link->unfollowed);
            usage->faults |= BR_FAULT_NO_SYNC;
            return BR_OK;
        }
        *jumped = far;
        link->jumps += *jumped;
    } else if (exceeds(found, LEAST_TURN / (double)link->config.sounding.fft)) {
        change = SYNC_TRUST * found.offset * rate;
    }
    link->state.carrier_offset += change;
    return BR_OK;
}

bool br_link_align_payload(br_link *link, br_burst *burst, br_usage *usage)
{
    if (!link->follows_clocks || burst->faults)
        return true;
    br_prefixes_reset(link->payload_prefixes);
    br_prefixes_add(link->payload_prefixes, burst->arrived, burst->samples);
    const br_prefix_offset found = br_prefixes_offset(link->payload_prefixes);
    if (found.aliased || fabs(found.offset) > least_jump(link) + SURE * found.deviation) {
        link->jumps++;
        burst->faults |= BR_FAULT_CARRIER_JUMP;
        usage->faults |= BR_FAULT_CARRIER_JUMP;
    } else if (exceeds(found, 0)) {
        br_correct(&(br_front_end){.offset = found.offset}, burst->arrived, burst->samples);
    }
    if (link->skew != 0)
        br_retime(&link->payload_symbols, link->skew, burst->arrived, burst->samples);
    return isfinite(found.deviation);
}
