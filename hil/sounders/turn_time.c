/* How long a turn takes. The twin's clock stands still while the host computes, so that a seed
 * repeats, and the method's computing is added here. A real radio's clock runs on, but also through
 * the loop's own work before the turn, which is taken off here. */
#include "base/clock.h"
#include "hil/sounders/live.h"

static const br_radio_info *radio_of(const br_live_sounder *self)
{
    return &br_link_devices(self->link)->radio->info;
}

static double seconds(const br_live_sounder *self, br_ticks ticks)
{
    return (double)ticks / radio_of(self)->sample_rate;
}

double br_live_count_computing(const br_live_sounder *self, br_turn_state *turn)
{
    const int64_t received = br_link_measured(self->link)->received_ns;
    const bool first = turn->started_ns > received;
    if (radio_of(self)->origin != BR_ORIGIN_TWIN) {
        turn->unclocked.turn -= first ? 1e-9 * (double)(turn->started_ns - received) : 0;
        return 0;
    }
    const double computing = br_seconds_since(first ? turn->started_ns : received);
    turn->unclocked.turn += computing;
    return computing;
}

void br_live_time_probes(const br_live_sounder *self, br_turn_state *turn)
{
    br_turn *result = turn->result;
    const br_usage *usage = &turn->usage;
    result->latency =
        result->probes ? br_seconds_since(br_link_measured(self->link)->received_ns) : NAN;
    turn->unclocked.to_beam = br_live_count_computing(self, turn);
    turn->last_pilot = usage->last;
    result->sweep = turn->reassembled ? NAN : seconds(self, usage->last - usage->first);
}

void br_live_time_payload(const br_live_sounder *self, br_turn_state *turn)
{
    br_turn *result = turn->result;
    const br_usage *usage = &turn->usage;
    const br_ticks sync = self->sync.last - self->sync.first;
    result->airtime = result->time_to_beam = NAN;
    if (turn->reassembled)
        return;
    result->airtime =
        seconds(self, sync + usage->turnaround + usage->last - usage->first) + turn->unclocked.turn;
    if (result->probes)
        result->time_to_beam =
            seconds(self, turn->payloads.start - turn->last_pilot) + turn->unclocked.to_beam;
}
