/* The parameters of the emulated lab. Start from a profile, then change what you like. */
#ifndef BR_TWIN_CONFIG_H
#define BR_TWIN_CONFIG_H

#include "radio/array.h"

#define BR_LAB_CARRIER_DBFS (-12.0)        /* the burst that "dBc" and the link budget refer to */
#define BR_LAB_MAX_BURST ((size_t)1 << 21) /* samples */
#define BR_LAB_MAX_PATHS 4096
#define BR_LAB_MAX_DELAY 4096 /* samples from the first path to the last */
#define BR_LAB_MAX_STEPS 8192 /* beam changes in one burst */
#define BR_LAB_MAX_STATES 4096
#define BR_LAB_MAX_PIN_QUEUE 1024

typedef enum { BR_PROFILE_LAB, BR_PROFILE_IDEAL, BR_PROFILE_FIELD } br_lab_profile;
typedef enum { BR_MODEL_GENERIC, BR_MODEL_X310, BR_MODEL_B210, BR_MODEL_X410 } br_lab_model;

/* Names in the order of the enums, ending with NULL. */
extern const char *const br_lab_profile_names[];
extern const char *const br_lab_model_names[];

/* The parameters of one radio model. */
typedef struct {
    br_lab_model model;
    double sample_rate;          /* Hz */
    double master_clock;         /* Hz, which UHD divides by a whole number; 0 gives any rate */
    br_gain_range gain[BR_ENDS]; /* all 0 where there is no analog gain */
    double lead;                 /* s that the radio asks for before a burst */
    double latency;              /* s from the host to the device: a burst any nearer is late */
    double command_time;         /* s that the host spends on one command */
    size_t alignment;            /* samples */
    size_t buffer;               /* samples that wait in the transmitter without blocking */
    size_t pin_queue;            /* timed pin writes that wait without blocking */
} br_lab_radio_config;

/* The impairments of one transmit or receive chain. */
typedef struct {
    size_t bits;       /* of the converter, which clips at full scale; 0 for none */
    double iq_gain_db; /* of Q over I */
    double iq_phase;   /* rad */
    double dc_dbc;     /* carrier leakage or DC offset; -INFINITY for none */
} br_lab_chain_config;

/* Measurements of a real array. Each part may be NULL. The lab copies them. */
typedef struct {
    const br_cf *offsets; /* [elements], in place of the drawn element errors */
    const br_cf *curve;   /* [states] of every shifter, in place of the drawn state errors */
    size_t states;
    const br_cf *patterns;    /* [angles][elements], in place of geometry and element errors */
    const double *azimuths;   /* [angles] rad */
    const double *elevations; /* [angles] rad; NULL if all are 0 */
    size_t angles;
} br_lab_measured;

typedef struct {
    br_geometry geometry; /* 1x1 is a plain antenna: this end has no array */

    /* The antennas and shifters, whichever chip steers them. */
    double element_phase;   /* rad: element errors are uniform within plus or minus this */
    double element_gain_db; /* rms */
    double state_gain_db;   /* peak of the first two harmonics of the set phase */
    double state_phase;     /* rad, likewise */
    double settling;        /* s */
    br_lab_measured measured;

    /* The generic array of br_lab_array(). */
    size_t bits; /* of a shifter, or of I and of Q in a vector modulator */
    bool vector_modulator, can_mute;
    double leakage_db; /* of an element that is switched off; -INFINITY for none */
    bool index_only;
    size_t rows;
    size_t max_steps;  /* timed beam changes in a burst; 0 for an untimed array */
    double bus_time;   /* s that loading or selecting a row takes, */
    double bus_jitter; /* and up to this much more */
} br_lab_array_config;

typedef struct {
    uint64_t seed;       /* of noise, phase walk, delay and jitter */
    uint64_t array_seed; /* of the arrays' errors and the gain steps' */
    double carrier;      /* Hz on the air */
    br_lab_radio_config radio;

    /* The link budget, on a channel of mean |h|^2 = 1 and before array gain. */
    double noise_dbfs; /* thermal noise, with the receive gain in the middle of its range */
    double top_snr_db; /* a sample's, for a BR_LAB_CARRIER_DBFS burst at the top transmit gain */
    double direct_db;  /* of a path round the arrays, against |h| = 1; -INFINITY for none */

    br_lab_chain_config chains[BR_ENDS];
    size_t rx_chains;       /* each behind an equal part of the receive array */
    double chain_phase;     /* rad: those after the first are turned by up to plus or minus this */
    double saturation_dbfs; /* of the amplifier, at the top gain; INFINITY for none */
    double gain_error_db;   /* rms of each gain step about its reading */
    double gain_drift_db;   /* by which the link's gain changes as the rig warms up */
    double warm_up;         /* s, the time constant of that */
    double carrier_ppm;
    double offset_drift;  /* ppm/s by which that grows */
    bool phase_noise;     /* the pole-zero model of each end's oscillator */
    double phase_walk;    /* rad rms after 2 us */
    double delay;         /* samples from transmitter to receiver on a path of no delay, */
    double unknown_delay; /* and up to this many more, drawn from the seed */
    double antenna_delay; /* samples of that between each radio's timestamps and its array */
    double step_delay;    /* s more of that, which the delay gains at each end */
    double clock_offset;  /* s that the receiver's clock is ahead at the start */
    double clock_ppm;     /* by which it runs fast */
    double pps_offset;    /* s by which its PPS edges are later, as between GPSDOs with no fix */

    double speed; /* m/s of the users that a run puts on the air */

    double leak_db;    /* from transmitter to receiver, against |h| = 1; -INFINITY for none */
    double turn_on;    /* s, the time constant of a burst's rise */
    double iq_skew;    /* s by which the transmitter's Q is behind its I */
    double late_share; /* of the bursts, before which the host stalls */
    double late_by;    /* s that it stalls for */

    br_lab_array_config arrays[BR_ENDS];
} br_lab_config;

/* The generic radio, or for `field` an X310, at 28 GHz with a 64x1 array at the receiver. */
br_lab_config br_lab_defaults(br_lab_profile profile);

br_lab_radio_config br_lab_radio_defaults(br_lab_model model);

br_status br_lab_check(const br_lab_config *config, br_error *err);

#endif
