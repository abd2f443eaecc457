/* What the Eder driver's files share. */
#ifndef BR_RADIO_ARRAY_EDER_CHIP_H
#define BR_RADIO_ARRAY_EDER_CHIP_H

#include "radio/array/driver.h"

#define PORTS 16
#define ROWS 64
#define ROW_BYTES 32
#define ROWS_AT_ONCE 7 /* which fit a transfer of 256 bytes */
#define LEVELS 64      /* of I and of Q; a code is Q * LEVELS + I */
#define NO_ROW 0xFF

enum { WRITE, CLEAR_BITS, SET_BITS, TOGGLE_BITS, READ };
enum {
    REWIND_ENTRY = 0x40,
    HOME_ROW = 0x41,
    POINTER = 0x42,
    STEP_CONFIG = 0x43
}; /* after the start of an index table */

/* Addresses. */
typedef struct {
    const char *model;
    uint32_t ids[2];
    bool has_synthesiser;
    uint16_t control, index_table[BR_ENDS], enables[BR_ENDS], gain[BR_ENDS];
} br_eder_map;

typedef struct {
    br_array array;
    br_array_ops ops;
    const br_eder_map *map;
    br_spi *spi;
    br_pins pins;
    unsigned chips;
    double timeout, carrier;
    size_t first_entry;
    uint8_t table[ROWS];       /* the index table as last written, or NO_ROW */
    size_t home;               /* the row that BF_RTN shows, or NO_ROW */
    size_t selected;           /* the row that the pointer shows, or NO_ROW */
    size_t next_entry;         /* that BF_INC will show; ROWS if it is unknown */
    size_t entry_after;        /* the same once the prepared steps have run */
    uint8_t steps[ROWS];       /* the pin of each prepared step */
    uint8_t *ram;              /* [chips][ROWS][ROW_BYTES] as loaded */
    uint64_t waiting;          /* a bit for each row of it that is still to be written */
    bool gathers;              /* loads wait */
    uint64_t unconfirmed_rows; /* likewise for those that the bus has not finished, */
    size_t unconfirmed;        /* and the bytes of all such writes */
    size_t most_posted;        /* bytes */
    bool posts;                /* the next select() or prepare() need not wait for the bus */
    bool rewinds;              /* the prepared steps need BF_RST first */
    bool books_first;          /* schedule() has the first step too */
} br_eder;

/* eder_spi.c. A command is carried out at once. */
br_status br_eder_command(const br_eder *self, unsigned chip, unsigned kind, unsigned address,
                          uint8_t *data, size_t count, br_error *err);

/* These writes may wait for br_eder_flush(). The last two go to every chip. */
br_status br_eder_write_chip(br_eder *self, unsigned chip, unsigned address, const uint8_t *data,
                             size_t count, br_error *err);
br_status br_eder_write_all(br_eder *self, unsigned address, const uint8_t *data, size_t count,
                            br_error *err);
br_status br_eder_write_byte(br_eder *self, unsigned address, size_t value, br_error *err);

/* Returns once the chips have them, unless they are few, `may_post` is set and the caller of the
 * array has allowed it. They then stay `unconfirmed`. */
br_status br_eder_flush(br_eder *self, bool may_post, br_error *err);

/* eder_beams.c */
extern const br_array_ops br_eder_beam_ops;

#endif
