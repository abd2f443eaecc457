/* The driver table of a phased array: a beam memory, and ways to choose one of its rows. */
#ifndef BR_RADIO_ARRAY_H
#define BR_RADIO_ARRAY_H

#include "base/geometry.h"
#include "radio/radio.h"

/* The section of the settings that describes the array at each end. */
static const char *const br_array_keys[BR_ENDS] = {"tx_array", "rx_array"};

typedef struct {
    char model[64];
    char serial[64]; /* tells one unit from another in calibration files; may be empty */
    char gain[24];   /* the chip's gain setting; empty if it was left alone */
    char wiring[32]; /* differs if elements are mapped or turned otherwise; empty if plain */
    br_end end;
    br_geometry geometry;
    size_t rows;           /* beams that the memory holds */
    bool index_only;       /* the rows hold the vendor's beams, and load() is NULL */
    size_t states;         /* codes of one shifter; 0 if index-only */
    const br_cf *nominal;  /* [states] the response that each code should give, at most about 1 */
    bool vector_modulator; /* the codes are a grid of I and Q, not steps of phase */
    bool can_mute;         /* takes BR_CODE_OFF */
    size_t max_steps;      /* rows of one prepare(), the first included; 0 if only select() works */
    double settling;       /* s from a step to a steady beam */
} br_array_info;

/* The codes in a beam: one for each element, or the number of a stored beam. */
static inline size_t br_array_width(const br_array_info *info)
{
    return info->index_only ? 1 : br_elements(info->geometry);
}

typedef struct br_array br_array;

/* Each call gives up with BR_TIMEOUT after the timeout that the array was opened with. */
typedef struct {
    /* Writes one code an element, in the geometry's order, into a row. A row in use must be
     * selected again afterwards. */
    br_status (*load)(br_array *array, size_t row, const br_code *codes, br_error *err);

    /* Steers to a row, and returns once the beam has settled; but see post_writes(). */
    br_status (*select)(br_array *array, size_t row, br_error *err);

    /* Does the slow bus work for a sequence of rows, before the burst's time is chosen. The rows
     * may repeat. NULL if max_steps is 0, like schedule(). */
    br_status (*prepare)(br_array *array, const size_t *rows, size_t count, br_error *err);

    /* Books the prepared steps at rising times on the clock of the radio at this end. */
    br_status (*schedule)(br_array *array, const br_ticks *at, size_t count, br_error *err);

    /* Switches the array's amplifiers off and frees it. */
    void (*close)(br_array *array); /* may be NULL if there is nothing to free */

    /* Adds each chip's id and locks to the list. May be NULL. */
    br_status (*health)(br_array *array, br_health *health, br_error *err);

    /* A hint that the coming bursts step through these rows, and keep returning to the first, the
     * reference. The bus work for all of them can then be done at once. May be NULL. */
    br_status (*expect)(br_array *array, const size_t *rows, size_t count, br_error *err);

    /* Switches off every amplifier that it can, and fails if it missed any, which close() cannot
     * report. Only close() may follow. May be NULL. */
    br_status (*switch_off)(br_array *array, br_error *err);

    /* A hint that loads may wait for the next select(), prepare() or expect(), and then share the
     * bus's exchanges. May be NULL. */
    void (*gather_loads)(br_array *array);

    /* Lets the next select() or prepare() return while its writes are still on the bus, so that
     * the burst can be booked meanwhile. schedule() may then book the first step too, with pin
     * writes from two pulses before its time. May be NULL, like complete(). */
    void (*post_writes)(br_array *array);

    /* Waits until the chips have those writes. `*posted` tells whether there were any. */
    br_status (*complete)(br_array *array, bool *posted, br_error *err);
} br_array_ops;

/* A member of each driver's own struct. */
struct br_array {
    const br_array_ops *ops;
    br_array_info info;
};

#endif
