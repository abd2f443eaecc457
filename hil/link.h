/* The link, through which everything is transmitted. It sounds probes and sends payloads at a set
 * PNR or SNR, through any radio and arrays. After br_link_create() nothing here allocates. */
#ifndef BR_HIL_LINK_H
#define BR_HIL_LINK_H

#include "base/rng.h"
#include "base/warm.h"
#include "config/schema.h"
#include "dsp/frame/leak.h"
#include "dsp/numerology.h"
#include "hil/fault.h"
#include "radio/recording/recording.h"

#define BR_PAYLOAD_SHOWN 256 /* equalised symbols kept for a constellation plot */

#define BR_STEP_REACH 1400 /* samples of step delay, either way, that the start can measure */

#define BR_QUIETEST_DBFS (-68.0) /* of the noise; a 12-bit converter's own is a quarter of that */

/* The dB of receive gain that lift such noise well clear of the converter's. */
static inline double br_missing_rx_gain(double noise_dbfs)
{
    return ceil(BR_QUIETEST_DBFS + 8 - noise_dbfs);
}

/* How the level is held. */
typedef enum {
    BR_LEVEL_AUTO,      /* analog gain and digital amplitude; added noise below their range */
    BR_LEVEL_AMPLITUDE, /* digital amplitude, with the gain at its limit */
    BR_LEVEL_NOISE,     /* a strong signal, and noise added to the received samples */
} br_level_mode;

typedef struct {
    br_numerology sounding, payload;
    size_t training_symbols;     /* known symbols that measure the SINR */
    size_t data_symbols;         /* symbols of coded data that measure the goodput */
    size_t probes_per_reference; /* probe slots between two phase references */
    double reference_boost_db;   /* of sync and reference slots over probes, at most 10 */
    br_level_mode level;
    double max_tx_gain_db; /* never passed */
    double rx_gain_db; /* set once and frozen; NaN is mid range, or less if the payload needs it */
    double payload_snr_db; /* that the receiver must have room for, or NaN */
    double max_offset_ppm; /* carrier offsets searched at the start */
    double step_delay;     /* s from a sample's timestamp to its antenna, until measured */
    double lead_in;        /* s of zeros before each burst, in which the transmitter turns on */
    uint64_t seed;
    bool cabled;        /* the signal goes past the arrays on purpose, so no beam can matter */
    bool random_pilots; /* see br_slots_randomise() */
    bool rough_rates;   /* measures rates as they were measured in an older recording */
} br_link_config;

/* The link borrows these. An end with no array has NULL. */
typedef struct {
    br_radio *radio;
    br_array *arrays[BR_ENDS];
} br_devices;

/* Beams as the arrays take them. At each end with an array: [count][elements] codes, or [count] row
 * numbers if it is index-only. Several receive chains are added, and so act as one array. */
typedef struct {
    size_t count;
    const br_code *codes[BR_ENDS];
} br_beam_codes;

/* What the air was used for, and what went wrong. Calls add to it; the caller zeroes it. */
typedef struct {
    unsigned faults; /* BR_FAULT_ bits */
    size_t slots;    /* of soundings: probes, references, sync and silence */
    size_t bursts;
    br_ticks first, last; /* device time of the first and past the last sample */
    br_ticks turnaround;  /* from the end of the link's burst before to `first` */
    double shortfall_db;  /* the most that a burst stayed under its level, at the gain limit */
    bool noise_added;     /* a level was reached by adding noise to the samples */
} br_usage;

/* Values are on the channel's scale: their noise variance is 10^(-PNR/10). */
typedef struct {
    double pnr_db;
    size_t probes_per_reference; /* 0 takes the configuration's */
    bool power_only;             /* sends no references; the values' phases mean nothing */
    bool measure_noise;          /* adds two silent slots, which come now and then anyway */
    double muted_share; /* of the elements: the drive makes up for them, so that weights keep unit
                           norm */
    double weaken_db;   /* for a replay: lowers the PNR by so much, with noise on the samples */
    br_rng weakening;
    br_warm_up warm_up;  /* runs while the last burst is on the air */
    br_cf *values;       /* out: [count] narrowband, at the strongest delay */
    br_cf *chain_values; /* out: [count][rx chains] of each part of the array alone; or NULL */
    br_cf *spectra;      /* out: [count][subcarriers], or NULL */
    double noise;        /* out: variance of a value, from recent silent slots */
    double spread; /* out, with spectra or power_only: the amplitudes' variance over their squared
                      mean, as heard */
    /* out: the mean power of a burst's reference slots without their boost, in the burst where that
     * is least; infinite with no references. Then the noise variance of one, on the same scale. */
    double reference, reference_noise;
} br_sounding;

typedef struct {
    double rate;       /* bit/s/Hz: mean over subcarriers of log2(1 + SINR) */
    double rough_rate; /* the same for choosing a modulation */
    double clean_rate; /* the same with the noise of silence in place of all that disturbs */
    double leak_cost;  /* what the leak that is left in the samples takes from the clean rate */
    double snr_db;     /* reached, before array gain */
    br_cf symbols[BR_PAYLOAD_SHOWN];
} br_quality;

typedef struct {
    const char *scheme; /* modulation and code */
    size_t bits_sent, bits_passed;
} br_delivery;

/* One of several receive chains, before they are added. */
typedef struct {
    br_cf dc, image;
    br_leak leak; /* on the times of the link's own */
    size_t part;  /* which of the array's equal runs of elements feeds it */
    bool silent;  /* at the start, no element changed what it heard */
} br_rx_chain;

/* What the link has measured of the rig. */

typedef struct {
    double delay;          /* samples from sending to the strongest path's arrival */
    double carrier_offset; /* Hz */
    double sync_gain;      /* mean power of the last sync's beams, on the channel's scale */
    double noise_dbfs;     /* in the occupied band */
    br_cf dc;              /* at the receiver, full scale 1 */
    br_cf image[BR_ENDS];  /* IQ imbalance: x arrives as x + image * conj(x) */
    double iq_skew;        /* samples by which the transmitter's Q is behind its I */
    br_leak leak;          /* at a transmit gain of 0 dB, with its delays at `leak_time` */
    br_ticks leak_time;
    double leak_drift; /* samples of delay that it gains in a sample */
    double leak_left;  /* the power by which it was off when last measured, on the same scale */
    /* The power of a path over the air that goes round the arrays, against one element's path at
     * the start; 0 for none. Soundings take it out. */
    double direct;
    br_cf direct_value;  /* what the last sounding took from each value */
    double phase_jitter; /* rad squared that the references leave of a probe's phase noise */
    double tx_gain_db, rx_gain_db;
    br_rx_chain chains[BR_MAX_CHAINS]; /* if there are several */

    double step_delay[BR_ENDS]; /* s; the configured one, unless the steps showed another */
    bool steps_seen[BR_ENDS];

    bool garbled;        /* at the start, known symbols gave far less than their power should */
    br_ticks sent_until; /* past the last sample of the last burst */
    int64_t received_ns; /* host clock when the last capture came in */
} br_link_state;

typedef struct br_link br_link;

/* The keys under `link.`, and their defaults. */
extern const br_section br_link_section;
br_link_config br_link_defaults(void);

br_status br_link_create(const br_link_config *config, const br_devices *devices, br_link **out,
                         br_error *err);
void br_link_destroy(br_link *link);

const br_link_state *br_link_measured(const br_link *link);
const br_link_config *br_link_configuration(const br_link *link);
const br_devices *br_link_devices(const br_link *link);

/* One beam out of several. */
br_beam_codes br_link_beam(const br_link *link, const br_beam_codes *beams, size_t index);

/* The sync beams, and the one that is the phase reference. */
br_beam_codes br_link_wide_beams(const br_link *link);
br_beam_codes br_link_reference(const br_link *link);

/* Interference, an echo or a false sync as a BR_FAULT_ bit, if the captures since the last call
 * have shown it. */
unsigned br_link_watched(br_link *link);

/* True if the arrays change beams inside a burst, so that probes can share a phase. */
bool br_link_coherent(const br_link *link);

/* Call first. Raises the drive until the signal is detected, then measures delay, carrier offset,
 * step delay, noise, DC, IQ imbalance and a rough level. */
br_status br_link_start(br_link *link, br_usage *usage, br_error *err);

/* Call whenever the channel may have changed. Finds the timing from a few sync slots on fixed wide
 * beams, and takes the strongest of those as the phase reference. If the carrier has jumped, it
 * follows, and reports BR_FAULT_CARRIER_JUMP for what was sent before. */
br_status br_link_sync(br_link *link, double pnr_db, br_usage *usage, br_error *err);

/* Call if the channel did not change between the last two syncs. The change in delay was then clock
 * drift, whose rate varies with temperature, and this updates its estimate. Older spectra lose
 * their meaning. */
void br_link_follow_drift(br_link *link);

/* Call between frames. For a while after interference has been heard, each capture is checked at
 * once, and a burst that it spoils is sent again. */
void br_link_heed_interference(br_link *link);

/* The probe of the last sounding that arrived strongest, with any direct path. */
size_t br_link_loudest(const br_link *link, const br_cf *values, size_t count);

/* The power that phase noise left of a direct path on a subcarrier of the last sounding's spectra.
 */
double br_link_direct_residue(const br_link *link);

/* Call before a frame. A start with next to no carrier offset cannot tell a leak from the air's
 * signal. If the two have since moved apart, the link must start again to cancel the leak. */
br_status br_link_needs_start(br_link *link, bool *needed, br_error *err);

/* True if much of the signal passes round the arrays, and the start could not tell whether it
 * leaks. */
bool br_link_may_hide_leak(const br_link *link);

/* Call once a frame. If the radio leaks into its own receiver, one burst measures that anew. */
br_status br_link_follow_leak(br_link *link, br_error *err);
size_t br_link_leak_samples(const br_link *link); /* of that burst */

/* The power of that leak against one element's path; -infinity for none. */
double br_link_leak_db(const br_link *link);

/* Takes another beam as the phase reference until the next sync. */
void br_link_set_reference(br_link *link, const br_beam_codes *beam);

/* Sounds any number of probes, in as many bursts as the devices need. Until the next sync all
 * values share one phase: that in which the reference beam's value is real and positive. */
br_status br_link_sound(br_link *link, const br_beam_codes *probes, br_sounding *sounding,
                        br_usage *usage, br_error *err);

/* [subcarriers] the direct path that was taken out of the last spectra, or NULL for none. */
const br_cf *br_link_direct_spectrum(const br_link *link);

/* The end whose beams can be turned by a common phase from slot to slot, or BR_ENDS. Without one a
 * direct path stays a part of each beam's response. */
br_end br_link_turned_end(const br_link *link);

/* Marks a sounding whose references have faded from this power, which they had just before. They
 * are no beam of the caller's choosing, so poor probes are never taken for a fault. */
static inline void br_check_references(const br_sounding *sounding, double power, br_usage *usage)
{
    if (br_has_faded(sounding->reference, power, sounding->reference_noise))
        usage->faults |= BR_FAULT_UNSTEADY;
}

typedef struct {
    size_t slots, bursts, samples; /* the samples are those captured */
} br_cost;

/* What br_link_sound() and br_link_sync() would now take. */
br_cost br_link_sounding_cost(const br_link *link, size_t probes, const br_sounding *sounding);
br_cost br_link_sync_cost(const br_link *link, double pnr_db);

/* Holds the level. `gain` is the mean |h|^2 that a full sounding has just shown, which should be 1.
 */
void br_link_correct_level(br_link *link, double gain);

/* The received power in dBFS, before array gain, that a drive of 0 dB gives at the present level.
 * The drive is the transmit gain plus the amplitude in dBFS. */
double br_link_path_db(const br_link *link);

/* The PNR to ask for, so that probes are sent with this drive. */
double br_link_pnr_at(const br_link *link, double drive_db);

/* From now on the analog gains stay as they are at the receiver, and at this gain, within its
 * limits, at the transmitter. That holds through a new start. */
void br_link_hold_gains(br_link *link, double tx_gain_db);

/* The highest SNR, in dB, that the gain limit allows at the present level. */
double br_link_highest_snr(const br_link *link);

/* The peaks that the weakest drive would give through the best beams; full scale is 1. */
double br_link_weakest_peak(const br_link *link);

/* Narrowband values from spectra, [count][subcarriers], at the delay of the last sync. The spectra
 * may be older than that sync. */
void br_link_narrowband(const br_link *link, const br_cf *spectra, size_t count, br_cf *values);

/* Saves or restores the link's estimates, and with them the caller's trim of the level. Saving
 * gives the count. */
size_t br_link_save(br_link *link, double trim, br_recording_number numbers[BR_RECORDING_NUMBERS]);
br_status br_link_restore(br_link *link, double *trim, const br_recording_frame *frame,
                          br_error *err);

/* Sets a beam and sends nothing. */
br_status br_link_steer(br_link *link, const br_beam_codes *beam, br_error *err);

/* Measures one beam's SINR with known symbols. */
br_status br_link_measure(br_link *link, const br_beam_codes *beam, double snr_db,
                          br_quality *quality, br_usage *usage, br_error *err);

/* Sends coded data through a beam, with the modulation that its measured rate allows. */
br_status br_link_deliver(br_link *link, const br_beam_codes *beam, double snr_db, double rate,
                          br_delivery *delivery, br_usage *usage, br_error *err);

#endif
