/* The keys that only the two Eder drivers have. docs/reference/arrays.md describes them. */
#ifndef BR_RADIO_ARRAY_EDER_H
#define BR_RADIO_ARRAY_EDER_H

#include "radio/array/driver.h"

typedef struct {
    bool vendor_beams;  /* keep the vendor's beam book, and choose only among its rows */
    size_t first_entry; /* the index table's entry that the first step shows */
    size_t step_config; /* the stepping configuration register, or BR_UNSET */
} br_eder_config;

#endif
