/* The internal state of the lab, for the files of this folder. */
#ifndef BR_TWIN_STATE_H
#define BR_TWIN_STATE_H

#include "twin/device.h"
#include "twin/rf/air.h"
#include "twin/rf/aperture.h"
#include "twin/rf/chain.h"
#include "twin/rf/oscillator.h"

/* The pins of the radio at one end. */
typedef struct {
    br_device_pin_write waiting[BR_LAB_MAX_PIN_QUEUE]; /* a ring */
    size_t first, count;
    uint32_t levels; /* that the radio drives */
    uint32_t inputs; /* that the chips drive */
    br_pin_listener *listeners;
    uint32_t outputs;
    double supply[BR_DEVICE_PORTS]; /* V */
    double peak;                    /* V, the most that any pin has been driven to */
} br_pin_bank;

/* The scenario that the air follows. */
typedef struct {
    const br_scenario *scenario; /* NULL while the channel holds still */
    br_paths *paths;
    double start_s, since_s; /* one instant, in the scenario's time and in the lab's */
    double power;            /* of the scenario's channel that has |h| = 1 on the air */
    double step;             /* whose paths are on the air */
    double dopplers[BR_LAB_MAX_PATHS], fastest; /* Hz */
} br_motion;

struct br_lab {
    br_arena arena;
    br_lab_config config;
    br_lab_faults faults;

    double now;    /* samples on the transmitter's clock */
    double booked; /* the next sample of a capture, on the receiver's clock; else INFINITY */
    br_pin_bank pins[BR_ENDS];
    bool pins_joined;
    unsigned spoiled; /* BR_FAULT_ bits since they were last taken */

    double delay;            /* samples */
    double gain_db[BR_ENDS]; /* as read back */
    double gain[BR_ENDS];    /* true amplitude, over that of the link budget */
    br_mixer tx_mixer, rx_mixers[BR_MAX_CHAINS];
    br_carrier carrier;
    br_oscillators oscillators;
    int64_t queued_until; /* the end of the last samples that the host sent */
    br_span on;           /* the transmitter's last unbroken run of samples */
    br_rng noise, jitter;
    br_aperture apertures[BR_ENDS];
    br_air_state air;
    br_motion motion;
    float walked[BR_AIR_BLOCK];
    br_cf turned[BR_AIR_BLOCK]; /* the carrier, where several chains share it */
    br_cf *scratch;             /* [rx elements][tx elements] and one more of each */

    br_radio *radio;
    br_array *arrays[BR_ENDS];
};

static inline size_t br_lab_elements(const br_lab *lab, br_end end)
{
    return br_elements(lab->config.arrays[end].geometry);
}

/* In samples. */
static inline double br_lab_step_delay(const br_lab *lab)
{
    return lab->config.step_delay * lab->config.radio.sample_rate;
}

/* The amplitude that the link budget gives a channel of |h| = 1. */
static inline double br_lab_path_gain(const br_lab *lab)
{
    return br_db_to_amplitude(lab->config.noise_dbfs + lab->config.top_snr_db -
                              BR_LAB_CARRIER_DBFS);
}

static inline br_cf br_lab_true_direct(const br_lab *lab)
{
    return lab->air.direct * (float)br_faults_fade(&lab->faults);
}

/* The variance of the thermal noise in a received sample. */
double br_lab_thermal_noise(const br_lab *lab);

/* What reaches `count` received samples from `at` on, apart from the air and the thermal noise. */
void br_lab_add_leak(br_lab *lab, size_t chain, int64_t at, br_cf *x, size_t count);
void br_lab_add_interference(const br_lab *lab, int64_t at, br_cf *x, size_t count);

/* Both live in the lab's arena. */
br_status br_lab_add_radio(br_lab *lab, br_error *err);
br_status br_lab_add_array(br_lab *lab, br_end end, br_error *err);

/* The weights of the generic array: for [elements] codes, or one row number if it is index-only. */
void br_lab_array_weights(const br_array *array, const br_code *codes, br_cf *weights);

#endif
