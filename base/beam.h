/* Types for beams that drivers, calibration and methods share. */
#ifndef BR_BASE_BEAM_H
#define BR_BASE_BEAM_H

#include <stddef.h>
#include <stdint.h>

/* The two ends of a link. */
typedef enum { BR_TX, BR_RX, BR_ENDS } br_end;

/* "tx" and "rx", ending with NULL. */
extern const char *const br_end_names[];

#define BR_MAX_CHAINS 4 /* of a receiver, each behind its own part of the array */

/* The state of one phase shifter, counted from 0. */
typedef uint16_t br_code;

/* Switches an element off, on arrays that can. */
#define BR_CODE_OFF ((br_code)0xFFFF)

/* A hash of a beam's codes, for lookup tables. */
uint32_t br_hash_codes(const br_code *codes, size_t count);

#endif
