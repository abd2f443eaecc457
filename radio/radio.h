/* The driver table of a radio: transmit and receive chains that work in timed bursts.
 *
 * For each burst, callers keep this order, which a USRP's first-in first-out command queue needs:
 * now, listen, send, timed pin writes in time order, receive. */
#ifndef BR_RADIO_RADIO_H
#define BR_RADIO_RADIO_H

#include <stdbool.h>
#include <stdint.h>

#include "base/beam.h"
#include "base/error.h"
#include "base/numeric.h"
#include "radio/health.h"

#define BR_LATE_REPEATS 2 /* of a burst on one host, whose stalls seldom come in a row */

#define BR_LONGEST_STREAM 10e-3 /* s of a user's waveform; the zeros round it come on top */

/* Device time in sample periods. */
typedef int64_t br_ticks;

/* Where results come from. Every result names it. */
typedef enum { BR_ORIGIN_HARDWARE, BR_ORIGIN_TWIN, BR_ORIGIN_REPLAY } br_origin;

/* Bits for what spoiled one burst. The device still works, so these are not errors. */
enum {
    BR_FAULT_LATE = 1 << 0,      /* a timed command or burst missed its time */
    BR_FAULT_OVERFLOW = 1 << 1,  /* received samples were lost */
    BR_FAULT_UNDERFLOW = 1 << 2, /* the transmitter ran out of samples */
    BR_FAULT_UNLOCKED = 1 << 3,  /* an oscillator lost its lock */
};

typedef struct {
    double min, max, step; /* dB; all 0 where there is no analog gain */
} br_gain_range;

typedef struct {
    char model[64];
    br_origin origin;
    size_t chains[BR_ENDS]; /* sample streams at each end; 0 at an end that another host has */
    double sample_rate;     /* Hz, as read back */
    double carrier; /* Hz on the air, which is not the radio's own frequency behind a mixer */
    br_gain_range gain[BR_ENDS];
    br_ticks lead;        /* from now() to the earliest safe start of a burst; it may grow */
    br_ticks least_lead;  /* that it started from, if it grows after each late burst; else 0 */
    br_ticks alignment;   /* bursts start on a multiple of this */
    br_ticks time_offset; /* how far apart the two ends' clocks may be; 0 on a shared time base */
    size_t max_burst;     /* samples that send() takes without waiting for the burst to start */
    size_t pin_queue;     /* timed pin writes that may wait at once; 0 without pins */
    size_t repeats;       /* times that a late burst is worth asking for again */
} br_radio_info;

/* The transmit gains that a limit leaves. Fails if it leaves none. */
br_status br_limit_gain(const br_radio_info *radio, double limit_db, br_gain_range *gains,
                        br_error *err);

typedef struct br_radio br_radio;

/* Each call gives up with BR_TIMEOUT after the timeout that the radio was opened with. */
typedef struct {
    br_status (*now)(br_radio *radio, br_ticks *now, br_error *err);

    /* `actual` is read back from the device. */
    br_status (*set_gain)(br_radio *radio, br_end end, double db, double *actual, br_error *err);

    /* Books a capture. One is booked at a time. */
    br_status (*listen)(br_radio *radio, br_ticks at, size_t count, br_error *err);

    /* Queues a whole burst, [tx chains][count]. Full scale is 1 in I and in Q. */
    br_status (*send)(br_radio *radio, br_ticks at, const br_cf *const samples[], size_t count,
                      br_error *err);

    /* Waits for the booked capture, [rx chains][count]; lost samples are zeros. `faults` gets the
     * BR_FAULT_ bits of everything since listen(), the transmitter and the pins included. With no
     * receive chain it only ends the burst, and `samples` may be NULL. */
    br_status (*receive)(br_radio *radio, br_cf *const samples[], size_t count, unsigned *faults,
                         br_error *err);

    /* Drives the pins in `mask` on the radio at one end, at a time or BR_AT_ONCE. May be NULL. */
    br_status (*write_pins)(br_radio *radio, br_end end, br_ticks at, uint32_t levels,
                            uint32_t mask, br_error *err);
    br_status (*read_pins)(br_radio *radio, br_end end, uint32_t *levels, br_error *err);

    /* Stops transmission, whatever state the radio is in, and frees it. */
    void (*close)(br_radio *radio); /* NULL in a radio that something else owns */

    /* Adds the state of each reference and oscillator to the list. May be NULL. */
    br_status (*health)(br_radio *radio, br_health *health, br_error *err);

    /* send() for a burst that is longer than max_burst, of up to BR_LONGEST_STREAM. It queues the
     * first part, and receive() sends the rest, so the samples must last until then. May be NULL.
     */
    br_status (*stream)(br_radio *radio, br_ticks at, const br_cf *const samples[], size_t count,
                        br_error *err);

    /* Sends the timed pin writes that the driver still holds, so that the host may do other work
     * before receive(). That call gives their faults, and sends them itself if this one is left
     * out. May be NULL. */
    br_status (*flush)(br_radio *radio, br_error *err);

    /* For other work that the booked burst needs: marks the burst late if the clock at this end
     * has reached `at`. That says nothing of the radio, so its lead stays. May be NULL. */
    br_status (*check_deadline)(br_radio *radio, br_end end, br_ticks at, bool *missed,
                                br_error *err);
} br_radio_ops;

#define BR_AT_ONCE ((br_ticks)-1)

/* A member of each driver's own struct. */
struct br_radio {
    const br_radio_ops *ops;
    br_radio_info info;
};

#endif
