/* The inside of a method's instance, and the parts that the built-in methods share. */
#ifndef BR_METHODS_INSTANCE_H
#define BR_METHODS_INSTANCE_H

#include "base/arena.h"
#include "methods/port.h"

/* Beams that a method fills. Both ends have weights; those of an end with no array are ones. */
typedef struct {
    br_cf *weights[BR_ENDS]; /* [count][elements] */
    br_code *index[BR_ENDS]; /* [count] */
    br_beams beams;          /* the same, as a sounder takes them */
} br_beam_buffer;

/* A built-in method gets it as `setup->instance` and `port->method`. Its create() takes memory from
 * the arena and sets `budget`, and its step() writes into `beam`. */
struct br_method {
    br_arena arena;
    const br_method_class *method_class;
    void *self;
    br_method_setup setup;
    const br_method_config *config; /* only during create() */
    br_array_setup array_setup;
    const br_lidar_frame *lidar_frame; /* or NULL */
    const br_tracked_link *tracked;    /* NULL outside `track` */
    size_t elements[BR_ENDS];
    br_probe_budget budget;
    br_beam_buffer beam;
    double metrics[BR_MAX_METRICS];
};

/* For create(), before it makes its beams. From then on an end that takes weights is steered by
 * them, or an end with the user's codebook by that book's numbers. */
void br_method_use_weights(br_method *method, br_end end);
void br_method_use_codebook(br_method *method, br_end end);

/* Zeroed memory for the `self` of a built-in method, or NULL with an error. */
void *br_method_allocate(br_method *method, size_t size, br_error *err);

br_status br_beam_buffer_init(br_method *method, size_t count, br_beam_buffer *buffer,
                              br_error *err);

/* The weights that an end really gives for `count` probes. Not in place. */
void br_realise(const br_array_setup *array_setup, br_end end, const br_cf *wanted, size_t count,
                br_cf *weights);

/* Shares `budget` probes among the axes of a product, in proportion to their sizes. The counts'
 * product, which it returns, stays within the budget. An axis of size 1 gets 1. */
size_t br_share_probes(size_t budget, size_t axes, const size_t *sizes, size_t *counts);

#endif
