/* Which way the shifters turn. A beam whose weights are all turned by a quarter turn must arrive
 * turned by a quarter turn. This also tells at which end I and Q are swapped: undoing the swap at
 * the other end conjugates all that lies between. */
#include "hil/link/doctor/internal.h"

#include "base/vector.h"

#define TURNS 4
#define PNR_DB 30.0
#define DOMINANCE 10.0 /* in power, of one sense over the other and over noise */
#define TRIES 3

typedef enum { UNKNOWN, FORWARDS, BACKWARDS } sense;

/* The reference beam, with the array at `end` turned a further quarter in each probe. */
static br_status turn_reference(br_doctor *self, br_end end, br_beam_codes *probes, br_error *err)
{
    const br_beam_codes reference = br_link_reference(self->link);
    *probes = (br_beam_codes){.count = TURNS};
    for (br_end at = 0; at < BR_ENDS; at++) {
        if (!self->devices.arrays[at])
            continue;
        const br_array_info *array = &self->devices.arrays[at]->info;
        const size_t width = br_array_width(array);
        br_code *codes = BR_NEW(&self->arena, br_code, TURNS * width);
        if (br_arena_check(&self->arena, err))
            return err->status;
        for (size_t i = 0; i < TURNS * width; i++) {
            const size_t turn = i / width;
            codes[i] = reference.codes[at][i % width];
            if (at == end)
                codes[i] = br_nearest_state(array->nominal, array->states,
                                            array->nominal[codes[i]] *
                                                br_phasor(2 * BR_PI * (double)turn / TURNS));
        }
        probes->codes[at] = codes;
    }
    return BR_OK;
}

static br_status find_sense(br_doctor *self, br_end end, sense *found, br_error *err)
{
    br_cf values[TURNS], turns[TURNS];
    br_sounding sounding = {.pnr_db = PNR_DB, .values = values};
    br_beam_codes probes;
    for (size_t turn = 0; turn < TURNS; turn++)
        turns[turn] = br_phasor(2 * BR_PI * (double)turn / TURNS);
    for (int try = 0; try < TRIES && *found == UNKNOWN; try++) {
        br_usage usage = {0};
        if (br_link_sync(self->link, PNR_DB, &usage, err) ||
            turn_reference(self, end, &probes, err) ||
            br_link_sound(self->link, &probes, &sounding, &usage, err))
            return err->status;
        const double forwards = br_power(br_dot_conj(values, turns, TURNS));
        const double backwards = br_power(br_dot(values, turns, TURNS));
        const double least = DOMINANCE * fmax(fmin(forwards, backwards), TURNS * sounding.noise);
        if (!(usage.faults & ~(unsigned)BR_FAULT_CLIPPED) && fmax(forwards, backwards) > least)
            *found = forwards > backwards ? FORWARDS : BACKWARDS;
    }
    return BR_OK;
}

/* Why the sense cannot be seen, or NULL. */
static const char *why_unmeasurable(const br_doctor *self, const br_array_info *array)
{
    if (array->index_only)
        return "the array takes no weights";
    if (array->states == 2)
        return "shifters of two states turn the same both ways";
    if (!br_link_coherent(self->link))
        return "the probes share no phase; a wrong sense shows as a mirrored order";
    return self->mistimed ? "the steps are mistimed" : NULL;
}

/* Finds the end at which I and Q are swapped. The swap has been undone at the receiver; if the
 * array's phases then turn backwards, it is at the transmitter.
 */
static br_status locate_swap(br_doctor *self, sense found, br_error *err)
{
    br_finding *finding = br_topic_of(self, BR_TOPIC_IQ_ORDER);
    const br_end end = found == BACKWARDS ? BR_TX : BR_RX;
    br_find(finding, BR_FAILED, "the array's phases put the swap at the %s",
            end == BR_TX ? "transmitter" : "receiver");
    br_advise(finding,
              "Exchange the I and Q cables there, or toggle radio.%s.invert. A mixer with "
              "its oscillator above the carrier does this too.",
              br_end_names[end]);
    self->swapped = false;
    if (end == BR_RX)
        return BR_OK;
    self->tap.invert[BR_TX] = true;
    self->tap.invert[BR_RX] = false;
    return br_link_start(self->link, &(br_usage){0}, err);
}

static void judge(sense found, br_end end, br_finding *finding)
{
    if (found == FORWARDS) {
        br_find(finding, BR_PASSED, "+90 degrees in the weights is received as +90 degrees");
    } else if (found == BACKWARDS) {
        br_find(finding, BR_FAILED, "the weights are conjugated: the shifters turn the wrong way");
        br_advise(finding,
                  "Toggle %s.conjugate. If the order is mirrored too, I and Q are swapped "
                  "at both ends: toggle both `invert` keys instead.",
                  br_array_keys[end]);
    } else {
        br_find(finding, BR_SKIPPED, "the probes are too weak or unsteady to show it");
    }
}

br_status br_check_phase_sense(br_doctor *doctor, br_error *err)
{
    for (br_end end = 0; end < BR_ENDS; end++) {
        br_finding *finding = br_array_finding(doctor->findings, BR_TOPIC_PHASE_SENSE, end);
        sense found = UNKNOWN;
        if (!doctor->devices.arrays[end])
            continue;
        const char *reason = why_unmeasurable(doctor, &doctor->devices.arrays[end]->info);
        if (!reason && find_sense(doctor, end, &found, err))
            return err->status;
        if (doctor->swapped && found != UNKNOWN) {
            reason = "it was taken as right, to tell at which end I and Q are swapped";
            if (locate_swap(doctor, found, err))
                return err->status;
        }
        if (reason)
            br_find(finding, BR_SKIPPED, "%s", reason);
        else
            judge(found, end, finding);
    }
    return BR_OK;
}
