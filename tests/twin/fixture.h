/* A lab on a test bench: bursts in, captures out. */
#ifndef BR_TESTS_TWIN_FIXTURE_H
#define BR_TESTS_TWIN_FIXTURE_H

#include "tests/support/support.h"
#include "twin/lab.h"

/* The `ideal` profile with these arrays, noise far below rounding errors, and a loop gain of 1 at
 * the top transmit gain. */
br_lab_config quiet_config(size_t senders, size_t receivers);

/* A lab with its transmit gain at the top. */
br_lab *open_lab(const br_lab_config *config);

/* The earliest safe start of a burst. */
br_ticks next_start(br_radio *radio);

/* Sends and captures over the same samples, and returns the BR_FAULT_ bits. */
unsigned exchange_at(br_radio *radio, br_ticks at, const br_cf *sent, br_cf *heard, size_t count);
unsigned exchange(br_radio *radio, const br_cf *sent, br_cf *heard, size_t count);

/* `frequency` is in cycles a sample. */
void fill_tone(br_cf *x, size_t count, double amplitude, double frequency);

/* The complex amplitude of a tone in samples `first` to `end`. */
br_cf tone_in(const br_cf *x, size_t first, size_t end, double frequency);

/* The loop's complex gain at DC, through whatever beams stand. */
br_cf loop_gain(br_radio *radio);

#endif
