/* What the link's own files share. */
#ifndef BR_HIL_LINK_INTERNAL_H
#define BR_HIL_LINK_INTERNAL_H

#include "base/rng.h"
#include "base/stats.h"
#include "dsp/frame/detector.h"
#include "dsp/frame/modem.h"
#include "dsp/frame/prefix.h"
#include "dsp/frame/retime.h"
#include "dsp/frame/timing.h"
#include "dsp/frame/training.h"
#include "hil/link/beam_memory.h"
#include "hil/link/level.h"
#include "hil/link/watch.h"

#define BR_LONGEST_SLOT_FFT 1024 /* samples; also the longest guard of a slot */

#define BR_BURST_SLOTS 512 /* the most in one burst */
#define BR_SILENT_SLOTS 2
_Static_assert(BR_BURST_SLOTS + BR_SILENT_SLOTS <= BR_FRAME_SLOTS, "a burst is read as one frame");
#define BR_WARY_FRAMES 200
#define BR_START_ATTEMPTS 3 /* of a step that a transient fault spoils */
#define BR_PREAMBLE_PERIOD 256
#define BR_SEARCH_MARGIN 2048 /* samples of delay that the start allows for */
#define BR_PAIRED_BEAMS 16
#define BR_JOINED_PROBES 256 /* the most that are sounded together with those */
#define BR_BURST_TAIL 64     /* zeros that flush the transmitter's filters */

typedef struct {
    br_beam_memory rows;                  /* its array is NULL at an end with none */
    br_code *wide;                        /* [BR_TIMING_SLOTS][width] the sync beams */
    br_code *joined;                      /* the pairs, with probes between their halves */
    br_code *reference;                   /* [width] */
    const br_code *beams[BR_BURST_SLOTS]; /* of the next burst, slot by slot */
} br_link_end;

/* For users' waveforms: the frame's corrections, and buffers that grow as needed. */
typedef struct {
    br_front_end front_end;
    br_level level;
    br_arena arena;
    size_t room; /* samples */
    br_cf *tx, *rx, *leaked, *chain_rx[BR_MAX_CHAINS];
} br_waveform_state;

struct br_link {
    br_arena arena;
    br_link_config config;
    br_devices devices;
    br_link_state state;
    br_link_end ends[BR_ENDS];
    br_level level;
    double requested_gain_db; /* what the radio was last asked for */
    br_rng added_noise;

    size_t lead_in;              /* zeros that lie before `tx`, and are sent with it */
    size_t array_steps;          /* beams that the arrays take in one burst; 1 if one cannot step */
    size_t max_steps;            /* those of them that fit the radio's longest burst */
    size_t max_probes;           /* different beams in one burst */
    size_t bursts_since_silence; /* since noise was last measured */
    double skew;                 /* sampling-clock offset: samples of delay gained per sample */
    br_ticks epoch;              /* when that drift was 0 */
    br_ticks synced;             /* when the last sync ended, */
    double slip;                 /* the samples by which it moved the delay, */
    double slip_span;            /* and the samples since the one before it */

    /* A burst is first tried with this lead, in samples, where time counts for more than a rare
     * repeat. Both are 0 where the radio's lead is always taken. */
    double short_lead, least_lead;

    double missed_share; /* of recent posted writes to the arrays, which ended too late */

    bool started;
    bool follows_clocks; /* false in the replay of a recording whose link did not */
    bool holds_carrier;  /* sync leaves the carrier offset as it is */
    bool leak_unsought;  /* the start had too small a carrier offset to look for one */
    bool bypassed;       /* most of what the start heard did not follow the beam */
    size_t wary;         /* frames for which each capture is watched at once */
    size_t jumps;        /* times that a jump of the carrier was seen */
    br_prefixes *slot_prefixes, *payload_prefixes;
    br_ofdm slot_symbols, payload_symbols; /* for retiming */

    br_waveform_state waveforms;
    br_watch watch;
    br_slots *slots;
    br_timing *timing;
    br_known_symbols *training;
    br_modem *modem;
    br_detector *detector;
    br_cf preamble[2 * BR_PREAMBLE_PERIOD];
    br_cf *tx, *rx; /* the burst, and its capture */
    size_t rx_size;
    size_t separate_chains;         /* the receive chains, or 0 if `rx` is the only one */
    br_cf *chain_rx[BR_MAX_CHAINS]; /* [rx_size] their captures, as they came */
    br_cf *spliced;                 /* [rx_size] one chain's probes between the sum's references */
    br_beam_codes pairs, one_beam;  /* beams with their opposites, and one beam many times */
    br_cf *pair_spectra;            /* [BR_PAIRED_BEAMS + BR_JOINED_PROBES][subcarriers] */
    br_cf *direct_spectrum;         /* [subcarriers] their mean */
    br_cf *pair_chain_values, direct_chain_values[BR_MAX_CHAINS]; /* likewise, by chain */
    br_cf *half_means;        /* [2][subcarriers] that of each half of them */
    br_link_state unfollowed; /* before the leak was last measured */
    br_known_symbols *leak_probe;
    br_cf *leaked; /* [rx_size] what the leak adds to the capture */
};

/* The delay, in samples, of a burst that is sent at this time. */
static inline double br_link_delay_at(const br_link *link, br_ticks time)
{
    return link->state.delay + link->skew * (double)(time - link->epoch);
}

/* The samples by which the delay grows during a burst, as far as the link corrects that. */
static inline double br_link_drift(const br_link *link, size_t samples)
{
    return link->follows_clocks ? link->skew * (double)samples : 0;
}

/* Adds the clock drift so far to the delay, so that the skew can change from here on. */
static inline void br_link_renew_epoch(br_link *link, br_ticks time)
{
    link->state.delay = br_link_delay_at(link, time);
    link->epoch = time;
}

static inline br_ticks br_link_lead(const br_link *link)
{
    const br_ticks safe = link->devices.radio->info.lead;
    return link->short_lead > 0 && link->short_lead < (double)safe ? llround(link->short_lead)
                                                                   : safe;
}

/* Sets the lead-in, in samples and at most the configured one, and fits the bursts to it. */
void br_link_set_lead_in(br_link *link, double samples);

/* One burst of link->tx, through the beams in link->ends. */
typedef struct {
    size_t samples;
    size_t silent; /* slots at its start that are silent and take no beam */
    size_t beams;  /* slots after them; a single beam is held throughout */
    size_t group;  /* probes after each reference among them; 0 if there are none */
    size_t hold;   /* samples by which the arrays step later than the slots begin */
    size_t margin; /* samples to capture on each side of the expected arrival */

    const size_t *starts; /* [beams] samples at which they begin; NULL for one a slot */

    br_ticks not_before; /* 0 sends it as soon as the radio can */
    br_drive drive;
    /* If set, link->slots is set up for this layout while the burst is on the air, and the capture
     * stays as it came, which is much faster. The burst must have no silence and no added noise. */
    const br_slot_layout *raw;
    br_warm_up warm_up; /* runs while the burst is on the air */
    bool steered;       /* the arrays hold its single beam already */
    bool posts;         /* their buses may work while it is booked */
    bool bare;          /* neither the samples nor their capture are corrected in any way */

    br_ticks start, opening; /* out: the times of the first sample sent, and the first captured */
    br_ticks booked;         /* out: when the arrays had been set, and its time was chosen */
    size_t captured;         /* out */

    br_cf *arrived;    /* out: from the expected arrival on, and corrected unless `raw` */
    double lag;        /* out: samples from there to the strongest path, within 0.5 */
    double noise;      /* out: variance of a subcarrier, added noise included */
    bool loud_silence; /* out: its silent slots had more than the usual noise */
    unsigned faults;   /* out */
} br_burst;

br_status br_link_burst(br_link *link, br_burst *burst, br_usage *usage, br_error *err);

/* steer.c. The first comes before a burst's time is chosen, and the others once it is booked. */
br_status br_link_set_arrays(br_link *link, const br_burst *burst, bool repeat, br_error *err);
br_status br_link_book_steps(br_link *link, const br_burst *burst, br_error *err);
br_status br_link_await_arrays(br_link *link, const br_burst *burst, br_error *err);

/* What a burst that is not bare does to link->tx, and takes out of its capture. */
void br_link_predistort(br_link *link, size_t samples);
br_front_end br_link_front_end(const br_link *link);

/* Sets link->slots up to demodulate a burst with this layout. */
void br_link_set_layout(br_link *link, br_slot_layout layout, const br_burst *burst);

/* Adds white noise, with this variance on each subcarrier. */
void br_link_add_noise(const br_link *link, br_rng *rng, br_cf *samples, size_t count,
                       double variance);

/* Assigns beam `index` of `beams` to a slot of the next burst. */
void br_link_assign(br_link *link, size_t slot, const br_beam_codes *beams, size_t index);

br_status br_link_freeze_receive_gain(br_link *link, br_error *err);

/* Fills link->rx, uncorrected, with nothing sent. */
br_status br_link_capture_silence(br_link *link, size_t count, unsigned *faults, br_error *err);

/* Sync that also gives the sync beams' mean gain, which is 1 if the level is right. */
br_status br_link_find_timing(br_link *link, double pnr_db, double *gain, br_usage *usage,
                              br_error *err);

/* Sends known samples through one beam. */
br_status br_link_send(br_link *link, const br_beam_codes *beam, double snr_db,
                       const br_cf *samples, br_burst *burst, br_usage *usage, br_error *err);

/* Loads as many beams as the arrays hold before the first burst, so that the bursts follow closely
 * and see the same channel. */
br_status br_link_preload(br_link *link, const br_beam_codes *probes, bool referenced,
                          br_error *err);

/* br_link_sound(), but a direct path stays in the values. */
br_status br_link_sound_all_paths(br_link *link, const br_beam_codes *probes, br_sounding *sounding,
                                  br_usage *usage, br_error *err);

bool br_link_has_strong_direct(const br_link *link);

/* chains.c. Receiving fills link->rx, with the sum of the chains if there are several. */
br_status br_link_prepare_chains(br_link *link, br_error *err);
br_status br_link_receive(br_link *link, size_t count, unsigned *faults, br_error *err);
float br_link_peak(const br_link *link, size_t count);
br_status br_link_measure_chains(br_link *link, size_t captures, size_t count, br_error *err);
br_status br_link_find_parts(br_link *link, br_error *err);

/* For a burst whose capture has just come: its `quiet` first samples, and [probes][chains]. */
void br_link_follow_chains(br_link *link, const br_burst *burst, size_t quiet, float weight);
void br_link_read_chains(br_link *link, br_slot_layout layout, const br_burst *burst,
                         br_sounding *sounding, br_cf *values);

/* The code whose nominal response is nearest to the negative of this one's. */
br_code br_opposite_code(const br_array_info *array, br_code code);

/* direct.c. The last moves a sync on to the strongest of the paths that follow the beam. */
br_status br_link_prepare_direct(br_link *link, br_error *err);
br_status br_link_find_direct(br_link *link, br_error *err);
br_status br_link_sync_past_direct(br_link *link, double pnr_db, double *gain, br_usage *usage,
                                   br_error *err);

/* beam_check.c. The check fails if the link does not depend on the beam. */
br_status br_link_prepare_beam_check(br_link *link, br_error *err);
br_status br_link_check_beams(br_link *link, br_error *err);
double br_amplitude_spread(const br_cf *values, size_t count);

/* leak.c. The leak is found once the strongest signal's delay and level are known. It cannot be
 * told from a signal that has next to no carrier offset. */
br_status br_link_prepare_leak(br_link *link, br_error *err);
br_status br_link_find_leak(br_link *link, br_usage *usage, br_error *err);
bool br_link_tells_leak_apart(const br_link *link);

void br_link_take_leak(br_link *link, const br_link_state *from);

/* Fills link->leaked for a burst that is on the air. False if there is nothing to cancel. */
bool br_link_predict_leak(br_link *link, const br_burst *burst);

/* The same for one of several chains. */
bool br_link_predict_chain_leak(br_link *link, size_t chain, const br_burst *burst);

/* The variance that cancelling leaves on a subcarrier of that burst. */
double br_link_leak_left(const br_link *link, const br_burst *burst);

/* Sends the preamble. If it is heard, adds the Hz by which the carrier offset is wrong. */
br_status br_link_search_offset(br_link *link, br_tally *changes, br_usage *usage, br_error *err);

/* Updates the carrier offset from the sync slots in link->slot_prefixes. After a jump they are of
 * no use for timing. */
br_status br_link_follow_carrier(br_link *link, bool *jumped, br_usage *usage, br_error *err);

/* Takes the remaining carrier offset and the clocks' drift out of a payload, or marks a jump.
 * False if its samples show no symbols at all. */
bool br_link_align_payload(br_link *link, br_burst *burst, br_usage *usage);

br_status br_link_measure_step_delay(br_link *link, br_usage *usage, br_error *err);

/* Makes the preamble and its detector. */
br_status br_link_prepare_start(br_link *link, br_error *err);

#endif
