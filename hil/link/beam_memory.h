/* Keeps track of an array's beam memory, so that a beam is loaded only if no row holds it. */
#ifndef BR_HIL_LINK_BEAM_MEMORY_H
#define BR_HIL_LINK_BEAM_MEMORY_H

#include "base/arena.h"
#include "radio/array.h"

typedef struct {
    br_array *array;
    size_t width;    /* codes in a beam: the elements, or 1 if the array is index-only */
    size_t count;    /* rows in use */
    br_code *codes;  /* [count][width] */
    uint32_t *hash;  /* [count] of the codes */
    uint64_t *stamp; /* [count] the last burst that used each row; 0 if it is empty */
    uint64_t burst;
    size_t next; /* the row after the last that was loaded */
} br_beam_memory;

void br_beam_memory_init(br_beam_memory *rows, br_array *array, br_arena *arena);

/* Gives the row of each beam of one burst, and loads those that are missing. At most `rows->count`
 * of the beams may differ. */
br_status br_beam_memory_place(br_beam_memory *rows, const br_code *const *beams, size_t count,
                               size_t *places, br_error *err);

/* The same for as many of the leading beams as fit at once, which `count` becomes. */
br_status br_beam_memory_place_some(br_beam_memory *rows, const br_code *const *beams,
                                    size_t *count, size_t *places, br_error *err);

#endif
